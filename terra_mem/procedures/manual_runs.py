"""Count the steps that a session runs by hand toward their procedure's health.

A session is no replay: it breaks things on purpose and tries again. So its failures count once
at most, and are taken back when it goes on to finish the steps.
"""

import os
import time
from contextlib import suppress
from typing import Any

from terra_mem.commands.command import Command
from terra_mem.commands.errors.outcome import has_failed, has_succeeded
from terra_mem.context import Context
from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.procedures.actions import Action, parse_actions
from terra_mem.procedures.fingerprint import fingerprint
from terra_mem.procedures.guard_checks import default_values
from terra_mem.procedures.required import is_required
from terra_mem.procedures.run_failure import failure_details
from terra_mem.procedures.shapes import ProcedureShape
from terra_mem.store.events import Event
from terra_mem.store.procedures import ProcedureCommand, Step
from terra_mem.store.runs import log_run, new_run
from terra_mem.store.session_state import Progress
from terra_mem.store.trust import content_hash

LIVE_SECONDS = 120  # an older event is imported, and the files are no longer as it saw them


def track_progress(context: Context, shapes: list[ProcedureShape]) -> None:
    """Move each of these procedures on by a finished command."""
    for shape in shapes:
        before = shape.progress_in(context.session)
        with suppress(Refused):  # a run that cannot be logged must not cost the advice
            after = _advance(context.memory, shape, before.copy(), context.event)
            if after != before:
                context.session.progress.set(shape.key, after)


def actions_of(memory: Memory, event: Event) -> list[Action]:
    root = memory.project.root
    return parse_actions(event.text, os.path.realpath(event.cwd) if event.cwd else root, root)


def outcome_of(event: Event) -> bool | None:
    """None when the command did not show whether it worked."""
    if event.status or event.exit_code in (130, 143):
        return None
    ending = Command(event.text, event.cwd), event.exit_code, event.output
    if has_succeeded(*ending):
        return True
    return False if has_failed(*ending) else None


def _advance(memory: Memory, shape: ProcedureShape, progress: Progress, event: Event) -> Progress:
    actions = actions_of(memory, event)
    done = shape.steps_in(actions, progress["next"])
    covered = {at for _, start, end in done for at in range(start, end)}
    others = [action for at, action in enumerate(actions) if at not in covered]
    worked = outcome_of(event) if done or progress["stuck"] else None
    if worked is False and all(action.kind == "look" for action in others):
        return _after_failure(memory, shape, progress, event, [index for index, _, _ in done])
    if not worked:
        return progress
    progress["helped"] |= progress["stuck"] and any(a.kind in ("work", "setting") for a in others)
    for index, _, _ in done:
        if index == 0 and progress["next"]:
            progress |= {"next": 1, "helped": False}  # from the top, and so as a replay would
        elif index == progress["next"]:
            progress["next"] += 1
        if progress["next"] == len(shape.steps):
            outcome = "precondition_failed" if progress["helped"] else "success"
            _record_run(memory, shape, event, progress["passes"], outcome)
            progress = Progress(next=0, stuck=False, helped=False, passes=progress["passes"] + 1)
    return progress


def _after_failure(
    memory: Memory, shape: ProcedureShape, progress: Progress, event: Event, tried: list[int]
) -> Progress:
    in_order = tried and tried[0] in (0, progress["next"])
    # A first step alone may have been run for any reason.
    if not in_order or (tried == [0] and len(shape.steps) > 1):
        return progress
    number = shape.steps[tried[0]].number if len(tried) == 1 else 0
    _record_run(memory, shape, event, progress["passes"], "failed", number)
    return progress | {"next": tried[0], "stuck": True}


def _record_run(
    memory: Memory, shape: ProcedureShape, event: Event, passes: int, outcome: str, number: int = 0
) -> None:
    """A later record with the same id replaces an earlier one."""
    project, procedure = memory.project, library.find(memory.project, shape.name)
    details: dict[str, Any] = {}
    if time.time() - event.at < LIVE_SECONDS:
        details = fingerprint(project, procedure, default_values(procedure), versions=False)
    if outcome == "failed":
        part = ProcedureCommand(number, "command" if number else "", event.text, Step(event.text))
        details |= failure_details(part, event.exit_code or 0, event.output, {})
    elif outcome == "success" and any(step.privileged for step in procedure.steps):
        outcome = "partial"
    run_id = content_hash(f"{event.session} {procedure.id} {shape.version} {passes}")[:16]
    run = new_run(procedure, outcome, "session", id=run_id, at=event.at, **details)
    check = procedure.check or is_required(memory, procedure.name)
    log_run(project, procedure.name, run._replace(session=event.session, check=check))
