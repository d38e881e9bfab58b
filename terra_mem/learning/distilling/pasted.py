"""Read a terminal session that was pasted into a ticket. It has no exit codes, only its words."""

import re

from terra_mem.matching.causes.roles import only_looks
from terra_mem.matching.faults import fault_in
from terra_mem.matching.words import fenced
from terra_mem.shell.parse import parse

MAX_COMMANDS = 50


def fault_and_fix(code: str) -> tuple[str, str]:
    """As fences: the first failure, and what was run before the same command passed."""
    unprompted, *pieces = re.split(r"(?m)^[ \t]*\$ (.*)\n?", code)
    ran = list(zip(map(str.strip, pieces[::2]), pieces[1::2], strict=True))[:MAX_COMMANDS]
    first = next((n for n, (_, output) in enumerate(ran) if fault_in(output)), None)
    if first is None:
        return _fence(unprompted) if fault_in(unprompted) else "", ""
    failed, error = ran[first]
    fault, steps = _fence(f"$ {failed}\n{error}"), list[str]()
    for command, output in ran[first + 1 :]:
        if fault_in(output):
            steps = [] if command == failed else steps  # what was tried so far did not help
        elif command == failed:
            return fault, _fence("\n".join(steps))
        elif not all(map(only_looks, parse(command).invocations)):
            steps.append(command)
    return fault, ""


def _fence(text: str) -> str:
    return fenced(text.strip()) if text else ""
