"""The handlers that keep each turn's prompt and closing words. Each is one short append."""

from terra_mem.context import Context
from terra_mem.findings import Finding
from terra_mem.store import turn_log
from terra_mem.text.human_text import extract_human_text, without_pastes
from terra_mem.text.redaction import without_private


def note_prompt(context: Context) -> list[Finding]:
    event, session = context.event, context.session
    if context.live:
        text = without_private(event.text).strip()
        if text:
            session.private_turn.clear()
        else:
            session.private_turn.add("now")
        typed = without_pastes(text) or text
        turn_log.append(context.memory.project, "prompt", event.session, event.at, typed)
    return []


def note_closing_words(context: Context) -> list[Finding]:
    event = context.event
    if context.live and not event.agent:
        # The answer to a private prompt is about it. Any answer may echo a host's words, or ours.
        is_private = bool(context.session.private_turn)
        words = "" if is_private else extract_human_text(without_private(event.text))
        turn_log.append(context.memory.project, "closing", event.session, event.at, words)
    return []
