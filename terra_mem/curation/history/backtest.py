"""What memory would have done, had it been there from the first session on."""

import heapq
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from terra_mem.commands.errors.cause import Cause
from terra_mem.commands.errors.diagnose import find_cause
from terra_mem.commands.errors.outcome import has_failed, has_succeeded
from terra_mem.context import Context
from terra_mem.curation.history.scratch_memory import scratch_memory
from terra_mem.curation.history.sessions import SessionInfo, is_completed_command, read_events
from terra_mem.engine import policy
from terra_mem.engine.handlers import handle_event
from terra_mem.failures.pitfall import load_pitfalls
from terra_mem.failures.warning import warn
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.store.events import Event
from terra_mem.store.project import Project

TOP_CAUSES = 10


class TopCause(NamedTuple):
    title: str
    signature: str
    times: int
    sessions: int
    repeats: int
    caught: int
    fix: str | None


class BacktestResult(NamedTuple):
    """A repeat is a session's first meeting with a cause that an earlier session had met."""

    sessions: int
    commands: int
    failures: int  # reported by the host, or shown by the output alone
    successes: int
    repeats: int
    caught: int  # briefed, warned or recognised
    briefed: int  # named when the session started
    warned: int  # before the command
    recognised: int  # before it, or after it had failed
    needless_warnings: int  # before a command that then succeeded
    corrections: int
    top_causes: list[TopCause]


def run_backtest(
    project: Project, sessions: Sequence[SessionInfo], advance: Callable[[int], None]
) -> BacktestResult:
    with scratch_memory(project) as memory:
        play = _Simulation(memory)
        for event in _in_time_order(project, sessions):
            play.take(event)
            advance(1)
        counts = {name: int(play.counts[name]) for name in BacktestResult._fields[1:-2]}
        corrections = memory.index.count(CardFilter(type="human_correction"))
        return BacktestResult(
            len(sessions), **counts, corrections=corrections, top_causes=play.top()
        )


class _Simulation:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.counts = Counter[str]()
        self._briefed: dict[str, set[str]] = {}
        self._met_in: dict[str, set[str]] = defaultdict(set)
        self._of_cause: dict[str, Counter[str]] = defaultdict(Counter)
        self._causes: dict[str, Cause] = {}

    def take(self, event: Event) -> None:
        if event.session not in self._briefed:
            start = Event("started", event.session, event.host, event.cwd, event.at)
            self._briefed[event.session] = _memory_ids(self._observe(start))
        if event.kind == "finished":
            self._run(event)
        else:
            self._observe(event)

    def top(self) -> list[TopCause]:
        def weight(signature: str) -> tuple[int, int]:
            return len(self._met_in[signature]), self._of_cause[signature]["times"]

        return [
            self._top(name) for name in sorted(self._causes, key=weight, reverse=True)[:TOP_CAUSES]
        ]

    def _top(self, signature: str) -> TopCause:
        cards = self.memory.index.by_key("signature", signature)
        fix = next((s.fix for s in load_pitfalls(self.memory, cards) if s.fix), None)
        cause, counts = self._causes[signature], self._of_cause[signature]
        title = cards[0].title if cards else cause.error
        met = counts["times"], len(self._met_in[signature]), counts["repeats"], counts["caught"]
        return TopCause(title, signature, *met, fix)

    def _run(self, event: Event) -> None:
        """The guard is left out: it would judge old commands by today's files and branches."""
        proposed = event._replace(kind="proposed", exit_code=None, output="", status="")
        context = Context.of(self.memory, proposed, os.environ)
        before = policy.decide(warn(context), proposed, context.session).to_model
        ending = context.command, event.exit_code, event.output
        cause = None if event.status else find_cause(*ending)
        known = self.memory.index.by_key("signature", cause.signature) if cause else []
        after = self._observe(event)
        if is_completed_command(event):
            worked = has_succeeded(*ending)
            self.counts.update(
                commands=1, successes=worked, failures=not worked and has_failed(*ending)
            )
            self.counts.update(needless_warnings=worked and bool(before))
        if cause:
            self._met(
                cause,
                event.session,
                {c.id for c in known},
                _memory_ids(before),
                _memory_ids(after),
            )

    def _met(
        self, cause: Cause, session: str, cards: set[str], before: set[str], after: set[str]
    ) -> None:
        self._causes.setdefault(cause.signature, cause)
        sessions, own = self._met_in[cause.signature], self._of_cause[cause.signature]
        own["times"] += 1
        if sessions and session not in sessions:
            briefed, warned = bool(cards & self._briefed[session]), bool(cards & before)
            recognised = warned or bool(cards & after)
            self.counts.update(briefed=briefed, warned=warned, recognised=recognised)
            for counts in (self.counts, own):
                counts.update(repeats=1, caught=briefed or recognised)
        sessions.add(session)

    def _observe(self, event: Event) -> str:
        return handle_event(self.memory, event, journaled=True).to_model


def _memory_ids(said: str) -> set[str]:
    return set(re.findall(r"\[terra-mem memory (\S+)\]", said))


def _in_time_order(project: Project, sessions: Sequence[SessionInfo]) -> Iterator[Event]:
    """A session is read when its turn comes, so only those that overlap are held at once."""
    waiting: list[tuple[float, int, int, Event]] = []
    for number, session in enumerate(sorted(sessions, key=lambda s: (s.started, s.ended, s.id))):
        while waiting and waiting[0][0] <= session.started:
            yield heapq.heappop(waiting)[-1]
        for place, event in enumerate(read_events(project, session.id)):
            if event.kind in ("prompt", "refusal", "finished"):
                heapq.heappush(waiting, (event.at, number, place, event))
    while waiting:
        yield heapq.heappop(waiting)[-1]
