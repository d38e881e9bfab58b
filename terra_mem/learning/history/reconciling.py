"""Tell which events of a transcript the journal already has, from hooks or from another file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from terra_mem.store.files import Json
from terra_mem.store.project import checksum


class Trace(NamedTuple):
    """As much of an event as it takes to recognise it."""

    key: str  # the import's name for it; empty for what a hook recorded
    format: str  # likewise
    kind: str
    call_id: str
    words: str
    at: float
    settled: bool  # its exit code is known
    judged: bool  # the learner had something to go by

    @classmethod
    def of(cls, record: Json) -> "Trace":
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


def news_in(
    incoming: Sequence[Trace], known: Iterable[Trace]
) -> Iterator[tuple[int, Trace | None]]:
    """The place of each event that adds something, and the known one that it completes, if any.

    Events are paired by the host's call id or, where one side lacks it, by their text, in order.
    """
    session = _Session({trace.call_id for trace in incoming})
    for trace in known:
        session.add(trace)
    for place, trace in enumerate(incoming):
        if trace.key in session.keys:
            continue
        twin = session.twin_of(trace)
        if twin is None or (trace.settled and not twin.settled):
            yield place, twin
            session.add(trace)


class _Session:
    def __init__(self, incoming_calls: set[str]) -> None:
        self.keys: set[str] = set()
        self._incoming_calls = incoming_calls
        self._by_call: dict[tuple[str, str], Trace] = {}
        self._by_words: dict[tuple[str, str], list[Trace]] = defaultdict(list)
        self._searched: dict[tuple[str, str, str], int] = defaultdict(int)

    def add(self, trace: Trace) -> None:
        self.keys.add(trace.key)
        self._by_words[trace.kind, trace.words].append(trace)
        if trace.call_id:
            self._by_call[trace.kind, trace.call_id] = trace

    def twin_of(self, trace: Trace) -> Trace | None:
        twin = self._by_call.get((trace.kind, trace.call_id))
        if twin and (twin.words == trace.words or not twin.format):
            return twin
        alike = self._by_words[trace.kind, trace.words]
        search = (trace.format, trace.kind, trace.words)
        while self._searched[search] < len(alike):
            twin = alike[self._searched[search]]
            self._searched[search] += 1
            spoken_for = trace.call_id and twin.call_id and twin.call_id in self._incoming_calls
            if twin.format != trace.format and not spoken_for:
                return twin
        return None
