"""How cards have aged. It is worked out on reading, and nothing but the cache is written."""

from collections.abc import Iterable
from contextlib import suppress

from terra_mem.ageing.age import Age
from terra_mem.ageing.since import is_new
from terra_mem.ageing.time_limits import history_of
from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card
from terra_mem.store.git_head import head_stamp, may_have_moved


def ages_of(memory: Memory, cards: Iterable[Card], *, in_passing: bool = False) -> dict[str, Age]:
    """The age of each card, by id. What git cannot tell in time is left out, never guessed.

    `in_passing` gives git no more time than a hook does, since a command is waiting.
    """
    cards = list(cards)
    ages = {card.id: Age() for card in cards}
    stamp = head_stamp(memory.project.root) if cards else ""
    if stamp and (older := _without_new(memory, stamp, cards, in_passing=in_passing)):
        from terra_mem.ageing.inquiry import inquire

        ages |= inquire(memory, stamp, older, in_passing=in_passing)
    return ages


def age_of(memory: Memory, card: Card, *, in_passing: bool = False) -> Age:
    return ages_of(memory, [card], in_passing=in_passing)[card.id]


def stale_cards(memory: Memory) -> list[tuple[Card, Age]]:
    """Every active card that names something which is gone. Not for a hook."""
    cards = memory.index.cards()
    ages = ages_of(memory, cards)
    return [(card, ages[card.id]) for card in cards if ages[card.id].stale]


def _without_new(memory: Memory, stamp: str, cards: list[Card], *, in_passing: bool) -> list[Card]:
    """A new card need not be read, unless it has `paths`, which may have been gone all along."""
    if not may_have_moved(memory.project.root, max(card.at for card in cards)):
        with suppress(Refused), history_of(memory, stamp, in_passing=in_passing) as history:
            return [card for card in cards if "paths" in card.meta or not is_new(history, card)]
    return cards
