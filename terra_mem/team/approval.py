"""What in a clone still waits for a person's trust."""

from typing import NamedTuple

from terra_mem.guard.settings import GUARD_APPROVAL, describe_relaxations
from terra_mem.memory import queries
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library, required
from terra_mem.store import trust
from terra_mem.store.cards import Card
from terra_mem.store.procedures import Procedure
from terra_mem.text.thesaurus import Concept


class Unapproved(NamedTuple):
    clone: bool
    cards: list[Card]
    rules: list[Concept]
    procedures: list[Procedure]
    relaxing: str
    checks: list[Procedure]  # which hooks would run

    @property
    def has_items(self) -> bool:
        return any(self)


def find_unapproved(memory: Memory) -> Unapproved:
    project, clone = memory.project, not memory.trusted
    relaxed = describe_relaxations(memory.config)
    procedures, names = library.load_all(project)[0], required.required_names(memory)
    checks = [p for p in procedures if p.name.casefold() in names]
    return Unapproved(
        clone,
        queries.team_cards_by_type(memory.index) if clone else [],
        [concept for concept in memory.thesaurus.concepts if clone and concept.synonyms],
        [p for p in procedures if not library.is_approved(project, p)],
        "" if trust.is_approved(project, GUARD_APPROVAL, relaxed) else relaxed,
        [p for p in checks if not required.is_approved_check(project, p)],
    )


def grant_approvals(memory: Memory, shown: Unapproved) -> None:
    """Approve what was shown, and not what the files may have become since."""
    for procedure in shown.procedures:
        library.approve(memory.project, procedure)
    for procedure in shown.checks:
        required.approve_check(memory.project, procedure)
    if shown.relaxing:
        trust.approve(memory.project, GUARD_APPROVAL, shown.relaxing)
    trust.trust_clone(memory.project)
