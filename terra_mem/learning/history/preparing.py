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

from terra_mem.errors import Refused
from terra_mem.learning.events import Event
from terra_mem.learning.history.excerpts import record_of
from terra_mem.learning.history.reconciling import Trace
from terra_mem.learning.history.triage import assess
from terra_mem.store.files import Json

EVENTS_WITHOUT_HELP = 400  # about what starting a helper costs
MAX_HELPERS = 3  # more would wait for the one process that reads
_EVENTS_A_BATCH = 24  # so that a batch fits into a pipe, and the reader can go on

Job = tuple[int, int, str, str, tuple[Any, ...]]  # its place, its file, its key, its format, event
Row = tuple[int, int, str, str, float, bytes, bytes]  # of the table `events`


class Preparing:
    """`add` each event, then `finish`. The rows reach `keep` in any order."""

    def __init__(self, root: str, keep: Callable[[list[Row]], object], stack: ExitStack) -> None:
        self._root, self._keep, self._stack = root, keep, stack
        self._batch: list[Job] = []
        self._helpers: list[_Helper] = []
        self._unstarted = min(os.cpu_count() or 1, MAX_HELPERS)
        self._added = 0

    def add(self, event: Event, file: int, key: str, form: str) -> None:
        self._added += 1
        self._batch.append((self._added, file, key, form, tuple(event)))
        if len(self._batch) < _EVENTS_A_BATCH:
            return
        if self._added > EVENTS_WITHOUT_HELP and (helper := self._next_helper()):
            helper.send(self._batch)
        else:
            self._keep(_prepared(self._batch, self._root))
        self._batch = []

    def finish(self) -> None:
        self._keep(_prepared(self._batch, self._root))
        for helper in self._helpers:
            for rows in helper.results():
                self._keep(rows)

    def _next_helper(self) -> "_Helper | None":
        while self._unstarted:
            self._unstarted -= 1
            with suppress(OSError):  # a limit on processes or files only makes the import slower
                self._helpers.append(_Helper(self._root, self._stack))
        if not self._helpers:
            return None
        return self._helpers[self._added // _EVENTS_A_BATCH % len(self._helpers)]


class _Helper:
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
            _write(self._process.stdin, batch)

    def results(self) -> Iterator[list[Row]]:
        self._process.communicate()
        if code := self._process.returncode:
            self._errors.seek(0)
            said = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise Refused(f"a helper process ended with {said or code}; nothing was imported")
        self._rows.seek(0)
        return _read(self._rows)


def _prepared(batch: list[Job], root: str) -> list[Row]:
    rows = []
    for place, file, key, form, fields in batch:
        record: Json = record_of(Event(*fields), root) | {"key": key, "format": form}
        bearing, doings = assess(Event.from_record(record))
        trace = marshal.dumps(tuple(Trace.of(record)))
        content = marshal.dumps((record, int(bearing), tuple(doings)))
        rows.append((place, file, record["session"], key, record["at"], trace, content))
    return rows


def _write(file: IO[bytes], batch: list[Any]) -> None:
    data = marshal.dumps(batch)
    file.write(len(data).to_bytes(8) + data)
    file.flush()


def _read(file: IO[bytes]) -> Iterator[list[Any]]:
    while size := int.from_bytes(file.read(8)):
        yield marshal.loads(file.read(size))


if __name__ == "__main__":
    for jobs in _read(sys.stdin.buffer):
        _write(sys.stdout.buffer, _prepared(jobs, sys.argv[1]))
