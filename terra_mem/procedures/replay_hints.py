"""Tell an agent, once a session, of the procedure that it is asked for or has started on."""

import re

from terra_mem.memory.memory import Memory
from terra_mem.procedures.manual_runs import actions_of, progress_of
from terra_mem.procedures.shapes import ProcedureShape, load_shapes
from terra_mem.store.events import Event, memory_line
from terra_mem.store.session_state import SessionState
from terra_mem.text.words import command_words, one_line, pluralise

MAX_HINTS = 2
_TOLD = "told of procedure"


def for_command(memory: Memory, marks: SessionState, event: Event) -> list[str]:
    if not (known := _not_yet_hinted(memory, marks)):
        return []
    words = set(command_words(event.text))
    started = [
        s for s in known if s.may_be_in(words) and _starts_procedure(memory, marks, s, event)
    ]
    return _hint_lines(memory, marks, started, f"`{one_line(event.text, 60)}` is part of")


def for_prompt(memory: Memory, marks: SessionState, event: Event) -> list[str]:
    if not (known := _not_yet_hinted(memory, marks)):
        return []
    from terra_mem.procedures.requests import is_request_for

    asked = [shape for shape in known if is_request_for(event.text, shape.name, shape.title)]
    asked.sort(key=lambda shape: -len(re.split(r"[-_.]", shape.name)))  # the most exact first
    return _hint_lines(memory, marks, asked, "This may be a job for")


def _not_yet_hinted(memory: Memory, marks: SessionState) -> list[ProcedureShape]:
    return [shape for shape in load_shapes(memory) if not marks.get(_TOLD, shape.name)]


def _starts_procedure(
    memory: Memory, marks: SessionState, shape: ProcedureShape, event: Event
) -> bool:
    """An everyday step, such as `git pull`, is a sign only after the steps before it."""
    expected = progress_of(marks, shape)["next"]
    for index, _, _ in shape.steps_in(actions_of(memory, event), expected):
        if not shape.steps[index].is_everyday or len(shape.steps) == 1 or 0 < index == expected:
            return True
        expected = index + 1 if index in (0, expected) else expected
    return False


def _hint_lines(
    memory: Memory, marks: SessionState, matched: list[ProcedureShape], lead: str
) -> list[str]:
    if not matched:
        return []
    from terra_mem.procedures.catalogue import procedure_summaries

    by_name = {entry.name: entry for entry in procedure_summaries(memory)}
    lines: list[str] = []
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
        if len(lines) < MAX_HINTS and marks.first_time(_TOLD, entry.name):
            lines.append(
                memory_line(entry.name, f"{lead} {text}".replace("[terra-mem", "(terra-mem"))
            )
    return lines
