"""Who lets each command of a replay run: the guard, its own record, or a person."""

import time
from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from terra_mem.guard.allow_once import has_allow_once, use_allow_once
from terra_mem.memory.memory import Memory
from terra_mem.procedures.guard_checks import CheckedPart, check_part
from terra_mem.store.cards import new_id
from terra_mem.store.procedures import Procedure, ProcedureCommand
from terra_mem.store.runs import Run
from terra_mem.store.session_state import SessionState


class ReplayConsole(Protocol):
    """Whoever watches a replay and answers its questions."""

    at_terminal: bool

    def note(self, text: str) -> None: ...
    def present(self, procedure: Procedure) -> None: ...
    def show_findings(self, checked: CheckedPart) -> None: ...
    def starting(self, part: ProcedureCommand) -> None: ...
    def output(self, data: bytes) -> None: ...

    def answer(self, question: str) -> bool | None:
        """None when there is nobody to ask."""


class ReplayStopped(Exception):
    """Ends a replay with this outcome."""

    def __init__(self, outcome: str, reason: str, part: ProcedureCommand | None = None) -> None:
        self.outcome, self.reason, self.part = outcome, reason, part


class StepApproval:
    """A person's consent covers one command with one set of objections, for this replay."""

    def __init__(
        self,
        memory: Memory,
        procedure: Procedure,
        runs: Sequence[Run],
        console: ReplayConsole,
        allowed_steps: Collection[int],
    ) -> None:
        self._memory, self._procedure, self._runs = memory, procedure, runs
        self._operator, self._allowed_steps = console, allowed_steps
        self._agreed: set[str] = set()
        self._session: SessionState | None = None
        self.checked: dict[tuple[int, str], CheckedPart] = {}

    def begin(self) -> None:
        """What the steps make from now on is theirs to remove, as in an agent's session."""
        self._session = SessionState(self._memory.project, f"replay-{new_id()}")
        self._session.begin(time.time())

    def check(self, part: ProcedureCommand, env: Mapping[str, str]) -> CheckedPart:
        checked = check_part(self._memory, self._procedure, part, env, self._runs, self._session)
        earlier = self.checked.get(part[:2])
        if checked.findings and (not earlier or earlier.findings != checked.findings):
            self._operator.show_findings(checked)
        self.checked[part[:2]] = checked
        return checked

    def need(self, checked: CheckedPart) -> str:
        agreed = checked.key in self._agreed or checked.part.number in self._allowed_steps
        return "run" if agreed else checked.need

    def is_granted(self, checked: CheckedPart) -> bool:
        return all(has_allow_once(self._memory.project, finding.rule) for finding in checked.blocks)

    def is_blocked(self, checked: CheckedPart) -> bool:
        """Uses up a grant of `terra-mem allow`, if there is one."""
        if self.need(checked) == "allow" and use_allow_once(self._memory.project, checked.findings):
            self._agreed.add(checked.key)
        return self.need(checked) == "allow"

    def authorise(self, checked: CheckedPart) -> None:
        part = checked.part
        if self.is_blocked(checked):
            raise blocked_error(checked)
        if self.need(checked) == "confirm":
            reason = f"{part.label} needs a person's confirmation; they can pass --yes"
            confirm_or_stop(
                self._operator, f"Run {part.label}?", ReplayStopped("blocked", reason, part)
            )
            self._agreed.add(checked.key)


def confirm_or_stop(console: ReplayConsole, question: str, unanswered: ReplayStopped) -> None:
    answer = console.answer(question)
    if answer is None:
        raise unanswered
    if not answer:
        raise ReplayStopped("cancelled", "you declined", unanswered.part)


def blocked_error(checked: CheckedPart) -> ReplayStopped:
    part, rule = checked.part, checked.blocks[0].rule
    way = f"--allow-step {part.number}" if part.number else f"`terra-mem allow {rule}`"
    return ReplayStopped(
        "blocked", f"the guard blocks {part.label}; a person can run it with {way}", part
    )
