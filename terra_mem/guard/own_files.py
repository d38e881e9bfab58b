"""Where the files lie that keep the guard running."""

import os

from terra_mem.guard.known_names import KNOWN
from terra_mem.store.project import Project, is_within, user_folder


def host_files(names: list[str], project: Project | None, *tops: str | None) -> list[str]:
    """Where the hosts may look for their files of these names."""
    # A worktree may run the hooks of the repository's first checkout.
    first_checkout = project.local.rpartition("/.git/")[0] if project else ""
    files = [f"{top}/{name}" for top in (*tops, first_checkout) if top for name in names]
    for variable, prefix in KNOWN["host_settings"]["folder_variables"].items():
        if folder := os.environ.get(variable):
            files += [f"{folder}/{n.removeprefix(prefix)}" for n in names if n.startswith(prefix)]
    return files


def config_files(project: Project | None) -> list[str]:
    files = [f"{user_folder()}/{name}" for name in ("config.toml", "last-good.rules.jsonl")]
    return files + ([project.folder("team", "config.toml")] if project else [])


def is_guard_state(path: str, project: Project | None) -> bool:
    """Approvals, the runs that earn trust, what was already paused, and who relies on our hooks."""
    if project is None:
        return False
    folders = [project.folder("local", name) for name in ("trust", "runs", "marks")]
    folders.append(project.folder("global", "installs"))
    return path == project.local or any(is_within(path, folder) for folder in folders)
