"""Which cards hold a word, for a caller that does its own scoring."""

import json

from terra_mem.memory.index import Index
from terra_mem.memory.search_terms import fts_any_of

# Summaries mention everything, and would make every word look common. The schema has an index
# for exactly this condition.
_LEFT_OUT = "SELECT file FROM cards WHERE subtype = 'session_summary' OR NOT enabled"
_HOLDERS = f"""
SELECT (SELECT json_group_array(file) FROM (
    SELECT rowid AS file FROM words
    WHERE words MATCH value AND +rowid NOT IN ({_LEFT_OUT}) LIMIT ?))
FROM json_each(?)
"""


def files_holding(index: Index, terms: list[str], limit: int) -> list[list[int]]:
    """For each term, up to `limit` enabled cards. A phrase may also be written as one word."""
    queries = [fts_any_of(list({term, term.replace(" ", "")})) for term in terms]
    rows = index.sql_rows(_HOLDERS, [limit, json.dumps(queries)])
    holders: list[list[int]] = json.loads(f"[{','.join(files for (files,) in rows)}]")
    return holders


def store_size(index: Index) -> int:
    """How many cards there are, active or not, which is quick to count."""
    return sum(count for (count,) in index.sql_rows("SELECT count(*) FROM cards"))
