"""A session's scratch state, such as what it was already told, shared by its hook processes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from terra_mem.errors import Refused
from terra_mem.store.files import Json, append_records, read_records, remove_file, size_of
from terra_mem.store.journal import files_by_age
from terra_mem.store.project import Project, safe_name

RETENTION_SECONDS = 14 * 86400


class SessionState:
    """Values by kind and key. Both are redacted on disk, so key a command by its checksum."""

    def __init__(self, project: Project, session: str) -> None:
        self.session = session
        self._path = project.folder("local", "marks", safe_name(session) + ".jsonl")
        self._offset = 0
        self._held: list[Json] | None = None
        self._kinds: dict[str, dict[str, Any]] = {}

    def catch_up(self) -> None:
        if size_of(self._path) != self._offset:
            records, self._offset = read_records(self._path, self._offset)
            for record in records:
                self._set(record["kind"], record["name"], record["value"])

    def get(self, kind: str, key: str) -> Any:
        return self._kinds.get(kind, {}).get(key)

    def all(self, kind: str) -> dict[str, Any]:
        return dict(self._kinds.get(kind, {}))

    def put(self, kind: str, key: str, value: Any = True) -> bool:
        """Set a mark, or clear it with None. False when the next process will not see it."""
        if self.get(kind, key) == value:
            return True
        self._set(kind, key, value)
        record = {"kind": kind, "name": key, "value": value}
        if self._held is None:
            return self._write([record])
        self._held.append(record)
        return True

    @contextmanager
    def batch_writes(self) -> Iterator["SessionState"]:
        """The marks that are put meanwhile reach the disk in one write, at the end."""
        self._held = []
        try:
            yield self
        finally:
            held, self._held = self._held, None
            if held:
                self._write(held)

    def first_time(self, kind: str, key: str) -> bool:
        if self.get(kind, key):
            return False
        self.put(kind, key)
        return True

    def _write(self, records: list[Json]) -> bool:
        try:
            append_records(self._path, records)
        except Refused:
            return False
        return True

    def _set(self, kind: str, key: str, value: Any) -> None:
        marks = self._kinds.setdefault(kind, {})
        marks.pop(key, None)
        if value is not None:
            marks[key] = value


def prune_session_state(project: Project) -> None:
    for path, status in files_by_age(project.folder("local", "marks")):
        if status.st_mtime < time.time() - RETENTION_SECONDS:
            remove_file(path)
