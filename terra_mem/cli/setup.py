"""`init` and `trust`."""

import os
from shutil import which

import click

from terra_mem.cli.context import open_memory
from terra_mem.cli.install import hosts_wired_everywhere, install_and_report
from terra_mem.cli.next_step import next_steps
from terra_mem.cli.output import (
    ask_to_confirm,
    is_interactive,
    json_option,
    print_json,
    print_line,
    print_note,
    require_confirmation,
    yes_option,
)
from terra_mem.cli.procedure_views import print_procedure
from terra_mem.cli.review_items import effects_of
from terra_mem.cli.rules_import import offer_rules_import
from terra_mem.cli.rules_suggest import offer_checks
from terra_mem.cli.sessions import offer_import
from terra_mem.hosts import HOST_NAMES
from terra_mem.memory.memory import Memory
from terra_mem.procedures.required import APPROVAL_WARNING
from terra_mem.store.project import Project
from terra_mem.store.setup import init_project
from terra_mem.store.trust import is_trusted
from terra_mem.team import approval
from terra_mem.text.words import one_line, pluralise

_MAX_CARDS_SHOWN = 30


@click.command()
@click.option(
    "--host",
    "hosts",
    multiple=True,
    type=click.Choice(HOST_NAMES, case_sensitive=False),
    help="An agent to wire up, for you alone; may be repeated.",
)
@json_option
def init(hosts: tuple[str, ...], as_json: bool) -> None:
    """Set up this repository, and say what to do next.

    It creates .memory/ at the top, or finds the one that a teammate committed.

    \b
    Example:
      terra-mem init --host claude
    """
    project, created = init_project(os.getcwd())
    trusted, asking = is_trusted(project), is_interactive() and not as_json
    if not as_json:
        print_line(f"{'Created' if created else 'Found'} {project.team}")
    if not trusted:
        print_note(
            "Agents are told nothing from it until you have read it and run `terra-mem trust`."
        )
    chosen = list(dict.fromkeys(hosts)) or (_ask_for_hosts(project) if asking else [])
    installed = [install_and_report(project, host, as_json) for host in chosen]
    if not as_json:
        offer_rules_import(project)
        offer_import(project)
        offer_checks(project)  # last, as the past sessions say which checks matter
    steps = next_steps(project, was_asked=asking)
    if as_json:
        found = {"path": project.team, "created": created, "trusted": trusted}
        print_json(found | {"hosts": installed, "next": steps})
    print_note(f"\nNext: {'. Then '.join(steps)}.", bold=True)


def _ask_for_hosts(project: Project) -> list[str]:
    served = [host.name for host in hosts_wired_everywhere(project)]
    present = [host for host in HOST_NAMES if which(host) and host not in served]
    return [
        host
        for host in present
        if ask_to_confirm(f"Wire up {host} for this project, for you alone?")
    ]


@click.command()
@yes_option
@json_option
def trust(yes: bool, as_json: bool) -> None:
    """Show this clone's memory, then let agents use it.

    This also approves, as they are now, its procedures and checks, and any config that relaxes
    the guard.

    \b
    Example:
      terra-mem trust
    """
    memory = open_memory()
    waiting = approval.find_unapproved(memory)
    if waiting.has_items:
        _print_pending(memory, waiting, as_json)
        require_confirmation("Trust all of this?", yes=yes)
        approval.grant_approvals(memory, waiting)
    if as_json:
        approved = {
            "procedures": [p.name for p in waiting.procedures],
            "checks": [p.name for p in waiting.checks],
            "guard_config": bool(waiting.relaxing),
        }
        print_json({"trusted": True, "cards": len(waiting.cards), **approved})
    else:
        print_line("Trusted." if waiting.has_items else "Everything here is trusted already.")


def _print_pending(memory: Memory, waiting: approval.Unapproved, as_json: bool) -> None:
    show = print_note if as_json else print_line
    if waiting.clone:
        show(
            f"{pluralise(len(waiting.cards), 'card')} for agents, and any pulled later:",
            bold=True,
        )
    for card in waiting.cards[:_MAX_CARDS_SHOWN]:
        show(f"  {card.id}  {card.type}  {one_line(card.title, 120)}")
        if said := one_line(f"fix: {card.text('fix')}" if card.text("fix") else card.body, 160):
            show(f"      {said}", dim=True)
        for effect in effects_of(memory, card):
            show(f"      {effect}")
    if len(waiting.cards) > _MAX_CARDS_SHOWN:
        show(
            f"  and {len(waiting.cards) - _MAX_CARDS_SHOWN:,} more: `terra-mem learn list --scope"
            " team`"
        )
    for concept in waiting.rules:
        show(f"A rule: use {concept.name}, and pause {', '.join(concept.synonyms)}")
    for procedure in (p for p in waiting.procedures if p not in waiting.checks):
        show("\nA procedure that may then be replayed without asking:", bold=True)
        print_procedure(memory, procedure, to=show)
    for procedure in waiting.checks:
        show(f"\nA check. {APPROVAL_WARNING}", bold=True)
        print_procedure(memory, procedure, to=show)
    if waiting.relaxing:
        show("\nConfig that relaxes the guard:", bold=True)
        show(waiting.relaxing)
