"""Look cards and their evidence up. The files are the truth; this only saves reading them all."""

import _sqlite3 as sqlite3  # as in `cache`
import json
import os
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeVar

from terra_mem.errors import BadFile, InvalidInput, NotFound, Refused
from terra_mem.memory import sync
from terra_mem.memory.cache import IndexCache, is_busy
from terra_mem.store.cards import PITFALL_TYPES, Card
from terra_mem.store.evidence import EvidenceTally, evidence_path
from terra_mem.store.files import require_written
from terra_mem.store.project import Project
from terra_mem.text.words import command_words

T = TypeVar("T")
Order = Literal["newest", "oldest", "last_added", "first_added", "id"]

PERSONAL = "personal"  # as a tag, it tells a personal summary from a project's: both are local

_SUPERSESSIONS = "FROM keys JOIN cards AS newer USING (file) WHERE keys.kind = 'supersedes'"
MAX_KEPT_CARDS = 512
_COLUMNS = ("id", "type", "subtype", "title", "body", "scope", "name", "at", "meta")
_ORDERS: dict[Order, str] = {
    "newest": "at DESC, id",
    "oldest": "at, id",
    # By time too, but cards of the same moment go by when they were indexed.
    "last_added": "at DESC, file DESC",
    "first_added": "at, file",
    "id": "id, name",
}
_HAS_KEY = "file IN (SELECT file FROM keys WHERE kind = ? AND value IN (?, ?))"
ANCHORED_KEYS = """json_each(?) AS anchor CROSS JOIN keys ON keys.kind = ?
    AND keys.value > anchor.value || char(9) AND keys.value < anchor.value || char(10)"""
_CREATED = "coalesce(strftime('%s', json_extract(meta, '$.created')) + 0, CAST(at AS INTEGER))"
_IS_PERSONAL = f"""CASE
    WHEN subtype = 'session_summary' AND scope = 'local'
    THEN '{PERSONAL}' IN (SELECT value FROM json_each(meta, '$.tags'))
    ELSE scope = 'global' OR (scope = 'local' AND status != 'draft') END"""


class CardFilter(NamedTuple):
    """Which cards are wanted: those that fit every field that is not None."""

    id: str | None = None
    type: str | None = None
    subtype: str | None = None
    except_subtype: str | None = None
    scope: str | None = None
    status: str | None = None
    personal: bool | None = None  # global cards, and local ones that are no drafts
    session: str | None = None
    topic_key: str | None = None
    created_from: int | None = None  # in seconds; both ends are included
    created_to: int | None = None

    def sql_condition(self) -> tuple[str, list[Any]]:
        """The filter as a condition on the table `cards`, with its parameters."""
        tests: list[tuple[str, Any]] = [
            ("id = ?", self.id),
            ("type = ?", self.type),
            ("subtype = ?", self.subtype),
            ("subtype != ?", self.except_subtype),
            ("scope = ?", self.scope),
            ("status = ?", self.status),
            (f"({_IS_PERSONAL}) = ?", self.personal),
            (f"{_CREATED} >= ?", self.created_from),
            (f"{_CREATED} <= ?", self.created_to),
        ]
        conditions = [sql for sql, value in tests if value is not None]
        parameters = [value for _, value in tests if value is not None]
        if self.session is not None:
            conditions.append(_HAS_KEY)
            parameters += ["source", self.session, f"session:{self.session}"]
        if self.topic_key is not None:
            conditions.append(_HAS_KEY)
            parameters += ["topic_key", self.topic_key, self.topic_key]
        return " AND ".join(conditions) or "1", parameters


ALL_CARDS = CardFilter()


class Index:
    """Queries give active cards unless asked otherwise.

    The `sql_` methods take or give SQL and are for this package alone. Other packages use a
    `CardFilter`, the other methods, or a function of `queries`.
    """

    def __init__(self, project: Project, *, nonblocking: bool = False) -> None:
        self.project, self.nonblocking = project, nonblocking
        self.hide_team = False  # an agent must not be told an untrusted clone's cards
        self.is_behind = False  # the last refresh left work undone
        self._cache = IndexCache(
            project.folder("local", "index", project.worktree), nonblocking=nonblocking
        )
        self._changes = 0
        self._derived: dict[str, tuple[str, Any]] = {}
        self._query_cache: dict[object, Any] | None = None

    def refresh(
        self, *, full: bool = False, scopes: Collection[str] = ("local", "global", "team")
    ) -> None:
        """Catch up with the disk: with every file, or only with folders whose time changed."""
        if self._query_cache:
            self._query_cache.clear()
        if self._cache.was_replaced():
            self._cache.reopen()
        self._with_recovery(lambda: self._sync(full, scopes), when_busy=self._fall_behind)

    def take_changed(self) -> bool:
        """Whether this process has put anything into the cache since it last asked."""
        before, self._changes = self._changes, self._cache.db.total_changes
        return before != self._changes

    def close(self) -> None:
        self._cache.db.close()

    def sql_rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """Run any query; a damaged cache is rebuilt on the way."""
        if self._query_cache is None:
            return self._query(sql, parameters)
        return list(self._memoised((sql, *parameters), lambda: self._query(sql, parameters)))

    @contextmanager
    def cached_queries(self) -> Iterator[None]:
        """For a run of many look-ups: each answer is given again until the next refresh."""
        self._query_cache = {}
        try:
            yield
        finally:
            self._query_cache = None

    def sql_visible(self, *, inactive: bool = False) -> str:
        """The condition that a row of `cards` may be shown."""
        if inactive:
            return self._trusted_condition("cards")
        return f"{self._active_condition()} AND {self._successor_sql()} IS NULL"

    def sql_cards(
        self,
        where: str,
        parameters: Sequence[Any] = (),
        *,
        order: str = _ORDERS["newest"],
        limit: int = -1,
        offset: int = 0,
        inactive: bool = False,
    ) -> list[Card]:
        rows = self.sql_rows(
            f"SELECT {', '.join(_COLUMNS)}, {self._successor_sql()} FROM cards"
            f" WHERE ({where}) AND {self.sql_visible(inactive=inactive)}"
            f" ORDER BY {order} LIMIT ? OFFSET ?",
            [*parameters, limit, offset],
        )
        return [_card(self.project, *row) for row in rows]

    def cards(
        self,
        card_filter: CardFilter = ALL_CARDS,
        *,
        order: Order = "newest",
        limit: int = -1,
        offset: int = 0,
        inactive: bool = False,
    ) -> list[Card]:
        where, parameters = card_filter.sql_condition()
        return self.sql_cards(
            where, parameters, order=_ORDERS[order], limit=limit, offset=offset, inactive=inactive
        )

    def count(self, card_filter: CardFilter = ALL_CARDS) -> int:
        where, parameters = card_filter.sql_condition()
        # One list of the superseded, where `sql_visible` would look each card up.
        superseded = f"SELECT keys.value {_SUPERSESSIONS} AND {self._trusted_condition('newer')}"
        active = f"{self._active_condition()} AND id NOT IN ({superseded})"
        rows = self.sql_rows(f"SELECT count(*) FROM cards WHERE ({where}) AND {active}", parameters)
        return int(rows[0][0]) if rows else 0

    def get(self, card_id: str) -> Card | None:
        return next(iter(self.sql_cards("id = ?", [card_id], inactive=True, limit=1)), None)

    def resolve(self, prefix: str) -> Card:
        """The card, active or not, with this id or the only one whose id starts so."""
        between = [prefix, prefix + "\U0010ffff"]
        found = self.sql_cards("id = ?", [prefix], inactive=True) or self.sql_cards(
            "id > ? AND id < ?", between, order="id", inactive=True, limit=6
        )
        if not prefix or not found:
            raise NotFound(f"no card has the id {prefix!r}; `terra-mem learn list` shows the ids")
        if len(found) > 1:
            names = ", ".join(
                f"{card.id} ({self.project.relative(card.path)})" for card in found[:5]
            )
            raise InvalidInput(f"{prefix!r} fits more than one card: {names}")
        return found[0]

    def by_key(self, kind: str, *values: str, inactive: bool = False) -> list[Card]:
        """The cards with any of these values for a kind of key; `ingest` has the kinds."""
        if self._query_cache is not None:  # most words are no key, and would make each query new
            values = tuple(sorted(self.keys(kind).intersection(values)))
        elif not self.has_key(kind, values=values):  # the usual case, and a far cheaper query
            return []
        having = (
            "SELECT file FROM keys WHERE kind = ? AND value IN (SELECT value FROM json_each(?))"
        )
        return self.sql_cards(f"file IN ({having})", [kind, json.dumps(values)], inactive=inactive)

    def keys(self, kind: str) -> frozenset[str]:
        """Every value that a kind of key has."""
        sql = "SELECT value FROM keys WHERE kind = ?"
        return self._memoised(kind, lambda: frozenset(v for (v,) in self._query(sql, [kind])))

    def has_key(self, *kinds: str, values: Collection[str] | None = None) -> bool:
        """Whether any card, active or not, has a key of these kinds, with one of these values."""
        if self._query_cache is not None and values is not None:  # as in `by_key`
            return any(not self.keys(kind).isdisjoint(values) for kind in kinds)
        if values is None:
            sql = "SELECT 1 FROM keys WHERE kind = ? LIMIT 1"
            return any(self.sql_rows(sql, [kind]) for kind in kinds)
        # Joined, since each `IN` would build a temporary table.
        sql = """SELECT 1 FROM json_each(?) AS wanted CROSS JOIN keys
            ON kind = ? AND keys.value = wanted.value LIMIT 1"""
        listed = json.dumps(list(values))
        return any(self.sql_rows(sql, [listed, kind]) for kind in kinds)

    def has_anchor(self, kind: str, anchors: Collection[str]) -> bool:
        """Whether any card has a key of this kind that begins with one of these and a tab."""
        sql = f"SELECT 1 FROM {ANCHORED_KEYS} LIMIT 1"
        return bool(self.sql_rows(sql, [json.dumps(list(anchors)), kind]))

    def corrections_preferring(self, tool: str) -> list[Card]:
        where = "type = 'human_correction' AND lower(json_extract(meta, '$.prefer')) = ?"
        return self.sql_cards(where, [tool.lower()])

    def pitfalls_of(self, command: str, *, limit: int, inactive: bool = False) -> list[Card]:
        """The pitfalls that were met by exactly this command."""
        types = ", ".join("?" * len(PITFALL_TYPES))
        where = f"type IN ({types}) AND json_extract(meta, '$.command') = ?"
        return self.sql_cards(where, [*PITFALL_TYPES, command], limit=limit, inactive=inactive)

    def mentioned_by(self, command: str, kind: str) -> list[Card]:
        """Cards with a `trigger` phrase whose words all occur in a command's text."""
        words = set(command_words(command))
        return [
            card
            for card in self.by_key(kind, *words)
            if any(
                words.issuperset(command_words(p))
                for p in card.texts(kind) or card.texts("command")
            )
        ]

    def tallies(self, *subjects: str) -> dict[str, dict[str, EvidenceTally]]:
        """The evidence about each subject, by kind."""
        found: dict[str, dict[str, EvidenceTally]] = {subject: {} for subject in subjects}
        for subject, kind, *tally in self.sql_rows(_TALLIES, [json.dumps(subjects)]):
            found[subject][kind] = EvidenceTally(*tally)
        return found

    def tally(self, subject: str, kind: str) -> EvidenceTally:
        return self.tallies(subject)[subject].get(kind, EvidenceTally())

    def was_rejected(self, *subjects: str) -> bool:
        """Whether a person dropped any of these in review."""
        return any("rejected" in kinds for kinds in self.tallies(*subjects).values())

    def problems(self) -> list[BadFile]:
        rows = self.sql_rows("SELECT scope, name, line, cause FROM files WHERE cause IS NOT NULL")
        return [
            BadFile(self._path(scope, name), line, cause)
            for scope, name, line, cause in sorted(rows)
        ]

    def derived(self, name: str, stamp: object, compute: Callable[[], Any]) -> Any:
        """A JSON value, computed again only when its stamp changes. Do not alter it."""
        key = str(stamp)
        if name not in self._derived or self._derived[name][0] != key:
            value = self._with_recovery(
                lambda: sync.read_derived(self._cache.db, name, key), lambda: None
            )
            if value is None:
                value = json.loads(json.dumps(compute()))
                self._with_recovery(
                    lambda: sync.write_derived(self._cache.db, name, value, key), lambda: None
                )
            self._derived[name] = key, value
        return self._derived[name][1]

    def kept(self, *names: str) -> list[Any]:
        """What `keep` was last given under each name; None if nothing, or if it was lost."""
        return self._with_recovery(
            lambda: sync.read_kept(self._cache.db, names),
            lambda: [None] * len(names),
        )

    def keep(self, values: dict[str, Any]) -> None:
        """JSON values that are brought up to date bit by bit, where `derived` would start again."""

        def write() -> None:
            with self._cache.writing() as db:
                for name, value in values.items():
                    sync.write_derived(db, name, value)

        self._with_recovery(write, lambda: None)

    def _query(self, sql: str, parameters: Sequence[Any]) -> list[Any]:
        if "FROM evidence" in sql:
            require_written(evidence_path(self.project))
        safe = [p.encode(errors="replace").decode() if type(p) is str else p for p in parameters]
        return self._with_recovery(
            lambda: self._cache.db.execute(sql, safe).fetchall(), when_busy=list
        )

    def _memoised(self, question: object, answer: Callable[[], T]) -> T:
        answers: dict[object, T] = {} if self._query_cache is None else self._query_cache
        if question not in answers:
            answers[question] = answer()
        return answers[question]

    def _sync(self, full: bool, scopes: Collection[str]) -> None:
        cache, project, nonblocking = self._cache, self.project, self.nonblocking
        self.is_behind = not sync.catch_up(
            cache, project, scopes, full=full, nonblocking=nonblocking
        )
        cache.truncate_wal()
        if self.is_behind and not cache.in_memory:
            sync.start_rebuild(project)

    def _fall_behind(self) -> None:
        self.is_behind = True

    def _with_recovery(self, action: Callable[[], T], when_busy: Callable[[], T]) -> T:
        """Run an action on the cache; mend the cache and try again if it is at fault."""
        for attempt in range(3):
            try:
                if attempt:
                    self._sync(True, ("local", "global", "team"))
                return action()
            except sqlite3.DatabaseError as error:
                if is_busy(error) and self.nonblocking:
                    return when_busy()
                if is_busy(error):
                    raise Refused(f"another process holds {self._cache.path}") from None
                if attempt == 2 or isinstance(error, sqlite3.ProgrammingError):
                    raise
                self._cache.recover(error)
        raise AssertionError("unreachable")

    def _successor_sql(self) -> str:
        newer = f"keys.value = cards.id AND {self._trusted_condition('newer')}"
        return f"(SELECT newer.id {_SUPERSESSIONS} AND {newer})"

    def _trusted_condition(self, table: str) -> str:
        return f"{table}.scope != 'team'" if self.hide_team else "1"

    def _active_condition(self) -> str:
        now = int(time.time()) // 60 * 60  # coarse, so that SQLite reuses its prepared statements
        fresh = f"(cards.stale_at IS NULL OR cards.stale_at > {now})"
        return f"{self._trusted_condition('cards')} AND cards.enabled AND {fresh}"

    def _path(self, scope: str, name: str) -> str:
        return os.path.join(self.project.folder(scope, "learnings"), name)


@lru_cache(maxsize=MAX_KEPT_CARDS)  # a resident hook is handed the same rules for edit after edit
def _card(project: Project, *row: Any) -> Card:
    card_id, kind, subtype, title, body, scope, name, at, meta, successor = row
    path = os.path.join(project.folder(scope, "learnings"), name)
    return Card(
        card_id, kind, subtype, title, body, scope, path, at, json.loads(meta), successor or ""
    )


_TALLIES = """
SELECT subject, kind, sum(times), count(DISTINCT session), count(DISTINCT agent), max(last_at),
    max(last_seq), (
        SELECT detail FROM evidence AS latest WHERE subject = evidence.subject
        AND kind = evidence.kind ORDER BY last_seq DESC LIMIT 1)
FROM evidence WHERE subject IN (SELECT value FROM json_each(?)) GROUP BY subject, kind
"""
