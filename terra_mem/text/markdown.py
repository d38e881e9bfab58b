"""The little that we need to know of markdown's structure."""

import re
from collections.abc import Iterator

MAX_INLINE_CHARS = 2000  # of a paragraph, that are searched for markup
_CONFLICT_MARKERS = ("<<<<<<< ", ">>>>>>> ")


def prose_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line outside fenced code, with its number."""
    fence = ""
    for number, line in enumerate(text.split("\n"), 1):
        marker = re.match(r"\s*(`{3,}(?!.*`)|~{3,})", line[:200])
        if marker and marker[1].startswith(fence):
            fence = "" if fence else marker[1]
        elif not fence:
            yield number, line


def first_heading(text: str) -> str:
    above = ""
    for _, line in prose_lines(text):
        if re.match(r" {0,3}#{1,6}\s+\S", line):
            words = line.split()[1:]
            return " ".join(words if words[-1].strip("#") else words[:-1])
        if above and re.fullmatch(r" {0,3}=+\s*", line):
            return " ".join(above.split())
        above = line.strip()
    return ""


def conflict_line(text: str) -> int:
    """The line of an unresolved merge's first marker, or 0. Those in fenced code are quoted."""
    if "\n>>>>>>> " not in text or "\n<<<<<<< " not in f"\n{text}":
        return 0
    return next((n for n, line in prose_lines(text) if line.startswith(_CONFLICT_MARKERS)), 0)


def indent_conflict_markers(text: str) -> str:
    """Text that quotes markers outside fenced code, made so that it reads as no merge."""
    lines = text.split("\n")
    for number, line in prose_lines(text):
        if line.startswith(_CONFLICT_MARKERS):
            lines[number - 1] = f" {line}"
    return "\n".join(lines)
