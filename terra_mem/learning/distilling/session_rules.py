"""Distil a session with no model: play it through the learner alone, and keep what will last."""

import re
from collections.abc import Sequence

from terra_mem.learning.distilling.lessons import Lesson
from terra_mem.learning.distilling.scratch import is_scratch, scripts_written
from terra_mem.learning.distilling.sequences import playbooks
from terra_mem.learning.events import Event
from terra_mem.learning.history.rehearsal import scratch_memory
from terra_mem.learning.learner import observe
from terra_mem.learning.mistakes.standing import Standing, standings
from terra_mem.matching.causes.cause import MISUSE, TRANSIENT, family, kind_of, subject_of
from terra_mem.matching.causes.jobs import job
from terra_mem.matching.causes.roles import only_looks
from terra_mem.shell.parse import parse
from terra_mem.store.cards import PITFALL_TYPES, Card
from terra_mem.store.project import Project

MAX_PITFALLS = 5
_CARRIED = ("subtype", "avoid", "prefer", "signature", "trigger", "command", "error", "hint", "fix")
# A change to the surroundings, which the next script will need as well.
_LASTING_FIX = r"\b(?:install|activate|export|add|sync|run|exec)\b|^(?!PYTHONPATH)[A-Z_]+="


def session_lessons(project: Project, events: Sequence[Event]) -> list[Lesson]:
    with scratch_memory(project) as memory:
        for event in events:
            if event.kind in ("prompt", "refusal", "finished"):
                observe(memory, event, journaled=True)
        learned = standings(memory, memory.index.cards(order="first_added"))
    written = scripts_written(events)
    corrections = [s.card for s in learned if s.card.type not in PITFALL_TYPES]
    pitfalls = [s for s in learned if s.card.type in PITFALL_TYPES and _lasts(s, written)]
    pitfalls.sort(key=lambda s: (not s.fix, len(s.fix), -s.seen.times))
    cards = [*corrections, *_one_of_each(pitfalls)[:MAX_PITFALLS]]
    return [*map(_lesson, cards), *playbooks(events, project.root, written)]


def _lasts(standing: Standing, written: set[str]) -> bool:
    card, fix = standing.card, standing.fix
    calls = parse(card.text("command")).invocations
    throwaway = any(is_scratch(call, written) for call in calls)
    if fix:
        if throwaway and not re.search(_LASTING_FIX, fix):
            return False
        return not standing.fix_broken and not _was_a_slip(card, fix)
    return not throwaway and not standing.quiet and bool(calls) and _still_stands(standing)


def _was_a_slip(card: Card, fix: str) -> bool:
    """The fix only deleted what was in the way, or left out something that the agent made up."""
    command, kind = card.text("command"), kind_of(card.text("signature"))
    looked = kind == "flag" and all(map(only_looks, parse(command).invocations))
    left_out = (
        fix in command if kind == "script" else looked and {*fix.split()} < {*command.split()}
    )
    return left_out or fix.startswith("rm ")


def _still_stands(standing: Standing) -> bool:
    """With no fix, a slip of the agent's is a dead end. Only an obstacle is worth a card."""
    card = standing.card
    kind, subject = kind_of(card.text("signature")), subject_of(card.text("signature"))
    call = parse(card.text("command")).invocations[0]
    if kind in (*MISUSE, "script") or call.has_flag("--version", "--help"):
        return False
    if kind == "program":  # what `npx` lacks was only not installed yet
        return bool(re.fullmatch(r"[a-z][a-z\d_.+-]*", subject)) and "npx" not in call.wrappers
    if kind == "network" and "refused" not in subject:
        return standing.seen.times > 1 and not only_looks(call)  # once is that day's connection
    if kind == "module":  # one that the code imports was most likely mended by an edit
        return job(call).program == subject and "." not in subject
    if kind in TRANSIENT:
        return not (call.program == "git" and only_looks(call))
    return call.program != "git" and "exec-format" not in subject


def _one_of_each(pitfalls: Sequence[Standing]) -> list[Card]:
    """The same error from two programs, or several errors with one cure, are one lesson."""
    kept: list[Standing] = []
    for standing in pitfalls:
        if not any(_same_lesson(standing, other) for other in kept):
            kept.append(standing)
    return [standing.card for standing in kept]


def _same_lesson(one: Standing, other: Standing) -> bool:
    signatures = [standing.card.text("signature") for standing in (one, other)]
    if family(signatures[0]) == family(signatures[1]) and kind_of(signatures[0]) in TRANSIENT:
        return True
    if one.fix and other.fix:
        return one.fix.partition(" && ")[0] == other.fix.partition(" && ")[0]
    return set(map(kind_of, signatures)) == {"network"}


def _lesson(card: Card) -> Lesson:
    fields = {key: card.meta[key] for key in _CARRIED if key in card.meta}
    return Lesson(card.type, card.title, card.body, fields)
