"""Drop what has aged, when a session starts."""

from terra_mem.context import Context
from terra_mem.failures.expiry import expire_drafts
from terra_mem.failures.warning import forget_advice
from terra_mem.findings import Finding
from terra_mem.store import journal
from terra_mem.store.session_state import prune_session_state


def tidy_up(context: Context) -> list[Finding]:
    memory, event = context.memory, context.event
    if not event.agent:
        journal.prune(memory.project)
        prune_session_state(memory.project)
        expire_drafts(memory, event.at)
    if event.source == "compact":
        forget_advice(context.session, event.agent)
    return []
