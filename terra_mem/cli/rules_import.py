"""`rules import`, and the offer of it that `init` makes."""

import os
from collections.abc import Callable

import click

from terra_mem.cli.context import open_memory
from terra_mem.cli.output import (
    ask_to_confirm,
    is_interactive,
    json_option,
    print_json,
    print_line,
    print_note,
)
from terra_mem.curation.agents import find_agent
from terra_mem.curation.instructions import importing
from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory
from terra_mem.rules.stated_in import source_of
from terra_mem.store.cards import Card
from terra_mem.store.project import Project
from terra_mem.store.rule_format import describe_rule, rules_of
from terra_mem.text.words import one_line, pluralise

_ENDED = {
    "removed": "Removed, as the file no longer says this.",
    "lapsed": "Stops nothing, as the file no longer says this. `terra-mem forget ID` retires it.",
}


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False))
@click.option("--agent", metavar="NAME", help="An installed agent that writes rules for the rest.")
@json_option
def import_rules(files: tuple[str, ...], agent: str | None, as_json: bool) -> None:
    """Make rules of AGENTS.md, CLAUDE.md and their like, and of lock files.

    The rules are drafts in this clone, and hold at once. Run it again when the files change.

    \b
    Example:
      terra-mem rules import
      terra-mem rules import CONTRIBUTING.md --agent claude
    """
    memory = open_memory()
    named = list(dict.fromkeys(_from_root(memory.project, file) for file in files))
    result = importing.import_rules(memory, named, find_agent(memory, agent) if agent else None)
    if as_json:
        print_json([_as_json(card, outcome) for card, outcome in result.cards])
    else:
        _print_cards(result, print_line)
    _print_summary(result, suggest_agent=not agent)
    if result.problems and (named or agent):
        click.get_current_context().exit(1)


def offer_rules_import(project: Project) -> None:
    """For `init`, of files that have given no card yet. All that it prints goes to stderr."""
    memory = Memory(project).refresh()
    if not memory.trusted:  # the team may have imported them, in cards that are still hidden
        return
    imported = {card.text("stated_in") for card in memory.index.cards(inactive=True)}
    files = [file for file in importing.importable_files(project.root) if file not in imported]
    if not files:
        return
    found = f"Found {', '.join(files[:3])}{f' and {len(files) - 3} more' if files[3:] else ''}."
    whose = "their" if files[1:] else "its"
    if is_interactive() and ask_to_confirm(f"{found} Hold agents to {whose} rules now?"):
        result = importing.import_rules(memory, [])
        _print_cards(result, print_note)
        _print_summary(result, suggest_agent=True)
    else:
        print_note(f"{found} `terra-mem rules import` holds agents to {whose} rules.")


def _from_root(project: Project, file: str) -> str:
    folder, name = os.path.split(os.path.abspath(file))
    path = os.path.relpath(os.path.join(os.path.realpath(folder), name), project.root)
    if path.startswith("../"):
        raise Refused(f"{file} is outside this project; a rule needs its file in {project.root}")
    return path


def _as_json(card: Card, outcome: str) -> dict[str, object]:
    line = card.text("stated_at")
    return {
        "id": card.id,
        "title": card.title,
        "rules": [rule.as_json() for rule in rules_of(card)],
        "file": card.text("stated_in"),
        "line": int(line) if line.isdecimal() else None,
        "state": card.state,
        "outcome": outcome,
    }


def _print_cards(result: importing.Imported, show: Callable[[str], None]) -> None:
    for card, outcome in result.cards:
        show(f"{source_of(card)}  {card.id}  {one_line(card.title, 120)}")
        if outcome in _ENDED or card.state != "active":
            show(f"    {_ENDED.get(outcome) or f'Stops nothing: it is {card.state}.'}")
        else:
            for rule in rules_of(card):
                show(f"    {describe_rule(rule)}")


def _print_summary(result: importing.Imported, *, suggest_agent: bool) -> None:
    for problem in result.problems:
        print_note(f"skipped {problem}")
    if not result.files:
        if not result.problems:
            print_note("No instruction file or lock file gives a rule. Name a file to read it.")
        return
    outcomes = [outcome for _, outcome in result.cards if outcome not in _ENDED]
    print_note(
        f"{pluralise(len(outcomes), 'rule')} from {pluralise(len(result.files), 'file')},"
        f" {outcomes.count('created')} new."
        + " `terra-mem review` shares or drops them." * ("created" in outcomes)
        + " Only plain forms were read; with `--agent NAME` an agent reads the rest."
        * suggest_agent
    )
