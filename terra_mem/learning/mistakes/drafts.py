"""Write pitfall cards: drafts from what hooks see, and cards that a person captures."""

import re
import time
from contextlib import suppress

from terra_mem.errors import Refused
from terra_mem.learning import keep
from terra_mem.learning.events import Event
from terra_mem.learning.mistakes import known
from terra_mem.learning.mistakes.standing import Standing
from terra_mem.matching.causes.cause import Cause
from terra_mem.matching.causes.diagnose import cause_of, unexplained
from terra_mem.matching.causes.triggers import fired
from terra_mem.matching.redaction import redact
from terra_mem.matching.words import printable
from terra_mem.recall.memory import Memory
from terra_mem.shell.parse import parse
from terra_mem.store.cards import Card, timestamp
from terra_mem.store.files import Json
from terra_mem.store.journal import shortened

MAX_TRIGGERS = 8
MAX_COMMAND_CHARS = 600
MAX_ERROR_CHARS = 4000
_FIX_HEADING = "## Fix"


def draft(memory: Memory, cause: Cause, event: Event) -> Card | None:
    """A local card for a new cause. None if review dropped it, or nothing can be written."""
    if memory.index.was_rejected(cause.signature):
        return None
    fields = _fields(cause) | {
        "status": "draft",
        "generated": {"by": keep.MACHINE, "at": timestamp(event.at)},
    }
    with suppress(Refused), memory.locked():
        memory.index.refresh(scopes=["local"])  # a parallel hook may have been first
        twin = _twin(memory, cause)
        return twin or keep.create(memory, "local", fields, _body(cause.part, cause.error))
    return None


def widen(memory: Memory, card: Card, cause: Cause) -> None:
    """Let a draft warn of a further command that met its cause."""
    triggers = _triggers(card, cause)
    if card.draft and triggers != card.texts("trigger"):
        with suppress(Refused):
            keep.revise(memory, card, {"trigger": triggers})


def link_fix(
    memory: Memory, standing: Standing, fix: str, event: Event, *, command: str = ""
) -> None:
    """Hooks change only local files, so the fix for any other card is kept as evidence.

    `command` is the one that was fixed, which may not be the first that met this cause.
    """
    card, fix = standing.card, redact(fix)
    if card.scope != "local":
        memory.witness(card.id, "fix_found", event.at, event.session, event.host, fix)
        return
    changes = _resolved(fix)
    if command and card.draft:
        changes["command"] = shortened(redact(command), MAX_COMMAND_CHARS)
    with suppress(Refused):
        keep.revise(memory, card, changes, _with_fix(card.body, fix))


def capture(
    memory: Memory, command: str, error: str, exit_code: int, fix: str, *, scope: str, by: str
) -> keep.Kept:
    """Keep a failure that a person reports, whether or not its cause is one that we know."""
    command, error, fix = (printable(redact(text)).strip() for text in (command, error, fix))
    if not command or not error:
        raise Refused(
            f"the {'error' if command else 'command'} is empty; give it as it was printed"
        )
    cause = cause_of(command, exit_code or 1, error) or unexplained(command, error)
    calls = parse(command).invocations
    if not any(fired(trigger, cause.kind, calls) for trigger in cause.triggers):
        cause = cause._replace(triggers=(*cause.triggers, *unexplained(command, error).triggers))
    with memory.locked():
        if twin := _twin(memory, cause):
            kept = _captured_again(memory, twin, cause, fix, scope)
        else:
            fields = _fields(cause) | (_resolved(fix) if fix else {}) | {"exit_code": exit_code}
            fields["command"] = shortened(command, MAX_COMMAND_CHARS)
            body = _body(command, shortened(error, MAX_ERROR_CHARS))
            kept = keep.keep(memory, scope, fields, _with_fix(body, fix) if fix else body, by=by)
        memory.witness(kept.card.id, "seen")
    return kept


def _captured_again(memory: Memory, card: Card, cause: Cause, fix: str, scope: str) -> keep.Kept:
    """A draft that a person captures is thereby reviewed, and moves to the scope asked for."""
    before, changes = card, {}
    if card.scope != scope and card.scope != "local":
        scope = card.scope
    if card.draft or card.scope != scope:
        card = keep.move(memory, card, scope, {"status": None})
    if (triggers := _triggers(card, cause)) != known.triggers_of(card):
        changes["trigger"] = triggers
    if fix and fix != card.text("fix"):
        generated = card.meta.get("generated", {}) | {"at": timestamp(time.time())}
        card = keep.revise(
            memory,
            card,
            changes | _resolved(fix) | {"generated": generated},
            _with_fix(card.body, fix),
        )
    elif changes:
        card = keep.revise(memory, card, changes)
    return keep.Kept(card, "duplicate" if card is before else "updated")


def _twin(memory: Memory, cause: Cause) -> Card | None:
    cards = known.with_signature(memory, cause.signature)
    return next((card for card in cards if card.text("signature") == cause.signature), None)


def _triggers(card: Card, cause: Cause) -> list[str]:
    old = known.triggers_of(card)
    return list(dict.fromkeys([*old, *cause.triggers]))[: max(MAX_TRIGGERS, len(old))]


def _fields(cause: Cause) -> Json:
    fields = {
        "type": "failure_scenario",
        "title": cause.title,
        "signature": cause.signature,
        "trigger": list(cause.triggers),
        "command": shortened(cause.part, MAX_COMMAND_CHARS),
        "error": cause.error,
        "hint": cause.hint,
    }
    return {key: value for key, value in fields.items() if value}


def _resolved(fix: str) -> Json:
    return {"type": "error_resolution", "fix": fix}


def _body(command: str, error: str) -> str:
    command = shortened(command, MAX_COMMAND_CHARS)
    return f"## Command\n\n{_block(command)}\n\n## Error\n\n{_block(error)}"


def _with_fix(body: str, fix: str) -> str:
    """The body with this fix in place of the one that we last wrote there."""
    earlier = rf"\n*^{_FIX_HEADING}\n\n(?:    .*(?:\n|\Z))+"
    rest = re.sub(earlier, "\n", body, flags=re.MULTILINE).rstrip()
    return f"{rest}\n\n{_FIX_HEADING}\n\n{_block(fix)}".lstrip("\n")


def _block(text: str) -> str:
    """Indented, since a fence could be closed by the text inside it."""
    return "\n".join(f"    {line}" for line in text.split("\n"))
