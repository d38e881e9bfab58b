"""A person says that a card is still true."""

import time

from terra_mem.errors import Refused
from terra_mem.memory.card_writes import update_card
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card, timestamp
from terra_mem.store.people import current_person


def confirm(memory: Memory, card: Card) -> Card:
    """It then ages from now."""
    if card.state != "active":
        raise Refused(f"{card.id} is {card.state}; see `terra-mem learn show {card.id}`")
    signed = {"by": current_person(memory.project), "at": timestamp(time.time())}
    return update_card(memory, card, {"verified": [*card.meta.get("verified", ()), signed]})
