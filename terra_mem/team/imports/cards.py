"""Store imported cards so that importing again changes only what changed at the source."""

import json
import os

from terra_mem.errors import Refused
from terra_mem.memory.card_writes import MAX_TITLE_CHARS, refuse_failure_as_fact
from terra_mem.memory.memory import Memory
from terra_mem.store.card_file import card_file_name, write_card
from terra_mem.store.cards import Card, content_key, id_from
from terra_mem.store.evidence import append_evidence, content_subject
from terra_mem.store.files import Json, read_text, redacted
from terra_mem.store.project import checksum, safe_name
from terra_mem.store.trust import content_hash
from terra_mem.team.imports.records import SourceCard
from terra_mem.team.transfer import TransferItem
from terra_mem.text.words import one_line

VERSIONS_KEPT = 10


class CardImporter:
    """The index is refreshed once at the end, so what this import wrote is tracked here."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        cards = memory.index.cards(inactive=True)
        self.by_id = {card.id: card for card in cards}
        self.by_content = {(card.scope, _content(card)): card for card in cards}

    def store(self, found: SourceCard) -> TransferItem:
        title = one_line(redacted(found.fields["title"]), MAX_TITLE_CHARS)
        if not title:
            raise Refused("nothing is left of its title once private text is removed")
        body = redacted(found.body)
        refuse_failure_as_fact(found.fields["type"], f"{title}\n{body}")
        card_id = found.fields.get("id") or _id_for(found.key)
        found = found._replace(fields=found.fields | {"id": card_id, "title": title}, body=body)
        content = content_key(found.fields["type"], title, body)
        if known := self.by_id.get(card_id):
            return self._reimport(found, known, content)
        duplicate = self.by_content.get(("team", content)) or self.by_content.get(
            (found.scope, content)
        )
        # In a bundle two concepts may say the same, and links need both.
        if duplicate and (not found.name or duplicate.path.endswith(os.sep + found.name)):
            return _item(found, duplicate, "unchanged", "the same card is already here")
        signature = found.fields.get("signature", "")
        if self.memory.index.was_rejected(content_subject(content), signature):
            raise Refused("it was dropped in review")
        card = self._write(found, self._path(found), found.text, [_version(found)])
        return _item(found, card, "created")

    def _reimport(self, found: SourceCard, known: Card, content: str) -> TransferItem:
        mark = known.meta.get("imported")
        mark = mark if isinstance(mark, dict) else {}
        version, versions = _version(found), list(mark.get("versions", ()))
        if mark.get("record") != checksum(found.key):
            if content != _content(known):
                raise Refused(f"another card has its id, {known.id}")
            return _item(found, known, "unchanged")
        if version in versions:  # an older export undoes nothing
            return _item(found, known, "unchanged")
        if mark.get("text") != _content(known):
            raise Refused(f"it changed at the source, but {known.id} was edited here and is kept")
        if found.scope == "local" and known.scope != "local":
            raise Refused(f"it changed at the source, where it is personal; {known.id} is shared")
        fields = {key: value for key, value in found.fields.items() if key != "status"}
        fields |= {} if known.enabled else {"enabled": False}
        found = found._replace(scope=known.scope, fields=fields)
        text = found.text or read_text(known.path)
        card = self._write(found, known.path, text, [*versions, version])
        return _item(found, card, "updated")

    def _write(self, found: SourceCard, path: str, text: str, versions: list[str]) -> Card:
        fields = found.fields
        mentioned = self.memory.thesaurus.entities(f"{fields['title']}\n{found.body}")
        mark = {
            "record": checksum(found.key),
            "versions": versions[-VERSIONS_KEPT:],
            "text": content_key(fields["type"], fields["title"], found.body),
        }
        changes: Json = {"type": fields["type"], "id": fields["id"], "title": fields["title"]}
        changes |= {key: value for key, value in fields.items() if value not in ("", [], {})}
        if entities := list(dict.fromkeys([*fields.get("entities", ()), *mentioned])):
            changes["entities"] = entities
        changes["imported"] = mark
        card = write_card(path, found.scope, changes, found.body, based_on=text)
        if _content(card) != mark["text"]:  # writing cleaned the text
            changes = {"imported": mark | {"text": _content(card)}}
            card = write_card(path, card.scope, changes, based_on=read_text(path))
        self.by_id[card.id] = self.by_content[card.scope, _content(card)] = card
        counted = self.memory.index.tally(card.id, "seen").times
        for at in found.seen[counted:]:
            append_evidence(self.memory.project, card.id, "seen", at, "", "", "")
        return card

    def _path(self, found: SourceCard) -> str:
        folder = self.memory.project.folder(found.scope, "learnings")
        wanted = os.path.join(folder, found.name)
        plain = found.name.isprintable() and redacted(found.name) == found.name
        if found.name and plain and not os.path.lexists(wanted):
            return wanted
        name = card_file_name(found.fields["title"], safe_name(found.fields["id"]))
        path = os.path.join(os.path.dirname(wanted) if found.name and plain else folder, name)
        if os.path.lexists(path):
            raise Refused(f"{self.memory.project.relative(path)} is in the way; mend or delete it")
        return path


def _id_for(key: str) -> str:
    """Not random, so that two people who import the same record write the same file."""
    return id_from(bytes.fromhex(content_hash(key)))


def _version(found: SourceCard) -> str:
    whole = json.dumps([found.fields, found.body, found.text], sort_keys=True, default=str)
    return checksum(whole)


def _content(card: Card) -> str:
    return content_key(card.type, card.title, card.body)


def _item(found: SourceCard, card: Card, outcome: str, reason: str = "") -> TransferItem:
    if found.name and outcome == "created" and not card.path.endswith(found.name):
        reason = "its file name could not be kept, so links to it need mending"
    return TransferItem(
        "card", outcome, card.id, card.title, card.scope, redacted(found.source), reason
    )
