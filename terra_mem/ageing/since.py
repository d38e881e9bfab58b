"""Which commits came after a card was written, last edited or confirmed."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from terra_mem.ageing.history import MAX_DEPTH, MOVED_FROM, History
from terra_mem.commands.git_root import self_and_parents
from terra_mem.errors import Refused
from terra_mem.store.cards import Card
from terra_mem.store.git_head import head_at, may_have_moved, stored_at
from terra_mem.text.dates import parse_timestamp

# Work that is committed ahead of a card, this soon after its writing, is what the card tells of.
SAME_WORK_SECONDS = 3600
AT_ONCE_SECONDS = 0.1  # the files that one patch or checkout writes come in any order


class Since(NamedTuple):
    history: History
    base: int  # the commit that holds the card, or that was checked out when it was written
    beside: set[int]  # with those before `base`, the commits that it had not seen
    written: float
    is_committed: bool
    saved: float = 0  # of a committed card: when its file was written in this clone

    @property
    def reach(self) -> int:
        """How many of the newest commits there are to look at."""
        commits, reach = self.history.commits, max([self.base, *(n + 1 for n in self.beside)])
        earliest = int(min(self.written, self.saved or self.written))
        while reach < len(commits) and commits[reach].committed >= earliest:
            reach += 1
        return reach

    def includes(self, number: int, path: str) -> bool:
        """Whether what a commit did to a file is news to the card."""
        commit = self.history.commits[number]
        is_unseen = number < self.base or number in self.beside
        if self.is_committed:
            return is_unseen or self._came_under_it(number) or self._followed_saving(number, path)
        # An old commit that was pulled is news. One that was only rebased is not.
        second = int(self.written)
        arrived = commit.authored >= second or (is_unseen and commit.committed < second)
        if commit.committed == second:  # its file tells which was first within that second
            arrived = arrived and not 0 < stored_at(self.history.root, commit.hash) <= self.written
        return arrived and _changed_at(os.path.join(self.history.root, path)) > self.written

    def commits_of(self, path: str) -> Iterator[int]:
        """Those that changed a file, the newest first."""
        return (n for n in self.history.touching.get(path, ()) if self.includes(n, path))

    def has_changed(self, path: str) -> bool:
        return next(self.commits_of(path), None) is not None

    def _came_under_it(self, number: int) -> bool:
        """By a rebase, or as the card was committed late. Later than that, a clock was wrong."""
        commit, own = self.history.commits[number], self.history.commits[self.base]
        return number != self.base and self.written < commit.authored <= own.committed

    def _followed_saving(self, number: int, path: str) -> bool:
        """Whether a file was changed after the card was saved, though committed no later."""
        root, commit = self.history.root, self.history.commits[number]
        return self.saved < _changed_at(os.path.join(root, path)) <= stored_at(root, commit.hash)


def since_ever(history: History) -> Since:
    """For a card that is held to every commit that has been read."""
    if not history.commits:
        history.deepen()
    return Since(history, len(history.commits), set(), history.commits[0].committed, True)


def since_written(history: History, card: Card) -> Since | None:
    """None if nothing has been committed since.

    A committed card goes by its place in the history, as a clone's file times say nothing. Any
    other goes by the clock.
    """
    path = card.path.removeprefix(history.root + os.sep)
    stated = _stated_time(card)
    if not (blob := history.blobs.get(path)):
        return _by_clock(history, card, stated)
    if not _is_unchanged(card.path, blob):
        return _by_clock(history, card, 0)
    while not (edits := list(_edits_of(history, path))):
        if history.deepen():
            continue
        if len(history.commits) < MAX_DEPTH:  # it came with a merge, whose files are not listed
            return _by_clock(history, card, stated)
        return since_ever(history)
    written = history.commits[edits[0]].authored
    if stated and not (edits[1:] and history.commits[edits[1]].committed >= stated):
        written = min(written, int(stated) + SAME_WORK_SECONDS)
    depth = len(history.commits)
    _deepen_to(history, written + 1)
    base = edits[0] if depth == len(history.commits) else next(_edits_of(history, path))
    saved = _saved_at(card, stated) or _changed_at(card.path) + AT_ONCE_SECONDS
    return Since(history, base, history.beside(base), written, True, saved)


def is_new(history: History, card: Card) -> bool:
    """Whether it was written since HEAD last moved, and is not in it."""
    if may_have_moved(history.root, _written_at(card, _stated_time(card))):
        return False
    return card.path.removeprefix(history.root + os.sep) not in history.blobs


def _by_clock(history: History, card: Card, stated: float) -> Since | None:
    written = _written_at(card, stated)
    if not may_have_moved(history.root, written):
        return None
    _deepen_to(history, int(written))
    base = history.numbers.get(head_at(history.root, written))
    return Since(
        history, base or 0, set() if base is None else history.beside(base), written, False
    )


def _written_at(card: Card, stated: float) -> float:
    return _saved_at(card, stated) or stated or _changed_at(card.path)


def _saved_at(card: Card, stated: float) -> float:
    """The file's own time, which is finer than the second that it states; 0 if the two disagree."""
    modified = _changed_at(card.path)
    return modified if 0 <= modified - stated < 2 else 0


def _deepen_to(history: History, moment: float) -> None:
    while (not history.commits or history.commits[-1].committed >= moment) and history.deepen():
        pass


def _edits_of(history: History, path: str) -> Iterator[int]:
    """The commits that wrote a card, the newest first. To move it is not to write it."""
    pending = list(history.touching.get(path, ()))
    while pending:
        number = pending.pop(0)
        status = history.commits[number].files[path]
        if status[0] == MOVED_FROM:
            path = status[1:]
            pending = [older for older in history.touching[path] if older > number]
        else:
            yield number


def _stated_time(card: Card) -> float:
    """When it says that it was written or last confirmed; 0 if it does not."""
    entries = [card.meta.get("generated", {}), *card.meta.get("verified", ())]
    times = [0.0]
    for text in filter(None, [card.text("timestamp"), *(entry.get("at") for entry in entries)]):
        with suppress(Refused):
            times.append(parse_timestamp(str(text)))
    return max(times)


def _is_unchanged(path: str, blob: str) -> bool:
    """Whether a file is as it was committed, but for the line endings that git may convert."""
    import hashlib

    try:
        with open(path, "rb", buffering=0) as file:
            data = file.read()
    except OSError:
        return False
    digest = hashlib.sha1 if len(blob) == 40 else hashlib.sha256
    forms = {data, data.replace(b"\r\n", b"\n")}
    return any(digest(b"blob %d\0%s" % (len(form), form)).hexdigest() == blob for form in forms)


def _changed_at(path: str) -> float:
    """Of a file that is missing, when its nearest folder last lost or gained one."""
    for place in self_and_parents(path):
        with suppress(OSError, ValueError):
            return os.lstat(place).st_mtime
    return 0
