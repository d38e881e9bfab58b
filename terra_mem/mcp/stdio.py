"""Run the server as a process, on stdin and stdout."""

import asyncio
import os
import signal
import sys
from typing import NoReturn

import anyio

from terra_mem.mcp.server import MemoryServer


def serve_stdio(directory: str) -> NoReturn:
    """Serve until the host goes, then end the process."""
    # A thread that reads stdin or builds a large index cannot be interrupted, and need not be
    # waited for: every write is atomic.
    signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    try:
        asyncio.run(MemoryServer(directory).serve())
        sys.stdout.flush()
    except* (ConnectionError, anyio.BrokenResourceError):
        pass  # the host has gone, as it does when a short session ends before we have started
    os._exit(0)
