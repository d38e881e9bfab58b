"""A card as data, the same for every face."""

from collections.abc import Sequence

from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card, timestamp
from terra_mem.store.evidence import EvidenceTally
from terra_mem.store.files import Json

_TEXT_KEYS = ("topic_key", "severity", "command", "error", "fix", "procedure", "promoted_from")


def count_occurrences(card: Card, tallies: dict[str, EvidenceTally]) -> tuple[int, float]:
    """How often what a card describes was met, and when last.

    Each failure is `seen`, the first too; saving the same thing again is `repeated`.
    """
    seen, repeated = tallies.get("seen", EvidenceTally()), tallies.get("repeated", EvidenceTally())
    return max(seen.times, 1) + repeated.times, max(seen.last_at, repeated.last_at) or card.at


def describe_cards(memory: Memory, cards: Sequence[Card]) -> list[Json]:
    tallies = memory.index.tallies(*(card.id for card in cards))
    return [_describe_card(memory, card, tallies[card.id]) for card in cards]


def concepts_of(memory: Memory, card: Card) -> list[str]:
    """Its `entities`, which lag when it was written by hand or before a concept, and the rest."""
    found = concepts_in(memory, card.meta | {"title": card.title}, card.body)
    return list(dict.fromkeys([*card.texts("entities"), *found]))


def concepts_in(memory: Memory, fields: Json, body: str) -> list[str]:
    said = [fields.get(key) or "" for key in ("title", "command", "fix")]
    return memory.thesaurus.entities("\n".join([*said, body]))


def _describe_card(memory: Memory, card: Card, tallies: dict[str, EvidenceTally]) -> Json:
    repetition, last_seen = count_occurrences(card, tallies)
    return {
        "id": card.id,
        "type": card.type,
        "subtype": card.subtype or None,
        "title": card.title,
        "body": card.body,
        "scope": card.scope,
        "path": card.path,
        "sources": card.meta.get("sources", []),
        "state": card.state,
        "enabled": card.enabled,
        "draft": card.draft,
        "tags": card.texts("tags"),
        "paths": card.texts("paths"),
        "pinned": card.pinned,
        "entities": concepts_of(memory, card),
        "supersedes": card.texts("supersedes"),
        "superseded_by": card.superseded_by or None,
        **{key: card.text(key) or None for key in _TEXT_KEYS},
        **{key: ", ".join(card.texts(key)) or None for key in ("avoid", "prefer")},
        "repetition": repetition,
        "last_seen": timestamp(last_seen),
        "updated": timestamp(card.at),
    }
