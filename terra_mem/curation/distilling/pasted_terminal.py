"""Read a terminal session that was pasted into a ticket. It has no exit codes, only its words."""

import re

from terra_mem.commands.parse import parse
from terra_mem.commands.purpose import is_read_only
from terra_mem.text.failure_reports import find_reported_failure
from terra_mem.text.words import code_block

MAX_COMMANDS = 50


def find_failure_and_fix(code: str) -> tuple[str, str]:
    """As fences: the first failure, and what was run before the same command passed."""
    unprompted, *pieces = re.split(r"(?m)^[ \t]*\$ (.*)\n?", code)
    ran = list(zip(map(str.strip, pieces[::2]), pieces[1::2], strict=True))[:MAX_COMMANDS]
    first = next((n for n, (_, output) in enumerate(ran) if find_reported_failure(output)), None)
    if first is None:
        return _fence(unprompted) if find_reported_failure(unprompted) else "", ""
    failed, error = ran[first]
    fault, steps = _fence(f"$ {failed}\n{error}"), list[str]()
    for command, output in ran[first + 1 :]:
        if find_reported_failure(output):
            steps = [] if command == failed else steps  # what was tried so far did not help
        elif command == failed:
            return fault, _fence("\n".join(steps))
        elif not all(map(is_read_only, parse(command).invocations)):
            steps.append(command)
    return fault, ""


def _fence(text: str) -> str:
    return code_block(text.strip()) if text else ""
