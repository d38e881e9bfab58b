"""An Open Knowledge Format bundle: each concept is one card, with its keys and links intact."""

import os
import re

from terra_mem.errors import BadValue, Refused
from terra_mem.store import front_matter
from terra_mem.store.card_file import parse_card
from terra_mem.store.cards import RESERVED_NAMES, Card
from terra_mem.store.files import Json, read_text, redacted
from terra_mem.team.imports.records import ImportBatch, SourceCard, files_under


def read(path: str) -> ImportBatch:
    found = ImportBatch()
    if os.path.isdir(learnings := os.path.join(path, ".memory", "learnings")):
        path = learnings
    bundle = os.path.basename(path if os.path.isdir(path) else os.path.dirname(path))
    for file, name in files_under(path, path, found):
        try:
            if os.path.basename(name).lower() in RESERVED_NAMES:
                raise Refused("a listing or log of the bundle, not a concept")
            if not name.lower().endswith(".md"):
                raise Refused("not a markdown concept")
            found.cards.append(_read_concept(file, name, bundle))
        except Refused as error:
            found.skip(name, error)
    return found


def _read_concept(path: str, name: str, bundle: str) -> SourceCard:
    card, text = _parse_renaming_keys(path, read_text(path))
    fields: Json = {"type": card.type, "title": card.title, "entities": card.texts("entities")}
    if card.subtype == card.meta["type"]:
        fields["subtype"] = card.subtype
    elif card.type == "reference_doc" and card.meta["type"] != card.type:
        fields["okf_type"] = card.meta["type"]  # it has a subtype of its own
    if "id" in card.meta:
        fields["id"] = redacted(card.id)
    return SourceCard(f"okf:{bundle}/{name}", name, "team", fields, card.body, text, name)


def _parse_renaming_keys(path: str, text: str) -> tuple[Card, str]:
    """A bundle may use one of our keys in another sense, as in `severity: P1`. It is renamed."""
    while True:
        try:
            return parse_card(path, "team", text), text
        except BadValue as problem:
            header, body = front_matter.split(path, text)
            key = problem.key
            renamed = re.sub(rf"(?m)^{re.escape(key)}(?= *:)", r"okf_\g<0>", header, count=1)
            if renamed == header or key.lower() == "type":
                raise
            text = f"---\n{renamed.strip()}\n---\n\n{body}\n"
