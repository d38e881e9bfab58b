"""`mcp`."""

import click

from terra_mem.mcp.hook_process import HookProcess


@click.command()
@click.argument("project", default="", metavar="[PROJECT]")
def mcp(project: str) -> None:
    """Serve the memory to an agent over MCP, on stdin and stdout. `install` sets this up.

    PROJECT is a folder in the project. Without it, the project is found from the client's roots,
    or else from the current folder.

    \b
    Example:
      claude mcp add terra-mem -- terra-mem mcp
    """
    hooks = HookProcess()
    hooks.start()
    from terra_mem.mcp.stdio import serve_stdio  # the MCP library is slow to import

    serve_stdio(project, hooks)
