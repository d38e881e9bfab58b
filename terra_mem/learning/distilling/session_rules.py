"""Distil a session with no model: play it through the learner alone, and keep what will last."""

from collections.abc import Sequence

from terra_mem.learning.distilling.lessons import Lesson
from terra_mem.learning.events import Event
from terra_mem.learning.learner import observe
from terra_mem.learning.rehearsal import scratch_memory
from terra_mem.learning.standing import Standing, standings
from terra_mem.store.project import Project

_CARRIED = ("subtype", "avoid", "prefer", "signature", "trigger", "command", "error", "hint", "fix")


def session_lessons(project: Project, events: Sequence[Event]) -> list[Lesson]:
    with scratch_memory(project) as memory:
        for event in events:
            if event.kind in ("prompt", "refusal", "finished"):
                observe(memory, event, journaled=True)
        learned = standings(memory, memory.index.cards(order="at, file"))
    return [_lesson(s) for s in learned]


def _lesson(standing: Standing) -> Lesson:
    card = standing.card
    fields = {key: card.meta[key] for key in _CARRIED if key in card.meta}
    return Lesson(card.type, card.title, card.body, fields)
