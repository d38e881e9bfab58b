"""`mem_save`."""

import time
from collections import Counter

from terra_mem.asking.asks import find_ask, record_answer
from terra_mem.engine.prose_cards import extract_hook_fields, hook_field_changes
from terra_mem.errors import Refused
from terra_mem.failures.answers import MAX_REMEDY_CHARS, save_remedy
from terra_mem.mcp.filters import card_type
from terra_mem.mcp.parameters import SaveParams
from terra_mem.mcp.replies import card_label, scope_label
from terra_mem.mcp.workspace import McpCall
from terra_mem.memory import card_writes, continuity
from terra_mem.memory.card_writes import SaveResult
from terra_mem.memory.continuity import SUMMARY
from terra_mem.memory.index import PERSONAL
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card, timestamp
from terra_mem.store.files import MAX_FILE_BYTES, Json, redacted
from terra_mem.text.key_learnings import parse_key_learnings

LONG_CHARS = 100_000
MAX_LEARNINGS = 100
_LEARNING_TITLE_CHARS = 50


def mem_save(call: McpCall, given: SaveParams) -> str:
    content = validate_content(given.content)
    if len(given.content) > LONG_CHARS:
        call.notes.append(
            f"warning: over {LONG_CHARS:,} characters; smaller cards are found better"
        )
    given.content = content
    if given.answers and given.kind == "observation":
        return " | ".join([_save_answer(call, given), *call.notes])
    given.session_id = session_or_default(call, given.session_id)
    savers = {
        "observation": _save_observation,
        "prompt": _save_prompt,
        "session_summary": save_summary,
        "passive_learnings": _save_learnings,
    }
    return " | ".join([savers[given.kind](call, given), *call.notes])


def validate_content(text: str) -> str:
    if len(text) > MAX_FILE_BYTES:
        raise Refused(f"content is over the limit of {MAX_FILE_BYTES:,} bytes; nothing was saved")
    content: str = redacted(text)
    if not content.strip():
        raise Refused("content is empty, or all of it is private; nothing was saved")
    return content


def session_or_default(call: McpCall, session: str) -> str:
    if session:
        return session
    default = f"manual-save-{call.memory.project.name}"
    call.notes.append(f"warning: no session id was given, so this is filed under {default}")
    return default


def save_summary(call: McpCall, given: SaveParams) -> str:
    memory, session = call.memory, given.session_id
    earlier = continuity.summary_of(memory, session)
    given.title = given.title or (earlier.title if earlier else f"Summary of session {session}")
    given.type, given.topic_key = "session_summary", continuity.summary_topic(session)
    kept = _save_card(memory, given)
    continuity.start_session(memory, session)
    continuity.save_checkpoint(memory, session, continuity.summary_headline(given.content))
    return _format_result(memory, kept)


def _save_observation(call: McpCall, given: SaveParams) -> str:
    if not given.title.strip():
        raise Refused("title is needed when kind is observation; nothing was saved")
    if call.memory.config.get("share") == "auto" and not call.memory.trusted:
        call.notes.append('note: share = "auto" waits until a person runs `terra-mem trust`')
    return _format_result(call.memory, _save_card(call.memory, given))


def _save_answer(call: McpCall, given: SaveParams) -> str:
    memory, ask = call.memory, find_ask(call.memory.project, given.answers)
    if ask.sort == "error":
        if len(given.content) > MAX_REMEDY_CHARS:
            call.notes.append(f"note: only its first {MAX_REMEDY_CHARS} characters will be told")
        kept = save_remedy(memory, ask, given.content)
    else:
        given.title, given.session_id = given.title or given.content, ask.session
        given.type = given.type if given.given("type") else "preference"
        kept = _save_card(memory, given)
    record_answer(memory, ask, kept.card.id)
    return _format_result(memory, kept)


def _save_prompt(call: McpCall, given: SaveParams) -> str:
    prompt, new = continuity.save_prompt(call.memory, given.session_id, given.content)
    if len(prompt.text) < len(given.content.strip()):
        call.notes.append(
            f"warning: only its start and end were kept, {len(prompt.text):,} characters"
        )
    return f"{'created' if new else 'duplicate'} prompt:{prompt.id} (local)"


def _save_learnings(call: McpCall, given: SaveParams) -> str:
    items = parse_key_learnings(given.content)
    if len(items) > MAX_LEARNINGS:
        raise Refused(f"{len(items)} learnings are over the limit of {MAX_LEARNINGS} a call")
    if not items:
        call.notes.append("note: no list item stands under a `## Key Learnings` heading")
    kept = []
    for item in items:
        title = " ".join(item.split())[:_LEARNING_TITLE_CHARS]
        changes = {"title": title, "content": item, "type": "learning", "topic_key": ""}
        kept.append(_save_card(call.memory, given.model_copy(update=changes)))
    counts = Counter(outcome for _, outcome in kept)
    ids = "".join(f" obs:{card.id}" for card, _ in kept)
    figures = f"{len(items)} found, {counts['created']} saved, {counts['duplicate']} duplicate"
    return f"learnings: {figures}:{ids}" if ids else f"learnings: {figures}"


def _save_card(memory: Memory, given: SaveParams) -> SaveResult:
    """Save an observation. What an update leaves out stays as it was."""
    with memory.locked():
        memory.index.refresh()
        existing = next(iter(memory.index.by_key("topic_key", redacted(given.topic_key))), None)
        fields = _card_fields(given, existing)
        private = fields["subtype"] == SUMMARY or _is_personal(given, existing)
        shared = memory.config.get("share") == "auto" and memory.trusted and not private
        scope = "team" if shared and not (existing and existing.scope == "global") else "local"
        fields["status"] = "draft" if scope == "local" and not private else None
        card, outcome = card_writes.save_card(memory, scope, fields, given.content)
        if existing and outcome == "created":
            return SaveResult(card, "updated")
        # `save_card` removes no key, and leaves the status of a card that it finds.
        changes: Json = {}
        if existing and (shared or card.scope == "local"):
            changes = {key: None for key in card.meta if fields.get(key, "") is None}
            changes.pop("status", None)
        if card.scope == "local" and card.draft == private and (existing or private):
            changes["status"] = None if private else "draft"
        return (
            SaveResult(card_writes.update_card(memory, card, changes), "updated")
            if changes
            else SaveResult(card, outcome)
        )


def _card_fields(given: SaveParams, existing: Card | None) -> Json:
    kind, subtype = card_type(given.type)
    if existing and not given.given("type"):
        kind, subtype = existing.type, existing.subtype
    fields: Json = {"type": kind, "title": given.title, "subtype": subtype or None}
    fields |= {
        "topic_key": given.topic_key,
        "sources": [{"resource": f"session:{given.session_id}"}],
    }
    text = kind, given.title, given.content
    fields |= hook_field_changes(existing, *text) if existing else extract_hook_fields(*text)
    if given.topic_key and not existing:  # an update moves the card's other date
        fields["created"] = timestamp(time.time())
    if subtype == SUMMARY and given.scope == PERSONAL:
        fields["tags"] = [PERSONAL]
    if existing and existing.scope != "local":  # a local card may have to stand in for it
        own = ("id", "status", "generated", "verified", "supersedes", "entities", "timestamp")
        fields = {key: value for key, value in existing.meta.items() if key not in own} | fields
    return fields


def _is_personal(given: SaveParams, existing: Card | None) -> bool:
    if existing and not given.given("scope"):
        return existing.scope != "team" and not existing.draft
    return given.scope == PERSONAL


def _format_result(memory: Memory, kept: SaveResult) -> str:
    card, outcome = kept
    where = scope_label(card)
    if card.draft:
        where += ", shared after `terra-mem review`"
    if outcome == "updated":
        where = f"revision {card_writes.revision_number(memory, card)}, {where}"
    return f"{outcome} {card_label(card)} ({where})"
