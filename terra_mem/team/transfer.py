"""What importing and sharing have in common: other people's cards, and an account of each item."""

import re
from typing import NamedTuple

from terra_mem.store import front_matter
from terra_mem.store.files import read_text, redacted


class Item(NamedTuple):
    kind: str  # card, procedure, concept, prompt, evidence or file
    outcome: str  # created, updated, merged, unchanged, skipped or conflict
    id: str = ""  # or name
    title: str = ""
    scope: str = ""
    source: str = ""  # the file or record that it came from
    reason: str = ""


def skipped(source: str, reason: str, kind: str = "file") -> Item:
    return Item(kind, "skipped", source=redacted(source), reason=redacted(reason))


def card_text(path: str) -> str:
    """A card's text to write another from. That redacts its values, and this its comments."""
    header, body = front_matter.split(path, read_text(path))
    header = re.sub(r"(?<!\S)#.*", lambda comment: redacted(comment[0]), header)
    return f"---\n{header.strip()}\n---\n\n{body}\n"
