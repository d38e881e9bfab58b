"""What goes before any score: the card of a pasted error, then a correction that matches."""

import json
from collections import defaultdict

from terra_mem.memory.index import Index
from terra_mem.memory.search_terms import STOP_WORDS, Query, fts_any_of, words_in
from terra_mem.store.cards import Card

# Nearly every rule and every question has some of these, so they show no shared subject.
_EVERYDAY_WORDS = """
add adding always avoid change changes check code command commands error errors fail failed fails
file files first fix get instead just keep make need never new one please prefer project rather
repo run running runs set stop test testing tests thing time try use used uses using want way work
"""
_EVERYDAY = frozenset(_EVERYDAY_WORDS.split())
_MAX_CORRECTIONS = 100


def find_by_signature(index: Index, text: str) -> list[int]:
    """The files of the cards about the very error that a text quotes."""
    if not index.sql_rows("SELECT 1 FROM keys WHERE kind = 'signature' LIMIT 1"):
        return []
    from terra_mem.commands.errors.diagnose import find_signatures

    sql = "SELECT file FROM json_each(?) CROSS JOIN keys USING (value) WHERE kind = 'signature'"
    return [file for (file,) in index.sql_rows(sql, [json.dumps(find_signatures(text))])]


def count_shared_words(index: Index, query: Query) -> dict[int, int]:
    """How many of the query's telling words each correction holds, by file."""
    shared: dict[int, int] = defaultdict(int)
    sql = "SELECT corrections.rowid FROM json_each(?), corrections WHERE corrections MATCH value"
    for (file,) in index.sql_rows(
        sql, [json.dumps([fts_any_of([word]) for word in _distinctive_words(query)])]
    ):
        shared[file] += 1
    return dict(sorted(shared.items(), key=lambda item: (-item[1], -item[0]))[:_MAX_CORRECTIONS])


def takes_precedence(card: Card, query: Query, shared: int, relevance: float) -> bool:
    """Whether a correction is about what was asked, rather than sharing a stray word with it."""
    asked = set(query.words)
    named = (
        set(words_in(text)) - STOP_WORDS for text in card.texts("avoid") + card.texts("prefer")
    )
    if any(words - _EVERYDAY and words <= asked for words in named):
        return True
    distinctive = len(_distinctive_words(query))
    if shared == 1:
        return distinctive == 1 or (distinctive == 2 and relevance >= 0.5)
    return shared * 3 >= distinctive or relevance >= 0.6


def _distinctive_words(query: Query) -> list[str]:
    return [word for word in query.words if word not in _EVERYDAY] or query.words
