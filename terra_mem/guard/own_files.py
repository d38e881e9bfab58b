"""Where the files lie that keep the guard running."""

import glob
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


def plugin_paths(project: Project | None) -> list[str]:
    """The folders from which hosts run our plugin, and the lists that name it."""
    patterns = host_files(KNOWN["plugin"]["copies"], None, os.path.expanduser("~"))
    escaped = ("*".join(map(glob.escape, pattern.split("*"))) for pattern in patterns)
    paths = [path for pattern in escaped for path in glob.glob(pattern)]
    paths = [path for path in paths if os.path.isdir(path) or "terra-mem" in read_start(path)]
    # One from a local marketplace runs where it lies. In this project, it is what is worked on.
    running = os.environ.get("CLAUDE_PLUGIN_ROOT")
    if running and not (project and is_within(os.path.realpath(running), project.root)):
        paths.append(running)
    return list(map(os.path.realpath, paths))


def read_start(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read(1_000_000)
    except OSError:
        return ""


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
