"""Find the known messages in a command's output. Whether to believe them is decided elsewhere."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from terra_mem.commands.errors.mentions import is_excerpt, is_mention, is_warning
from terra_mem.commands.errors.pattern_table import ErrorPattern, all_patterns
from terra_mem.text.keyword_index import KeywordIndex
from terra_mem.text.own_words import without_briefing
from terra_mem.text.words import strip_controls

HEAD_CHARS, TAIL_CHARS = 6_000, 10_000
MAX_LINE_CHARS = 500
MAX_LINES_PER_PATTERN = 12

# A task runner's label, a box's side, or the carets under a compiler's excerpt. A log level stays.
_MARGIN = r"^\[(?!WARN|DEBUG|INFO)[\w:.-]+\] |^\| +\^+ |^(?:[│┃║×╰├][─▶>]* +)+| +[│║]$"


class ErrorMessage(NamedTuple):
    pattern: ErrorPattern
    subject: str  # as printed
    line: str
    span: tuple[int, int]  # of the message, within the line


def clip_output(output: str) -> str:
    """Whole lines from the start and the end of an output, without colours or a briefing."""
    output = without_briefing(output)
    if len(output) > HEAD_CHARS + TAIL_CHARS:
        head, tail = output[:HEAD_CHARS], output[-TAIL_CHARS:]
        output = f"{head.rpartition(chr(10))[0] or head}\n{tail.partition(chr(10))[2] or tail}"
    if "\r" in output:
        output = output.replace("\r\n", "\n").replace("\r", "\n")
    return strip_controls(output) if "\x1b" in output else output


@lru_cache(maxsize=2)  # the cause and the outcome are asked of the same output
def find_error_messages(output: str) -> tuple[ErrorMessage, ...]:
    """Every known message, the most telling kind first, and loose wordings last."""
    text = clip_output(output)
    lowered = text.lower()
    present = sorted(_pattern_index().candidates_for(lowered), key=lambda p: p.if_typed)
    lines = list(zip(text.split("\n"), lowered.split("\n"), strict=True)) if present else []
    return tuple(found for pattern in present for found in _match_lines(pattern, lines))


@cache
def _pattern_index() -> KeywordIndex[ErrorPattern]:
    return KeywordIndex((pattern.keyword, pattern) for pattern in all_patterns())


def _match_lines(pattern: ErrorPattern, lines: list[tuple[str, str]]) -> Iterator[ErrorMessage]:
    holding = {line: at for at, (line, low) in enumerate(lines) if pattern.keyword in low}
    for whole, at in list(holding.items())[:MAX_LINES_PER_PATTERN]:
        position = lines[at][1].index(pattern.keyword)
        start = max(position - MAX_LINE_CHARS // 2, 0) if len(whole) > MAX_LINE_CHARS else 0
        line = re.sub(_MARGIN, "", whole[start : start + MAX_LINE_CHARS].strip())
        before, after = (lines[n][0] if 0 <= n < len(lines) else "" for n in (at - 1, at + 1))
        if pattern.if_typed and line.endswith(":"):  # the name is on the next line
            line = f"{line} {after.strip()[:100]}"
        match = re.search(pattern.regex or re.escape(pattern.keyword), line, re.IGNORECASE)
        if not match or "[terra-mem " in whole:
            continue
        if is_mention(line, match.span()) or is_excerpt(before, whole, after):
            continue
        # A client that gives up after retries may name the reason only in its warnings.
        if pattern.kind == "network" or not is_warning(line):
            subject = next((group for group in match.groups() if group), pattern.keyword)
            yield ErrorMessage(pattern, subject, line, match.span())
