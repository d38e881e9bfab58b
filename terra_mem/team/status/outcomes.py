"""What came of each thing that memory said. Where the records do not show it, that is said too."""

import time
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from terra_mem.commands.command import Command
from terra_mem.commands.errors.outcome import has_failed, has_succeeded
from terra_mem.commands.invocation import source_text
from terra_mem.memory import queries
from terra_mem.memory.memory import Memory
from terra_mem.store import activity, journal
from terra_mem.store.activity import Said
from terra_mem.store.events import ACTS, Event
from terra_mem.store.project import checksum

# After so long, a session that has not sent a paused act again is not about to.
SECONDS_TO_HEED = 3600
STOPS = ("blocked", "asked", "paused", "check_failed")
GOOD_OUTCOMES = ("heeded", "worked", "passed")

Outcome = Literal[
    "",  # nothing more is known
    "allowed",  # a person lifted the block
    "heeded",
    "overridden",
    "open",  # too early to tell
    "worked",
    "failed",
    "ran",  # the fix was run, and nothing shows how that ended
    "passed",
]


class Happening(NamedTuple):
    said: Said
    outcome: Outcome = ""


def happenings(memory: Memory, since: float) -> list[Happening]:
    """Oldest first."""
    by_session: dict[str, list[Said]] = defaultdict(list)
    for said in activity.read(memory.project, since):
        by_session[said.session].append(said)
    is_complete = activity.is_complete(memory.project, since)
    sessions = (_Session(memory, all_said, is_complete) for all_said in by_session.values())
    found = [happening for session in sessions for happening in session.happenings()]
    return sorted(found, key=lambda happening: happening.said.at)


def overridden_stops(all_said: list[Said]) -> set[Said]:
    """Those whose act went ahead when the same session next sent it. Give them oldest first."""
    waiting: dict[tuple[str, str], list[Said]] = {}
    overridden: set[Said] = set()
    for said in all_said:
        act = said.session, said.act_id
        if said.kind in STOPS:
            waiting[act] = [*(stop for stop in waiting.get(act, ()) if stop.at == said.at), said]
        elif said.kind == "let_through":
            overridden.update(waiting.pop(act, ()))
        elif said.kind == "warned" and act in waiting:  # a draft that is overridden comes to warn
            overridden.update(stop for stop in waiting[act] if stop.subjects == said.subjects)
    return overridden


class _Session:
    """One session's replies, held against what it did afterwards."""

    def __init__(self, memory: Memory, all_said: list[Said], is_complete: bool) -> None:
        self._memory, self._all_said, self._is_complete = memory, all_said, is_complete
        self._overridden = overridden_stops(all_said)

    def happenings(self) -> Iterator[Happening]:
        for said in self._all_said:
            if said.kind not in ("let_through", "check_passed") and self._was_delivered(said):
                yield Happening(said, self._outcome(said))

    def _was_delivered(self, said: Said) -> bool:
        """What was held is heard only if the session goes on."""
        kinds = ("prompt", *ACTS)
        return not said.is_held or any(self._came_after(said, "kind", kind) for kind in kinds)

    def _outcome(self, said: Said) -> Outcome:
        if said in self._overridden:
            return "allowed" if said.kind in ("blocked", "asked") else "overridden"
        if said.kind == "asked":
            return "allowed" if self._came_after(said, "call", said.call) else ""
        if said.kind == "paused":
            return self._of_pause(said)
        if said.kind == "check_failed":
            passes = (s for s in self._all_said if s.kind == "check_passed" and s.at > said.at)
            return "passed" if any(set(said.subjects) <= set(s.subjects) for s in passes) else ""
        return self._of_remedy(said) if said.kind == "remedy" else ""

    def _of_pause(self, said: Said) -> Outcome:
        if not self._is_complete:  # its override may be what is missing
            return "open"
        if self._came_after(said, "command", said.act_id):
            # Nothing stood in its way: what the rule asked for was done, or the rule was dropped.
            return "heeded" if all(map(self._still_holds, said.subjects)) else "overridden"
        # A later prompt settles nothing: it may be the very "go ahead".
        moved_on = any(self._came_after(said, "kind", k) for k in ("finished", "edited", "ended"))
        return "heeded" if moved_on or said.at < time.time() - SECONDS_TO_HEED else "open"

    def _still_holds(self, subject: str) -> bool:
        card = self._memory.index.get(subject)
        return card.state == "active" if card else "." in subject  # as the guard's rules have

    def _of_remedy(self, said: Said) -> Outcome:
        """The journal shows the command that was spelled out; evidence, the fix in any form."""
        card_id = next(iter(said.subjects), "")
        last = queries.last_evidence_in_session(self._memory.index, card_id, said.session)
        if last.get("worked", 0) > said.at:
            return "worked"
        endings = set(map(_ending, self._runs_of_fix(said)))
        if "worked" in endings:
            return "worked"
        if "failed" in endings or last.get("fix_failed", 0) > said.at:
            return "failed"
        return "ran" if endings else ""

    def _runs_of_fix(self, said: Said) -> list[Event]:
        """Later commands that hold every call of the fix, whatever else is on their line."""
        wanted = _calls_of(said.fix)
        if not wanted:
            return []
        longest = max(wanted, key=len)  # looking for it first spares the parser
        return [
            event
            for event in self._journal
            if event.at > said.at
            and longest in event.text
            and event.kind == "finished"
            and wanted <= _calls_of(event.text)
        ]

    def _came_after(self, said: Said, what: str, value: str) -> bool:
        return self._last_times.get((what, value), 0) > said.at

    @cached_property
    def _last_times(self) -> dict[tuple[str, str], float]:
        """When the journal last has each kind of event, each command and each call of a host."""
        times = {}
        for event in sorted(self._journal, key=lambda event: event.at):
            times["kind", event.kind] = times["call", checksum(event.call_id)] = event.at
            if event.kind == "finished":
                times["command", event.text_key] = event.at
        return times

    @cached_property
    def _journal(self) -> list[Event]:
        records = journal.read(self._memory.project, self._all_said[0].session)
        return [Event.from_record(record) for record in records]


def _calls_of(text: str) -> set[str]:
    """As they were written, since their quoting may be the whole of a fix."""
    return {source_text(call) for call in Command(text, "").calls if not call.via}


def _ending(event: Event) -> Outcome:
    if event.status:  # interrupted, or still running
        return "ran"
    ending = Command(event.text, event.cwd), event.exit_code, event.output
    return "worked" if has_succeeded(*ending) else "failed" if has_failed(*ending) else "ran"
