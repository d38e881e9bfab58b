"""Count the steps that a session runs by hand toward their procedure's health.

A session is no replay: it breaks things on purpose and tries again. So its failures count once
at most, and are taken back when it goes on to finish the steps.
"""

import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from terra_mem.errors import Refused
from terra_mem.learning.events import Event
from terra_mem.matching.words import command_words
from terra_mem.procedures.shapes import Shape, shapes
from terra_mem.recall.memory import Memory
from terra_mem.store.marks import Marks

if TYPE_CHECKING:
    from terra_mem.procedures.actions import Action

LIVE_SECONDS = 120  # an older event is imported, and the files are no longer as it saw them

_FRESH = {"next": 0, "stuck": False, "helped": False, "passes": 0}


def follow(memory: Memory, marks: Marks, event: Event) -> None:
    """After each command of a session."""
    if event.exit_code is None or event.status or not (known := shapes(memory)):
        return
    words = set(command_words(event.text))
    for shape in known:
        state = progress(marks, shape)
        if shape.may_be_in(words) or (state["stuck"] and not state["helped"]):
            with suppress(Refused):  # a run that cannot be logged must not cost the advice
                if (after := _advanced(memory, shape, dict(state), event)) != state:
                    marks.put("by hand", f"{shape.name} {shape.version}", after)


def progress(marks: Marks, shape: Shape) -> dict[str, Any]:
    return marks.get("by hand", f"{shape.name} {shape.version}") or _FRESH


def actions_of(memory: Memory, event: Event) -> "list[Action]":
    from terra_mem.procedures.actions import actions_in

    root = memory.project.root
    return actions_in(event.text, os.path.realpath(event.cwd) if event.cwd else root, root)


def outcome_of(event: Event) -> bool | None:
    """None when the command did not show whether it worked."""
    from terra_mem.matching.causes.outcome import failed, succeeded

    if event.status or event.exit_code in (130, 143):
        return None
    if succeeded(event.text, event.exit_code, event.output):
        return True
    return False if failed(event.text, event.exit_code, event.output) else None


def _advanced(memory: Memory, shape: Shape, state: dict[str, Any], event: Event) -> dict[str, Any]:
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
            _record(memory, shape, event, state["passes"], outcome)
            state = _FRESH | {"passes": state["passes"] + 1}
    return state


def _after_failure(
    memory: Memory, shape: Shape, state: dict[str, Any], event: Event, tried: list[int]
) -> dict[str, Any]:
    in_order = tried and tried[0] in (0, state["next"])
    # A first step alone may have been run for any reason.
    if not in_order or (tried == [0] and len(shape.steps) > 1):
        return state
    number = shape.steps[tried[0]].number if len(tried) == 1 else 0
    _record(memory, shape, event, state["passes"], "failed", number)
    return state | {"next": tried[0], "stuck": True}


def _record(
    memory: Memory, shape: Shape, event: Event, passes: int, outcome: str, number: int = 0
) -> None:
    """A later record with the same id replaces an earlier one."""
    from terra_mem.procedures import library
    from terra_mem.procedures.failure import failure_details
    from terra_mem.procedures.fingerprint import fingerprint
    from terra_mem.procedures.vetting import defaults
    from terra_mem.store.procedures import Part, Step
    from terra_mem.store.runs import log_run, new_run
    from terra_mem.store.trust import content_hash

    project, procedure = memory.project, library.find(memory.project, shape.name)
    details: dict[str, Any] = {}
    if time.time() - event.at < LIVE_SECONDS:
        details = fingerprint(project, procedure, defaults(procedure), versions=False)
    if outcome == "failed":
        part = Part(number, "command" if number else "", event.text, Step(event.text))
        details |= failure_details(part, event.exit_code or 0, event.output, {})
    elif outcome == "success" and any(step.privileged for step in procedure.steps):
        outcome = "partial"
    run_id = content_hash(f"{event.session} {procedure.id} {shape.version} {passes}")[:16]
    run = new_run(procedure, outcome, "session", id=run_id, at=event.at, **details)
    log_run(project, procedure.name, run._replace(session=event.session))
