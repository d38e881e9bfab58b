"""The account that importing and sharing give of each item."""

from typing import NamedTuple

from terra_mem.errors import BadFile, CannotWrite, Refused
from terra_mem.store.files import redacted


class TransferItem(NamedTuple):
    kind: str  # card, procedure, concept, prompt, evidence or file
    outcome: str  # created, updated, merged, unchanged, left_out, skipped or conflict
    id: str = ""  # or name
    title: str = ""
    scope: str = ""
    source: str = ""  # the file or record that it came from
    reason: str = ""


def skipped_item(source: str, reason: str, kind: str = "file") -> TransferItem:
    return TransferItem(kind, "skipped", source=redacted(source), reason=redacted(reason))


def reason_to_skip(error: Refused) -> str:
    """A full or read-only disk is no fault of one record, and ends the whole transfer."""
    if isinstance(error, CannotWrite):
        raise error
    return error.cause if isinstance(error, BadFile) else str(error)
