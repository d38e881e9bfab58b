"""Which of two copies of a card or procedure follows from the other.

A copy lists the digests that it has had, in `revisions`. A push leaves the project's own files
alone, so what it sent is remembered by the clone instead.
"""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

from terra_mem.store.files import redacted
from terra_mem.store.trust import content_hash

REVISIONS_KEPT = 30

SyncStatus = Literal["same", "ahead", "behind", "conflict"]


class ItemVersion(NamedTuple):
    digest: str
    revisions: list[str]
    at: float = 0.0


def digest_of(content: object) -> str:
    """It starts with a letter, so that no YAML reader takes it for a number."""
    return "r" + content_hash(json.dumps(redacted(content), sort_keys=True))[:11]


def compare_versions(here: ItemVersion, there: ItemVersion, pushed: Sequence[str]) -> SyncStatus:
    """How the project's copy stands to the remote's."""
    if here.digest == there.digest or list(pushed) == [here.digest, there.digest]:
        return "same"
    untouched = here.revisions[-1:] == [here.digest]
    if there.digest in here.revisions:
        return "behind" if untouched and here.digest in there.revisions else "ahead"
    if there.digest in pushed[1:]:
        # An earlier text may be a change of mind, or only an older branch.
        return "conflict" if here.digest in there.revisions and here.at <= there.at else "ahead"
    if untouched or here.digest in (*there.revisions, *pushed[:1]):
        return "behind"
    return "ahead" if there.revisions == [there.digest] and here.at > there.at else "conflict"


def merge_revisions(older: ItemVersion | None, newer: ItemVersion) -> list[str]:
    """The revisions of a copy that now holds the newer text."""
    before = [
        *(older.revisions if older else ()),
        *newer.revisions,
        *([older.digest] if older else ()),
    ]
    earlier = [digest for digest in dict.fromkeys(before) if digest != newer.digest]
    return [*earlier, newer.digest][-REVISIONS_KEPT:]
