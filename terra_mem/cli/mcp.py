"""`mcp`."""

import click


@click.command()
def mcp() -> None:
    """Serve the memory to an agent over MCP, on stdin and stdout. `install` sets this up.

    \b
    Example:
      claude mcp add terra-mem -- terra-mem mcp
    """
    from terra_mem.mcp.stdio import serve_stdio  # the MCP library is slow to import

    serve_stdio()
