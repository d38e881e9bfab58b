"""What an agent is told about a card: one line, worded as a fact and never as an order."""

from terra_mem.failures.pitfall import Pitfall
from terra_mem.store.cards import Card
from terra_mem.store.events import Event, memory_line
from terra_mem.text.words import one_line, pluralise

MAX_LINES = 3  # of advice about one command


def advice_key(event: Event, pitfall: Pitfall) -> str:
    """Its key in `advised`. A subagent has not heard what its parent was told."""
    return f"{pitfall.card.id} {event.agent}".strip()


def warning_line(pitfall: Pitfall) -> str:
    return _advice_line(pitfall, "Known pitfall")


def known_failure_line(pitfall: Pitfall) -> str:
    return _advice_line(pitfall, "Known failure")


def related_failure_line(pitfall: Pitfall) -> str:
    return _advice_line(pitfall, "Another command met the same error")


def card_line(card: Card, text: str) -> str:
    """Any card's line. Stored text can neither start a line of its own nor pose as our tag."""
    origin = f" ({_describe_origin(card)})" if card.scope == "team" else ""
    safe = one_line(text + origin, 900).replace("[terra-mem", "(terra-mem")
    return memory_line(one_line(card.id, 80), safe)


def describe_failure(card: Card, limit: int) -> str:
    """The title, and the command and error too where a person's title leaves them out."""
    text = one_line(card.title, limit).rstrip(".")
    if card.text("signature"):
        return text
    command = one_line(card.text("command") or next(iter(card.texts("trigger")), ""), limit // 2)
    error = one_line(card.text("error"), limit)
    details = [f"`{command}`"] if command and command not in text else []
    details += [error] if error and error not in text else []
    return f"{text} ({': '.join(details)})" if details else text


def describe_fix(pitfall: Pitfall, limit: int) -> str:
    """The fix and how it has fared, or nothing."""
    if not pitfall.fix:
        return ""
    fix = one_line(pitfall.fix, limit)
    if pitfall.fix_broken:
        return f"`{fix}` fixed it once, but not when last tried"
    return f"{'Fix that worked' if pitfall.worked.times else 'Recorded fix'}: `{fix}`"


def _advice_line(pitfall: Pitfall, lead: str) -> str:
    card, sessions = pitfall.card, pitfall.seen.sessions
    often = f", met in {pluralise(sessions, 'session')}" if sessions > 1 else ""
    said = [f"{lead}{often}: {describe_failure(card, 200)}", _hint_sentence(card.text("hint"))]
    if pitfall.fix:
        said.append(describe_fix(pitfall, 300))
    elif card.body and not card.text("signature"):
        said.append(one_line(card.body, 240).rstrip("."))
    else:
        said.append("No fix is known yet")
    return card_line(card, ". ".join(filter(None, said)) + ".")


def _hint_sentence(text: str) -> str:
    return f"Note: {one_line(text, 120)}" if text else ""


def _describe_origin(card: Card) -> str:
    author = str(card.meta.get("generated", {}).get("by", ""))
    by = f" by {one_line(author[6:], 30)}" if author.startswith("human:") else ""
    return f"recorded note{by}, from {one_line(card.text('origin'), 40) or 'team memory'}"
