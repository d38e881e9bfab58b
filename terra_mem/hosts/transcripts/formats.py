"""Which format a file has, judged by what it holds and never by its name."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from itertools import islice
from typing import Protocol, cast

from terra_mem.hosts import all_hosts
from terra_mem.hosts.transcripts import aider, specstory
from terra_mem.hosts.transcripts.source import MALFORMED_ERRORS, TranscriptFile, TranscriptFormat

HEAD_CHARS = 8000
RECORDS_TRIED = 200

_SQLITE_HEAD = "SQLite format 3\0"


class Reader(Protocol):
    """The module that finds and reads the transcripts of one host or tool."""

    FORMATS: tuple[TranscriptFormat, ...]

    def find(self, roots: Sequence[str]) -> Iterable[str]:
        """The files that may be transcripts of sessions in these checkouts."""


OTHER_READERS: tuple[Reader, ...] = (specstory, aider)  # of tools that have no hooks
FORMAT_NAMES = ", ".join([*(h.title for h in all_hosts() if h.transcripts), "SpecStory or Aider"])


@cache
def host_readers() -> list[Reader]:
    return [cast(Reader, import_module(h.transcripts)) for h in all_hosts() if h.transcripts]


def detect_format(path: str) -> TranscriptFormat | None:
    head = _read_head(path)
    # SpecStory first, since its copy may quote the marks of a host's own format.
    formats = [found for reader in (*OTHER_READERS, *host_readers()) for found in reader.FORMATS]
    if head.startswith(_SQLITE_HEAD):
        return next((found for found in formats if found.recognises_database(path)), None)
    if "\0" in head[:100]:
        return None
    for found in formats:
        if found.recognises_head(head):
            return found
    for line in islice(TranscriptFile(path).lines(), RECORDS_TRIED):
        with suppress(*MALFORMED_ERRORS):
            record = json.loads(line) if line.startswith("{") else {}
            for found in formats:
                if found.recognises_record(record):
                    return found
    return None


def is_database(path: str) -> bool:
    return _read_head(path).startswith(_SQLITE_HEAD)


def _read_head(path: str) -> str:
    head = ""
    for line in TranscriptFile(path).lines(HEAD_CHARS):
        head += line
        if len(head) >= HEAD_CHARS:
            break
    return head
