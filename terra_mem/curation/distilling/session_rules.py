"""Distil a session with no model: play it through the handlers alone, and keep what will last."""

import re
from collections.abc import Sequence

from terra_mem.commands.errors.cause import (
    MISUSE_KINDS,
    TRANSIENT_KINDS,
    signature_family,
    signature_kind,
    signature_subject,
)
from terra_mem.commands.layers import innermost_tool
from terra_mem.commands.parse import parse
from terra_mem.commands.purpose import is_read_only
from terra_mem.curation.distilling.lessons import Lesson
from terra_mem.curation.distilling.playbooks import playbook_lessons
from terra_mem.curation.distilling.scratch_scripts import is_scratch, scripts_written
from terra_mem.curation.history.scratch_memory import scratch_memory
from terra_mem.engine.handlers import handle_event
from terra_mem.failures.pitfall import Pitfall, load_pitfalls
from terra_mem.store.cards import PITFALL_TYPES, Card
from terra_mem.store.events import Event
from terra_mem.store.project import Project

MAX_PITFALLS = 5
_COPIED_KEYS = (
    "subtype",
    "avoid",
    "prefer",
    "signature",
    "trigger",
    "command",
    "error",
    "hint",
    "fix",
    "change",
)
# A change to the surroundings, which the next script will need as well.
_LASTING_FIX = r"\b(?:install|activate|export|add|sync|run|exec)\b|^(?!PYTHONPATH)[A-Z_]+="


def session_lessons(project: Project, events: Sequence[Event]) -> list[Lesson]:
    with scratch_memory(project) as memory:
        for event in events:
            if event.kind in ("prompt", "refusal", "finished"):
                handle_event(memory, event, journaled=True)
        learned = load_pitfalls(memory, memory.index.cards(order="first_added"))
    written = scripts_written(events)
    corrections = [s.card for s in learned if s.card.type not in PITFALL_TYPES]
    pitfalls = [
        s for s in learned if s.card.type in PITFALL_TYPES and _is_worth_keeping(s, written)
    ]
    pitfalls.sort(key=lambda s: (not s.fix, len(s.fix), -s.seen.times))
    cards = [*corrections, *_distinct_cards(pitfalls)[:MAX_PITFALLS]]
    return [*map(_lesson_from_card, cards), *playbook_lessons(events, project.root, written)]


def _is_worth_keeping(pitfall: Pitfall, written: set[str]) -> bool:
    card, fix = pitfall.card, pitfall.fix
    calls = parse(card.text("command")).invocations
    throwaway = any(is_scratch(call, written) for call in calls)
    if fix:
        if throwaway and not re.search(_LASTING_FIX, fix):
            return False
        return not pitfall.fix_broken and not _was_one_off(card, fix)
    return not throwaway and not pitfall.quiet and bool(calls) and _is_lasting_obstacle(pitfall)


def _was_one_off(card: Card, fix: str) -> bool:
    """The fix only deleted what was in the way, or left out something that the agent made up."""
    command, kind = card.text("command"), signature_kind(card.text("signature"))
    looked = kind == "flag" and all(map(is_read_only, parse(command).invocations))
    left_out = (
        fix in command if kind == "script" else looked and {*fix.split()} < {*command.split()}
    )
    return left_out or fix.startswith("rm ")


def _is_lasting_obstacle(pitfall: Pitfall) -> bool:
    """With no fix, a slip of the agent's is a dead end. Only an obstacle is worth a card."""
    card = pitfall.card
    kind, subject = (
        signature_kind(card.text("signature")),
        signature_subject(card.text("signature")),
    )
    call = parse(card.text("command")).invocations[0]
    if kind in (*MISUSE_KINDS, "script") or call.has_flag("--version", "--help"):
        return False
    if kind == "program":  # what `npx` lacks was only not installed yet
        return bool(re.fullmatch(r"[a-z][a-z\d_.+-]*", subject)) and "npx" not in call.wrappers
    if kind == "network" and "refused" not in subject:
        return pitfall.seen.times > 1 and not is_read_only(call)  # once is that day's connection
    if kind == "module":  # one that the code imports was most likely mended by an edit
        return innermost_tool(call).program == subject and "." not in subject
    if kind in TRANSIENT_KINDS:
        return not (call.program == "git" and is_read_only(call))
    return call.program != "git" and "exec-format" not in subject


def _distinct_cards(pitfalls: Sequence[Pitfall]) -> list[Card]:
    """The same error from two programs, or several errors with one fix, are one lesson."""
    kept: list[Pitfall] = []
    for pitfall in pitfalls:
        if not any(_is_same_lesson(pitfall, other) for other in kept):
            kept.append(pitfall)
    return [pitfall.card for pitfall in kept]


def _is_same_lesson(one: Pitfall, other: Pitfall) -> bool:
    signatures = [pitfall.card.text("signature") for pitfall in (one, other)]
    if (
        signature_family(signatures[0]) == signature_family(signatures[1])
        and signature_kind(signatures[0]) in TRANSIENT_KINDS
    ):
        return True
    if one.fix and other.fix:
        return one.fix.partition(" && ")[0] == other.fix.partition(" && ")[0]
    return set(map(signature_kind, signatures)) == {"network"}


def _lesson_from_card(card: Card) -> Lesson:
    fields = {key: card.meta[key] for key in _COPIED_KEYS if key in card.meta}
    return Lesson(card.type, card.title, card.body, fields)
