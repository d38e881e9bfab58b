"""Which changes to a host's settings would stop our hooks."""

import json
import tomllib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from terra_mem.guard.known_names import KNOWN
from terra_mem.store import jsonc
from terra_mem.store.file_change import FileChange

_NAME = "terra-mem"
_SETTINGS = KNOWN["host_settings"]


def harm_to_hooks(change: FileChange, name: str) -> str:
    """How a change to the host's file `name` would stop our hooks; empty if it leaves them."""
    if name.rpartition("/")[2].startswith(f"{_NAME}."):  # a file that holds nothing but ours
        return "" if change.after == change.before else "all of that file is for our hooks"
    before = {} if change.is_new else _load(name, change.before)
    after = _load(name, change.after)
    if after is None:
        return "the host could no longer read it" if before and any(_entries(before)) else ""
    # A file that is being mended has nothing to compare with, except for our name.
    if before is None and _NAME in change.before and not any(_entries(after)):
        return "it drops our entries"
    if lost := set(_entries(before)) - set(_entries(after)):
        return f"it drops or changes our entry in {min(lost)[0]}"
    if gained := set(_switches(after)) - set(_switches(before)):
        return f"it sets {min(gained).partition('=')[0]}"
    return ""


def _load(name: str, text: str) -> Any:
    try:
        if name.endswith(".toml"):
            return tomllib.loads(text)
        if name.endswith(tuple(_SETTINGS["with_comments"])):
            return jsonc.load(text)
        return json.loads(text) if text.strip() else {}
    except (ValueError, RecursionError):
        return None


def _entries(value: Any, place: str = "", matcher: str = "") -> Iterator[tuple[str, str, str]]:
    """Our hooks, server, approvals and plugin: where each is, its matcher, and all that it says."""
    if isinstance(value, list):
        for item in value:
            yield from _entries(item, place, matcher)
    elif isinstance(value, dict):
        runs = f"{value.get('command')} {value.get('server')}"
        is_hook = place.startswith("hooks.") and _NAME in runs
        is_plugin = place in _SETTINGS["plugin_lists"] and value.get("name") == _NAME
        is_server = place.lower().endswith(f"servers.{_NAME}")
        if is_hook or is_plugin or is_server or "trusted_hash" in value:
            yield place, matcher, json.dumps(value, sort_keys=True, default=str)
            return
        for key, item in value.items():
            if place in _SETTINGS["plugin_lists"] and str(key).partition("@")[0] == _NAME and item:
                yield place, key, json.dumps(item, sort_keys=True, default=str)
                continue
            yield from _entries(item, f"{place}.{key}".lstrip("."), str(value.get("matcher", "")))
    elif value == _NAME and place.endswith(tuple(_SETTINGS["approvals"])):
        yield place, "", ""


def _switches(value: Any, place: str = "") -> Iterator[str]:
    """The settings that turn us off or approve us, as `key.key=value`."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _switches(item, f"{place}.{key}".lstrip("."))
    elif isinstance(value, list):
        for item in value:
            yield from _switches(item, place)
    else:
        setting = f"{place}={value}"
        if any(fnmatchcase(setting.lower(), pattern.lower()) for pattern in _SETTINGS["switches"]):
            yield setting
