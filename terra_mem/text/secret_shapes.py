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
_PAIR_VALUE = (  # but no short word or number, which is a setting
    r"""=(?!["']?(?:[a-z]{1,12}|[\d.]{1,5})["']?(?!\S))"""
    r"""(?P<secret>"[^"\n]+"|'[^'\n]+'|[^\s"'@-][^\s"']*)"""
)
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
    for kind, pattern, needs in dict.fromkeys(_shape_index().candidates_for(lowered)):
        if needs not in lowered:
            continue
        for found in re.finditer(pattern, text):
            for start, end in secret_spans(found):
                if not is_placeholder(text[start:end]):
                    yield start, end, kind


def secret_spans(found: re.Match[str]) -> list[tuple[int, int]]:
    """The group `secret`, or each value in the group `pairs`, without its quotes."""
    text, values = found.string, [found]
    if "pairs" in found.re.groupindex:
        values = list(re.compile(_PAIR_VALUE).finditer(text, *found.span("pairs")))
    spans = [value.span("secret") for value in values]
    return [(start + 1, end - 1) if text[start] in "\"'" else (start, end) for start, end in spans]


@cache
def _shape_index() -> KeywordIndex[tuple[str, ...]]:
    shapes = cached("text/secret_shapes", [TABLE, *_CODE], _read_shapes)
    return KeywordIndex((word, tuple(shape)) for shape, words in shapes for word in words)


def _read_shapes() -> list[tuple[tuple[str, ...], list[str]]]:
    """Each regex once, with its keywords: every hook reads this."""
    table = load_table(TABLE)
    keywords: dict[tuple[str, ...], list[str]] = {}
    for section in ("token", "place"):
        for row in table[section]:
            for keyword in row["keywords"]:
                shape = row["kind"], shape_regex(table, section, row, keyword), row.get("needs", "")
                keywords.setdefault(shape, []).append(keyword)
    return list(keywords.items())


def shape_regex(table: dict[str, Any], section: str, row: dict[str, Any], keyword: str) -> str:
    """The whole regex of a row, in which the group `secret` is what goes."""
    regex = expand_regex(row["regex"], table["pieces"], keyword)
    if section == "token":
        return f"{_START}(?P<secret>{regex}{_TAIL})"
    return regex
