"""Tell the scripts that an agent wrote for one occasion from the project's own."""

import os
import re
from collections.abc import Sequence

from terra_mem.learning.events import Event
from terra_mem.matching.causes.jobs import interpreter, job
from terra_mem.shell.invocation import Invocation

_WRITTEN = r"(?:>|\btee) ?([\w./-]{1,200}\.(?:py|[cm]?[jt]s|rb|sh|go))\b"
_NAMED_SO = r"(?:repro|debug|scratch|te?mp)\w*\.\w+$"
_ELSEWHERE = ("/tmp/", "/private/", "/var/folders/", "/dev/stdin")


def scripts_written(events: Sequence[Event]) -> set[str]:
    commands = (event.text for event in events if event.kind == "finished")
    return {os.path.basename(name) for text in commands for name in re.findall(_WRITTEN, text)}


def is_scratch(call: Invocation, written: set[str]) -> bool:
    inner = job(call)
    if interpreter(inner.program) and (
        inner.has_flag("-c", "-e") or inner.args[:1] in ((), ("-",))
    ):
        return True
    if inner.program in written or re.match(_NAMED_SO, inner.program):
        return True
    runs_a_file = interpreter(call.program) or call.args[:1] == ("run",)
    files = (call.typed, *(call.positionals()[:3] if runs_a_file else ()))
    return any(word.startswith(_ELSEWHERE) or os.path.basename(word) in written for word in files)
