"""Runs whose own summary says that they passed, whatever they logged on the way."""

from collections.abc import Sequence

from terra_mem.commands.errors.test_failures import (
    has_failure_signs,
    has_sign,
    has_test_failures,
    last_line_with,
)
from terra_mem.commands.invocation import Invocation
from terra_mem.commands.purpose import is_read_only, is_shell_glue


def after_green_summary(text: str) -> str | None:
    """What follows the summary of a run that passed. None if the output shows no such run."""
    if (at := last_line_with("passed", text)) is None:
        return None
    rest = "\n".join(text.split("\n")[at + 1 :])
    red = has_failure_signs(rest) or has_test_failures(text) or has_sign("verdict", text)
    return None if red else rest


def has_one_worker(calls: Sequence[Invocation]) -> bool:
    """Whether a summary must speak for all of these commands."""
    return sum(not (is_shell_glue(c) or is_read_only(c) or c.remote) for c in calls) == 1
