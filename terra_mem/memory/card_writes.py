"""Add, change, move and remove cards. Every face writes cards through here."""

import os
import time
from typing import NamedTuple

from terra_mem import __version__
from terra_mem.errors import InvalidInput, Refused
from terra_mem.memory.describe import concepts_in
from terra_mem.memory.memory import Memory
from terra_mem.memory.supersession import supersession_chain
from terra_mem.store.card_file import card_file_name, parse_card, write_card
from terra_mem.store.card_paths import as_patterns
from terra_mem.store.cards import TYPES, Card, content_key, new_id, timestamp
from terra_mem.store.files import (
    MAX_FILE_BYTES,
    Json,
    append_records,
    read_records,
    read_text,
    redacted,
    remove_file,
)
from terra_mem.store.project import safe_name
from terra_mem.store.rule_format import written_rules
from terra_mem.store.rule_validation import validate_rules
from terra_mem.text.failure_reports import find_reported_failure
from terra_mem.text.words import strip_controls

MAX_TITLE_CHARS = 300
MACHINE_AUTHOR = f"terra-mem/{__version__}"


class SaveResult(NamedTuple):
    card: Card
    outcome: str  # created, duplicate or updated


def save_card(
    memory: Memory,
    scope: str,
    fields: Json,
    body: str | None = None,
    *,
    by: str = MACHINE_AUTHOR,
    at: float = 0,
) -> SaveResult:
    """Save a card with these front matter fields, unless it is known or its topic has one.

    A local save never changes a card of another scope: it supersedes that card in this clone.
    """
    if len(body or "") > MAX_FILE_BYTES:
        raise InvalidInput(f"a card holds at most {MAX_FILE_BYTES:,} bytes; this one is larger")
    fields = {key: value for key, value in fields.items() if value not in (None, "", [], ())}
    fields["title"] = clean_title(fields.get("title", ""))
    if "paths" in fields:
        fields["paths"] = as_patterns(fields["paths"], memory.project.root)
    refuse_invalid_rules(memory, fields)
    fields.setdefault("generated", {"by": by, "at": timestamp(at or time.time())})
    with memory.locked():
        memory.index.refresh()
        replaced = [memory.index.resolve(old) for old in fields.pop("supersedes", ())]
        topic = memory.index.by_key("topic_key", redacted(fields.get("topic_key", "")))
        holder = next((card for card in topic if card not in replaced), None)
        if holder and (scope != "local" or holder.scope == "local"):
            # Two branches may each have given the topic a card.
            rivals = [c for c in topic if c.scope == holder.scope and c != holder]
            replaced += [card for card in rivals if card not in replaced]
            kept = _update_topic_card(memory, holder, fields, body, replaced)
        elif not replaced and (duplicate := _duplicate_of(memory, scope, fields, body or "")):
            kept = SaveResult(_with_additions(memory, duplicate, scope, fields), "duplicate")
        else:
            if holder:
                replaced.append(holder)
            if replaced:
                fields["supersedes"] = [old.id for old in replaced]
            kept = SaveResult(create_card(memory, scope, fields, body or ""), "created")
        if kept.outcome == "duplicate":
            memory.record_evidence(kept.card.id, "repeated", at)
        _deprecate(memory, kept.card, replaced)
        return kept


def create_card(memory: Memory, scope: str, fields: Json, body: str) -> Card:
    """Write a new card without looking for a duplicate. A given `id` is kept."""
    if fields.get("type") not in TYPES:
        raise InvalidInput(
            f"{fields.get('type')!r} is not a card type; use one of {', '.join(TYPES)}"
        )
    refuse_failure_as_fact(fields["type"], f"{fields['title']}\n{body}")
    refuse_invalid_rules(memory, fields)
    card_id = fields.get("id") or new_id()
    leading = {"type": fields["type"], "id": card_id, "title": fields["title"]}
    fields = leading | fields | _entity_changes(memory, fields, body)
    name = card_file_name(fields["title"], safe_name(card_id))
    card = write_card(memory.project.folder(scope, "learnings", name), scope, fields, body)
    return _reindex(memory, card)


def update_card(memory: Memory, card: Card, changes: Json, body: str | None = None) -> Card:
    """Set keys, or remove those given as None. Other keys, their order and comments stay."""
    refuse_invalid_rules(memory, changes)
    with memory.locked():
        if body is not None or changes.keys() & {"type", "title"}:
            fields = card.meta | {"title": card.title} | changes
            text = card.body if body is None else body
            refuse_failure_as_fact(changes.get("type", card.type), f"{fields['title']}\n{text}")
            changes = changes | _entity_changes(memory, fields, text, card)
        written = write_card(card.path, card.scope, changes, body, based_on=read_text(card.path))
        return _reindex(memory, written)


def enable_card(memory: Memory, card: Card) -> Card:
    """Remove each key that keeps a card from giving advice."""
    if card.superseded_by:
        way = f"`terra-mem forget {card.superseded_by} --restore` brings it back"
        raise Refused(f"{card.id} is superseded by {card.superseded_by}; {way}")
    reasons = {"disabled": "enabled", "deprecated": "status", "stale": "stale_after"}
    while card.state in reasons:
        card = update_card(memory, card, {reasons.pop(card.state): None})
    return card


def rewrite_card(memory: Memory, card: Card, original: str, text: str, changes: Json) -> Card:
    """Replace the text that a person opened in an editor with their own, and set these keys."""
    edited = parse_card(card.path, card.scope, text)
    refuse_failure_as_fact(edited.type, f"{edited.title}\n{edited.body}")
    refuse_invalid_rules(memory, edited.meta)
    as_patterns(edited.texts("paths"), memory.project.root)
    is_reworded = (edited.title, edited.body.strip()) != (card.title, card.body.strip())
    if is_reworded and card.scope != "team" and "generated" in edited.meta:  # git dates the team's
        changes = changes | {"generated": edited.meta["generated"] | {"at": timestamp(time.time())}}
    changes = changes | _entity_changes(
        memory, edited.meta | {"title": edited.title}, edited.body, card
    )
    with memory.locked():
        if not os.path.exists(card.path) or read_text(card.path) != original:
            raise Refused(f"{memory.project.relative(card.path)} changed while you were editing it")
        return _reindex(memory, write_card(card.path, card.scope, changes, based_on=text))


def move_card(memory: Memory, card: Card, scope: str, changes: Json | None = None) -> Card:
    """Carry a card into another scope. Its id, and so its evidence, stays."""
    if scope == card.scope:
        return update_card(memory, card, changes or {})
    with memory.locked():
        path = memory.project.folder(
            scope, "learnings", card_file_name(card.title, safe_name(card.id))
        )
        changes = {"id": card.id, "title": card.title} | (changes or {})
        moved = write_card(path, scope, changes, based_on=read_text(card.path))
        delete_card(memory, card, with_history=False)
        moved = _reindex(memory, moved)
        replaced = [memory.index.get(old) for old in moved.texts("supersedes")]
        _deprecate(memory, moved, [old for old in replaced if old])
        return moved


def delete_card(memory: Memory, card: Card, *, with_history: bool = True) -> None:
    with memory.locked():
        remove_file(card.path)
        if with_history and os.path.exists(history := _history_path(memory, card)):
            remove_file(history)
        memory.index.refresh(scopes=[card.scope])


def card_revisions(memory: Memory, card: Card) -> list[Json]:
    """What topic updates in this clone replaced, oldest first: `title`, `body` and `at`."""
    return read_records(_history_path(memory, card))[0]


def revision_number(memory: Memory, card: Card) -> int:
    """Count a card's versions, with those of the team card that a local update stands in for."""
    topic, chain = card.text("topic_key"), supersession_chain(memory, card)
    older = chain[: [link.id for link in chain].index(card.id) + 1]
    same = [link for link in older if link.text("topic_key") == topic] if topic else [card]
    return sum(1 + len(card_revisions(memory, link)) for link in same)


def refuse_failure_as_fact(kind: str, text: str) -> None:
    if kind == "environment_fact" and (fault := find_reported_failure(text)):
        raise InvalidInput(
            f"this reports {fault[0]} ({redacted(fault[1])!r}), and an environment_fact is a"
            " healthy steady state; use failure_scenario, or error_resolution if you know the fix"
        )


def refuse_invalid_rules(memory: Memory, fields: Json) -> None:
    root = memory.project.root
    for rule in validate_rules(fields.get("rules")):
        for pattern in (*rule.paths, *rule.except_paths, *rule.unless_changed):
            # `/app/` may well mean that folder of a project which is itself at /app.
            if pattern.startswith(root + "/") and not os.path.lexists(root + root):
                raise Refused(
                    f"a rule's paths start at the project's root, so `{pattern}` would fit nothing;"
                    f" write `{pattern.removeprefix(root)}`"
                )
        if redacted(rule.as_json()) != rule.as_json():
            raise Refused(
                "a rule holds what looks like a secret, and would be saved without it; describe"
                " the text with a pattern, such as `[a-z]{20}`"
            )


def clean_title(text: str) -> str:
    title = " ".join(redacted(strip_controls(text)).split())
    if not title:
        raise InvalidInput("a card needs a title")
    return title if len(title) <= MAX_TITLE_CHARS else title[: MAX_TITLE_CHARS - 1] + "…"


def _duplicate_of(memory: Memory, scope: str, fields: Json, body: str) -> Card | None:
    same = memory.index.by_key(
        "content", content_key(fields["type"], fields["title"], redacted(body))
    )
    topic = fields.get("topic_key", "")
    same = [card for card in same if topic in ("", card.text("topic_key"))]
    if rules := validate_rules(fields.get("rules")):
        same = [card for card in same if written_rules(card) == rules]
    return next((card for card in same if scope in ("local", card.scope)), None)


def _with_additions(memory: Memory, duplicate: Card, scope: str, fields: Json) -> Card:
    changes: Json = {"pinned": True} if fields.get("pinned") and not duplicate.pinned else {}
    for key in ("tags", "paths"):
        joined = list(dict.fromkeys([*duplicate.texts(key), *redacted(fields.get(key, []))]))
        if joined != duplicate.texts(key):
            changes[key] = joined
    is_changed = changes and duplicate.scope == scope
    return update_card(memory, duplicate, changes) if is_changed else duplicate


def _update_topic_card(
    memory: Memory, card: Card, fields: Json, body: str | None, replaced: list[Card]
) -> SaveResult:
    changes = {key: value for key, value in fields.items() if key not in ("id", "status")}
    for key, more in (("tags", fields.get("tags")), ("supersedes", [old.id for old in replaced])):
        if more:
            changes[key] = list(dict.fromkeys([*card.texts(key), *more]))
    if "sources" in changes:
        known = card.meta.get("sources", [])
        changes["sources"] = known + [s for s in changes["sources"] if s not in known]
    same_body = body is None or redacted(body).strip() == card.body.strip()
    quiet = ("generated", "sources")
    if same_body and all(
        card.meta.get(k) == v for k, v in redacted(changes).items() if k not in quiet
    ):
        return SaveResult(card, "duplicate")
    refuse_failure_as_fact(changes.get("type", card.type), f"{changes['title']}\n{body or ''}")
    if os.access(memory.project.local, os.W_OK):
        earlier = {"title": card.title, "body": card.body, "at": card.at}
        append_records(_history_path(memory, card), [earlier], durable=True)
    return SaveResult(update_card(memory, card, changes, body), "updated")


def _deprecate(memory: Memory, card: Card, replaced: list[Card]) -> None:
    """Tell other OKF readers too. We ourselves go by the newer card's `supersedes`."""
    for old in replaced:
        if card.scope == old.scope == "team":
            update_card(memory, old, {"status": "deprecated"})


def _entity_changes(memory: Memory, fields: Json, body: str, before: Card | None = None) -> Json:
    """The change to `entities`. Those that came from the earlier text go with it."""
    listed = list(fields.get("entities") or ())
    gone = concepts_in(memory, before.meta | {"title": before.title}, before.body) if before else []
    found = concepts_in(memory, fields, body)
    kept = [name for name in listed if name in found or name not in gone]
    entities = list(dict.fromkeys([*kept, *found]))
    return {} if entities == listed else {"entities": entities or None}


def _history_path(memory: Memory, card: Card) -> str:
    return memory.project.folder("local", "revisions", safe_name(card.id) + ".jsonl")


def _reindex(memory: Memory, card: Card) -> Card:
    memory.index.refresh(full=True, scopes=[card.scope])
    return card
