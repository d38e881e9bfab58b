"""Where each host keeps its hooks, servers and skills, and what git would make of a file there."""

import os
import re
from typing import NamedTuple

from terra_mem.hosts.presence import (
    HOOK_FILES,
    PERSONAL_CLAUDE_FILE,
    hooks_checkout,
    main_checkout,
    user_marker,
)
from terra_mem.hosts.setup.edits import File
from terra_mem.hosts.setup.entries import NAME
from terra_mem.hosts.setup.parts import Excludes, Hooks, Part, Server, Skill, TomlServer
from terra_mem.store.git import git
from terra_mem.store.project import Project, checksum, git_top, safe_name

_SERVER_FILES = {
    "claude": ".mcp.json",
    "codex": ".codex/config.toml",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/mcp.json",
}
_HOME_VARIABLES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}


class Place(NamedTuple):
    file: File
    part: Part
    marker: str = ""  # in the user's own settings: the file that says this checkout relies on it


class Places(NamedTuple):
    """For one thing to install. Shared and personal are often the same file."""

    shared: Place
    personal: Place
    user: Place | None = None

    def each(self) -> list[Place]:
        return [place for place in dict.fromkeys(self) if place]


def hook_places(project: Project, host: str) -> Places:
    name, part = HOOK_FILES[host], Hooks(host)
    personal = PERSONAL_CLAUDE_FILE if host == "claude" else name
    return Places(
        Place(_in(project, name), part),
        Place(_in(hooks_checkout(project, host), personal), part),
        Place(user_file(project, host, name), part, user_marker(project, f"{host}-hooks")),
    )


def server_places(project: Project, host: str) -> Places:
    part = TomlServer(host) if host == "codex" else Server(host)
    here = Place(_in(project, _SERVER_FILES[host]), part)
    file, group = user_file(project, host, _SERVER_FILES[host]), f"{host}-server"
    if host == "claude":  # it keeps personal servers for each repository
        key = repository_of(project)
        part, group = Server(host, ("projects", key, "mcpServers")), f"{group}-{checksum(key)}"
    return Places(here, here, Place(file, part, user_marker(project, group)))


def skill_places(project: Project, host: str) -> Places:
    folder = ".claude" if host == "claude" else ".agents"
    here = Place(_in(project, f"{folder}/skills/{NAME}/SKILL.md"), Skill())
    return Places(here, here)


def exclude_place(project: Project, host: str) -> Place | None:
    found = git(project.root, "rev-parse", "--git-path", "info/exclude")
    top = git_top(project.root)
    if found.returncode or not top:
        return None
    path = os.path.normpath(os.path.join(project.root, found.stdout.removesuffix("\n")))
    receipt = project.folder("local", "installs", "repository", "exclude.json")
    label = f"{NAME} install {host} ({project.worktree}{project.root.removeprefix(top)})"
    return Place(File(path, os.path.dirname(os.path.dirname(path)), receipt), Excludes(label))


def user_file(project: Project, host: str, name: str) -> File:
    """The user's own counterpart of a project's file."""
    home = (host == "gemini" and os.environ.get("GEMINI_CLI_HOME")) or os.path.expanduser("~")
    moved = os.environ.get(_HOME_VARIABLES.get(host, ""))
    if name == ".mcp.json":
        path = os.path.join(moved or home, ".claude.json")
    else:
        path = os.path.join(moved, os.path.basename(name)) if moved else os.path.join(home, name)
    receipt = project.folder("global", "installs", "receipts", safe_name(path) + ".json")
    return File(os.path.abspath(path), os.path.abspath(moved or home), receipt)


def repository_of(project: Project) -> str:
    """The path by which a host knows this project in the user's settings."""
    root = main_checkout(project).root
    return git_top(root) or root


def shows_in_git(file: File) -> bool:
    """Whether writing this file would change `git status`, whatever we exclude."""
    top, name = git_top(file.base), name_in_git(file)
    if top is None:
        return False
    if name is None:  # it lies outside, through a link that may have come with a clone
        parts = os.path.relpath(file.path, top).split(os.sep)
        return any(_is_tracked(top, "/".join(parts[: n + 1])) for n in range(len(parts)))
    if _is_tracked(top, name):
        return True
    rule = git(top, "check-ignore", "--verbose", "-z", "--stdin", stdin=name).stdout.split("\0")
    return not os.path.exists(file.path) and len(rule) > 2 and rule[2].startswith("!")


def committed_text(file: File) -> str:
    top, name = git_top(file.base), name_in_git(file)
    return git(top, "show", f"HEAD:{name}").stdout if top and name else ""


def is_ignored(file: File) -> bool:
    top, name = git_top(file.base), name_in_git(file)
    return bool(top and name and git(top, "check-ignore", "--", name).returncode == 0)


def name_in_git(file: File) -> str | None:
    top, real = git_top(file.base), os.path.realpath(file.path)
    return os.path.relpath(real, top) if top and real.startswith(top + os.sep) else None


def exclude_pattern(name: str) -> str:
    return "/" + re.sub(r"([\\*?\[])", r"\\\1", name)


def _is_tracked(top: str, name: str) -> bool:
    return name in git(top, "--literal-pathspecs", "ls-files", "-z", "--", name).stdout.split("\0")


def _in(project: Project, name: str) -> File:
    receipt = project.folder("local", "installs", project.worktree, safe_name(name) + ".json")
    return File(os.path.join(project.root, name), project.root, receipt)
