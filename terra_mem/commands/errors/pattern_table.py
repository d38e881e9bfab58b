"""Load the error patterns from `patterns/*.toml`. The README there explains a row."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from terra_mem.tables import cached, load_table, table_names
from terra_mem.text.regex_pieces import expand_regex

FOLDER = "commands/errors/patterns"
_CODE = ["commands/errors/pattern_table.py", "text/regex_pieces.py"]  # it shapes what is cached
_SHARED_PIECES = {"QUOTE": "['\"`‘’“”]", "QUOTED": r"{QUOTE}([^\s'\"`‘’“”]+){QUOTE}"}


class ErrorPattern(NamedTuple):
    kind: str
    keyword: str  # in lower case; the regex is tried only on lines that hold it
    regex: str  # its first group is the subject; without a group or a regex, the keyword is
    name: str  # the subject, where several wordings mean one thing
    hint: str
    in_tests: bool  # believed even among failing tests, as no change of code fixes it
    is_one_off: bool  # it says nothing of the next run, so nothing is warned of
    if_typed: bool  # loosely worded, so believed only if it names a word of the command
    affects: str  # "program" or "subcommand", if every use of that is sure to meet it
    flags: Sequence[str]  # the options that bring it on


@cache
def all_patterns() -> list[ErrorPattern]:
    """Every pattern, the most telling first."""
    files = table_names(FOLDER)
    patterns = cached(FOLDER, [*files, *_CODE], lambda: _read_patterns(files))
    return list(map(ErrorPattern._make, patterns))


def _read_patterns(files: list[str]) -> list[ErrorPattern]:
    return [
        pattern
        for table in map(load_table, files)
        for row in table["pattern"]
        for pattern in patterns_of_row(row, table)
    ]


def patterns_of_row(row: dict[str, Any], table: dict[str, Any]) -> Iterator[ErrorPattern]:
    """One pattern for each keyword and variant."""
    for keyword in row["keywords"]:
        for variant in row.get("variants", [""]):
            pieces = _SHARED_PIECES | table.get("pieces", {}) | {"VARIANT": variant}
            yield ErrorPattern(
                table["kind"],
                keyword,
                expand_regex(row.get("regex", ""), pieces, keyword),
                row.get("name", "").replace("{VARIANT}", variant),
                row.get("hint") or table.get("hints", {}).get(keyword, ""),
                row.get("in_tests", table.get("in_tests", False)),
                row.get("is_one_off", False),
                row.get("if_typed", False),
                row.get("affects", ""),
                row.get("flags", []),
            )
