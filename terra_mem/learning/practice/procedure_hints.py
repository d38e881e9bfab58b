"""Tell an agent, once a session, of the procedure that it is asked for or has started on."""

import re

from terra_mem.learning.events import Event, memory_line
from terra_mem.learning.practice.by_hand import actions_of, progress
from terra_mem.matching.words import command_words, counted, one_line
from terra_mem.procedures.shapes import Shape, shapes
from terra_mem.recall.memory import Memory
from terra_mem.store.marks import Marks

MOST_AT_ONCE = 2
_TOLD = "told of procedure"


def for_command(memory: Memory, marks: Marks, event: Event) -> list[str]:
    if not (known := _untold(memory, marks)):
        return []
    words = set(command_words(event.text))
    started = [s for s in known if s.may_be_in(words) and _starts(memory, marks, s, event)]
    return _lines(memory, marks, started, f"`{one_line(event.text, 60)}` is part of")


def for_prompt(memory: Memory, marks: Marks, event: Event) -> list[str]:
    if not (known := _untold(memory, marks)):
        return []
    from terra_mem.matching.asking import asks_for

    asked = [shape for shape in known if asks_for(event.text, shape.name, shape.title)]
    asked.sort(key=lambda shape: -len(re.split(r"[-_.]", shape.name)))  # the most exact first
    return _lines(memory, marks, asked, "This may be a job for")


def _untold(memory: Memory, marks: Marks) -> list[Shape]:
    return [shape for shape in shapes(memory) if not marks.get(_TOLD, shape.name)]


def _starts(memory: Memory, marks: Marks, shape: Shape, event: Event) -> bool:
    """An everyday step, such as `git pull`, is a sign only after the steps before it."""
    expected = progress(marks, shape)["next"]
    for index, _, _ in shape.steps_in(actions_of(memory, event), expected):
        if not shape.steps[index].everyday or len(shape.steps) == 1 or 0 < index == expected:
            return True
        expected = index + 1 if index in (0, expected) else expected
    return False


def _lines(memory: Memory, marks: Marks, matched: list[Shape], lead: str) -> list[str]:
    if not matched:
        return []
    from terra_mem.procedures.catalogue import entries

    by_name = {entry.name: entry for entry in entries(memory)}
    lines: list[str] = []
    for shape in matched:
        if (entry := by_name.get(shape.name)) is None:
            continue
        name = f'{entry.name} ("{one_line(entry.title, 70)}")' if entry.title else entry.name
        if entry.enabled and entry.ready and entry.status == "healthy":
            text = (
                f"the recorded procedure {name}, which worked in {entry.successes} of its last"
                f" {entry.runs} runs. `{entry.replay_command}` runs its"
                f" {counted(len(shape.steps), 'step')} and their checks."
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
        if len(lines) < MOST_AT_ONCE and marks.first_time(_TOLD, entry.name):
            lines.append(
                memory_line(entry.name, f"{lead} {text}".replace("[terra-mem", "(terra-mem"))
            )
    return lines
