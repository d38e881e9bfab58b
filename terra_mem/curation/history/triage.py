"""Pick out the events of a history that could teach something. Most successes cannot.

The tests here are those of `failures.learn_from`, without its queries for each command.
"""

from enum import IntEnum

from terra_mem.commands.errors.diagnose import find_causes
from terra_mem.commands.errors.hidden_exit_codes import may_hide_exit_code
from terra_mem.curation.history.excerpts import is_view_only
from terra_mem.failures import lookup
from terra_mem.failures.side_effects import SideEffects, side_effects_of
from terra_mem.memory.memory import Memory
from terra_mem.procedures.shapes import load_shapes
from terra_mem.rules.corrections import rules_in_event
from terra_mem.store.events import Event
from terra_mem.text.words import command_words


class LearnWhen(IntEnum):
    """When an event can teach something."""

    NEVER = 0
    AFTER_A_FAILURE = 1
    IF_KNOWN = 2  # to a card or a procedure; or after a failure
    ALWAYS = 3


def assess_event(event: Event) -> tuple[LearnWhen, SideEffects]:
    """As much as can be told without the memory. Its doings count even if it teaches nothing."""
    nothing = SideEffects([], [])
    if event.kind in ("prompt", "refusal"):
        return LearnWhen.ALWAYS if rules_in_event(event) else LearnWhen.NEVER, nothing
    if event.kind != "finished" or event.status:
        return LearnWhen.NEVER, nothing
    if is_view_only(event):  # half of a history
        return LearnWhen.AFTER_A_FAILURE, nothing
    if find_causes(event.text, event.exit_code, event.output):
        return LearnWhen.ALWAYS, nothing
    return LearnWhen.IF_KNOWN, side_effects_of(event, lookup.lookup_words(event.text), [])


class Triage:
    """Make one for each batch of events, and ask it while the index is `remembering`."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._shapes = load_shapes(memory)
        self._watching: dict[str, bool] = {}  # by session

    def should_learn(self, event: Event, learn_when: LearnWhen) -> bool:
        """An event that passes must be learned from before the next is asked about."""
        should_learn = (
            learn_when == LearnWhen.ALWAYS
            or (learn_when != LearnWhen.NEVER and self._is_watching(event.session))
            or (learn_when == LearnWhen.IF_KNOWN and self._matches_memory(event))
        )
        if should_learn:
            self._watching.clear()
        return should_learn

    def _is_watching(self, session: str) -> bool:
        """Whether a failure waits for its fix, or a procedure that is run by hand for its own."""
        if session not in self._watching:
            marks = self._memory.marks(session)
            stuck = any(state["stuck"] for state in marks.all("by hand").values())
            self._watching[session] = stuck or bool(marks.all("open"))
        return self._watching[session]

    def _matches_memory(self, event: Event) -> bool:
        command, memory = event.text, self._memory
        if memory.index.keys("error") and (event.exit_code != 0 or may_hide_exit_code(command)):
            return True
        if any(shape.may_be_in(set(command_words(command))) for shape in self._shapes):
            return True
        if event.exit_code != 0:
            return False
        words = lookup.lookup_words(command)
        disproves = not words.isdisjoint(memory.index.keys("trigger")) and any(
            not pitfall.quiet for pitfall in lookup.pitfalls_for_words(memory, words)
        )
        return disproves or (
            not words.isdisjoint(memory.index.keys("fix"))
            and bool(lookup.pitfalls_fixed_by(memory, command, words))
        )
