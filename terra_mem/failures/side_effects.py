"""What a command did that may matter to a later failure of its session."""

import os
import re
from typing import NamedTuple

from terra_mem.commands.command import Command
from terra_mem.commands.errors.cause import Cause
from terra_mem.commands.tools import may_be_setup
from terra_mem.store.events import Event
from terra_mem.store.session_state import SessionState
from terra_mem.text.words import lookup_words

_WRITTEN_SCRIPT = r"(?:>|\btee) ?([\w./-]{1,200}\.(?:py|[cm]?[jt]s|rb|sh))\b"


class SideEffects(NamedTuple):
    scripts: list[str]  # the names of those that it wrote
    steps: list[list[str]]  # the set-up that ran well: its text and its directory


def side_effects_of(event: Event, command: Command, causes: list[Cause]) -> SideEffects:
    written = re.findall(_WRITTEN_SCRIPT, event.text)[:20] if "<<" in event.text else []
    steps = []
    if may_be_setup(lookup_words(event.text)):
        from terra_mem.failures.setup_steps import successful_steps

        steps = successful_steps(event, command, causes)
    return SideEffects([os.path.basename(path) for path in written], steps)


def record_side_effects(session: SessionState, effects: SideEffects) -> None:
    for name in effects.scripts:
        session.scripts_written.add(name)
    for step in effects.steps:
        session.setup_steps.set(str(len(session.setup_steps)), step)
