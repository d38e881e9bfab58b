"""Write pitfall cards: drafts from what hooks see, and cards that a person captures."""

import re
import time
from contextlib import suppress

from terra_mem.commands.command import Command
from terra_mem.commands.errors.cause import Cause
from terra_mem.commands.errors.describe import generic_cause
from terra_mem.commands.errors.diagnose import find_cause
from terra_mem.commands.errors.triggers import match_trigger
from terra_mem.commands.parse import parse
from terra_mem.errors import Refused
from terra_mem.failures import lookup
from terra_mem.failures.pitfall import Pitfall
from terra_mem.failures.same_cause import cards_for_signature, was_rejected
from terra_mem.memory import card_writes
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card, timestamp
from terra_mem.store.events import Event
from terra_mem.store.files import Json
from terra_mem.store.journal import truncate_middle
from terra_mem.text.redaction import redact
from terra_mem.text.words import strip_controls

MAX_TRIGGERS = 8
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


def add_triggers(memory: Memory, card: Card, cause: Cause) -> None:
    """Let a draft warn of a further command that met its cause."""
    triggers = _merged_triggers(card, cause)
    if card.draft and triggers != card.texts("trigger"):
        with suppress(Refused):
            card_writes.update_card(memory, card, {"trigger": triggers})


def save_fix(
    memory: Memory, pitfall: Pitfall, fix: str, event: Event, *, command: str = ""
) -> None:
    """Hooks change only local files, so the fix for any other card is kept as evidence.

    `command` is the one that was fixed, which may not be the first that met this cause.
    """
    card, fix = pitfall.card, redact(fix)
    if card.scope != "local":
        memory.record_evidence(card.id, "fix_found", event.at, event.session, event.host, fix)
        return
    changes = _fix_fields(fix)
    if command and card.draft:
        changes["command"] = truncate_middle(redact(command), MAX_COMMAND_CHARS)
    with suppress(Refused):
        card_writes.update_card(memory, card, changes, _with_fix(card.body, fix))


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
    if (triggers := _merged_triggers(card, cause)) != lookup.triggers_of(card):
        changes["trigger"] = triggers
    if fix and fix != card.text("fix"):
        generated = card.meta.get("generated", {}) | {"at": timestamp(time.time())}
        card = card_writes.update_card(
            memory,
            card,
            changes | _fix_fields(fix) | {"generated": generated},
            _with_fix(card.body, fix),
        )
    elif changes:
        card = card_writes.update_card(memory, card, changes)
    return card_writes.SaveResult(card, "duplicate" if card is before else "updated")


def _duplicate_of(memory: Memory, cause: Cause) -> Card | None:
    return next(iter(cards_for_signature(memory, cause.signature)), None)


def _merged_triggers(card: Card, cause: Cause) -> list[str]:
    old = lookup.triggers_of(card)
    return list(dict.fromkeys([*old, *cause.triggers]))[: max(MAX_TRIGGERS, len(old))]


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
    return f"## Command\n\n{_code_block(command)}\n\n## Error\n\n{_code_block(error)}"


def _with_fix(body: str, fix: str) -> str:
    """The body with this fix in place of the one that we last wrote there."""
    earlier = rf"\n*^{_FIX_HEADING}\n\n(?:    .*(?:\n|\Z))+"
    rest = re.sub(earlier, "\n", body, flags=re.MULTILINE).rstrip()
    return f"{rest}\n\n{_FIX_HEADING}\n\n{_code_block(fix)}".lstrip("\n")


def _code_block(text: str) -> str:
    """Indented, since a fence could be closed by the text inside it."""
    return "\n".join(f"    {line}" for line in text.split("\n"))
