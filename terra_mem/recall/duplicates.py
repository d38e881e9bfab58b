"""Find the cards that already say nearly the same as a text."""

import json

from terra_mem.matching.likeness import adds_nothing, points, same_point
from terra_mem.recall import relevance
from terra_mem.recall.index import ALL_CARDS, CardFilter
from terra_mem.recall.memory import Memory
from terra_mem.recall.query import parse, words_in
from terra_mem.store.cards import Card

ALIKE = 0.85
_CANDIDATES = 20
_COMPARED_CHARS = 20_000
_WORDS_OF_A_STATEMENT = 5
_MUST_EQUAL = ("avoid", "prefer", "fix")
_MUST_AGREE = (
    "signature",
    "topic_key",
    "command",
    "procedure",
    "stale_after",
)  # where both have it


def near_duplicates(
    memory: Memory,
    title: str,
    body: str,
    among: CardFilter = ALL_CARDS,
    threshold: float = ALIKE,
) -> list[tuple[Card, float]]:
    """Active cards and their likeness from 0 to 1, the closest first."""
    index, text = memory.index, f"{title}\n{body}"
    terms = relevance.rarest(relevance.frequencies(index, parse(text).words))
    files = list(relevance.best_cards(index, terms, among, _CANDIDATES))
    cards = index.sql_cards("file IN (SELECT value FROM json_each(?))", [json.dumps(files)])
    scored = [(card, likeness(text, f"{card.title}\n{card.body}")) for card in cards]
    return sorted((pair for pair in scored if pair[1] >= threshold), key=lambda pair: -pair[1])


def likeness(one: str, other: str) -> float:
    """Whole words count, in their order: "bun, not npm" is unlike "npm, not bun"."""
    from rapidfuzz.distance import Indel

    words = [words_in(text[:_COMPARED_CHARS]) for text in (one, other)]
    return Indel.normalized_similarity(words[0], words[1])


def twins_of(memory: Memory, card: Card, among: CardFilter) -> list[Card]:
    """The active cards that this one could be merged into without losing anything."""
    near = near_duplicates(memory, card.title, card.body, among, threshold=0.4)
    return [other for other, _ in near if other.id != card.id and alike(card, other)]


def alike(one: Card, other: Card) -> bool:
    if one.type != other.type or any(one.texts(key) != other.texts(key) for key in _MUST_EQUAL):
        return False
    pairs = [(one.texts(key), other.texts(key)) for key in _MUST_AGREE]
    errors = (one.text("error"), other.text("error"))
    return (
        all(mine == theirs for mine, theirs in pairs if mine and theirs)
        and (not all(errors) or errors[0] == errors[1] or same_point(*errors))
        and _worded_alike(one, other)
    )


def _worded_alike(one: Card, other: Card) -> bool:
    """As wholes, or with one body under two titles that only sum it up."""
    mine, theirs = f"{one.title}\n{one.body}", f"{other.title}\n{other.body}"
    return same_point(mine, theirs) or (
        len(points(one.body)) >= _WORDS_OF_A_STATEMENT
        and same_point(one.body, other.body)
        and adds_nothing(one.title, theirs)
        and adds_nothing(other.title, mine)
    )
