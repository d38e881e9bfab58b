"""The plugin at the repository's root, made from the same entries as `install` writes.

It has Claude Code's layout, which other hosts also read. `docs/generate.py` writes it.
"""

import json

from terra_mem import __version__
from terra_mem.hosts import all_hosts, load_host
from terra_mem.hosts.base import PROGRAM_NAME, TIMEOUT_SECONDS, Host
from terra_mem.hosts.setup.edits import SettingsFile, load_settings
from terra_mem.hosts.setup.entries import hook_groups, server_entry
from terra_mem.hosts.setup.skill import usage_skill_text
from terra_mem.hosts.setup.targets import project_file, user_settings_file
from terra_mem.store import jsonc
from terra_mem.store.files import Json
from terra_mem.store.project import Project

LAYOUT_HOST = "claude"

_DESCRIPTION = (
    "A memory for coding agents: it learns what failed and what you corrected, and stops"
    " destructive commands. Needs the terra-mem command on PATH."
)
_CHECK_LINE = """/bin/sh "${CLAUDE_PLUGIN_ROOT}/hooks/check-program.sh" 2>/dev/null || echo '{}'"""


def plugin_hooks() -> dict[str, list[Json]]:
    """Each host sends its own payloads to these lines, and is known by them."""
    groups = hook_groups(load_host(LAYOUT_HOST), PROGRAM_NAME, "plugin")
    check = {"type": "command", "command": _CHECK_LINE, "timeout": TIMEOUT_SECONDS}
    groups["SessionStart"].append({"hooks": [check]})
    return groups


def plugin_server() -> Json:
    entry = server_entry(load_host(LAYOUT_HOST), PROGRAM_NAME, "plugin")
    for host in all_hosts():
        if host.plugin_lists:
            entry |= host.server_fields
    return entry


def plugin_files() -> dict[str, str]:
    """The text of each generated file, by its path in the repository."""
    about = {"name": PROGRAM_NAME, "description": _DESCRIPTION}
    maker = {"name": PROGRAM_NAME}
    tables = {
        ".claude-plugin/marketplace.json": about
        | {"owner": maker, "plugins": [about | {"source": "./plugin"}]},
        "plugin/.claude-plugin/plugin.json": about | {"version": __version__, "author": maker},
        "plugin/hooks/hooks.json": {"hooks": plugin_hooks()},
        "plugin/.mcp.json": {"mcpServers": {PROGRAM_NAME: plugin_server()}},
    }
    files = {path: json.dumps(table, indent=2) + "\n" for path, table in tables.items()}
    return files | {f"plugin/skills/{PROGRAM_NAME}/SKILL.md": usage_skill_text(everywhere=True)}


def find_enabled_plugin(project: Project, host: Host) -> tuple[str, SettingsFile] | None:
    """The host's name for our plugin, if it is on in this project, and the file that says so."""
    enabled: dict[str, SettingsFile] = {}
    for name in host.plugin_lists:
        file = project_file(project, name)
        if name.startswith("~/"):
            file = user_settings_file(project, host, name.removeprefix("~/"))
        listed = jsonc.get(load_settings(file.path), [host.plugins_key])
        for plugin, state in listed.items() if isinstance(listed, dict) else ():
            is_on = state.get("enabled", True) if isinstance(state, dict) else state
            if is_on and plugin.partition("@")[0] == PROGRAM_NAME:
                enabled[plugin] = file
            else:
                enabled.pop(plugin, None)
    return next(iter(enabled.items()), None)
