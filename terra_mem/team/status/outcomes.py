"""What came of each thing that memory said. Where the records do not show it, that is said too."""

import time
from collections import defaultdict
from typing import Literal, NamedTuple

from terra_mem.commands.command import Command
from terra_mem.commands.errors.outcome import has_failed, has_succeeded
from terra_mem.commands.invocation import source_text
from terra_mem.memory import queries
from terra_mem.memory.memory import Memory
from terra_mem.store import activity, journal
from terra_mem.store.activity import Said
from terra_mem.store.events import Event
from terra_mem.store.project import checksum

# After so long, a session that has not sent a paused act again is not about to.
SECONDS_TO_HEED = 3600

Outcome = Literal[
    "",  # there is nothing to know, or a remedy was not seen to be used
    "allowed",  # a person lifted the block
    "heeded",
    "overridden",
    "open",  # too early to tell
    "worked",
    "failed",
    "ran",  # the fix was run, and its host did not say how that ended
    "passed",
]
_STOPS = ("blocked", "asked", "paused")


class Happening(NamedTuple):
    said: Said
    outcome: Outcome = ""


def happenings(memory: Memory, since: float) -> list[Happening]:
    """Oldest first."""
    by_session: dict[str, list[Said]] = defaultdict(list)
    for said in activity.read(memory.project, since):
        by_session[said.session].append(said)
    found = [
        h
        for session, all_said in by_session.items()
        for h in _Session(memory, session, all_said).happenings()
    ]
    return sorted(found, key=lambda happening: happening.said.at)


class _Session:
    """One session's replies, held against what it did afterwards."""

    def __init__(self, memory: Memory, session: str, all_said: list[Said]) -> None:
        self._memory, self._id, self._all_said = memory, session, all_said
        self._journal: list[Event] | None = None

    def happenings(self) -> list[Happening]:
        found = []
        next_of_act: dict[str, str] = {}  # what the same act met with when it was next sent
        passed: set[str] = set()
        for said in reversed(self._all_said):
            if said.kind == "check_passed":
                passed.update(said.subjects)
            elif said.kind == "check_failed":
                found.append(Happening(said, "passed" if passed.issuperset(said.subjects) else ""))
            elif said.kind in _STOPS:
                was_let_through = next_of_act.get(said.act_id) == "let_through"
                found.append(Happening(said, self._of_stop(said, was_let_through)))
            elif said.kind != "let_through":
                found.append(
                    Happening(said, self._of_remedy(said) if said.kind == "remedy" else "")
                )
            if said.kind in (*_STOPS, "let_through", "check_failed"):
                next_of_act[said.act_id] = said.kind
        return found

    def _of_stop(self, said: Said, was_let_through: bool) -> Outcome:
        if said.kind == "blocked":
            return "allowed" if was_let_through else ""
        if said.kind == "asked":
            calls = (checksum(event.call_id) for event in self._events_after(said))
            return "allowed" if was_let_through or said.call in calls else ""
        if was_let_through:
            return "overridden"
        # A prompt settles nothing: it may be the very "go ahead".
        is_over = said.at < time.time() - SECONDS_TO_HEED or any(
            event.kind == "ended" for event in self._events_after(said)
        )
        return "heeded" if is_over else "open"

    def _of_remedy(self, said: Said) -> Outcome:
        """The journal shows the command that was spelled out; evidence, the fix in any form."""
        last = queries.last_evidence_in_session(self._memory.index, said.subjects[0], said.session)
        endings = [_ending(event) for event in self._runs_of_fix(said)]
        if "worked" in endings or last.get("worked", 0) > said.at:
            return "worked"
        if "failed" in endings or last.get("fix_failed", 0) > said.at:
            return "failed"
        return "ran" if endings else ""

    def _runs_of_fix(self, said: Said) -> list[Event]:
        """Later commands that hold every call of the fix, whatever else is on their line."""
        calls = Command(said.fix, "").calls if said.fix else []
        if not calls:
            return []
        wanted, programs = set(map(source_text, calls)), [call.program for call in calls]
        return [
            event
            for event in self._events_after(said)
            if event.kind == "finished"
            and all(program in event.text for program in programs)
            and wanted <= set(map(source_text, Command(event.text, "").calls))
        ]

    def _events_after(self, said: Said) -> list[Event]:
        if self._journal is None:
            records = journal.read(self._memory.project, self._id)
            self._journal = [Event.from_record(record) for record in records]
        return [event for event in self._journal if event.at > said.at]


def _ending(event: Event) -> Outcome:
    ending = Command(event.text, event.cwd), event.exit_code, event.output
    if event.status:
        return "ran"
    return "worked" if has_succeeded(*ending) else "failed" if has_failed(*ending) else "ran"
