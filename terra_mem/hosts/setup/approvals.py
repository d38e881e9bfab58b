"""What a host waits for a person to do or approve. We only read, and grant nothing."""

import json
import os
import re
import tomllib
from typing import Any, NamedTuple

from terra_mem.errors import BadFile
from terra_mem.hosts.installed import HOOK_FILES, PERSONAL_CLAUDE_FILE
from terra_mem.hosts.setup import jsonc
from terra_mem.hosts.setup.edits import read_verbatim
from terra_mem.hosts.setup.entries import HOST_TITLES, PROGRAM_NAME
from terra_mem.hosts.setup.installation import Installation
from terra_mem.hosts.setup.targets import repository_path, user_settings_file
from terra_mem.store.files import Json
from terra_mem.store.project import Project, is_within
from terra_mem.store.trust import content_hash


class PendingApproval(NamedTuple):
    cause: str
    action: str
    stops_hooks: bool = False  # and the host will not ask about it by itself


def pending_approvals(project: Project, installation: Installation) -> list[PendingApproval]:
    check = {
        "claude": _claude_approvals,
        "codex": _codex_approvals,
        "gemini": _gemini_approvals,
    }.get(installation.host)
    return (
        _check_file_readable(project, installation) + check(project, installation)
        if check and installation.hooks
        else []
    )


def _check_file_readable(project: Project, installation: Installation) -> list[PendingApproval]:
    """We keep comments and a byte order mark, but not every host reads a file that has them."""
    path = installation.hooks_file.path if installation.hooks_file else ""
    text = read_verbatim(path) or ""
    if installation.host != "claude" and text.startswith("\ufeff"):
        what = "the byte order mark"
    elif installation.host != "gemini" and jsonc.has_comments(text):
        what = "the comments"
    else:
        return []
    cause = f"{HOST_TITLES[installation.host]} cannot read the file, so no hook in it runs"
    return [PendingApproval(cause, f"remove {what} from {project.relative(path)}", True)]


def _claude_approvals(project: Project, installation: Installation) -> list[PendingApproval]:
    found = []
    paths = [user_settings_file(project, "claude", HOOK_FILES["claude"]).path] + [
        os.path.join(project.root, name) for name in (HOOK_FILES["claude"], PERSONAL_CLAUDE_FILE)
    ]
    settings = {path: _load_settings(path) for path in paths}
    switches = [path for path in paths if "disableAllHooks" in settings[path]]
    if switches and settings[switches[-1]]["disableAllHooks"]:
        found.append(
            PendingApproval("hooks are off", f"remove disableAllHooks from {switches[-1]}", True)
        )
    state = _load_settings(user_settings_file(project, "claude", ".mcp.json").path)
    known = _get_table(state, "projects", repository_path(project))
    layers = [*settings.values(), known]
    if installation.server_file and installation.server_file.base == project.root:
        if any(PROGRAM_NAME in str(layer.get("disabledMcpjsonServers")) for layer in layers):
            action = f"remove {PROGRAM_NAME} from disabledMcpjsonServers in Claude Code's settings"
            found.append(
                PendingApproval("the MCP server was declined", action, installation.resident)
            )
        elif not any(
            PROGRAM_NAME in str(layer.get("enabledMcpjsonServers"))
            or layer.get("enableAllProjectMcpServers")
            for layer in layers
        ):
            action = f"start Claude Code here and accept {PROGRAM_NAME}"
            found.append(PendingApproval("the MCP server is not approved", action))
    return found


def _codex_approvals(project: Project, installation: Installation) -> list[PendingApproval]:
    found = []
    config = _load_settings(user_settings_file(project, "codex", ".codex/config.toml").path)
    folders = (project.root, repository_path(project))
    if not any(_get_table(config, "projects", f).get("trust_level") == "trusted" for f in folders):
        found.append(PendingApproval("the project is not trusted", "start Codex here and trust it"))
    path = installation.hooks_file.path if installation.hooks_file else ""
    groups, waiting = _get_table(_load_settings(path), "hooks"), []
    for (_, event, number, *inner), hook in installation.hooks:
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
        state = _get_table(config, "hooks", "state", f"{path}:{name}:{number}:{(inner or [0])[-1]}")
        approved = state.get("trusted_hash") == _codex_hash(name, groups[event][number], hook)
        if not approved or state.get("enabled") is False:
            waiting.append(event)
    if waiting:
        which = "our" if len(waiting) == len(installation.hooks) else f"our {', '.join(waiting)}"
        cause = f"Codex silently skips {which} hooks until they are approved"
        found.append(
            PendingApproval(cause, "start Codex here, and approve the hooks in /hooks", True)
        )
    return found


def _codex_hash(event: str, group: Json, hook: Json) -> str:
    """As Codex 0.177 names a definition, so that a hook changed since its approval shows."""
    defaults = {"async": False} if hook.get("type") == "command" else {}
    identity = group | {"event_name": event, "hooks": [defaults | hook]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + content_hash(text)


def _gemini_approvals(project: Project, installation: Installation) -> list[PendingApproval]:
    found = []
    name = HOOK_FILES["gemini"]
    for path in (
        user_settings_file(project, "gemini", name).path,
        os.path.join(project.root, name),
    ):
        switches = _get_table(_load_settings(path), "hooksConfig")
        if switches.get("enabled") is False or PROGRAM_NAME in str(switches.get("disabled")):
            found.append(
                PendingApproval("hooks are off", f"turn them on in hooksConfig of {path}", True)
            )
    rules = _load_settings(
        user_settings_file(project, "gemini", ".gemini/trustedFolders.json").path
    )
    trusted = [
        os.path.dirname(folder) if rule == "TRUST_PARENT" else folder
        for folder, rule in rules.items()
        if rule in ("TRUST_FOLDER", "TRUST_PARENT")
    ]
    if not any(is_within(project.root, folder.rstrip("/")) for folder in trusted):
        found.append(
            PendingApproval("the folder is not trusted", "start Gemini CLI here and trust it")
        )
    return found


def _load_settings(path: str) -> Json:
    """A file that cannot be read approves nothing."""
    try:
        text = (read_verbatim(path) or "").removeprefix("\ufeff")
        return _get_table(tomllib.loads(text) if path.endswith(".toml") else jsonc.load(text))
    except (BadFile, ValueError):
        return {}


def _get_table(data: Any, *path: str) -> Json:
    return found if isinstance(found := jsonc.get(data, path), dict) else {}
