"""Run the server as a process, on stdin and stdout."""

import asyncio
import os
import signal
import sys
from typing import NoReturn

import anyio

from terra_mem.mcp.hook_process import HookProcess
from terra_mem.mcp.server import MemoryServer


def serve_stdio(directory: str, hooks: HookProcess) -> NoReturn:
    """Serve until the host goes, then end the process."""

    def end(status: int) -> NoReturn:
        hooks.stop()
        # A thread that reads stdin or builds a large index cannot be interrupted, and need not be
        # waited for: every write is atomic.
        os._exit(status)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: end(128 + number))
    try:
        asyncio.run(MemoryServer(directory).serve())
        sys.stdout.flush()
    except* (ConnectionError, anyio.BrokenResourceError):
        pass  # the host has gone, as it does when a short session ends before we have started
    end(0)
