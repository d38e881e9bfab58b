"""`mcp`."""

import click

from terra_mem.hosts.installed import EVERYWHERE_SCOPES
from terra_mem.mcp.everywhere import folder_to_serve, serve_nothing
from terra_mem.mcp.hook_process import HookProcess


@click.command()
@click.argument("project", default="", metavar="[PROJECT]")
@click.option(
    "--scope",
    type=click.Choice(EVERYWHERE_SCOPES),
    help="Started in every folder: offer nothing outside an initialised project.",
)
def mcp(project: str, scope: str | None) -> None:
    """Serve the memory to an agent over MCP, on stdin and stdout. `install` sets this up.

    PROJECT is a folder in the project. Without it, the project is found from the client's roots,
    or else from the current folder.

    \b
    Example:
      claude mcp add terra-mem -- terra-mem mcp
    """
    if scope and not (project := folder_to_serve(project)):
        serve_nothing()
        return
    hooks = HookProcess()
    hooks.start()
    from terra_mem.mcp.stdio import serve_stdio  # the MCP library is slow to import

    serve_stdio(project, hooks)
