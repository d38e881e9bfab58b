"""Where a project's three scopes live, found afresh from the caller's directory."""

import os
import sys
import zlib
from typing import NamedTuple

from terra_mem.commands.git_root import find_git_root, self_and_parents
from terra_mem.errors import BadFile, Refused

SCOPES = ("team", "local", "global")
TEAM_FOLDER = ".memory"
FOLDER_ID = ".id"  # names the local folder of a project without git, so that it can move


class Project(NamedTuple):
    root: str
    team: str
    local: str
    user: str
    worktree: str = "main"
    in_git: bool = False

    @property
    def name(self) -> str:
        return os.path.basename(self.root)

    def folder(self, scope: str, *parts: str) -> str:
        base = {"team": self.team, "local": self.local, "global": self.user}[scope]
        return os.path.join(base, *parts)

    def relative(self, path: str) -> str:
        """The path as the project names it, or unchanged when it lies outside."""
        return "." if path == self.root else path.removeprefix(self.root + os.sep)

    def format_problem(self, problem: BadFile) -> str:
        return f"{self.relative(problem.path)}:{problem.line}: {problem.cause}"


def find_project(directory: str) -> Project | None:
    for folder in self_and_parents(os.path.realpath(directory)):
        if os.path.lexists(os.path.join(folder, TEAM_FOLDER, "config.toml")):
            return project_at(folder)
    return None


def require_project(directory: str) -> Project:
    project = find_project(directory)
    if project is None:
        raise Refused(
            f"no {TEAM_FOLDER}/config.toml in or above {directory}; run `terra-mem init` first"
        )
    return project


def project_at(root: str) -> Project:
    team = os.path.join(root, TEAM_FOLDER)
    top = find_git_root(root)
    if top is None:
        return Project(root, team, folder_without_git(root), user_folder())
    git_dir, common = _git_dirs(top)
    local = os.path.join(common, "terra-mem")
    if top != root:  # one repository can hold several projects
        local = os.path.join(local, "projects", safe_name(os.path.relpath(root, top)))
    if not os.path.isdir(local) and os.path.isdir(earlier := folder_without_git(root)):
        return Project(root, team, earlier, user_folder())  # `git init` came after ours
    worktree = "main" if git_dir == common else "worktree-" + os.path.basename(git_dir)
    return Project(root, team, local, user_folder(), worktree, in_git=True)


def folder_without_git(root: str) -> str:
    folder_id = _first_line(os.path.join(root, TEAM_FOLDER, FOLDER_ID))
    return _xdg_path("XDG_STATE_HOME", ".local/state", "projects", safe_name(folder_id or root))


def user_folder() -> str:
    chosen = os.environ.get("TERRA_MEM_HOME")
    return os.path.abspath(chosen) if chosen else _xdg_path("XDG_DATA_HOME", ".local/share")


def is_within(path: str, folder: str) -> bool:
    """Whether a path is the folder or lies below it, by its spelling alone."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def bundled_folder(name: str) -> str:
    """A top-level folder of the repository that the wheel carries as data."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    in_wheel = os.path.join(package, "_data", name)
    return in_wheel if os.path.isdir(in_wheel) else os.path.join(os.path.dirname(package), name)


def safe_name(text: str) -> str:
    """A file name for any text: the text itself when it is plain, else its end and a checksum."""
    kept = "".join(c if c.isascii() and (c.isalnum() or c in "-_") else "_" for c in text[-80:])
    return kept if kept and kept == text else f"{kept}-{checksum(text)}"


def checksum(text: str) -> str:
    """A short name for a text. Not for trust decisions: collisions can be made on purpose."""
    data = text.encode(errors="replace")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def _xdg_path(variable: str, default: str, *parts: str) -> str:
    # Every hook needs this, and importing platformdirs costs more than the rest of a hook.
    under_home = "Library/Application Support" if sys.platform == "darwin" else default
    base = os.environ.get(variable) or os.path.join(os.path.expanduser("~"), under_home)
    return os.path.join(base, "terra-mem", *parts)


def _git_dirs(top: str) -> tuple[str, str]:
    """This worktree's git directory and the common one, read as git does, without starting it."""
    git_dir = os.path.join(top, ".git")
    if not os.path.isdir(git_dir):
        pointer = _first_line(git_dir).removeprefix("gitdir:").strip()
        git_dir = os.path.normpath(os.path.join(top, pointer or ".git"))
    common = _first_line(os.path.join(git_dir, "commondir"))
    return git_dir, os.path.normpath(os.path.join(git_dir, common))


def _first_line(path: str) -> str:
    if os.path.islink(path) or not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        return os.fsdecode(file.readline(4096)).strip()
