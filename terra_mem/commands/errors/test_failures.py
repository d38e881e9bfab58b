"""Tell from an output that tests, or anything else, failed. `failure_signs.toml` has the signs."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from terra_mem.tables import load_table

TABLE = "commands/errors/failure_signs.toml"
MAX_LINE_CHARS = 1000


def has_test_failures(text: str) -> bool:
    return _shows_any(_signs()["failed_test"], text)


def has_failure_signs(text: str) -> bool:
    return _shows_any(_signs()["failed_test"] + _signs()["other"], text)


def has_sign(section: str, text: str) -> bool:
    return _shows_any(_signs()[section], text)


def last_line_with(section: str, text: str) -> int | None:
    """The number, from 0, of the last line that shows a sign of this section."""
    return max(_lines_showing(_signs()[section], text), default=None)


@cache
def _signs() -> dict[str, list[dict[str, Any]]]:
    return load_table(TABLE)


def _shows_any(signs: list[dict[str, Any]], text: str) -> bool:
    return next(_lines_showing(signs, text), None) is not None


def _lines_showing(signs: list[dict[str, Any]], text: str) -> Iterator[int]:
    lowered = text.lower()
    lines = list(zip(text.split("\n"), lowered.split("\n"), strict=True))
    for sign in signs:
        for keyword in sign["keywords"]:
            for number, (line, low) in enumerate(lines if keyword in lowered else ()):
                if keyword in low and re.search(sign["regex"], line[:MAX_LINE_CHARS]):
                    yield number
