"""One transcript file as a stream of lines or records, with a count of what had to be skipped."""

import io
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import IO, Protocol

from terra_mem.errors import Refused
from terra_mem.learning.history.importing import Sighting
from terra_mem.store.files import Json

MAX_LINE_CHARS = 64_000_000
# What reading a record raises when a field is missing or of another type than hosts write.
MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_LINES_A_REPORT = 256


class RecordReader(Protocol):
    def read(self, record: Json) -> Iterator[Sighting]: ...

    def finish(self) -> Iterator[Sighting]: ...


class Source:
    def __init__(self, path: str, advance: Callable[[int], None] = lambda size: None) -> None:
        """`advance` is told of each further stretch of the file's bytes that was read."""
        self.path, self._advance = path, advance
        self.reported = 0
        self.broken = 0  # lines that are not JSON, and records of the wrong shape
        self.unknown = 0  # records of a type that we have not met

    @property
    def modified(self) -> float:
        return os.path.getmtime(self.path)

    def lines(self, limit: int = MAX_LINE_CHARS) -> Iterator[str]:
        """Each with its line end. A longer line comes in pieces."""
        with self._opened() as (raw, text):
            for number, line in enumerate(iter(lambda: text.readline(limit), ""), 1):
                yield line
                if not number % _LINES_A_REPORT:
                    self._advance(raw.tell() - self.reported)
                    self.reported = raw.tell()

    def through(self, reader: RecordReader) -> Iterator[Sighting]:
        """Hand each JSON line to a reader."""
        for line in self.lines():
            try:
                yield from reader.read(json.loads(line))
            except MISSHAPEN:
                self.broken += not line.isspace()
        yield from reader.finish()

    @contextmanager
    def _opened(self) -> Iterator[tuple[IO[bytes], IO[str]]]:
        import zstandard

        try:
            with open(self.path, "rb") as raw:
                data: IO[bytes] = raw
                if raw.peek(4).startswith(_ZSTD_MAGIC):
                    data = zstandard.ZstdDecompressor().stream_reader(raw, read_across_frames=True)
                with io.TextIOWrapper(data, encoding="utf-8-sig", errors="replace") as text:
                    yield raw, text
        except zstandard.ZstdError:
            self.broken += 1
        except OSError as error:
            raise Refused(f"{self.path} cannot be read: {error.strerror}") from None


def seconds(stamp: object, default: float) -> float:
    """An ISO time; one without an offset is local."""
    try:
        return datetime.fromisoformat(stamp).timestamp() if isinstance(stamp, str) else default
    except (ValueError, OverflowError, OSError):
        return default


def texts_in(content: object) -> list[str]:
    """The text of a message, which is a string or a list of parts."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return [text for text in texts if isinstance(text, str)]


def between(text: str, tag: str) -> str | None:
    """What the first element with this tag holds."""
    _, found, rest = text.partition(f"<{tag}>")
    return rest.partition(f"</{tag}>")[0] if found else None
