"""What carries from one session to the next: its prompts, its checkpoints and its summary.

All but the summary, which is a local card, are events of the journal, whoever reported them.
An agent's own checkpoints also go into the turn log, from which the next session is briefed.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from terra_mem.errors import Refused
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.store import journal, turn_log
from terra_mem.store.cards import Card
from terra_mem.store.events import Event, EventKind
from terra_mem.store.files import redacted
from terra_mem.store.project import Project, checksum

SUMMARY = "session_summary"  # the subtype of a summary's card
REPORTED_BY = "mcp"  # the host of events that an agent reports itself
SAME_PROMPT_SECONDS = 30

_SAID = ("started", "prompt", "compacted", "ended")
_ACTS = ("finished", "edited")
_RECENT_BYTES = 3_000_000
_NEWEST_SUMMARIES = 5


class SavedPrompt(NamedTuple):
    id: str
    session: str
    at: float
    text: str


class SessionLog(NamedTuple):
    id: str
    events: list[Event]  # without its commands

    @property
    def host(self) -> str:
        return next((e.host for e in self.events if e.host != REPORTED_BY), REPORTED_BY)

    @property
    def checkpoints(self) -> list[Event]:
        return [event for event in self.events if event.kind == "compacted"]

    @property
    def last_checkpoint(self) -> Event | None:
        """The last checkpoint that said something: an empty one erases nothing."""
        return next((event for event in reversed(self.checkpoints) if event.text), None)

    @property
    def prompts(self) -> list[SavedPrompt]:
        """Oldest first. One that was reported twice, by a retry or by two routes, counts once."""
        prompts, last_at = [], dict[str, float]()
        for event in (event for event in self.events if event.kind == "prompt"):
            earlier = last_at.get(event.text.strip())
            if earlier is None or event.at - earlier > SAME_PROMPT_SECONDS:
                last_at[event.text.strip()] = event.at
                name = _prompt_prefix(self.id) + checksum(f"{event.at} {event.text}")[:6]
                prompts.append(SavedPrompt(name, self.id, event.at, event.text))
        return prompts


def read_session_log(project: Project, session: str) -> SessionLog | None:
    path = journal.session_path(project, session)
    return SessionLog(session, _read_with_rotated(path)) if os.path.exists(path) else None


def session_logs(project: Project) -> Iterator[SessionLog]:
    """Agents' sessions, the last written first."""
    for path in journal.session_files(project):
        if events := _read_with_rotated(path):
            yield SessionLog(events[0].session, events)


def start_session(memory: Memory, session: str, directory: str = "") -> bool:
    """Enrol a session. False when it was already known."""
    with memory.locked():
        if read_session_log(memory.project, session):
            return False
        _append_event(memory.project, "started", session, cwd=directory)
        return True


def save_checkpoint(memory: Memory, session: str, text: str = "") -> bool:
    """Mark a point in a known session. False when this only repeats the last one."""
    with memory.locked():
        known = read_session_log(memory.project, session)
        if known is None:
            raise Refused(f"no session has the id {session!r}; start it first, with the host's id")
        text = journal.redact_and_truncate({"text": text.strip()})["text"]
        if any(last.kind == "compacted" and last.text == text for last in known.events[-1:]):
            return False
        _append_event(memory.project, "compacted", session, text)
        if text:
            turn_log.append(memory.project, "checkpoint", session, time.time(), text)
        return True


def save_prompt(memory: Memory, session: str, text: str) -> tuple[SavedPrompt, bool]:
    """Keep what a user asked, and say whether it is new. No rule is learnt from hearsay."""

    def recent() -> SavedPrompt | None:
        known = read_session_log(memory.project, session)
        same = [p for p in (known.prompts if known else []) if p.text.strip() == stored]
        return same[-1] if same and same[-1].at >= now - SAME_PROMPT_SECONDS else None

    stored = journal.redact_and_truncate({"text": text.strip()})["text"].strip()
    with memory.locked():
        now = time.time()
        if earlier := recent():
            return earlier, False
        _append_event(memory.project, "prompt", session, text.strip())
        if (prompt := recent()) is None:
            raise Refused("the prompt did not reach the journal; see `terra-mem doctor`")
        return prompt, True


def find_prompt(project: Project, prompt_id: str) -> SavedPrompt:
    """A prompt by its id, or by the start of its id."""
    found = [
        prompt
        for session in session_logs(project)
        if _prompt_prefix(session.id).startswith(prompt_id[:5])
        for prompt in session.prompts
        if prompt.id.startswith(prompt_id)
    ]
    if len(found) != 1:
        cause = "fits more than one prompt" if found else "is no prompt's id"
        raise Refused(f"{prompt_id!r} {cause}; mem_context lists the recent prompts")
    return found[0]


def summary_topic(session: str) -> str:
    return f"session/{session}/summary"


def summary_of(memory: Memory, session: str) -> Card | None:
    return next(iter(memory.index.by_key("topic_key", summary_topic(session))), None)


def summary_headline(summary: str) -> str:
    """The first line that is no heading."""
    lines = (line.strip() for line in redacted(summary).splitlines())
    return next((line for line in lines if line and not line.startswith("#")), "")[:200]


def newest_summaries(memory: Memory) -> dict[str, Card]:
    """By session."""
    cards = memory.index.cards(CardFilter(scope="local", subtype=SUMMARY), limit=_NEWEST_SUMMARIES)
    topics = ((card.text("topic_key"), card) for card in cards)
    return {t.removeprefix("session/").removesuffix("/summary"): card for t, card in topics}


def recent_acts(project: Project, session: str) -> list[Event]:
    """A session's last commands and edits, with those of its subagents, in order of time."""
    acts = _read_events(journal.session_path(project, session), _ACTS, _RECENT_BYTES)
    return sorted(acts, key=lambda act: act.at)


def _prompt_prefix(session: str) -> str:
    return "p" + checksum(session)[:4]


def _append_event(
    project: Project, kind: EventKind, session: str, text: str = "", cwd: str = ""
) -> None:
    event = Event(kind, session, REPORTED_BY, cwd or project.root, time.time(), text)
    journal.append(project, session, [event.record()])


def _read_with_rotated(path: str) -> list[Event]:
    events = _read_events(path + ".1", _SAID) + _read_events(path, _SAID)
    return [event for event in events if not event.agent]


def _read_events(
    path: str, kinds: tuple[str, ...], last_bytes: int = journal.MAX_JOURNAL_BYTES
) -> list[Event]:
    """The lines of other kinds are not even parsed."""
    events, openings = [], tuple(b'{"kind": "%s"' % kind.encode() for kind in kinds)
    with suppress(FileNotFoundError), open(path, "rb") as file:
        file.seek(max(os.fstat(file.fileno()).st_size - last_bytes, 0))
        for line in file:
            if line.startswith(openings):
                with suppress(ValueError, TypeError):  # torn by a killed writer
                    events.append(Event.from_record(json.loads(line)))
    return events
