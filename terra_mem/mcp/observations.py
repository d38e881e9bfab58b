"""Turn what `mem_save` was given into a card."""

import time

from terra_mem.engine.prose_cards import extract_hook_fields, hook_field_changes
from terra_mem.mcp.filters import card_type
from terra_mem.mcp.parameters import SaveParams
from terra_mem.memory import card_writes
from terra_mem.memory.card_writes import SaveResult
from terra_mem.memory.continuity import SUMMARY
from terra_mem.memory.index import PERSONAL
from terra_mem.memory.memory import Memory
from terra_mem.memory.proposals import is_instruction, is_protected, propose
from terra_mem.store.cards import RULE_TYPES, Card, content_key, timestamp
from terra_mem.store.files import Json, redacted
from terra_mem.store.rule_format import written_rules


def save_observation(memory: Memory, given: SaveParams, reworded: Card | None = None) -> SaveResult:
    """Save an observation, or only propose it if it would retire what is not an agent's to."""
    with memory.locked():
        memory.index.refresh()
        existing = next(iter(memory.index.by_key("topic_key", redacted(given.topic_key))), None)
        fields = _card_fields(given, existing)
        # What the person's own words have already retired stays so.
        retired = reworded.texts("supersedes") if reworded else []
        named = [memory.index.resolve(old.removeprefix("obs:")) for old in given.supersedes]
        replaced = [card for card in named if card != reworded and card.id not in retired]
        if existing and is_instruction(existing) and is_protected(existing):
            same = (existing.title, existing.body) == (given.title, given.content)
            if same and not (given.rules or given.paths or replaced):
                return SaveResult(existing, "duplicate")
            replaced += [] if existing in replaced else [existing]
        if any(map(is_protected, replaced)):
            return _as_written(memory, given, propose(memory, fields, given.content, replaced))
        replaced += [] if existing else _same_words(memory, given, fields)
        replaced += [old for old in (*map(memory.index.get, retired), reworded) if old]
        fields["supersedes"] = list(dict.fromkeys(card.id for card in replaced))
        kept = _write_card(memory, given, fields, existing)
        if reworded:  # it is about to be deleted, so that dropping this card does not revive it
            rest = [old for old in kept.card.texts("supersedes") if old != reworded.id]
            card = card_writes.update_card(memory, kept.card, {"supersedes": rest or None})
            kept = kept._replace(card=card)
        return _as_written(memory, given, kept)


def _same_words(memory: Memory, given: SaveParams, fields: Json) -> list[Card]:
    """A draft that is being saved again with other rules or paths, and so is no duplicate."""
    key = content_key(fields["type"], card_writes.clean_title(given.title), given.content)
    drafts = [card for card in memory.index.by_key("content", key) if card.draft]
    return [
        card
        for card in drafts
        if not is_protected(card)
        and (
            (given.rules and given.rules != [rule.as_json() for rule in written_rules(card)])
            or (given.paths and given.paths != card.texts("paths"))
        )
    ]


def _as_written(memory: Memory, given: SaveParams, kept: SaveResult) -> SaveResult:
    """Where the agent has said what is to be stopped, nothing more is read from its words."""
    is_explicit = given.rules or (given.supersedes and given.given("rules"))
    if is_explicit and kept.outcome != "duplicate" and kept.card.paused_commands:
        changes: Json = {"avoid": [], "prefer": None}
        return kept._replace(card=card_writes.update_card(memory, kept.card, changes))
    return kept


def _write_card(
    memory: Memory, given: SaveParams, fields: Json, existing: Card | None
) -> SaveResult:
    """What an update leaves out stays as it was. An instruction is never shared unreviewed."""
    private = fields["subtype"] == SUMMARY or (_is_personal(given, existing) and not given.rules)
    instructs = fields["type"] in RULE_TYPES or fields.get("rules") or fields["supersedes"]
    instructs = instructs or given.answers or (existing and is_instruction(existing))
    shared = memory.config.get("share") == "auto" and memory.trusted
    shared = shared and not (private or instructs)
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
    fields |= {key: getattr(given, key) for key in ("rules", "paths") if getattr(given, key)}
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
