"""Write pitfall cards: drafts from what hooks see, and cards that a person captures."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress

from terra_mem.commands.command import Command
from terra_mem.commands.errors.cause import Cause, signature_kind
from terra_mem.commands.errors.describe import generic_cause
from terra_mem.commands.errors.diagnose import find_cause
from terra_mem.commands.errors.triggers import match_trigger
from terra_mem.commands.parse import parse
from terra_mem.context import Context
from terra_mem.errors import Refused
from terra_mem.failures import lookup
from terra_mem.failures.lessons.lesson import (
    SHARED_CHANGES,
    Lesson,
    is_shared,
    last_command,
    lesson_of,
)
from terra_mem.failures.pitfall import Pitfall, load_pitfalls
from terra_mem.failures.same_cause import cards_for_signature, cards_with_change, was_rejected
from terra_mem.memory import card_writes
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card, timestamp
from terra_mem.store.events import Event
from terra_mem.store.files import Json
from terra_mem.store.journal import truncate_middle
from terra_mem.text.redaction import redact
from terra_mem.text.words import one_line, strip_controls

MAX_TRIGGERS = 8
MAX_SHARED_TRIGGERS = 40  # on a card for all the programs of one launcher
MAX_COMMAND_CHARS = 600
MAX_ERROR_CHARS = 4000
_FIX_HEADING = "## Fix"


def draft_pitfall(memory: Memory, cause: Cause, event: Event) -> Card | None:
    """A local card for a new cause. None if review dropped it, or nothing can be written."""
    if was_rejected(memory, cause):
        return None
    fields = _fields(cause) | {
        "status": "draft",
        "generated": {"by": card_writes.MACHINE_AUTHOR, "at": timestamp(event.at)},
    }
    with suppress(Refused), memory.locked():
        memory.index.refresh(scopes=["local"])  # a parallel hook may have been first
        duplicate = _duplicate_of(memory, cause)
        return duplicate or card_writes.create_card(
            memory, "local", fields, _body(cause.part, cause.error)
        )
    return None


def draft_lesson(
    context: Context, cause: Cause, lesson: Lesson, fix: str, said: str
) -> Card | None:
    """The card for a cause that no pattern knows, now that its fix is known."""
    memory = context.memory
    known = cards_for_signature(memory, cause.signature, inactive=True)
    card = known[0] if known else draft_pitfall(memory, cause, context.event)
    if card is None or card.state != "active":
        return None
    [pitfall] = load_pitfalls(memory, [card])
    if pitfall.fix and not pitfall.fix_broken:
        return card if pitfall.fix == fix else None
    return save_fix(context, pitfall, lesson, cause.part, fix, said)


def add_triggers(memory: Memory, card: Card, cause: Cause) -> Card:
    """Let a draft warn of a further command that met its cause."""
    triggers = _merged_triggers(card, cause.triggers)
    if card.draft and triggers != card.texts("trigger"):
        with suppress(Refused):
            return card_writes.update_card(memory, card, _covering(card, triggers))
    return card


def save_fix(
    context: Context, pitfall: Pitfall, lesson: Lesson, command: str, fix: str, said: str
) -> Card:
    """Keep a fix, and return the card that now holds it: one launcher's programs share a card.

    `command` is the one that was fixed, which may not be the first that met this cause.
    """
    memory, card, fix = context.memory, pitfall.card, redact(fix)
    if card.scope != "local":  # hooks change only local files
        own = lesson.correct(card.text("command"), [last_command(card.text("command"))])
        context.record_evidence(card.id, "fix_found", own if own and lesson.alters_command else fix)
        return card
    changes: Json = _fix_fields(fix) | {"change": list(dict.fromkeys(lesson.kinds))}
    if card.draft:
        changes["command"] = truncate_middle(redact(command), MAX_COMMAND_CHARS)
        changes["trigger"] = (
            _merged_triggers(card, lesson.triggers(card.text("signature"), said)) or None
        )
    with suppress(Refused):
        if sibling := _sharing_launcher(memory, card, lesson):
            return _merge(context, card, sibling)
        body = _body(changes["command"], card.text("error")) if card.draft else card.body
        return card_writes.update_card(memory, card, changes, _with_fix(body, fix))
    return card


def discard(memory: Memory, card: Card) -> None:
    with suppress(Refused):
        card_writes.delete_card(memory, card)


def _sharing_launcher(memory: Memory, card: Card, lesson: Lesson) -> Card | None:
    kind = signature_kind(card.text("signature"))
    if not card.draft or lesson.kinds != SHARED_CHANGES.get(kind):
        return None
    for other in load_pitfalls(memory, cards_with_change(memory, lesson.kinds)):
        theirs, ours = lesson_of(other).launcher, lesson.changes[0]
        same = theirs and (theirs.old[:1], theirs.new) == (ours.old[:1], ours.new)
        if same and other.card.draft and other.card.id != card.id and is_shared(other):
            return other.card
    return None


def _merge(context: Context, card: Card, into: Card) -> Card:
    triggers = _merged_triggers(into, card.texts("trigger"))
    merged = card_writes.update_card(context.memory, into, _covering(into, triggers))
    card_writes.delete_card(context.memory, card)
    context.record_evidence(into.id, "seen")
    return merged


def _covering(card: Card, triggers: list[str]) -> Json:
    """A card's new triggers and, if it now stands for several programs, a title that names them."""
    kind = signature_kind(card.text("signature"))
    if card.texts("change") != SHARED_CHANGES.get(kind):
        return {"trigger": triggers}
    programs = lookup.programs_of(card._replace(meta={"trigger": triggers}))
    names = ", ".join(dict.fromkeys(programs))
    launcher = card.text("signature").partition(" in ")[2]
    title = (
        f"{launcher}: no such subcommand: {names}" if launcher else f"{names}: command not found"
    )
    return {"trigger": triggers, "title": one_line(title, 200)}


def capture_failure(
    memory: Memory, command: str, error: str, exit_code: int, fix: str, *, scope: str, by: str
) -> card_writes.SaveResult:
    """Keep a failure that a person reports, whether or not its cause is one that we know."""
    command, error, fix = (strip_controls(redact(text)).strip() for text in (command, error, fix))
    if not command or not error:
        raise Refused(
            f"the {'error' if command else 'command'} is empty; give it as it was printed"
        )
    cause = find_cause(Command(command), exit_code or 1, error) or generic_cause(
        Command(command), error
    )
    calls = parse(command).invocations
    if not any(match_trigger(trigger, cause.kind, calls) for trigger in cause.triggers):
        cause = cause._replace(
            triggers=(*cause.triggers, *generic_cause(Command(command), error).triggers)
        )
    with memory.locked():
        if duplicate := _duplicate_of(memory, cause):
            kept = _update_captured(memory, duplicate, cause, fix, scope)
        else:
            fields = _fields(cause) | (_fix_fields(fix) if fix else {}) | {"exit_code": exit_code}
            fields["command"] = truncate_middle(command, MAX_COMMAND_CHARS)
            body = _body(command, truncate_middle(error, MAX_ERROR_CHARS))
            kept = card_writes.save_card(
                memory, scope, fields, _with_fix(body, fix) if fix else body, by=by
            )
        memory.record_evidence(kept.card.id, "seen")
    return kept


def _update_captured(
    memory: Memory, card: Card, cause: Cause, fix: str, scope: str
) -> card_writes.SaveResult:
    """A draft that a person captures is thereby reviewed, and moves to the scope asked for."""
    before, changes = card, {}
    if card.scope != scope and card.scope != "local":
        scope = card.scope
    if card.draft or card.scope != scope:
        card = card_writes.move_card(memory, card, scope, {"status": None})
    if (triggers := _merged_triggers(card, cause.triggers)) != lookup.triggers_of(card):
        changes["trigger"] = triggers
    if fix and fix != card.text("fix"):
        generated = card.meta.get("generated", {}) | {"at": timestamp(time.time())}
        card = card_writes.update_card(
            memory,
            card,
            changes | _fix_fields(fix) | {"change": None, "generated": generated},
            _with_fix(card.body, fix),
        )
    elif changes:
        card = card_writes.update_card(memory, card, changes)
    return card_writes.SaveResult(card, "duplicate" if card is before else "updated")


def _duplicate_of(memory: Memory, cause: Cause) -> Card | None:
    return next(iter(cards_for_signature(memory, cause.signature)), None)


def _merged_triggers(card: Card, more: Sequence[str]) -> list[str]:
    old = lookup.triggers_of(card)
    most = MAX_SHARED_TRIGGERS if card.texts("change") in SHARED_CHANGES.values() else MAX_TRIGGERS
    return list(dict.fromkeys([*old, *more]))[: max(most, len(old))]


def _fields(cause: Cause) -> Json:
    fields = {
        "type": "failure_scenario",
        "title": cause.title,
        "signature": cause.signature,
        "trigger": list(cause.triggers),
        "command": truncate_middle(cause.part, MAX_COMMAND_CHARS),
        "error": cause.error,
        "hint": cause.hint,
    }
    return {key: value for key, value in fields.items() if value}


def _fix_fields(fix: str) -> Json:
    return {"type": "error_resolution", "fix": fix}


def _body(command: str, error: str) -> str:
    command = truncate_middle(command, MAX_COMMAND_CHARS)
    said = f"\n\n## Error\n\n{_code_block(error)}" if error else ""
    return f"## Command\n\n{_code_block(command)}{said}"


def _with_fix(body: str, fix: str) -> str:
    """The body with this fix in place of the one that we last wrote there."""
    earlier = rf"\n*^{_FIX_HEADING}\n\n(?:    .*(?:\n|\Z))+"
    rest = re.sub(earlier, "\n", body, flags=re.MULTILINE).rstrip()
    return f"{rest}\n\n{_FIX_HEADING}\n\n{_code_block(fix)}".lstrip("\n")


def _code_block(text: str) -> str:
    """Indented, since a fence could be closed by the text inside it."""
    return "\n".join(f"    {line}" for line in text.split("\n"))
