"""The tools' filters, as conditions on the index."""

import re
from typing import Any

from terra_mem.errors import Refused
from terra_mem.matching.dates import seconds_from
from terra_mem.recall.relevance import Among
from terra_mem.store.cards import TYPES

PERSONAL = "personal"  # as a tag, it tells a personal summary from a project's: both are local

_HAS_KEY = "file IN (SELECT file FROM keys WHERE kind = ? AND value IN (?, ?))"
_CREATED = "coalesce(strftime('%s', json_extract(meta, '$.created')) + 0, CAST(at AS INTEGER))"
_IS_PERSONAL = f"""CASE
    WHEN subtype = 'session_summary' AND scope = 'local'
    THEN '{PERSONAL}' IN (SELECT value FROM json_each(meta, '$.tags'))
    ELSE scope = 'global' OR (scope = 'local' AND status != 'draft') END"""


def card_type(word: str) -> tuple[str, str]:
    """The type and subtype under which an observation's type is stored."""
    if word in TYPES:
        return word, ""
    return "error_resolution" if word == "bugfix" else "reference_doc", word


def among(
    *,
    session_id: str = "",
    scope: str | None = None,
    topic_key: str = "",
    type: str | None = None,
    time_from: str = "",
    time_to: str = "",
) -> Among:
    conditions: list[tuple[Any, ...]] = []
    if session_id:
        conditions.append((_HAS_KEY, "source", session_id, f"session:{session_id}"))
    if scope:
        conditions.append((f"({_IS_PERSONAL}) = ?", scope == PERSONAL))
    if topic_key:
        conditions.append((_HAS_KEY, "topic_key", topic_key, topic_key))
    if type:
        kind, subtype = card_type(type)
        conditions.append(
            ("subtype = ?", subtype) if kind == "reference_doc" and subtype else ("type = ?", kind)
        )
    start = _moment("time_from", time_from) if time_from else None
    end = _moment("time_to", time_to) + _whole_day(time_to) if time_to else None
    if start is not None and end is not None and start > end:
        raise Refused("time_from is later than time_to")
    conditions += [
        (f"{_CREATED} {sign} ?", at) for sign, at in ((">=", start), ("<=", end)) if at is not None
    ]
    where = " AND ".join(condition[0] for condition in conditions)
    return Among(where or "1", [value for condition in conditions for value in condition[1:]])


def _moment(name: str, text: str) -> int:
    try:
        return int(seconds_from(text))
    except Refused as error:
        raise Refused(f"{name}: {error}") from None


def _whole_day(text: str) -> int:
    return 0 if re.search(r":|\dT\d", text) else 86_399
