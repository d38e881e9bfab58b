"""`import terraphim|thoth|okf PATH`."""

import click

from terra_mem.cli.context import open_memory
from terra_mem.cli.output import json_option, print_json, print_note
from terra_mem.cli.transfer_views import print_transfer, transfer_json
from terra_mem.errors import Refused
from terra_mem.team.imports.importer import import_from


@click.command()
@click.argument("tool", type=click.Choice(("terraphim", "thoth", "okf"), case_sensitive=False))
@click.argument("path", type=click.Path(readable=False))
@click.option("--project", default="", metavar="NAME", help="For thoth: only this project.")
@json_option
def import_memory(tool: str, path: str, project: str, as_json: bool) -> None:
    """Import the memory of Terraphim or thoth-mem, or an OKF bundle.

    Shared knowledge goes to the team scope, and personal records stay in this clone.
    Importing again adds only what is new.

    \b
    Example:
      terra-mem import terraphim ~/.local/share/terraphim
    """
    if project and tool != "thoth":
        raise click.UsageError("--project is for thoth alone")
    items = import_from(open_memory(), tool, path, project)
    if as_json:
        print_json(transfer_json(items))
    else:
        print_transfer(items, f"From {tool}")
    if any(item.kind == "procedure" and item.outcome in ("created", "updated") for item in items):
        print_note("An imported procedure is shown for your approval before it first runs.")
    # An export may well be empty, but a folder with nothing of the tool's is the wrong one.
    if all(item.outcome == "skipped" for item in items) and (items or tool != "thoth"):
        raise Refused(f"nothing in {path} could be imported from {tool}")
