"""Every row of the error patterns, the signs of failure and the secret shapes, by its examples."""

import re
import tomllib
from pathlib import Path

import pytest

from terra_mem.commands.errors import pattern_table, test_failures
from terra_mem.commands.errors.messages import find_error_messages
from terra_mem.tables import PACKAGE, load_table, table_names
from terra_mem.text import secret_shapes
from terra_mem.text.redaction import REDACTION_MARK, redact

MARKED = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)
KINDS = {"shell", "script", "program", "flag", "subcommand", "usage"}
KINDS |= {"network", "module", "permission", "setup"}
SORTS_OF_ENDING = ("verdict", "not_run", "passed", "aside")
TYPES = {
    "keywords": list,
    "words": list,
    "examples": list,
    "variants": list,
    "regex": str | list,
    "kind": str,
    "name": str,
    "hint": str,
    "needs": str,
    "in_tests": bool,
    "is_one_off": bool,
    "if_typed": bool,
    "affects": str,
    "flags": list,
}


def read(name):
    try:
        return tomllib.loads(Path(PACKAGE, name).read_text(encoding="utf-8"))
    except tomllib.TOMLDecodeError as error:
        pytest.fail(f"{name}: {error}", pytrace=False)


def rows(names, *sections):
    """Each row as a test case, named by its file, its place there and its first keyword."""
    for name in names:
        table = read(name)
        for section in sections:
            for number, row in enumerate(table.get(section, []), 1):
                label = f"{Path(name).name} {section} {number} {str(row.get('keywords'))[:40]}"
                yield pytest.param(table, section, row, id=label)


def check_keys(row, required, optional=()):
    for key, value in row.items():
        assert key in (*required, *optional), f"unknown key `{key}`"
        assert isinstance(value, TYPES[key]), f"`{key}` must be a {TYPES[key]}"
        if isinstance(value, list):
            assert all(text and isinstance(text, str) for text in value), f"`{key}` takes strings"
    for key in required:
        assert row.get(key), f"the row needs `{key}`"
    for word in row.get("keywords", []) + row.get("words", []):
        assert word == word.lower(), f"{word!r} must be in lower case"


def unmarked(example):
    return MARKED.sub(r"\1", example)


def with_fakes(example):
    def fake(found):
        filler = "Fake0" if found[1] == "fake" else "FAKE0"
        return (filler * 20)[: int(found[2])]

    return re.sub(r"<(fake|FAKE) (\d+)>", fake, example)


def why_not(patterns, line):
    """The stage at which a line is lost."""
    tried = [p.regex or re.escape(p.keyword) for p in patterns if p.keyword in line.lower()]
    if not tried:
        return "it holds none of the keywords"
    if not any(re.search(regex, line, re.IGNORECASE) for regex in tried):
        return f"the regex does not match. Expanded, it is {tried[0]}"
    return "it matches, but mentions.py drops the line as source, an assertion or a warning"


def check_error_pattern(table, row):
    optional = ("regex", "variants", "name", "hint", "in_tests", "is_one_off")
    optional += ("if_typed", "affects", "flags")
    assert row.get("affects") in (None, "program", "subcommand")
    check_keys(row, ("keywords", "examples"), optional)
    patterns = list(pattern_table.patterns_of_row(row, table))
    for pattern in patterns:
        re.compile(pattern.regex)
    for example in row["examples"]:
        found = [m for m in find_error_messages(unmarked(example)) if m.pattern in patterns]
        assert found, f"the row does not find {example!r}: {why_not(patterns, unmarked(example))}"
        subjects = MARKED.findall(example) or [found[0].pattern.keyword]
        assert [found[0].subject] == subjects, f"another subject is found in {example!r}"


@pytest.mark.parametrize("name", table_names(pattern_table.FOLDER))
def test_a_file_of_error_patterns_has_a_known_kind_and_no_stray_key(name):
    table = read(name)
    assert table.get("kind") in KINDS
    assert "pattern" in table and set(table) <= {"kind", "in_tests", "pieces", "pattern", "hints"}


def test_the_other_tables_have_no_stray_section():
    assert set(read(test_failures.TABLE)) == {"failed_test", "other", *SORTS_OF_ENDING}
    assert set(read(secret_shapes.TABLE)) == {"pieces", "token", "place"}


@pytest.mark.parametrize(
    "table, section, row", [*rows(table_names(pattern_table.FOLDER), "pattern")]
)
def test_an_error_pattern_finds_its_examples(table, section, row):
    check_error_pattern(table, row)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"examples": []}, "needs `examples`"),
        ({"keyword": ["x"]}, "unknown key `keyword`"),
        ({"keywords": "no luck"}, "`keywords` must be a"),
        ({"keywords": ["No luck"]}, "lower case"),
        ({"regex": "{QOUTE}"}, "no piece called QOUTE"),
        ({"regex": "(no luck"}, "unterminated subpattern"),
        ({"examples": ["bad luck"]}, "none of the keywords"),
        ({"regex": "{KEYWORD} {QUOTED}"}, "does not match. Expanded, it is no. luck"),
        ({"examples": ["warning: no luck"]}, "drops the line"),
        ({}, "does not find 'no luck'"),
    ],
)
def test_a_malformed_row_is_explained(change, complaint):
    row = {"keywords": ["no luck"], "examples": ["no luck"]} | change
    with pytest.raises((AssertionError, ValueError, re.error), match=complaint):
        check_error_pattern({"kind": "setup"}, row)


@pytest.mark.parametrize(
    "table, section, row", [*rows([test_failures.TABLE], "failed_test", "other")]
)
def test_a_sign_of_failure_finds_its_examples(table, section, row):
    check_keys(row, ("keywords", "regex", "examples"))
    for example in row["examples"]:
        assert any(keyword in example.lower() for keyword in row["keywords"])
        assert re.search(row["regex"], example)
        assert test_failures.has_failure_signs(example)
        assert test_failures.has_test_failures(example) == (section == "failed_test")


@pytest.mark.parametrize("table, section, row", [*rows([test_failures.TABLE], *SORTS_OF_ENDING)])
def test_a_sign_of_how_a_run_ended_finds_its_examples(table, section, row):
    check_keys(row, ("keywords", "regex", "examples"))
    for example in row["examples"]:
        assert re.search(row["regex"], example)
        assert test_failures.has_sign(section, example)


@pytest.mark.parametrize("table, section, row", [*rows([secret_shapes.TABLE], "token", "place")])
def test_a_secret_shape_finds_its_examples(table, section, row):
    check_keys(row, ("kind", "keywords", "regex", "examples"), ("needs",))
    for example in map(with_fakes, row["examples"]):
        text = unmarked(example)
        keyword = next((word for word in row["keywords"] if word in text.lower()), None)
        assert keyword, f"no keyword is in {example!r}"
        regex = re.compile(secret_shapes.shape_regex(table, section, row, keyword))
        assert {"secret", "pairs"} & set(regex.groupindex), "the regex needs (?P<secret>...)"
        spans = [span for one in regex.finditer(text) for span in secret_shapes.secret_spans(one)]
        found = [text[start:end] for start, end in spans]
        assert found, f"the row does not find {example!r}"
        assert found == MARKED.findall(example), f"another secret is found in {example!r}"
        assert redact(text) == MARKED.sub(REDACTION_MARK, example)


@pytest.mark.parametrize("section", read("text/secret_words.toml"))
def test_a_list_of_words_decides_its_examples(section):
    row = read("text/secret_words.toml")[section]
    check_keys(row, ("words", "examples"))
    for example in map(with_fakes, row["examples"]):
        assert redact(unmarked(example)) == MARKED.sub(REDACTION_MARK, example)


@pytest.mark.parametrize("name", table_names(pattern_table.FOLDER))
def test_each_hint_is_for_a_keyword_of_its_file(name):
    table = load_table(name)
    keywords = {keyword for row in table["pattern"] for keyword in row["keywords"]}
    assert set(table.get("hints", ())) <= keywords
