"""Drop the drafts of failures that were met once, never solved and never met again."""

from contextlib import suppress

from terra_mem.errors import Refused
from terra_mem.recall.memory import Memory

KEPT_DAYS = 30
ONE_OFF_TIMES = 2  # a failure and its retry
AT_A_TIME = 20  # so that a session's start stays quick

_EXPIRED = f"""
scope = 'local' AND status = 'draft' AND type = 'failure_scenario' AND at < ?
AND json_extract(meta, '$.signature') > '' AND json_extract(meta, '$.fix') IS NULL AND (
    SELECT count(DISTINCT session) <= 1 AND total(times) <= {ONE_OFF_TIMES}
        AND coalesce(max(last_at), 0) < ?
    FROM evidence WHERE subject = cards.id AND kind IN ('seen', 'repeated'))
"""


def expire_drafts(memory: Memory, now: float) -> None:
    if memory.index.behind:  # the evidence that would save a draft may not be indexed yet
        return
    for card in memory.index.cards(_EXPIRED, [now - KEPT_DAYS * 86400] * 2, limit=AT_A_TIME):
        from terra_mem.learning.keep import delete

        with suppress(Refused):  # a read-only folder must not cost the briefing
            delete(memory, card)
