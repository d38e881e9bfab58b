"""Markdown as one line of plain words. Its parser is a slow import, which plain prose is spared."""

import re
from collections.abc import Iterable

from terra_mem.text.markdown import MAX_INLINE_CHARS

MAX_PARSED_CHARS = 50_000

# A sign of emphasis, code, a link or a comment; or a line that may open a block, or lie in one.
_MARKUP = r"[*`~\[<\r\0]|(?<![^\W_])_|(?m:^(?![^\W\d_]|$))"


def plain_line(text: str) -> str:
    """Without emphasis, backticks and link syntax."""
    text = text[:MAX_INLINE_CHARS]
    if "\n" not in text and not re.search(_MARKUP, text):
        return text
    from terra_mem.text.parsed_markdown import inline_words

    return inline_words(text)


def plain_passage(body: str, start: int, limit: int, *, title: str = "") -> str:
    """About `limit` characters from an offset on. What comes before says whether that is code."""
    if start > MAX_PARSED_CHARS:
        body, start = body[start:], 0
    first_line, text = body.count("\n", 0, start), ""
    for block, ending in _blocks(body[: start + MAX_PARSED_CHARS], first_line):
        if (block := " ".join(block.split())) and block != title:
            text += block + (" " if block[-1] in ".,:;!?" else ending)
        if len(text) > limit + 2:
            break
    return text.rstrip(" ,;:")


def _blocks(body: str, first_line: int) -> Iterable[tuple[str, str]]:
    if not re.search(_MARKUP, body):
        paragraphs = body.split("\n", first_line)[-1].split("\n\n")
        return ((paragraph[:MAX_INLINE_CHARS], "; ") for paragraph in paragraphs)
    from terra_mem.text.parsed_markdown import blocks

    return blocks(body, first_line)
