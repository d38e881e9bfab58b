"""Pick out the events of a history that could teach something. Most successes cannot.

The tests here are those of `failures.learn_from`, without its queries for each command.
"""

from enum import IntEnum

from terra_mem.learning.corrections import rules_said
from terra_mem.learning.events import Event
from terra_mem.learning.history.excerpts import only_viewed
from terra_mem.learning.mistakes import known
from terra_mem.learning.mistakes.doings import Doings, doings_of
from terra_mem.matching.causes.diagnose import causes_of
from terra_mem.matching.causes.masking import may_mask
from terra_mem.matching.words import command_words
from terra_mem.procedures.shapes import shapes
from terra_mem.recall.memory import Memory


class Bearing(IntEnum):
    """When an event can teach something."""

    NEVER = 0
    AFTER_A_FAILURE = 1
    IF_KNOWN = 2  # to a card or a procedure; or after a failure
    ALWAYS = 3


def assess(event: Event) -> tuple[Bearing, Doings]:
    """As much as can be told without the memory. Its doings count even if it teaches nothing."""
    nothing = Doings([], [])
    if event.kind in ("prompt", "refusal"):
        return Bearing.ALWAYS if rules_said(event) else Bearing.NEVER, nothing
    if event.kind != "finished" or event.status:
        return Bearing.NEVER, nothing
    if only_viewed(event):  # half of a history
        return Bearing.AFTER_A_FAILURE, nothing
    if causes_of(event.text, event.exit_code, event.output):
        return Bearing.ALWAYS, nothing
    return Bearing.IF_KNOWN, doings_of(event, known.words_of(event.text), [])


class Triage:
    """Make one for each batch of events, and ask it while the index is `remembering`."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._shapes = shapes(memory)
        self._watching: dict[str, bool] = {}  # by session

    def passes(self, event: Event, bearing: Bearing) -> bool:
        """An event that passes must be learned from before the next is asked about."""
        passes = (
            bearing == Bearing.ALWAYS
            or (bearing != Bearing.NEVER and self._is_watching(event.session))
            or (bearing == Bearing.IF_KNOWN and self._calls_to_mind(event))
        )
        if passes:
            self._watching.clear()
        return passes

    def _is_watching(self, session: str) -> bool:
        """Whether a failure waits for its fix, or a procedure that is run by hand for its own."""
        if session not in self._watching:
            marks = self._memory.marks(session)
            stuck = any(state["stuck"] for state in marks.all("by hand").values())
            self._watching[session] = stuck or bool(marks.all("open"))
        return self._watching[session]

    def _calls_to_mind(self, event: Event) -> bool:
        command, memory = event.text, self._memory
        if memory.index.keys("error") and (event.exit_code != 0 or may_mask(command)):
            return True
        if any(shape.may_be_in(set(command_words(command))) for shape in self._shapes):
            return True
        if event.exit_code != 0:
            return False
        words = known.words_of(command)
        disproves = not words.isdisjoint(memory.index.keys("trigger")) and any(
            not standing.quiet for standing in known.mentioned(memory, words)
        )
        return disproves or (
            not words.isdisjoint(memory.index.keys("fix"))
            and bool(known.fixed_by(memory, command, words))
        )
