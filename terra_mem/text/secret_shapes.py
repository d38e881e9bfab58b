"""Secrets known by their own shape, or by their place in a URL, a header or a command.

The shapes are the rows of `secret_shapes.toml`. One is compiled only for a text that holds one of
its keywords.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from terra_mem.tables import cached, load_table
from terra_mem.text.keyword_index import KeywordIndex
from terra_mem.text.regex_pieces import expand_regex

Span = tuple[int, int, str]  # start, end, kind

TABLE = "text/secret_shapes.toml"
_CODE = ["text/secret_shapes.py", "text/regex_pieces.py"]  # it shapes what is cached

_START = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=%3D)|(?<=%20)|(?<=\[0m))"
_TAIL = r"[\w-]*+(?:\.[\w-]++)*+"  # some keys have dots: half a key is still a leak
_PLACEHOLDER = (
    r"\\?\$(?:[{(]|[A-Za-z_]+\d{0,2}(?![A-Za-z0-9])|[A-Z_][A-Z0-9_]*(?![a-z])"
    r"|[\d@*]$)|`|\{\{|\{[\w.\[\]'\"]*\}"
    r"|#\{|<[\w .|-]*>|<[a-z]+$|%\(|%[sv]$|%\w+%$|\[(?:[A-Z]+_)*REDACTED[\w:-]*\]$|[*xX.•…]+$|op://"
    r"|(?i:your[_-][a-z_-]+$)"
)


def is_placeholder(value: str) -> bool:
    """Whether this is a reference to a secret, or a blank for one, and not the secret itself."""
    return re.match(_PLACEHOLDER, value) is not None


def find_secrets_by_shape(text: str, lowered: str) -> Iterator[Span]:
    for kind, pattern in dict.fromkeys(_shape_index().candidates_for(lowered)):
        for found in re.finditer(pattern, text):
            start, end = found.span("secret")
            if text[start] in "\"'":
                start, end = start + 1, end - 1
            if not is_placeholder(text[start:end]):
                yield start, end, kind


@cache
def _shape_index() -> KeywordIndex[tuple[str, str]]:
    shapes = cached("text/secret_shapes", [TABLE, *_CODE], _read_shapes)
    return KeywordIndex((keyword, (kind, regex)) for keyword, kind, regex in shapes)


def _read_shapes() -> list[tuple[str, str, str]]:
    table = load_table(TABLE)
    return [
        (keyword, row["kind"], shape_regex(table, section, row, keyword))
        for section in ("token", "place")
        for row in table[section]
        for keyword in row["keywords"]
    ]


def shape_regex(table: dict[str, Any], section: str, row: dict[str, Any], keyword: str) -> str:
    """The whole regex of a row, in which the group `secret` is what goes."""
    regex = expand_regex(row["regex"], table["pieces"], keyword)
    if section == "token":
        return f"{_START}(?P<secret>{regex}{_TAIL})"
    return regex
