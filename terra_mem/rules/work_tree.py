"""What git says about a project's files. Each question is asked once, and only when needed."""

import os
import re
from collections.abc import Iterable
from functools import cached_property

from terra_mem.commands.git_root import find_git_root
from terra_mem.errors import Refused
from terra_mem.store.git import git
from terra_mem.store.git_head import current_branch
from terra_mem.store.project import git_dirs

GIT_SECONDS = 3


class WorkTree:
    """Paths are relative to `root`. Outside git there are none. `Refused` means that git failed."""

    def __init__(self, root: str, seconds: float = GIT_SECONDS) -> None:
        self.root, self.top, self._seconds = root, find_git_root(root), seconds
        self._prefix = os.path.join(root, "").removeprefix(os.path.join(self.top or root, ""))

    def name(self, path: str) -> str | None:
        """None outside the project. A folder keeps its closing slash, and the root is a dot."""
        if path.rstrip("/") == self.root:
            return "."
        inside = os.path.join(self.root, "")
        return path.removeprefix(inside) if path.startswith(inside) else None

    def at(self, folder: str) -> "WorkTree | None":
        """The project as git sees it from a folder: None in another repository."""
        top = find_git_root(folder)
        if top == self.top:
            return self if top or self.name(folder) else None
        if top and self.top and git_dirs(top)[1] == git_dirs(self.top)[1]:  # a linked worktree
            return WorkTree(os.path.normpath(os.path.join(top, self._prefix)))
        return None

    def holding(self, path: str) -> "WorkTree":
        """A session may change files in a worktree of the clone in which it began."""
        top = find_git_root(os.path.dirname(path))
        return (top and top != self.top and self.at(top)) or self

    @cached_property
    def status(self) -> dict[str, str]:
        """The two letters of `git status` for each file that differs from HEAD."""
        asked = ("--porcelain", "-z", "--untracked-files=all", "--no-renames")
        entries = self._ask("status", *asked, "--ignore-submodules=dirty", "--", ".").split("\0")
        found: dict[str, str] = {}
        for entry in filter(None, entries):  # after `git rm --cached` a file is listed twice
            found.setdefault(entry[3:].removeprefix(self._prefix), entry[:2])
        return found

    @cached_property
    def indexed(self) -> dict[str, str]:
        """The mode and blob id of each file in git's index."""
        entries = (line.partition("\t") for line in self._ask("ls-files", "-sz").split("\0")[:-1])
        return {name: entry[:-2] for entry, _, name in entries}

    @cached_property
    def branch(self) -> str:
        """Empty when HEAD is detached."""
        return current_branch(self.root)

    @cached_property
    def branches(self) -> list[str]:
        return self._ask("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()

    def commits_since(self, moment: float) -> list[dict[str, str]]:
        """The commits made here from that second on, oldest first: each file with its letter.

        A pull or a checkout makes none.
        """
        log = self.git_file("logs/HEAD")
        if not self.top or (os.path.exists(log) and os.path.getmtime(log) < moment - 1):
            return []
        reflog = ("log", "--walk-reflogs", "--grep-reflog=^commit", f"--since=@{int(moment)} +0000")
        shown = ("--format=%x01", "--name-status", "--no-renames", "--no-show-signature", "-z")
        # It fails where there is no commit yet.
        listing = git(self.root, *reflog, *shown, "--relative", timeout=self._seconds).stdout
        commits = (re.findall("([A-Z])\0([^\0]+)\0", part) for part in listing.split("\x01")[:0:-1])
        return [{name: letter for letter, name in files} for files in commits]

    def ignored(self, names: Iterable[str]) -> list[str]:
        if not (asked := "".join(f"{name}\0" for name in names)):
            return []
        done = git(self.root, "check-ignore", "-z", "--stdin", stdin=asked, timeout=self._seconds)
        return done.stdout.split("\0")[:-1]

    def git_file(self, name: str) -> str:
        return os.path.join(git_dirs(self.top)[0], name) if self.top else ""

    def _ask(self, *args: str) -> str:
        if not self.top:
            return ""
        done = git(self.root, *args, timeout=self._seconds)
        if done.returncode:
            raise Refused(f"`git {args[0]}` failed: {done.stderr.strip()}")
        return done.stdout
