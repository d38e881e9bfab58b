"""The tools' filters, as a filter on cards."""

import re

from terra_mem.errors import Refused
from terra_mem.memory.index import PERSONAL, CardFilter
from terra_mem.store.cards import TYPES
from terra_mem.text.dates import parse_timestamp


def card_type(word: str) -> tuple[str, str]:
    """The type and subtype under which an observation's type is stored."""
    if word in TYPES:
        return word, ""
    return "error_resolution" if word == "bugfix" else "reference_doc", word


def build_filter(
    *,
    session_id: str = "",
    scope: str | None = None,
    topic_key: str = "",
    type: str | None = None,
    time_from: str = "",
    time_to: str = "",
) -> CardFilter:
    start = _parse_time("time_from", time_from) if time_from else None
    end = _parse_time("time_to", time_to) + _end_of_day_offset(time_to) if time_to else None
    if start is not None and end is not None and start > end:
        raise Refused("time_from is later than time_to")
    kind, subtype = card_type(type) if type else (None, "")
    by_subtype = kind == "reference_doc" and bool(subtype)
    return CardFilter(
        type=None if by_subtype else kind,
        subtype=subtype if by_subtype else None,
        personal=scope == PERSONAL if scope else None,
        session=session_id or None,
        topic_key=topic_key or None,
        created_from=start,
        created_to=end,
    )


def _parse_time(name: str, text: str) -> int:
    try:
        return int(parse_timestamp(text))
    except Refused as error:
        raise Refused(f"{name}: {error}") from None


def _end_of_day_offset(text: str) -> int:
    return 0 if re.search(r":|\dT\d", text) else 86_399
