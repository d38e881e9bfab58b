"""Two moments for a known failure: before a command that would meet it, and after one that did."""

from terra_mem.learning.events import Event
from terra_mem.learning.mistakes import known
from terra_mem.learning.mistakes.standing import Standing, standings
from terra_mem.recall.memory import Memory
from terra_mem.store.marks import Marks
from terra_mem.store.project import checksum

MAX_LINES = 3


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
    from terra_mem.learning.mistakes.situation import Situation

    situation = Situation(memory.project.root, marks, event)
    lines: dict[str, str] = {}
    for standing in sorted(awake, key=lambda s: (s.fix_broken, not s.fix, -s.seen.sessions)):
        if situation.foresees(standing):
            cause = standing.card.text("signature") or standing.card.id
            if cause in lines or len(lines) < MAX_LINES:
                lines.setdefault(cause, before_line(standing))
                marks.put("told", _listener(event, standing), checksum(event.text))
    return list(lines.values())


def after(memory: Memory, marks: Marks, event: Event) -> list[str]:
    """Learn from a finished command, and say what is known of its failure."""
    if event.status:  # interrupted, or still running
        return []
    from terra_mem.learning.mistakes.failures import learn_from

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


def forget_told(marks: Marks, agent: str) -> None:
    """Compaction takes the advice out of an agent's context, so it may be given again."""
    for listener in marks.all("told"):
        if listener.partition(" ")[2] == agent:
            marks.put("told", listener, None)


def _listener(event: Event, standing: Standing) -> str:
    """A subagent has a context of its own, so it has not heard what its parent was told."""
    return f"{standing.card.id} {event.agent}".strip()
