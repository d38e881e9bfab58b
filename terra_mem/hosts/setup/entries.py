"""The hooks and the server that we register with each host, and how to know them again.

These stay in users' settings across releases: recognise every form that was ever written.
"""

import os
import re
import shlex
import shutil
import sys
from typing import Any, NamedTuple

from terra_mem.errors import Refused
from terra_mem.hosts.base import PROGRAM_NAME, RESIDENT_TOOL, Host, Subscription
from terra_mem.store import jsonc
from terra_mem.store.files import Json

# Some hosts deny every command when a hook's program is missing, or when it is silent.
_FALLBACK_SUFFIX = " 2>/dev/null || echo '{}'"
_HOOK_LINE = re.compile(rf"(.+) hook (\w+)(?: --scope=(\w+))?{re.escape(_FALLBACK_SUFFIX)}")


class HookLine(NamedTuple):
    program: str
    host: str
    scope: str = ""

    def __str__(self) -> str:
        scope = f" --scope={self.scope}" if self.scope else ""
        return f"{shlex.quote(self.program)} hook {self.host}{scope}{_FALLBACK_SUFFIX}"


def installed_program() -> str:
    """This program's full path. A host started from a desktop has another PATH than a shell."""
    beside = os.path.join(os.path.dirname(sys.executable), PROGRAM_NAME)
    for path in (sys.argv[0], beside, shutil.which(PROGRAM_NAME) or ""):
        if os.path.basename(path) == PROGRAM_NAME and os.path.isfile(path):
            return os.path.abspath(path)
    raise Refused(f"the {PROGRAM_NAME} command is not installed, so a host could not call it")


def hook_groups(host: Host, program: str, scope: str, *, resident: bool) -> dict[str, list[Json]]:
    """For each event, the items that go into the host's list for it."""
    line, groups = HookLine(program, host.name, scope), dict[str, list[Json]]()
    for subscription in host.subscriptions:
        hook: Json = {"type": "command", "command": str(line)}
        if resident and subscription.resident_fields:
            hook = {"type": "mcp_tool", "server": PROGRAM_NAME, "tool": RESIDENT_TOOL}
            hook["input"] = _resident_input_template(line, subscription)
        hook["timeout"] = subscription.seconds
        groups.setdefault(subscription.event, []).append(host.hook_item(hook, subscription))
    return groups


def parse_hook_line(hook: Any) -> HookLine | None:
    """A command hook's line, when it is ours to the letter."""
    found = _HOOK_LINE.fullmatch(str(hook.get("command"))) if isinstance(hook, dict) else None
    if not found:
        return None
    program = found[1].replace("'\"'\"'", "'")[1:-1] if found[1][0] == "'" else found[1]
    line = HookLine(program, found[2], found[3] or "")
    return line if os.path.basename(program) == PROGRAM_NAME and str(line) == found[0] else None


def is_resident(hook: Any) -> bool:
    return isinstance(hook, dict) and hook.get("tool") == RESIDENT_TOOL


def server_entry(host: Host, program: str) -> Json:
    return {"command": program, "args": ["mcp", *host.server_arguments], **host.server_fields}


def unset_tools(host: Host, *entries: Any) -> dict[str, Json]:
    """Those of the settings that we give our server's tools which none of some entries has."""
    return {
        tool: settings
        for tool, settings in host.server_tools.items()
        if all(jsonc.get(e, ["tools", tool, key]) is None for e in entries for key in settings)
    }


def is_our_server(host: Host, entry: Any) -> bool:
    """Whether `install` wrote this entry. One that a person wrote or added to is theirs."""
    program = str(entry.get("command")) if isinstance(entry, dict) else ""
    if os.path.basename(program) != PROGRAM_NAME:
        return False
    written = {key: value for key, value in entry.items() if key not in host.server_keys_of_host}
    current = server_entry(host, program)
    return written in (current, current | {"args": ["mcp"]})  # 0.2.0 gave no argument


def _resident_input_template(line: HookLine, subscription: Subscription) -> Json:
    names = ["session_id", "cwd", "transcript_path", *subscription.resident_fields.split()]
    fixed = {"host": line.host, "scope": line.scope, "hook_event_name": subscription.event}
    return fixed | {name: f"${{{name}}}" for name in names}
