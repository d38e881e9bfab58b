"""Tie an imported rule to the words that it was read from, so that it ends when they do."""

import os

from terra_mem.errors import Refused
from terra_mem.store.cards import Card
from terra_mem.store.files import Json, read_text, redacted


def source_fields(file: str, line: int, passages: list[str]) -> Json:
    """The keys of a card that holds while its file has these passages, on any line."""
    return {
        "stated_in": file,
        "stated_at": str(line or ""),
        "stated_as": [" ".join(passage.split()) for passage in passages],
    }


def source_of(card: Card) -> str:
    """`AGENTS.md:12`, or nothing for a card that was not imported."""
    return ":".join(filter(None, (card.text("stated_in"), card.text("stated_at"))))


def lost_source(card: Card, root: str) -> str:
    """Why an imported card no longer holds; empty while it does."""
    if not (file := card.text("stated_in")):
        return ""
    path = os.path.join(root, file)
    if not os.path.isfile(path):
        return f"{file} is gone"
    if not (passages := card.texts("stated_as")):
        return ""
    try:
        text = " ".join(read_text(path).split())
    except Refused:
        return f"{file} cannot be read"
    missing = [passage for passage in passages if passage not in text]
    if missing:
        text = redacted(text)  # as the card's passages were
    return f"{file} no longer says this" if any(p not in text for p in missing) else ""
