"""How long git may take, and what happens to the work for which there was no time."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from weakref import WeakKeyDictionary

from terra_mem.ageing.history import History, OutOfTime
from terra_mem.commands.runner import start_detached
from terra_mem.memory.memory import Memory

# In all: for a hook, for the MCP server and for a person.
HOOK_SECONDS, AGENT_SECONDS, PERSON_SECONDS = 0.7, 3.0, 120.0
RETRY_SECONDS = 600

_HISTORIES: WeakKeyDictionary[Memory, History] = WeakKeyDictionary()


@contextmanager
def history_of(memory: Memory, stamp: str, *, in_passing: bool = False) -> Iterator[History]:
    """When time runs out, `catch_up` fills the cache. Hooks use only the cache meanwhile."""
    history = _HISTORIES.get(memory)
    if not (history and history.stamp == stamp):
        history = _HISTORIES[memory] = History(memory, stamp)
    asked = memory.project.folder("local", "index", f"{memory.project.worktree}.ageing")
    seconds = AGENT_SECONDS if memory.for_agent else PERSON_SECONDS
    if memory.nonblocking or in_passing:
        seconds = 0 if _is_recent(asked) else HOOK_SECONDS
    history.deadline = time.monotonic() + seconds
    try:
        yield history
    except OutOfTime:
        if seconds < PERSON_SECONDS and not _is_recent(asked):
            with suppress(OSError), open(asked, "w"):
                program = [sys.executable, "-P", "-m", "terra_mem.ageing.catch_up"]
                start_detached([*program, memory.project.root, asked])
        raise


def _is_recent(path: str) -> bool:
    try:
        return time.time() - os.path.getmtime(path) < RETRY_SECONDS
    except OSError:
        return False
