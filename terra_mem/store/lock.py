"""One writer at a time, for changes that read before they write."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from terra_mem.errors import Refused
from terra_mem.store.project import Project

BLOCKING_TIMEOUT = 30.0
NONBLOCKING_TIMEOUT = 0.25

_timed_out: set[str] = set()  # one event may take the lock many times, and must wait only once


@contextmanager
def locked(project: Project, *, nonblocking: bool = False) -> Iterator[None]:
    """Hold the clone's lock; nested use is fine.

    Where the lock cannot be had (a sandboxed `.git`, or a hook that must not wait) the write goes
    ahead without it: files are replaced atomically, so the worst outcome is a duplicate.
    """
    from filelock import FileLock, Timeout

    lock = FileLock(project.folder("local", "lock"), is_singleton=True)
    with ExitStack() as held:
        with suppress(OSError):
            os.makedirs(project.local, exist_ok=True)
            try:
                wait = NONBLOCKING_TIMEOUT if nonblocking else BLOCKING_TIMEOUT
                if nonblocking and project.local in _timed_out:
                    wait = 0
                held.enter_context(lock.acquire(timeout=wait, poll_interval=0.01))
                _timed_out.discard(project.local)
            except Timeout:
                _timed_out.add(project.local)
                if not nonblocking:
                    raise Refused(f"another terra-mem process holds {lock.lock_file}") from None
        yield
