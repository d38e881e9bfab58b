"""Which commands of a line could fail without the line's exit code showing it."""

from collections.abc import Sequence

from terra_mem.commands.invocation import Invocation


def may_hide_exit_code(command: str) -> bool:
    """A quick test, before parsing is worth it."""
    return any(mark in command for mark in ("|", ";", "\n", "$(", "`", "& "))


def with_hidden_exit_code(calls: Sequence[Invocation]) -> list[Invocation]:
    found, broken_later = [], False
    for call in reversed(calls):
        hidden = call.separator in ("|", "||", ";", "&") or call.via == "$()"
        if hidden or (call.separator == "&&" and broken_later):
            found.append(call)
        broken_later = broken_later or call.separator in (";", "||")
    return found[::-1]


def discards_stderr(call: Invocation) -> bool:
    silenced = [r.operator for r in call.redirects if r.target == "/dev/null"]
    merged = any(r.operator == "2>&" for r in call.redirects)
    return any(operator.startswith(("2", "&")) or merged for operator in silenced)
