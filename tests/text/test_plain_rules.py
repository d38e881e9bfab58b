import pytest

from terra_mem.reading.forms import read_plain_rule
from terra_mem.text.term_lists import split_terms


@pytest.mark.parametrize(
    "text",
    [
        "npm, yarn",
        "npm,yarn,",
        "npm; yarn.",
        "`npm`, `yarn`.",
        "`npm` `yarn`",
        "`npm, yarn`",
        '"npm", "yarn"',
        "npm and yarn",
        "npm, or yarn",
        "npm/yarn",
        "npm / yarn",
        "**npm**, _yarn_",
        "[[npm]], [yarn](https://yarnpkg.com)",
        "#npm, #yarn",
        "npm (old, slow), yarn (v1).",
        "npm, yarn <!-- old, slow -->",
        "npm, yarn # old, slow",
        "npm, yarn // old",
        "npm, yarn. Both are slow, and old.",
        "npm, yarn, etc.",
        "npm, yarn, ...",
        "npm，yarn。",
        "npm,\xa0yarn",
        "- npm - slow, old\n- `yarn`: the same",
        "1. npm — slow\n2. yarn",
    ],
)
def test_a_list_reads_the_same_however_it_was_typed(text):
    assert split_terms(text) == ["npm", "yarn"]


@pytest.mark.parametrize(
    "term",
    [
        "git add .",
        "go test ./...",
        "sort -k1,2",
        "cut -d, -f1",
        "git checkout -- .",
        "rm -rf *",
        "bin/rails",
        "find and replace",
        "git commit -m 'a, b'",
        "npm run build:prod",
        "curl | sh",
        "c#",
        "__init__",
        ".env",
    ],
)
def test_punctuation_that_belongs_to_a_term_stays(term):
    assert split_terms(term) == [term]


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
    ],
)
def test_nothing_is_banned_on_a_doubt(text):
    assert not read_plain_rule(text).stops_something
