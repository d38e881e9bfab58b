"""FTS5's BM25, mended for a store that has only a few cards."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from terra_mem.memory.index import Index
from terra_mem.memory.search_terms import fts_any_of

FEW_CARDS = 16
_COLUMN_WEIGHTS = {"words": "2, 1", "passages": "1, 1"}  # title, body


def score_rows(
    index: Index,
    table: str,
    terms: list[str],
    condition: str,
    parameters: Sequence[Any],
    limit: int = -1,
) -> dict[int, float]:
    """The best rows that hold any of the terms and meet a condition."""
    sql = (
        f"SELECT rowid, -bm25({table}, {_COLUMN_WEIGHTS[table]}) AS score FROM {table}"
        f" WHERE {table} MATCH ? AND {condition} ORDER BY score DESC, rowid DESC LIMIT ?"
    )
    if index.sql_rows("SELECT 1 FROM cards LIMIT 1 OFFSET ?", [FEW_CARDS]):
        return dict(index.sql_rows(sql, [fts_any_of(terms), *parameters, limit]))
    summed: dict[int, float] = defaultdict(float)
    for term in terms:
        factor = _idf_correction(index, table, term)
        for row, score in index.sql_rows(sql, [fts_any_of([term]), *parameters, -1]):
            summed[row] += factor * score
    return dict(summed)


def _idf_correction(index: Index, table: str, term: str) -> float:
    """FTS5 gives a word in half the rows no weight, and in a new store that is any word two share.

    This factor turns its inverse document frequency into the one that never reaches zero.
    """
    counts = f"SELECT count(*), (SELECT count(*) FROM {table}_docsize) FROM {table}(?)"
    for holding, rows in index.sql_rows(counts, [fts_any_of([term])]):
        odds = (rows - holding + 0.5) / (holding + 0.5)
        return math.log(1 + odds) / max(math.log(odds), 1e-6)
    return 0.0
