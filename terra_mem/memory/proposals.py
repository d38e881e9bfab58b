"""An agent's wish to replace a card that only a person may: a disabled draft that names it."""

import time

from terra_mem.memory import card_writes
from terra_mem.memory.card_writes import SaveResult
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import RULE_TYPES, Card, timestamp
from terra_mem.store.files import Json
from terra_mem.store.rule_format import rules_of, written_rules

KEY = "would_supersede"


def is_protected(card: Card) -> bool:
    """Whether only a person may retire it."""
    strong = any(rule.verdict == "block" or rule.procedure for rule in written_rules(card))
    return strong or card.scope != "local"


def is_instruction(card: Card) -> bool:
    """Whether it says how to work, as against what is so."""
    return card.type in RULE_TYPES or bool(rules_of(card))


def propose(memory: Memory, fields: Json, body: str, replaced: list[Card]) -> SaveResult:
    """Being disabled, the draft neither stops anything nor speaks against the card that holds."""
    ids = [card.id for card in replaced]
    fields = {key: value for key, value in fields.items() if value not in (None, "", [])}
    fields |= {
        "title": card_writes.clean_title(fields["title"]),
        "status": "draft",
        "enabled": False,
        KEY: ids,
        "generated": {"by": card_writes.MACHINE_AUTHOR, "at": timestamp(time.time())},
    }
    with memory.locked():
        earlier = [card for card in waiting_proposals(memory) if card.texts(KEY) == ids]
        card = card_writes.create_card(memory, "local", fields, body)
        for old in earlier:
            card_writes.delete_card(memory, old)
    return SaveResult(card, "updated" if earlier else "created")


def waiting_proposals(memory: Memory) -> list[Card]:
    drafts = memory.index.cards(CardFilter(scope="local", status="draft"), inactive=True)
    return [card for card in drafts if card.texts(KEY)]


def put_into_effect(memory: Memory, card: Card) -> Card:
    """A person has agreed. Any other card is returned as it is."""
    if not card.texts(KEY):
        return card
    changes = {"enabled": None, KEY: None, "supersedes": card.texts(KEY)}
    return card_writes.update_card(memory, card, changes)
