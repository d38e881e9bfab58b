"""Dates as people type and read them."""

import re
import time
from contextlib import suppress
from datetime import UTC, datetime

from terra_mem.errors import Refused
from terra_mem.text.words import pluralise

_SPELLINGS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_DAY_AND_TIME = r"(.*?)(?:[ T]+(\d{1,2}:\d\d\S*) ?(?:UTC|GMT|([+-][\d:]+))?)?"


def parse_timestamp(text: str) -> float:
    """Seconds since the epoch. A time with no offset is UTC; an ambiguous day is refused."""
    with suppress(ValueError):
        return _to_timestamp(datetime.fromisoformat(text.strip()))
    day, clock, offset = re.fullmatch(_DAY_AND_TIME, " ".join(text[:80].split())).groups("")  # type: ignore[union-attr]
    day = " ".join(re.split(r"[\s,./-]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", day)))
    readings = set()
    for spelling in _SPELLINGS:
        with suppress(ValueError):
            date = datetime.strptime(day, spelling).date()
            padded = re.sub(r"^(\d:)", r"0\1", clock or "00:00")
            readings.add(_to_timestamp(datetime.fromisoformat(f"{date}T{padded}{offset}")))
    if len(readings) == 1:
        return readings.pop()
    why = "could be day first or month first" if readings else "is not a date"
    raise Refused(f"{text!r} {why}; write it as YYYY-MM-DD")


def ago(moment: float) -> str:
    seconds = max(time.time() - moment, 0)
    for unit, size in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= size:
            return f"{pluralise(int(seconds // size), unit)} ago"
    return "just now"


def _to_timestamp(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
