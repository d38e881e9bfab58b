"""The keys under which the index holds a card about files, and those that a path looks up.

A key is an anchor, a tab and a glob. The anchor is one part of every path that the card is about,
or its extension, so that a file which no card is about costs one look-up. The glob is SQLite's,
and fits a few paths too many.
"""

import re
from collections.abc import Iterable

KIND = "file"
ANYWHERE = "*"
FORMER_NAMES = "former names"  # kept in the index: a stamp of HEAD, and names by their file


def anchors_of(parts: Iterable[str]) -> set[str]:
    """For the parts of a path, or the words of a command."""
    names = {part.lower() for part in parts}
    return {ANYWHERE, *names, *(name[name.rfind(".") :] for name in names if "." in name)}


def of_pattern(pattern: str) -> str:
    loose = re.sub(r"\[.*\]|\\.?|\?", "*", pattern.removeprefix("./")).strip("/ ").replace("[", "?")
    loose = ANYWHERE if loose in ("", ".") else loose
    parts = loose.split("/")
    anchor = next((part for part in reversed(parts) if part and "*" not in part), "")
    extension = re.search(r"\.[\w-]+$", loose)
    anchor = anchor or (extension[0] if extension else ANYWHERE)
    return _key(anchor, re.sub(r"(?:/?\*\*+)+/?", "*", f"*/{loose}/*"))


def of_name(name: str) -> str:
    """Of a name in prose. An absolute one begins with folders that a project's paths lack."""
    parts = name.strip("/").split("/")
    tail = "/".join(parts[-1:] if name.startswith("/") else parts)
    return _key(parts[-1], f"*/{tail.replace('[', '?')}/*")


def as_globbed(path: str) -> str:
    """The form of a path that the globs are tried on."""
    return f"/{path}/"


def _key(anchor: str, glob: str) -> str:
    return f"{anchor.lower()}\t{glob}"
