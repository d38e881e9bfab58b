"""Carry cards from one memory to another, the same way in both directions."""

import os
from collections.abc import Iterator

from terra_mem.errors import Refused
from terra_mem.memory import queries
from terra_mem.memory.card_writes import refuse_failure_as_fact
from terra_mem.memory.duplicates import find_duplicates, is_duplicate
from terra_mem.memory.index import CardFilter
from terra_mem.store import published_evidence
from terra_mem.store.card_file import card_file_name, write_card
from terra_mem.store.cards import Card, timestamp
from terra_mem.store.files import Json, read_text, redacted
from terra_mem.store.project import safe_name
from terra_mem.team.remote.lineage import ItemVersion, digest_of, merge_revisions
from terra_mem.team.remote.route import Transfer
from terra_mem.team.transfer import TransferItem, reason_to_skip, skipped_item

MAX_ID_CHARS = 100

_TEAM = CardFilter(scope="team")
# Each side's own business, or gathered from both. A change to these is no new revision.
_UNVERSIONED_KEYS = (
    *("type", "id", "title", "status", "enabled", "origin", "imported", "revisions", "merged"),
    *("entities", "generated", "timestamp", "sources", "tags", "verified", "supersedes"),
)


class CardTransfer:
    def __init__(self, transfer: Transfer) -> None:
        self.transfer = transfer
        self.sources = {
            c.id: c for c in transfer.source.index.cards(_TEAM, order="oldest", inactive=True)
        }
        self.targets = {card.id: card for card in transfer.target.index.cards(inactive=True)}
        self.aliases = {old: c.id for c in self.targets.values() for old in c.texts("merged")}

    def run(self) -> Iterator[TransferItem]:
        named = {self._resolve(prefix).id for prefix in self.transfer.selection.ids}
        for card in self.sources.values():
            try:
                if self._is_chosen(card, named):
                    yield from self._transfer_card(card, named=card.id in named)
            except Refused as error:
                cause = reason_to_skip(error)
                yield skipped_item(self.transfer.source.project.relative(card.path), cause, "card")

    def _resolve(self, prefix: str) -> Card:
        merged = [c for c in self.sources.values() if prefix in c.texts("merged")]
        card = (
            self.sources.get(prefix) or (merged or [self.transfer.source.index.resolve(prefix)])[0]
        )
        if card.scope != "team":
            raise Refused(f"{card.id} is a {card.scope} card, and only team cards are shared")
        if card.state != "active" and not self._counterpart(card):
            raise Refused(f"{card.id} is {card.state}, and only active cards are shared")
        return card

    def _is_chosen(self, card: Card, named: set[str]) -> bool:
        selection, known = self.transfer.selection, self._counterpart(card) is not None
        if not known and card.state != "active" and not self._is_superseded_privately(card):
            return False
        return (
            card.id in named
            or selection.covers(card.texts("tags"), card.type)
            or self.transfer.includes_by_default(None if known else card.text("origin"))
        )

    def _is_superseded_privately(self, card: Card) -> bool:
        private = bool(card.superseded_by) and card.superseded_by not in self.sources
        return private and card._replace(superseded_by="").state == "active"

    def _counterpart(self, card: Card) -> Card | None:
        ids = (card.id, self.aliases.get(card.id, ""), *card.texts("merged"))
        return next((self.targets[known] for known in ids if known in self.targets), None)

    def _transfer_card(self, card: Card, *, named: bool) -> Iterator[TransferItem]:
        if redacted(card.id) != card.id or not card.id.isprintable() or len(card.id) > MAX_ID_CHARS:
            raise Refused("its id is not a short, plain name")
        refuse_failure_as_fact(card.type, f"{card.title}\n{card.body}")
        if other := self._counterpart(card):
            item = self._reconcile(card, other)
        elif self.transfer.stays_deleted(card, named=named):
            item = _item(card, "left_out", "it was deleted in this project")
        elif duplicate := self._duplicate_of(card):
            merged = {
                "merged": [*duplicate.texts("merged"), card.id],
                "revisions": merge_revisions(_version_of(card), _version_of(duplicate)),
            }
            self._revise(duplicate, self._merged_metadata(card, duplicate) | merged)
            self.aliases[card.id] = duplicate.id
            self.transfer.record_synced(
                self._key(card, duplicate), _digest(card), _digest(duplicate)
            )
            item = _item(card, "merged", f"a near duplicate of {duplicate.id}")
        else:
            item = _item(self._write(card, None), "created")
            self.transfer.deletions.forget(card)
        yield item
        if item.outcome != "conflict" and (other := self._counterpart(card)):
            self._deprecate_what_it_replaces(other)
            if self._transfer_evidence(card, other):
                yield TransferItem("evidence file", "created", other.id)

    def _reconcile(self, card: Card, other: Card) -> TransferItem:
        if other.scope != "team":
            return _item(other, "unchanged", f"it is a {other.scope} card here")
        decision = self._decision(card, other)
        if decision == "send":
            return _item(self._write(card, other), "updated")
        if decision != "same":
            return self.transfer.unsynced_item(_item(card, ""), decision, card.id)
        if self.transfer.pushing:
            self.transfer.record_synced(self._key(card, other), _digest(card), _digest(other))
        changes = self._merged_metadata(card, other)
        return (
            _item(self._revise(other, changes), "updated") if changes else _item(other, "unchanged")
        )

    def _decision(self, card: Card, other: Card) -> str:
        reworded = (
            card.id != other.id
            and _is_retired(card) == _is_retired(other)
            and is_duplicate(card, other)
        )
        if reworded and not self.transfer.selection.overwrite:
            return "same"
        return self.transfer.decide(self._key(card, other), _version_of(card), _version_of(other))

    def _duplicate_of(self, card: Card) -> Card | None:
        if card.texts("supersedes"):  # it is meant to look like the card that it replaces
            return None
        if twins := find_duplicates(self.transfer.target, card, _TEAM):
            return self.targets[twins[0].id]
        # The target's index lacks what this very run has brought.
        brought = map(self._counterpart, find_duplicates(self.transfer.source, card, _TEAM))
        return next((c for c in brought if c and c.scope == "team" and is_duplicate(card, c)), None)

    def _write(self, card: Card, old: Card | None) -> Card:
        """A new file's name is made here, so that no path comes from the other side."""
        name = card_file_name(card.title, safe_name(card.id))
        path = old.path if old else self.transfer.target.project.folder("team", "learnings", name)
        if not old and os.path.lexists(path):
            raise Refused(f"a file named {name} is in the way")
        kept = old.meta if old else {}
        changes: Json = {key: kept.get(key) for key in ("enabled", "imported", "merged")} | {
            "id": old.id if old else card.id,
            "title": card.title,
            "generated": {"by": "process:terra-mem", "at": timestamp(card.at)}
            | card.meta.get("generated", {}),
            "origin": kept.get("origin") if old else self.transfer.origin,
            "tags": _union(old.texts("tags") if old else [], card.texts("tags")) or None,
            "supersedes": _union(old.texts("supersedes") if old else [], self._superseded_ids(card))
            or None,
            "revisions": merge_revisions(old and _version_of(old), _version_of(card)),
        }
        if card.superseded_by and not (old and old.text("status") == "deprecated"):
            changes["status"] = None  # until its successor has come too
        written = write_card(path, "team", changes, based_on=read_text(card.path))
        self.targets[written.id] = written._replace(superseded_by=old.superseded_by if old else "")
        self.transfer.record_synced(self._key(card, written), _digest(card), _digest(card))
        return written

    def _revise(self, card: Card, changes: Json) -> Card:
        written = write_card(card.path, card.scope, changes, based_on=read_text(card.path))
        self.targets[card.id] = written._replace(superseded_by=card.superseded_by)
        return written

    def _merged_metadata(self, card: Card, other: Card) -> Json:
        """What a copy with the same text adds: tags, approvals, and the cards that it replaces."""
        approvals = other.meta.get("verified", [])
        joined = {
            "tags": _union(other.texts("tags"), redacted(card.texts("tags"))),
            "supersedes": _union(other.texts("supersedes"), self._superseded_ids(card)),
            "verified": approvals
            + [a for a in redacted(card.meta.get("verified", [])) if a not in approvals],
        }
        return {key: items for key, items in joined.items() if items != other.meta.get(key, [])}

    def _superseded_ids(self, card: Card) -> list[str]:
        """The target's ids for all that a card replaces, through links that never travelled."""
        found, line = [], list(card.texts("supersedes"))
        for old_id in line:
            if old := self.sources.get(old_id):
                line += [earlier for earlier in old.texts("supersedes") if earlier not in line]
                other = self._counterpart(old)
                if other and other.scope == "team" and self._decision(old, other) != "conflict":
                    found.append(other.id)
            elif self.transfer.pushing:  # a remote may retire only cards that it has itself
                found.append(self.aliases.get(old_id, old_id))
        own = self._counterpart(card)
        return [old for old in found if old in self.targets and not (own and old == own.id)]

    def _deprecate_what_it_replaces(self, card: Card) -> None:
        for old in filter(None, map(self.targets.get, card.texts("supersedes"))):
            if card.scope == old.scope == "team" and old.text("status") != "deprecated":
                self._revise(old._replace(superseded_by=card.id), {"status": "deprecated"})

    def _transfer_evidence(self, card: Card, other: Card) -> bool:
        source, target = self.transfer.source, self.transfer.target
        counts = dict(
            published_evidence.read_counts(
                published_evidence.card_folder(source.project.team, card.id)
            )[0]
        )
        if self.transfer.pushing:
            for agent, times in queries.times_worked_by_agent(source.index, card.id).items():
                counts[published_evidence.ensure_clone_name(source.project), agent] = times
        elif counts:
            own = published_evidence.clone_name(target.project)
            counts = {
                clone_agent: times for clone_agent, times in counts.items() if clone_agent[0] != own
            }
        folder = published_evidence.card_folder(target.project.team, other.id)
        return other.scope == "team" and published_evidence.add_counts(folder, counts)

    def _key(self, card: Card, other: Card) -> str:
        return f"card/{card.id if self.transfer.pushing else other.id}"


def _digest(card: Card) -> str:
    keys = {key: value for key, value in card.meta.items() if key not in _UNVERSIONED_KEYS}
    return digest_of([card.type, card.title, card.body, keys, _is_retired(card)])


def _is_retired(card: Card) -> bool:
    """Deprecated with no successor. Supersession travels with the newer card instead."""
    return card.text("status") == "deprecated" and not card.superseded_by


def _version_of(card: Card) -> ItemVersion:
    # Without `generated` the time is the file's, which says nothing in a fresh checkout.
    return ItemVersion(
        _digest(card), card.texts("revisions"), card.at if "generated" in card.meta else 0
    )


def _union(first: list[str], second: list[str]) -> list[str]:
    return list(dict.fromkeys([*first, *second]))


def _item(card: Card, outcome: str, reason: str = "") -> TransferItem:
    return TransferItem("card", outcome, card.id, redacted(card.title), reason=reason)
