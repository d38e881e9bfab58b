"""The recent turns of a clone's sessions, put together from the turn log and the journal."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from terra_mem.memory import continuity
from terra_mem.memory.chronology import written_at
from terra_mem.memory.memory import Memory
from terra_mem.store import turn_log
from terra_mem.store.events import Event
from terra_mem.store.git_head import current_branch, recent_switches
from terra_mem.store.turn_log import TurnNote

BREAK_SECONDS = 8 * 3600  # after this long, a session that is resumed may be about anything
_LONGEST_TURN_SECONDS = 3600


class Turn:
    """A prompt and what came of it. It belongs to the branch on which it ended."""

    def __init__(self, note: TurnNote) -> None:
        self.session = note.session
        self.began = self.last_at = note.at
        self.until = math.inf  # when the session's next turn began
        self.place = note.worktree, note.branch
        self.prompt = note.text if note.kind == "prompt" else ""
        self.has_ended = note.kind != "prompt"
        self.closing_words = ""
        self.checkpoint: TurnNote | None = None
        if note.kind == "closing":  # no prompt was heard of, so all that went before counts
            self.began = 0

    def add(self, note: TurnNote) -> None:
        self.last_at, self.place = note.at, (note.worktree, note.branch)
        if note.kind == "closing":
            self.has_ended = True
            self.closing_words = note.text or self.closing_words
        elif note.kind == "checkpoint":
            self.checkpoint = note


class RecentTurns:
    def __init__(self, memory: Memory, since: float) -> None:
        self._memory, self._since = memory, since
        self._acts: dict[str, list[Event]] = {}
        self.here = memory.project.worktree, current_branch(memory.project.root)
        self.by_session: dict[str, list[Turn]] = {}
        for note in self._notes():
            self._turn_for(note).add(note)

    def acts(self, turn: Turn) -> list[Event]:
        """Its commands and edits, with those of its subagents."""
        if turn.session not in self._acts:
            self._acts[turn.session] = continuity.recent_acts(self._memory.project, turn.session)
        acts = self._acts[turn.session]
        first, end = (bisect_left(acts, at, key=lambda a: a.at) for at in (turn.began, turn.until))
        return acts[first:end]

    def sittings_here(self) -> list[list[Turn]]:
        """Each unbroken run of one session's turns on this branch, the last active first."""
        found = []
        for turns in self.by_session.values():
            if not turns[-1].has_ended:
                self._follow_unfinished(turns[-1])
            found += [run for run in _sittings(turns) if run[0].place == self.here]
        return sorted(found, key=lambda run: -run[-1].last_at)

    def sitting_before(self, turn: Turn) -> list[Turn]:
        """What its session did just before, on whichever branch."""
        earlier = [other for other in self.by_session[turn.session] if other.began < turn.began]
        return list(_sittings(earlier))[-1] if earlier else []

    def _notes(self) -> list[TurnNote]:
        notes = turn_log.read(self._memory.project, self._since)
        noted = {note.session for note in notes if note.kind == "checkpoint"}
        # A summary that was imported, or saved by an earlier release, names no branch.
        for session, card in continuity.newest_summaries(self._memory).items():
            if session not in noted and (at := written_at(card)) > self._since:
                notes.append(TurnNote("checkpoint", session, at, *self.here, card.title))
        return sorted(notes, key=lambda note: note.at)

    def _turn_for(self, note: TurnNote) -> Turn:
        turns = self.by_session.get(note.session, [])
        if turns and note.kind != "prompt":
            return turns[-1]
        if note.kind == "checkpoint" and (running := self._running_at(note)):
            return running  # the agent did not know its host's id for the session
        if turns:
            turns[-1].until = note.at
        self.by_session[note.session] = [*turns, turn := Turn(note)]
        return turn

    def _running_at(self, note: TurnNote) -> Turn | None:
        running = (
            turn
            for *_, turn in self.by_session.values()
            if not turn.has_ended
            and turn.place[0] == note.worktree
            and note.at - turn.last_at < _LONGEST_TURN_SECONDS
        )
        return max(running, key=lambda turn: turn.last_at, default=None)

    def _follow_unfinished(self, turn: Turn) -> None:
        """No note says how far a killed turn got, or whether it had switched branch by then."""
        if turn.place[0] != self.here[0]:
            return
        later = [(at, name) for at, name in self._switches if at >= int(turn.last_at)]
        if self.here[1] not in (turn.place[1], *(name for _, name in later)):
            return
        acts = self.acts(turn)
        turn.last_at = max([turn.last_at, *(act.at for act in acts)])
        commands = [act.text for act in acts if act.kind == "finished"]
        for at, name in later:
            if at <= turn.last_at and any(name in command for command in commands):
                turn.place = self.here[0], name

    @cached_property
    def _switches(self) -> list[tuple[int, str]]:
        return recent_switches(self._memory.project.root)


def _sittings(turns: list[Turn]) -> Iterator[list[Turn]]:
    run: list[Turn] = []
    for turn in turns:
        if run and (turn.place != run[-1].place or turn.began - run[-1].last_at > BREAK_SECONDS):
            yield run
            run = []
        run.append(turn)
    yield run
