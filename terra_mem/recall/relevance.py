"""How well each card's words answer a query: BM25 of the whole card and of its best passage."""

import json
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from terra_mem.recall.index import Index
from terra_mem.recall.query import any_of
from terra_mem.recall.tokens import MAX_PASSAGES

TITLE_WEIGHT = 2.0
MAX_TERMS = 24  # the rarest of a long query
SCORED_CARDS = 2000  # about this many are worth scoring; the others have only the commonest words

_IN = "IN (SELECT value FROM json_each(?))"


class Among(NamedTuple):
    """A condition on the table `cards`."""

    where: str = "1"
    parameters: Sequence[Any] = ()


def frequencies(index: Index, terms: list[str]) -> dict[str, int]:
    """The number of cards that hold each term."""
    counts = "SELECT (SELECT count(*) FROM words WHERE words MATCH value) FROM json_each(?)"
    rows = index.rows(counts, [json.dumps([any_of([term]) for term in terms])])
    return {term: count for term, (count,) in zip(terms, rows, strict=False)}


def rarest(index: Index, counts: dict[str, int]) -> dict[str, int]:
    """The terms worth scoring, the rarest first."""
    found = sorted((term for term in counts if counts[term]), key=counts.__getitem__)[:MAX_TERMS]
    if found and counts[found[-1]] > SCORED_CARDS:
        # BM25 gives no weight to a word that half the cards hold, and it costs the most to read.
        half = sum(count for (count,) in index.rows("SELECT count(*) FROM cards")) / 2
        found = [term for term in found if counts[term] <= max(half, SCORED_CARDS)] or found[:3]
    return {term: counts[term] for term in found}


def best_cards(index: Index, terms: dict[str, int], among: Among, limit: int) -> dict[int, float]:
    """The BM25 of the best active cards, by file. Give the terms as `rarest` does."""
    if not terms:
        return {}
    # Nearly every card is active, and checking them all costs more than scoring them.
    everyone = "SELECT rowid FROM words WHERE words MATCH ?"
    telling = _telling(terms)
    among_telling = (f"+rowid IN ({everyone})", [telling]) if telling else ("1", [])
    scores = _scored(index, list(terms), *among_telling, limit)
    active = allowed(index, list(scores), among)
    if len(active) * 2 < limit and (telling or len(scores) == limit):
        return _best(index, terms, among, limit)
    return {file: score for file, score in scores.items() if file in active}


def allowed(index: Index, files: list[int], among: Among) -> set[int]:
    sql = f"SELECT file FROM cards WHERE file {_IN} AND ({among.where}) AND {index.visible()}"
    return {file for (file,) in index.rows(sql, [json.dumps(files), *among.parameters])}


def card_scores(index: Index, terms: list[str], files: list[int]) -> dict[int, float]:
    if not (terms and files):
        return {}
    return _scored(index, terms, f"+rowid {_IN}", [json.dumps(files)], -1)


def best_passages(index: Index, terms: list[str], files: list[int]) -> dict[int, tuple[float, int]]:
    """The BM25 and the number of each card's best passage."""
    if not (terms and files):
        return {}
    rows = index.rows(
        "SELECT rowid, -bm25(passages) FROM passages"
        f" WHERE passages MATCH ? AND rowid / {MAX_PASSAGES} {_IN}",
        [any_of(terms), json.dumps(files)],
    )
    best: dict[int, tuple[float, int]] = {}
    for row, score in rows:
        file, number = divmod(row, MAX_PASSAGES)
        if score > best.get(file, (0, 0))[0]:
            best[file] = score, number
    return best


def scaled(scores: dict[int, float], at_least: float = 0.0) -> dict[int, float]:
    top = max([at_least, *scores.values()]) or 1.0
    return {file: score / top for file, score in scores.items()}


def _best(index: Index, terms: dict[str, int], among: Among, limit: int) -> dict[int, float]:
    wanted = f"SELECT file FROM cards WHERE ({among.where}) AND {index.visible()}"
    return _scored(index, list(terms), f"+rowid IN ({wanted})", among.parameters, limit)


def _scored(
    index: Index, terms: list[str], condition: str, parameters: Sequence[Any], limit: int
) -> dict[int, float]:
    sql = (
        f"SELECT rowid, -bm25(words, {TITLE_WEIGHT}, 1) AS score FROM words"
        f" WHERE words MATCH ? AND {condition} ORDER BY score DESC, rowid DESC LIMIT ?"
    )
    return dict(index.rows(sql, [any_of(terms), *parameters, limit]))


def _telling(terms: dict[str, int]) -> str:
    """What a card needs to be scored, where too many match: a rarer word, or the common ones."""
    totals = zip(terms, accumulate(terms.values()), strict=True)
    rare = [term for term, total in totals if total <= SCORED_CARDS]
    common = [any_of([term]) for term in list(terms)[len(rare) :]]
    if not common:
        return ""
    ways = [any_of(rare) or f"title : {common[0]}"]
    if len(common) > 1:
        ways.append(f"({' AND '.join(common[:3])})")
    return " OR ".join(ways)
