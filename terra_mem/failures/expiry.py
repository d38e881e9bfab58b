"""Drop the drafts of failures that were met once, never solved and never met again."""

from contextlib import suppress

from terra_mem.errors import Refused
from terra_mem.memory import queries
from terra_mem.memory.card_writes import delete_card
from terra_mem.memory.memory import Memory

KEPT_DAYS = 30
ONE_OFF_TIMES = 2  # a failure and its retry
MAX_EXPIRED_AT_ONCE = 20  # so that a session's start stays quick


def expire_drafts(memory: Memory, now: float) -> None:
    if memory.index.is_behind:  # the evidence that would save a draft may not be indexed yet
        return
    expired = queries.one_off_drafts(
        memory.index,
        before=now - KEPT_DAYS * 86400,
        max_times=ONE_OFF_TIMES,
        limit=MAX_EXPIRED_AT_ONCE,
    )
    for card in expired:
        with suppress(Refused):  # a read-only folder must not cost the briefing
            delete_card(memory, card)
