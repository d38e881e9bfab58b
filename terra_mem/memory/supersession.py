"""Follow the links between a card and those that it replaced or was replaced by."""

from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card


def supersession_chain(memory: Memory, card: Card) -> list[Card]:
    """The cards that this one replaced or was replaced by, itself included, oldest first."""
    older, newer, seen = [card], [card], {card.id}
    for found, links in (
        (older, lambda c: c.texts("supersedes")),
        (newer, lambda c: [c.superseded_by]),
    ):
        for current in found:
            for linked in links(current):
                if linked not in seen and (other := memory.index.get(linked)):
                    seen.add(linked)
                    found.append(other)
    return older[::-1] + newer[1:]
