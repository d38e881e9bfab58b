"""Make each event of an import ready to be kept and learned from, on several cores.

This half of the work needs no memory, so a long history is dealt out to helper processes. A helper
reads from a pipe and writes to a file without a name, so nothing of it outlasts a killed import.
"""

import marshal
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from typing import IO, Any

from terra_mem.curation.history.deduplication import EventDigest
from terra_mem.curation.history.excerpts import journal_record
from terra_mem.curation.history.triage import assess_event
from terra_mem.errors import Refused
from terra_mem.store.events import Event
from terra_mem.store.files import Json

EVENTS_BEFORE_WORKERS = 400  # about what starting a helper costs
MAX_WORKERS = 3  # more would wait for the one process that reads
_BATCH_SIZE = 24  # so that a batch fits into a pipe, and the reader can go on

Job = tuple[int, int, str, str, tuple[Any, ...]]  # its place, its file, its key, its format, event
Row = tuple[int, int, str, str, float, bytes, bytes]  # of the table `events`


class WorkerPool:
    """`add` each event, then `finish`. The rows reach `keep` in any order."""

    def __init__(self, root: str, keep: Callable[[list[Row]], object], stack: ExitStack) -> None:
        self._root, self._keep, self._stack = root, keep, stack
        self._batch: list[Job] = []
        self._workers: list[_Worker] = []
        self._unstarted = min(os.cpu_count() or 1, MAX_WORKERS)
        self._added = 0

    def add(self, event: Event, file: int, key: str, form: str) -> None:
        self._added += 1
        self._batch.append((self._added, file, key, form, tuple(event)))
        if len(self._batch) < _BATCH_SIZE:
            return
        if self._added > EVENTS_BEFORE_WORKERS and (worker := self._next_worker()):
            worker.send(self._batch)
        else:
            self._keep(_prepare_rows(self._batch, self._root))
        self._batch = []

    def finish(self) -> None:
        self._keep(_prepare_rows(self._batch, self._root))
        for worker in self._workers:
            for rows in worker.results():
                self._keep(rows)

    def _next_worker(self) -> "_Worker | None":
        while self._unstarted:
            self._unstarted -= 1
            with suppress(OSError):  # a limit on processes or files only makes the import slower
                self._workers.append(_Worker(self._root, self._stack))
        if not self._workers:
            return None
        return self._workers[self._added // _BATCH_SIZE % len(self._workers)]


class _Worker:
    def __init__(self, root: str, stack: ExitStack) -> None:
        self._rows = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._errors = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        # -P keeps the project's own modules off the import path. Ctrl-C is for the import alone.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, root],
            stdin=subprocess.PIPE,
            stdout=self._rows,
            stderr=self._errors,
            start_new_session=True,
        )
        stack.callback(self._process.communicate)

    def send(self, batch: list[Job]) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # `results` says why
            _write_batch(self._process.stdin, batch)

    def results(self) -> Iterator[list[Row]]:
        self._process.communicate()
        if code := self._process.returncode:
            self._errors.seek(0)
            said = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise Refused(f"a helper process ended with {said or code}; nothing was imported")
        self._rows.seek(0)
        return _read_batches(self._rows)


def _prepare_rows(batch: list[Job], root: str) -> list[Row]:
    rows = []
    for place, file, key, form, fields in batch:
        record: Json = journal_record(Event(*fields), root) | {"key": key, "format": form}
        has_lesson, effects = assess_event(Event.from_record(record))
        trace = marshal.dumps(tuple(EventDigest.of(record)))
        content = marshal.dumps((record, has_lesson, tuple(effects)))
        rows.append((place, file, record["session"], key, record["at"], trace, content))
    return rows


def _write_batch(file: IO[bytes], batch: list[Any]) -> None:
    data = marshal.dumps(batch)
    file.write(len(data).to_bytes(8) + data)
    file.flush()


def _read_batches(file: IO[bytes]) -> Iterator[list[Any]]:
    while size := int.from_bytes(file.read(8)):
        yield marshal.loads(file.read(size))


if __name__ == "__main__":
    for jobs in _read_batches(sys.stdin.buffer):
        _write_batch(sys.stdout.buffer, _prepare_rows(jobs, sys.argv[1]))
