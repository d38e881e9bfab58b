"""Warn of a known failure before a command that would meet it."""

from terra_mem.context import Context
from terra_mem.failures.trigger_words import trigger_words
from terra_mem.findings import Finding
from terra_mem.store.session_state import SessionState


def warn(context: Context) -> list[Finding]:
    """The handler for a proposed command. Most get no further than one index lookup."""
    event, advised = context.event, context.session.advised
    if not context.memory.index.has_key("trigger", values=trigger_words(event.text)):
        return []
    from terra_mem.failures import lookup

    candidates = [
        pitfall
        for pitfall in lookup.pitfalls_for_command(context.memory, event.text)
        if not pitfall.quiet and pitfall.advice_key(event.agent) not in advised
    ]
    if not candidates:
        return []
    from terra_mem.failures.advice import advice_before

    return advice_before(context, candidates)


def forget_advice(session: SessionState, agent: str) -> None:
    """Let an agent be advised again, as when compaction has emptied its context."""
    for key, _ in session.advised.items():
        if key.partition(" ")[2] == agent:
            session.advised.remove(key)
