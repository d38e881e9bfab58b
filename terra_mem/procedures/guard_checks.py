"""What the guard says of each command of a procedure, and what that means for a replay."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from terra_mem.errors import Refused
from terra_mem.findings import BLOCKING_VERDICTS, Finding
from terra_mem.guard.check import check_command
from terra_mem.memory.memory import Memory
from terra_mem.procedures.earned_trust import CONFIRM_AT, UNASKED_AT, trust_key, trusted_run_count
from terra_mem.store.procedures import Procedure, ProcedureCommand, step_directory
from terra_mem.store.runs import Run
from terra_mem.store.session_state import SessionState


class CheckedPart(NamedTuple):
    part: ProcedureCommand
    findings: list[Finding]
    key: str  # names this exact command with these objections; empty when there are none
    successes: int = 0

    @property
    def blocks(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict in BLOCKING_VERDICTS]

    @property
    def catastrophic(self) -> bool:
        return any(finding.catastrophic for finding in self.blocks)

    @property
    def need(self) -> str:
        """`run`, `confirm` or `allow`: what it takes for this command to run."""
        if self.blocks and (self.catastrophic or self.successes < CONFIRM_AT):
            return "allow"
        paused = any(finding.verdict == "pause" for finding in self.findings)
        return "confirm" if paused or (self.blocks and self.successes < UNASKED_AT) else "run"

    @property
    def trust_note(self) -> str:
        """Where a destructive step is on its way to running unasked."""
        if not self.blocks or not self.part.number:
            return ""
        if self.catastrophic:
            return "it is catastrophic, so it never earns trust"
        if self.successes >= UNASKED_AT:
            return f"it has earned trust in {self.successes} runs here"
        goal, then = (
            (CONFIRM_AT, "a confirmation is enough")
            if self.successes < CONFIRM_AT
            else (UNASKED_AT, "it runs unasked")
        )
        return f"after {goal} successful runs here {then}; it has had {self.successes}"


def check_part(
    memory: Memory,
    procedure: Procedure,
    part: ProcedureCommand,
    env: Mapping[str, str],
    runs: Sequence[Run] = (),
    session: SessionState | None = None,
) -> CheckedPart:
    directory = step_directory(memory.project, part.step)
    # An agent can record and replay steps, so a step may no more approve things than it may.
    findings = check_command(
        memory, part.command, directory, env=env, session=session, by_agent=True, is_step=True
    )
    findings = [finding for finding in findings if finding.verdict != "allow"]
    stops = [finding for finding in findings if finding.verdict != "warn"]
    blocks = [finding for finding in stops if finding.verdict != "pause"]
    key = trust_key(part, (finding.rule for finding in blocks or stops), env) if stops else ""
    return CheckedPart(
        part, findings, key, trusted_run_count(procedure, runs, key) if blocks else 0
    )


def bind_parameters(procedure: Procedure, given: Mapping[str, str]) -> dict[str, str]:
    """Each parameter's value: the one given, else its default, else the environment's."""
    if unknown := [name for name in given if name not in procedure.params]:
        known = f"it has {', '.join(procedure.params)}" if procedure.params else "it has none"
        raise Refused(f"{procedure.name} has no parameter {unknown[0]!r}; {known}")
    values = {name: os.environ[name] for name in procedure.params if os.environ.get(name)}
    values |= {**default_values(procedure), **given}
    if missing := [name for name in procedure.params if name not in values]:
        flags = " ".join(f"--set {name}=..." for name in missing)
        raise Refused(f"{procedure.name} needs a value for {', '.join(missing)}; pass {flags}")
    return values


def default_values(procedure: Procedure) -> dict[str, str]:
    return {name: value for name, value in procedure.params.items() if value is not None}
