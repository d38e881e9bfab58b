"""Which of our hooks a checkout has, and when each was last heard from."""

import os
from contextlib import suppress

from terra_mem.commands.git_root import find_git_root
from terra_mem.hosts.base import Host
from terra_mem.store.project import Project, project_at, safe_name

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


def user_marker_path(project: Project, what: str) -> str:
    """A file that exists while this checkout relies on entries in the user's own settings."""
    return project.folder("global", "installs", what, safe_name(project.root))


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


def is_duplicate_hook(project: Project, host: Host, scope: str) -> bool:
    """Whether another of our hooks gets the same event. A host runs every one that it finds."""
    if scope == "user":
        asked = relies_on_user_hooks(project, host)
        return not asked or _has_hooks(hooks_checkout(project, host), host, host.hooks_file)
    if not scope or not host.personal_hooks_file:
        return False
    if scope == "shared":
        return _has_hooks(project, host, host.personal_hooks_file)
    # The main checkout's personal hooks give way to those of the worktree.
    names = (host.personal_hooks_file, host.hooks_file)
    return project.worktree != "main" and any(_has_hooks(project, host, name) for name in names)


def is_installed(project: Project, host: Host) -> bool:
    return _has_hooks(project, host, host.hooks_file) or relies_on_user_hooks(project, host)


def relies_on_user_hooks(project: Project, host: Host) -> bool:
    """Whether this checkout, or its main one, installed the hooks in the user's own settings."""
    name = f"{host.name}-hooks"
    return os.path.exists(user_marker_path(project, name)) or (
        project.worktree != "main"
        and os.path.exists(user_marker_path(main_checkout(project), name))
    )


def mentions_hooks(settings: bytes, host: Host) -> bool:
    return any(
        f"terra-mem{quote} hook {host.name}".encode() in settings for quote in ("", "'", '\\"')
    )


def _has_hooks(project: Project, host: Host, name: str) -> bool:
    try:
        with open(os.path.join(project.root, name), "rb") as file:
            return mentions_hooks(file.read(_MAX_READ_BYTES), host)
    except OSError:
        return False
