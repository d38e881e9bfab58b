"""Find the cards that already say nearly the same as a text."""

import json

from terra_mem.memory import relevance
from terra_mem.memory.index import ALL_CARDS, CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.memory.search_terms import parse_query, words_in
from terra_mem.store.cards import Card
from terra_mem.text.similarity import content_words, is_paraphrase, is_redundant_title

SIMILARITY_THRESHOLD = 0.85
_CANDIDATES = 20
_COMPARED_CHARS = 20_000
_MIN_STATEMENT_WORDS = 5
_MUST_EQUAL = ("avoid", "prefer", "fix")
# Where both cards have them.
_MUST_AGREE = ("signature", "topic_key", "command", "procedure", "stale_after")


def find_near_duplicates(
    memory: Memory,
    title: str,
    body: str,
    card_filter: CardFilter = ALL_CARDS,
    threshold: float = SIMILARITY_THRESHOLD,
) -> list[tuple[Card, float]]:
    """Active cards and their likeness from 0 to 1, the closest first."""
    index, text = memory.index, f"{title}\n{body}"
    terms = relevance.rarest_terms(relevance.document_frequencies(index, parse_query(text).words))
    files = list(relevance.best_cards(index, terms, card_filter, _CANDIDATES))
    cards = index.sql_cards("file IN (SELECT value FROM json_each(?))", [json.dumps(files)])
    scored = [(card, text_similarity(text, f"{card.title}\n{card.body}")) for card in cards]
    return sorted((pair for pair in scored if pair[1] >= threshold), key=lambda pair: -pair[1])


def text_similarity(one: str, other: str) -> float:
    """Whole words count, in their order: "bun, not npm" is unlike "npm, not bun"."""
    from rapidfuzz.distance import Indel

    words = [words_in(text[:_COMPARED_CHARS]) for text in (one, other)]
    return Indel.normalized_similarity(words[0], words[1])


def find_duplicates(memory: Memory, card: Card, card_filter: CardFilter) -> list[Card]:
    """The active cards that this one could be merged into without losing anything."""
    near = find_near_duplicates(memory, card.title, card.body, card_filter, threshold=0.4)
    return [other for other, _ in near if other.id != card.id and is_duplicate(card, other)]


def is_duplicate(one: Card, other: Card) -> bool:
    if one.type != other.type or any(one.texts(key) != other.texts(key) for key in _MUST_EQUAL):
        return False
    pairs = [(one.texts(key), other.texts(key)) for key in _MUST_AGREE]
    errors = (one.text("error"), other.text("error"))
    return (
        all(mine == theirs for mine, theirs in pairs if mine and theirs)
        and (not all(errors) or errors[0] == errors[1] or is_paraphrase(*errors))
        and _has_same_wording(one, other)
    )


def _has_same_wording(one: Card, other: Card) -> bool:
    """As wholes, or with one body under two titles that only sum it up."""
    mine, theirs = f"{one.title}\n{one.body}", f"{other.title}\n{other.body}"
    return is_paraphrase(mine, theirs) or (
        len(content_words(one.body)) >= _MIN_STATEMENT_WORDS
        and is_paraphrase(one.body, other.body)
        and is_redundant_title(one.title, theirs)
        and is_redundant_title(other.title, mine)
    )
