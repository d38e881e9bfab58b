"""Tell an agent, once a session, of the procedure that it is asked for or has started on."""

import re

from terra_mem.context import Context
from terra_mem.findings import Finding, advice
from terra_mem.procedures.catalogue import procedure_summaries
from terra_mem.procedures.manual_runs import actions_of
from terra_mem.procedures.requests import is_request_for
from terra_mem.procedures.shapes import ProcedureShape
from terra_mem.store.events import memory_line
from terra_mem.text.words import one_line, pluralise

MAX_HINTS = 2


def for_command(context: Context, shapes: list[ProcedureShape]) -> list[Finding]:
    started = [shape for shape in shapes if _starts_procedure(context, shape)]
    return _hints(context, started, f"`{one_line(context.command.text, 60)}` is part of")


def for_prompt(context: Context, shapes: list[ProcedureShape]) -> list[Finding]:
    asked = [s for s in shapes if is_request_for(context.event.text, s.name, s.title)]
    asked.sort(key=lambda shape: -len(re.split(r"[-_.]", shape.name)))  # the most exact first
    return _hints(context, asked, "This may be a job for")


def _starts_procedure(context: Context, shape: ProcedureShape) -> bool:
    """An everyday step, such as `git pull`, is a sign only after the steps before it."""
    expected = shape.progress_in(context.session)["next"]
    for index, _, _ in shape.steps_in(actions_of(context.memory, context.event), expected):
        if not shape.steps[index].is_everyday or len(shape.steps) == 1 or 0 < index == expected:
            return True
        expected = index + 1 if index in (0, expected) else expected
    return False


def _hints(context: Context, matched: list[ProcedureShape], lead: str) -> list[Finding]:
    if not matched:
        return []
    by_name = {entry.name: entry for entry in procedure_summaries(context.memory)}
    hints = []
    for shape in matched:
        if (entry := by_name.get(shape.name)) is None:
            continue
        name = f'{entry.name} ("{one_line(entry.title, 70)}")' if entry.title else entry.name
        if entry.enabled and entry.ready and entry.status == "healthy":
            text = (
                f"the recorded procedure {name}, which worked in {entry.successes} of its last"
                f" {entry.runs} runs. `{entry.replay_command}` runs its"
                f" {pluralise(len(shape.steps), 'step')} and their checks."
            )
        elif entry.auto_disabled:
            text = (
                f"the recorded procedure {name}, but that is disabled: it failed in"
                f" {entry.runs - entry.successes} of its last {entry.runs} runs."
                f" `terra-mem procedure why {entry.name}` says what changed."
            )
        elif not entry.enabled:
            text = f"the recorded procedure {name}, but a person has disabled that."
        else:
            continue
        line = memory_line(entry.name, f"{lead} {text}".replace("[terra-mem", "(terra-mem"))
        hints.append(advice(line, (context.session.hinted, entry.name, True), "procedure"))
    return hints[:MAX_HINTS]
