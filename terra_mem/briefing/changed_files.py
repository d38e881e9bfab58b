"""Which files some past turns changed. It is worked out at the next start, to keep turns cheap."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from terra_mem.briefing.turns import RecentTurns, Turn
from terra_mem.commands.command import Command
from terra_mem.errors import Refused
from terra_mem.rules.command_acts import CommandLine, project_names
from terra_mem.rules.work_tree import WorkTree
from terra_mem.store.events import Event
from terra_mem.store.project import TEAM_FOLDER
from terra_mem.store.rule_keys import possible_moments
from terra_mem.text.words import command_words

MAX_PARSED = 40  # of a turn's commands that may write; git knows of the others
GIT_SECONDS = 1  # a session is waiting to start
_FILE_CLOCK_LAG = 0.005
_HOOK_LAG = 2  # from a command's end to its event


class ChangedFiles:
    """File tools and plain shell writes name their files.

    A script names none. It is taken to have changed those that git shows as changed, and that were
    last written while one of the turn's commands ran.
    """

    def __init__(self, root: str, recent: RecentTurns) -> None:
        self._tree, self._recent = WorkTree(root, GIT_SECONDS), recent
        self._written: dict[str, dict[str, float]] = {}  # by session
        self._found: dict[Turn, list[str]] = {}

    def of(self, turn: Turn) -> list[str]:
        """Those of file tools first, then those of the shell."""
        if turn not in self._found:
            acts = self._recent.acts(turn)
            names = [
                *_edited(acts),
                *self._named_by_commands(turn, acts),
                *self._by_scripts(turn, acts),
            ]
            self._found[turn] = list(dict.fromkeys(names))
        return self._found[turn]

    def _named_by_commands(self, turn: Turn, acts: list[Event]) -> list[str]:
        writing = [a for a in acts if not a.exit_code and {"edit", "delete"} & moments_of(a)]
        names = []
        for act in writing[-MAX_PARSED:]:
            line = CommandLine(Command(act.text, act.cwd), self._tree, live=False)
            for effect in (effect for call in line.calls for effect in line.effects(call)):
                names += project_names(effect.path, self._tree, follow=False)[:1]
        # A scratch file that is gone again, or a log that git ignores, is no part of the work.
        return [name for name in names if name in self._known_to_git(turn) or self._is_kept(name)]

    def _is_kept(self, name: str) -> bool:
        is_there = os.path.isfile(os.path.join(self._tree.root, name))
        return is_there and (not self._tree.top or name in self._tracked)

    def _by_scripts(self, turn: Turn, acts: list[Event]) -> list[str]:
        starts = [turn.began, *(act.at for act in acts)]
        spans = [
            (max(start, act.at - act.seconds - _HOOK_LAG) if act.seconds else start, act.at)
            for start, act in zip(starts, acts, strict=False)
            if act.kind == "finished" and start
        ]
        names = [
            name
            for name, written in (self._known_to_git(turn).items() if spans else ())
            if any(start - _FILE_CLOCK_LAG < written <= end for start, end in spans)
            and not name.startswith(TEAM_FOLDER + "/")
        ]
        others = set(self._edited_meanwhile(turn)) if names else set()
        return [name for name in names if name not in others]

    def _edited_meanwhile(self, turn: Turn) -> Iterator[str]:
        """By the file tools of other sessions in this worktree."""
        for turns in self._recent.by_session.values():
            for other in turns if turns[0].session != turn.session else ():
                ended = other.last_at if other.has_ended else other.until
                if other.place == turn.place and other.began < turn.last_at and ended > turn.began:
                    yield from _edited(self._recent.acts(other))

    def _known_to_git(self, turn: Turn) -> dict[str, float]:
        """The files that are dirty, or were committed since its session began, with their times."""
        if turn.session not in self._written:
            first = self._recent.by_session[turn.session][0]
            commits = self._tree.commits_since(first.began or first.last_at)
            names = [*self._dirty, *(name for files in commits for name in files)]
            paths = {name: os.path.join(self._tree.root, name) for name in names}
            self._written[turn.session] = {name: _written_at(p) for name, p in paths.items()}
        return self._written[turn.session]

    @cached_property
    def _dirty(self) -> dict[str, str]:
        with suppress(Refused):  # git is missing or slow
            return self._tree.status
        return {}

    @cached_property
    def _tracked(self) -> dict[str, str]:
        with suppress(Refused):
            return self._tree.indexed
        return {}


def moments_of(act: Event) -> set[str]:
    """What a command may have done, by its words alone."""
    if act.kind != "finished":
        return set()
    return possible_moments(act.text, frozenset(command_words(act.text)))


def _edited(acts: list[Event]) -> list[str]:
    names = (name for act in acts if act.kind == "edited" for name in act.text.splitlines())
    return [name for name in names if not os.path.isabs(name)]


def _written_at(path: str) -> float:
    """Not the time of modification, which `mv` and `cp -p` carry over."""
    try:
        return os.lstat(path).st_ctime
    except OSError:
        return 0
