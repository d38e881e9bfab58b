"""Warn of a known failure before a command that would meet it."""

from terra_mem.context import Context
from terra_mem.failures import lookup
from terra_mem.failures.advice import MAX_LINES, advice_key, warning_line
from terra_mem.findings import Finding, advice
from terra_mem.store.project import checksum
from terra_mem.store.session_state import SessionState
from terra_mem.text.words import lookup_words


def warn(context: Context) -> list[Finding]:
    """The handler for a proposed command. Most get no further than one index lookup."""
    event, advised = context.event, context.session.advised
    candidates = [
        pitfall
        for pitfall in lookup.pitfalls_for_words(context.memory, lookup_words(event.text))
        if not pitfall.quiet and advice_key(event, pitfall) not in advised
    ]
    if not candidates:
        return []
    from terra_mem.failures.pitfall_matcher import PitfallMatcher

    matcher = PitfallMatcher(context)
    lines: dict[str, str] = {}  # cards of one cause share a line
    findings = []
    for pitfall in sorted(candidates, key=lambda p: (p.fix_broken, not p.fix, -p.seen.sessions)):
        cause = pitfall.card.text("signature") or pitfall.card.id
        if (cause in lines or len(lines) < MAX_LINES) and matcher.would_recur(pitfall):
            once = advised, advice_key(event, pitfall), checksum(event.text)
            findings.append(advice(lines.setdefault(cause, warning_line(pitfall)), once))
    return findings


def forget_advice(session: SessionState, agent: str) -> None:
    """Let an agent be advised again, as when compaction has emptied its context."""
    for key, _ in session.advised.items():
        if key.partition(" ")[2] == agent:
            session.advised.remove(key)
