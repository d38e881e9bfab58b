"""Signals that go to every process, or to all of a user's."""

import re

from terra_mem.commands.invocation import Invocation, producer_of
from terra_mem.guard.line_changes import pipeline
from terra_mem.guard.rulebook import RuleHit

_USERS = ("-u", "-U", "--user", "--uid", "--euid", "-G", "--group")
_NARROWING = ("-P", "--parent", "-g", "--pgroup", "-s", "--session", "-t", "-F", "--pidfile")
_RESHAPE = ("awk", "cut", "sort", "uniq", "tr", "tail", "sed", "xargs")


def process_hit(call: Invocation) -> RuleHit | None:
    if call.program == "kill" and not {"-0", "-l", "-L"} & set(call.args[:1]):
        # The first argument may be the signal: `kill -1 PID` only hangs up on one process.
        everything = "-1" in call.args[1:] or any(map(_lists_all, map(producer_of, call.args)))
    elif call.program in ("pkill", "killall"):
        everything = "-0" not in call.args and _selects_all(call)
    elif call.program in ("stop-process", "spps"):
        source = call.piped_from
        listed = source and source.program.lower() in ("get-process", "gps", "ps")
        everything = "*" in call.args or bool(source and listed and source.args in ((), ("*",)))
    elif call.program == "taskkill":
        words = " ".join(call.args).lower()
        named = re.search(r"[/-](pid|im) (?!\*(\.\w+|\.\*)?( |$))|(imagename|pid|title) eq", words)
        everything = not named and re.search(r"[/-](im|fi) ", words) is not None
    else:
        return None
    return RuleHit("process.everything") if everything else None


def _selects_all(call: Invocation) -> bool:
    """Of pkill, pgrep and killall."""
    own = call._replace(args=tuple(a for a in call.args if not re.fullmatch(r"-[A-Z]{3,}\d?", a)))
    if call.program != "killall" and own.has_flag(*_NARROWING):
        return False
    names = own.positionals((*_USERS, "-s", "--signal"))
    if not names:
        return own.has_flag(*_USERS)
    inverted = call.program != "killall" and own.has_flag("-v", "--inverse")
    return inverted or any(re.fullmatch(r"[.*+^$/]*", name) for name in names)


def _lists_all(last: Invocation | None) -> bool:
    for call in pipeline(last):
        if call.program == "pgrep":
            return _selects_all(call)
        if call.program == "ps":
            narrowed = call.has_flag("-p", "--pid", "--ppid", "-C", "-g", "-t")
            return not narrowed and bool(call.args)
        picks = call.program in ("awk", "sed") and re.search(r"/|==|~", "".join(call.args))
        drops = call.program == "grep" and call.has_flag("-v")
        if picks or not (drops or call.program in _RESHAPE):
            return False
    return False
