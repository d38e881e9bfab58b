"""Tie an imported rule to the words that it was read from, so that it ends when they do."""

import os
import re

from terra_mem.errors import Refused
from terra_mem.store.cards import Card
from terra_mem.store.files import Json, read_text, redacted


def source_fields(file: str, line: int, passages: list[str]) -> Json:
    """The keys of a card that holds while its file has these passages, on any line."""
    return {
        "stated_in": file,
        "stated_at": line,
        "stated_as": [" ".join(_bare_lines(passage).split()) for passage in passages],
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
        text = _bare_lines(re.sub(r"(?sm)^<!--.*?(?:-->|\Z)", "", read_text(path)))
    except Refused:
        return f"{file} cannot be read"
    missing = [passage for passage in passages if not _has_passage(text, passage)]
    if missing:
        text = redacted(text)  # as the card's passages were
    return "" if all(_has_passage(text, p) for p in missing) else f"{file} no longer says this"


def _bare_lines(text: str) -> str:
    """Without what changes when a list is renumbered or indented."""
    lines = (" ".join(line.split()) for line in text.split("\n"))
    return "\n".join(re.sub(r"^(?:> ?|(?:[-*+]|#+|\d+[.)]) )+| #+$", "", line) for line in lines)


def _has_passage(text: str, passage: str) -> bool:
    """As whole lines, however they are wrapped: words added to a rule may change it."""
    flat, start = text.replace("\n", " "), -1
    while (start := flat.find(passage, start + 1)) >= 0:
        end = start + len(passage)
        if text[start - 1 : start] in ("", "\n") and text[end : end + 1] in ("", "\n"):
            return True
    return False
