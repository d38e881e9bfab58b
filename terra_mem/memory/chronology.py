"""Cards in the order they were written, since an agent can save several within one second."""

import os
from collections.abc import Iterable
from contextlib import suppress

from terra_mem.store.cards import Card


def written_at(card: Card) -> float:
    with suppress(OSError):
        if 0 <= (modified := os.path.getmtime(card.path)) - card.at < 2:
            return modified
    return card.at


def oldest_first(cards: Iterable[Card]) -> list[Card]:
    return sorted(cards, key=lambda card: (written_at(card), card.id))
