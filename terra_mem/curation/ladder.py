"""Move a memory up one rung: error card, playbook, team standard. `skills` is the last."""

import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from terra_mem.commands.parse import parse
from terra_mem.commands.purpose import is_setup
from terra_mem.curation.fix_approval import approve_fix, fix_of, is_own_fix
from terra_mem.errors import Refused
from terra_mem.failures.pitfall import load_pitfalls
from terra_mem.memory import card_writes
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.store.cards import PITFALL_TYPES, Card, timestamp
from terra_mem.store.files import Json
from terra_mem.store.procedures import Procedure, Step, name_from_title
from terra_mem.text.words import code_block, markdown_sections, strip_controls

RUNGS = ("error card", "playbook", "standard", "skill")


class PlaybookOptions(NamedTuple):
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


def latest_promotion(memory: Memory, card: Card) -> Card:
    """The card that this one has grown into, or itself."""
    seen = {card.id}
    while (grown := memory.index.by_key("promoted_from", card.id)) and grown[0].id not in seen:
        card = grown[0]
        seen.add(card.id)
    return card


def card_to_promote(memory: Memory, card_id: str) -> Card:
    """Return what a card has grown into, or refuse if that cannot move up."""
    card = latest_promotion(memory, memory.index.resolve(card_id))
    if card.state != "active":
        raise Refused(f"{card.id} is {card.state}, so it cannot be promoted")
    if not rung_of(card):
        raise Refused(
            f"a {card.type} is not on the ladder; `terra-mem skill synthesize` takes any card"
        )
    return card


def lineage(memory: Memory, card: Card) -> list[Card]:
    """The card and those that it grew from, lowest rung first."""
    cards = [card]
    while (lower := memory.index.get(cards[0].text("promoted_from"))) and lower not in cards:
        cards.insert(0, lower)
    return cards


def share_card(memory: Memory, card: Card, person: str) -> Card:
    """Make a card the team's, with the fix known here, as approved by this person."""
    changes: Json = {"status": None, **verified_fields(card, person)}
    if card.type in PITFALL_TYPES and (fix := load_pitfalls(memory, [card])[0].fix):
        changes |= {"type": "error_resolution", "fix": fix}
    shared = card_writes.move_card(memory, card, "team", changes)
    if is_own_fix(memory, card):
        approve_fix(memory, shared)
    return shared


def verified_fields(card: Card, person: str) -> Json:
    return {"verified": [*card.meta.get("verified", ()), _signed_now(person)]}


def promote_to_playbook(memory: Memory, card: Card, person: str, options: PlaybookOptions) -> Card:
    procedure = _procedure_for(memory, card, options)
    # A fix from somebody else's card is shown before it first runs, like any pulled procedure.
    typed = bool(options.steps) and procedure.validate == options.validate
    own = typed or is_own_fix(memory, card)
    with memory.locked():
        procedure = library.create(memory, procedure, approved=own).procedure
        card = share_card(memory, card, person) if card.scope == "local" else card
        fields = {
            "type": "success_playbook",
            "title": f"Playbook: {card.title}",
            "procedure": procedure.name,
        }
        return _create_promoted(memory, card, person, fields, _playbook_text(card, procedure))


def promote_to_standard(memory: Memory, card: Card, person: str) -> Card:
    title = f"Standard: {card.title.removeprefix('Playbook: ')}"
    fields = {
        "type": "preference",
        "title": title,
        "subtype": "standard",
        "verified": [_signed_now(person)],
    }
    text = "This is how the team does it."
    if name := card.text("procedure"):
        fields["procedure"] = name
        text += f" Run `terra-mem procedure replay {name}`, not the steps by hand."
    with memory.locked():
        card = share_card(memory, card, person) if card.scope == "local" else card
        return _create_promoted(memory, card, person, fields, text)


def _create_promoted(memory: Memory, lower: Card, person: str, fields: Json, text: str) -> Card:
    address = f"/{os.path.relpath(lower.path, memory.project.folder(lower.scope, 'learnings'))}"
    inherited = {"severity": lower.meta["severity"]} if "severity" in lower.meta else {}
    if tags := lower.texts("tags"):
        inherited["tags"] = list(map(strip_controls, tags))
    fields |= inherited | {
        "title": strip_controls(fields["title"]),
        "promoted_from": lower.id,
        "sources": [{"resource": address, "id": lower.id}],
        "generated": _signed_now(person),
    }
    link = f"Promoted from [{lower.id}](<{address}>)."
    return card_writes.create_card(memory, "team", fields, strip_controls(f"{text}\n\n{link}"))


def _signed_now(person: str) -> Json:
    return {"by": person, "at": timestamp(time.time())}


def _procedure_for(memory: Memory, card: Card, options: PlaybookOptions) -> Procedure:
    commands = list(options.steps) or [fix_of(memory, card)]
    if commands == [""]:
        raise Refused(f"{card.id} has no fix to make a playbook of; give its commands with --step")
    # After a set-up step the command that failed must pass. A changed command replaces it.
    failed = card.text("command")
    last = parse(commands[-1]).invocations[-1:]
    retried = failed if failed not in commands and any(map(is_setup, last)) else ""
    title = strip_controls(f"Fix: {card.title}")
    return Procedure(
        options.name or library.unused_name(memory.project, name_from_title(title)),
        [
            Step(command, pre="" if number else options.pre)
            for number, command in enumerate(commands)
        ],
        title=title,
        validate=options.validate or retried,
        rollback=options.rollback,
        source=f"card:{card.id}",
    )


def _playbook_text(card: Card, procedure: Procedure) -> str:
    def checked(command: str, otherwise: str) -> str:
        return code_block(command, "sh") if command else otherwise

    fault = [f"$ {card.text('command')}" if card.text("command") else "", card.text("error")]
    sections = {
        "Fault": card.title
        + (f"\n\n{code_block(shown)}" if (shown := "\n".join(filter(None, fault))) else ""),
        "Preconditions": checked(procedure.steps[0].pre, "The fault above is what you see."),
        "Steps": code_block("\n".join(step.command for step in procedure.steps), "sh")
        + f"\n\nReplay them with `terra-mem procedure replay {procedure.name}`.",
        "Validation": checked(procedure.validate, "Every step exits with status 0."),
        "Rollback": checked(procedure.rollback, "None is recorded."),
    }
    return markdown_sections(sections)
