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

    from terra_mem.mcp.server import MemoryServer

    # A thread that reads stdin or builds a large index cannot be interrupted, and need not be
    # waited for: every write is atomic.
    signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    asyncio.run(MemoryServer().serve())
    sys.stdout.flush()
    os._exit(0)
