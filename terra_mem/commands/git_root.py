"""Find the top of a git checkout without starting git."""

import os
from collections.abc import Iterator


def find_git_root(directory: str) -> str | None:
    """Return the nearest checkout at or above an absolute path."""
    for folder in self_and_parents(directory):
        if _is_git(f"{folder}/.git"):
            return folder
    return None


def self_and_parents(directory: str) -> Iterator[str]:
    yield directory
    while (parent := os.path.dirname(directory)) != directory:
        yield parent
        directory = parent


def _is_git(path: str) -> bool:
    # A sandbox can leave an empty `.git` in any folder. One that holds our files stays in use.
    return any(map(os.path.lexists, (f"{path}/HEAD", f"{path}/terra-mem"))) or os.path.isfile(path)
