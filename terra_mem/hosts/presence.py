"""Which of our hooks a checkout has, and when each was last heard from."""

import os
from contextlib import suppress

from terra_mem.store.project import Project

# The project's hooks file of each host. Only Claude Code has a second, personal one.
HOOK_FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
}
PERSONAL_CLAUDE_FILE = ".claude/settings.local.json"


def note_heard(project: Project, name: str) -> None:
    """The time of an empty file, so that it costs a hook one system call."""
    path = project.folder("local", "heard", name)
    try:
        os.utime(path)
    except OSError:
        with suppress(OSError):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY))


def last_heard(project: Project, name: str) -> float | None:
    try:
        return os.path.getmtime(project.folder("local", "heard", name))
    except OSError:
        return None


def user_marker(project: Project, host: str) -> str:
    """Exists while this checkout relies on entries in the user's own settings of the host."""
    return project.folder("local", "installs", project.worktree, f"{host}.user")


def stands_down(project: Project, host: str, scope: str) -> bool:
    """Whether another of our hooks gets the same event. The host runs every one that it finds."""
    if scope == "shared":
        return host == "claude" and _has_hooks(project, host, PERSONAL_CLAUDE_FILE)
    if scope == "user":
        asked = os.path.exists(user_marker(project, host))
        return not asked or _has_hooks(project, host, HOOK_FILES[host])
    return False


def is_wired(project: Project, host: str) -> bool:
    return _has_hooks(project, host, HOOK_FILES[host]) or os.path.exists(user_marker(project, host))


def _has_hooks(project: Project, host: str, name: str) -> bool:
    try:
        with open(os.path.join(project.root, name), "rb") as file:
            text = file.read()
    except OSError:
        return False
    return b"terra" in text and f" hook {host}".encode() in text
