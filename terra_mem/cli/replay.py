"""`procedure replay`."""

import codecs
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import asdict
from typing import Any, TextIO, cast

import click

from terra_mem.api.replaying import step_results
from terra_mem.cli.context import open_memory
from terra_mem.cli.output import (
    ask_to_confirm,
    is_interactive,
    json_option,
    print_json,
    print_line,
    print_note,
    yes_option,
)
from terra_mem.cli.procedure_repair import explain_auto_disable
from terra_mem.cli.procedure_views import (
    escape_command,
    health_line,
    load_procedure,
    name_argument,
    note_if_unapproved,
    print_procedure,
)
from terra_mem.memory.memory import Memory
from terra_mem.procedures.guard_checks import CheckedPart
from terra_mem.procedures.replay import Replay
from terra_mem.store.files import Json
from terra_mem.store.procedure_file import parse_parameters
from terra_mem.store.procedures import Procedure, ProcedureCommand
from terra_mem.store.runs import COUNTED_OUTCOMES


class _OptionalReader:
    """A stream that drops its text once nobody reads it, so that `| head` stops no replay."""

    def __init__(self, stream: TextIO, gone: type[OSError]) -> None:
        self._stream, self._gone = stream, gone

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except self._gone:
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
        return len(text)


class TerminalOperator:
    """The operator of a replay: the steps' output and our remarks on stderr, and questions."""

    def __init__(self, memory: Memory, *, yes: bool) -> None:
        self.at_terminal = is_interactive()
        self._memory, self._yes = memory, yes
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._mid_line = False

    def note(self, text: str) -> None:
        self.end_line()
        print_note(text)

    def present(self, procedure: Procedure) -> None:
        print_procedure(self._memory, procedure, print_note)

    def show_findings(self, checked: CheckedPart) -> None:
        self.note(f"The guard on {checked.part.label}: {escape_command(checked.part.command)}")
        for finding in checked.findings:
            print_note(f"  {finding.verdict} [{finding.rule}] {finding.message}", fg="yellow")
        if reason := checked.part.step.acknowledged:
            print_note(f"  Acknowledged: {escape_command(reason)}")
        if checked.trust_note:
            print_note(f"  Trust: {checked.trust_note}.")

    def starting(self, part: ProcedureCommand) -> None:
        self.end_line()
        stage = "" if part.stage == "command" else part.stage
        place = f"{part.number or ''} {stage}".strip()
        if part.stage == "command" and part.step.requires:
            print_note(f"[{place}] requires (not checked): {escape_command(part.step.requires)}")
        print_note(f"[{place}] $ {escape_command(part.command)}", bold=True)

    def output(self, data: bytes) -> None:
        sys.stderr.write(self._decoder.decode(data))
        sys.stderr.flush()
        self._mid_line = not data.endswith(b"\n")

    def answer(self, question: str) -> bool | None:
        if not (self._yes or self.at_terminal):
            return None
        try:
            return ask_to_confirm(question, yes=self._yes)
        except click.Abort:
            raise KeyboardInterrupt from None

    def end_line(self) -> None:
        if self._mid_line:
            self.output(b"\n")


@click.command()
@name_argument
@click.option(
    "--dry-run", is_flag=True, help="Say what would happen. Nothing runs, not even checks."
)
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="A parameter's value.")
@yes_option
@click.option(
    "--allow-step",
    "allowed",
    multiple=True,
    type=click.IntRange(1),
    metavar="N",
    help="Run this step though it is blocked or privileged; may be repeated.",
)
@json_option
@click.pass_context
def replay(
    ctx: click.Context,
    name: str,
    dry_run: bool,
    settings: tuple[str, ...],
    yes: bool,
    allowed: tuple[int, ...],
    as_json: bool,
) -> None:
    """Run a procedure behind the guard.

    --yes approves a new or changed procedure, confirms what the guard pauses, and accepts the
    rollback after a failure. It never lets a blocked step run.

    \b
    Example:
      terra-mem procedure replay deploy --set TARGET=staging --dry-run
    """
    memory = open_memory()
    procedure = load_procedure(memory, name)
    if (last := max(allowed, default=0)) > len(procedure.steps):
        ctx.fail(f"--allow-step {last}: {procedure.name} has no step {last}.")
    # Only the result on stdout is worth an error when its disk is full.
    ctx.with_resource(redirect_stdout(cast(TextIO, _OptionalReader(sys.stdout, BrokenPipeError))))
    ctx.with_resource(redirect_stderr(cast(TextIO, _OptionalReader(sys.stderr, OSError))))
    console = TerminalOperator(memory, yes=yes)
    run = Replay(memory, procedure, _parse_settings(ctx, settings), console, allowed)
    was_enabled = run.health.enabled
    if dry_run:
        run.dry_run()
        note_if_unapproved(memory, procedure)
    else:
        run.run()
        console.end_line()
        run.offer_rollback()
    if as_json:
        print_json(_replay_json(run) | {"dry_run": dry_run})
    else:
        _print_steps(run, dry_run)
    _print_outcome(run, dry_run, as_json)
    if was_enabled and run.health.auto_disabled:
        explain_auto_disable(memory, procedure, print_note if as_json else print_line)
    ctx.exit(130 if run.interrupted else 0 if run.ok else 1)


def _parse_settings(ctx: click.Context, settings: tuple[str, ...]) -> dict[str, str]:
    if bare := [setting for setting in settings if "=" not in setting]:
        ctx.fail(f"--set takes NAME=VALUE, not {bare[0]!r}.")
    return {name: value or "" for name, value in parse_parameters(settings).items()}


def _replay_json(run: Replay) -> Json:
    findings = [
        {"step": number, "stage": stage, "rule": f.rule, "verdict": f.verdict, "message": f.message}
        for (number, stage), checked in run.approval.checked.items()
        for f in checked.findings
    ]
    rollback = {"command": run.procedure.rollback, "status": run.rollback}
    return {
        "name": run.procedure.name,
        "outcome": run.outcome,
        "reason": run.reason,
        "steps": [asdict(step) for step in step_results(run)],
        "findings": findings,
        "rollback": rollback if run.rollback else None,
        "health": run.health.summary(),
    }


def _print_steps(run: Replay, dry_run: bool) -> None:
    if run.outcome == "refused" and not dry_run:
        return
    for part in run.procedure.parts:
        if part.stage == "command":
            status = run.statuses[part.number - 1].replace("_", " ")
            print_line(f"{part.number:>3}. {status:<9}  {escape_command(part.command, 18)}")
        elif dry_run:
            place = f"{part.number}." if part.number else ""
            print_line(f"{place:>4} {part.stage:<9}  {escape_command(part.command, 18)}")


def _print_outcome(run: Replay, dry_run: bool, as_json: bool) -> None:
    to = print_note if as_json else print_line
    if skipped := [str(n) for n, status in enumerate(run.statuses, 1) if status == "skipped"]:
        to(f"Skipped as privileged: step {', '.join(skipped)}. A person can pass --allow-step N.")
    outcome = run.outcome.replace("_", " ") + (f": {run.reason}" if run.reason else "")
    if dry_run:
        to(f"Dry run, nothing was run. {f'It would be {outcome}' if run.reason else ''}".strip())
    else:
        (to if run.outcome != "refused" else print_note)(outcome[0].upper() + outcome[1:])
    if run.outcome in COUNTED_OUTCOMES:
        click.echo(health_line(run.procedure, run.health), err=as_json)
