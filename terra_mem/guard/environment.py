"""Where a command would run: the project, the home directory, and what git and the disk say."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from terra_mem.commands.git_root import find_git_root
from terra_mem.commands.invocation import Invocation
from terra_mem.guard.rulebook import RuleHit
from terra_mem.guard.session_folders import find_created_folders
from terra_mem.store.git import git
from terra_mem.store.project import Project, is_within

GIT_SECONDS = 3
DEFAULT_BRANCHES = ("main", "master", "trunk")
LONG_LIVED_BRANCHES = ("develop", "development", "dev", "production", "prod", "release", "stable")
_TEMPORARY = ("/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp", "/dev/shm")
_PER_USER_TEMPORARY = ("/var/folders", "/private/var/folders")
_WINDOWS_TEMPORARY = r"(?i)/mnt/\w/(users/[^/]+/appdata/local/|windows/)?te?mp/"
_MAX_DEPTH = 100
_CLOCK_TICK = 0.01  # file times come from a coarser clock than ours
_MAX_DATED = 2000


def is_temporary(path: str) -> bool:
    """Whether it lies inside a temporary folder, which the folder itself does not."""
    own = os.environ.get("TMPDIR", "").rstrip("/")
    folders = (*_TEMPORARY, *_PER_USER_TEMPORARY, *([own] if own.count("/") > 1 else []))
    on_windows = path.startswith("/mnt/") and re.match(_WINDOWS_TEMPORARY, path) is not None
    return on_windows or any(path.startswith(folder + "/") for folder in folders)


def real_path(path: str) -> str:
    """Without links, and spelled as the disk spells it."""
    return as_on_disk(os.path.realpath(path))


def as_on_disk(path: str) -> str:
    """Where the disk ignores letter case, `.Git` is `.git`."""
    folder, name = os.path.split(path)
    if not name or path.count("/") > _MAX_DEPTH:
        return path
    folder = as_on_disk(folder)
    path = os.path.join(folder, name)
    if name != name.swapcase() and os.path.lexists(os.path.join(folder, name.swapcase())):
        with suppress(OSError):
            names = [other for other in os.listdir(folder) if other.lower() == name.lower()]
            if names and name not in names and os.path.lexists(path):
                return os.path.join(folder, names[0])
    return path


class WorkingTree:
    """A git working tree, asked each question at most once. Paths are absolute."""

    def __init__(self, top: str) -> None:
        self.top = top
        self.failed = False  # git gave no answer, so an empty one proves nothing

    def run_git(self, *args: str) -> str | None:
        # A repository's own settings must not make a question run a program.
        done = git(self.top, "-c", "core.fsmonitor=false", *args, timeout=GIT_SECONDS)
        return done.stdout if done.returncode == 0 else None

    @cached_property
    def tracked(self) -> frozenset[str]:
        return frozenset(f"{self.top}/{name}" for name in self._listed("ls-files"))

    @cached_property
    def tracked_folders(self) -> frozenset[str]:
        return parent_folders(self.tracked, self.top)

    @property
    def changed(self) -> list[str]:
        """With changes that are in no commit. A file that is only deleted has none to lose."""
        return [path for state, path in self._status if set(state) & set("MAUT")]

    @property
    def unstaged(self) -> list[str]:
        return [path for state, path in self._status if state[1] in "MT"]

    @property
    def untracked(self) -> list[str]:
        return [path for state, path in self._status if state == "??"]

    @property
    def ignored(self) -> list[str]:
        """A wholly ignored folder stands for what is in it."""
        return [path for state, path in self._status if state == "!!"]

    @cached_property
    def branch(self) -> str:
        return (self.run_git("symbolic-ref", "--quiet", "--short", "HEAD") or "").strip()

    @cached_property
    def default_branches(self) -> set[str]:
        heads = self.run_git("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD")
        return {*DEFAULT_BRANCHES, *((heads or "").split() or self._guessed_default())}

    def _guessed_default(self) -> list[str]:
        """A remote that was added, not cloned, has no HEAD here to name its default branch."""
        local = (
            self.run_git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads") or ""
        ).split()
        asked = self.run_git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes")
        remote = (asked or "").split()
        if not set(DEFAULT_BRANCHES).isdisjoint(local + remote):
            return []
        known = remote or local
        return known if len(known) == 1 else [name for name in known if name in LONG_LIVED_BRANCHES]

    @cached_property
    def _status(self) -> list[tuple[str, str]]:
        lines = self._listed("status", "--porcelain", "--no-renames", "-uall", "--ignored=matching")
        listed = [(line[:2], f"{self.top}/{line[3:].rstrip('/')}") for line in lines]
        return listed + [(" M", path) for path in self._hidden_changes()]

    def _hidden_changes(self) -> list[str]:
        """`git status` passes over files marked assume-unchanged or skip-worktree."""
        listing = self.run_git("ls-files", "-v", "--stage", "-z") or ""
        entries = re.findall("\0[hsS] \\d+ (\\w+) \\d\t([^\0]+)", f"\0{listing}")
        marked = {f"{self.top}/{name}": staged for staged, name in entries}
        files = [path for path in marked if os.path.isfile(path)][:_MAX_DATED]
        hashes = (self.run_git("hash-object", "--", *files) or "").split() if files else []
        same = {path for path, now in zip(files, hashes, strict=False) if now == marked[path]}
        return [path for path in files if path not in same]

    def _listed(self, *args: str) -> list[str]:
        answer = self.run_git(*args, "-z")
        self.failed |= answer is None
        return (answer or "").split("\0")[:-1]


def parent_folders(files: frozenset[str] | list[str], top: str) -> frozenset[str]:
    folders = {top}
    for path in files:
        while (path := os.path.dirname(path)) not in folders and len(path) > len(top):
            folders.add(path)
    return frozenset(folders)


class SessionStart(NamedTuple):
    id: str
    began: float


class CommandEnvironment:
    def __init__(
        self,
        cwd: str,
        project: Project | None,
        session: SessionStart | None,
        by_agent: bool,
        is_step: bool,
    ) -> None:
        self.cwd, self.project, self.session, self.by_agent = cwd, project, session, by_agent
        self.is_step = is_step  # of a procedure, and so meant to be run again and again
        self.home = real_path(os.path.expanduser("~"))
        top = find_git_root(cwd)
        root = project.root if project else top if top != self.home else None
        self.root = root and as_on_disk(root)
        # What earlier parts of the same line have done.
        self.created: set[str] = set()
        # From where each path came; or what would be lost with it, if a command listed the files.
        self.moved: dict[str, str | RuleHit] = {}
        self.earlier: list[Invocation] = []
        self.branch: str | None = None
        self.stashed = False
        self._checkouts: dict[str, WorkingTree] = {}

    def in_project(self, path: str) -> bool:
        return self.root is not None and is_within(path, self.root)

    def is_folder(self, path: str) -> bool:
        """Now, or once the earlier parts of the line have run."""
        path = real_path(path)
        origin = self.moved.get(path, path)
        made = any(is_within(folder, path) for folder in self.created)
        return made or (isinstance(origin, str) and os.path.isdir(origin))

    def is_scratch(self, path: str) -> bool:
        """Temporary, and neither the project nor the home directory, wherever those lie."""
        ours = [self.home, self.root or self.home]
        return is_temporary(path) and not any(
            is_within(path, p) or is_within(p, path) for p in ours
        )

    def checkout(self, path: str) -> WorkingTree | None:
        """A home directory kept in git is still a home directory, and no checkout."""
        top = find_git_root(path)
        if top is None or (is_within(self.home, top) and not self.in_project(path)):
            return None
        return self._checkouts.setdefault(top, WorkingTree(top))

    def was_written_in_session(self, path: str) -> bool:
        return bool(self.session and os.path.getmtime(path) > self.session.began - _CLOCK_TICK)

    def is_new_in_session(self, paths: list[str]) -> bool:
        """Born since it began, or in a folder that it made and no earlier than that folder."""
        if self.session is None or len(paths) > _MAX_DATED:
            return False
        births = _creation_times(paths)
        if len(births) == len(paths) and min(births) > self.session.began - _CLOCK_TICK:
            return True
        for folder in self._created_folders:
            if all(is_within(path, folder) for path in paths):
                return all(at >= start for start in _creation_times([folder]) for at in births)
        return False

    @cached_property
    def _created_folders(self) -> list[str]:
        return (
            list(find_created_folders(self.project, *self.session))
            if self.project and self.session
            else []
        )

    def files_under(self, path: str) -> list[str]:
        """No more than can be dated, and one to show that there are more."""
        found = [path]
        for folder, folders, files in os.walk(path) if not os.path.islink(path) else ():
            found += [os.path.join(folder, name) for name in files + folders]
            if len(found) > _MAX_DATED:
                break
        return found


def ask_program(*words: str) -> str:
    """What one of the system's own programs prints, or nothing if it does not answer."""
    try:
        done = subprocess.run(
            words,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={"PATH": os.defpath, "LC_ALL": "C.UTF-8"},
            timeout=GIT_SECONDS,
            check=False,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout)


def _creation_times(paths: list[str]) -> list[float]:
    """When each file came into being. On Linux only statx knows, which Python does not call."""
    form = ["-c", "%.9W"] if sys.platform == "linux" else ["-f", "%FB"]
    try:
        return [float(line) for line in ask_program("stat", *form, "--", *paths).split()]
    except ValueError:
        return []
