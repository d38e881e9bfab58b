"""Replay a procedure for a program, with nobody at a terminal."""

from collections.abc import Collection, Mapping

from terra_mem.api.results import ReplayResult, StepResult
from terra_mem.errors import InvalidInput
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.procedures.guard_checks import CheckedPart
from terra_mem.procedures.replay import Replay
from terra_mem.store.procedures import Procedure, ProcedureCommand

MAX_OUTPUT_BYTES = 1_000_000


class _RecordingConsole:
    at_terminal = False

    def __init__(self, *, yes: bool) -> None:
        self._yes = yes
        self.recorded = bytearray()

    def output(self, data: bytes) -> None:
        self.recorded += data
        del self.recorded[:-MAX_OUTPUT_BYTES]

    def note(self, text: str) -> None:
        gap = "\n" if self.recorded and not self.recorded.endswith(b"\n") else ""
        self.output(f"{gap}{text}\n".encode(errors="replace"))

    def present(self, procedure: Procedure) -> None:
        for part in procedure.parts:
            self.note(f"  {part.label}: {part.command}")

    def show_findings(self, checked: CheckedPart) -> None:
        for finding in checked.findings:
            self.note(f"The guard on {checked.part.label}: [{finding.rule}] {finding.message}")

    def starting(self, part: ProcedureCommand) -> None:
        self.note(f"$ {part.command}")

    def answer(self, question: str) -> bool | None:
        return self._yes or None


def replay_procedure(
    memory: Memory,
    name: str,
    params: Mapping[str, str],
    *,
    dry_run: bool,
    yes: bool,
    allow_steps: Collection[int],
) -> ReplayResult:
    console = _RecordingConsole(yes=yes)
    procedure = library.find(memory.project, name)
    if unknown := [number for number in allow_steps if not 1 <= number <= len(procedure.steps)]:
        raise InvalidInput(f"{procedure.name} has no step {unknown[0]}")
    run = Replay(memory, procedure, params, console, allow_steps)
    if dry_run:
        run.dry_run()
    else:
        run.run().offer_rollback()
    if run.interrupted:
        raise KeyboardInterrupt
    return ReplayResult(
        name=run.procedure.name,
        outcome=run.outcome,
        ok=run.ok,
        reason=run.reason,
        steps=step_results(run),
        output=console.recorded.decode(errors="replace"),
    )


def step_results(run: Replay) -> list[StepResult]:
    steps = zip(run.procedure.steps, run.statuses, strict=True)
    return [
        StepResult(number=number, command=step.command, status=status)
        for number, (step, status) in enumerate(steps, 1)
    ]
