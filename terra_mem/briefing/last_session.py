"""Where work on this branch stood: the last real session's request, files and closing words."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from terra_mem.briefing import requests
from terra_mem.briefing.changed_files import ChangedFiles, moments_of
from terra_mem.briefing.turns import RecentTurns, Turn
from terra_mem.memory import continuity
from terra_mem.memory.chronology import written_at
from terra_mem.memory.memory import Memory
from terra_mem.store.activity import DAY
from terra_mem.store.events import Event
from terra_mem.store.turn_log import gist

KEPT_DAYS = 14
MAX_SITTINGS = 30  # looked at, to find one with real work
MAX_LATER_REQUESTS = 2
MAX_TURNS_WITH_FILES = 40
DISCUSSION_PROMPTS = 3
_START_SECONDS = 60
_SAME_CALL_SECONDS = 5


class LastSession(NamedTuple):
    session: str
    at: float
    branch: str
    request: str = ""
    later_requests: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    summary: str = ""  # the agent's own, from `mem_session`
    summary_card: str = ""
    closing_words: str = ""
    unfinished: bool = False  # no end of its last turn was heard of
    alongside: str = ""  # the request of another session that ran at the same time


def last_session(memory: Memory, start: Event) -> LastSession | None:
    """What a session that is starting should know of earlier work, if anything."""
    if start.agent or start.source == "resume":
        return None
    history = _History(memory, start)
    if start.source == "compact":
        return history.own_summary()
    # Some hosts call a resumed session new, and some report the first prompt before the start.
    own = history.recent.by_session.get(start.session, []) if start.source == "startup" else []
    is_resumed = any(turn.has_ended or turn.began < start.at - _START_SECONDS for turn in own)
    return None if is_resumed else history.last_work()


class _History:
    def __init__(self, memory: Memory, start: Event) -> None:
        self._memory, self._start = memory, start
        since = start.at - KEPT_DAYS * DAY
        self.recent = RecentTurns(memory, since)
        self._files = ChangedFiles(memory.project.root, self.recent)

    def own_summary(self) -> LastSession | None:
        """A host hands a compacted session its own text, but not what the agent left with us."""
        turns = self.recent.by_session.get(self._start.session, [])
        summary, card = self._summary(turns)
        if not summary:
            return None
        last = turns[-1]
        return LastSession(last.session, last.last_at, "", summary=summary, summary_card=card)

    def last_work(self) -> LastSession | None:
        """Only where there was no real work is a question worth telling."""
        sitting = next(self._work_before(float("inf")), None)
        sitting = sitting or next(filter(self._requests, self._sittings), None)
        if not sitting:
            return None
        turns = self._with_what_it_took_up(sitting)
        asked = self._requests(turns) or [t.prompt for t in turns if t.prompt and self._files.of(t)]
        first = next((text for text in asked if not requests.is_question(text)), "")
        first = first or next(iter(asked), "")
        later = asked[asked.index(first) + 1 :] if asked else []
        changing = turns[-MAX_TURNS_WITH_FILES:][::-1]
        # The answer to "thanks" says nothing of the work.
        telling = [turn for turn in sitting if self._is_telling(turn)] or sitting
        return LastSession(
            sitting[-1].session,
            sitting[-1].last_at,
            self.recent.here[1],
            first,
            tuple([text for text in later if not requests.is_question(text)][-MAX_LATER_REQUESTS:]),
            tuple(dict.fromkeys(name for turn in changing for name in self._files.of(turn))),
            *self._summary(sitting),
            next((turn.closing_words for turn in reversed(telling) if turn.closing_words), ""),
            not telling[-1].has_ended,
            self._request_alongside(turns),
        )

    @cached_property
    def _sittings(self) -> list[list[Turn]]:
        start = self._start
        # A briefing may come late, after the session's own first prompt.
        own = "" if start.source == "clear" else start.session
        return [run for run in self.recent.sittings_here() if run[0].session != own][:MAX_SITTINGS]

    def _work_before(self, moment: float) -> Iterator[list[Turn]]:
        return (run for run in self._sittings if run[-1].last_at < moment and self._is_work(run))

    def _is_work(self, sitting: list[Turn]) -> bool:
        asked = self._requests(sitting)
        return (
            len(asked) >= DISCUSSION_PROMPTS
            or any(map(requests.is_task, asked))
            or any(turn.checkpoint or self._has_changed_something(turn) for turn in sitting)
        )

    def _has_changed_something(self, turn: Turn) -> bool:
        acts = self.recent.acts(turn)
        has_committed = any({"commit", "push"} & moments_of(act) for act in acts)
        return has_committed or bool(self._files.of(turn))

    def _is_telling(self, turn: Turn) -> bool:
        """Whether it moved the work on, as against thanks, an aside or a command of the host's."""
        is_request = self._requests([turn]) and not requests.is_question(turn.prompt)
        return bool(is_request) or self._has_changed_something(turn)

    def _requests(self, turns: list[Turn]) -> list[str]:
        """The prompts that say something, each once. The branch's name says nothing new."""
        prompts, branch = (turn.prompt for turn in turns), self.recent.here[1]
        telling = (
            prompt
            for prompt in prompts
            if requests.says_something(prompt.replace(f" {branch}", " ") if branch else prompt)
        )
        return list(dict.fromkeys(telling))

    def _with_what_it_took_up(self, turns: list[Turn]) -> list[Turn]:
        """After "carry on" or "commit that", the request is that of the work before."""
        sitting = turns
        while self._takes_up_work(sitting):
            first = sitting[0]
            sitting = next(self._work_before(first.began), self.recent.sitting_before(first))
            turns = sitting + turns
        return turns

    def _takes_up_work(self, sitting: list[Turn]) -> bool:
        prompts = [turn.prompt for turn in sitting if turn.prompt]
        typed = [prompt for prompt in prompts if not requests.is_host_command(prompt)]
        for prompt in typed:
            if requests.takes_up_work(prompt):
                return True
            if prompt in self._requests(sitting):
                return False
        return bool(typed)

    def _request_alongside(self, turns: list[Turn]) -> str:
        last = turns[-1]
        began = next(turn.began for turn in turns if turn.session == last.session)
        for other in self._sittings:
            overlaps = began and other[-1].last_at > began and other[0] not in turns
            if overlaps and other[0].session != last.session and self._is_work(other):
                return next(iter(self._requests(other)), "")
        return ""

    def _summary(self, turns: list[Turn]) -> tuple[str, str]:
        """The last thing that the agent left for the next session, and its card if it has one."""
        note = next((turn.checkpoint for turn in reversed(turns) if turn.checkpoint), None)
        if note is None:
            return "", ""
        card = continuity.summary_of(self._memory, note.session)
        if not card:
            return note.text, ""
        summary = gist(card.body or card.title)
        is_newer = note.at - written_at(card) > _SAME_CALL_SECONDS and note.text not in summary
        return (f"{summary} Then: {note.text}" if is_newer else summary), card.id
