"""What a command did that may matter to a later failure of its session."""

import os
import re
from typing import NamedTuple

from terra_mem.commands.errors.cause import Cause
from terra_mem.commands.purpose import may_be_setup
from terra_mem.store.events import Event
from terra_mem.store.session_state import SessionState

_WRITTEN_SCRIPT = r"(?:>|\btee) ?([\w./-]{1,200}\.(?:py|[cm]?[jt]s|rb|sh))\b"


class SideEffects(NamedTuple):
    scripts: list[str]  # the names of those that it wrote
    steps: list[list[str]]  # the set-up that ran well: its text and its directory


def side_effects_of(event: Event, words: set[str], causes: list[Cause]) -> SideEffects:
    written = re.findall(_WRITTEN_SCRIPT, event.text)[:20] if "<<" in event.text else []
    steps = _successful_steps(event, causes) if may_be_setup(words) else []
    return SideEffects([os.path.basename(path) for path in written], steps)


def record_side_effects(marks: SessionState, effects: SideEffects) -> None:
    for name in effects.scripts:
        marks.put("wrote", name)
    for step in effects.steps:
        marks.put("step", str(step_count(marks)), step)


def step_count(marks: SessionState) -> int:
    return len(marks.all("step"))


def _successful_steps(event: Event, causes: list[Cause]) -> list[list[str]]:
    """All of a line that worked, or those before what failed in it."""
    from terra_mem.commands.errors.outcome import has_succeeded
    from terra_mem.commands.layers import source_text
    from terra_mem.commands.parse import parse
    from terra_mem.failures.setup_steps import line_settings, setup_calls, step_records

    calls = parse(event.text, event.cwd).invocations
    if not setup_calls(calls):
        return []
    passing = line_settings(calls)
    if not has_succeeded(event.text, event.exit_code, event.output):
        sources = [source_text(call) for call in calls]
        blamed = causes and causes[0].part in sources
        calls = calls[: sources.index(causes[0].part)] if blamed else ()
    return step_records([step for step in setup_calls(calls) if step not in passing])
