"""Look cards and their evidence up. The files are the truth; this only saves reading them all."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from terra_mem.errors import BadFile, Refused
from terra_mem.matching.words import command_words
from terra_mem.recall import sync
from terra_mem.recall.cache import Cache, is_busy
from terra_mem.store.cards import Card
from terra_mem.store.evidence import Tally
from terra_mem.store.project import Project

T = TypeVar("T")

_SUPERSESSIONS = "FROM keys JOIN cards AS newer USING (file) WHERE keys.kind = 'supersedes'"
_COLUMNS = ("id", "type", "subtype", "title", "body", "scope", "name", "at", "meta")


class Index:
    """Queries give active cards unless asked otherwise. Conditions are SQL on the table `cards`."""

    def __init__(self, project: Project, *, hurried: bool = False) -> None:
        self.project, self.hurried = project, hurried
        self.hide_team = False  # an agent must not be told an untrusted clone's cards
        self.behind = False  # the last refresh left work undone
        self._cache = Cache(project.folder("local", "index", project.worktree), hurried=hurried)
        self._derived: dict[str, tuple[str, Any]] = {}
        self._answers: dict[object, Any] | None = None

    def refresh(
        self, *, full: bool = False, scopes: Iterable[str] = ("local", "global", "team")
    ) -> None:
        """Catch up with the disk: with every file, or only with folders whose time changed."""
        if self._answers:
            self._answers.clear()
        if self._cache.was_replaced():
            self._cache.reopen()
        self._sturdily(lambda: self._sync(full, scopes), when_busy=self._fall_behind)

    def close(self) -> None:
        self._cache.db.close()

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """Run any query; a damaged cache is rebuilt on the way."""
        if self._answers is None:
            return self._query(sql, parameters)
        return list(self._remembered((sql, *parameters), lambda: self._query(sql, parameters)))

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """For a run of many look-ups: each answer is given again until the next refresh."""
        self._answers = {}
        try:
            yield
        finally:
            self._answers = None

    def visible(self, *, inactive: bool = False) -> str:
        """The condition that a row of `cards` may be shown."""
        if inactive:
            return self._trusted("cards")
        return f"{self._in_force()} AND {self._successor()} IS NULL"

    def cards(
        self,
        where: str = "1",
        parameters: Sequence[Any] = (),
        *,
        order: str = "at DESC, id",
        limit: int = -1,
        offset: int = 0,
        inactive: bool = False,
    ) -> list[Card]:
        rows = self.rows(
            f"SELECT {', '.join(_COLUMNS)}, {self._successor()} FROM cards"
            f" WHERE ({where}) AND {self.visible(inactive=inactive)}"
            f" ORDER BY {order} LIMIT ? OFFSET ?",
            [*parameters, limit, offset],
        )
        return [self._card(*row) for row in rows]

    def count(self, where: str = "1", parameters: Sequence[Any] = ()) -> int:
        # One list of the superseded, where `visible` would look each card up.
        superseded = f"SELECT keys.value {_SUPERSESSIONS} AND {self._trusted('newer')}"
        active = f"{self._in_force()} AND id NOT IN ({superseded})"
        rows = self.rows(f"SELECT count(*) FROM cards WHERE ({where}) AND {active}", parameters)
        return int(rows[0][0]) if rows else 0

    def get(self, card_id: str) -> Card | None:
        return next(iter(self.cards("id = ?", [card_id], inactive=True, limit=1)), None)

    def resolve(self, prefix: str) -> Card:
        """The card, active or not, with this id or the only one whose id starts so."""
        between = [prefix, prefix + "\U0010ffff"]
        found = self.cards("id = ?", [prefix], inactive=True) or self.cards(
            "id > ? AND id < ?", between, order="id", inactive=True, limit=6
        )
        if not prefix or not found:
            raise Refused(f"no card has the id {prefix!r}; `terra-mem learn list` shows the ids")
        if len(found) > 1:
            names = ", ".join(
                f"{card.id} ({self.project.relative(card.path)})" for card in found[:5]
            )
            raise Refused(f"{prefix!r} fits more than one card: {names}")
        return found[0]

    def by_key(self, kind: str, *values: str, inactive: bool = False) -> list[Card]:
        """The cards with any of these values for a kind of key; `ingest` has the kinds."""
        if self._answers is not None:  # most words are no key, and would make each query new
            values = tuple(sorted(self.keys(kind).intersection(values)))
        having = (
            "SELECT file FROM keys WHERE kind = ? AND value IN (SELECT value FROM json_each(?))"
        )
        return self.cards(f"file IN ({having})", [kind, json.dumps(values)], inactive=inactive)

    def keys(self, kind: str) -> frozenset[str]:
        """Every value that a kind of key has."""
        sql = "SELECT value FROM keys WHERE kind = ?"
        return self._remembered(kind, lambda: frozenset(v for (v,) in self._query(sql, [kind])))

    def mentioned_by(self, command: str, kind: str) -> list[Card]:
        """Cards with a `trigger` or `avoid` phrase whose words all occur in a command's text."""
        words = set(command_words(command))
        return [
            card
            for card in self.by_key(kind, *words)
            if any(
                words.issuperset(command_words(p))
                for p in card.texts(kind) or card.texts("command")
            )
        ]

    def tallies(self, *subjects: str) -> dict[str, dict[str, Tally]]:
        """The evidence about each subject, by kind."""
        found: dict[str, dict[str, Tally]] = {subject: {} for subject in subjects}
        for subject, kind, *tally in self.rows(_TALLIES, [json.dumps(subjects)]):
            found[subject][kind] = Tally(*tally)
        return found

    def tally(self, subject: str, kind: str) -> Tally:
        return self.tallies(subject)[subject].get(kind, Tally())

    def was_rejected(self, *subjects: str) -> bool:
        """Whether a person dropped any of these in review."""
        return any("rejected" in kinds for kinds in self.tallies(*subjects).values())

    def problems(self) -> list[BadFile]:
        rows = self.rows("SELECT scope, name, line, cause FROM files WHERE cause IS NOT NULL")
        return [
            BadFile(self._path(scope, name), line, cause)
            for scope, name, line, cause in sorted(rows)
        ]

    def derived(self, name: str, stamp: object, compute: Callable[[], Any]) -> Any:
        """A JSON value, computed again only when its stamp changes. Do not alter it."""
        key = str(stamp)
        if name not in self._derived or self._derived[name][0] != key:
            value = self._sturdily(lambda: sync.recorded(self._cache.db, name, key), lambda: None)
            if value is None:
                value = json.loads(json.dumps(compute()))
                self._sturdily(lambda: sync.record(self._cache.db, name, value, key), lambda: None)
            self._derived[name] = key, value
        return self._derived[name][1]

    def _query(self, sql: str, parameters: Sequence[Any]) -> list[Any]:
        safe = [p.encode(errors="replace").decode() if type(p) is str else p for p in parameters]
        return self._sturdily(lambda: self._cache.db.execute(sql, safe).fetchall(), when_busy=list)

    def _remembered(self, question: object, answer: Callable[[], T]) -> T:
        answers: dict[object, T] = {} if self._answers is None else self._answers
        if question not in answers:
            answers[question] = answer()
        return answers[question]

    def _sync(self, full: bool, scopes: Iterable[str]) -> None:
        cache, project, hurried = self._cache, self.project, self.hurried
        done = [sync.sync_cards(cache, project, s, full=full, hurried=hurried) for s in scopes]
        self.behind = not all([*done, sync.sync_evidence(cache, project, hurried=hurried)])
        cache.trim_log()
        if self.behind and not cache.in_memory:
            from terra_mem.recall.rebuild import start_rebuild

            start_rebuild(project)

    def _fall_behind(self) -> None:
        self.behind = True

    def _sturdily(self, action: Callable[[], T], when_busy: Callable[[], T]) -> T:
        """Run an action on the cache; mend the cache and try again if it is at fault."""
        for attempt in range(3):
            try:
                if attempt:
                    self._sync(True, ("local", "global", "team"))
                return action()
            except sqlite3.DatabaseError as error:
                if is_busy(error) and self.hurried:
                    return when_busy()
                if is_busy(error):
                    raise Refused(f"another process holds {self._cache.path}") from None
                if attempt == 2 or isinstance(error, sqlite3.ProgrammingError):
                    raise
                self._cache.recover(error)
        raise AssertionError("unreachable")

    def _successor(self) -> str:
        newer = f"keys.value = cards.id AND {self._trusted('newer')}"
        return f"(SELECT newer.id {_SUPERSESSIONS} AND {newer})"

    def _trusted(self, table: str) -> str:
        return f"{table}.scope != 'team'" if self.hide_team else "1"

    def _in_force(self) -> str:
        now = int(time.time()) // 60 * 60  # coarse, so that SQLite reuses its prepared statements
        fresh = f"(cards.stale_at IS NULL OR cards.stale_at > {now})"
        return f"{self._trusted('cards')} AND cards.enabled AND {fresh}"

    def _path(self, scope: str, name: str) -> str:
        return os.path.join(self.project.folder(scope, "learnings"), name)

    def _card(self, *row: Any) -> Card:
        card_id, kind, subtype, title, body, scope, name, at, meta, successor = row
        path = self._path(scope, name)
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
