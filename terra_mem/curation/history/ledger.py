"""What was imported before. It outlives the journal, so that no evidence is ever counted twice."""

import os
from collections.abc import Iterable
from contextlib import suppress

from terra_mem import __version__
from terra_mem.store.files import append_redacted, read_records
from terra_mem.store.project import Project, checksum


class ImportLedger:
    """Holds checksums only."""

    def __init__(self, project: Project) -> None:
        self._path = project.folder("local", "imported.jsonl")
        records = read_records(self._path)[0]
        self.events = {key for record in records for key in record.get("events", ())}
        self.taught = {key for record in records for key in record.get("taught", ())}
        self.begun = {record["begun"] for record in records if "begun" in record}
        self._files = {key for record in records for key in record.get("files", ())}

    def has_file(self, version: str) -> bool:
        return version in self._files

    def note(self, *, events: Iterable[str] = (), files: Iterable[str] = ()) -> None:
        record = {"events": list(events), "files": list(files)}
        if any(record.values()):
            append_redacted(self._path, [record])

    def begin(self, event: str, taught: list[str]) -> None:
        """Before an event changes anything: a kill may come before its batch is in the journal."""
        append_redacted(self._path, [{"taught": taught, "begun": event}])


def file_version(path: str) -> str:
    """A name for a file as it is now. Take it before reading, since the file may be growing."""
    statuses = [os.stat(path)]
    with suppress(OSError):
        statuses.append(os.stat(f"{path}-wal"))  # where SQLite writes first
    states = " ".join(f"{status.st_size} {status.st_mtime_ns}" for status in statuses)
    # A later release may read more from the same file.
    return checksum(f"{__version__} {path} {states}")
