import pytest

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
