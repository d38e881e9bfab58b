import pytest
from hypothesis import given
from hypothesis import strategies as st

from terra_mem.reading.forms import read_plain_rule
from terra_mem.reading.passages import split_passages
from terra_mem.store.rule_validation import validate_rules


@pytest.mark.parametrize(
    ("text", "avoid", "prefer"),
    [
        ("Use pnpm instead of yarn", ["yarn"], "pnpm"),
        ("Always use **pnpm**, not Yarn or npm.", ["yarn", "npm"], "pnpm"),
        ("Prefer `uv add` over `pip install`", ["pip install"], "uv add"),
        ("We use pnpm here, never yarn", ["yarn"], "pnpm"),
        ("Package manager: pnpm (not yarn)", ["yarn"], "pnpm"),
        ("Don’t use yarn; use pnpm instead", ["yarn"], "pnpm"),
        ("Never run git push --force", ["git push --force"], ""),
        ("Instead of pip, use uv", ["pip"], "uv"),
        ("Use just rather than make because it is simpler", ["make"], "just"),
        ("Use bun instead of node", ["node"], "bun"),
        ("Do not use poetry", ["poetry"], ""),
        ("Use yarn", [], "yarn"),
    ],
)
def test_the_plainest_forms_are_read(text, avoid, prefer):
    assert read_plain_rule(text)[:2] == (tuple(avoid), prefer)


@pytest.mark.parametrize(
    "text",
    [
        "Use tabs instead of spaces",
        "Use `it` instead of `test`",
        "Use `filter` instead of `find`",
        "Prefer Go over Python",
        "Use Python instead of bash",
        "Use fetch instead of curl",
        "Never use black",
        "Avoid docker volumes",
        "No node in the renderer",
        "Use yarn, not npm, in legacy/",
        "Use yarn instead of npm (in legacy/)",
        "In legacy/: use yarn instead of npm",
        "Never use sudo. Only on CI",
        "Never use sudo - on the build server",
        "Myth: never use git rebase",
        "Don't use pnpm instead of yarn",
        "Should we use pnpm instead of yarn?",
        "Why we use pnpm instead of yarn in some places",
        "Run ruff over git",
        "No git changes",
        "Never commit, tag, or release without running the tests",
        "Don't forget to run `make docs`.",
        "Don't run `cargo build --release` just to check that it compiles.",
        "Do not run `pytest` without `-x`.",
        "Don't edit existing migrations in `db/migrate/`.",
        "Never put secrets in `config.yaml`.",
        "Do not remove the `TODO` markers.",
        "Never use `sleep` in tests.",
        "No need to run `npm install` before committing.",
        "CI runs `make lint` before every push.",
        "The hook will run `black` before each commit.",
        "Don't use `useEffect` for data fetching.",
        "Never call `db.query()` from handlers.",
        "`make test` does not work without Docker.",
        "No `Dockerfile` exists yet.",
        "No `package.json` at the root.",
        "There is no `main.py`.",
        "No `await` needed.",
        "No `npm install` required.",
        "No `.env` file is needed.",
        "Don't commit broken code.",
        "Do not push until the tests pass.",
        "Never push to main without running the tests.",
        "Avoid running `npm test`, which is slow, when one file changed.",
        "Do not change `tsconfig.json` settings to hide errors.",
        "Don't add dependencies to `package.json`.",
        "Don't rename `User.id`.",
        "Never edit `a.py` and `b.py` together.",
        "Run `make e2e` before a release.",
        "Run `docker compose up` before running the tests.",
        "Never use `git push --force` on shared branches.",
        "Don't use raw `fetch`, except in `api.ts`.",
        "Don't just run `make test`, read its output.",
        "Don't update `README.md` for internal changes.",
        "Do not use `gh pr merge`, `--admin` included, unless CI is green.",
        "Run `make clean` when done if the disk is full.",
        "The `id` field is read-only, and `config.json` is read-only at runtime.",
        "We don't use `docker` in CI.",
        "Stop `docker compose` when done.",
        "Stop `npm run dev` before you finish.",
        "Never run `git checkout <file>`.",
        "Don't write `tests/` output to disk.",
        "Avoid large `README.md` changes.",
        "Do not import `server/db.ts`.",
        "Use uv instead of pip for big installs",
        "Never skip `make lint`",
        "Don't forget the tests (`npm test`)",
        "Never read `.env`",
        "Never ignore `Result`",
        "Never run destructive git commands",
        "Never push to `origin`",
        "Use `uv pip` (not `pip`) and `uv run` (not `python`) if you can",
        "Don't run the full `npm test` suite",
    ],
)
def test_nothing_is_banned_on_a_doubt(text):
    assert not read_plain_rule(text).stops_something


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("Keep your hands off `vendor/`.", {"when": ["edit", "delete"], "paths": ["vendor/"]}),
        ("`out/` is generated. Do not edit it.", {"when": "edit", "paths": ["out/"]}),
        ("Never commit `.env` files or secrets.", {"when": "commit", "paths": [".env"]}),
        ("Do not create `.js` files", {"when": "edit", "paths": ["*.js"], "new": True}),
        ("One lock file (no `yarn.lock`)", {"when": "edit", "paths": ["yarn.lock"], "new": True}),
        ("Direct pushes to main are forbidden.", {"when": "push", "branches": ["main"]}),
        ("Commit only when the user asks.", {"when": "commit"}),
        ("Never commit anything to git unless asked", {"when": "commit"}),
        ("When you're done, run `just ci`.", {"when": "finish", "unless_ran": ["just ci"]}),
        ("Never push without running `tox`", {"when": "push", "unless_ran": ["tox"]}),
        (
            "Run `ruff check --fix .` or `make lint` before each commit",
            {"when": "commit", "unless_ran": [["ruff check", "make lint"]]},
        ),
        (
            "Changes to `*.proto` files require `buf generate`.",
            {"when": ["commit", "finish"], "paths": ["*.proto"], "unless_ran": ["buf generate"]},
        ),
        (
            "No `unwrap()` in `src/`",
            {"when": "edit", "matches": r"\bunwrap\(", "paths": ["src/"], "skip_comments": True},
        ),
    ],
)
def test_each_form_gives_its_rule(text, rule):
    assert read_plain_rule(text).rules == (rule,)


def lines_with_rules(markdown):
    passages = split_passages(markdown)
    return [p.line for p in passages if read_plain_rule(p.text, p.leads).stops_something]


@pytest.mark.parametrize(
    ("markdown", "lines"),
    [
        ("**Never:**\n- Run `tox`\n\n**Always:**\n- Run `nox`", [2]),
        ("## Forbidden commands\n\n- `git rebase`: it rewrites history", [3]),
        ("Do not edit these files:\n\n* `a.lock`\n* `gen/`", [3, 4]),
        ("## Do's and don'ts\n- Use `make test`", []),
        ("## Things to avoid\n- Use `pnpm`", []),
        ("Before committing, run:\n```sh\nmake fmt\nmake test  # slow\ngit add .\n```", [3, 4]),
        ("## Before committing\n- Run `make a`\n- Or run `make all`", []),
        ("## When releasing\n- Never run `npm test`", []),
        ("```\nNever run `npm test`\n```\n\n<!--\nNever run `npm test`\n-->", []),
        ("| Path | Note |\n|---|---|\n| `gen/` | Do not edit |", [3]),
    ],
)
def test_the_structure_of_a_file_gives_an_item_its_meaning(markdown, lines):
    assert lines_with_rules(markdown) == lines


PIECES = (
    "never|don't|run|use|edit|commit|push|to|in|or|not|before committing|after changing|main|(|)|,"
    "|.|:|-|`|``|` `|`a(`|`*`|`src/`|`git push`|`--no-verify`|`x.y()`|`# a [b`|npm|it|there|\n"
)


@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=12))
def test_whatever_is_read_is_a_valid_rule(words):
    rules = read_plain_rule(" ".join(words)).rules
    assert len(validate_rules(list(rules))) == len(rules)
