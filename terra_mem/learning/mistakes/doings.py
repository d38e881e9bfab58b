"""What a command did that may matter to a later failure of its session."""

import os
import re
from typing import NamedTuple

from terra_mem.learning.events import Event
from terra_mem.matching.causes.cause import Cause
from terra_mem.matching.causes.roles import may_prepare
from terra_mem.store.marks import Marks

_WRITTEN_SCRIPT = r"(?:>|\btee) ?([\w./-]{1,200}\.(?:py|[cm]?[jt]s|rb|sh))\b"


class Doings(NamedTuple):
    scripts: list[str]  # the names of those that it wrote
    steps: list[list[str]]  # the set-up that ran well: its text and its directory


def doings_of(event: Event, words: set[str], causes: list[Cause]) -> Doings:
    written = re.findall(_WRITTEN_SCRIPT, event.text)[:20] if "<<" in event.text else []
    steps = _steps(event, causes) if may_prepare(words) else []
    return Doings([os.path.basename(path) for path in written], steps)


def note(marks: Marks, doings: Doings) -> None:
    for name in doings.scripts:
        marks.put("wrote", name)
    for step in doings.steps:
        marks.put("step", str(step_count(marks)), step)


def step_count(marks: Marks) -> int:
    return len(marks.all("step"))


def _steps(event: Event, causes: list[Cause]) -> list[list[str]]:
    """All of a line that worked, or those before what failed in it."""
    from terra_mem.learning.mistakes.steps import for_this_line, steps_among, worth_noting
    from terra_mem.matching.causes.jobs import source
    from terra_mem.matching.causes.outcome import succeeded
    from terra_mem.shell.parse import parse

    calls = parse(event.text, event.cwd).invocations
    if not steps_among(calls):
        return []
    passing = for_this_line(calls)
    if not succeeded(event.text, event.exit_code, event.output):
        sources = [source(call) for call in calls]
        blamed = causes and causes[0].part in sources
        calls = calls[: sources.index(causes[0].part)] if blamed else ()
    return worth_noting([step for step in steps_among(calls) if step not in passing])
