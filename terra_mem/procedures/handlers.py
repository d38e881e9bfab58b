"""The handlers about procedures. A command's words rule out nearly all, before it is parsed."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from terra_mem.context import Context
from terra_mem.findings import Finding
from terra_mem.store import rule_keys

if TYPE_CHECKING:
    from terra_mem.procedures.shapes import ProcedureShape


def hint_for_command(context: Context) -> list[Finding]:
    """Tell of the procedure that a proposed command is part of."""
    shapes = [shape for shape in _not_yet_hinted(context) if shape.may_be_in(context.command.words)]
    if not shapes:
        return []
    from terra_mem.procedures import replay_hints

    return replay_hints.for_command(context, shapes)


def hint_for_prompt(context: Context) -> list[Finding]:
    """Tell of the procedure that a prompt asks for."""
    if not (shapes := _not_yet_hinted(context)):
        return []
    from terra_mem.procedures import replay_hints

    return replay_hints.for_prompt(context, shapes)


def follow(context: Context) -> list[Finding]:
    """Count a finished command toward the procedures that the session runs by hand."""
    if shapes := procedures_affected(context):
        from terra_mem.procedures.manual_runs import track_progress

        track_progress(context, shapes)
    return []


def attend_to_checks(context: Context) -> list[Finding]:
    """Run the checks that an event calls for, or note what spares a later run."""
    event, words = context.event, context.command.words
    if not context.hook or (event.kind == "proposed" and words.isdisjoint(("commit", "push"))):
        return []
    if event.kind == "finished" and not ("replay" in words or procedures_affected(context)):
        return []
    if not context.memory.index.has_key(rule_keys.KIND, values=[rule_keys.CHECK]):
        return []
    if event.kind == "finished":
        from terra_mem.checks.own_runs import note_own_run

        note_own_run(context)
        return []
    if event.kind == "stopping" and not context.session.sent_back_this_turn:
        from terra_mem.checks.at_rest import is_at_rest

        if is_at_rest(context):
            return []
    from terra_mem.checks import gate

    if event.kind == "started":
        gate.note_start(context)
        return []
    return gate.at_finish(context) if event.kind == "stopping" else gate.before_command(context)


def procedures_affected(context: Context) -> "list[ProcedureShape]":
    """Those of which a finished command may be a step, or the help that a failed step needed."""
    if context.event.exit_code is None or context.event.status:
        return []
    affected = []
    for shape in _shapes(context):
        progress = shape.progress_in(context.session)
        if shape.may_be_in(context.command.words) or (progress["stuck"] and not progress["helped"]):
            affected.append(shape)
    return affected


def _not_yet_hinted(context: Context) -> "list[ProcedureShape]":
    hinted = context.session.hinted
    return [shape for shape in _shapes(context) if shape.name not in hinted]


def _shapes(context: Context) -> "list[ProcedureShape]":
    folder = context.memory.project.folder("team", "procedures")
    with suppress(OSError):
        if not os.path.isdir(folder) or not os.listdir(folder):  # the usual case
            return []
    from terra_mem.procedures.shapes import load_shapes

    return load_shapes(context.memory)
