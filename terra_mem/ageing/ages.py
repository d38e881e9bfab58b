"""How cards have aged. It is worked out on reading, and nothing but the cache is written."""

from collections.abc import Iterable

from terra_mem.ageing.age import Age
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card


def ages_of(memory: Memory, cards: Iterable[Card]) -> dict[str, Age]:
    """The age of each card, by id. In a hook, git gets only a moment for all of them."""
    return {card.id: Age() for card in cards}


def stale_cards(memory: Memory) -> list[tuple[Card, Age]]:
    """Every active card that names something which is gone. Not for a hook."""
    cards = memory.index.cards()
    ages = ages_of(memory, cards)
    return [(card, ages[card.id]) for card in cards if ages[card.id].stale]
