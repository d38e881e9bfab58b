"""The local log of what happened to each memory. Counts are derived from it, never stored."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from terra_mem.store.files import append_records, read_records
from terra_mem.store.project import Project

Counted = Counter[tuple[str, str]]  # by subject and kind

_importing: list[tuple[str, Counted]] = []  # see `evidence_of_event`


class EvidenceTally(NamedTuple):
    """All the evidence of one kind about one subject."""

    times: int = 0
    sessions: int = 0
    agents: int = 0
    last_at: float = 0.0
    last_seq: int = 0  # the order of recording, for events with equal times
    detail: str = ""  # that of the latest


def content_subject(key: str) -> str:
    """The subject for a card's words, which outlives the card. `key` is their content key."""
    return f"content:{key}"


def evidence_path(project: Project) -> str:
    return project.folder("local", "evidence.jsonl")


def append_evidence(
    project: Project, subject: str, kind: str, at: float, session: str, agent: str, detail: str
) -> None:
    record = {"subject": subject, "kind": kind, "at": at}
    extras = {"session": session, "agent": agent, "detail": detail}
    for event, counted in _importing:
        if counted[subject, kind]:
            counted[subject, kind] -= 1
            return
        extras["event"] = event
    append_records(evidence_path(project), [record | {k: v for k, v in extras.items() if v}])


@contextmanager
def evidence_of_event(event: str, counted: Counted) -> Iterator[None]:
    """Meanwhile each record names an imported event, and what is `counted` is not added again."""
    _importing.append((event, counted))
    try:
        yield
    finally:
        _importing.pop()


def logged_for_event(project: Project, event: str) -> Counted:
    records = read_records(evidence_path(project))[0]
    return Counter((r["subject"], r["kind"]) for r in records if r.get("event") == event)
