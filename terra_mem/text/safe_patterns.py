"""Patterns that users write. They run on RE2, whose time is linear in the text."""

import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from terra_mem.errors import Refused

# RE2's worst case is the size of the pattern's program times that of the text. A long text is
# searched in pieces of about this many steps, and the clock is read between them.
_MAX_PROGRAM_SIZE = 20_000
_STEPS_AT_ONCE = 20_000_000
_OVERLAP = 256


class OutOfTime(Refused):
    """A search was given up, so nothing is known."""


@lru_cache(maxsize=2048)
def compile_pattern(pattern: str, *, by_line: bool = False) -> Any:
    """For searching bytes. `Refused` says what is wrong with the pattern."""
    import re2

    options = re2.Options()
    options.log_errors, options.never_capture, options.never_nl = False, True, by_line
    try:
        compiled = re2.compile(_encoded("(?m)" * by_line + pattern), options)
    except re2.error as error:
        cause = error.args[0]
        raise Refused(cause.decode(errors="replace") if type(cause) is bytes else cause) from None
    if compiled.programsize > _MAX_PROGRAM_SIZE:
        raise Refused("it is too large; use fewer or smaller counted repeats")
    return compiled


def is_found(patterns: Sequence[str], text: str, deadline: float) -> bool:
    """Whether any pattern is in a text. The deadline is by `time.monotonic`."""
    data = _encoded(text)
    return any(_search(compile_pattern(p), data, 0, deadline) is not None for p in patterns)


def matching_lines(pattern: str, text: str, deadline: float) -> Iterator[tuple[int, str]]:
    """Each line in which a pattern is found, with its index."""
    if "\\A" in pattern or "\\z" in pattern:  # in the whole text these would miss a line's ends
        lines = enumerate(text.split("\n"))
        yield from ((n, line) for n, line in lines if is_found([pattern], line, deadline))
        return
    compiled, data = compile_pattern(pattern, by_line=True), _encoded(text)
    start = index = 0
    while start <= len(data) and (at := _search(compiled, data, start, deadline)) is not None:
        index += data.count(b"\n", start, at)
        end = data.find(b"\n", at)
        end = len(data) if end < 0 else end
        yield index, data[data.rfind(b"\n", 0, at) + 1 : end].decode()
        start, index = end + 1, index + 1


def _search(compiled: Any, data: bytes, start: int, deadline: float) -> int | None:
    size = _STEPS_AT_ONCE // compiled.programsize
    while True:
        if time.monotonic() > deadline:
            raise OutOfTime("the text is too long to search in time")
        end = min(start + size, len(data))
        # RE2 sees the text around a piece, so `^`, `$` and `\b` keep their meaning.
        if found := compiled.search(data, start, end):
            return int(found.start())
        if end == len(data):
            return None
        line_start = data.rfind(b"\n", start + size // 2, end - _OVERLAP)
        start = line_start if line_start > 0 else end - _OVERLAP


@lru_cache(maxsize=2)  # many patterns are held against one text
def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")
