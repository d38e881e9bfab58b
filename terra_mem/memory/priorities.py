"""Look cards up by their priority in the briefing, which `store.priority` defines."""

from terra_mem.memory.index import Index
from terra_mem.store.cards import Card
from terra_mem.store.priority import KIND


def cards_of_priority(
    index: Index, priority: str, limit: int, *, dated_after: float = 0
) -> list[Card]:
    """The last added first. With `dated_after`, only those that state their own date."""
    where = "file IN (SELECT file FROM keys WHERE kind = ? AND value = ?)"
    if dated_after:
        where += f" AND at > {dated_after:f} AND json_extract(meta, '$.generated.at') > ''"
    return index.sql_cards(where, [KIND, priority], order="at DESC, file DESC", limit=limit)


def counts_by_priority(index: Index) -> list[tuple[str, str, int]]:
    """Each priority and type, with how many active cards have both."""
    return index.sql_rows(
        "SELECT held.value, type, count(*) FROM keys AS held JOIN cards USING (file)"
        f" WHERE held.kind = ? AND {index.sql_visible()} GROUP BY held.value, type",
        [KIND],
    )
