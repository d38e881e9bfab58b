"""Two moments for a known failure: before a command that would meet it, and after one that did."""

from terra_mem.learning import known
from terra_mem.learning.events import Event
from terra_mem.learning.standing import Standing, standings
from terra_mem.recall.memory import Memory
from terra_mem.store.marks import Marks
from terra_mem.store.project import checksum

MAX_LINES = 3
# A trigger that does not hold the cause's subject is a guess, dropped once it is often wrong.
MAX_WRONG_GUESSES = 2


def before(memory: Memory, marks: Marks, event: Event) -> list[str]:
    """Warnings for a proposed command. Most commands get no further than one index lookup."""
    awake = [
        standing
        for standing in known.mentioned(memory, known.words_of(event.text))
        if not standing.quiet and not marks.get("told", _listener(event, standing))
    ]
    if not awake:
        return []
    from terra_mem.learning.advice import before_line
    from terra_mem.learning.attempts import Attempts

    attempts, lines = Attempts(memory, marks, event), {}
    for standing in sorted(awake, key=lambda s: (s.fix_broken, not s.fix, -s.seen.sessions)):
        hit = known.firing(standing.card, attempts.calls)
        if hit and _is_reliable(standing, hit[0]) and not attempts.is_avoiding(standing, hit[1]):
            cause = standing.card.text("signature") or standing.card.id
            if cause in lines or len(lines) < MAX_LINES:
                lines.setdefault(cause, before_line(standing))
                marks.put("told", _listener(event, standing), checksum(event.text))
    return list(lines.values())


def after(memory: Memory, marks: Marks, event: Event) -> list[str]:
    """Learn from a finished command, and say what is known of its failure."""
    if event.status:  # interrupted, or still running
        return []
    from terra_mem.learning.failures import learn_from

    lines = []
    for card, related in learn_from(memory, marks, event)[:MAX_LINES]:
        from terra_mem.learning.advice import after_line, related_line

        [standing] = standings(memory, [card])
        # A warning that came with some other command was not about this failure.
        told = marks.get("told", _listener(event, standing))
        if told not in (True, checksum(event.text)):
            lines.append(related_line(standing) if related else after_line(standing))
        marks.put("told", _listener(event, standing))
    return lines


def _is_reliable(standing: Standing, trigger: str) -> bool:
    subject = standing.card.text("signature").partition(" in ")[0].partition("/")[2]
    wrong = standing.passed.times
    return wrong < MAX_WRONG_GUESSES or standing.seen.sessions > 2 * wrong or subject in trigger


def _listener(event: Event, standing: Standing) -> str:
    """A subagent has a context of its own, so it has not heard what its parent was told."""
    return f"{standing.card.id} {event.agent}".strip()
