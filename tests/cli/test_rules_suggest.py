"""`rules suggest`. The commands in these projects are only ever read."""

import json

import pytest
from support import DATA, PROGRAM
from terminal import Terminal


def suggested(project, files):
    for name, text in files.items():
        project.write(name, text if isinstance(text, str | bytes) else json.dumps(text))
    return sorted(item["command"] for item in project.json("rules", "suggest"))


HELPERS = {
    "scripts/good.sh": '#!/bin/bash\nset -e\ncd "$(dirname "$0")/.."\nmypy src\n',
    "scripts/tidy.sh": "#!/bin/sh\nblack src\nflake8 src\n",
    "scripts/todo.sh": "#!/bin/sh\nif grep -rn TODO src; then exit 1; fi\n",
    "scripts/lint.js": "process.exit(require('fs').readFileSync('a').includes('x'))\n",
    "scripts/lint-all.js": "require('fs').writeFileSync('a', '')\n",
}


@pytest.mark.parametrize(
    ("body", "is_check"),
    [
        ("eslint .", True),
        ("prettier --check . && tsc --noEmit", True),
        ("cross-env CI=1 jest --watchAll=false", True),
        ("vitest run", True),
        ("c8 mocha", True),
        ("cargo fmt -- --check", True),
        ("bash scripts/good.sh", True),
        ("./scripts/todo.sh", True),
        ("node scripts/lint.js", True),
        ("git ls-files '*.sh' | xargs shellcheck", True),
        ("eslint . || exit 1", True),
        ("buf lint", True),
        ("ktlint src", True),
        ("ktlint -F", False),
        ("swiftlint autocorrect", False),
        ("UPDATE_SNAPSHOTS=1 go test ./...", False),
        ("while true; do jest; done", False),
        ("sort -o a a && jest", False),
        ("eslint . --fix", False),
        ("prettier -w .", False),
        ("prettier .", False),
        ("biome check --write", False),
        ("jest -u", False),
        ("vitest", False),
        ("tsc", False),
        ("tsc --noEmit -w", False),
        ("eslint . && vite", False),
        ("node server.js & jest", False),
        ("nodemon --exec jest", False),
        ("playwright test", False),
        ("jest && npm publish", False),
        ("jest && git push", False),
        ("rm -rf dist && jest", False),
        ("eslint . > report.txt", False),
        ("eslint . | tee report.txt", False),
        ("eslint . || true", False),
        ("docker compose run web pytest", False),
        ("./scripts/tidy.sh", False),
        ("./scripts/gone.sh", False),
        ("node scripts/lint-all.js", False),
        ("npm run lint", False),
        ("npm run gone", False),
        ('echo "Error: no test specified" && exit 1', False),
    ],
)
def test_a_script_is_judged_by_what_it_holds(project, body, is_check):
    found = suggested(project, {"package.json": {"scripts": {"lint": body}}, **HELPERS})
    assert found == ["npm run lint"] * is_check


def test_scripts_are_followed_through_each_other(project):
    scripts = {
        "lint": "eslint .",
        "lint:more": "pnpm lint --fix",
        "types": "tsc",
        "check": "run-p lint types",
        "verify": "run-s lint:*",
        "pretest": "prettier --write .",
        "test": "jest",
        "alias": "pnpm run lint",
        "deploy": "stylelint .",
    }
    files = {"pnpm-lock.yaml": "", "tsconfig.json": '{"compilerOptions": {"noEmit": true}}'}
    found = suggested(project, {"package.json": {"scripts": scripts}, **files})
    assert found == ["pnpm run check", "pnpm run lint", "pnpm run types"]


def test_a_workspace_script_is_judged_in_every_package(project):
    files = {
        "package.json": {"scripts": {"lint": "pnpm -r lint", "test": "turbo run test"}},
        "pnpm-workspace.yaml": "packages: ['packages/*']\n",
        "packages/a/package.json": {"scripts": {"lint": "eslint .", "test": "jest"}},
        "packages/b/package.json": {"scripts": {"lint": "eslint --fix ."}},
    }
    assert suggested(project, files) == ["pnpm run test"]


MAKEFILE = """\
RUN ?= uv run
SOURCES := $(shell git ls-files '*.py')
ifdef CI
MODE = --fix
else
MODE = --diff
endif
include more.mk
.PHONY: lint fmt
lint: ## Lint it
\t$(info linting)
\t@$(RUN) ruff check \\
\t  $(SOURCES)
fmt:
\t$(RUN) ruff format .
check: fmt lint
style:
\t$(RUN) ruff check $(MODE)
soft:
\t-$(RUN) pylint src
all: lint
\t$(MAKE) test
"""
JUSTFILE = """\
python := "uv run"
# Tests
@test *args:
    {{python}} pytest {{args}}
one name:
    pytest -k {{name}}
types:
    #!/usr/bin/env bash
    set -e
    mypy src
lint: tidy
    ruff check
[private]
tidy:
    ruff format
"""
MISE = """\
[tasks]
types = "pyright"
[tasks.fmt]
run = "gofmt -w ."
[tasks.lint]
run = ["go vet ./...", "staticcheck ./..."]
[tasks.ci]
depends = ["fmt", "lint"]
"""
PYPROJECT = """\
[dependency-groups]
dev = ["ruff>=0.5", "pytest", "poethepoet"]
[tool.poe.tasks]
types = "mypy src"
tidy = { cmd = "ruff format" }
check = ["tidy", "types"]
"""
PRE_COMMIT = """\
repos:
  - repo: https://example.com/hooks
    hooks:
      - id: trailing-whitespace
      - {id: ruff, args: [--fix]}
      - id: mypy
      - {id: pylint, stages: [manual]}
"""
WORKFLOW = """\
on: push
jobs:
  test:
    steps:
      - run: |
          pip install -e .
          flake8 src
      - run: pytest --shard ${{ matrix.shard }}
      - run: cargo clippy --message-format=github
        working-directory: src
      - run: ./deploy.sh
"""
PROJECTS = [
    (
        {"Makefile": MAKEFILE, "more.mk": "test: ; pytest\n"},
        ["make all", "make lint", "make test"],
    ),
    ({"justfile": JUSTFILE}, ["just test", "just types"]),
    ({"mise.toml": MISE}, ["mise run lint", "mise run types"]),
    (
        {"pyproject.toml": PYPROJECT, "uv.lock": ""},
        [
            f"uv run {x}"
            for x in ("poe types", "pytest -q", "ruff check .", "ruff format --check .")
        ],
    ),
    ({"mypy.ini": "[mypy]\nstrict = true\nfiles = src\n"}, ["mypy"]),
    (
        {"package.json": '{"scripts": {"f": "prettier -w src"}, "dependencies": {"prettier": ""}}'},
        ["npx prettier --check src"],
    ),
    ({"ruff.toml": "fix = true\n"}, ["ruff format --check ."]),
    ({".pre-commit-config.yaml": PRE_COMMIT}, ["pre-commit run mypy --all-files"]),
    ({".github/workflows/ci.yml": WORKFLOW}, ["cd src && cargo clippy", "flake8 src"]),
    ({".gitlab-ci.yml": "lint:\n  script:\n    - black .\n    - mypy .\n"}, ["mypy ."]),
    ({"go.mod": "module shop\n"}, ["! gofmt -l . | grep .", "go test ./...", "go vet ./..."]),
    (
        {"web/package.json": '{"scripts": {"test": "vitest"}, "devDependencies": {"vitest": "2"}}'},
        ["cd web && npx vitest run"],
    ),
]


@pytest.mark.parametrize("saved_on_windows", [False, True])
@pytest.mark.parametrize(("files", "commands"), PROJECTS)
def test_each_kind_of_file(project, files, commands, saved_on_windows):
    if saved_on_windows:
        files = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items()}
    assert suggested(project, files) == commands


def test_nothing_in_the_files_is_run(project):
    makefile = "X := $(shell touch ran)\nlint:\n\truff check $(X)\ntest:\n\tpytest\n"
    assert suggested(project, {"Makefile": makefile}) == ["make test"]
    assert not (project.root / "ran").exists()


def test_a_bad_file_is_named_and_costs_no_other(project):
    project.write("package.json", '{\n"scripts": {"lint" "eslint"}}')
    project.write("mise.toml", "[tasks\n")
    project.write(".pre-commit-config.yaml", "repos: 3\n")
    project.write("Makefile", "A = $(A)x$(B)\nB = $(A)$(A)\nloop:\n\t$(A)\ntest:\n\tpytest\n")
    done = project.run("rules", "suggest")
    assert (done.returncode, done.stdout.split("\n")[0]) == (0, "  1. make test")
    assert "package.json:2: not valid JSON" in done.stderr
    assert "mise.toml:1: not valid TOML" in done.stderr


def test_past_runs_give_the_time_and_how_often_it_was_red(project):
    def ran(command, milliseconds, error=""):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        end = {"error": error} if error else {"tool_response": {"stdout": "ok"}}
        name = "PostToolUseFailure" if error else "PostToolUse"
        project.hook(name, duration_ms=milliseconds, **call, **end)

    ran("uv run pytest -q 2>&1 | tail -5", 4000)
    ran("uv run pytest -q", 900, "Exit code 1\nFAILED tests/test_a.py::test_a")
    ran("uv run pytest -x", 4000)
    ran("uv run mypy src", 95_000)
    ran("uv run pytest tests/test_a.py", 100)
    ran("uv run ruff format .", 100)
    ran("flake8", 10, "Exit code 127\nbash: flake8: command not found")
    project.write("pytest.ini", "")
    assert [(item["command"], item["reason"]) for item in project.json("rules", "suggest")] == [
        (
            "uv run pytest -q",
            "tests: agents ran it 3 times, 1 red, in about 4.0 s; from pytest.ini",
        ),
        (
            "uv run mypy src",
            "types: agents ran it 1 time, 0 red, in about 95 s; over 60 s, so for before a push",
        ),
    ]


def test_imported_commands_keep_their_time(project):
    project.ok("session", "import", DATA / "transcripts" / "claude.jsonl")
    [file] = (project.root / ".git").glob("**/sessions/*.jsonl")
    assert any(json.loads(line).get("seconds", 0) > 0 for line in file.read_text().splitlines())


def test_one_key_records_and_requires_a_check(project):
    project.write("web/package.json", '{"scripts": {"lint": "eslint .", "test": "jest"}}')
    project.ok("rules", "suggest")
    assert project.json("procedure", "list") == []
    with Terminal([PROGRAM, "rules", "suggest"], project.root) as terminal:
        assert "on code that an agent wrote" in terminal.until("Enter to go on")
        terminal.type("1")
        terminal.until("Press 2 to require")
        terminal.type("\r")
        assert terminal.process.wait(60) == 0
    [procedure] = project.json("procedure", "list")
    assert [(s["command"], s["cwd"]) for s in procedure["steps"]] == [("npm run lint", "web")]
    [rule] = project.json("rules", "list")
    assert (rule["rules"][0]["procedure"], rule["rules"][0]["paths"]) == ("web-lint", ["/web/"])
    assert suggested(project, {}) == ["cd web && npm run test"]


def test_init_offers_them(repo):
    repo.write("Makefile", "lint:\n\tprettier --check .\n")
    assert "`terra-mem rules suggest` lists 1 check" in repo.run("init").stderr
    with Terminal([PROGRAM, "init", "--host", "claude"], repo.root) as terminal:
        terminal.until(r"(?s)1\. make lint.*Enter to go on")
        terminal.type("1")
        terminal.until("The lint check must pass before a turn ends")
        terminal.until("add .memory/ to the tool's ignore file")
        assert terminal.process.wait(60) == 0
