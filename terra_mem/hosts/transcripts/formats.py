"""Which format a file has, judged by what it holds and never by its name."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from terra_mem.curation.history.session_import import TranscriptEvent
from terra_mem.hosts.transcripts import aider, claude, codex, cursor, gemini, specstory
from terra_mem.hosts.transcripts.source import MALFORMED_ERRORS, TranscriptFile

HEAD_CHARS = 8000
RECORDS_TRIED = 200


class TranscriptFormat(NamedTuple):
    name: str
    read: Callable[[TranscriptFile], Iterator[TranscriptEvent]]
    mirror: bool = False  # another tool's copy, which knows less than the host's own file


_TEXT_FORMATS = (
    (specstory.recognises, TranscriptFormat("specstory", specstory.read, mirror=True)),
    (aider.recognises, TranscriptFormat("aider", aider.read)),
    (cursor.recognises_text, TranscriptFormat("cursor", cursor.read_text)),
    (cursor.recognises_export, TranscriptFormat("cursor-export", cursor.read_export, mirror=True)),
)
_JSONL_FORMATS = (
    (codex.recognises, TranscriptFormat("codex", codex.read)),
    (gemini.recognises, TranscriptFormat("gemini", gemini.read)),
    (claude.recognises, TranscriptFormat("claude", claude.read)),
    (cursor.recognises, TranscriptFormat("cursor", cursor.read)),
)
_GEMINI_DOCUMENT = TranscriptFormat("gemini", gemini.read_document)


def detect_format(path: str) -> TranscriptFormat | None:
    head = _read_head(path)
    if "\0" in head[:100]:
        return None
    if not head.lstrip().startswith("{"):
        for recognises_text, found in _TEXT_FORMATS:
            if recognises_text(head):
                return found
    elif gemini.recognises_document(head) and "}\n{" not in head:  # not a line of a log
        return _GEMINI_DOCUMENT
    for line in islice(TranscriptFile(path).lines(), RECORDS_TRIED):
        with suppress(*MALFORMED_ERRORS):
            record = json.loads(line) if line.startswith("{") else {}
            for recognises, found in _JSONL_FORMATS:
                if recognises(record):
                    return found
    return None


def _read_head(path: str) -> str:
    head = ""
    for line in TranscriptFile(path).lines(HEAD_CHARS):
        head += line
        if len(head) >= HEAD_CHARS:
            break
    return head
