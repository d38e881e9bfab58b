"""One transcript file as a stream of lines or records, with a count of what had to be skipped."""

import io
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from itertools import chain
from typing import IO, Any, AnyStr, NamedTuple, Protocol

import zstandard

from terra_mem.curation.history.session_import import TranscriptEvent
from terra_mem.errors import Refused
from terra_mem.store.files import Json

MAX_LINE_CHARS = 64_000_000
# What reading a record raises when a field is missing or of another type than hosts write.
MALFORMED_ERRORS = (
    AttributeError,
    LookupError,
    TypeError,
    ValueError,
    OverflowError,
    RecursionError,
)

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_DECODING = ("utf-8-sig", "replace")
_BUFFER_BYTES = 131_072
_UNPACKED_BYTES = 8192  # damage can cost this much of the text before it
_LINES_PER_REPORT = 256


class RecordReader(Protocol):
    def read(self, record: Json) -> Iterator[TranscriptEvent]: ...

    def finish(self) -> Iterator[TranscriptEvent]: ...


class TranscriptFile:
    def __init__(
        self,
        path: str,
        advance: Callable[[int], None] = lambda size: None,
        roots: Sequence[str] | None = None,
    ) -> None:
        """`advance` is told of each further stretch of the file's bytes that was read.

        Of a file that many projects share, only the sessions in `roots` are wanted, if given.
        """
        self.path, self._advance, self.roots = path, advance, roots
        self.reported = 0
        self.broken = 0  # lines that are not JSON, and records of the wrong shape
        self.unknown = 0  # records of a type that we have not met

    @property
    def modified(self) -> float:
        return os.path.getmtime(self.path)

    def lines(self, limit: int = MAX_LINE_CHARS) -> Iterator[str]:
        """Each with its line end. A longer line comes in pieces."""
        with self._opened() as (raw, data), io.TextIOWrapper(data, *_DECODING) as text:
            yield from self._reporting(raw, iter(partial(text.readline, limit), ""))

    def read_records(self, reader: RecordReader) -> Iterator[TranscriptEvent]:
        """Hand each JSON line to a reader. Long lines are far quicker to cut as bytes."""
        with self._opened() as (raw, data):
            lines = self._reporting(raw, iter(partial(data.readline, MAX_LINE_CHARS), b""))
            for line in chain.from_iterable(map(bytes.splitlines, lines)):  # a lone CR ends one too
                try:
                    yield from reader.read(json.loads(line.decode(*_DECODING)))
                except MALFORMED_ERRORS:
                    self.broken += bool(line.strip())
        yield from reader.finish()

    def _reporting(self, raw: IO[bytes], lines: Iterator[AnyStr]) -> Iterator[AnyStr]:
        for number, line in enumerate(lines, 1):
            yield line
            if not number % _LINES_PER_REPORT:
                self._advance(raw.tell() - self.reported)
                self.reported = raw.tell()

    @contextmanager
    def _opened(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        try:
            with open(self.path, "rb", buffering=_BUFFER_BYTES) as raw:
                data: IO[bytes] = raw
                if os.pread(raw.fileno(), 4, 0) == _ZSTD_MAGIC:
                    data = io.BufferedReader(_Unpacked(raw), _UNPACKED_BYTES)
                yield raw, data
        except zstandard.ZstdError:
            self.broken += 1
        except OSError as error:
            raise Refused(f"{self.path} cannot be read: {error.strerror}") from None


class _Unpacked(io.RawIOBase):
    """Hands text over as soon as there is some: a read that meets damage loses all that it held."""

    def __init__(self, raw: IO[bytes]) -> None:
        self._reader = zstandard.ZstdDecompressor().stream_reader(raw, read_across_frames=True)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._reader.readinto1(buffer)


class TranscriptFormat(NamedTuple):
    """One kind of file, known by how it begins, by one of its JSON lines or by its tables."""

    name: str
    read: Callable[[TranscriptFile], Iterator[TranscriptEvent]]
    recognises_head: Callable[[str], bool] = lambda head: False
    recognises_record: Callable[[Json], bool] = lambda record: False
    recognises_database: Callable[[str], bool] = lambda path: False
    mirror: bool = False  # another tool's copy, which knows less than the host's own file


def parse_timestamp(stamp: object, default: float) -> float:
    """An ISO time; one without an offset is local."""
    try:
        return datetime.fromisoformat(stamp).timestamp() if isinstance(stamp, str) else default
    except (ValueError, OverflowError, OSError):
        return default
