"""What is installed for a host in this checkout."""

import os
from typing import Any, NamedTuple

from terra_mem.hosts.presence import main_checkout
from terra_mem.hosts.setup import places
from terra_mem.hosts.setup.edits import File, parsing, read_exactly
from terra_mem.hosts.setup.entries import NAME, Line, is_resident, line_of
from terra_mem.hosts.setup.parts import Hooks, Server
from terra_mem.store.files import Json
from terra_mem.store.project import Project


class Wiring(NamedTuple):
    host: str
    hooks: list[tuple[list[Any], Json]]  # those that act here, each with its path in the file
    hooks_file: File | None
    server: Json | None
    server_file: File | None

    @property
    def lines(self) -> list[Line]:
        return list(dict.fromkeys(filter(None, (line_of(hook) for _, hook in self.hooks))))

    @property
    def resident(self) -> bool:
        return any(is_resident(hook) for _, hook in self.hooks)

    @property
    def shared(self) -> bool:
        return any(line.scope == "shared" for line in self.lines)

    @property
    def install_command(self) -> str:
        flags = " --shared" * self.shared + " --resident" * self.resident
        return f"{NAME} install {self.host}{flags}"


def wiring_of(project: Project, host: str) -> Wiring:
    """Raises `BadFile` for a settings file that cannot be read."""
    return Wiring(host, *_hooks(project, host), *_server(project, host))


def is_shared(found: Any) -> bool:
    """Whether hooks or a server that a part has read name the program without a path."""
    if not found:
        return False
    hooks = [hook for group in found.values() for hook in _hooks_in(group)]
    lines = filter(None, map(line_of, hooks))
    return found.get("command") == NAME or any(line.program == NAME for line in lines)


def _hooks_in(group: Any) -> list[Any]:
    return list(group.get("hooks", [group])) if isinstance(group, dict) else []


def _hooks(project: Project, host: str) -> tuple[list[tuple[list[Any], Json]], File | None]:
    """In the order in which `presence.stands_down` lets one give way to another."""
    here = places.hook_places(project, host)
    # Codex takes a worktree's hooks from the main checkout only if the worktree has the folder.
    unread = host == "codex" and not os.path.isdir(os.path.dirname(here.shared.file.path))
    order = [] if unread else [here.personal]
    if host == "claude":
        order += [here.shared, places.hook_places(main_checkout(project), host).personal]
    if here.user and os.path.exists(here.user.marker):
        order.append(here.user)
    for place in order:
        with parsing(place.file.path):
            if hooks := list(Hooks(host).located(read_exactly(place.file.path) or "")):
                return hooks, place.file
    return [], None


def _server(project: Project, host: str) -> tuple[Json | None, File | None]:
    here = places.server_places(project, host)
    relied_on = here.user and os.path.exists(here.user.marker)
    for place in (here.user if relied_on else None, here.shared):
        if place and isinstance(place.part, Server):
            with parsing(place.file.path):
                if isinstance(entry := place.part.entry(read_exactly(place.file.path) or ""), dict):
                    return entry, place.file
    return None, None
