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
from terra_mem.hooks.responder import QUIET_ENV_VAR, RESIDENT_TOOL
from terra_mem.store.files import Json

PROGRAM_NAME = "terra-mem"  # of the program, the server and the skill
HOST_TITLES = {
    "claude": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "cursor": "Cursor",
}
RESIDENT_HOSTS = ("claude", "codex")
TIMEOUT_SECONDS = 10

# Gemini CLI denies every command when a hook's program is missing, and Cursor when it is silent.
_FALLBACK_SUFFIX = " 2>/dev/null || echo '{}'"
_HOOK_LINE = re.compile(rf"(.+) hook (\w+)(?: --scope=(\w+))?{re.escape(_FALLBACK_SUFFIX)}")
_SERVER_ENV_VARS = ["TERRA_MEM_HOME", QUIET_ENV_VAR, "XDG_DATA_HOME", "XDG_STATE_HOME"]


class Subscription(NamedTuple):
    event: str
    matcher: str = ""
    resident_fields: str = ""  # what the server is sent; with none, the hook is always spawned
    seconds: int = TIMEOUT_SECONDS


_CALL_FIELDS = "tool_name tool_input tool_use_id"
SUBSCRIPTIONS = {
    "claude": (
        Subscription("SessionStart"),
        Subscription("SubagentStart", "", "agent_id"),
        Subscription("UserPromptSubmit", "", "agent_id prompt"),
        Subscription("PreToolUse", "Bash", f"agent_id {_CALL_FIELDS}"),
        Subscription("PostToolUse", "Bash", f"agent_id {_CALL_FIELDS} tool_response"),
        Subscription("PostToolUseFailure", "Bash", f"agent_id {_CALL_FIELDS} error is_interrupt"),
        Subscription("PostCompact"),
        Subscription("Stop"),
        Subscription("SessionEnd", seconds=3),
    ),
    "codex": (
        Subscription("SessionStart"),
        Subscription("SubagentStart", "", "agent_id"),
        Subscription("UserPromptSubmit", "", "prompt"),
        Subscription("PreToolUse", "Bash", _CALL_FIELDS),
        Subscription("PostToolUse", "Bash", f"{_CALL_FIELDS} tool_response"),
        Subscription("PostCompact"),
        Subscription("SessionEnd", seconds=3),
    ),
    "gemini": (
        Subscription("SessionStart"),
        Subscription("BeforeAgent"),
        Subscription("BeforeTool", "run_shell_command"),
        Subscription("AfterTool", "run_shell_command"),
        Subscription("SessionEnd", seconds=3),
    ),
    "cursor": (
        Subscription("sessionStart"),
        Subscription("beforeSubmitPrompt"),
        Subscription("beforeShellExecution"),
        Subscription("postToolUse", "Shell"),
        Subscription("postToolUseFailure", "Shell"),
        Subscription("preCompact"),
        Subscription("sessionEnd", seconds=3),
    ),
}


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


def hook_groups(line: HookLine, *, resident: bool) -> dict[str, Json]:
    """For each event, the item that goes into the host's list for it."""
    groups = {}
    for event, matcher, fields, seconds in SUBSCRIPTIONS[line.host]:
        hook: Json = {"type": "command", "command": str(line)}
        if resident and fields:
            hook = {"type": "mcp_tool", "server": PROGRAM_NAME, "tool": RESIDENT_TOOL}
            hook["input"] = _resident_input_template(line, event, fields)
        hook["timeout"] = seconds * 1000 if line.host == "gemini" else seconds
        if line.host == "gemini":
            hook["name"] = PROGRAM_NAME
        matching = {"matcher": matcher} if matcher else {}
        groups[event] = hook | matching if line.host == "cursor" else matching | {"hooks": [hook]}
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


def server_entry(host: str, program: str) -> Json:
    entry: Json = {"command": program, "args": ["mcp"]}
    if host == "codex":  # it gives a server only the variables that are named
        entry["env_vars"] = _SERVER_ENV_VARS
    return entry


def is_our_server(host: str, entry: Any) -> bool:
    """One that a person wrote or added to is theirs."""
    program = str(entry.get("command")) if isinstance(entry, dict) else ""
    return os.path.basename(program) == PROGRAM_NAME and entry == server_entry(host, program)


def _resident_input_template(line: HookLine, event: str, fields: str) -> Json:
    names = ["session_id", "cwd", "transcript_path", *fields.split()]
    fixed = {"host": line.host, "scope": line.scope, "hook_event_name": event}
    return fixed | {name: f"${{{name}}}" for name in names}
