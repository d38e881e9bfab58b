"""Which commands of a line could fail without the line's exit code showing it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # most hooks need only the quick test
    from terra_mem.commands.invocation import Invocation


def may_hide_exit_code(command: str) -> bool:
    """A quick test, before parsing is worth it."""
    marks = ("|", ";", "\n", "$(", "`", "& ")
    return any(mark in command for mark in marks) or command.endswith("&")


def with_hidden_exit_code(calls: "Sequence[Invocation]") -> "list[Invocation]":
    found, broken_later = [], False
    for call in reversed(calls):
        hidden = call.separator in ("|", "||", ";", "&") or call.via == "$()"
        if hidden or (call.separator == "&&" and broken_later):
            found.append(call)
        broken_later = broken_later or call.separator in (";", "||")
    return found[::-1]


def stderr_file(call: "Invocation") -> str:
    """The file that a command's errors go to, if they go to one."""
    files = {"1": "", "2": ""}
    for redirect in call.redirects:
        if redirect.operator == "2>&":
            files["2"] = files.get(redirect.target, "")
        elif redirect.writes:
            both = "&" in redirect.operator
            streams = "12" if both else redirect.operator.partition(">")[0] or "1"
            files |= dict.fromkeys(streams, redirect.target)
    return files["2"]
