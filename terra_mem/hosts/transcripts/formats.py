"""Which format a file has, judged by what it holds and never by its name."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from terra_mem.hosts.transcripts import aider, claude, codex, cursor, gemini, specstory
from terra_mem.hosts.transcripts.source import MISSHAPEN, Source
from terra_mem.learning.history.importing import Sighting

HEAD_CHARS = 8000
RECORDS_TRIED = 200


class Format(NamedTuple):
    name: str
    read: Callable[[Source], Iterator[Sighting]]
    mirror: bool = False  # another tool's copy, which knows less than the host's own file


_BY_OPENING = (
    (specstory.recognises, Format("specstory", specstory.read, mirror=True)),
    (aider.recognises, Format("aider", aider.read)),
    (cursor.recognises_text, Format("cursor", cursor.read_text)),
    (cursor.recognises_export, Format("cursor-export", cursor.read_export, mirror=True)),
)
_BY_RECORD = (
    (codex.recognises, Format("codex", codex.read)),
    (gemini.recognises, Format("gemini", gemini.read)),
    (claude.recognises, Format("claude", claude.read)),
    (cursor.recognises, Format("cursor", cursor.read)),
)
_GEMINI_DOCUMENT = Format("gemini", gemini.read_document)


def format_of(path: str) -> Format | None:
    head = _head(path)
    if "\0" in head[:100]:
        return None
    if not head.lstrip().startswith("{"):
        for recognises_text, found in _BY_OPENING:
            if recognises_text(head):
                return found
    elif gemini.recognises_document(head) and "}\n{" not in head:  # not a line of a log
        return _GEMINI_DOCUMENT
    for line in islice(Source(path).lines(), RECORDS_TRIED):
        with suppress(*MISSHAPEN):
            record = json.loads(line) if line.startswith("{") else {}
            for recognises, found in _BY_RECORD:
                if recognises(record):
                    return found
    return None


def _head(path: str) -> str:
    head = ""
    for line in Source(path).lines(HEAD_CHARS):
        head += line
        if len(head) >= HEAD_CHARS:
            break
    return head
