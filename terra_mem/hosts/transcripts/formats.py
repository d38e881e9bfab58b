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
    if "\0" in head[:100]:
        return None
    # SpecStory first, since its copy may quote the marks of a host's own format.
    formats = [found for reader in (*OTHER_READERS, *host_readers()) for found in reader.FORMATS]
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


def _read_head(path: str) -> str:
    head = ""
    for line in TranscriptFile(path).lines(HEAD_CHARS):
        head += line
        if len(head) >= HEAD_CHARS:
            break
    return head
