"""Terms that a query does not hold but may mean: the thesaurus's, and respellings."""

from terra_mem.memory.index import Index
from terra_mem.memory.search_terms import Query, parse_query, words_in
from terra_mem.text.thesaurus import Thesaurus

MAX_RELATED = 24
MAX_TYPOS = 4  # a text with more unknown words is pasted output, which nobody mistyped


def related_terms(thesaurus: Thesaurus, query: Query) -> list[str]:
    """A concept's other names, for a query that mentions one of them."""
    concepts = {match.concept.name: match.concept for match in thesaurus.matches(query.text)}
    terms = (_searchable(term) for concept in concepts.values() for term in concept.terms)
    return [term for term in dict.fromkeys(terms) if term and term not in query.terms][:MAX_RELATED]


def spelling_corrections(index: Index, unknown: list[str]) -> list[str]:
    """For words that no card holds, the stored words that are a slip away or complete them."""
    words = [word for word in unknown if 4 <= len(word) <= 40 and word.isalpha()]
    if len(words) > MAX_TYPOS:
        return []
    return [near for word in words for near in _closest_spellings(index, word)]


def _searchable(term: str) -> str:
    # By its words alone, `c++` would be any `c`.
    return parse_query(term).words[-1] if term.endswith(("++", "#")) else " ".join(words_in(term))


def _closest_spellings(index: Index, word: str) -> list[str]:
    from rapidfuzz import distance, process

    # A slip in the first letter is nearly always a swap with the second, or a stray one.
    starts = dict.fromkeys((word[0], word[1] + word[0], word[1:3]))
    sql = "SELECT term FROM spellings WHERE term >= ? AND term < ?"
    known = [
        term for start in starts for (term,) in index.sql_rows(sql, [start, start + "\U0010ffff"])
    ]
    slips = 1 if len(word) < 8 else 2
    near = process.extract(word, known, scorer=distance.OSA.distance, score_cutoff=slips, limit=3)
    closest = [term for term, edits, _ in near if edits == near[0][1] and len(term) > 3]
    longer = sorted((term for term in known if term.startswith(word)), key=len)
    return [term for term in dict.fromkeys(closest + longer[:2]) if term.isalnum()]
