"""Whether a command really worked, which `| tail` and `|| true` keep its exit code from saying."""

import re
from itertools import takewhile

from terra_mem.commands.command import Command
from terra_mem.commands.errors.diagnose import find_cause
from terra_mem.commands.errors.green_runs import after_green_summary, has_one_worker
from terra_mem.commands.errors.hidden_exit_codes import (
    may_hide_exit_code,
    with_hidden_exit_code,
)
from terra_mem.commands.errors.messages import clip_output
from terra_mem.commands.errors.test_failures import has_failure_signs, has_sign, has_test_failures
from terra_mem.commands.errors.tracebacks import is_own_crash
from terra_mem.commands.errors.unseen_endings import has_unseen_ending
from terra_mem.commands.invocation import Invocation
from terra_mem.commands.purpose import is_read_only, is_shell_glue, is_test_or_lint

_MAY_GO_UNSEEN = r"\|\||>(?!&)|(?<![&>|])&(?![&>])|set \+e|\| *wc |grep -\w*c"
# Their exit code 1 means "no".
_ANSWERING = (
    "grep",
    "egrep",
    "rg",
    "pgrep",
    "lsof",
    "diff",
    "cmp",
    "test",
    "[",
    "[[",
    "which",
    "type",
    "command",
)
_ABSENT = (
    r"No such file|not found|: no \S+ in \(|[IN](?:s|ot) a directory|does not exist|exists on disk"
)


def has_failed(command: Command, exit_code: int | None, output: str) -> bool:
    """A non-zero exit, or a failure that only the output shows. Red tests and lint count."""
    if exit_code:
        return True
    if not output or (exit_code == 0 and not may_hide_exit_code(command.text)):
        return False
    if has_failure_signs(text := clip_output(output)):
        calls = command.calls
        doubtful = with_hidden_exit_code(calls) if exit_code == 0 else calls
        green = has_one_worker(calls) and after_green_summary(text) is not None
        if not green and any(_could_have_printed(call, text) for call in doubtful):
            return True
    return find_cause(command, exit_code, output) is not None


def has_succeeded(command: Command, exit_code: int | None, output: str) -> bool:
    """Exit 0 with nothing hidden. An unknown exit code, or errors thrown away, prove nothing."""
    if exit_code != 0 or has_failed(command, exit_code, output):
        return False
    if not may_hide_exit_code(command.text):
        return True
    if not output.strip() and re.search(r"\| *(?:e?grep|rg|awk|sed|head -\w? ?0)\b", command.text):
        return False  # the filter may have eaten the error
    return not re.search(_MAY_GO_UNSEEN, command.text) or not has_unseen_ending(command, output)


def is_ordinary_failure(command: Command, exit_code: int | None, output: str) -> bool:
    """Whether a failure is a verdict on the code or data, and no lesson on how to run things."""
    if not has_failed(command, exit_code, output) or find_cause(command, exit_code, output):
        return False
    text = clip_output(output)
    if has_sign("verdict", text):
        return True
    if has_sign("not_run", text):
        return False
    return has_test_failures(text) or is_own_crash(text) or _found_nothing(command, exit_code, text)


def _found_nothing(command: Command, exit_code: int | None, text: str) -> bool:
    """Whether a command that only looks or compares has answered no."""
    calls = [call for call in command.calls if call.program and not call.via]
    looking = [call for call in calls if is_read_only(call) and call.program != "cd"]
    names = {call.program for call in looking}
    complaints = [
        line
        for line in text.split("\n")
        if line.partition(": ")[0].rpartition("/")[2] in (*names, "fatal", "error", "ugrep")
    ]
    if complaints:
        absent = all(re.search(_ABSENT, line) for line in complaints)
        return absent and bool(looking) and not complaints[0].startswith("error: ")
    if exit_code != 1 or not calls:
        return False
    # Any command of the last `&&` chain may have ended the line.
    chain = [calls[-1], *takewhile(lambda call: call.separator == "&&", reversed(calls[:-1]))]
    if not any(call.program in _ANSWERING or "diff" in call.args[:1] for call in chain):
        return not text.strip() and all(is_read_only(c) or is_test_or_lint(c) for c in chain)
    only_looks = all(is_read_only(call) or is_shell_glue(call) for call in calls)
    return only_looks or not has_failure_signs(text)


def _could_have_printed(call: Invocation, text: str) -> bool:
    if is_shell_glue(call):
        return False
    own_complaint = rf"(?:fatal|error|{re.escape(call.program)}): "
    speaks = call.program in ("git", "gh") or text.startswith(f"{call.program}: ")
    return not is_read_only(call) or (speaks and re.match(own_complaint, text) is not None)
