"""Bring the cache level with card files that changed."""

import json
import os
import sqlite3
from collections.abc import Iterator

from terra_mem.errors import BadFile
from terra_mem.memory import fulltext
from terra_mem.memory.cache import IndexCache
from terra_mem.store import card_paths, file_keys, priority, rule_keys
from terra_mem.store.card_file import read_card
from terra_mem.store.cards import PITFALL_TYPES, Card, content_key
from terra_mem.store.rule_format import rules_of, written_rules
from terra_mem.store.rule_validation import rule_problems
from terra_mem.text.dates import parse_timestamp
from terra_mem.text.words import command_words

BATCH_SIZE = 250  # files a transaction, so that other writers get their turn


def ingest_files(
    cache: IndexCache, scope: str, folder: str, changed: dict[str, int | None]
) -> None:
    """Read each file again, or forget it where its stamp is None."""
    names = sorted(changed)
    for start in range(0, len(names), BATCH_SIZE):
        read = {name: _read(folder, name, scope) for name in names[start : start + BATCH_SIZE]}
        with cache.writing() as db:
            for name, card in read.items():
                _delete_rows(db, scope, name)
                if card is not None:
                    _insert_rows(db, scope, name, changed[name] or 0, card)


def _read(folder: str, name: str, scope: str) -> Card | BadFile | None:
    path = os.path.join(folder, name)
    try:
        return read_card(path, scope)
    except BadFile as problem:
        return problem if os.path.lexists(path) else None
    except FileNotFoundError:
        return None


def _delete_rows(db: sqlite3.Connection, scope: str, name: str) -> None:
    found = db.execute("SELECT file FROM files WHERE scope = ? AND name = ?", (scope, name))
    for (file,) in found.fetchall():
        fulltext.remove(db, file)
        for table in ("files", "cards", "keys"):
            db.execute(f"DELETE FROM {table} WHERE file = ?", (file,))


def _insert_rows(
    db: sqlite3.Connection, scope: str, name: str, stamp: int, card: Card | BadFile
) -> None:
    problem = (card.line, card.cause) if isinstance(card, BadFile) else (None, None)
    added = db.execute(
        "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?)", (scope, name, stamp, *problem)
    )
    if isinstance(card, BadFile):
        return
    file, status, stale = added.lastrowid or 0, card.text("status"), card.text("stale_after")
    db.execute(
        "INSERT INTO cards VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(file, card.id, scope, card.type, card.subtype, status),
            card.enabled and status != "deprecated",
            parse_timestamp(stale) if stale else None,
            *(card.at, name, card.title, json.dumps(card.meta), card.body),
        ),
    )
    db.executemany(
        "INSERT OR IGNORE INTO keys VALUES (?, ?, ?)", [(*k, file) for k in _lookup_keys(card)]
    )
    fulltext.add(db, file, card)


def _lookup_keys(card: Card) -> Iterator[tuple[str, str]]:
    """What a card can be looked up by."""
    yield "content", content_key(card.type, card.title, card.body)
    for key in ("signature", "topic_key", "procedure", "promoted_from"):
        yield from ((key, value) for value in card.texts(key))
    yield from (("supersedes", old) for old in card.texts("supersedes") if old != card.id)
    for source in card.meta.get("sources", ()):
        yield from (("source", str(source[k])) for k in ("id", "resource") if source.get(k))
    if card.type in PITFALL_TYPES:
        from terra_mem.commands.errors.index_keys import failure_keys

        yield from failure_keys(card.text("signature"), card.text("error"), card.text("fix"))
    triggers = card.texts("trigger") or ([] if card.texts("signature") else card.texts("command"))
    # A phrase matches only if all its words do, and its last is the most telling.
    yield from (("trigger", word) for phrase in triggers for word in command_words(phrase)[-1:])
    yield from ((rule_keys.KIND, value) for value in _rule_keys(card))
    if level := priority.priority_of(card):
        yield priority.KIND, level
    yield from ((file_keys.KIND, value) for value in card_paths.lookup_keys(card))


def _rule_keys(card: Card) -> Iterator[str]:
    yield from (moment for rule in written_rules(card) for moment in rule.when)
    for rule in rules_of(card):
        if "run" in rule.when:
            yield from (f"run:{rule_keys.program_word(name)}" for name in rule.command or [""])
        for group in rule.unless_ran:
            yield from (f"ran:{rule_keys.program_word(name)}" for name in group)
        if rule.procedure:
            yield from (rule_keys.CHECK, rule_keys.NEEDS_HISTORY)
        elif "finish" in rule.when:
            yield rule_keys.JUDGED_AT_FINISH
        is_about_changes = "push" in rule.when and (rule.paths or rule.except_paths)
        if is_about_changes or "finish" in rule.when or rule.unless_ran or rule.unless_changed:
            yield rule_keys.NEEDS_HISTORY
    if rule_problems(card.meta.get("rules")):
        yield rule_keys.INVALID
