"""How well each card's words answer a query: BM25 of the whole card and of its best passage."""

import json
from itertools import accumulate

from terra_mem.memory import bm25
from terra_mem.memory.index import CardFilter, Index
from terra_mem.memory.search_terms import fts_any_of
from terra_mem.memory.tokens import MAX_PASSAGES
from terra_mem.store.cards import Card

MAX_TERMS = 24  # the rarest of a long query
SCORED_CARDS = 2000  # about this many are worth scoring; the others have only the commonest words

_IN = "IN (SELECT value FROM json_each(?))"


def document_frequencies(index: Index, terms: list[str]) -> dict[str, int]:
    """The number of cards that hold each term."""
    counts = "SELECT (SELECT count(*) FROM words WHERE words MATCH value) FROM json_each(?)"
    rows = index.sql_rows(counts, [json.dumps([fts_any_of([term]) for term in terms])])
    return {term: count for term, (count,) in zip(terms, rows, strict=False)}


def rarest_terms(counts: dict[str, int]) -> dict[str, int]:
    """The terms that some card holds, the rarest first."""
    found = sorted((term for term in counts if counts[term]), key=counts.__getitem__)
    return {term: counts[term] for term in found[:MAX_TERMS]}


def drop_common_terms(index: Index, terms: dict[str, int]) -> dict[str, int]:
    """Without the words of half a large store: BM25 gives them nothing, and they cost the most."""
    if max(terms.values(), default=0) <= SCORED_CARDS:
        return terms
    most = max(SCORED_CARDS, *(n // 2 for (n,) in index.sql_rows("SELECT count(*) FROM cards")), 0)
    return {term: count for term, count in terms.items() if count <= most} or terms


def best_cards(
    index: Index, terms: dict[str, int], card_filter: CardFilter, limit: int
) -> dict[int, float]:
    """The BM25 of the best active cards, by file. Give the terms as `rarest_terms` does."""
    if not terms:
        return {}
    # Nearly every card is active, and checking them all costs more than scoring them.
    everyone = "SELECT rowid FROM words WHERE words MATCH ?"
    telling = _candidate_query(terms)
    among_telling = (f"+rowid IN ({everyone})", [telling]) if telling else ("1", [])
    scores = bm25.score_rows(index, "words", list(terms), *among_telling, limit)
    active = filter_files(index, list(scores), card_filter)
    if len(active) * 2 < limit and (telling or len(scores) == limit):
        return _best_filtered(index, terms, card_filter, limit)
    return {file: score for file, score in scores.items() if file in active}


def filter_files(index: Index, files: list[int], card_filter: CardFilter) -> set[int]:
    where, parameters = card_filter.sql_condition()
    sql = f"SELECT file FROM cards WHERE file {_IN} AND ({where}) AND {index.sql_visible()}"
    return {file for (file,) in index.sql_rows(sql, [json.dumps(files), *parameters])}


def cards_by_file(index: Index, files: list[int]) -> dict[int, Card]:
    """Those that are active."""
    where, parameters = f"file {_IN}", [json.dumps(files)]
    rows = index.sql_rows(f"SELECT file, scope, name FROM cards WHERE {where}", parameters)
    by_path = {index.project.folder(scope, "learnings", name): file for file, scope, name in rows}
    cards = index.sql_cards(where, parameters)
    return {by_path[card.path]: card for card in cards if card.path in by_path}


def card_scores(index: Index, terms: list[str], files: list[int]) -> dict[int, float]:
    if not (terms and files):
        return {}
    return bm25.score_rows(index, "words", terms, f"+rowid {_IN}", [json.dumps(files)])


def best_passages(index: Index, terms: list[str], files: list[int]) -> dict[int, tuple[float, int]]:
    """The BM25 and the number of each card's best passage."""
    if not (terms and files):
        return {}
    of_these = f"rowid / {MAX_PASSAGES} {_IN}"
    rows = bm25.score_rows(index, "passages", terms, of_these, [json.dumps(files)])
    best: dict[int, tuple[float, int]] = {}
    for row, score in rows.items():
        file, number = divmod(row, MAX_PASSAGES)
        if score > best.get(file, (0, 0))[0]:
            best[file] = score, number
    return best


def normalise_scores(scores: dict[int, float], at_least: float = 0.0) -> dict[int, float]:
    top = max([at_least, *scores.values()]) or 1.0
    return {file: score / top for file, score in scores.items()}


def _best_filtered(
    index: Index, terms: dict[str, int], card_filter: CardFilter, limit: int
) -> dict[int, float]:
    where, parameters = card_filter.sql_condition()
    wanted = f"SELECT file FROM cards WHERE ({where}) AND {index.sql_visible()}"
    return bm25.score_rows(index, "words", list(terms), f"+rowid IN ({wanted})", parameters, limit)


def _candidate_query(terms: dict[str, int]) -> str:
    """What a card needs to be scored, where too many match: a rarer word, or the common ones."""
    totals = zip(terms, accumulate(terms.values()), strict=True)
    rare = [term for term, total in totals if total <= SCORED_CARDS]
    common = [fts_any_of([term]) for term in list(terms)[len(rare) :]]
    if not common:
        return ""
    ways = [fts_any_of(rare) or f"title : {common[0]}"]
    if len(common) > 1:
        ways.append(f"({' AND '.join(common[:3])})")
    return " OR ".join(ways)
