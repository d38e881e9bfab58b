"""Ranked search: the one function behind `recall` and `mem_recall`."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from terra_mem.memory import precedence, query_expansion, relevance, tokens
from terra_mem.memory.importance import importance
from terra_mem.memory.index import ALL_CARDS, CardFilter, Index
from terra_mem.memory.memory import Memory
from terra_mem.memory.relevance import normalise_scores
from terra_mem.memory.search_terms import Query, parse_query
from terra_mem.store.cards import Card

SPARE_CANDIDATES = 45  # beyond the limit, for passages and importance to lift
COMMON_TERM_CARDS = 500
STRONG_SIMILARITY = 0.2  # a best similarity under this is not scaled up to a strong match
SIGNAL_WEIGHTS = {"words": 0.5, "passage": 0.5, "thesaurus": 0.2, "spelling": 0.5, "meaning": 0.5}

SignalScores = dict[str, dict[int, float]]
BestPassages = Mapping[int, tuple[float, int]]  # by file: the score and the number of the best


class SearchHit(NamedTuple):
    card: Card
    score: float  # comparable only within one search
    matched_by: str  # why it is here: signature, correction, words, thesaurus, spelling or meaning
    parts: dict[str, float]  # what the score is made of
    passage: int = 0

    @property
    def text(self) -> str:
        """The passage of the body that matched best."""
        passages = tokens.passage_windows(tokens.split_paragraphs(self.card.body))
        return passages[min(self.passage, len(passages) - 1)]


def search(
    memory: Memory,
    text: str,
    limit: int = 10,
    card_filter: CardFilter = ALL_CARDS,
    meaning: BestPassages | None = None,
) -> list[SearchHit]:
    """The active cards that best answer any text, the best first."""
    index, query, meaning = memory.index, parse_query(text), meaning or {}
    if not query.words:
        return []
    counts = relevance.document_frequencies(index, query.terms)
    terms, words = _search_words(index, counts, card_filter, limit)
    top = max(words.values(), default=0)
    wider = _expansion_scores(memory, query, counts, card_filter, limit + SPARE_CANDIDATES, top)
    signed = precedence.find_by_signature(index, query.text)
    shared = precedence.count_shared_words(index, query)
    others = [
        *signed,
        *shared,
        *meaning,
        *(file for scores in wider.values() for file in scores),
    ]
    late = list(relevance.filter_files(index, others, card_filter) - words.keys())
    words |= relevance.card_scores(index, terms, late)
    passages = relevance.best_passages(index, terms, list(words))
    signals = {"words": normalise_scores(words), "passage": _normalise_passages(passages), **wider}
    signals["meaning"] = _normalise_passages(meaning, at_least=STRONG_SIMILARITY)
    hits = []
    for file, hit in _score_hits(index, [*words, *late], signals).items():
        matched_by, matched = hit.matched_by, hit.score / hit.parts["importance"]
        if file in signed:
            matched_by = "signature"
        elif file in shared and precedence.takes_precedence(hit.card, query, shared[file], matched):
            matched_by = "correction"
        _, passage = passages.get(file) or meaning.get(file) or (0, 0)
        hits.append(hit._replace(matched_by=matched_by, passage=passage))
    return _rank_hits(hits)[:limit]


def _search_words(
    index: Index, counts: dict[str, int], card_filter: CardFilter, limit: int
) -> tuple[list[str], dict[int, float]]:
    """The terms that were scored, and the best cards. The commonest join only to fill the list."""
    known = relevance.rarest_terms(counts)
    terms = relevance.drop_common_terms(index, known)
    words = relevance.best_cards(index, terms, card_filter, limit + SPARE_CANDIDATES)
    if len(words) < limit and terms != known:
        terms, words = (
            known,
            relevance.best_cards(index, known, card_filter, limit + SPARE_CANDIDATES),
        )
    return list(terms), words


def _normalise_passages(best: BestPassages, at_least: float = 0.0) -> dict[int, float]:
    return normalise_scores({file: score for file, (score, _) in best.items()}, at_least)


def _score_hits(index: Index, files: list[int], signals: SignalScores) -> dict[int, SearchHit]:
    cards, hits, now = relevance.cards_by_file(index, files), {}, time.time()
    tallies = index.tallies(*(card.id for card in cards.values()))
    for file, card in cards.items():
        parts = {
            name: SIGNAL_WEIGHTS[name] * signals[name][file]
            for name in signals
            if file in signals[name]
        }
        weight = importance(card, tallies[card.id], now)
        matched_by = "words" if "words" in parts else max(parts, key=parts.__getitem__, default="")
        hits[file] = SearchHit(
            card, sum(parts.values()) * weight, matched_by, parts | {"importance": weight}
        )
    return hits


def _expansion_scores(
    memory: Memory,
    query: Query,
    counts: dict[str, int],
    card_filter: CardFilter,
    size: int,
    top: float,
) -> SignalScores:
    """Scores for terms that were not typed, on the scale of those that were."""
    index = memory.index
    unknown = [word for word in query.words if not counts.get(word)]
    signals = {}
    for name, terms in (
        ("thesaurus", query_expansion.related_terms(memory.thesaurus, query)),
        ("spelling", query_expansion.spelling_corrections(index, unknown)),
    ):
        found = relevance.rarest_terms(relevance.document_frequencies(index, terms))
        if top and name == "thesaurus":  # a word that is everywhere widens to everything
            found = {term: count for term, count in found.items() if count <= COMMON_TERM_CARDS}
        signals[name] = normalise_scores(
            relevance.best_cards(index, found, card_filter, size), at_least=top
        )
    # The more of a query is known as typed, the likelier the rest is simply absent.
    spelling_weight = min(2 * len(unknown) / len(query.words), 1)
    return signals | {
        "spelling": {file: spelling_weight * score for file, score in signals["spelling"].items()}
    }


def _rank_hits(hits: list[SearchHit]) -> list[SearchHit]:
    """Lift what takes precedence above every other score, so that scores read in order."""
    for matched_by in ("correction", "signature"):
        floor = max((hit.score for hit in hits if hit.matched_by != matched_by), default=0) + 0.01
        hits = [
            hit._replace(score=hit.score + floor) if hit.matched_by == matched_by else hit
            for hit in hits
        ]
    found = (hit for hit in hits if hit.matched_by)
    return sorted(found, key=lambda hit: (-hit.score, -hit.card.at, hit.card.id))
