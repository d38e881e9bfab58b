"""Which fixes a person wrote or confirmed in this clone. The names in a card prove nothing."""

import json
import re
from contextlib import suppress

from terra_mem.errors import Refused
from terra_mem.failures.pitfall import load_pitfalls
from terra_mem.memory.memory import Memory
from terra_mem.store import trust
from terra_mem.store.cards import PITFALL_TYPES, Card

_WRITTEN_FIX = (
    r"^[#*\- ]*(?:fix|solution|resolution)\b[^`]{0,200}(?:```\w*\n(.+?)\n```|`([^`\n]+)`)"
)


def fix_of(memory: Memory, card: Card) -> str:
    """The card's `fix`, or else the one that its body gives."""
    if fix := load_pitfalls(memory, [card])[0].fix:
        return fix
    written = re.search(_WRITTEN_FIX, card.body[:20_000], re.IGNORECASE | re.MULTILINE | re.DOTALL)
    return written[1] or written[2] if written else ""


def is_own_fix(memory: Memory, card: Card) -> bool:
    if card.scope != "team" and not card.meta.keys() & {"origin", "imported"}:
        return True
    return trust.is_approved(memory.project, "fix", _commands(memory, card))


def approve_fix(memory: Memory, card: Card) -> None:
    """For a card whose commands the person has just given or confirmed."""
    if card.type in PITFALL_TYPES:
        with suppress(Refused):  # the card is saved all the same, and a replay will ask
            trust.approve(memory.project, "fix", _commands(memory, card))


def _commands(memory: Memory, card: Card) -> str:
    """The command that failed counts too, as a playbook may run it as its check."""
    return json.dumps([fix_of(memory, card), card.text("command")])
