"""The commits that lead to HEAD and the files that each changed, read only as far as needed."""

import heapq
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory
from terra_mem.store.project import TEAM_FOLDER

_MAX_KEPT_PATHS = 20
FIRST_DEPTH, MAX_DEPTH = 200, 50_000  # commits
# What a commit did to a file. A file that moved unchanged has its other name after the letter.
ADDED, DELETED, MOVED_TO, MOVED_FROM = "A", "D", ">", "<"


class OutOfTime(Refused):
    """Git could not answer in the time that there was."""


class Commit(NamedTuple):
    hash: str
    short_hash: str
    parents: list[str]
    authored: int  # a rebase keeps this time, and not the next
    committed: int
    subject: str
    files: dict[str, str]


class PathList:
    """Many paths, searched as one text."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._text = "\0".join(["", *paths, ""])
        self._found: dict[str, list[str]] = {}  # the cards about one file all ask for it

    def containing(self, piece: str) -> Iterable[str]:
        if piece not in self._found:
            self._found[piece] = list(islice(self._search(piece), _MAX_KEPT_PATHS + 1))
        found = self._found[piece]
        return found if len(found) <= _MAX_KEPT_PATHS else self._search(piece)

    def _search(self, piece: str) -> Iterator[str]:
        text, end = self._text, 1
        while end < len(text) and (found := text.find(piece, end)) >= 0:
            start, end = text.rfind("\0", 0, found + 1) + 1, text.find("\0", found + 1) + 1
            if end:
                yield text[start : end - 1]
            else:
                return


class History:
    """For one HEAD. Commits are numbered from the newest, and paths start at the project's root.

    `Refused` means that git failed.
    """

    def __init__(self, memory: Memory, stamp: str) -> None:
        self.index, self.root, self.stamp = memory.index, memory.project.root, stamp
        self.deadline = self.waited = 0.0
        self.commits: list[Commit] = []
        self.numbers: dict[str, int] = {}  # by hash
        self.touching: dict[str, list[int]] = {}  # by path, the newest first
        self.touched = PathList(())  # the last changed first; none of the memory's own
        self._depth = 0
        self._narrows: set[int] = set()  # commits of which all later ones are ancestors

    def git(self, *args: str, stdin: str = "", may_find_nothing: bool = False) -> str:
        from terra_mem.store.git import git  # loads `subprocess`, and most answers are cached

        if (left := self.deadline - time.monotonic()) > 0:
            # A partial clone would fetch what it lacks.
            offline = ("-c", "protocol.allow=never", "-c", "core.quotePath=false")
            done = git(self.root, *offline, *args, stdin=stdin, timeout=left)
            self.waited += left - (self.deadline - time.monotonic())
            if done.returncode in (0, int(may_find_nothing)):
                return done.stdout
            if time.monotonic() < self.deadline:
                raise Refused(f"`git {args[0]}` failed: {done.stderr.strip()}")
        raise OutOfTime(f"`git {args[0]}` took too long")

    @cached_property
    def blobs(self) -> dict[str, str]:
        """The files of HEAD. Only the memory's own have their blob's id."""

        def read() -> dict[str, str]:
            lines = self.git("ls-tree", "-rz", "HEAD").split("\0")[:-1]
            entries = (line.partition("\t") for line in lines)
            return {path: entry.split()[2] * is_memory(path) for entry, _, path in entries}

        blobs: dict[str, str] = self.index.derived("history/files", self.stamp, read)
        return blobs

    @cached_property
    def files(self) -> PathList:
        return PathList(path for path in self.blobs if not is_memory(path))

    def deepen(self) -> bool:
        """Take in more commits. False when there are no more to have."""
        if self._depth > len(self.commits) or self._depth >= MAX_DEPTH:
            return False
        [kept] = self.index.kept("history/commits")
        stamp, depth, rows = kept or ("", FIRST_DEPTH, [])
        if stamp != self.stamp or depth <= self._depth:
            depth = min(max(depth, 4 * self._depth), MAX_DEPTH)
            rows = self._read(depth, {row[0]: row[-1] for row in rows if row[2]})
            self.index.keep({"history/commits": (self.stamp, depth, rows)})
        self._depth = depth
        self._take_in([Commit(*row) for row in rows])
        return True

    def beside(self, number: int) -> set[int]:
        """The commits that are numbered after this one, yet are no ancestors of it."""
        wanted, others = {self.commits[number].hash}, set()
        for later in range(number, len(self.commits)):
            if self.commits[later].hash not in wanted:
                others.add(later)
            elif later in self._narrows:
                break
            else:
                wanted.update(self.commits[later].parents)
        return others

    def after(self, number: int) -> frozenset[int]:
        """All the commits that this one had not seen."""
        return frozenset({*range(number), *self.beside(number)})

    def _read(self, depth: int, known: dict[str, dict[str, str]]) -> list[Any]:
        """A commit never changes, so only the files of those that are not `known` are asked for."""
        form = "--format=%H%x00%h%x00%P%x00%at%x00%ct%x00%<(100,trunc)%s"
        lines = self.git("log", f"-{depth}", "--no-show-signature", form, "HEAD", "--").split("\n")
        listed = [fields for line in lines if len(fields := line.split("\0")) == 6]
        new = "".join(f"{fields[0]}\n" for fields in listed if fields[0] not in known)
        asked = ("--stdin", "-r", "-z", "--root", "--relative", "--name-status", "-M100%")
        files = known | _files_by_commit(self.git("diff-tree", *asked, stdin=new) if new else "")
        commits = [
            Commit(
                name,
                short,
                parents.split(),
                int(a or 0),
                int(c or 0),
                subject.strip(),
                files.get(name, {}),
            )
            for name, short, parents, a, c, subject in listed
        ]
        return list(_children_first(commits))

    def _take_in(self, commits: list[Commit]) -> None:
        self.commits, self.touching, self._narrows = commits, {}, set()
        self.numbers = {commit.hash: number for number, commit in enumerate(commits)}
        waiting: set[str] = set()
        for number, commit in enumerate(commits):
            waiting.discard(commit.hash)
            if not waiting:
                self._narrows.add(number)
            waiting.update(commit.parents)
            for path in commit.files:
                self.touching.setdefault(path, []).append(number)
        self.touched = PathList(path for path in self.touching if not is_memory(path))


def is_memory(path: str) -> bool:
    return f"/{TEAM_FOLDER}/" in f"/{path}"


def _files_by_commit(listing: str) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    files: dict[str, str] = {}
    words = iter(listing.split("\0")[:-1])
    for word in words:
        if len(word) > len("R100"):
            files = found[word] = {}
        elif word[0] == "R":
            old, new = next(words), next(words)
            files[old], files[new] = MOVED_TO + new, MOVED_FROM + old
        else:
            files[next(words)] = word
    return found


def _children_first(commits: list[Commit]) -> Iterator[Commit]:
    """Git goes by time, which may tie. Its `--date-order` would read the whole history first."""
    places = {commit.hash: place for place, commit in enumerate(commits)}
    children = Counter(parent for commit in commits for parent in commit.parents)
    ready = [place for place, commit in enumerate(commits) if not children[commit.hash]]
    while ready:
        yield (commit := commits[heapq.heappop(ready)])
        for parent in commit.parents:
            children[parent] -= 1
            if not children[parent] and parent in places:
                heapq.heappush(ready, places[parent])
