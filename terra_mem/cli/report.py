"""`report`."""

import os

import click

from terra_mem.cli.context import open_memory
from terra_mem.cli.output import json_option, print_json, print_line
from terra_mem.store.files import replace_file
from terra_mem.team.report.page import render


@click.command()
@click.option("--output", "-o", metavar="FILE", help="Where to write it; - is stdout.")
@click.option(
    "--team", "team_only", is_flag=True, help="Leave out your own cards, commands and prompts."
)
@json_option
def report(output: str | None, team_only: bool, as_json: bool) -> None:
    """Write one self-contained HTML page about this memory, and print its path.

    Without -o it goes to the local folder, so that git status stays as it is.

    \b
    Example:
      terra-mem report --team -o memory.html
    """
    memory = open_memory()
    page = render(memory, team_only=team_only)
    if output in ("-", "/dev/stdout"):
        return click.echo(page, nl=False)
    path = os.path.realpath(output or memory.project.folder("local", "report.html"))
    if os.path.exists(path) and not os.path.isfile(path):
        raise click.BadParameter(f"{output} is not a regular file", param_hint="--output")
    replace_file(path, page)
    return print_json({"path": path}) if as_json else print_line(path)
