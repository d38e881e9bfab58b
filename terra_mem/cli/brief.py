"""`brief`."""

import os
import time

import click

from terra_mem.briefing.compose import Briefing, budget_of, compose_briefing, whole_briefing
from terra_mem.cli.context import warn_skipped_files
from terra_mem.cli.output import json_option, print_json, print_line, print_note
from terra_mem.hosts import HOST_NAMES, all_hosts, load_host
from terra_mem.hosts.working_hooks import working_capabilities
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import timestamp
from terra_mem.store.events import Event
from terra_mem.store.files import Json
from terra_mem.store.project import require_project


@click.command()
@click.option("--all", "everything", is_flag=True, help="Leave out nothing for lack of room.")
@click.option(
    "--host",
    type=click.Choice(HOST_NAMES),
    help="As this host gets it. Otherwise a rule gives way only if every installed host raises it.",
)
@json_option
def brief(everything: bool, host: str | None, as_json: bool) -> None:
    """Print the briefing that a new session would get.

    Printing it changes nothing.

    \b
    Example:
      terra-mem brief
    """
    project = require_project(os.getcwd())
    memory = Memory(project, for_agent=True).refresh()
    warn_skipped_files(project, memory.problems())
    start = Event("started", "", host or "", project.root, time.time(), source="startup")
    hosts = [load_host(host)] if host else all_hosts()
    if everything:
        briefing = whole_briefing(memory, start)
    else:
        briefing = compose_briefing(memory, start, lambda: working_capabilities(project, hosts))
    if as_json:
        print_json(_as_json(briefing, None if everything else budget_of(memory)))
    elif briefing.text:
        print_line(briefing.text)
    else:
        print_note('A new session is told nothing yet. Try: terra-mem remember "A RULE"')


def _as_json(briefing: Briefing, budget: int | None) -> Json:
    last, whole = briefing.last_session, set(briefing.given_whole)
    return {
        "text": briefing.text,
        "chars": len(briefing.text),
        "budget": budget,
        "items": [
            {"id": item.id, "section": item.section, "whole": item.id in whole}
            for item, _ in briefing.given
            if item.section != "last session"
        ],
        "left_out": briefing.left_out,
        "last_session": last and last._asdict() | {"at": timestamp(last.at)},
    }
