"""Find the cards that already say nearly the same as a text."""

import json

from terra_mem.recall import relevance
from terra_mem.recall.memory import Memory
from terra_mem.recall.query import parse, words_in
from terra_mem.recall.relevance import Among
from terra_mem.store.cards import Card

ALIKE = 0.85
_CANDIDATES = 20
_COMPARED_CHARS = 20_000


def near_duplicates(
    memory: Memory,
    title: str,
    body: str,
    among: Among = Among(),  # noqa: B008 (immutable)
    threshold: float = ALIKE,
) -> list[tuple[Card, float]]:
    """Active cards and their likeness from 0 to 1, the closest first."""
    index, text = memory.index, f"{title}\n{body}"
    terms = relevance.rarest(relevance.frequencies(index, parse(text).words))
    files = list(relevance.best_cards(index, terms, among, _CANDIDATES))
    cards = index.cards("file IN (SELECT value FROM json_each(?))", [json.dumps(files)])
    scored = [(card, likeness(text, f"{card.title}\n{card.body}")) for card in cards]
    return sorted((pair for pair in scored if pair[1] >= threshold), key=lambda pair: -pair[1])


def likeness(one: str, other: str) -> float:
    """Whole words count, in their order: "bun, not npm" is unlike "npm, not bun"."""
    from rapidfuzz.distance import Indel

    words = [words_in(text[:_COMPARED_CHARS]) for text in (one, other)]
    return Indel.normalized_similarity(words[0], words[1])
