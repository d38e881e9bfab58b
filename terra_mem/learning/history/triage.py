"""Pick out the events of a history that could teach something. Most successes cannot.

The tests here are those of `failures.learn_from`, without its queries for each command.
"""

from terra_mem.learning.events import Event
from terra_mem.learning.history.excerpts import only_viewed
from terra_mem.learning.mistakes import known
from terra_mem.learning.mistakes.standing import Standing, standings
from terra_mem.learning.mistakes.steps import steps_among
from terra_mem.matching.causes.diagnose import causes_of
from terra_mem.matching.causes.masking import may_mask
from terra_mem.matching.causes.roles import may_prepare
from terra_mem.matching.words import command_words
from terra_mem.procedures.shapes import shapes
from terra_mem.recall.memory import Memory
from terra_mem.shell.parse import parse

_KEYS = "SELECT DISTINCT value FROM keys WHERE kind IN ('trigger', 'fix')"


class Triage:
    """Holds what the memory knew when it was last asked, so make one for each batch of events."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._shapes = shapes(memory)
        self._changes: object = None
        self._keys: set[str] = set()
        self._worded = False
        self._by_key: dict[str, list[Standing]] = {}
        self._watching: dict[str, bool] = {}  # by session

    def passes(self, event: Event) -> bool:
        """An event that passes must be learned from before the next is asked about."""
        passes = event.exit_code != 0 or self._is_watching(event.session) or self._matters(event)
        if passes:
            self._watching.clear()
        return passes

    def _is_watching(self, session: str) -> bool:
        """Whether a failure waits for its fix, or a procedure that is run by hand for its own."""
        if session not in self._watching:
            self._catch_up()
            marks = self._memory.marks(session)
            stuck = any(state["stuck"] for state in marks.all("by hand").values())
            self._watching[session] = stuck or bool(marks.all("open"))
        return self._watching[session]

    def _catch_up(self) -> None:
        index = self._memory.index
        if (changes := index.rows("SELECT total_changes()")) != self._changes:
            self._changes, self._by_key = changes, {}
            self._keys = {value for (value,) in index.rows(_KEYS)}
            self._worded = known.has_worded_errors(self._memory)

    def _matters(self, event: Event) -> bool:
        if only_viewed(event):  # half of a history
            return False
        command, words = event.text, known.words_of(event.text)
        return (
            (self._worded and may_mask(command))
            or "<<" in command  # it may write a script
            or any(shape.may_be_in(set(command_words(command))) for shape in self._shapes)
            or any(self._bears_on(key, command, words) for key in words & self._keys)
            or bool(causes_of(command, 0, event.output))
            or (may_prepare(words) and bool(steps_among(parse(command, event.cwd).invocations)))
        )

    def _bears_on(self, key: str, command: str, words: set[str]) -> bool:
        """Whether it could disprove a pitfall that this word finds, or is its fix."""
        if key not in self._by_key:
            cards = [c for kind in ("trigger", "fix") for c in self._memory.index.by_key(kind, key)]
            self._by_key[key] = standings(self._memory, cards)
        return any(
            (not standing.quiet and known.is_spelled(standing.card, words))
            or any(fix in command for fix in standing.card.texts("fix"))
            for standing in self._by_key[key]
        )
