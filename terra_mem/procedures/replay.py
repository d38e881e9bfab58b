"""Run a procedure behind the guard, and record what came of it."""

import os
import signal
import time
from collections.abc import Collection, Mapping
from typing import Any

from terra_mem.commands.process_group import signal_group
from terra_mem.commands.runner import ProcessResult, run_process
from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.procedures.fingerprint import fingerprint
from terra_mem.procedures.guard_checks import CheckedPart, bind_parameters
from terra_mem.procedures.health import Health, health_from_runs
from terra_mem.procedures.required import is_required
from terra_mem.procedures.run_failure import failure_details
from terra_mem.procedures.secret_handling import USE_A_PARAMETER, mask_secret_values, redacted_parts
from terra_mem.procedures.step_approval import (
    ReplayConsole,
    ReplayStopped,
    StepApproval,
    blocked_error,
    confirm_or_stop,
)
from terra_mem.store.procedures import DEFAULT_TIMEOUT, Procedure, ProcedureCommand, step_directory
from terra_mem.store.runs import SUCCESS_OUTCOMES, Run, log_run, new_run, read_runs

REPLAYING = "TERRA_MEM_REPLAYING"  # the procedures that a step is running inside


class Replay:
    """One replay. After `run` or `dry_run`, its attributes say what happened."""

    def __init__(
        self,
        memory: Memory,
        procedure: Procedure,
        given: Mapping[str, str],
        console: ReplayConsole,
        allowed_steps: Collection[int] = (),
    ) -> None:
        self.memory, self.procedure, self.console = memory, procedure, console
        self.outcome = self.reason = self.rollback = ""
        self.statuses = ["not_run"] * len(procedure.steps)
        self.interrupted = self.timed_out = False
        self.last_run: Run | None = None
        self._deadline = 0.0  # only an unattended run has one
        runs = read_runs(memory.project, procedure)
        self.health = health_from_runs(procedure, runs)
        self.approval = StepApproval(memory, procedure, runs, console, allowed_steps)
        self._given, self._allowed_steps = given, allowed_steps
        self._values: dict[str, str] = {}
        self._env = dict(os.environ)
        self._destructive: list[str] = []
        self._background: list[int] = []
        self._details: dict[str, Any] = {}

    @property
    def ok(self) -> bool:
        return self.outcome in (*SUCCESS_OUTCOMES, "dry_run")

    def dry_run(self) -> "Replay":
        """Say what a replay would do. Nothing is run, asked or recorded."""
        try:
            self._prepare()
            self.statuses = ["would_run" if s == "not_run" else s for s in self.statuses]
            self._check_all(is_dry_run=True)
            self.outcome = "dry_run"
        except ReplayStopped as stop:
            self._stopped(stop)
        return self

    def run_unattended(self, seconds: float, session: str) -> "Replay":
        """For a hook. Running out of time cancels it, and nothing that it started is left."""
        self._deadline = time.monotonic() + seconds
        self._details["session"] = session
        return self.run()

    def run(self) -> "Replay":
        started = time.monotonic()
        try:
            self._prepare()
            self._require_approval()
            for checked in self._check_all():
                self.approval.authorise(checked)
            self.approval.begin()
            self._details |= fingerprint(
                self.memory.project, self.procedure, self._env, versions=not self._deadline
            )
            for part in self._planned():
                self._run_part(part)
            self.outcome = "partial" if "skipped" in self.statuses else "success"
        except ReplayStopped as stop:
            self._stopped(stop)
        except KeyboardInterrupt:
            self.interrupted = True
            self._stopped(ReplayStopped("cancelled", "it was interrupted"))
        if self.interrupted or self.timed_out or self._deadline:
            for group in self._background:
                signal_group(group, signal.SIGKILL)
        self._record(round(time.monotonic() - started, 2))
        return self

    def offer_rollback(self) -> None:
        """After a failure. Whatever comes of it, the run stays a failure."""
        part = self.procedure.parts[-1] if self.procedure.rollback else None
        if not part or self.outcome != "failed":
            return
        self.console.note(f"To roll back: {part.command}")
        if self.approval.is_blocked(self.approval.check(part, self._env)):
            self.rollback = "blocked"
            self.console.note("The guard blocks the rollback, so it was not run.")
        elif self.console.answer("Run the rollback?"):
            ended = self._execute(part)
            self.rollback = "success" if ended.ok else "failed"
            self.console.note(
                "Rolled back." if ended.ok else f"The rollback {_describe_exit(part, ended)}."
            )
        else:
            self.rollback = "not_run"
            self.console.note("The rollback was not run.")

    def _prepare(self) -> None:
        procedure, name = self.procedure, self.procedure.name
        outer = os.environ.get(REPLAYING, "").split()
        if name in outer:
            raise ReplayStopped("refused", f"{name} would replay itself without end")
        if not self.health.enabled:
            raise ReplayStopped("refused", _why_disabled(name, self.health))
        if not procedure.steps:
            raise ReplayStopped(
                "refused", f"it has no steps; use `terra-mem procedure add-step {name} CMD`"
            )
        if cut := redacted_parts(procedure):
            raise ReplayStopped(
                "refused", f"a secret was cut out of {cut[0].label}; {USE_A_PARAMETER}"
            )
        try:
            self._values = bind_parameters(procedure, self._given)
        except Refused as error:
            raise ReplayStopped("refused", str(error)) from None
        self._env |= self._values | {REPLAYING: " ".join([*outer, name])}
        for number, step in enumerate(procedure.steps, 1):
            if step.privileged and number not in self._allowed_steps:
                self.statuses[number - 1] = "skipped"
        if set(self.statuses) == {"skipped"}:
            raise ReplayStopped(
                "refused", "every step is privileged; a person runs one with --allow-step N"
            )

    def _require_approval(self) -> None:
        if library.is_approved(self.memory.project, self.procedure):
            return
        self.console.note("This procedure is new to this clone, or was changed outside terra-mem:")
        self.console.present(self.procedure)
        way_out = (
            "it is not approved; a person reads it, then passes --yes or runs `terra-mem trust`"
        )
        confirm_or_stop(self.console, "Approve it and run it?", ReplayStopped("refused", way_out))
        try:
            library.approve(self.memory.project, self.procedure)
        except Refused as error:
            self.console.note(f"The approval holds for this run only: {error}")

    def _planned(self) -> list[ProcedureCommand]:
        skipped = {n for n, status in enumerate(self.statuses, 1) if status == "skipped"}
        parts = self.procedure.parts
        return [part for part in parts if part.stage != "rollback" and part.number not in skipped]

    def _check_all(self, *, is_dry_run: bool = False) -> list[CheckedPart]:
        """Stops at a block only after all of them were shown, and before any question."""
        found = [self.approval.check(part, self._env) for part in self._planned()]
        stopped = []
        for checked in found:
            need = self.approval.need(checked)
            if need == "allow" and not self.approval.is_granted(checked):
                stopped.append(checked)
                self._set_status(checked.part, "blocked")
            elif need == "confirm" and is_dry_run:
                self._set_status(checked.part, "would_ask")
        if stopped:
            raise blocked_error(stopped[0])
        return found

    def _run_part(self, part: ProcedureCommand) -> None:
        """Check it again, since earlier steps change what a command would destroy."""
        self.approval.authorise(checked := self.approval.check(part, self._env))
        if checked.blocks:
            self._destructive.append(checked.key)
        ended = self._execute(part)
        if self.interrupted:
            raise ReplayStopped("cancelled", f"{part.label} was interrupted", part)
        if ended.status == "timeout" and 0 < self._deadline <= time.monotonic():
            raise ReplayStopped("cancelled", f"the time ran out in {part.label}", part)
        if not ended.ok:
            self._details |= failure_details(part, ended.exit_code, ended.tail, self._values)
            if ended.status == "timeout":
                self._details["cause"] = _describe_exit(part, ended)
                self._set_status(part, "timeout")
            outcome = "precondition_failed" if part.stage == "pre" else "failed"
            raise ReplayStopped(outcome, f"{part.label} {_describe_exit(part, ended)}", part)
        if part.stage == "command":
            self._set_status(part, "success")

    def _execute(self, part: ProcedureCommand) -> ProcessResult:
        self.console.starting(part)
        directory = step_directory(self.memory.project, part.step)
        timeout = part.step.timeout or DEFAULT_TIMEOUT
        if self._deadline:
            timeout = min(timeout, max(self._deadline - time.monotonic(), 0.001))
        ended = run_process(
            part.command,
            directory,
            env=self._env | {"PWD": directory},
            timeout=timeout,
            stdin=None if self.console.at_terminal else "",
            out=self.console.output,
            leave_background=True,
            unattended=bool(self._deadline),
        )
        if ended.status == "unstarted":
            self.console.output(ended.tail.encode(errors="replace"))
        self.interrupted |= ended.status == "interrupted"
        self.timed_out |= ended.status == "timeout"
        self._background += [ended.background] if ended.background else []
        return ended

    def _set_status(self, part: ProcedureCommand, status: str) -> None:
        if part.number and self.statuses[part.number - 1] not in ("timeout", "blocked"):
            self.statuses[part.number - 1] = status

    def _stopped(self, stop: ReplayStopped) -> None:
        self.outcome, self.reason = stop.outcome, stop.reason
        if stop.part:
            self._set_status(stop.part, stop.outcome)

    def _record(self, seconds: float) -> None:
        if self.outcome == "refused":
            return
        details = {"seconds": seconds, "params": mask_secret_values(self._values), **self._details}
        details["check"] = self.procedure.check or is_required(self.memory, self.procedure.name)
        run = new_run(self.procedure, self.outcome, "replay", allowed=self._destructive, **details)
        self.last_run = run
        try:
            log_run(self.memory.project, self.procedure.name, run)
        except Refused as error:
            self.console.note(f"This run was not recorded: {error}")
        self.health = health_from_runs(
            self.procedure, read_runs(self.memory.project, self.procedure)
        )


def _describe_exit(part: ProcedureCommand, ended: ProcessResult) -> str:
    if ended.status == "timeout":
        return f"timed out after {part.step.timeout or DEFAULT_TIMEOUT:g} s"
    return f"exited with {ended.exit_code}"


def _why_disabled(name: str, health: Health) -> str:
    if not health.auto_disabled:
        return f"it is disabled; `terra-mem procedure enable {name}` turns it on"
    return (
        f"it is disabled, as {health.runs - health.successes} of its last {health.runs} runs"
        f" failed; see `terra-mem procedure why {name}`, then edit, refine or enable it"
    )
