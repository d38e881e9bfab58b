"""What a host waits for a person to do or approve. We only read, and grant nothing."""

import json
import os
import re
import tomllib
from typing import Any, NamedTuple

from terra_mem.errors import BadFile
from terra_mem.hosts.presence import HOOK_FILES, PERSONAL_CLAUDE_FILE
from terra_mem.hosts.setup import jsonc
from terra_mem.hosts.setup.edits import read_exactly
from terra_mem.hosts.setup.entries import NAME, TITLES
from terra_mem.hosts.setup.places import repository_of, user_file
from terra_mem.hosts.setup.wiring import Wiring
from terra_mem.store.files import Json
from terra_mem.store.project import Project, within
from terra_mem.store.trust import content_hash


class Pending(NamedTuple):
    cause: str
    action: str
    stops_hooks: bool = False  # and the host will not ask about it by itself


def pending_approvals(project: Project, wiring: Wiring) -> list[Pending]:
    check = {"claude": _claude, "codex": _codex, "gemini": _gemini}.get(wiring.host)
    return _unread(project, wiring) + check(project, wiring) if check and wiring.hooks else []


def _unread(project: Project, wiring: Wiring) -> list[Pending]:
    """We keep comments and a byte order mark, but not every host reads a file that has them."""
    path = wiring.hooks_file.path if wiring.hooks_file else ""
    text = read_exactly(path) or ""
    if wiring.host != "claude" and text.startswith("\ufeff"):
        what = "the byte order mark"
    elif wiring.host != "gemini" and jsonc.has_comments(text):
        what = "the comments"
    else:
        return []
    cause = f"{TITLES[wiring.host]} cannot read the file, so no hook in it runs"
    return [Pending(cause, f"remove {what} from {project.relative(path)}", True)]


def _claude(project: Project, wiring: Wiring) -> list[Pending]:
    found = []
    paths = [user_file(project, "claude", HOOK_FILES["claude"]).path] + [
        os.path.join(project.root, name) for name in (HOOK_FILES["claude"], PERSONAL_CLAUDE_FILE)
    ]
    settings = {path: _settings(path) for path in paths}
    switches = [path for path in paths if "disableAllHooks" in settings[path]]
    if switches and settings[switches[-1]]["disableAllHooks"]:
        found.append(Pending("hooks are off", f"remove disableAllHooks from {switches[-1]}", True))
    state = _settings(user_file(project, "claude", ".mcp.json").path)
    known = _table(state, "projects", repository_of(project))
    layers = [*settings.values(), known]
    if wiring.server_file and wiring.server_file.base == project.root:
        if any(NAME in str(layer.get("disabledMcpjsonServers")) for layer in layers):
            action = f"remove {NAME} from disabledMcpjsonServers in Claude Code's settings"
            found.append(Pending("the MCP server was declined", action, wiring.resident))
        elif not any(
            NAME in str(layer.get("enabledMcpjsonServers"))
            or layer.get("enableAllProjectMcpServers")
            for layer in layers
        ):
            action = f"start Claude Code here and accept {NAME}"
            found.append(Pending("the MCP server is not approved", action))
    return found


def _codex(project: Project, wiring: Wiring) -> list[Pending]:
    found = []
    config = _settings(user_file(project, "codex", ".codex/config.toml").path)
    folders = (project.root, repository_of(project))
    if not any(_table(config, "projects", f).get("trust_level") == "trusted" for f in folders):
        found.append(Pending("the project is not trusted", "start Codex here and trust it"))
    path = wiring.hooks_file.path if wiring.hooks_file else ""
    groups, waiting = _table(_settings(path), "hooks"), []
    for (_, event, number, *inner), hook in wiring.hooks:
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
        state = _table(config, "hooks", "state", f"{path}:{name}:{number}:{(inner or [0])[-1]}")
        approved = state.get("trusted_hash") == _codex_hash(name, groups[event][number], hook)
        if not approved or state.get("enabled") is False:
            waiting.append(event)
    if waiting:
        which = "our" if len(waiting) == len(wiring.hooks) else f"our {', '.join(waiting)}"
        cause = f"Codex silently skips {which} hooks until they are approved"
        found.append(Pending(cause, "start Codex here, and approve the hooks in /hooks", True))
    return found


def _codex_hash(event: str, group: Json, hook: Json) -> str:
    """As Codex 0.177 names a definition, so that a hook changed since its approval shows."""
    defaults = {"async": False} if hook.get("type") == "command" else {}
    identity = group | {"event_name": event, "hooks": [defaults | hook]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + content_hash(text)


def _gemini(project: Project, wiring: Wiring) -> list[Pending]:
    found = []
    name = HOOK_FILES["gemini"]
    for path in (user_file(project, "gemini", name).path, os.path.join(project.root, name)):
        switches = _table(_settings(path), "hooksConfig")
        if switches.get("enabled") is False or NAME in str(switches.get("disabled")):
            found.append(Pending("hooks are off", f"turn them on in hooksConfig of {path}", True))
    rules = _settings(user_file(project, "gemini", ".gemini/trustedFolders.json").path)
    trusted = [
        os.path.dirname(folder) if rule == "TRUST_PARENT" else folder
        for folder, rule in rules.items()
        if rule in ("TRUST_FOLDER", "TRUST_PARENT")
    ]
    if not any(within(project.root, folder.rstrip("/")) for folder in trusted):
        found.append(Pending("the folder is not trusted", "start Gemini CLI here and trust it"))
    return found


def _settings(path: str) -> Json:
    """A file that cannot be read approves nothing."""
    try:
        text = (read_exactly(path) or "").removeprefix("\ufeff")
        return _table(tomllib.loads(text) if path.endswith(".toml") else jsonc.load(text))
    except (BadFile, ValueError):
        return {}


def _table(data: Any, *path: str) -> Json:
    return found if isinstance(found := jsonc.get(data, path), dict) else {}
