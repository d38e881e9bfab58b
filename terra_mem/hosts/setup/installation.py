"""What is installed for a host in this checkout."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from terra_mem.errors import BadFile
from terra_mem.hosts import all_hosts, load_host
from terra_mem.hosts.base import PROGRAM_NAME, Host
from terra_mem.hosts.installed import has_marker, is_for_every_project, main_checkout
from terra_mem.hosts.plugin import (
    LAYOUT_HOST,
    find_enabled_plugin,
    plugin_hooks,
    plugin_server,
)
from terra_mem.hosts.setup import targets
from terra_mem.hosts.setup.edits import SettingsFile, as_bad_file, read_verbatim
from terra_mem.hosts.setup.entries import HookLine, is_resident, parse_hook_line
from terra_mem.hosts.setup.parts import HooksPart, ServerPart
from terra_mem.hosts.setup.targets import InstallTarget
from terra_mem.store.files import Json
from terra_mem.store.project import Project


class Installation(NamedTuple):
    host: Host
    hooks: list[tuple[list[Any], Json]]  # those that act here, each with its path in the file
    hooks_file: SettingsFile | None
    server: Json | None
    server_file: SettingsFile | None
    scope: Literal["project", "user", "plugin"] = "project"
    plugin: str = ""  # the host's name for it; `hooks_file` is then the file that turns it on

    @property
    def lines(self) -> list[HookLine]:
        return list(dict.fromkeys(filter(None, (parse_hook_line(hook) for _, hook in self.hooks))))

    @property
    def resident(self) -> bool:
        """Whether it has the `mcp_tool` hooks that `--resident` used to write."""
        return any(is_resident(hook) for _, hook in self.hooks)

    @property
    def shared(self) -> bool:
        return any(line.scope == "shared" for line in self.lines)

    @property
    def install_command(self) -> str:
        words = [PROGRAM_NAME, "install", self.host.name]
        if self.shared:
            words.append("--shared")
        elif self.scope != "project":
            words.append("--user")
        return " ".join(words)


def read_installation(project: Project, host: Host) -> Installation:
    """The project's install, else the user's, else the plugin. Without any it has no hooks."""
    found = (each for each in read_installations(project, host) if each.hooks)
    return next(found, None) or _read_for_project(project, host)


def read_installations(project: Project, host: Host) -> Iterator[Installation]:
    """The project's, with or without hooks, and then those for every project.

    Raises `BadFile` for a settings file that cannot be read.
    """
    yield _read_for_project(project, host)
    yield from read_installations_everywhere(project, host)


def read_installations_everywhere(project: Project, host: Host) -> Iterator[Installation]:
    """The user's install and the plugin, where they exist."""
    if is_installed_for_user(host):
        hooks, server, _ = targets.everywhere_targets(host)
        yield Installation(host, *_first_hooks(host, [hooks]), *_first_server([server]), "user")
    if enabled := find_enabled_plugin(project, host):
        name, file = enabled
        text = json.dumps({"hooks": plugin_hooks()})
        found = list(HooksPart(load_host(LAYOUT_HOST)).find_hooks(text))
        yield Installation(host, found, file, plugin_server(), file, "plugin", name)


def is_installed_for_user(host: Host) -> bool:
    hooks = targets.everywhere_targets(host).hooks
    if os.path.exists(hooks.marker):
        return True
    with suppress(BadFile):
        found = is_for_every_project(hooks.marker) and _first_hooks(host, [hooks])[0]
        lines = filter(None, (parse_hook_line(hook) for _, hook in found or ()))
        return any(line.scope == "user" for line in lines)
    return False


def other_installations(project: Project, host: Host) -> Iterator[Installation]:
    """Those of the other hosts in this project. Hosts may share a skill or a server."""
    for other in all_hosts():
        with suppress(BadFile):
            if other != host and (found := _read_for_project(project, other)).hooks:
                yield found


def is_server_of_another(project: Project, host: Host, file: SettingsFile | None) -> bool:
    return any(other.server_file == file for other in other_installations(project, host))


def read_user_server(project: Project, host: Host) -> Json:
    """What the user's own settings say of our server. A host may lay a project's over them."""
    target = targets.server_targets(project, host).user
    if not target or not isinstance(target.part, ServerPart):
        return {}
    with as_bad_file(target.file.path):
        entry = target.part.entry(read_verbatim(target.file.path) or "")
    return entry if isinstance(entry, dict) else {}


def is_shared(found: Any) -> bool:
    """Whether hooks or a server that a part has read name the program without a path."""
    if not found:
        return False
    groups = [group for value in found.values() if isinstance(value, list) for group in value]
    hooks = [hook for group in groups for hook in _hooks_in(group)]
    lines = filter(None, map(parse_hook_line, hooks))
    return found.get("command") == PROGRAM_NAME or any(
        line.program == PROGRAM_NAME for line in lines
    )


def _hooks_in(group: Any) -> list[Any]:
    return list(group.get("hooks", [group])) if isinstance(group, dict) else []


def _read_for_project(project: Project, host: Host) -> Installation:
    hooks = _first_hooks(host, _hook_places(project, host))
    return Installation(host, *hooks, *_first_server(_server_places(project, host)))


def _hook_places(project: Project, host: Host) -> Iterator[InstallTarget]:
    """Where the host finds this project's hooks, the most personal first."""
    here = targets.hook_targets(project, host)
    # A host takes a worktree's hooks from the main checkout only if the worktree has the folder.
    if host.worktree_hooks != "main" or os.path.isdir(os.path.dirname(here.shared.file.path)):
        yield here.personal
    if host.personal_hooks_file:
        yield here.shared
    if host.worktree_hooks == "both":
        yield targets.hook_targets(main_checkout(project), host).personal
    if here.user and has_marker(project, f"{host.name}-hooks"):
        yield here.user


def _server_places(project: Project, host: Host) -> Iterator[InstallTarget]:
    here = targets.server_targets(project, host)
    both = (here.user, targets.server_targets(main_checkout(project), host).user)
    if here.user and any(user and os.path.exists(user.marker) for user in both):
        yield here.user
    yield here.shared


def _first_hooks(
    host: Host, places: Iterable[InstallTarget]
) -> tuple[list[tuple[list[Any], Json]], SettingsFile | None]:
    for target in places:
        with as_bad_file(target.file.path):
            if hooks := list(HooksPart(host).find_hooks(read_verbatim(target.file.path) or "")):
                return hooks, target.file
    return [], None


def _first_server(places: Iterable[InstallTarget]) -> tuple[Json | None, SettingsFile | None]:
    for target in places:
        if isinstance(target.part, ServerPart):
            with as_bad_file(target.file.path):
                entry = target.part.entry(read_verbatim(target.file.path) or "")
            if isinstance(entry, dict):
                return entry, target.file
    return None, None
