import pytest
from agent_session import Session, only_card

from terra_mem.failures.pitfall import load_pitfalls

NO_PYTHON = "python tools/gen.py", 127, "zsh: command not found: python"
NO_REDIS = "python app.py", 1, "ModuleNotFoundError: No module named 'redis'"
NO_VITEST = "npm test", 127, "sh: 1: vitest: not found"
BAD_FLAG = "git log --short main", 128, "fatal: unrecognized argument: --short"
NO_SCRIPT = "npm run tests", 1, 'npm error Missing script: "tests"'
NO_DATABASE = "psql shop", 2, "psql: error: connection to server failed: Connection refused"
NO_URL = "./migrate", 1, "Error: DATABASE_URL is not set"
NO_FILE = "python3 gen.py", 2, "python3: can't open file '/srv/shop/gen.py': [Errno 2] No such file"
NO_VERB = "acme fetch eu", 1, 'Error: unknown command "fetch" for "acme"'
BRACKET = "wc notes (old).md", 2, "bash: -c: line 1: syntax error near unexpected token `('"
NO_CLASS = "java Cart", 1, "Error: Could not find or load main class Cart"
LOCKED = "git add a", 128, "fatal: Unable to create '/srv/.git/index.lock': File exists."
UNLOCKING = "rm -f .git/index.lock", "git add a b"
NOT_RUNNABLE = "./ship.sh", 126, "bash: ./ship.sh: Permission denied"


def play(project, name, *commands):
    session = Session(project, name)
    for command in commands:
        session.run(*command) if isinstance(command, tuple) else session.run(command, 0, "ok")
    return session


def standing_of(project):
    return load_pitfalls(project.memory(), [only_card(project)])[0]


@pytest.mark.parametrize(
    ("failure", "then", "fix"),
    [
        (NO_PYTHON, ["which python3", "python3 tools/gen.py 2>&1 | tail"], "python3 tools/gen.py"),
        (NO_PYTHON, ["uv run python tools/gen.py"], "uv run python tools/gen.py"),
        (NO_REDIS, ["ls", "pip install redis", "mkdir out", "python app.py"], "pip install redis"),
        (NO_REDIS, ["pip install rich", "pip install redis && python app.py"], "pip install redis"),
        (NO_REDIS, ["pip install -r needs.txt", "python app.py"], "pip install -r needs.txt"),
        (NO_REDIS, [".venv/bin/python app.py"], ".venv/bin/python app.py"),
        (NO_REDIS, ["source .venv/bin/activate && python app.py"], "source .venv/bin/activate"),
        (NO_REDIS, ["./scripts/setup.sh", "python app.py"], "./scripts/setup.sh"),
        (NO_VITEST, ["npm ci", ("npm test", 1, "1 failed"), "npm test"], "npm ci"),
        (BAD_FLAG, ["git log --help", "git log --oneline main"], "git log --oneline main"),
        (NO_SCRIPT, ["npm run lint", "npm run test"], "npm run test"),
        (NO_SCRIPT, ["cd web && npm run tests"], "cd web && npm run tests"),
        (NO_DATABASE, ["docker compose up -d db", "psql shop"], "docker compose up -d db"),
        (NO_URL, ["npm run build", "cp .env.example .env", "./migrate"], "cp .env.example .env"),
        (NO_URL, ["DATABASE_URL=dev.db ./migrate"], "DATABASE_URL=dev.db ./migrate"),
        (NOT_RUNNABLE, ["chmod +x ship.sh", "./ship.sh"], "chmod +x ship.sh"),
        (NOT_RUNNABLE, ["bash ship.sh"], "bash ship.sh"),
        (NO_SCRIPT, ["cat package.json", "npx vitest run"], "npx vitest run"),
        (("acme ship", 127, "bash: acme: command not found"), ["zeta ship"], "zeta ship"),
        (
            ("cargo nextest run", 101, "error: no such command: `nextest`"),
            ["cargo test"],
            "cargo test",
        ),
        (("pnpm types", 254, 'Command "types" not found'), ["pnpm typecheck"], "pnpm typecheck"),
        (
            ("npm ci", 1, "npm ci can only install with an existing package-lock.json"),
            ["npm install"],
            "npm install",
        ),
        (NO_VERB, ["acme --help", "acme pull eu"], "acme pull eu"),
        (NO_FILE, ["python3 tools/gen.py"], "python3 tools/gen.py"),
        (NO_CLASS, ["javac Cart.java", "java Cart"], "javac Cart.java"),
        (("timeout 9 make", 127, "zsh: command not found: timeout"), ["make"], "make"),
        (("npm test", 127, "zsh: command not found: npm"), ["bun test"], "bun test"),
        (
            ("docker-compose up", 127, "sh: 1: docker-compose: not found"),
            ["docker compose up"],
            "docker compose up",
        ),
        (
            ("git push", 128, "fatal: tax has no upstream branch."),
            ["git push -u origin tax"],
            "git push -u origin tax",
        ),
        (
            ("pip install rich", 1, "error: externally-managed-environment"),
            ["uv pip install rich"],
            "uv pip install rich",
        ),
        (
            ("curl x.test/?a=1", 1, "zsh: no matches found: x.test/?a=1"),
            ["curl 'x.test/?a=1'"],
            "curl 'x.test/?a=1'",
        ),
    ],
)
def test_what_made_a_failure_go_away_is_its_fix(project, failure, then, fix):
    play(project, "s1", failure, *then)
    card = only_card(project)
    assert (card.type, card.text("fix")) == ("error_resolution", fix)
    told = Session(project, "s2").before(failure[0])
    assert f"Fix: `{fix}`" in told or f"Fix: `{fix} && {failure[0]}`" in told


@pytest.mark.parametrize(
    ("failure", "then"),
    [
        (NO_DATABASE, ["psql shop"]),
        (NO_DATABASE, ["npm install", "psql -q shop"]),
        (NO_PYTHON, ["which python", "ls tools", "cat tools/gen.py", "python3 --version"]),
        (NO_PYTHON, [("python3 tools/gen.py | tail", 0, "Traceback (most recent call last):")]),
        (NO_PYTHON, ["python3 tools/gen.py || true"]),
        (NO_PYTHON, [("python3 tools/gen.py", None, "")]),
        (NO_PYTHON, [*["make lint"] * 12, "python3 tools/gen.py"]),
        (NO_REDIS, ["pip install redis"]),
        (NO_REDIS, [("pip install redis | tail", 0, "ERROR: disk is odd"), "python app.py"]),
        (NO_REDIS, ["sed -i /redis/d app.py", "python3 app.py"]),
        (NO_REDIS, ["pip install rich", NO_REDIS, "python app.py"]),
        (NO_REDIS, ["python3 other.py"]),
        (NO_VITEST, ["git add -A", "mkdir out", "npm test"]),
        (BAD_FLAG, ["git status", "git log -3 other"]),
        (NO_SCRIPT, ["npm run lint"]),
        (NO_URL, ["npm run build", "./migrate"]),
        (NO_REDIS, ["npm install", "python app.py"]),
        (NO_VERB, ["make docs", "acme pull eu"]),
        (NO_VERB, ["acme pull us"]),
        (("acme host list", 1, 'Error: unknown command "host"'), ["acme user list"]),
        (LOCKED, [("ls .git/index.lock", 1, "ls: .git/index.lock: No such file"), *UNLOCKING]),
        (BRACKET, ["wc notes.md", "ls", "cat a"]),
        (("ls *.gz", 1, "zsh: no matches found: *.gz"), ["ls *.md"]),
        (("acme --fast", 2, "unknown flag: --fast"), ["acme -h"]),
        (("git commit", 1, "Error: HOOK_URL is not set"), ["git commit --no-verify"]),
        (("npm run -s tests", 1, NO_SCRIPT[2]), ["npm run -s lint"]),
        (("mypy src", 127, "bash: mypy: command not found"), ["pytest src"]),
        (("yarn install", 127, "bash: yarn: command not found"), ["bundle install"]),
        (("terraform init", 127, "bash: terraform: command not found"), ["git init"]),
        (("cargo test", 127, "bash: cargo: command not found"), ["npm test"]),
        (("pnpm test -- --serial", 1, "Unknown option `--serial`"), ["pnpm test a -- --serial"]),
    ],
)
def test_retries_looking_around_and_hidden_failures_are_not_fixes(project, failure, then):
    play(project, "s1", failure, *then)
    assert only_card(project).type == "failure_scenario"
    assert standing_of(project).fix == ""


@pytest.mark.parametrize(
    ("failed", "error", "mended"),
    [
        (BRACKET[0], BRACKET[2], "wc 'notes (old).md'"),
        (
            "echo 'it's on'",
            "bash: unexpected EOF while looking for matching `''",
            'echo "it\'s on"',
        ),
        (
            "if [ -f a ] then echo y; fi",
            "bash: syntax error near unexpected token `fi'",
            "if [ -f a ]; then echo y; fi",
        ),
        ("status=$(cat a); wc a", "zsh:1: read-only variable: status", "st=$(cat a); wc a"),
        ("wc app/[id].ts", "zsh:1: no matches found: app/[id].ts", "wc 'app/[id].ts'"),
        ("find . -name *.rs", "zsh:1: no matches found: *.rs", "find . -name '*.rs'"),
        ("sh ship.sh", "ship.sh: 1: set: Illegal option -o pipefail", "bash ship.sh"),
        ("source ./vars", "dash: 1: source: not found", ". ./vars"),
        ("grep '--- a' f", "grep: unrecognized option '--- a'", "grep -e '--- a' f"),
        ("sed -i s/a/b/ f", 'sed: 1: "f": invalid command code f', "sed -i '' s/a/b/ f"),
        ("date -v-1d +%F", "date: invalid option -- 'v'", "date -d yesterday +%F"),
        ("printf '--- a'", "bash: line 1: printf: --: invalid option", "printf -- '--- a'"),
        ("java -v", "Unrecognized option: -v", "java -version"),
        ("node --fast a.js", "node: bad option: --fast", "node a.js"),
        ("git log --no-pager", "fatal: unrecognized argument: --no-pager", "git --no-pager log"),
        ("acme ls --as yml", "error: invalid value 'yml' for '--as <AS>'", "acme ls --as json"),
        ("git log main..", "fatal: ambiguous argument 'main..': unknown", "git log master.."),
        ("git pull", "There is no tracking information for the current branch.", "git pull up tax"),
        ("make gen", "make: *** No rule to make target 'gen'.  Stop.", "make -C api gen"),
        ("./mvnw verify", "bash: ./mvnw: No such file or directory", "mvn verify"),
        ("cargo run --bin a", "error: no bin target named `a`", "cargo run --bin shop"),
        (
            "javac --release 99 A.java",
            "error: release version 99 not supported",
            "javac --release 11 A.java",
        ),
        ("docker compose up -d", "unknown shorthand flag: 'd' in -d", "docker-compose up -d"),
        (NO_CLASS[0], NO_CLASS[2], "java -cp out Cart"),
        ("ruby a.rb", "cannot load such file -- shop (LoadError)", "ruby -Ilib a.rb"),
        ("node gen.js", "Error: Cannot find module '/srv/Shop/gen.js'", "node tools/gen.js"),
        (
            "python shop/cli.py",
            "ImportError: attempted relative import with no known parent package",
            "python -m shop.cli",
        ),
        (
            "python -c 'import shop'",
            "No module named 'shop'",
            "PYTHONPATH=src python -c 'import shop'",
        ),
        ("python3 app.py", NO_REDIS[2], "source .venv/bin/activate && python app.py"),
        (
            "source venv/bin/activate",
            "bash: venv/bin/activate: No such file",
            "source .venv/bin/activate",
        ),
    ],
)
def test_a_mended_command_is_the_fix_and_only_the_faulty_one_is_warned_of(
    project, failed, error, mended
):
    play(project, "s1", (failed, 2, error), mended)
    assert Session(project, "s2").before(mended) == ""
    play(project, "s2", mended)
    assert f"Fix: `{mended}`" in Session(project, "s3").before(failed)


@pytest.mark.parametrize(
    ("failed", "error", "other"),
    [
        ("sh ship.sh", 'ship.sh: 3: Syntax error: "(" unexpected', "sh tidy.sh"),
        ("sh ship.sh", "ship.sh: 1: set: Illegal option -o pipefail", "sh tidy.sh"),
        ("bash ship.sh", "ship.sh: line 2: SHOP_URL is not set", "bash tidy.sh"),
    ],
)
def test_a_scripts_own_complaint_says_nothing_of_other_scripts(project, failed, error, other):
    play(project, "s1", (failed, 2, error))
    play(project, "s2", (failed, 2, error))
    assert Session(project, "s3").before(other) == ""
    play(project, "s3", other)
    assert "Known pitfall" in Session(project, "s4").before(failed)


def test_the_fix_of_one_syntax_error_is_not_given_for_another(project):
    other = "for f in a; ls; done", 2, "bash: syntax error near unexpected token `ls'"
    play(project, "s1", BRACKET)
    play(project, "s2", other, "for f in a; do ls; done")
    assert standing_of(project).fix == ""


def test_a_failure_behind_a_pipe_is_warned_of_once_it_has_a_fix(project):
    line = "npm test 2>&1 | tail"
    session = play(project, "s1", (line, 0, NO_VITEST[2]))
    assert Session(project, "s2").before(line) == ""
    session.run("npm ci")
    session.run(line, 0, "3 passed")
    assert f"Fix: `npm ci && {line}`" in Session(project, "s3").before(line)


def test_a_stale_lock_is_linked_to_its_removal_although_it_is_never_warned_of(project):
    play(project, "s1", LOCKED, *UNLOCKING)
    assert "`rm -f .git/index.lock && git add a`" in Session(project, "s2").run(*LOCKED)


@pytest.mark.parametrize(
    ("failure", "meant"),
    [
        (("gti status", 127, "bash: gti: command not found"), "git status"),
        (("git stauts", 1, "git: 'stauts' is not a git command."), "git status"),
    ],
)
def test_a_typing_slip_leaves_no_card(project, failure, meant):
    play(project, "s1", failure, meant)
    assert project.json("learn", "list") == []


def test_another_session_does_not_supply_the_fix(project):
    play(project, "s1", NO_PYTHON)
    play(project, "s2", "python3 tools/gen.py")
    assert standing_of(project).fix == ""


def test_success_after_a_step_confirms_it_and_needs_no_warning(project):
    play(project, "s1", NO_VITEST, "npm ci", "npm test")
    session = play(project, "s2", "npm ci")
    assert session.before("npm test") == ""
    session.run("npm test")
    session.run("npm test")
    pitfall = standing_of(project)
    assert (pitfall.worked.times, pitfall.worked.sessions, pitfall.quiet) == (2, 2, False)


def test_an_activation_ahead_of_other_work_holds_for_that_line_only(project):
    activated = "source .venv/bin/activate && python app.py"
    play(project, "s1", NO_REDIS, activated)
    session = play(project, "s2", activated)
    assert "source .venv/bin/activate" in session.before("python app.py")
    session.run(*NO_REDIS)
    pitfall = standing_of(project)
    assert (pitfall.worked.sessions, pitfall.fix_broken) == (2, False)


def test_a_changed_command_is_confirmed_when_it_is_used_straight_away(project):
    play(project, "s1", NO_PYTHON, "python3 tools/gen.py")
    play(project, "s2", "python3 tools/gen.py")
    assert standing_of(project).worked.sessions == 2


def test_any_command_can_be_the_fix_that_a_person_records(project):
    project.ok("learn", "capture", "make seed", "--error", "duplicate key", "--fix", "./wipe.sh")
    play(project, "s1", "./wipe.sh", "make seed")
    pitfall = standing_of(project)
    assert (pitfall.worked.times, pitfall.quiet) == (1, False)


def test_a_fix_that_stops_working_is_marked_and_then_replaced(project):
    play(project, "s1", NO_VITEST, "npm ci", "npm test")
    session = play(project, "s2", "npm ci", NO_VITEST)
    assert "`npm ci` fixed it once, but not when" in Session(project, "s3").before("npm test")
    session.run("npm install -D vitest")
    session.run("npm test")
    pitfall = standing_of(project)
    assert (pitfall.fix, pitfall.fix_broken) == ("npm install -D vitest", False)
    assert "npm ci" not in pitfall.card.body


def test_a_cause_that_comes_back_does_not_count_against_a_fix_that_worked(project):
    fix = "chmod +x ship.sh"
    session = play(project, "s1", NOT_RUNNABLE, fix, "./ship.sh", "git checkout main", NOT_RUNNABLE)
    assert not standing_of(project).fix_broken
    session.run(fix)
    session.run(*NOT_RUNNABLE)
    assert standing_of(project).fix_broken


def test_a_title_holds_no_stray_bracket_or_folder(project):
    error = (
        "/usr/bin/python3: Error while finding module specification for 'shop.cli'"
        " (ModuleNotFoundError: No module named 'shop')"
    )
    play(project, "s1", ("python3 -m shop.cli", 1, error))
    play(project, "s2", ("python3 -m build", 1, "/usr/bin/python3: No module named build"))
    assert sorted(card["title"] for card in project.json("learn", "list")) == [
        "python3: No module named 'shop'",
        "python3: No module named build",
    ]


def test_a_fix_for_a_team_card_is_kept_locally_and_advised(project):
    project.ok("learn", "capture", NO_REDIS[0], "--error", NO_REDIS[2])
    project.commit()
    play(project, "s1", NO_REDIS, "pip install redis", "python app.py")
    assert project.git("status", "--porcelain") == ""
    assert "`pip install redis && python app.py`" in Session(project, "s2").before("python app.py")
