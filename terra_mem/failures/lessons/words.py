"""A command's words as they were typed, quotes and all, so that a corrected one reads the same."""

import re

WORD = r"""(?:'[^']*'|"(?:\\.|[^"\\])*+"|\$\([^()]*\)|\\.|[^\s'"])++"""
_BETWEEN_WORDS = r"(?:\s|\\\n)+"
_COMMAND_START = r"(?:^|(?<=[;&|(`{\n!'\"])|(?<=\bdo)|(?<=\bthen)|(?<=\belse)|(?<=\bif))\s*"


def typed_words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(WORD, text.replace("\\\n", " ")))


def unquoted(word: str) -> str:
    return re.sub(r"""['"\\]""", "", word)


def find_command(line: str, text: str, start: int = 0) -> tuple[int, int] | None:
    """Where a line has this command, whatever its spacing."""
    words = _BETWEEN_WORDS.join(map(re.escape, typed_words(text)))
    found = re.compile(rf"{_COMMAND_START}({words})(?![\w./-])").search(line, start)
    return found.span(1) if found and words else None


def first_words(line: str) -> set[str]:
    """The likely programs of a line, without parsing it."""
    for separator in "&|;(":
        line = line.replace(separator, "\n")
    commands = ([word for word in part.split() if "=" not in word] for part in line.split("\n"))
    return {words[0] for words in commands if words}
