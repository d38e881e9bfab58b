"""Who lets each command of a replay run: the guard, its own record, or a person."""

import time
from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from terra_mem.guard.allowance import is_granted, spend
from terra_mem.guard.vet import note_session
from terra_mem.procedures.vetting import Vetted, vet_part
from terra_mem.recall.memory import Memory
from terra_mem.store.cards import new_id
from terra_mem.store.marks import Marks
from terra_mem.store.procedures import Part, Procedure
from terra_mem.store.runs import Run


class Operator(Protocol):
    """Whoever watches a replay and answers its questions."""

    at_terminal: bool

    def note(self, text: str) -> None: ...
    def present(self, procedure: Procedure) -> None: ...
    def objection(self, vetted: Vetted) -> None: ...
    def starting(self, part: Part) -> None: ...
    def output(self, data: bytes) -> None: ...

    def answer(self, question: str) -> bool | None:
        """None when there is nobody to ask."""


class Stop(Exception):
    """Ends a replay with this outcome."""

    def __init__(self, outcome: str, reason: str, part: Part | None = None) -> None:
        self.outcome, self.reason, self.part = outcome, reason, part


class Clearance:
    """A person's consent covers one command with one set of objections, for this replay."""

    def __init__(
        self,
        memory: Memory,
        procedure: Procedure,
        runs: Sequence[Run],
        operator: Operator,
        allowed_steps: Collection[int],
    ) -> None:
        self._memory, self._procedure, self._runs = memory, procedure, runs
        self._operator, self._allowed_steps = operator, allowed_steps
        self._agreed: set[str] = set()
        self._marks: Marks | None = None
        self.vetted: dict[tuple[int, str], Vetted] = {}

    def begin(self) -> None:
        """What the steps make from now on is theirs to remove, as in an agent's session."""
        self._marks = Marks(self._memory.project, f"replay-{new_id()}")
        note_session(self._marks, time.time())

    def vet(self, part: Part, env: Mapping[str, str]) -> Vetted:
        vetted = vet_part(self._memory, self._procedure, part, env, self._runs, self._marks)
        earlier = self.vetted.get(part[:2])
        if vetted.findings and (not earlier or earlier.findings != vetted.findings):
            self._operator.objection(vetted)
        self.vetted[part[:2]] = vetted
        return vetted

    def need(self, vetted: Vetted) -> str:
        agreed = vetted.key in self._agreed or vetted.part.number in self._allowed_steps
        return "run" if agreed else vetted.need

    def is_granted(self, vetted: Vetted) -> bool:
        return all(is_granted(self._memory.project, finding.rule) for finding in vetted.blocks)

    def is_blocked(self, vetted: Vetted) -> bool:
        """Uses up a grant of `terra-mem allow`, if there is one."""
        if self.need(vetted) == "allow" and spend(self._memory.project, vetted.findings):
            self._agreed.add(vetted.key)
        return self.need(vetted) == "allow"

    def clear(self, vetted: Vetted) -> None:
        part = vetted.part
        if self.is_blocked(vetted):
            raise blocked(vetted)
        if self.need(vetted) == "confirm":
            reason = f"{part.label} needs a person's confirmation; they can pass --yes"
            ask(self._operator, f"Run {part.label}?", Stop("blocked", reason, part))
            self._agreed.add(vetted.key)


def ask(operator: Operator, question: str, unanswered: Stop) -> None:
    answer = operator.answer(question)
    if answer is None:
        raise unanswered
    if not answer:
        raise Stop("cancelled", "you declined", unanswered.part)


def blocked(vetted: Vetted) -> Stop:
    part, rule = vetted.part, vetted.blocks[0].rule
    way = f"--allow-step {part.number}" if part.number else f"`terra-mem allow {rule}`"
    return Stop("blocked", f"the guard blocks {part.label}; a person can run it with {way}", part)
