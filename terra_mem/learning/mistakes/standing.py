"""How a pitfall stands in this clone: its fix, and what has happened to it since."""

from collections.abc import Sequence
from typing import NamedTuple

from terra_mem.recall.memory import Memory
from terra_mem.store.cards import Card
from terra_mem.store.evidence import Tally


class Standing(NamedTuple):
    card: Card
    fix: str  # the card's, or one found here for a card that hooks may not change
    seen: Tally  # failures
    passed: Tally  # successes without the fix
    worked: Tally
    fix_failed: Tally
    tallies: dict[str, Tally]

    @property
    def quiet(self) -> bool:
        """The same thing has succeeded without its fix, and has not failed since."""
        return _later(self.passed, self.seen)

    @property
    def fix_broken(self) -> bool:
        """The fix did not help when it was last tried."""
        return _later(self.fix_failed, self.worked)


def standings(memory: Memory, cards: Sequence[Card]) -> list[Standing]:
    tallies = memory.index.tallies(*(card.id for card in cards)) if cards else {}
    return [_standing(card, tallies[card.id]) for card in cards]


def _standing(card: Card, tallies: dict[str, Tally]) -> Standing:
    fix, found = card.text("fix"), tallies.get("fix_found")
    if found and (not fix or found.last_at >= card.at):
        fix = found.detail
    counted = (tallies.get(kind, Tally()) for kind in ("seen", "passed", "worked", "fix_failed"))
    seen, passed, worked, fix_failed = counted
    return Standing(card, fix, seen, passed, worked, fix_failed, tallies)


def _later(one: Tally, other: Tally) -> bool:
    """By the events' own times first, since an import records old events late."""
    return (one.last_at, one.last_seq) > (other.last_at, other.last_seq)
