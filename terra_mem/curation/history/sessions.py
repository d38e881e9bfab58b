"""The sessions in the journal, whether hooks recorded them or an import did."""

import os
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory
from terra_mem.store import journal
from terra_mem.store.cards import timestamp
from terra_mem.store.events import BY_PERSON, BY_SANDBOX, LATE, Event
from terra_mem.store.files import Json, append_records, read_records, read_rotated
from terra_mem.store.project import Project
from terra_mem.store.stamps import stamp_of
from terra_mem.text.words import one_line


class SessionInfo(NamedTuple):
    id: str
    host: str
    started: float
    ended: float
    title: str  # its first prompt, or else its first command
    prompts: int
    commands: int  # that ran to an end
    failures: int  # that the host reported as non-zero
    unknown: int  # for which the host gave no exit code
    unfinished: int  # interrupted, timed out, stopped by a sandbox, or left in the background
    size: int  # everything that was said or run
    distilled: bool = False
    skipped_reason: str = ""

    def summary(self) -> Json:
        times = {"started": timestamp(self.started), "ended": timestamp(self.ended)}
        fields = self._asdict() | times | {"skipped_reason": self.skipped_reason or None}
        return {key: value for key, value in fields.items() if key != "size"}


def all_sessions(memory: Memory) -> list[SessionInfo]:
    """The latest first."""
    marked = {mark["session"]: mark for mark in read_records(_distilled_path(memory.project))[0]}
    sessions = []
    for path in journal.session_files(memory.project):
        if session := _cached_info(memory, path):
            mark = marked.get(session.id, {})
            if mark.get("size", -1) >= session.size:  # one that went on has more to give
                session = session._replace(distilled=True, skipped_reason=mark.get("reason", ""))
            sessions.append(session)
    return sorted(sessions, key=lambda session: (-session.ended, session.id))


def find_session(memory: Memory, prefix: str) -> SessionInfo:
    sessions, wanted = all_sessions(memory), prefix.strip()
    found = [s for s in sessions if s.id == wanted] or [
        s for s in sessions if wanted and s.id.lower().startswith(wanted.lower())
    ]
    if not found:
        raise Refused(f"no session has the id {prefix!r}; `terra-mem session list` shows the ids")
    if len(found) > 1:
        names = ", ".join(session.id for session in found[:5])
        raise Refused(f"{prefix!r} fits more than one session: {names}")
    return found[0]


def read_events(project: Project, session: str) -> list[Event]:
    """In time order, each once."""
    return _to_events(journal.read(project, session))


def without_amended(records: Iterable[Json]) -> list[Json]:
    """The journal's records, less those whose outcome has since become known."""
    records = [r for r in records if {"kind", "session", "host", "at"} <= r.keys()]
    amended = Counter((r["amends"], r.get("text")) for r in records if "amends" in r)
    ended = {r.get("call_id") for r in records if r.get("source") == LATE} - {None}
    kept = []
    for record in records:
        name = (record["at"], record.get("text"))
        if amended[name] and "exit_code" not in record:
            amended[name] -= 1
        elif not (
            record.get("status") and record.get("call_id") in ended and "source" not in record
        ):
            kept.append(record)
    return kept


def is_completed_command(event: Event) -> bool:
    ordinary = not event.status and event.source not in (BY_PERSON, BY_SANDBOX)
    return event.kind == "finished" and ordinary


def mark_distilled(memory: Memory, session: SessionInfo, reason: str = "") -> SessionInfo:
    mark = {"session": session.id, "at": time.time(), "size": session.size, "reason": reason}
    append_records(_distilled_path(memory.project), [mark], durable=True)
    return session._replace(distilled=True, skipped_reason=reason)


def _to_events(records: Iterable[Json]) -> list[Event]:
    return sorted(map(Event.from_record, without_amended(records)), key=lambda event: event.at)


def _cached_info(memory: Memory, path: str) -> SessionInfo | None:
    fields = memory.index.derived(
        f"session/{os.path.basename(path)}",
        (stamp_of(path), stamp_of(path + ".1")),
        lambda: _summarise(_to_events(read_rotated(path))),
    )
    return SessionInfo(*fields) if fields else None


def _summarise(events: Sequence[Event]) -> SessionInfo | tuple[()]:
    if not events:
        return ()
    said = [event for event in events if event.kind in ("prompt", "refusal")]
    run = [event for event in events if event.kind == "finished"]
    ended = [event for event in run if is_completed_command(event)]
    return SessionInfo(
        *(events[0].session, events[0].host, events[0].at, events[-1].at),
        title=one_line(next((event.text for event in (*said, *run)), ""), 100),
        prompts=len(said),
        commands=len(ended),
        failures=sum(bool(event.exit_code) for event in ended),
        unknown=sum(event.exit_code is None for event in ended),
        unfinished=sum(event.source != BY_PERSON for event in run) - len(ended),
        size=len(said) + len(run),
    )


def _distilled_path(project: Project) -> str:
    return project.folder("local", "distilled.jsonl")
