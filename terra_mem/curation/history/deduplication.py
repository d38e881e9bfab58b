"""Tell which events of a transcript the journal already has, from hooks or from another file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from terra_mem.store.files import Json
from terra_mem.store.project import checksum


class EventDigest(NamedTuple):
    """As much of an event as it takes to recognise it."""

    key: str  # the import's name for it; empty for what a hook recorded
    format: str  # likewise
    kind: str
    call_id: str
    words: str
    at: float
    settled: bool  # its exit code is known
    judged: bool  # the handlers had something to go by

    @classmethod
    def of(cls, record: Json) -> "EventDigest":
        # Hosts word a compaction's summary differently for a hook and in the transcript.
        text = "" if record["kind"] == "compacted" else " ".join(record.get("text", "").split())
        return cls(
            key=record.get("key", ""),
            format=record.get("format", ""),
            kind=record["kind"],
            call_id=record.get("call_id", ""),
            words=checksum(text),
            at=record["at"],
            settled="exit_code" in record,
            judged=bool(record.get("output")) and not record.get("status"),
        )


def find_new_events(
    incoming: Sequence[EventDigest], known: Iterable[EventDigest]
) -> Iterator[tuple[int, EventDigest | None]]:
    """The place of each event that adds something, and the known one that it completes, if any.

    Events are paired by the host's call id or, where one side lacks it, by their text, in order.
    """
    session = _KnownEvents({trace.call_id for trace in incoming})
    for trace in known:
        session.add(trace)
    for place, trace in enumerate(incoming):
        if trace.key in session.keys:
            continue
        duplicate = session.duplicate_of(trace)
        if duplicate is None or (trace.settled and not duplicate.settled):
            yield place, duplicate
            session.add(trace)


class _KnownEvents:
    def __init__(self, incoming_calls: set[str]) -> None:
        self.keys: set[str] = set()
        self._incoming_calls = incoming_calls
        self._by_call: dict[tuple[str, str], EventDigest] = {}
        self._by_words: dict[tuple[str, str], list[EventDigest]] = defaultdict(list)
        self._searched: dict[tuple[str, str, str], int] = defaultdict(int)

    def add(self, trace: EventDigest) -> None:
        self.keys.add(trace.key)
        self._by_words[trace.kind, trace.words].append(trace)
        if trace.call_id:
            self._by_call[trace.kind, trace.call_id] = trace

    def duplicate_of(self, trace: EventDigest) -> EventDigest | None:
        duplicate = self._by_call.get((trace.kind, trace.call_id))
        if duplicate and (duplicate.words == trace.words or not duplicate.format):
            return duplicate
        alike = self._by_words[trace.kind, trace.words]
        search = (trace.format, trace.kind, trace.words)
        while self._searched[search] < len(alike):
            duplicate = alike[self._searched[search]]
            self._searched[search] += 1
            spoken_for = (
                trace.call_id and duplicate.call_id and duplicate.call_id in self._incoming_calls
            )
            if duplicate.format != trace.format and not spoken_for:
                return duplicate
        return None
