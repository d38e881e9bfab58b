"""What memory would have done, had it been there from the first session on."""

import heapq
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from terra_mem.commands.command import Command
from terra_mem.commands.errors.outcome import has_failed, has_succeeded
from terra_mem.context import Context
from terra_mem.curation.history.red_turns import RedTurns
from terra_mem.curation.history.repeats import error_key, error_line
from terra_mem.curation.history.scratch_memory import scratch_memory
from terra_mem.curation.history.sessions import SessionInfo, is_completed_command, read_events
from terra_mem.engine import policy
from terra_mem.engine.handlers import handle_event
from terra_mem.failures.advice import describe_fix
from terra_mem.failures.pitfall import load_pitfalls
from terra_mem.failures.warning import warn
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.store.events import ACTS, Event
from terra_mem.store.evidence import evidence_path
from terra_mem.store.files import read_records
from terra_mem.store.project import Project

TOP_CAUSES = 10


class TopCause(NamedTuple):
    title: str
    signature: str  # empty when the learner has no name for it
    times: int
    sessions: int
    repeats: int
    remedied: int
    caught: int
    fix: str | None
    lesson: str  # the fix in its general form


class BacktestResult(NamedTuple):
    """A repeat is a session's first meeting with an error that an earlier session had met."""

    sessions: int
    commands: int
    failures: int  # reported by the host, or shown by the output alone
    successes: int
    repeats: int
    remedied: int  # a fix had been given beforehand
    remedied_in_time: int  # and not only in a warning, which arrives with the command's result
    caught: int  # briefed, warned or recognised
    briefed: int  # named when the session started
    warned: int  # before the command
    recognised: int  # before it, or after it had failed
    needless_warnings: int  # before a command that then succeeded
    editing_turns: int
    red_turns: int  # that ended with an unchecked change which a later run found red
    corrections: int
    top_causes: list[TopCause]


@dataclass
class _Error:
    line: str
    sessions: set[str] = field(default_factory=set)
    counts: Counter[str] = field(default_factory=Counter)
    cards: list[str] = field(default_factory=list)  # those that the learner last put it down to
    last_met: tuple[str, float] = ("", 0)  # the session and the time


def run_backtest(
    project: Project, sessions: Sequence[SessionInfo], advance: Callable[[int], None]
) -> BacktestResult:
    with scratch_memory(project) as memory:
        play, turns = _Simulation(memory), RedTurns()
        for event in _in_time_order(project, sessions):
            play.take(event)
            turns.take(event)
            advance(1)
        play.counts.update(editing_turns=turns.editing, red_turns=turns.red)
        counts = {name: int(play.counts[name]) for name in BacktestResult._fields[1:-2]}
        corrections = memory.index.count(CardFilter(type="human_correction"))
        return BacktestResult(
            len(sessions), **counts, corrections=corrections, top_causes=play.top()
        )


class _Simulation:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.counts = Counter[str]()
        self._briefings: dict[str, str] = {}
        # The lines with a fix that each agent of each session has been told.
        self._remedies: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._errors: dict[str, _Error] = {}
        self._cards_of_failure: dict[tuple[str, float], list[str]] = defaultdict(list)
        self._evidence_read = 0

    def take(self, event: Event) -> None:
        if event.session not in self._briefings:
            start = Event("started", event.session, event.host, event.cwd, event.at)
            self._briefings[event.session] = self._observe(start)
        before = self._warning(event) if event.kind == "finished" else ""
        after = self._observe(event)
        if is_completed_command(event):
            self._count_command(event, before)
        if event.kind in ("finished", "tool_failed") and (line := error_line(event)):
            self._count_error(event, line, before, after)
        self._remedies[event.session, event.agent] += _with_fix(f"{before}\n{after}")

    def top(self) -> list[TopCause]:
        ranked = sorted(self._errors.values(), key=lambda e: (-len(e.sessions), -e.counts["times"]))
        return [self._describe(error) for error in ranked[:TOP_CAUSES]]

    def _describe(self, error: _Error) -> TopCause:
        cards = [card for card in map(self.memory.index.get, self._cards_of(error)) if card]
        fixed = next((p for p in load_pitfalls(self.memory, cards) if p.fix), None)
        fix, lesson = (fixed.fix, describe_fix(fixed, 160)) if fixed else (None, "")
        signature = cards[0].text("signature") if cards else ""
        counts = {
            name: int(error.counts[name]) for name in ("times", "repeats", "remedied", "caught")
        }
        return TopCause(
            error.line, signature, sessions=len(error.sessions), fix=fix, lesson=lesson, **counts
        )

    def _warning(self, event: Event) -> str:
        """The guard is left out: it would judge old commands by today's files and branches."""
        proposed = event._replace(kind="proposed", exit_code=None, output="", status="")
        context = Context.of(self.memory, proposed, os.environ)
        return policy.decide(warn(context), proposed, context.session).to_model

    def _observe(self, event: Event) -> str:
        return handle_event(self.memory, event, journaled=True).to_model

    def _count_command(self, event: Event, warning: str) -> None:
        ending = Command(event.text, event.cwd), event.exit_code, event.output
        worked = has_succeeded(*ending)
        self.counts.update(
            commands=1,
            successes=worked,
            failures=not worked and has_failed(*ending),
            needless_warnings=worked and bool(warning),
        )

    def _count_error(self, event: Event, line: str, before: str, after: str) -> None:
        error = self._errors.setdefault(error_key(line), _Error(line))
        self._cards_of(error)  # a card may have been made for its last meeting since
        error.last_met = event.session, event.at
        if error.sessions and event.session not in error.sessions:
            outcome = self._outcome(event, set(self._cards_of(error)), before, after)
            self.counts.update(outcome)
            error.counts.update(outcome)
        error.sessions.add(event.session)
        error.counts["times"] += 1

    def _outcome(self, event: Event, cards: set[str], before: str, after: str) -> dict[str, bool]:
        """What had been said of a repeat. Words about any other card do not count."""

        def name_it(*texts: str) -> bool:
            return any(cards.intersection(re.findall(r"[\w-]+", text)) for text in texts)

        briefing = self._briefings[event.session]
        in_time = name_it(*_with_fix(briefing), *self._remedies[event.session, event.agent])
        return {
            "repeats": True,
            "remedied": in_time or name_it(*_with_fix(before)),
            "remedied_in_time": in_time,
            "briefed": name_it(briefing),
            "warned": name_it(before),
            "recognised": name_it(before, after),
            "caught": name_it(briefing, before, after),
        }

    def _cards_of(self, error: _Error) -> list[str]:
        """The cards that the learner put an error down to, when it last did so."""
        path = evidence_path(self.memory.project)
        records, self._evidence_read = read_records(path, self._evidence_read)
        for record in records:
            if record["kind"] == "seen":
                failure = record.get("session", ""), record["at"]
                self._cards_of_failure[failure].append(record["subject"])
        error.cards = self._cards_of_failure.get(error.last_met, error.cards)
        return error.cards


def _with_fix(said: str) -> list[str]:
    return [line for line in said.splitlines() if re.search(r"\bFix\b", line)]


def _in_time_order(project: Project, sessions: Sequence[SessionInfo]) -> Iterator[Event]:
    """A session is read when its turn comes, so only those that overlap are held at once."""
    waiting: list[tuple[float, int, int, Event]] = []
    for number, session in enumerate(sorted(sessions, key=lambda s: (s.started, s.ended, s.id))):
        while waiting and waiting[0][0] <= session.started:
            yield heapq.heappop(waiting)[-1]
        for place, event in enumerate(read_events(project, session.id)):
            if event.kind in ("prompt", "refusal", *ACTS):
                heapq.heappush(waiting, (event.at, number, place, event))
    while waiting:
        yield heapq.heappop(waiting)[-1]
