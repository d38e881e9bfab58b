"""Which of our hooks a checkout has, and when each was last heard from."""

import os
from contextlib import suppress

from terra_mem.commands.git_root import find_git_root
from terra_mem.hosts.base import Host
from terra_mem.store.project import Project, project_at, safe_name, user_folder

EVERYWHERE_SCOPES = ("user", "plugin")  # a host runs such a line in every folder
EVERY_PROJECT = "every-project"  # the marker of `install --user`
CLAIMS_SUFFIX = ".claims"

_MAX_READ_BYTES = 2_000_000


def touch_last_seen(project: Project, name: str) -> None:
    """Note the time on an empty file, which costs a hook one system call."""
    path = project.folder("local", "heard", name)
    try:
        os.utime(path)
    except OSError:
        with suppress(OSError):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY))


def read_last_seen(project: Project, name: str) -> float | None:
    try:
        return os.path.getmtime(project.folder("local", "heard", name))
    except OSError:
        return None


def user_marker_path(project: Project | None, group: str) -> str:
    """A file that exists while a checkout, or every project, relies on the user's own settings."""
    name = safe_name(project.root) if project else EVERY_PROJECT
    return os.path.join(user_folder(), "installs", group, name)


def main_checkout(project: Project) -> Project:
    """The same project in the repository's first worktree, where there is one."""
    top, found, _ = project.local.rpartition(f"{os.sep}.git{os.sep}terra-mem")
    if project.worktree == "main" or not found:
        return project
    below = os.path.relpath(project.root, find_git_root(project.root))
    return project_at(os.path.normpath(os.path.join(top, below)))


def hooks_checkout(project: Project, host: Host) -> Project:
    """The checkout whose hooks the host reads in this one."""
    return main_checkout(project) if host.worktree_hooks == "main" else project


def is_wired_up(project: Project, host: Host) -> bool:
    """Whether a person chose terra-mem for this clone, and did not just clone a `.memory/`."""
    names = filter(None, (host.hooks_file, host.personal_hooks_file))
    return (
        os.path.isdir(project.folder("local", "trust"))  # `init` and `trust` make it
        or any(_has_hooks(project, host, name) for name in names)
        or has_marker(project, f"{host.name}-hooks")
    )


def relies_on_user_hooks(project: Project, host: Host) -> bool:
    """Whether hooks in the user's own settings are meant for this checkout."""
    group = f"{host.name}-hooks"
    return is_for_every_project(user_marker_path(None, group)) or has_marker(project, group)


def is_for_every_project(marker: str) -> bool:
    """Whether an entry in the user's own settings, by one of its markers, serves every project.

    Without any marker it does, as when the settings were copied from another machine.
    """
    try:
        markers = os.listdir(os.path.dirname(marker))
    except OSError:
        return True
    return not markers or EVERY_PROJECT in markers


def forget_claims(project: Project) -> None:
    """A line that has been removed must not keep the others from an event that looks like its."""
    with suppress(OSError):
        for entry in os.scandir(project.folder("local", "marks")):
            if entry.name.endswith(CLAIMS_SUFFIX):
                os.unlink(entry)


def mentions_hooks(settings: bytes, host: Host) -> bool:
    return any(
        f"terra-mem{quote} hook {host.name}".encode() in settings for quote in ("", "'", '\\"')
    )


def has_marker(project: Project, group: str) -> bool:
    """Whether this checkout, or its main one, installed an entry in the user's own settings."""
    return os.path.exists(user_marker_path(project, group)) or (
        project.worktree != "main"
        and os.path.exists(user_marker_path(main_checkout(project), group))
    )


def _has_hooks(project: Project, host: Host, name: str) -> bool:
    try:
        with open(os.path.join(project.root, name), "rb") as file:
            return mentions_hooks(file.read(_MAX_READ_BYTES), host)
    except OSError:
        return False
