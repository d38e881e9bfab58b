"""Questions to the index that a `CardFilter` cannot put.

Those that a hook asks about every command are methods of `Index`, which saves it this import.
"""

import json

from terra_mem.memory.index import ANCHORED_KEYS, Index
from terra_mem.store import file_keys
from terra_mem.store.cards import Card

_ONE_OFF_DRAFTS = """
scope = 'local' AND status = 'draft' AND type = 'failure_scenario' AND at < ?
AND json_extract(meta, '$.signature') > '' AND json_extract(meta, '$.fix') IS NULL AND (
    SELECT count(DISTINCT session) <= 1 AND total(times) <= ? AND coalesce(max(last_at), 0) < ?
    FROM evidence WHERE subject = cards.id AND kind IN ('seen', 'repeated'))
"""
_MOST_SEEN = """id IN (
    SELECT subject FROM evidence WHERE kind = 'seen' GROUP BY subject
    ORDER BY count(*) DESC, max(last_at) DESC LIMIT ?)"""


def one_off_drafts(index: Index, *, before: float, max_times: int, limit: int) -> list[Card]:
    """Drafts of unsolved failures that one session met a few times, and none since `before`."""
    return index.sql_cards(_ONE_OFF_DRAFTS, [before, max_times, before], limit=limit)


def most_seen_cards(index: Index, subjects: int) -> list[Card]:
    """The cards among so many subjects that the most sessions saw, newest first."""
    return index.sql_cards(_MOST_SEEN, [subjects])


def cards_near_file(index: Index, path: str, limit: int) -> list[tuple[str, int]]:
    """The id of each card that may be about a file, and how closely it names it; closest first."""
    glob = "substr(keys.value, length(anchor.value) + 2)"
    sql = f"""SELECT cards.id, max(length({glob})) AS closeness
        FROM {ANCHORED_KEYS} CROSS JOIN cards USING (file)
        WHERE ? GLOB {glob} AND {index.sql_visible()}
        GROUP BY file ORDER BY closeness DESC, status = 'draft', at DESC LIMIT ?"""
    anchors = json.dumps(list(file_keys.anchors_of(path.split("/"))))
    return index.sql_rows(sql, [anchors, file_keys.KIND, file_keys.as_globbed(path), limit])


def cards_that_worked(index: Index) -> list[Card]:
    return index.sql_cards("id IN (SELECT subject FROM evidence WHERE kind = 'worked')")


def cards_with_topic(index: Index, *, inactive: bool = False) -> list[Card]:
    where = "file IN (SELECT file FROM keys WHERE kind = 'topic_key')"
    return index.sql_cards(where, inactive=inactive)


def team_cards_by_type(index: Index) -> list[Card]:
    """The team's cards by type, with reference documents last, and newest first in each."""
    return index.sql_cards("scope = 'team'", order="type = 'reference_doc', type, at DESC")


def titles_by_id_prefix(index: Index, prefix: str) -> list[tuple[str, str]]:
    """The id and title of each card, even a hidden or inactive one, newest first."""
    sql = "SELECT id, title FROM cards WHERE substr(id, 1, length(?1)) = ?1 ORDER BY at DESC"
    return index.sql_rows(sql, [prefix])


def counts_by_type(index: Index) -> dict[str, int]:
    sql = f"SELECT type, count(*) FROM cards WHERE {index.sql_visible()} GROUP BY type"
    return dict(index.sql_rows(sql))


def times_worked_by_agent(index: Index, card_id: str) -> dict[str, int]:
    sql = "SELECT agent, sum(times) FROM evidence WHERE subject = ? AND kind = 'worked'"
    return dict(index.sql_rows(f"{sql} GROUP BY agent", [card_id]))


def last_evidence_in_session(index: Index, subject: str, session: str) -> dict[str, float]:
    """When a session last gave each kind of evidence about a subject."""
    sql = "SELECT kind, max(last_at) FROM evidence WHERE subject = ? AND session = ?"
    return dict(index.sql_rows(f"{sql} GROUP BY kind", [subject, session]))


def holds_team_cards(index: Index) -> bool:
    """Whether the team has any card, even a hidden or inactive one."""
    return bool(index.sql_rows("SELECT 1 FROM cards WHERE scope = 'team' LIMIT 1"))


def holds_more_than(index: Index, cards: int) -> bool:
    """Whether there are more cards than this, with the hidden and inactive ones."""
    return bool(index.sql_rows("SELECT 1 FROM cards LIMIT 1 OFFSET ?", [cards]))


def files_fingerprint(index: Index) -> object:
    """A value that changes when a card's file is added, changed or removed."""
    return index.sql_rows("SELECT count(*), sum(stamp % 1000000007) FROM files")


def latest_subjects(index: Index, prefix: str, *, limit: int) -> list[str]:
    """The subjects of evidence that start so, the last recorded first."""
    sql = "SELECT subject FROM evidence WHERE subject > ? AND subject < ? GROUP BY subject"
    between = [prefix, prefix + "\U0010ffff"]
    rows = index.sql_rows(f"{sql} ORDER BY max(last_seq) DESC LIMIT ?", [*between, limit])
    return [subject for (subject,) in rows]
