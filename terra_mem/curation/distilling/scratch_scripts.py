"""Tell the scripts that an agent wrote for one occasion from the project's own."""

import os
import re
from collections.abc import Sequence

from terra_mem.commands.invocation import Invocation
from terra_mem.commands.layers import innermost_tool, interpreter_name
from terra_mem.store.events import Event

_WRITTEN = r"(?:>|\btee) ?([\w./-]{1,200}\.(?:py|[cm]?[jt]s|rb|sh|go))\b"
_SCRATCH_NAME = r"(?:repro|debug|scratch|te?mp)\w*\.\w+$"
_TEMPORARY_PATHS = ("/tmp/", "/private/", "/var/folders/", "/dev/stdin")


def scripts_written(events: Sequence[Event]) -> set[str]:
    commands = (event.text for event in events if event.kind == "finished")
    return {os.path.basename(name) for text in commands for name in re.findall(_WRITTEN, text)}


def is_scratch(call: Invocation, written: set[str]) -> bool:
    inner = innermost_tool(call)
    if interpreter_name(inner.program) and (
        inner.has_flag("-c", "-e") or inner.args[:1] in ((), ("-",))
    ):
        return True
    if inner.program in written or re.match(_SCRATCH_NAME, inner.program):
        return True
    runs_a_file = interpreter_name(call.program) or call.args[:1] == ("run",)
    files = (call.typed, *(call.positionals()[:3] if runs_a_file else ()))
    return any(
        word.startswith(_TEMPORARY_PATHS) or os.path.basename(word) in written for word in files
    )
