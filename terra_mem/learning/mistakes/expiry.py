"""Drop the drafts of failures that were met once, never solved and never met again."""

from contextlib import suppress

from terra_mem.errors import Refused
from terra_mem.recall import queries
from terra_mem.recall.memory import Memory

KEPT_DAYS = 30
ONE_OFF_TIMES = 2  # a failure and its retry
AT_A_TIME = 20  # so that a session's start stays quick


def expire_drafts(memory: Memory, now: float) -> None:
    if memory.index.behind:  # the evidence that would save a draft may not be indexed yet
        return
    expired = queries.one_off_drafts(
        memory.index, before=now - KEPT_DAYS * 86400, max_times=ONE_OFF_TIMES, limit=AT_A_TIME
    )
    for card in expired:
        from terra_mem.learning.keep import delete

        with suppress(Refused):  # a read-only folder must not cost the briefing
            delete(memory, card)
