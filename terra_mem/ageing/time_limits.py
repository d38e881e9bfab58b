"""How long git may take, and what happens to the work for which there was no time."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from weakref import WeakKeyDictionary

from terra_mem.ageing.history import History, OutOfTime
from terra_mem.memory import queries
from terra_mem.memory.memory import Memory

# In all: for a hook, for the MCP server and for a person.
HOOK_SECONDS, AGENT_SECONDS, PERSON_SECONDS = 0.7, 3.0, 120.0
SLOW_SECONDS, MANY_CARDS = 0.1, 200
RETRY_SECONDS = 600

_HISTORIES: WeakKeyDictionary[Memory, History] = WeakKeyDictionary()


@contextmanager
def history_of(memory: Memory, stamp: str, *, in_passing: bool = False) -> Iterator[History]:
    """When time runs out, `catch_up` fills the cache. Hooks use only the cache meanwhile."""
    history = _HISTORIES.get(memory)
    if not (history and history.stamp == stamp):
        history = _HISTORIES[memory] = History(memory, stamp)
    marker = memory.project.folder("local", "index", memory.project.worktree)
    asked, warmed = f"{marker}.ageing", f"{marker}.warming"
    seconds = AGENT_SECONDS if memory.for_agent else PERSON_SECONDS
    if memory.nonblocking or in_passing:
        seconds = 0 if _is_recent(asked) else HOOK_SECONDS
    history.deadline, history.waited = time.monotonic() + seconds, 0
    try:
        yield history
    except OutOfTime:
        if seconds < PERSON_SECONDS:
            _start_catching_up(memory, asked)
        raise
    # One search for all the cards costs little more than this one did.
    is_slow = memory.nonblocking and history.waited > SLOW_SECONDS
    if is_slow and queries.holds_more_than(memory.index, MANY_CARDS):
        _start_catching_up(memory, warmed)


def _start_catching_up(memory: Memory, marker: str) -> None:
    if not _is_recent(marker):
        from terra_mem.commands.detached import start_detached  # loads `subprocess`

        with suppress(OSError), open(marker, "w"):
            program = [sys.executable, "-P", "-m", "terra_mem.ageing.catch_up"]
            start_detached([*program, memory.project.root, marker])


def _is_recent(path: str) -> bool:
    try:
        return time.time() - os.path.getmtime(path) < RETRY_SECONDS
    except OSError:
        return False
