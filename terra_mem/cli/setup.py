"""`init` and `trust`."""

import os

import click

from terra_mem.cli.output import json_option, print_json, say
from terra_mem.store.setup import initialise
from terra_mem.store.trust import is_trusted


@click.command()
@json_option
def init(as_json: bool) -> None:
    """Create .memory/ for this project.

    \b
    Example:
      terra-mem init --host claude
    """
    project, created = initialise(os.getcwd())
    if as_json:
        print_json({"path": project.team, "created": created, "trusted": is_trusted(project)})
    else:
        say(f"{'Created' if created else 'Found'} {project.team}")
