"""What in a clone still waits for a person's trust."""

from typing import NamedTuple

from terra_mem.guard.settings import APPROVAL, relaxing
from terra_mem.matching.thesaurus import Concept
from terra_mem.procedures import library
from terra_mem.recall import queries
from terra_mem.recall.memory import Memory
from terra_mem.store import trust
from terra_mem.store.cards import Card
from terra_mem.store.procedures import Procedure


class Awaiting(NamedTuple):
    clone: bool
    cards: list[Card]
    rules: list[Concept]
    procedures: list[Procedure]
    relaxing: str

    @property
    def anything(self) -> bool:
        return any(self)


def awaiting(memory: Memory) -> Awaiting:
    project, clone = memory.project, not memory.trusted
    relaxed = relaxing(memory.config)
    return Awaiting(
        clone,
        queries.team_cards_by_type(memory.index) if clone else [],
        [concept for concept in memory.thesaurus.concepts if clone and concept.synonyms],
        [p for p in library.load(project)[0] if not library.is_approved(project, p)],
        "" if trust.is_approved(project, APPROVAL, relaxed) else relaxed,
    )


def grant(memory: Memory, shown: Awaiting) -> None:
    """Approve what was shown, and not what the files may have become since."""
    for procedure in shown.procedures:
        library.approve(memory.project, procedure)
    if shown.relaxing:
        trust.approve(memory.project, APPROVAL, shown.relaxing)
    trust.trust(memory.project)
