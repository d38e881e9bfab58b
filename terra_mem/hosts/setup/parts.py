"""Our part of each kind of file: how to see it, add it and take it out, as edits of text."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

from terra_mem.hosts.base import PROGRAM_NAME, Host
from terra_mem.hosts.setup.entries import is_our_server, is_resident, parse_hook_line
from terra_mem.hosts.setup.skill import is_unedited
from terra_mem.store import jsonc
from terra_mem.store.files import Json

# Our server's table or one below it, without the comments that follow its last key.
_SERVER_TABLE = re.compile(
    rf"(?:^\r?\n)?^[ \t]*\[mcp_servers\.[\"']?{PROGRAM_NAME}[\"']?[.\]].*\n?"
    r"(?:(?:[ \t]*(?:#.*|\r)?\n)*+[ \t]*[^\s#\[].*\n?)*",
    re.MULTILINE,
)


class SettingsPart(Protocol):
    """Each method raises `ValueError` on a text that it cannot safely work on."""

    def read(self, text: str) -> Any:
        """What of ours is there, in the form that `add` takes; None for nothing."""

    def add(self, text: str, value: Any) -> str: ...

    def remove(self, text: str) -> str: ...


@dataclass(frozen=True)
class HooksPart:
    host: Host

    def read(self, text: str) -> dict[str, list[Json]] | None:
        groups: dict[str, list[Json]] = {}
        for (_, event, number, *_), _ in self.find_hooks(text):
            group = _container_at(text, ["hooks", event], list)[number]
            groups.setdefault(event, []).append(group)
        return groups or None

    def add(self, text: str, value: dict[str, list[Json]]) -> str:
        for key, required in self.host.hooks_file_header.items():
            if key not in jsonc.load(text):
                text = jsonc.put(text, [key], required)
        for event, groups in value.items():
            _container_at(text, ["hooks", event], list)
            for group in groups:
                text = jsonc.append(text, ["hooks", event], group)
        return text

    def remove(self, text: str) -> str:
        ours = list(self.find_hooks(text))
        for path, _ in reversed(ours):
            group = _container_at(text, path[:2], list)[path[2]]
            text = jsonc.remove(text, path if len(group.get("hooks", ())) > 1 else path[:3])
        if ours and jsonc.load(text) == self.host.hooks_file_header:
            for key in self.host.hooks_file_header:
                text = jsonc.remove(text, [key])
        return text

    def find_hooks(self, text: str) -> Iterator[tuple[list[Any], Json]]:
        """Each hook of ours, with its path in the file."""
        for event, groups in _container_at(text, ["hooks"], dict).items():
            for number, group in enumerate(groups if isinstance(groups, list) else ()):
                hooks = jsonc.get(group, ["hooks"])
                if self._is_ours(group):  # some hosts have no groups
                    yield ["hooks", event, number], group
                for inner, hook in enumerate(hooks if isinstance(hooks, list) else ()):
                    if self._is_ours(hook):
                        yield ["hooks", event, number, "hooks", inner], hook

    def _is_ours(self, hook: Any) -> bool:
        line = parse_hook_line(hook)
        return line.host == self.host.name if line else is_resident(hook)


@dataclass(frozen=True)
class ServerApprovalPart:
    """A host's consent to start the project's server. It is ours only beside our hooks."""

    host: Host

    def read(self, text: str) -> bool | None:
        if PROGRAM_NAME in self._approved(text) and HooksPart(self.host).read(text):
            return True
        return None

    def add(self, text: str, value: bool) -> str:
        if PROGRAM_NAME in self._approved(text):
            return text
        return jsonc.append(text, [self.host.approved_servers_key], PROGRAM_NAME)

    def remove(self, text: str) -> str:
        if not self.read(text):
            return text
        place = self._approved(text).index(PROGRAM_NAME)
        return jsonc.remove(text, [self.host.approved_servers_key, place])

    def _approved(self, text: str) -> list[Any]:
        return list(_container_at(text, [self.host.approved_servers_key], list))


@dataclass(frozen=True)
class ServerPart:
    host: Host
    under: tuple[str, ...] = ("mcpServers",)

    def entry(self, text: str) -> Any:
        """Whatever has our server's name, ours or not."""
        return _container_at(text, list(self.under), dict).get(PROGRAM_NAME)

    def read(self, text: str) -> Any:
        return entry if is_our_server(self.host, entry := self.entry(text)) else None

    def add(self, text: str, value: Json) -> str:
        return text if self.entry(text) else jsonc.put(text, [*self.under, PROGRAM_NAME], value)

    def remove(self, text: str) -> str:
        return jsonc.remove(text, [*self.under, PROGRAM_NAME]) if self.read(text) else text


def our_servers(host: Host, text: str) -> dict[SettingsPart, Json]:
    """Our entries in a file that has servers for all projects, and others for each."""
    settings = jsonc.load(text)
    folders = _container_at(text, ["projects"], dict)
    places = [("mcpServers",), *(("projects", folder, "mcpServers") for folder in folders)]
    entries = {place: jsonc.get(settings, [*place, PROGRAM_NAME]) for place in places}
    return {ServerPart(host, place): e for place, e in entries.items() if is_our_server(host, e)}


@dataclass(frozen=True)
class TomlServerPart(ServerPart):
    """Edited as lines: a TOML library takes the comments after a table to be part of it."""

    def entry(self, text: str) -> Any:
        return jsonc.get(_load_toml(text), ["mcp_servers", PROGRAM_NAME])

    def read(self, text: str) -> Any:
        entry = super().read(text)
        with suppress(ValueError):  # written in a form that cannot be cut out as lines
            if entry and self.entry(self._without_tables(text)) is None:
                return entry
        return None

    def add(self, text: str, value: Json) -> str:
        if self.entry(text):
            return text
        # One table, so that a key which a person adds below it belongs to the server.
        table = f"[mcp_servers.{PROGRAM_NAME}]\n" + "".join(_dotted_lines([], value))
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        text += (gap + table).replace("\n", _line_end(text))
        try:
            self.entry(text)
        except ValueError:
            raise ValueError("mcp_servers must be written as [mcp_servers.NAME] tables") from None
        return text

    def remove(self, text: str) -> str:
        return self._without_tables(text) if self.read(text) else text

    def _without_tables(self, text: str) -> str:
        return _SERVER_TABLE.sub("", text)


@dataclass(frozen=True)
class TomlSettingPart:
    """A top-level key. It is ours only on the very line that we wrote, comment and all."""

    key: str
    value: int

    def is_set_by_person(self, text: str) -> bool:
        return self.key in _load_toml(self.remove(text))

    def read(self, text: str) -> bool | None:
        return True if self.remove(text) != text else None

    def add(self, text: str, value: bool) -> str:
        mark = "\ufeff" if text.startswith("\ufeff") else ""
        # At the top, since further down it would belong to a table.
        return mark + self._line() + _line_end(text) + text.removeprefix(mark)

    def remove(self, text: str) -> str:
        return re.sub(rf"(?m)^(\ufeff?){re.escape(self._line())}(?:\r?\n|\Z)", r"\1", text)

    def _line(self) -> str:
        return f"{self.key} = {self.value}  # added by {PROGRAM_NAME}"


@dataclass(frozen=True)
class SkillPart:
    def read(self, text: str) -> str | None:
        return text.replace("\r\n", "\n") if is_unedited(text) else None

    def add(self, text: str, value: str) -> str:
        return text or value

    def remove(self, text: str) -> str:
        return "" if is_unedited(text) else text


@dataclass(frozen=True)
class GitExcludePart:
    """A block of `.git/info/exclude`, at its top, so that the user's own lines overrule it."""

    label: str

    def read(self, text: str) -> list[str] | None:
        found = self._block().search(text)
        return found[1].splitlines() if found else None

    def add(self, text: str, value: list[str]) -> str:
        return "\n".join([f"# {self.label}", *value, f"# end of {self.label}", text])

    def remove(self, text: str) -> str:
        return self._block().sub("", text)

    def _block(self) -> re.Pattern[str]:
        label = re.escape(self.label)
        return re.compile(rf"^# {label}\r?\n((?:/.*\n)*)# end of {label}\r?\n", re.MULTILINE)


def _dotted_lines(keys: list[str], value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _dotted_lines([*keys, key], item)
    else:
        import tomlkit  # slow, and a hook only reads settings

        yield f"{tomlkit.key(keys).as_string()} = {tomlkit.item(value).as_string()}\n"


def _load_toml(text: str) -> Json:
    return tomllib.loads(text.removeprefix("\ufeff"))


def _line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _container_at(text: str, path: list[Any], kind: type) -> Any:
    """The object or list at a path, empty if absent. Any other shape is not ours to mend."""
    value = jsonc.load(text)
    for depth in range(len(path) + 1):
        expected = kind if depth == len(path) else dict
        if not isinstance(value, expected):
            name = json.dumps(".".join(path[:depth])) if depth else "the file"
            raise ValueError(f"{name} must be a JSON {'object' if expected is dict else 'list'}")
        if isinstance(value, dict) and depth < len(path):
            value = value.get(path[depth], kind() if depth == len(path) - 1 else {})
    return value
