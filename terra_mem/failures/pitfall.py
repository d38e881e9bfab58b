"""How a pitfall stands in this clone: its fix, and what has happened to it since."""

from collections.abc import Sequence
from typing import NamedTuple

from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card
from terra_mem.store.evidence import EvidenceTally


class Pitfall(NamedTuple):
    card: Card
    fix: str  # the card's, or one found here for a card that hooks may not change
    seen: EvidenceTally  # failures
    passed: EvidenceTally  # successes without the fix
    worked: EvidenceTally
    fix_failed: EvidenceTally
    tallies: dict[str, EvidenceTally]
    remedy: str = ""  # an agent's answer, in words; told where no fix is known to work

    @property
    def quiet(self) -> bool:
        """The same thing has succeeded without its fix, and has not failed since."""
        answered = self.tallies.get("answered", EvidenceTally())
        return _is_later(self.passed, self.seen) and _is_later(self.passed, answered)

    @property
    def wrong_guesses(self) -> int:
        """How often a command that it stands for has passed all the same."""
        return self.passed.times + self.tallies.get("wrong_guess", EvidenceTally()).times

    def is_quiet_for(self, program: str) -> bool:
        """Of a card for several programs: whether this one has passed, and not failed since."""
        passed, failed = (
            self.tallies.get(f"{kind}:{program}", EvidenceTally()) for kind in ("passed", "failed")
        )
        return _is_later(passed, failed)

    def advice_key(self, agent: str) -> str:
        """Its key in `advised`. A subagent has not heard what its parent was told."""
        return f"{self.card.id} {agent}".strip()

    @property
    def fix_broken(self) -> bool:
        """The fix did not help when it was last tried."""
        return _is_later(self.fix_failed, self.worked)


def load_pitfalls(memory: Memory, cards: Sequence[Card]) -> list[Pitfall]:
    tallies = memory.index.tallies(*(card.id for card in cards)) if cards else {}
    return [_build_pitfall(memory, card, tallies[card.id]) for card in cards]


def _build_pitfall(memory: Memory, card: Card, tallies: dict[str, EvidenceTally]) -> Pitfall:
    fix, found = card.text("fix"), tallies.get("fix_found")
    if found and (not fix or found.last_at >= card.at):
        fix = found.detail
    counted = (
        tallies.get(kind, EvidenceTally()) for kind in ("seen", "passed", "worked", "fix_failed")
    )
    seen, passed, worked, fix_failed = counted
    # The answer about a card that an agent may not change is a draft of its own.
    answer = memory.index.get(tallies["answered"].detail) if "answered" in tallies else None
    remedy = card.text("remedy") or (answer.text("remedy") if answer and answer.enabled else "")
    return Pitfall(card, fix, seen, passed, worked, fix_failed, tallies, remedy)


def _is_later(one: EvidenceTally, other: EvidenceTally) -> bool:
    """By the events' own times first, since an import records old events late."""
    return (one.last_at, one.last_seq) > (other.last_at, other.last_seq)
