"""Where a project's three scopes live, found afresh from the caller's directory."""

import os
import stat
import sys
import zlib
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from terra_mem.commands.git_root import find_git_root, self_and_parents
from terra_mem.errors import BadFile, NotFound

SCOPES = ("team", "local", "global")
TEAM_FOLDER = ".memory"
FOLDER_ID = ".id"  # names the local folder of a project without git, so that it can move

_join = lru_cache(maxsize=256)(os.path.join)  # each event asks for the same few dozen paths


class Project(NamedTuple):
    root: str
    team: str
    local: str
    user: str
    worktree: str = "main"
    in_git: bool = False
    team_absent: bool = False  # initialised, but its config.toml is not in the work tree now

    @property
    def name(self) -> str:
        return os.path.basename(self.root)

    def folder(self, scope: str, *parts: str) -> str:
        base = {"team": self.team, "local": self.local, "global": self.user}[scope]
        return _join(base, *parts)

    def relative(self, path: str) -> str:
        """The path as the project names it, or unchanged when it lies outside."""
        return "." if path == self.root else path.removeprefix(self.root + os.sep)

    def format_problem(self, problem: BadFile) -> str:
        return f"{self.relative(problem.path)}:{problem.line}: {problem.cause}"


def find_project(directory: str) -> Project | None:
    """The nearest project. One that was initialised is found whatever the work tree holds."""
    passed, found = [], None
    for folder in self_and_parents(os.path.realpath(directory)):
        if os.path.lexists(_config_path(folder)):
            found = project_at(folder)
            break
        passed.append(folder)
    absent = _find_absent(passed, found) if passed else None
    # A worktree that lies inside its clone's checkout is better off with that one's team memory.
    return absent if absent and not (found and found.local == absent.local) else found


def require_project(directory: str) -> Project:
    project = find_project(directory)
    if project is None:
        raise NotFound(
            f"no {TEAM_FOLDER}/config.toml in or above {directory}; run `terra-mem init` first"
        )
    return project


def project_at(root: str) -> Project:
    team = _join(root, TEAM_FOLDER)
    top = find_git_root(root)
    if top is None:
        return Project(root, team, folder_without_git(root), user_folder())
    git_dir, common = git_dirs(top)
    local = _join(common, "terra-mem")
    if top != root:  # one repository can hold several projects
        local = _join(local, "projects", subproject_name(root, top))
    if not os.path.isdir(local):
        if os.path.isdir(earlier := folder_without_git(root)):
            return Project(root, team, earlier, user_folder())  # `git init` came after ours
        if top != root:
            _follow_rename(root, local)
    worktree = "main" if git_dir == common else "worktree-" + os.path.basename(git_dir)
    return Project(root, team, local, user_folder(), worktree, in_git=True)


def project_of_user(directory: str) -> Project:
    """Stands in for a project outside any, where there are only global cards."""
    local = _state_path("no-project")
    return Project(directory, _join(local, "team"), local, user_folder())


def subproject_name(root: str, top: str) -> str:
    return safe_name(os.path.relpath(root, top))


def note_place(project: Project) -> None:
    """Leave a link to the local folder, for when the work tree no longer says where that is."""
    if project != project_at(project.root):  # a scratch copy
        return
    with suppress(OSError):
        if not project.in_git:
            _link(_place_link(project.root), project.local)
        elif project.root != find_git_root(project.root):
            name = os.path.basename(project.local)
            _link(_rename_link(project.root, project.local), _join(os.pardir, name))


def folder_without_git(root: str) -> str:
    folder_id = first_line(_join(root, TEAM_FOLDER, FOLDER_ID))
    return _state_path("projects", safe_name(folder_id or root))


def user_folder() -> str:
    chosen = os.environ.get("TERRA_MEM_HOME")
    return os.path.abspath(chosen) if chosen else _xdg_path("XDG_DATA_HOME", ".local/share")


def is_within(path: str, folder: str) -> bool:
    """Whether a path is the folder or lies below it, by its spelling alone."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def bundled_folder(name: str) -> str:
    """A top-level folder of the repository that the wheel carries as data."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    in_wheel = _join(package, "_data", name)
    return in_wheel if os.path.isdir(in_wheel) else _join(os.path.dirname(package), name)


def safe_name(text: str) -> str:
    """A file name for any text: the text itself when it is plain, else its end and a checksum."""
    if len(text) <= 80 and text.isascii() and text.replace("-", "").isalnum():
        return text  # as a session's id is, several times in each hook
    kept = "".join(c if c.isascii() and (c.isalnum() or c in "-_") else "_" for c in text[-80:])
    return kept if kept and kept == text else f"{kept}-{checksum(text)}"


def checksum(text: str) -> str:
    """A short name for a text. Not for trust decisions: collisions can be made on purpose."""
    data = text.encode(errors="replace")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def _config_path(root: str) -> str:
    return _join(root, TEAM_FOLDER, "config.toml")


def _find_absent(folders: list[str], above: Project | None) -> Project | None:
    """The first of these folders that is a project though it has no config.toml."""
    if (
        above
        and above.local.endswith("/terra-mem")
        and not os.path.isdir(f"{above.local}/projects")
    ):
        # The usual case. With no sub-projects, only a repository inside this one could be meant.
        folders = [folder for folder in folders if os.path.lexists(f"{folder}/.git")]
    for folder in folders:
        with suppress(OSError):
            project = project_at(folder)
            if not _was_used(project.local):
                project = Project(
                    folder, project.team, os.readlink(_place_link(folder)), project.user
                )
            if _was_used(project.local):
                return project._replace(team_absent=True)
    return None


def _was_used(local: str) -> bool:
    return any(os.path.isdir(_join(local, name)) for name in ("trust", "index"))


def _place_link(root: str) -> str:
    """Without git. By the inode too, so that a new folder of the same name is not taken for it."""
    return _state_path("places", safe_name(f"{root}-{os.stat(root).st_ino}"))


def _rename_link(root: str, local: str) -> str:
    """Named by what a move keeps of config.toml, and a copy or a checkout does not."""
    status = os.lstat(_config_path(root))
    return _join(os.path.dirname(local), ".seen", f"{status.st_ino}-{status.st_mtime_ns}")


def _follow_rename(root: str, local: str) -> None:
    """Share the local folder of a sub-project's old name, which other branches may still use."""
    with suppress(OSError):
        if os.path.isdir(link := _rename_link(root, local)):
            os.symlink(os.path.basename(os.readlink(link)), local)


def _link(path: str, target: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with suppress(FileNotFoundError):
        os.unlink(path)
    os.symlink(target, path)


def _state_path(*parts: str) -> str:
    return _xdg_path("XDG_STATE_HOME", ".local/state", *parts)


def _xdg_path(variable: str, default: str, *parts: str) -> str:
    # Every hook needs this, and importing platformdirs costs more than the rest of a hook.
    under_home = "Library/Application Support" if sys.platform == "darwin" else default
    base = os.environ.get(variable) or _join(os.path.expanduser("~"), under_home)
    return _join(base, "terra-mem", *parts)


def git_dirs(top: str) -> tuple[str, str]:
    """This worktree's git directory and the common one, read as git does, without starting it."""
    git_dir = _join(top, ".git")
    if not os.path.isdir(git_dir):
        pointer = first_line(git_dir).removeprefix("gitdir:").strip()
        git_dir = os.path.normpath(_join(top, pointer or ".git"))
    common = first_line(_join(git_dir, "commondir"))
    return git_dir, os.path.normpath(_join(git_dir, common))


def first_line(path: str) -> str:
    with suppress(FileNotFoundError, NotADirectoryError):
        if stat.S_ISREG(os.lstat(path).st_mode):
            with open(path, "rb", buffering=0) as file:
                return os.fsdecode(file.read(4096).partition(b"\n")[0]).strip()
    return ""
