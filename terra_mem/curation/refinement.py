"""Propose a change to a procedure from the latest session that got through its steps."""

import difflib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.procedures.actions import Action
from terra_mem.procedures.alignment import ActionResult, align_last_run
from terra_mem.procedures.manual_runs import actions_of, outcome_of
from terra_mem.procedures.revision import StepEdit, revise_procedure
from terra_mem.procedures.secret_handling import redacted_parts
from terra_mem.procedures.shapes import ProcedureShape, shape_of
from terra_mem.store import journal
from terra_mem.store.events import Event
from terra_mem.store.files import read_rotated
from terra_mem.store.procedure_file import procedure_text
from terra_mem.store.procedures import Procedure
from terra_mem.store.runs import COUNTED_OUTCOMES, Run, read_runs
from terra_mem.text.words import command_words

MAX_SESSIONS = 200
MAX_COMMANDS = 1000  # the last of each session


class SessionCommands:
    """The commands of one session. They are parsed only when someone asks."""

    def __init__(self, memory: Memory, events: list[Event]) -> None:
        self.id, self.at, self.length = events[-1].session, events[-1].at, len(events)
        self._memory, self._events = memory, events

    @cached_property
    def words(self) -> set[str]:
        return {word for event in self._events for word in command_words(event.text)}

    def actions_at(self, line: int) -> list[Action]:
        return actions_of(self._memory, self._events[line])

    @cached_property
    def done(self) -> list[ActionResult]:
        done = []
        for line, event in enumerate(self._events):
            actions = self.actions_at(line)
            worked = outcome_of(event) if actions else None
            done += [ActionResult(action, worked, line) for action in actions]
        return done


class Refinement(NamedTuple):
    before: Procedure
    after: Procedure
    session: str
    edits: list[StepEdit]

    @property
    def diff(self) -> list[str]:
        old, new = (procedure_text(p).split("\n")[:-1] for p in (self.before, self.after))
        names = f"{self.before.name} (now)", f"{self.before.name} (as in session {self.session})"
        return list(difflib.unified_diff(old, new, *names, lineterm=""))


def recent_sessions(memory: Memory, prefix: str | None = None) -> list[SessionCommands]:
    """The newest first; with a prefix, those whose id starts so."""
    found = [session for session in _read_sessions(memory) if session.id.startswith(prefix or "")]
    if prefix and not found:
        raise Refused(f"no recent session has the id {prefix!r}; see `terra-mem session list`")
    return sorted(found, key=lambda session: -session.at)


def propose_refinement(
    memory: Memory, procedure: Procedure, sessions: Sequence[SessionCommands]
) -> Refinement | None:
    """None also when the latest session that got through did just what the steps say."""
    shape, runs = shape_of(memory.project, procedure), read_runs(memory.project, procedure)
    broken = _broken_step(shape, runs)
    given_up = {run.version for run in runs} - {procedure.version}
    for session in sessions if shape.steps else ():
        if broken is None and not shape.may_be_in(session.words):
            continue
        if (alignment := align_last_run(shape, session.done, broken)) is None:
            continue
        after, edits = revise_procedure(procedure, shape, alignment)
        if not edits or _is_undoing(after, given_up, runs, session):
            return None
        if len(redacted_parts(after)) <= len(redacted_parts(procedure)):
            return Refinement(procedure, after, session.id, edits)
    return None


def apply_refinement(memory: Memory, proposed: Refinement) -> library.SavedProcedure:
    def apply(found: Procedure) -> Procedure:
        if found.content != proposed.before.content:
            raise Refused(f"{found.name} changed in the meantime; refine it again")
        return found._replace(steps=proposed.after.steps, params=proposed.after.params)

    return library.update(memory, proposed.before.name, apply)


def _read_sessions(memory: Memory) -> Iterator[SessionCommands]:
    for path in journal.session_files(memory.project)[:MAX_SESSIONS]:
        records = [r for r in read_rotated(path) if r.get("kind") == "finished"]
        events = [Event.from_record(r) for r in records[-MAX_COMMANDS:] if not r.get("text_cut")]
        if events:
            yield SessionCommands(memory, events)


def _broken_step(shape: ProcedureShape, runs: Sequence[Run]) -> int | None:
    """The index of the step at which the latest replay failed."""
    own = [run for run in runs if run.version == shape.version and run.source != "session"]
    last = next(
        (r for r in reversed(own) if r.outcome in (*COUNTED_OUTCOMES, "precondition_failed")), None
    )
    if last is None or last.succeeded:
        return None
    numbers = [step.number for step in shape.steps]
    return numbers.index(last.step) if last.step in numbers else len(numbers) - 1


def _is_undoing(
    after: Procedure, given_up: set[str], runs: Sequence[Run], session: SessionCommands
) -> bool:
    """Whether the session only ran the steps as they were before someone changed them."""
    since = (run for run in runs if run.at > session.at and run.version != after.version)
    ran_them = any(run.session == session.id and run.version == after.version for run in runs)
    return after.version in given_up and (ran_them or any(since))
