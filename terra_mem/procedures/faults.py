"""Whose fault a failed run is: the code's, or the procedure's own."""

import os
import re

from terra_mem.commands.checkers import judges_code
from terra_mem.commands.command import Command
from terra_mem.commands.errors.cause import signature_kind
from terra_mem.commands.errors.diagnose import find_cause
from terra_mem.commands.errors.test_failures import has_sign, has_test_failures
from terra_mem.commands.purpose import is_read_only, is_shell_glue
from terra_mem.store.runs import Run

CODE = "code"  # red tests or lint
SETUP = "setup"  # it never got as far as judging: a program or script is missing
TIMEOUT = "timeout"
OTHER = "other"

_COULD_NOT_START = (126, 127)
_SETUP_KINDS = ("script", "subcommand", "flag", "usage", "shell", "setup")
_MISSING = r"(?i)no such file|not found|cannot (?:open|find)"
_NO_MODULE_TO_RUN = r"(?m)^\S*python[\d.]*: No module named"
_LAST_LINES = 30
_LONGEST_LINE = 500


def fault_of(run: Run) -> str:
    """Version 0.2.0 kept no fault, but enough to tell it."""
    if run.cause.startswith("timed out after"):
        return TIMEOUT
    if run.fault:
        return run.fault
    return find_fault(run.command, run.exit_code, run.output or run.cause, run.signature)


def fault_in(command: Command, exit_code: int | None, output: str) -> str:
    """Of a command that failed in a session."""
    cause = find_cause(command, exit_code, output)
    return find_fault(command.text, exit_code or 0, output, cause.signature if cause else "")


def find_fault(text: str, exit_code: int, output: str, signature: str) -> str:
    """`signature` names the cause that the output shows, if it shows one."""
    command, kind = Command(text), signature_kind(signature)
    if exit_code in _COULD_NOT_START:
        return SETUP
    if has_test_failures(output):
        return CODE
    if kind == "program":
        return SETUP
    if has_sign("verdict", output):
        return CODE
    if kind in _SETUP_KINDS or _misses_own_part(command, output):
        return SETUP
    working = [call for call in command.calls if not (is_shell_glue(call) or is_read_only(call))]
    return CODE if working and all(map(judges_code, working)) else OTHER


def _misses_own_part(command: Command, output: str) -> bool:
    """A missing module or file is the code's fault, unless the step itself asks for it."""
    if re.search(_NO_MODULE_TO_RUN, output):
        return True
    named = {os.path.basename(word) for call in command.calls for word in call.args}
    return any(
        os.path.basename(word) in named
        for line in output.splitlines()[-_LAST_LINES:]
        if re.search(_MISSING, line)
        for word in re.findall(r"[\w-]*[./][\w./-]*\w", line[:_LONGEST_LINE])
    )
