"""Whether a command really worked, which `| tail` and `|| true` keep its exit code from saying."""

import re

from terra_mem.commands.command import Command
from terra_mem.commands.errors.diagnose import find_cause
from terra_mem.commands.errors.hidden_exit_codes import (
    discards_stderr,
    may_hide_exit_code,
    with_hidden_exit_code,
)
from terra_mem.commands.errors.messages import clip_output
from terra_mem.commands.errors.test_failures import has_failure_signs
from terra_mem.commands.invocation import Invocation
from terra_mem.commands.purpose import is_read_only, is_shell_glue


def has_failed(command: Command, exit_code: int | None, output: str) -> bool:
    """A non-zero exit, or a failure that only the output shows. Red tests and lint count."""
    if exit_code:
        return True
    if not output or (exit_code == 0 and not may_hide_exit_code(command.text)):
        return False
    if has_failure_signs(text := clip_output(output)):
        calls = command.calls
        doubtful = with_hidden_exit_code(calls) if exit_code == 0 else calls
        if any(_could_have_printed(call, text) for call in doubtful):
            return True
    return find_cause(command, exit_code, output) is not None


def has_succeeded(command: Command, exit_code: int | None, output: str) -> bool:
    """Exit 0 with nothing hidden. An unknown exit code, or errors thrown away, prove nothing."""
    if exit_code != 0 or has_failed(command, exit_code, output):
        return False
    if not may_hide_exit_code(command.text):
        return True
    if not output.strip() and re.search(r"\| *(?:e?grep|rg) ", command.text):
        return False  # the filter may have eaten the error
    if "/dev/null" not in command.text:
        return True
    unheard = [call for call in with_hidden_exit_code(command.calls) if discards_stderr(call)]
    return not unheard or (bool(output.strip()) and all(call.separator == "|" for call in unheard))


def _could_have_printed(call: Invocation, text: str) -> bool:
    if is_shell_glue(call):
        return False
    own_complaint = rf"(?:fatal|error|{re.escape(call.program)}): "
    speaks = call.program in ("git", "gh") or text.startswith(f"{call.program}: ")
    return not is_read_only(call) or (speaks and re.match(own_complaint, text) is not None)
