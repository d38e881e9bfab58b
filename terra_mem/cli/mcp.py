"""`mcp`."""

import os
import sys

import click


@click.command()
def mcp() -> None:
    """Serve the memory to an agent over MCP, on stdin and stdout. `install` sets this up.

    \b
    Example:
      claude mcp add terra-mem -- terra-mem mcp
    """
    import asyncio
    import signal

    import anyio

    from terra_mem.mcp.server import MemoryServer

    # A thread that reads stdin or builds a large index cannot be interrupted, and need not be
    # waited for: every write is atomic.
    signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    try:
        asyncio.run(MemoryServer().serve())
        sys.stdout.flush()
    except* (ConnectionError, anyio.BrokenResourceError):
        pass  # the host has gone, as it does when a short session ends before we have started
    os._exit(0)
