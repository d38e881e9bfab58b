"""What waits for a person: local drafts, and memory that has earned its next rung."""

import time
from typing import NamedTuple

from terra_mem.errors import Refused
from terra_mem.learning import keep
from terra_mem.learning.growth import ladder, skills
from terra_mem.learning.mistakes.standing import standings
from terra_mem.learning.practice import routines
from terra_mem.matching.words import counted
from terra_mem.procedures import library
from terra_mem.procedures.health import health_of
from terra_mem.recall import queries
from terra_mem.recall.importance import importance
from terra_mem.recall.index import CardFilter
from terra_mem.recall.ingest import content_key
from terra_mem.recall.memory import Memory
from terra_mem.store.cards import Card
from terra_mem.store.evidence import content_subject
from terra_mem.store.procedures import Procedure

SESSIONS_FOR_A_PLAYBOOK = 3
RUNS_FOR_A_STANDARD = 5


class Item(NamedTuple):
    id: str
    proposal: str  # share, playbook, standard, skill or procedure
    reason: str
    card: Card | None = None
    procedure: Procedure | None = None
    routine: "routines.Routine | None" = None


def pending(memory: Memory) -> list[Item]:
    """Drafts, the most important first, then promotions and recurring sequences."""
    recurring = [
        Item(r.procedure.name, "procedure", _ran_in(r), procedure=r.procedure, routine=r)
        for r in routines.proposals(memory)
    ]
    promotions = [*_earned_playbooks(memory), *_earned_by_runs(memory)]
    declined = memory.index.tallies(*map(_subject, promotions))
    return [*_drafts(memory), *(p for p in promotions if not declined[_subject(p)]), *recurring]


def pick(items: list[Item], prefix: str) -> Item:
    found = [i for i in items if i.id == prefix] or [i for i in items if i.id.startswith(prefix)]
    ids = list(dict.fromkeys(item.id for item in found))
    if not prefix or not ids:
        raise Refused(
            f"nothing with the id {prefix!r} waits for review; `terra-mem review` lists what does"
        )
    if len(ids) > 1:
        raise Refused(f"{prefix!r} fits more than one item: {', '.join(ids[:5])}")
    return found[0]


def accept(memory: Memory, item: Item, person: str) -> Card | skills.Compiled | None:
    if item.routine:
        routines.accept(memory, item.routine)
        return None
    if item.card is None or item.proposal == "skill":
        return skills.synthesize(memory, [item.id])
    if item.proposal == "playbook":
        return ladder.to_playbook(memory, item.card, person, ladder.Recipe())
    if item.proposal == "standard":
        return ladder.to_standard(memory, item.card, person)
    return ladder.share(memory, item.card, person)


def keep_private(memory: Memory, item: Item, person: str) -> Card:
    if item.card is None or item.proposal != "share":
        raise Refused(f"{item.id} is a proposal, not a draft; accept or reject it")
    return keep.revise(memory, item.card, {"status": None, **ladder.vouched_for(item.card, person)})


def reject(memory: Memory, item: Item) -> None:
    """For good: the same failure, rule or proposal is not brought up again."""
    if item.routine:
        routines.reject(memory, item.routine)
    elif item.card is None or item.proposal != "share":
        memory.witness(_subject(item), "rejected")
    else:
        card = item.card
        for subject in (
            *card.texts("signature"),
            content_subject(content_key(card.type, card.title, card.body)),
        ):
            memory.witness(subject, "rejected")
        keep.delete(memory, card)


def _drafts(memory: Memory) -> list[Item]:
    drafts = memory.index.cards(CardFilter(scope="local", status="draft"))
    tallies, now = memory.index.tallies(*(card.id for card in drafts)), time.time()

    def weight(card: Card) -> tuple[bool, float]:
        solved = 1.2 if card.type == "error_resolution" else 1.0
        return card.type == "human_correction", solved * importance(card, tallies[card.id], now)

    return [
        Item(c.id, "share", "a local draft", c) for c in sorted(drafts, key=weight, reverse=True)
    ]


def _earned_playbooks(memory: Memory) -> list[Item]:
    worked = queries.cards_that_worked(memory.index)
    return [
        Item(
            s.card.id,
            "playbook",
            f"its fix worked in {counted(s.worked.sessions, 'session')}",
            s.card,
        )
        for s in standings(memory, worked)
        if s.worked.sessions >= SESSIONS_FOR_A_PLAYBOOK
        and s.fix
        and not s.fix_broken
        and ladder.rung_of(s.card) == "error card"
        and ladder.highest(memory, s.card) == s.card
    ]


def _earned_by_runs(memory: Memory) -> list[Item]:
    items, compiled = [], skills.skill_names(memory)
    for procedure in library.load(memory.project)[0]:
        health = health_of(memory.project, procedure)
        proven = (
            health.enabled and health.status == "healthy" and health.runs >= RUNS_FOR_A_STANDARD
        )
        if proven and procedure.name not in compiled:
            reason = f"the procedure {procedure.name} is {health}"
            backed = [
                c for c in memory.index.by_key("procedure", procedure.name) if ladder.rung_of(c)
            ]
            card = ladder.highest(memory, backed[0]) if backed else None
            rung = "standard" if card and ladder.rung_of(card) == "playbook" else "skill"
            items.append(Item(card.id if card else procedure.name, rung, reason, card, procedure))
    return items


def _ran_in(routine: "routines.Routine") -> str:
    return f"these steps ran in {counted(len(routine.sessions), 'session')}"


def _subject(item: Item) -> str:
    return f"{item.proposal}:{item.id}"
