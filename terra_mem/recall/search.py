"""Ranked search: the one function behind `recall` and `mem_recall`."""

import json
import time
from collections.abc import Mapping
from typing import NamedTuple

from terra_mem.recall import precedence, relevance, tokens, widening
from terra_mem.recall.importance import importance
from terra_mem.recall.index import ALL_CARDS, CardFilter, Index
from terra_mem.recall.memory import Memory
from terra_mem.recall.query import Query, parse
from terra_mem.recall.relevance import scaled
from terra_mem.store.cards import Card

SPARE_CANDIDATES = 45  # beyond the limit, for passages and importance to lift
COMMON = 500  # cards
CLOSE = 0.2  # a best similarity under this is no strong match, and is not scaled up to one
LANE_WEIGHTS = {"words": 0.5, "passage": 0.5, "thesaurus": 0.2, "spelling": 0.5, "meaning": 0.5}

Lanes = dict[str, dict[int, float]]
BestPassages = Mapping[int, tuple[float, int]]  # by file: the score and the number of the best


class Hit(NamedTuple):
    card: Card
    score: float  # comparable only within one search
    lane: str  # why it is here: signature, correction, words, thesaurus, spelling or meaning
    parts: dict[str, float]  # what the score is made of
    passage: int = 0

    @property
    def text(self) -> str:
        """The passage of the body that matched best."""
        passages = tokens.windows(tokens.paragraphs(self.card.body))
        return passages[min(self.passage, len(passages) - 1)]


def search(
    memory: Memory,
    text: str,
    limit: int = 10,
    among: CardFilter = ALL_CARDS,
    meaning: BestPassages | None = None,
) -> list[Hit]:
    """The active cards that best answer any text, the best first."""
    index, query, meaning = memory.index, parse(text), meaning or {}
    if not query.words:
        return []
    counts = relevance.frequencies(index, query.terms)
    terms, words = _by_words(index, counts, among, limit)
    top = max(words.values(), default=0)
    wider = _wider_lanes(memory, query, counts, among, limit + SPARE_CANDIDATES, top)
    signed = precedence.by_signature(index, query.text)
    shared = precedence.corrections_sharing(index, query)
    others = [*signed, *shared, *meaning, *(file for lane in wider.values() for file in lane)]
    late = list(relevance.allowed(index, others, among) - words.keys())
    words |= relevance.card_scores(index, terms, late)
    passages = relevance.best_passages(index, terms, list(words))
    lanes = {"words": scaled(words), "passage": _scaled(passages), **wider}
    lanes["meaning"] = _scaled(meaning, at_least=CLOSE)
    hits = []
    for file, hit in _weighed(index, [*words, *late], lanes).items():
        lane, matched = hit.lane, hit.score / hit.parts["importance"]
        if file in signed:
            lane = "signature"
        elif file in shared and precedence.overrules(hit.card, query, shared[file], matched):
            lane = "correction"
        _, passage = passages.get(file) or meaning.get(file) or (0, 0)
        hits.append(hit._replace(lane=lane, passage=passage))
    return _ordered(hits)[:limit]


def _by_words(
    index: Index, counts: dict[str, int], among: CardFilter, limit: int
) -> tuple[list[str], dict[int, float]]:
    """The terms that were scored, and the best cards. The commonest join only to fill the list."""
    known = relevance.rarest(counts)
    terms = relevance.weighty(index, known)
    words = relevance.best_cards(index, terms, among, limit + SPARE_CANDIDATES)
    if len(words) < limit and terms != known:
        terms, words = known, relevance.best_cards(index, known, among, limit + SPARE_CANDIDATES)
    return list(terms), words


def _scaled(best: BestPassages, at_least: float = 0.0) -> dict[int, float]:
    return scaled({file: score for file, (score, _) in best.items()}, at_least)


def _weighed(index: Index, files: list[int], lanes: Lanes) -> dict[int, Hit]:
    cards, hits, now = _cards(index, files), {}, time.time()
    tallies = index.tallies(*(card.id for card in cards.values()))
    for file, card in cards.items():
        parts = {
            name: LANE_WEIGHTS[name] * lanes[name][file] for name in lanes if file in lanes[name]
        }
        weight = importance(card, tallies[card.id], now)
        lane = "words" if "words" in parts else max(parts, key=parts.__getitem__, default="")
        hits[file] = Hit(card, sum(parts.values()) * weight, lane, parts | {"importance": weight})
    return hits


def _wider_lanes(
    memory: Memory, query: Query, counts: dict[str, int], among: CardFilter, size: int, top: float
) -> Lanes:
    """Scores for terms that were not typed, on the scale of those that were."""
    index = memory.index
    unknown = [word for word in query.words if not counts.get(word)]
    lanes = {}
    for name, terms in (
        ("thesaurus", widening.related_terms(memory.thesaurus, query)),
        ("spelling", widening.respellings(index, unknown)),
    ):
        found = relevance.rarest(relevance.frequencies(index, terms))
        if top and name == "thesaurus":  # a word that is everywhere widens to everything
            found = {term: count for term, count in found.items() if count <= COMMON}
        lanes[name] = scaled(relevance.best_cards(index, found, among, size), at_least=top)
    # The more of a query is known as typed, the likelier the rest is simply absent.
    doubt = min(2 * len(unknown) / len(query.words), 1)
    return lanes | {"spelling": {file: doubt * score for file, score in lanes["spelling"].items()}}


def _cards(index: Index, files: list[int]) -> dict[int, Card]:
    where, parameters = "file IN (SELECT value FROM json_each(?))", [json.dumps(files)]
    rows = index.sql_rows(f"SELECT file, scope, name FROM cards WHERE {where}", parameters)
    by_path = {index.project.folder(scope, "learnings", name): file for file, scope, name in rows}
    cards = index.sql_cards(where, parameters)
    return {by_path[card.path]: card for card in cards if card.path in by_path}


def _ordered(hits: list[Hit]) -> list[Hit]:
    """Lift what takes precedence above every other score, so that scores read in order."""
    for lane in ("correction", "signature"):
        floor = max((hit.score for hit in hits if hit.lane != lane), default=0) + 0.01
        hits = [hit._replace(score=hit.score + floor) if hit.lane == lane else hit for hit in hits]
    found = (hit for hit in hits if hit.lane)
    return sorted(found, key=lambda hit: (-hit.score, -hit.card.at, hit.card.id))
