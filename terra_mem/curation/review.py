"""What waits for a person: local drafts, stale cards, and memory that has earned its next rung."""

import time
from typing import NamedTuple

from terra_mem.ageing.age import Age
from terra_mem.ageing.ages import stale_cards
from terra_mem.ageing.confirming import confirm
from terra_mem.curation import ladder, routines
from terra_mem.curation.skills import synthesis
from terra_mem.errors import Refused
from terra_mem.failures.pitfall import load_pitfalls
from terra_mem.memory import card_writes, proposals, queries
from terra_mem.memory.importance import importance
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.procedures.health import health_of
from terra_mem.store.cards import Card, content_key
from terra_mem.store.evidence import content_subject
from terra_mem.store.procedures import Procedure
from terra_mem.text.words import pluralise

SESSIONS_FOR_A_PLAYBOOK = 3
RUNS_FOR_A_STANDARD = 5


class ReviewItem(NamedTuple):
    id: str
    proposal: str  # share, stale, playbook, standard, skill or procedure
    reason: str
    card: Card | None = None
    procedure: Procedure | None = None
    routine: "routines.Routine | None" = None
    age: Age = Age()  # of a card that names something which is gone


def pending_items(memory: Memory) -> list[ReviewItem]:
    """Drafts, the most important first, then stale cards, promotions and recurring sequences."""
    recurring = [
        ReviewItem(
            r.procedure.name, "procedure", _routine_reason(r), procedure=r.procedure, routine=r
        )
        for r in routines.propose_routines(memory)
    ]
    promotions = [*_playbook_proposals(memory), *_proposals_from_runs(memory)]
    declined = memory.index.tallies(*map(_evidence_subject, promotions))
    stale = stale_cards(memory)
    ages = {card.id: age for card, age in stale}
    return [
        *_replacement_items(memory),
        *(item._replace(age=ages.get(item.id, Age())) for item in _draft_items(memory)),
        *(ReviewItem(c.id, "stale", age.note, c, age=age) for c, age in stale if not c.draft),
        *(p for p in promotions if not declined[_evidence_subject(p)] and p.id not in ages),
        *recurring,
    ]


def find_item(items: list[ReviewItem], prefix: str) -> ReviewItem:
    found = [i for i in items if i.id == prefix] or [i for i in items if i.id.startswith(prefix)]
    ids = list(dict.fromkeys(item.id for item in found))
    if not prefix or not ids:
        raise Refused(
            f"nothing with the id {prefix!r} waits for review; `terra-mem review` lists what does"
        )
    if len(ids) > 1:
        raise Refused(f"{prefix!r} fits more than one item: {', '.join(ids[:5])}")
    return found[0]


def accept(memory: Memory, item: ReviewItem, person: str) -> Card | synthesis.CompiledSkill | None:
    if item.routine:
        routines.accept(memory, item.routine)
        return None
    if item.card is None or item.proposal == "skill":
        return synthesis.synthesize_skill(memory, [item.id])
    if item.proposal == "stale":
        return confirm(memory, item.card)
    if item.proposal == "playbook":
        return ladder.promote_to_playbook(memory, item.card, person, ladder.PlaybookOptions())
    if item.proposal == "standard":
        return ladder.promote_to_standard(memory, item.card, person)
    return ladder.share_card(memory, proposals.put_into_effect(memory, item.card), person)


def keep_private(memory: Memory, item: ReviewItem, person: str) -> Card:
    if item.card is None or item.proposal != "share":
        raise Refused(f"{item.id} is not a draft; accept or reject it")
    card = proposals.put_into_effect(memory, item.card)
    return card_writes.update_card(
        memory, card, {"status": None, **ladder.verified_fields(card, person)}
    )


def reject(memory: Memory, item: ReviewItem) -> None:
    """For good: the same failure, rule or proposal is not brought up again."""
    if item.routine:
        routines.reject(memory, item.routine)
    elif item.card is None or item.proposal != "share":
        memory.record_evidence(_evidence_subject(item), "rejected")
    else:
        card = item.card
        for subject in (
            *card.texts("signature"),
            content_subject(content_key(card.type, card.title, card.body)),
        ):
            memory.record_evidence(subject, "rejected")
        card_writes.delete_card(memory, card)


def _replacement_items(memory: Memory) -> list[ReviewItem]:
    items = []
    for card in proposals.waiting_proposals(memory):
        replaced = filter(None, map(memory.index.get, card.texts(proposals.KEY)))
        names = " and ".join(f'{old.id} ("{old.title}")' for old in replaced) or "a deleted card"
        items.append(
            ReviewItem(card.id, "share", f"an agent proposes that it replace {names}", card)
        )
    return items


def _draft_items(memory: Memory) -> list[ReviewItem]:
    drafts = memory.index.cards(CardFilter(scope="local", status="draft"))
    drafts = [card for card in drafts if not card.texts(proposals.KEY)]
    tallies, now = memory.index.tallies(*(card.id for card in drafts)), time.time()

    def weight(card: Card) -> tuple[bool, float]:
        solved = 1.2 if card.type == "error_resolution" else 1.0
        return card.type == "human_correction", solved * importance(card, tallies[card.id], now)

    return [
        ReviewItem(c.id, "share", "a local draft", c)
        for c in sorted(drafts, key=weight, reverse=True)
    ]


def _playbook_proposals(memory: Memory) -> list[ReviewItem]:
    worked = queries.cards_that_worked(memory.index)
    return [
        ReviewItem(
            s.card.id,
            "playbook",
            f"its fix worked in {pluralise(s.worked.sessions, 'session')}",
            s.card,
        )
        for s in load_pitfalls(memory, worked)
        if s.worked.sessions >= SESSIONS_FOR_A_PLAYBOOK
        and s.fix
        and not s.fix_broken
        and ladder.rung_of(s.card) == "error card"
        and ladder.latest_promotion(memory, s.card) == s.card
    ]


def _proposals_from_runs(memory: Memory) -> list[ReviewItem]:
    items, compiled = [], synthesis.skills_by_source(memory)
    for procedure in library.load_all(memory.project)[0]:
        health = health_of(memory.project, procedure)
        proven = (
            health.enabled and health.status == "healthy" and health.runs >= RUNS_FOR_A_STANDARD
        )
        if proven and procedure.name not in compiled:
            reason = f"the procedure {procedure.name} is {health}"
            backed = [
                c for c in memory.index.by_key("procedure", procedure.name) if ladder.rung_of(c)
            ]
            card = ladder.latest_promotion(memory, backed[0]) if backed else None
            rung = "standard" if card and ladder.rung_of(card) == "playbook" else "skill"
            items.append(
                ReviewItem(card.id if card else procedure.name, rung, reason, card, procedure)
            )
    return items


def _routine_reason(routine: "routines.Routine") -> str:
    return f"these steps ran in {pluralise(len(routine.sessions), 'session')}"


def _evidence_subject(item: ReviewItem) -> str:
    return f"{item.proposal}:{item.id}"
