"""Patterns for paths, as in `.gitignore`."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from terra_mem.errors import Refused


def fits(patterns: tuple[str, ...], path: str) -> bool:
    """`path` is relative to the project's root, and a folder's ends in a slash."""
    return any(fitting(patterns, [path]))


def fitting(patterns: tuple[str, ...], paths: Iterable[str]) -> Iterator[str]:
    # Most paths are settled by a piece of plain text, without loading the libraries.
    pieces = _plain_pieces(patterns)
    for path in paths:
        if any(piece in path for piece in pieces):
            # RE2 takes only valid UTF-8, which a file's name need not be.
            name = path.encode(errors="replace").decode()
            if _is_listed(patterns, path) or compile_paths(patterns).match_file(name):
                yield path


def is_plain(pattern: str) -> bool:
    """Whether it is only the name of a file or folder in the project."""
    return bool(re.fullmatch(r"/?(?:\.?[\w@+][\w.@+-]*(?:/|\Z))+", pattern))


def _is_listed(patterns: tuple[str, ...], path: str) -> bool:
    return path in patterns and all(map(is_plain, patterns))


@lru_cache(maxsize=1024)
def compile_paths(patterns: tuple[str, ...]) -> Any:
    """`Refused` says what is wrong with a pattern."""
    import pathspec
    import re2

    try:
        return pathspec.GitIgnoreSpec.from_lines(map(_from_root, patterns), backend="re2")
    except (ValueError, re.error, re2.error) as error:
        raise Refused(str(error)) from None


def _from_root(pattern: str) -> str:
    """To git `./src` fits nothing, and nobody means that."""
    return "**" if pattern in (".", "./", "/") else re.sub(r"^(!?)\./", r"\1/", pattern)


def plain_piece(pattern: str) -> str:
    """A text that every path which fits a pattern must hold."""
    plain = re.sub(r"\[.*\]|\\.", "*", _from_root(pattern))
    return max((piece.lstrip("/") for piece in re.split(r"[*?]", plain)), key=len)


@lru_cache(maxsize=1024)
def _plain_pieces(patterns: tuple[str, ...]) -> list[str]:
    return [plain_piece(pattern) for pattern in patterns if pattern[:1] != "!"]
