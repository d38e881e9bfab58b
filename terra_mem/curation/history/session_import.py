"""Bring the events of transcripts into the journal, and learn from the new ones in time order.

Events wait, redacted, in a temporary database, so memory use does not grow with the history.
"""

import marshal
import os
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import partial
from hashlib import blake2b
from itertools import groupby
from typing import NamedTuple

from filelock import BaseFileLock, FileLock, Timeout

from terra_mem.commands.command import Command
from terra_mem.context import Context
from terra_mem.curation.agents import OWN_RUN_MARKER
from terra_mem.curation.history.deduplication import EventDigest, find_new_events
from terra_mem.curation.history.excerpts import trim_output
from terra_mem.curation.history.import_workers import WorkerPool
from terra_mem.curation.history.ledger import ImportLedger
from terra_mem.curation.history.sessions import is_completed_command, without_amended
from terra_mem.curation.history.triage import bears_on_memory
from terra_mem.engine.handlers import handle_event
from terra_mem.errors import Refused
from terra_mem.failures.side_effects import SideEffects, record_side_effects
from terra_mem.memory.memory import Memory
from terra_mem.store import journal
from terra_mem.store.cards import timestamp
from terra_mem.store.events import Event
from terra_mem.store.evidence import Counted, evidence_of_event, logged_for_event
from terra_mem.store.files import Json, append_redacted
from terra_mem.text.human_text import extract_human_text

BATCH = 200

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE events (
    place INTEGER PRIMARY KEY, file INTEGER, session TEXT, key TEXT, at REAL,
    trace BLOB, content BLOB);
CREATE TABLE news (place INTEGER PRIMARY KEY, at REAL, amends REAL, judged INTEGER);
CREATE INDEX in_order ON news (at);
"""
_NEW_EVENTS_IN_ORDER = """
SELECT session, content, amends, judged
FROM news INDEXED BY in_order CROSS JOIN events USING (place) ORDER BY news.at, news.place
"""
_NewEventRow = tuple[str, bytes, float | None, bool]


class TranscriptEvent(NamedTuple):
    event: Event
    family: str = ""  # where a host copies events between sessions: a name that all copies share
    agent_is_session: bool = False  # the subagent's id is the session of its own subagents


class ImportCounts(NamedTuple):
    sessions: int
    commands: int
    failures: int
    prompts: int


@contextmanager
def open_import(memory: Memory, waiting: Callable[[], object]) -> Iterator["SessionImport"]:
    """One import at a time. It has its own lock, as hooks must not wait for it."""
    os.makedirs(memory.project.local, exist_ok=True)
    lock = FileLock(memory.project.folder("local", "import.lock"))
    with _acquire_lock(lock, waiting), closing(sqlite3.connect("")) as spool, ExitStack() as stack:
        spool.executescript(_SCHEMA)
        try:
            yield SessionImport(memory, spool, stack)
        except sqlite3.OperationalError as error:
            raise Refused(f"cannot hold the events in the temporary folder: {error}") from None


def _acquire_lock(
    lock: BaseFileLock, waiting: Callable[[], object]
) -> AbstractContextManager[object]:
    with suppress(Timeout):
        return lock.acquire(timeout=0)
    waiting()
    try:
        return lock.acquire(timeout=600)
    except Timeout:
        raise Refused("another `terra-mem session import` is still running") from None


class SessionImport:
    """`add` each transcript, then `sift`, then `learn`."""

    def __init__(self, memory: Memory, spool: sqlite3.Connection, stack: ExitStack) -> None:
        self.memory, self.ledger, self._spool = memory, ImportLedger(memory.project), spool
        keep = partial(spool.executemany, "INSERT INTO events VALUES (?,?,?,?,?,?,?)")
        self._workers = WorkerPool(memory.project.root, keep, stack)
        self._mirrors: list[bool] = []  # for each file
        self._parents: dict[str, str] = {}  # of subagents, which can have their own

    def add(self, transcript_events: Iterable[TranscriptEvent], form: str, *, mirror: bool) -> None:
        """Take one file's events."""
        self._mirrors.append(mirror)
        for event, key in self._keyed(transcript_events, form):
            self._workers.add(trim_output(event), len(self._mirrors) - 1, key, form)

    def select_new(self) -> int:
        """Find the events that are new, and return their number."""
        self._workers.finish()
        db = self._spool
        db.execute("CREATE INDEX by_session ON events (session)")
        for agent in self._parents:
            db.execute(
                "UPDATE events SET session = ? WHERE session = ?", (self._root(agent), agent)
            )
        # A host's own file comes before a mirror of it, and an original before its copies.
        spans = db.execute("SELECT min(at), max(at), file FROM events GROUP BY file")
        files = sorted(spans, key=lambda span: (self._mirrors[span[2]], *span))
        rank = {file: place for place, (*_, file) in enumerate(files)}
        owners: dict[str, tuple[int, int]] = {}
        for row, file, key in db.execute("SELECT rowid, file, key FROM events"):
            owners[key] = min(owners.get(key, (rank[file], row)), (rank[file], row))
        for session in self.sessions():
            found = db.execute("SELECT rowid, key, trace FROM events WHERE session = ?", (session,))
            own = sorted((owners[key], trace) for row, key, trace in found if owners[key][1] == row)
            self._select_new(
                session, [(row, EventDigest(*marshal.loads(trace))) for (_, row), trace in own]
            )
        return int(db.execute("SELECT count(*) FROM news").fetchone()[0])

    def sessions(self) -> list[str]:
        """Of every event that was sifted, new or not."""
        return sorted(
            name for (name,) in self._spool.execute("SELECT DISTINCT session FROM events")
        )

    def learn(self, advance: Callable[[int], None]) -> ImportCounts:
        """An interrupted import keeps what it learned, and the next one goes on from there."""
        counts, sessions = Counter[str](), set()
        found = self._spool.execute(_NEW_EVENTS_IN_ORDER)
        while rows := found.fetchmany(BATCH):
            self.memory.refresh(full=False)
            with self.memory.index.cached_queries():
                events = self._learn_batch(rows)
            for event in events:
                sessions.add(event.session)
                counts["commands"] += is_completed_command(event)
                counts["failures"] += is_completed_command(event) and bool(event.exit_code)
                counts["prompts"] += event.kind in ("prompt", "refusal")
            advance(len(rows))
        others = self._spool.execute(
            "SELECT DISTINCT key FROM events WHERE place NOT IN (SELECT place FROM news)"
        )
        self.ledger.note(events=(key for (key,) in others if key not in self.ledger.events))
        return ImportCounts(
            len(sessions), counts["commands"], counts["failures"], counts["prompts"]
        )

    def _root(self, session: str) -> str:
        for _ in self._parents:
            if (parent := self._parents.get(session, session)) == session:
                break
            session = parent
        return session

    def _keyed(
        self, transcript_events: Iterable[TranscriptEvent], form: str
    ) -> Iterator[tuple[Event, str]]:
        ours, repeats = set(), Counter[str]()
        for event, family, agent_is_session in transcript_events:
            if event.kind == "prompt" and OWN_RUN_MARKER in event.text[:200]:
                ours.add(event.session)
            if event.kind in ("prompt", "refusal"):
                event = event._replace(text="" if event.agent else extract_human_text(event.text))
            if not event.session or not event.text.strip() or event.session in ours:
                continue
            if event.agent and agent_is_session:
                self._parents[event.agent] = event.session
            yield (
                event,
                _event_key(event, f"{form} {family or event.session + event.agent}", repeats),
            )

    def _select_new(self, session: str, rows: list[tuple[int, EventDigest]]) -> None:
        known = map(EventDigest.of, without_amended(journal.read(self.memory.project, session)))
        for place, duplicate in find_new_events([trace for _, trace in rows], known):
            row, trace = rows[place]
            if trace.key not in self.ledger.events:
                judged = bool(duplicate and duplicate.judged) or trace.key in self.ledger.taught
                self._spool.execute(
                    "INSERT INTO news VALUES (?,?,?,?)",
                    (row, trace.at, duplicate and duplicate.at, judged),
                )

    def _learn_batch(self, rows: list[_NewEventRow]) -> list[Event]:
        """Each event counts once, wherever a kill falls.

        An event's changes to its session's state are written at once, with the mark that it is
        done. One that was begun and has no mark is handled again, less the evidence that it left.
        """
        done: dict[str, list[Json]] = defaultdict(list)
        events, taught = [], list[str]()
        for session, run in groupby(rows, lambda row: row[0]):
            state = self.memory.session(session)
            for _, content, amends, judged in run:
                record, has_lesson, effects = marshal.loads(content)
                record["session"], key = session, record["key"]
                done[session].append(record if amends is None else record | {"amends": amends})
                events.append(event := Event.from_record(record))
                if judged or key in state.imported:
                    continue
                context = Context(self.memory, state, event, Command(event.text, event.cwd), {})
                if has_lesson or bears_on_memory(context):
                    self.ledger.begin(key, taught)
                    taught.clear()
                    with state.batch_writes(), evidence_of_event(key, self._counted(key, event)):
                        handle_event(self.memory, event, journaled=True)
                        state.imported.add(key)
                elif any(effects):
                    with state.batch_writes():
                        record_side_effects(state, SideEffects(*effects))
                        state.imported.add(key)
                taught.append(key)
        for session, records in done.items():
            self._journal(session, records)
        self.ledger.note(events=(r["key"] for records in done.values() for r in records))
        return events

    def _counted(self, key: str, event: Event) -> Counted:
        """What a killed import has already made of this event."""
        if key not in self.ledger.begun:
            return Counter()
        # A prompt does not repeat the rule that was taken from it.
        cards = self.memory.index.by_key("source", event.session)
        own = [(card.id, "repeated") for card in cards if timestamp(card.at) == timestamp(event.at)]
        return logged_for_event(self.memory.project, key) + Counter(own)

    def _journal(self, session: str, records: list[Json]) -> None:
        """The file takes the session's time, so that history does not pass for recent work."""
        path = journal.session_path(self.memory.project, session)
        written = os.path.getmtime(path) if os.path.exists(path) else 0
        append_redacted(path, records)
        latest = max(written, records[-1]["at"])
        os.utime(path, (latest, latest))


def _event_key(event: Event, family: str, repeats: Counter[str]) -> str:
    """A name that an event keeps when its file grows, moves, or is copied into another session."""
    call = event.call_id if event.kind != "prompt" else ""
    key = _digest(f"{family}\0{event.kind}\0{call}\0{event.status == 'background'}\0{event.text}")
    if call:
        return key
    repeats[key] += 1
    return _digest(f"{key} {repeats[key]}")


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
