"""The little that we need to know of markdown's structure."""

import re
from collections.abc import Iterator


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
