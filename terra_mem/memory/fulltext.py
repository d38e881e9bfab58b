"""The cards' words in FTS5: whole, by passage, and as spelt. A change needs a new cache VERSION."""

import json
import sqlite3
from collections.abc import Iterator

from terra_mem.memory import tokens
from terra_mem.store.cards import Card

_LABELS = ("description", "topic_key", "tags", "entities", "procedure")
_QUOTED = ("command", "error", "fix", "avoid", "prefer")


def add(db: sqlite3.Connection, file: int, card: Card) -> None:
    for table, *row in _rows(file, card):
        db.execute(f"INSERT INTO {table} (rowid, title, body) VALUES (?, ?, ?)", row)


def remove(db: sqlite3.Connection, file: int) -> None:
    """Called while the card's row is still there: the tables keep no text to delete by."""
    stored = db.execute("SELECT type, title, body, meta FROM cards WHERE file = ?", (file,))
    for kind, title, body, meta in stored.fetchall():
        card = Card("", kind, "", title, body, "", "", 0, json.loads(meta))
        for table, *row in _rows(file, card):
            columns = f"{table}, rowid, title, body"
            db.execute(f"INSERT INTO {table} ({columns}) VALUES ('delete', ?, ?, ?)", row)


def _rows(file: int, card: Card) -> Iterator[tuple[str, int, str, str]]:
    quoted = [text for key in _QUOTED for text in card.texts(key) if text not in card.body]
    labels = " ".join([*(text for key in _LABELS for text in card.texts(key)), *quoted])
    title, labels = tokens.index_text(card.title), tokens.index_text(labels)
    parts = [tokens.index_text(paragraph) for paragraph in tokens.split_paragraphs(card.body)]
    body = "\n".join([labels, *parts])
    yield "words", file, title, body
    yield "spelt", file, title, body
    if card.type == "human_correction":
        yield "corrections", file, title, body
    for number, passage in enumerate(tokens.passage_windows(parts)):
        text = passage if number else f"{labels}\n{passage}"
        yield "passages", file * tokens.MAX_PASSAGES + number, title, text
