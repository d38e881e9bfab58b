"""Carry cards from one memory to another, the same way in both directions."""

import os
from collections.abc import Iterator

from terra_mem.errors import Refused
from terra_mem.learning.keep import refuse_faulty_fact
from terra_mem.recall import queries
from terra_mem.recall.duplicates import alike, twins_of
from terra_mem.recall.index import CardFilter
from terra_mem.store import testimony
from terra_mem.store.card_file import file_name, write_card
from terra_mem.store.cards import Card, timestamp
from terra_mem.store.files import Json, read_text, redacted
from terra_mem.store.project import safe_name
from terra_mem.team.remote.lineage import Copy, digest_of, succeeding
from terra_mem.team.remote.route import Route
from terra_mem.team.transfer import Item, reason_to_skip, skipped

MAX_ID_CHARS = 100

_TEAM = CardFilter(scope="team")
# Each side's own business, or gathered from both. A change to these is no new revision.
_BESIDE_THE_TEXT = (
    *("type", "id", "title", "status", "enabled", "origin", "imported", "revisions", "merged"),
    *("entities", "generated", "timestamp", "sources", "tags", "verified", "supersedes"),
)


class Cards:
    def __init__(self, route: Route) -> None:
        self.route = route
        self.sources = {
            c.id: c for c in route.source.index.cards(_TEAM, order="oldest", inactive=True)
        }
        self.targets = {card.id: card for card in route.target.index.cards(inactive=True)}
        self.aliases = {old: c.id for c in self.targets.values() for old in c.texts("merged")}

    def carry(self) -> Iterator[Item]:
        named = {self._named(prefix).id for prefix in self.route.choice.ids}
        for card in self.sources.values():
            try:
                if self._is_chosen(card, named):
                    yield from self._carry(card)
            except Refused as error:
                cause = reason_to_skip(error)
                yield skipped(self.route.source.project.relative(card.path), cause, "card")

    def _named(self, prefix: str) -> Card:
        merged = [c for c in self.sources.values() if prefix in c.texts("merged")]
        card = self.sources.get(prefix) or (merged or [self.route.source.index.resolve(prefix)])[0]
        if card.scope != "team":
            raise Refused(f"{card.id} is a {card.scope} card, and only team cards are shared")
        if card.state != "active" and not self._counterpart(card):
            raise Refused(f"{card.id} is {card.state}, and only active cards are shared")
        return card

    def _is_chosen(self, card: Card, named: set[str]) -> bool:
        choice, known = self.route.choice, self._counterpart(card) is not None
        if not known and card.state != "active" and not self._is_superseded_privately(card):
            return False
        return (
            card.id in named
            or choice.covers(card.texts("tags"), card.type)
            or self.route.by_default(None if known else card.text("origin"))
        )

    def _is_superseded_privately(self, card: Card) -> bool:
        private = bool(card.superseded_by) and card.superseded_by not in self.sources
        return private and card._replace(superseded_by="").state == "active"

    def _counterpart(self, card: Card) -> Card | None:
        ids = (card.id, self.aliases.get(card.id, ""), *card.texts("merged"))
        return next((self.targets[known] for known in ids if known in self.targets), None)

    def _carry(self, card: Card) -> Iterator[Item]:
        if redacted(card.id) != card.id or not card.id.isprintable() or len(card.id) > MAX_ID_CHARS:
            raise Refused("its id is not a short, plain name")
        refuse_faulty_fact(card.type, f"{card.title}\n{card.body}")
        if other := self._counterpart(card):
            item = self._level(card, other)
        elif twin := self._twin(card):
            merged = {
                "merged": [*twin.texts("merged"), card.id],
                "revisions": succeeding(_copy(card), _copy(twin)),
            }
            self._revise(twin, self._gathered(card, twin) | merged)
            self.aliases[card.id] = twin.id
            self.route.settled(self._key(card, twin), _digest(card), _digest(twin))
            item = _item(card, "merged", f"a near duplicate of {twin.id}")
        else:
            item = _item(self._write(card, None), "created")
        yield item
        if item.outcome != "conflict" and (other := self._counterpart(card)):
            self._deprecate_what_it_replaces(other)
            if self._testify(card, other):
                yield Item("evidence file", "created", other.id)

    def _level(self, card: Card, other: Card) -> Item:
        if other.scope != "team":
            return _item(other, "unchanged", f"it is a {other.scope} card here")
        decision = self._decision(card, other)
        if decision == "send":
            return _item(self._write(card, other), "updated")
        if decision != "same":
            return self.route.unsettled(_item(card, ""), decision, card.id)
        if self.route.pushing:
            self.route.settled(self._key(card, other), _digest(card), _digest(other))
        changes = self._gathered(card, other)
        return (
            _item(self._revise(other, changes), "updated") if changes else _item(other, "unchanged")
        )

    def _decision(self, card: Card, other: Card) -> str:
        reworded = card.id != other.id and _retired(card) == _retired(other) and alike(card, other)
        if reworded and not self.route.choice.overwrite:
            return "same"
        return self.route.decide(self._key(card, other), _copy(card), _copy(other))

    def _twin(self, card: Card) -> Card | None:
        if card.texts("supersedes"):  # it is meant to look like the card that it replaces
            return None
        if twins := twins_of(self.route.target, card, _TEAM):
            return self.targets[twins[0].id]
        # The target's index lacks what this very run has brought.
        brought = map(self._counterpart, twins_of(self.route.source, card, _TEAM))
        return next((c for c in brought if c and c.scope == "team" and alike(card, c)), None)

    def _write(self, card: Card, old: Card | None) -> Card:
        """A new file's name is made here, so that no path comes from the other side."""
        name = file_name(card.title, safe_name(card.id))
        path = old.path if old else self.route.target.project.folder("team", "learnings", name)
        if not old and os.path.lexists(path):
            raise Refused(f"a file named {name} is in the way")
        kept = old.meta if old else {}
        changes: Json = {key: kept.get(key) for key in ("enabled", "imported", "merged")} | {
            "id": old.id if old else card.id,
            "title": card.title,
            "generated": {"by": "process:terra-mem", "at": timestamp(card.at)}
            | card.meta.get("generated", {}),
            "origin": kept.get("origin") if old else self.route.origin,
            "tags": _joined(old.texts("tags") if old else [], card.texts("tags")) or None,
            "supersedes": _joined(old.texts("supersedes") if old else [], self._replaced(card))
            or None,
            "revisions": succeeding(old and _copy(old), _copy(card)),
        }
        if card.superseded_by and not (old and old.text("status") == "deprecated"):
            changes["status"] = None  # until its successor has come too
        written = write_card(path, "team", changes, based_on=read_text(card.path))
        self.targets[written.id] = written._replace(superseded_by=old.superseded_by if old else "")
        self.route.settled(self._key(card, written), _digest(card), _digest(card))
        return written

    def _revise(self, card: Card, changes: Json) -> Card:
        written = write_card(card.path, card.scope, changes, based_on=read_text(card.path))
        self.targets[card.id] = written._replace(superseded_by=card.superseded_by)
        return written

    def _gathered(self, card: Card, other: Card) -> Json:
        """What a copy with the same text adds: tags, approvals, and the cards that it replaces."""
        approvals = other.meta.get("verified", [])
        joined = {
            "tags": _joined(other.texts("tags"), redacted(card.texts("tags"))),
            "supersedes": _joined(other.texts("supersedes"), self._replaced(card)),
            "verified": approvals
            + [a for a in redacted(card.meta.get("verified", [])) if a not in approvals],
        }
        return {key: items for key, items in joined.items() if items != other.meta.get(key, [])}

    def _replaced(self, card: Card) -> list[str]:
        """The target's ids for all that a card replaces, through links that never travelled."""
        found, line = [], list(card.texts("supersedes"))
        for old_id in line:
            if old := self.sources.get(old_id):
                line += [earlier for earlier in old.texts("supersedes") if earlier not in line]
                other = self._counterpart(old)
                if other and other.scope == "team" and self._decision(old, other) != "conflict":
                    found.append(other.id)
            elif self.route.pushing:  # a remote may retire only cards that it has itself
                found.append(self.aliases.get(old_id, old_id))
        own = self._counterpart(card)
        return [old for old in found if old in self.targets and not (own and old == own.id)]

    def _deprecate_what_it_replaces(self, card: Card) -> None:
        for old in filter(None, map(self.targets.get, card.texts("supersedes"))):
            if card.scope == old.scope == "team" and old.text("status") != "deprecated":
                self._revise(old._replace(superseded_by=card.id), {"status": "deprecated"})

    def _testify(self, card: Card, other: Card) -> bool:
        source, target = self.route.source, self.route.target
        counts = dict(
            testimony.read_testimony(testimony.folder_of(source.project.team, card.id))[0]
        )
        if self.route.pushing:
            for agent, times in queries.times_worked_by_agent(source.index, card.id).items():
                counts[testimony.named_clone(source.project), agent] = times
        elif counts:
            own = testimony.clone_name(target.project)
            counts = {witness: times for witness, times in counts.items() if witness[0] != own}
        folder = testimony.folder_of(target.project.team, other.id)
        return other.scope == "team" and testimony.add_testimony(folder, counts)

    def _key(self, card: Card, other: Card) -> str:
        return f"card/{card.id if self.route.pushing else other.id}"


def _digest(card: Card) -> str:
    keys = {key: value for key, value in card.meta.items() if key not in _BESIDE_THE_TEXT}
    return digest_of([card.type, card.title, card.body, keys, _retired(card)])


def _retired(card: Card) -> bool:
    """Deprecated with no successor. Supersession travels with the newer card instead."""
    return card.text("status") == "deprecated" and not card.superseded_by


def _copy(card: Card) -> Copy:
    # Without `generated` the time is the file's, which says nothing in a fresh checkout.
    return Copy(_digest(card), card.texts("revisions"), card.at if "generated" in card.meta else 0)


def _joined(first: list[str], second: list[str]) -> list[str]:
    return list(dict.fromkeys([*first, *second]))


def _item(card: Card, outcome: str, reason: str = "") -> Item:
    return Item("card", outcome, card.id, redacted(card.title), reason=reason)
