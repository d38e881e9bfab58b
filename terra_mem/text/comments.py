"""Leave the comments out of source code."""

import os
import re
import time
from functools import lru_cache

from terra_mem.text.safe_patterns import OutOfTime

MAX_LEXED_CHARS = 100_000
_MAX_LINE_CHARS = 1000  # a lexer's own patterns can take quadratic time on one long line
_INSIDE_BLOCK = r"\A(?:[ \t]*\*(?:[ \t/].*)?(?:\n|\Z))+"


@lru_cache(maxsize=4)
def lines_without_comments(path: str, text: str, deadline: float) -> list[str]:
    """One item for each line of the text. The file's name tells the language."""
    from pygments import lexers, token, util

    lines = text.split("\n")
    name = os.path.basename(path)
    text = "\n".join(line if len(line) <= _MAX_LINE_CHARS else "" for line in lines)
    try:
        lexer = lexers.get_lexer_for_filename(name, text[:2000], startinline=True)
    except util.ClassNotFound:
        return ["" if line.lstrip().startswith(("#", "//")) else line for line in lines]

    def code_of(source: str) -> str:
        directives = (token.Comment.Preproc, token.Comment.PreprocFile, token.Comment.Hashbang)
        kept = []
        for _, kind, value in lexer.get_tokens_unprocessed(source + "\n"):
            if time.monotonic() > deadline:
                raise OutOfTime("the file takes too long to tell from its comments")
            is_comment = kind in token.Comment and kind not in directives
            kept.append("\n" * value.count("\n") if is_comment else value)
        return "".join(kept)

    # An edit may begin in the middle of a `/* */` comment.
    if (inside := re.match(_INSIDE_BLOCK, text)) and not code_of("/* a */").strip():
        text = "\n" * inside[0].count("\n") + text[inside.end() :]
    code = code_of(text).split("\n") + [""] * len(lines)
    return [line if len(line) > _MAX_LINE_CHARS else code[n] for n, line in enumerate(lines)]
