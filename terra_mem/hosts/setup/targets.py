"""Where each host keeps its hooks, servers and skills, and what git would make of a file there."""

import os
import re
from typing import NamedTuple

from terra_mem.commands.git_root import find_git_root
from terra_mem.errors import Refused
from terra_mem.hosts import all_hosts
from terra_mem.hosts.base import PROGRAM_NAME, Host
from terra_mem.hosts.installed import hooks_checkout, main_checkout, user_marker_path
from terra_mem.hosts.setup.edits import SettingsFile
from terra_mem.hosts.setup.parts import (
    GitExcludePart,
    HooksPart,
    ServerPart,
    SettingsPart,
    SkillPart,
    TomlServerPart,
)
from terra_mem.store.git import git
from terra_mem.store.project import Project, checksum, project_of_user, safe_name
from terra_mem.text.words import one_line

_COMMON_FOLDER = ".agents/"  # of several hosts, so it does not move with one's own


class InstallTarget(NamedTuple):
    file: SettingsFile
    part: SettingsPart
    marker: str = ""  # in the user's own settings: the file that says who relies on it


class InstallTargets(NamedTuple):
    """The places for one thing to install. Shared and personal are often the same file."""

    shared: InstallTarget
    personal: InstallTarget
    user: InstallTarget | None = None

    def distinct(self) -> list[InstallTarget]:
        return [target for target in dict.fromkeys(self) if target]


class EverywhereTargets(NamedTuple):
    """The places in the user's own settings that serve every project."""

    hooks: InstallTarget
    server: InstallTarget
    skill: InstallTarget


def no_project() -> Project:
    """Stands in for a project where only the user's own files matter."""
    return project_of_user(os.sep)


def everywhere_targets(host: Host) -> EverywhereTargets:
    def target(name: str, part: SettingsPart, group: str = "") -> InstallTarget:
        marker = user_marker_path(None, f"{host.name}-{group}") if group else ""
        return InstallTarget(user_settings_file(no_project(), host, name), part, marker)

    return EverywhereTargets(
        target(host.hooks_file, HooksPart(host), "hooks"),
        target(host.server_file, _server_part(host), "server"),
        target(_skill_name(host), SkillPart()),
    )


def hook_targets(project: Project, host: Host) -> InstallTargets:
    name, part = host.hooks_file, HooksPart(host)
    personal = host.personal_hooks_file or name
    return InstallTargets(
        InstallTarget(project_file(project, name), part),
        InstallTarget(project_file(hooks_checkout(project, host), personal), part),
        InstallTarget(
            user_settings_file(project, host, name),
            part,
            user_marker_path(project, f"{host.name}-hooks"),
        ),
    )


def server_targets(project: Project, host: Host) -> InstallTargets:
    part = _server_part(host)
    candidates = project_server_targets(project, host)
    # Making the first file would hide the servers in the second.
    here = next((t for t in candidates if os.path.exists(t.file.path)), candidates[0])
    file, group = user_settings_file(project, host, host.server_file), f"{host.name}-server"
    if host.user_servers_by_repository:
        key = repository_path(project)
        part, group = ServerPart(host, ("projects", key, "mcpServers")), f"{group}-{checksum(key)}"
    return InstallTargets(here, here, InstallTarget(file, part, user_marker_path(project, group)))


def project_server_targets(project: Project, host: Host) -> list[InstallTarget]:
    names = filter(None, (host.server_file, host.second_server_file))
    return [InstallTarget(project_file(project, name), _server_part(host)) for name in names]


def hidden_servers(project: Project, file: SettingsFile) -> str:
    """Says which host's own servers a file of this name hides. Empty if there are none."""
    for host in all_hosts():
        first, second = host.server_file, host.second_server_file
        is_there = second and os.path.isfile(os.path.join(project.root, second))
        if is_there and file == project_file(project, first):
            return f"{host.title} does not read {second} beside a {first}"
    return ""


def skill_targets(project: Project, host: Host) -> InstallTargets:
    here = InstallTarget(project_file(project, _skill_name(host)), SkillPart())
    return InstallTargets(here, here)


def exclude_target(project: Project, host: Host) -> InstallTarget | None:
    found = git(project.root, "rev-parse", "--git-path", "info/exclude")
    top = find_git_root(project.root)
    if found.returncode or not top:
        return None
    path = os.path.normpath(os.path.join(project.root, found.stdout.removesuffix("\n")))
    receipt = project.folder("local", "installs", "repository", "exclude.json")
    label = (
        f"{PROGRAM_NAME} install {host.name} ({project.worktree}{project.root.removeprefix(top)})"
    )
    return InstallTarget(
        SettingsFile(path, os.path.dirname(os.path.dirname(path)), receipt), GitExcludePart(label)
    )


def user_settings_file(project: Project, host: Host, name: str) -> SettingsFile:
    """The user's own counterpart of a project's file."""
    home = os.environ.get(host.home_variable) or os.path.expanduser("~")
    moved = None if name.startswith(_COMMON_FOLDER) else os.environ.get(host.folder_variable)
    name = host.user_files.get(name, name)
    path = os.path.join(moved, name.split("/", 1)[-1]) if moved else os.path.join(home, name)
    receipt = project.folder("global", "installs", "receipts", safe_name(path) + ".json")
    return SettingsFile(os.path.abspath(path), os.path.abspath(moved or home), receipt)


def repository_path(project: Project) -> str:
    """The path by which a host knows this project in the user's settings."""
    root = main_checkout(project).root
    return find_git_root(root) or root


def require_working_git(project: Project) -> None:
    """Refuse a checkout in which git fails, since the team's files would pass for personal ones."""
    if top := find_git_root(project.root):
        _is_tracked(top, ".gitignore")


def is_visible_to_git(file: SettingsFile) -> bool:
    """Whether writing this file would change `git status`. Raises `Refused` if git cannot say."""
    top, name = find_git_root(file.base), git_relative_path(file)
    if top is None:
        return False
    if name is None:  # it lies outside, through a link that may have come with a clone
        parts = os.path.relpath(file.path, top).split(os.sep)
        return any(_is_tracked(top, "/".join(parts[: n + 1])) for n in range(len(parts)))
    if _is_tracked(top, name):
        return True
    rule = git(top, "check-ignore", "--verbose", "-z", "--stdin", stdin=name).stdout.split("\0")
    return not os.path.exists(file.path) and len(rule) > 2 and rule[2].startswith("!")


def committed_text(file: SettingsFile) -> str:
    top, name = find_git_root(file.base), git_relative_path(file)
    return git(top, "show", f"HEAD:{name}").stdout if top and name else ""


def is_ignored(file: SettingsFile) -> bool:
    top, name = find_git_root(file.base), git_relative_path(file)
    return bool(top and name and git(top, "check-ignore", "--", name).returncode == 0)


def git_relative_path(file: SettingsFile) -> str | None:
    top, real = find_git_root(file.base), os.path.realpath(file.path)
    return os.path.relpath(real, top) if top and real.startswith(top + os.sep) else None


def exclude_pattern(name: str) -> str:
    return "/" + re.sub(r"([\\*?\[])", r"\\\1", name)


def _server_part(host: Host) -> ServerPart:
    return TomlServerPart(host) if host.server_file.endswith(".toml") else ServerPart(host)


def _skill_name(host: Host) -> str:
    return f"{host.skills_folder}/{PROGRAM_NAME}/SKILL.md"


def _is_tracked(top: str, name: str) -> bool:
    listed = git(top, "--literal-pathspecs", "ls-files", "-z", "--", name)
    if listed.returncode:
        cause = one_line(listed.stderr, 1000)
        raise Refused(f"git cannot say which files it tracks, so nothing was changed: {cause}")
    return name in listed.stdout.split("\0")


def project_file(project: Project, name: str) -> SettingsFile:
    receipt = project.folder("local", "installs", project.worktree, safe_name(name) + ".json")
    return SettingsFile(os.path.join(project.root, name), project.root, receipt)
