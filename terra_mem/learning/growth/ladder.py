"""Move a memory up one rung: error card, playbook, team standard. `skills` is the last."""

import os
import re
import time
from collections.abc import Sequence
from typing import NamedTuple

from terra_mem.errors import Refused
from terra_mem.learning import keep
from terra_mem.learning.mistakes.standing import standings
from terra_mem.matching.causes.roles import prepares
from terra_mem.matching.words import fenced, sectioned
from terra_mem.procedures import library
from terra_mem.recall.memory import Memory
from terra_mem.shell.parse import parse
from terra_mem.store.cards import PITFALL_TYPES, Card, timestamp
from terra_mem.store.files import Json
from terra_mem.store.procedures import Procedure, Step, name_from

RUNGS = ("error card", "playbook", "standard", "skill")


class Recipe(NamedTuple):
    """What a person adds to, or changes in, the procedure of a new playbook."""

    steps: Sequence[str] = ()
    name: str = ""
    pre: str = ""
    validate: str = ""
    rollback: str = ""


def rung_of(card: Card) -> str:
    """The card's rung, or nothing for a card that is not on the ladder."""
    if card.type in PITFALL_TYPES:
        return "error card"
    if card.type == "success_playbook":
        return "playbook"
    return "standard" if card.type == "preference" and card.subtype == "standard" else ""


def highest(memory: Memory, card: Card) -> Card:
    """The card that this one has grown into, or itself."""
    seen = {card.id}
    while (grown := memory.index.by_key("promoted_from", card.id)) and grown[0].id not in seen:
        card = grown[0]
        seen.add(card.id)
    return card


def lineage(memory: Memory, card: Card) -> list[Card]:
    """The card and those that it grew from, lowest rung first."""
    cards = [card]
    while (lower := memory.index.get(cards[0].text("promoted_from"))) and lower not in cards:
        cards.insert(0, lower)
    return cards


def share(memory: Memory, card: Card, person: str) -> Card:
    """Make a card the team's, with the fix known here, as approved by this person."""
    changes: Json = {"status": None, **vouched_for(card, person)}
    if card.type in PITFALL_TYPES and (fix := standings(memory, [card])[0].fix):
        changes |= {"type": "error_resolution", "fix": fix}
    return keep.move(memory, card, "team", changes)


def vouched_for(card: Card, person: str) -> Json:
    return {"verified": [*card.meta.get("verified", ()), _verified(person)]}


def to_playbook(memory: Memory, card: Card, person: str, recipe: Recipe) -> Card:
    procedure = _procedure_for(memory, card, recipe)
    # A fix from somebody else's card is shown before it first runs, like any pulled procedure.
    own = bool(recipe.steps) or card.scope != "team" or _is_by(memory, card, person)
    with memory.locked():
        procedure = library.create(memory, procedure, approved=own).procedure
        card = share(memory, card, person) if card.scope == "local" else card
        fields = {
            "type": "success_playbook",
            "title": f"Playbook: {card.title}",
            "procedure": procedure.name,
        }
        return _grown(memory, card, person, fields, _playbook_text(card, procedure))


def to_standard(memory: Memory, card: Card, person: str) -> Card:
    title = f"Standard: {card.title.removeprefix('Playbook: ')}"
    fields = {
        "type": "preference",
        "title": title,
        "subtype": "standard",
        "verified": [_verified(person)],
    }
    text = "This is how the team does it."
    if name := card.text("procedure"):
        fields["procedure"] = name
        text += f" Run `terra-mem procedure replay {name}`, not the steps by hand."
    with memory.locked():
        card = share(memory, card, person) if card.scope == "local" else card
        return _grown(memory, card, person, fields, text)


def _grown(memory: Memory, lower: Card, person: str, fields: Json, text: str) -> Card:
    address = f"/{os.path.relpath(lower.path, memory.project.folder(lower.scope, 'learnings'))}"
    inherited = {key: lower.meta[key] for key in ("tags", "severity") if key in lower.meta}
    fields |= inherited | {
        "promoted_from": lower.id,
        "sources": [{"resource": address, "id": lower.id}],
        "generated": _verified(person),
    }
    link = f"Promoted from [{lower.id}](<{address}>)."
    return keep.create(memory, "team", fields, f"{text}\n\n{link}")


def _is_by(memory: Memory, card: Card, person: str) -> bool:
    signed = [card.meta.get("generated", {}), *card.meta.get("verified", ())]
    foreign = not memory.trusted or card.meta.keys() & {"origin", "imported"}
    return not foreign and any(entry.get("by") == person for entry in signed)


def _verified(person: str) -> Json:
    return {"by": person, "at": timestamp(time.time())}


def _procedure_for(memory: Memory, card: Card, recipe: Recipe) -> Procedure:
    commands = list(recipe.steps) or _fix_commands(memory, card)
    if not commands:
        raise Refused(f"{card.id} has no fix to make a playbook of; give its commands with --step")
    # After a set-up step the command that failed must pass. A changed command replaces it.
    failed = card.text("command")
    last = parse(commands[-1]).invocations[-1:]
    retried = failed if failed not in commands and any(map(prepares, last)) else ""
    return Procedure(
        recipe.name or library.free_name(memory.project, name_from(f"fix {card.title}")),
        [
            Step(command, pre="" if number else recipe.pre)
            for number, command in enumerate(commands)
        ],
        title=f"Fix: {card.title}",
        validate=recipe.validate or retried,
        rollback=recipe.rollback,
        source=f"card:{card.id}",
    )


def _fix_commands(memory: Memory, card: Card) -> list[str]:
    if fix := standings(memory, [card])[0].fix:
        return [fix]
    written = re.search(
        r"^[#*\- ]*(?:fix|solution|resolution)\b[^`]{0,200}(?:```\w*\n(.+?)\n```|`([^`\n]+)`)",
        card.body[:20_000],
        re.IGNORECASE | re.MULTILINE | re.DOTALL,
    )
    return [written[1] or written[2]] if written else []


def _playbook_text(card: Card, procedure: Procedure) -> str:
    def checked(command: str, otherwise: str) -> str:
        return fenced(command, "sh") if command else otherwise

    fault = [f"$ {card.text('command')}" if card.text("command") else "", card.text("error")]
    sections = {
        "Fault": card.title
        + (f"\n\n{fenced(shown)}" if (shown := "\n".join(filter(None, fault))) else ""),
        "Preconditions": checked(procedure.steps[0].pre, "The fault above is what you see."),
        "Steps": fenced("\n".join(step.command for step in procedure.steps), "sh")
        + f"\n\nReplay them with `terra-mem procedure replay {procedure.name}`.",
        "Validation": checked(procedure.validate, "Every step exits with status 0."),
        "Rollback": checked(procedure.rollback, "None is recorded."),
    }
    return sectioned(sections)
