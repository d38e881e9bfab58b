"""Work out an event without changing the store, or find that this cannot be done.

Appends are held for the hook to make. Python's audit events catch every other change, in whichever
handler or library, so none of those needs to know where it runs.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from terra_mem.store.files import (
    Appends,
    MustWrite,
    holding_appends,
    is_holding_appends,
    require_written,
)
from terra_mem.store.log import LOG_NAME

# Making a folder and setting a file's time are left out: done twice, they are done once.
_CHANGES = ("os.remove", "os.rename", "os.link", "os.symlink", "os.rmdir", "os.truncate")
_STARTS = ("subprocess.Popen", "os.posix_spawn")
_READING_PROGRAMS = ("git", "stat")  # as handlers use them. A check may do anything
# The caches, and the notes of when a host was last heard from.
_DISPOSABLE = re.compile(rf"{os.devnull}|.*/(index/[^/]+\.sqlite[^/]*|(_cache|heard)/[^/]+)")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT


@contextmanager
def read_only() -> Iterator[Appends]:
    """Give what would have been appended. Raises `MustWrite` before any other change is made."""
    _start_watching()
    with holding_appends() as appends:
        yield appends
    if any(os.path.basename(path) == LOG_NAME for path in appends):
        raise MustWrite  # the fault may be this process's alone


@cache
def _start_watching() -> None:
    sys.addaudithook(_watch)


def _watch(event: str, arguments: tuple[Any, ...]) -> None:
    if not is_holding_appends():
        return
    if event in _STARTS and os.path.basename(arguments[0]) not in _READING_PROGRAMS:
        raise MustWrite
    if event in ("open", *_CHANGES) and not isinstance(arguments[0], int):  # as a pipe is
        path = os.fsdecode(arguments[0])
        require_written(path)
        is_change = event != "open" or arguments[2] & _WRITING
        if is_change and not _DISPOSABLE.fullmatch(path):
            raise MustWrite
