"""opencode's SQLite database, which holds the sessions of all of a user's projects."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from fnmatch import fnmatch
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from terra_mem.curation.history.excerpts import clip_middle
from terra_mem.curation.history.session_import import TranscriptEvent
from terra_mem.errors import Refused
from terra_mem.hosts.opencode import (
    opencode_error_events,
    opencode_result_events,
    opencode_typed_text,
)
from terra_mem.hosts.payloads import get_object, get_string
from terra_mem.hosts.transcripts.folders import host_home, is_under_any, list_folder
from terra_mem.hosts.transcripts.source import MALFORMED_ERRORS, TranscriptFile, TranscriptFormat
from terra_mem.store.events import BY_PERSON, Event
from terra_mem.store.files import Json

_SESSIONS = "SELECT id, parent_id, directory, title, time_created FROM session ORDER BY id"
_PARTS = """
SELECT message.id, message.data, message.time_created, part.data
FROM message JOIN part ON part.message_id = message.id
WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id
"""
_TYPED_COMMAND = "The following tool was executed by the user"


class _Session(NamedTuple):
    id: str
    parent: str | None
    directory: str
    title: str
    created: int


def find(roots: Sequence[str]) -> Iterator[str]:
    data = host_home("XDG_DATA_HOME", ".local/share")
    paths = [
        p for p in list_folder(data, "opencode") if fnmatch(os.path.basename(p), "opencode*.db")
    ]
    if named := os.environ.get("OPENCODE_DB"):
        paths.append(os.path.join(data, "opencode", named))
    for path in filter(os.path.isfile, paths):
        try:
            with _opened(path) as database:
                is_wanted = bool(_sessions(database, roots))
        except Refused:
            is_wanted = True  # so that the import says what is wrong with it
        if is_wanted:
            yield path


def recognises(path: str) -> bool:
    with _opened(path) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    return tables >= {"session", "message", "part"}


def read(source: TranscriptFile) -> Iterator[TranscriptEvent]:
    with _opened(source.path) as database:
        for session in _sessions(database, source.roots):
            agent = session.id if session.parent else ""
            here = Event("prompt", session.parent or session.id, "opencode", session.directory, 0)
            for event in _session_events(source, database, session, here._replace(agent=agent)):
                yield TranscriptEvent(event, agent_is_session=True)


@contextmanager
def _opened(path: str) -> Iterator[sqlite3.Connection]:
    """Read-only, as of one moment, while opencode may be writing."""
    real = Path(path).resolve()
    # With no log beside it nobody has it open, and SQLite would make one and leave it there.
    mode = "mode=ro" if os.path.exists(f"{real}-wal") else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{real.as_uri()}?{mode}", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            database.execute("BEGIN")
            yield database
    except sqlite3.Error as error:
        raise Refused(f"{path} cannot be read as opencode's database: {error}") from None


def _sessions(database: sqlite3.Connection, roots: Sequence[str] | None) -> list[_Session]:
    found = map(_Session._make, database.execute(_SESSIONS))
    return [s for s in found if roots is None or is_under_any(str(s.directory), roots)]


def _session_events(
    source: TranscriptFile, database: sqlite3.Connection, session: _Session, here: Event
) -> Iterator[Event]:
    is_fork, by_person = "(fork #" in str(session.title), False
    for (_, header, created), rows in groupby(database.execute(_PARTS, (session.id,)), _message_of):
        parts = list(_parse_parts(source, (row[3] for row in rows)))
        try:
            message = json.loads(header)
            created = get_object(message, "time").get("created", created)
            if is_fork and created < session.created:
                continue  # a copy of what another session did
            now = here._replace(at=created / 1000)
            if message["role"] == "user":
                by_person = any(part.get("text") == _TYPED_COMMAND for part in parts)
                yield now._replace(text=opencode_typed_text(parts))
            elif message.get("summary") is True:
                yield now._replace(kind="compacted", text=opencode_typed_text(parts))
            else:
                now = now._replace(source=BY_PERSON if by_person else "")
                for part in (part for part in parts if part.get("type") == "tool"):
                    yield from _tool_events(now, part)
        except MALFORMED_ERRORS:
            source.broken += 1


def _message_of(row: tuple[str, str, int, str]) -> tuple[str, str, int]:
    return row[:3]


def _parse_parts(source: TranscriptFile, texts: Iterator[str]) -> Iterator[Json]:
    for text in texts:
        part = None
        with suppress(*MALFORMED_ERRORS):
            part = json.loads(text)
        if isinstance(part, dict):
            yield part
        else:
            source.broken += 1


def _tool_events(here: Event, part: Json) -> Iterator[Event]:
    state = get_object(part, "state")
    times = get_object(state, "time")
    start, end = (times.get(name, here.at * 1000) / 1000 for name in ("start", "end"))
    call = here._replace(at=end, call_id=get_string(part, "callID"))
    if state.get("status") != "completed":
        yield from opencode_error_events(call, part)
        return
    tool, arguments = get_string(part, "tool"), get_object(state, "input")
    for event in opencode_result_events(call, tool, arguments, state):
        if event.kind == "finished":
            yield event._replace(output=clip_middle(event.output), seconds=round(end - start, 2))
        elif event.kind == "edited":
            yield event


FORMATS: tuple[TranscriptFormat, ...] = (
    TranscriptFormat("opencode", read, recognises_database=recognises),
)
