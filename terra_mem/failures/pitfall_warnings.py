"""Two moments for a known failure: before a command that would meet it, and after one that did."""

from terra_mem.failures import lookup
from terra_mem.failures.pitfall import Pitfall, load_pitfalls
from terra_mem.memory.memory import Memory
from terra_mem.store.events import Event
from terra_mem.store.project import checksum
from terra_mem.store.session_state import SessionState

MAX_LINES = 3


def warn_before(memory: Memory, marks: SessionState, event: Event) -> list[str]:
    """Warnings for a proposed command. Most commands get no further than one index lookup."""
    awake = [
        pitfall
        for pitfall in lookup.pitfalls_for_words(memory, lookup.lookup_words(event.text))
        if not pitfall.quiet and not marks.get("told", _advice_key(event, pitfall))
    ]
    if not awake:
        return []
    from terra_mem.failures.advice import warning_line
    from terra_mem.failures.pitfall_matcher import PitfallMatcher

    matcher = PitfallMatcher(memory.project.root, marks, event)
    lines: dict[str, str] = {}
    for pitfall in sorted(awake, key=lambda s: (s.fix_broken, not s.fix, -s.seen.sessions)):
        if matcher.would_recur(pitfall):
            cause = pitfall.card.text("signature") or pitfall.card.id
            if cause in lines or len(lines) < MAX_LINES:
                lines.setdefault(cause, warning_line(pitfall))
                marks.put("told", _advice_key(event, pitfall), checksum(event.text))
    return list(lines.values())


def advise_after(memory: Memory, marks: SessionState, event: Event) -> list[str]:
    """Learn from a finished command, and say what is known of its failure."""
    if event.status:  # interrupted, or still running
        return []
    from terra_mem.failures.recording import learn_from_command

    lines = []
    for card, related in learn_from_command(memory, marks, event)[:MAX_LINES]:
        from terra_mem.failures.advice import known_failure_line, related_failure_line

        [pitfall] = load_pitfalls(memory, [card])
        # A warning that came with some other command was not about this failure.
        told = marks.get("told", _advice_key(event, pitfall))
        if told not in (True, checksum(event.text)):
            lines.append(related_failure_line(pitfall) if related else known_failure_line(pitfall))
        marks.put("told", _advice_key(event, pitfall))
    return lines


def forget_advice(marks: SessionState, agent: str) -> None:
    """Compaction takes the advice out of an agent's context, so it may be given again."""
    for listener in marks.all("told"):
        if listener.partition(" ")[2] == agent:
            marks.put("told", listener, None)


def _advice_key(event: Event, pitfall: Pitfall) -> str:
    """A subagent has a context of its own, so it has not heard what its parent was told."""
    return f"{pitfall.card.id} {event.agent}".strip()
