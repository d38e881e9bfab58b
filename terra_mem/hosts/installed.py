"""Which of our hooks a checkout has, and when each was last heard from."""

import os
from contextlib import suppress

from terra_mem.store.project import Project, find_git_root, project_at, safe_name

# The project's hooks file of each host. Only Claude Code has a second, personal one.
HOOK_FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
}
PERSONAL_CLAUDE_FILE = ".claude/settings.local.json"

_MAX_READ_BYTES = 2_000_000


def touch_last_seen(project: Project, name: str) -> None:
    """The time of an empty file, so that it costs a hook one system call."""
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
    """Exists while this checkout relies on entries in the user's own settings of a host."""
    return project.folder("global", "installs", what, safe_name(project.root))


def main_checkout(project: Project) -> Project:
    """The same project in the repository's first worktree, where there is one."""
    top, found, _ = project.local.rpartition(f"{os.sep}.git{os.sep}terra-mem")
    if project.worktree == "main" or not found:
        return project
    below = os.path.relpath(project.root, find_git_root(project.root))
    return project_at(os.path.normpath(os.path.join(top, below)))


def hooks_checkout(project: Project, host: str) -> Project:
    """In a linked worktree Codex reads the main checkout's hooks, and not the worktree's."""
    return main_checkout(project) if host == "codex" else project


def is_duplicate_hook(project: Project, host: str, scope: str) -> bool:
    """Whether another of our hooks gets the same event. A host runs every one that it finds."""
    if scope == "user":
        asked = os.path.exists(user_marker_path(project, f"{host}-hooks"))
        return not asked or _has_hooks(hooks_checkout(project, host), host, HOOK_FILES[host])
    if host != "claude" or not scope:
        return False
    if scope == "shared":
        return _has_hooks(project, host, PERSONAL_CLAUDE_FILE)
    # Claude Code runs the main checkout's personal hooks in a worktree, beside the worktree's own.
    names = (PERSONAL_CLAUDE_FILE, HOOK_FILES[host]) if project.worktree != "main" else ()
    return any(_has_hooks(project, host, name) for name in names)


def is_installed(project: Project, host: str) -> bool:
    marker = user_marker_path(project, f"{host}-hooks")
    return _has_hooks(project, host, HOOK_FILES[host]) or os.path.exists(marker)


def mentions_hooks(settings: bytes, host: str) -> bool:
    return any(f"terra-mem{quote} hook {host}".encode() in settings for quote in ("", "'", '\\"'))


def _has_hooks(project: Project, host: str, name: str) -> bool:
    try:
        with open(os.path.join(project.root, name), "rb") as file:
            return mentions_hooks(file.read(_MAX_READ_BYTES), host)
    except OSError:
        return False
