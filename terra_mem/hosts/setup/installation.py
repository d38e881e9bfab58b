"""What is installed for a host in this checkout."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from terra_mem.errors import BadFile
from terra_mem.hosts import all_hosts
from terra_mem.hosts.base import PROGRAM_NAME, Host
from terra_mem.hosts.installed import main_checkout, relies_on_user_hooks
from terra_mem.hosts.setup import targets
from terra_mem.hosts.setup.edits import SettingsFile, as_bad_file, read_verbatim
from terra_mem.hosts.setup.entries import HookLine, is_resident, parse_hook_line
from terra_mem.hosts.setup.parts import HooksPart, ServerPart
from terra_mem.store.files import Json
from terra_mem.store.project import Project


class Installation(NamedTuple):
    host: Host
    hooks: list[tuple[list[Any], Json]]  # those that act here, each with its path in the file
    hooks_file: SettingsFile | None
    server: Json | None
    server_file: SettingsFile | None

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
        return " ".join(words)


def read_installation(project: Project, host: Host) -> Installation:
    """Find our hooks and server. Raises `BadFile` for a settings file that cannot be read."""
    return Installation(host, *_find_hooks(project, host), *_find_server(project, host))


def other_installations(project: Project, host: Host) -> Iterator[Installation]:
    """Those of the other hosts that have hooks here. Hosts may share a skill or a server."""
    for other in all_hosts():
        with suppress(BadFile):
            if other != host and (found := read_installation(project, other)).hooks:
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


def _find_hooks(
    project: Project, host: Host
) -> tuple[list[tuple[list[Any], Json]], SettingsFile | None]:
    """The hooks that act here, tried in the order in which `is_duplicate_hook` prefers them."""
    here = targets.hook_targets(project, host)
    order = []
    # A host takes a worktree's hooks from the main checkout only if the worktree has the folder.
    if host.worktree_hooks != "main" or os.path.isdir(os.path.dirname(here.shared.file.path)):
        order.append(here.personal)
    if host.personal_hooks_file:
        order.append(here.shared)
    if host.worktree_hooks == "both":
        order.append(targets.hook_targets(main_checkout(project), host).personal)
    if here.user and relies_on_user_hooks(project, host):
        order.append(here.user)
    for target in order:
        with as_bad_file(target.file.path):
            if hooks := list(HooksPart(host).find_hooks(read_verbatim(target.file.path) or "")):
                return hooks, target.file
    return [], None


def _find_server(project: Project, host: Host) -> tuple[Json | None, SettingsFile | None]:
    here = targets.server_targets(project, host)
    both = (here.user, targets.server_targets(main_checkout(project), host).user)
    relied_on = any(user and os.path.exists(user.marker) for user in both)
    for target in (here.user if relied_on else None, here.shared):
        if target and isinstance(target.part, ServerPart):
            with as_bad_file(target.file.path):
                entry = target.part.entry(read_verbatim(target.file.path) or "")
            if isinstance(entry, dict):
                return entry, target.file
    return None, None
