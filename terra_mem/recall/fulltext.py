"""The cards' words, in FTS5."""

import sqlite3

from terra_mem.store.cards import Card

SCHEMA = "CREATE VIRTUAL TABLE words USING fts5(title, body, tokenize = 'porter unicode61');"


def add(db: sqlite3.Connection, file: int, card: Card) -> None:
    db.execute(
        "INSERT INTO words (rowid, title, body) VALUES (?, ?, ?)", (file, card.title, card.body)
    )


def remove(db: sqlite3.Connection, file: int) -> None:
    """Called while the card's row is still there."""
    db.execute("DELETE FROM words WHERE rowid = ?", (file,))
