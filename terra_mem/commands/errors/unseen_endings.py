"""Whether a line that exited 0 holds a command which could have failed and left no trace."""

import re
from collections.abc import Sequence

from terra_mem.commands.command import Command
from terra_mem.commands.errors.hidden_exit_codes import stderr_file, with_hidden_exit_code
from terra_mem.commands.errors.messages import clip_output
from terra_mem.commands.errors.test_failures import has_sign
from terra_mem.commands.invocation import Invocation
from terra_mem.commands.purpose import is_read_only, is_shell_glue


def has_unseen_ending(command: Command, output: str) -> bool:
    calls, text = command.calls, clip_output(output)
    echoed = {_echoed(call) for call in calls}
    said = "\n".join(line for line in text.split("\n") if line.strip() not in echoed).strip()
    strict = re.search(r"\bset -[a-z]*e", command.text) and "set +e" not in command.text
    for call in with_hidden_exit_code(calls):
        later = calls[calls.index(call) + 1 :]
        if call.separator == "&":
            return True
        if (strict and call.separator == ";") or _is_reported(call, later, text):
            continue
        if _errors_are_lost(call, later, said):
            return True
        if is_shell_glue(call) or is_read_only(call) or has_sign("passed", said):
            continue
        ending = next((c.separator for c in (call, *later) if c.separator not in ("|", "&&")), "")
        if ending == "||" or (not said and "set +e" in command.text):
            return True
    return False


def _errors_are_lost(call: Invocation, later: Sequence[Invocation], said: str) -> bool:
    if log := stderr_file(call):
        shown = log != "/dev/null" and any(log in c.args and is_read_only(c) for c in later)
        return not shown and not (said and call.separator == "|")
    if call.separator != "|" or not later or not call.redirects:
        return False
    reader = later[0]  # of `2>&1 |`
    counts = reader.program == "wc" or (reader.program == "grep" and reader.has_flag("-c"))
    return counts or any(r.writes for r in reader.redirects)


def _is_reported(call: Invocation, later: Sequence[Invocation], text: str) -> bool:
    """Whether the line itself tells that it passed: `; echo $?`, `&& echo ok`, `|| exit 1`."""
    if not later:
        return call.separator == ";"
    after, words = later[0], _echoed(later[0])
    if call.separator == "||":
        heard = bool(text.strip()) or not stderr_file(call)  # a host may have kept no output
        return after.program in ("exit", "return", "false") or (heard and words not in text)
    if call.separator == "&&":
        return bool(words) and words in text
    zero = re.escape(words.replace("$?", "0"))
    return call.separator == ";" and "$?" in words and bool(re.search(rf"(?m)^{zero}$", text))


def _echoed(call: Invocation) -> str:
    return " ".join(call.args) if call.program == "echo" else ""
