"""Count the steps that a session runs by hand toward their procedure's health.

A session is no replay: it breaks things on purpose and tries again. So its failures count once
at most, and are taken back when it goes on to finish the steps.
"""

import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory
from terra_mem.procedures.shapes import ProcedureShape, load_shapes
from terra_mem.store.events import Event
from terra_mem.store.session_state import SessionState
from terra_mem.text.words import command_words

if TYPE_CHECKING:
    from terra_mem.procedures.actions import Action

LIVE_SECONDS = 120  # an older event is imported, and the files are no longer as it saw them

_NO_PROGRESS = {"next": 0, "stuck": False, "helped": False, "passes": 0}


def track_progress(memory: Memory, marks: SessionState, event: Event) -> None:
    """After each command of a session."""
    if event.exit_code is None or event.status or not (known := load_shapes(memory)):
        return
    words = set(command_words(event.text))
    for shape in known:
        state = progress_of(marks, shape)
        if shape.may_be_in(words) or (state["stuck"] and not state["helped"]):
            with suppress(Refused):  # a run that cannot be logged must not cost the advice
                if (after := _advance(memory, shape, dict(state), event)) != state:
                    marks.put("by hand", f"{shape.name} {shape.version}", after)


def progress_of(marks: SessionState, shape: ProcedureShape) -> dict[str, Any]:
    return marks.get("by hand", f"{shape.name} {shape.version}") or _NO_PROGRESS


def actions_of(memory: Memory, event: Event) -> "list[Action]":
    from terra_mem.procedures.actions import parse_actions

    root = memory.project.root
    return parse_actions(event.text, os.path.realpath(event.cwd) if event.cwd else root, root)


def outcome_of(event: Event) -> bool | None:
    """None when the command did not show whether it worked."""
    from terra_mem.commands.errors.outcome import has_failed, has_succeeded

    if event.status or event.exit_code in (130, 143):
        return None
    if has_succeeded(event.text, event.exit_code, event.output):
        return True
    return False if has_failed(event.text, event.exit_code, event.output) else None


def _advance(
    memory: Memory, shape: ProcedureShape, state: dict[str, Any], event: Event
) -> dict[str, Any]:
    actions = actions_of(memory, event)
    done = shape.steps_in(actions, state["next"])
    covered = {at for _, start, end in done for at in range(start, end)}
    others = [action for at, action in enumerate(actions) if at not in covered]
    worked = outcome_of(event) if done or state["stuck"] else None
    if worked is False and all(action.kind == "look" for action in others):
        return _after_failure(memory, shape, state, event, [index for index, _, _ in done])
    if not worked:
        return state
    state["helped"] |= state["stuck"] and any(a.kind in ("work", "setting") for a in others)
    for index, _, _ in done:
        if index == 0 and state["next"]:
            state |= {"next": 1, "helped": False}  # from the top, and so as a replay would
        elif index == state["next"]:
            state["next"] += 1
        if state["next"] == len(shape.steps):
            outcome = "precondition_failed" if state["helped"] else "success"
            _record_run(memory, shape, event, state["passes"], outcome)
            state = _NO_PROGRESS | {"passes": state["passes"] + 1}
    return state


def _after_failure(
    memory: Memory, shape: ProcedureShape, state: dict[str, Any], event: Event, tried: list[int]
) -> dict[str, Any]:
    in_order = tried and tried[0] in (0, state["next"])
    # A first step alone may have been run for any reason.
    if not in_order or (tried == [0] and len(shape.steps) > 1):
        return state
    number = shape.steps[tried[0]].number if len(tried) == 1 else 0
    _record_run(memory, shape, event, state["passes"], "failed", number)
    return state | {"next": tried[0], "stuck": True}


def _record_run(
    memory: Memory, shape: ProcedureShape, event: Event, passes: int, outcome: str, number: int = 0
) -> None:
    """A later record with the same id replaces an earlier one."""
    from terra_mem.procedures import library
    from terra_mem.procedures.fingerprint import fingerprint
    from terra_mem.procedures.guard_checks import default_values
    from terra_mem.procedures.run_failure import failure_details
    from terra_mem.store.procedures import ProcedureCommand, Step
    from terra_mem.store.runs import log_run, new_run
    from terra_mem.store.trust import content_hash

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
    log_run(project, procedure.name, run._replace(session=event.session))
