"""`procedure from-session`."""

import re

import click

from terra_mem.cli.context import open_memory
from terra_mem.cli.output import json_option, print_json, print_line, print_note
from terra_mem.cli.procedure_views import escape_command, print_procedure, procedure_json
from terra_mem.curation.history.session_steps import record_procedure, steps_of_session
from terra_mem.curation.history.sessions import find_session
from terra_mem.store.procedures import Step


@click.command()
@click.argument("session_id", metavar="SESSION")
@click.option("--name", help="The procedure's name; by default it comes from the first prompt.")
@click.option("--steps", "span", metavar="FROM-TO", help="Only these steps, such as 3-12 or 40-.")
@click.option("--dry-run", is_flag=True, help="List the steps with their numbers; record nothing.")
@click.option("--force", is_flag=True, help="Record it even if it is a near copy of another.")
@json_option
def from_session(
    session_id: str, name: str | None, span: str | None, dry_run: bool, force: bool, as_json: bool
) -> None:
    """Make a procedure of the commands that worked in a session.

    Failures, retries and looking around are left out. Where the transcript has no exit codes, the
    steps are marked unverified.

    \b
    Example:
      terra-mem procedure from-session 9f8fa2aa --name set-up
    """
    memory = open_memory()
    session = find_session(memory, session_id)
    steps = steps_of_session(memory, session)
    chosen = {number: steps[number - 1] for number in _parse_span(span or "1-", len(steps))}
    if dry_run:
        _print_steps(chosen, as_json)
        return
    made = record_procedure(memory, session, list(chosen.values()), name or "", force=force)
    for note in made.notes:
        print_note(note)
    if as_json:
        print_json(procedure_json(memory, made.procedure) | {"outcome": made.outcome})
    elif made.outcome == "duplicate":
        print_line(f"already known as {made.procedure.name}")
    else:
        print_line(
            f"Recorded {made.procedure.name}: {memory.project.relative(made.procedure.path)}"
        )
        print_procedure(memory, made.procedure)


def _parse_span(span: str, count: int) -> range:
    if found := re.fullmatch(r"(\d{1,9})(?:-(\d{0,9}))?", span.strip()):
        first = int(found[1])
        last = first if found[2] is None else min(int(found[2] or count), count)
        if 1 <= first <= last <= count:
            return range(first, last + 1)
    raise click.UsageError(f"--steps takes FROM-TO within 1-{count}, not {span!r}.")


def _print_steps(steps: dict[int, Step], as_json: bool) -> None:
    if as_json:
        listed = [{"number": n, "command": s.command, "cwd": s.cwd} for n, s in steps.items()]
        print_json({"outcome": "dry_run", "steps": listed})
        return
    for number, step in steps.items():
        place = f"  (in {step.cwd})" if step.cwd else ""
        print_line(f"{number:>3}. {escape_command(step.command + place)}")
