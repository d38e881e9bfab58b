"""What a reader finds in another tool's files, before any of it is stored."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from terra_mem.errors import BadFile, Refused
from terra_mem.store.events import Event
from terra_mem.store.files import Json
from terra_mem.store.procedures import Procedure
from terra_mem.team.transfer import TransferItem, skipped_item

MAX_SOURCE_BYTES = 200_000_000


class SourceCard(NamedTuple):
    key: str  # the same for the same record, on any machine
    source: str
    scope: str
    fields: Json
    body: str
    text: str = ""  # a whole card, whose keys and comments are kept
    name: str = ""  # its path in a bundle, which links rely on
    seen: Sequence[float] = ()  # for a failure: when it happened, each time


class SourceConcept(NamedTuple):
    source: str
    name: str
    synonyms: list[str]
    related: list[str]
    notes: str = ""


class SourceProcedure(NamedTuple):
    source: str
    procedure: Procedure
    successes: int
    failures: int
    at: float


@dataclass
class ImportBatch:
    cards: list[SourceCard] = field(default_factory=list)
    concepts: list[SourceConcept] = field(default_factory=list)
    procedures: list[SourceProcedure] = field(default_factory=list)
    prompts: list[Event] = field(default_factory=list)
    skipped: list[TransferItem] = field(default_factory=list)

    def skip(self, source: str, why: str | Refused) -> None:
        if isinstance(why, BadFile):
            if why.line > 1:
                source += f":{why.line}"
            why = why.cause
        self.skipped.append(skipped_item(source, str(why)))


def files_under(path: str, top: str, found: ImportBatch) -> Iterator[tuple[str, str]]:
    """Each file at or below a path, and its name from `top`. Hidden ones are passed over."""
    if not os.path.isdir(path):
        yield path, os.path.basename(path)
        return
    inside = os.path.realpath(top) + os.sep

    def unreadable(error: OSError) -> None:
        found.skip(os.path.relpath(error.filename, top), f"cannot be read: {error.strerror}")

    for folder, folders, names in os.walk(path, onerror=unreadable):
        folders[:] = sorted(name for name in folders if name[0] != "." or name == ".terraphim")
        links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
        for name in sorted(name for name in names + links if name[0] != "."):
            file = os.path.join(folder, name)
            if not os.path.realpath(file).startswith(inside):
                found.skip(os.path.relpath(file, top), "a link that leads outside is not followed")
            elif name not in links:
                yield file, os.path.relpath(file, top)


def read_source(path: str) -> str:
    """Unlike our own files, these hold raw output, where NULs and conflict markers are content."""
    try:
        if not os.path.isfile(path):
            raise Refused("not a regular file")
        if os.path.getsize(path) > MAX_SOURCE_BYTES:
            raise Refused(f"larger than the limit of {MAX_SOURCE_BYTES:,} bytes")
        with open(path, encoding="utf-8-sig") as file:
            return file.read()
    except UnicodeDecodeError:
        raise Refused("not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise Refused(f"cannot be read: {error.strerror}") from None


def text_field(record: Json, key: str) -> str:
    value = record.get(key)
    if isinstance(value, dict | list):
        raise Refused(f"{key} must be text")
    return "" if value is None else str(value).strip()


def other_fields(record: Json, *used: str) -> Json:
    """The keys that have no place of their own in our formats, to be kept as they are."""
    return {k: v for k, v in record.items() if k not in used and v not in (None, "", [], {})}
