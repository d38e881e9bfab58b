"""`semantic on|off|status`."""

import os
import sys

import click

from terra_mem.cli.context import open_memory
from terra_mem.cli.output import json_option, print_json, print_line, print_note
from terra_mem.memory import semantic as setting
from terra_mem.memory.memory import Memory
from terra_mem.memory.searcher import Searcher
from terra_mem.store.project import find_project


@click.command()
@click.argument("action", type=click.Choice(["on", "off", "status"]), default="status")
@click.option(
    "--model",
    metavar="NAME|FOLDER",
    help=f"An ONNX model on Hugging Face, or its folder.  [default: {setting.DEFAULT_MODEL}]",
)
@json_option
def semantic(action: str, model: str | None, as_json: bool) -> None:
    """Search by meaning as well as by words, in all your projects.

    `on` fetches a small model and embeds this project's cards. It needs the extra:
    pip install '.[semantic]' in terra-mem's clone.

    \b
    Example:
      terra-mem semantic on
    """
    if model and action != "on":
        raise click.UsageError("--model goes with `semantic on`")
    memory = open_memory() if find_project(os.getcwd()) else None
    if action == "on":
        earlier = setting.chosen_model()
        setting.turn_on(model or (earlier.name if earlier else setting.DEFAULT_MODEL))
        if memory:
            _embed_with_progress(memory)
    elif action == "off":
        setting.turn_off()
    _print_status(memory, as_json)


def _embed_with_progress(memory: Memory) -> None:
    def progress(done: int, total: int) -> None:
        if sys.stderr.isatty():
            click.echo(f"\rEmbedded {done:,} of {total:,} cards", nl=done == total, err=True)

    Searcher().embed_all(memory, progress)


def _print_status(memory: Memory | None, as_json: bool) -> None:
    chosen = setting.chosen_model()
    state, detail, recovery = Searcher().status(memory)
    if as_json:
        facts = {"enabled": bool(chosen), "model": chosen.name if chosen else None}
        return print_json(facts | {"state": state, "detail": detail, "recovery": recovery})
    if state == "degraded":
        print_line(f"Meaning search is degraded: {detail}.")
        print_note(f"To mend it, {recovery}.")
    else:
        print_line(f"Meaning search is {detail}.")
    return None
