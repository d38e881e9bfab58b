"""What memory really said to a live agent or a person: one local, redacted file a day.

Evidence also counts imported history, and the journal holds what was done. This holds what was
heard, which only `status` and the report read.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from terra_mem.errors import Refused
from terra_mem.store.files import Json, append_records, read_records, remove_file, size_of
from terra_mem.store.project import Project

KEPT_DAYS = 90
MAX_DAY_BYTES = 2_000_000
MAX_BYTES = 20_000_000
DAY = 86_400
_LAST_TIME = 2**35  # far ahead, and still a date

Kind = Literal[
    "blocked",
    "asked",  # a block that the host put to the user as a question
    "paused",
    "let_through",  # an act that was stopped before, sent again
    "warned",
    "remedy",
    "failure",  # a known one, with no remedy
    "procedure",
    "recalled",
    "briefed",
    "sent_back",
    "check_failed",
    "check_passed",  # after the session had heard of its failure
]


class Said(NamedTuple):
    kind: Kind
    at: float
    session: str
    host: str
    moment: str = ""  # the kind of event that it answered
    act: str = ""  # the command, the files or the prompt, shortened
    act_id: str = ""  # the same for an act that is sent again
    call: str = ""  # the checksum of the host's id for it
    subjects: Sequence[str] = ()  # the cards, guard rules or procedures that spoke
    text: str = ""  # what was said, shortened
    fix: str = ""  # the command that a remedy spelled out
    is_held: bool = False  # the host could pass it on only with a later reply


def append(project: Project, items: Sequence[Said]) -> None:
    """A record that cannot be written is lost: nothing that a hook does may depend on it."""
    path = project.folder("local", "activity", _file_name(time.time()))
    with suppress(Refused, OSError):
        if items and (size := size_of(path)) < MAX_DAY_BYTES:
            append_records(path, [{k: v for k, v in i._asdict().items() if v} for i in items])
            if not size:
                _prune(project)


def read(project: Project, since: float) -> list[Said]:
    """Oldest first."""
    records = (record for path in _files_since(project, since) for record in read_records(path)[0])
    found = (said for said in map(_parse, records) if said and said.at >= since)
    return sorted(found, key=lambda said: said.at)


def is_complete(project: Project, since: float) -> bool:
    """False if a day's file filled up, so that the rest of that day is missing."""
    return all(size_of(path) < MAX_DAY_BYTES for path in _files_since(project, since))


def _parse(record: Json) -> Said | None:
    """None for a record that is not as we write them."""
    fields = {name: record[name] for name in Said._fields if name in record}
    at, subjects = fields.pop("at", None), fields.pop("subjects", [])
    is_held = bool(fields.pop("is_held", False))
    if not (isinstance(at, int | float) and 0 < at < _LAST_TIME and isinstance(subjects, list)):
        return None
    if not all(isinstance(text, str) for text in (*fields.values(), *subjects)):
        return None
    texts: Json = {"kind": "", "session": "", "host": ""} | fields
    return Said(**texts, at=at, subjects=tuple(subjects), is_held=is_held)


def _files_since(project: Project, since: float) -> Iterator[str]:
    folder, first = project.folder("local", "activity"), _file_name(max(since, 0))
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        if name >= first and name.endswith(".jsonl"):
            yield os.path.join(folder, name)


def _prune(project: Project) -> None:
    oldest, total = _file_name(time.time() - KEPT_DAYS * DAY), 0
    for path in reversed(list(_files_since(project, 0))):
        total += size_of(path)
        if total > MAX_BYTES or os.path.basename(path) < oldest:
            remove_file(path)


def _file_name(at: float) -> str:
    return time.strftime("%Y-%m-%d.jsonl", time.gmtime(at))
