"""Helpers for the hosts' files: what their payloads and replies have in common."""

import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from typing import Any

from terra_mem.store.events import Event, EventKind, Reply
from terra_mem.store.files import Json
from terra_mem.store.journal import truncate_middle

MAX_OUTPUT_CHARS = 200_000
DENY_VERDICTS = ("pause", "block")
# How much of a transcript's end is searched for what no hook was told. Edits are frequent.
TAIL_BYTES, TAIL_BYTES_AT_EDIT = 1_000_000, 128_000

_TURN_ENDS = ("Stop", "AfterAgent")
_MAX_ERROR_CHARS = 400
_LOG_TAIL_BYTES = 16_000
_OUR_TOOLS = ("mem_save", "mem_recall", "mem_context", "mem_get", "mem_project", "mem_session")
_PATCH_HEADERS = ("Add File: ", "Update File: ", "Delete File: ", "Move to: ")
_WRITING_WORDS = ("edit", "write", "patch", "replace", "insert", "create", "update", "append")
# Where the error of a tool that writes goes on to quote what it was given, or what it found.
_QUOTATION = (
    r"""(?<!\w)['"`“‘](?!(?:old_string|new_string|file_path)\W)"""
    r"|\b(?:found|find|match\w*|string|text|content|got|explanation)\b[^:'\"`]{0,40}:"
)
_PARAMETER_ERRORS = ("The required parameter", "An unexpected parameter", "The parameter")


def get_string(fields: Json, name: str) -> str:
    value = fields.get(name)
    return value if isinstance(value, str) else ""


def get_object(fields: Json, name: str) -> Json:
    """A nested object. Cursor, and Claude Code's `mcp_tool` hooks, send some as JSON text."""
    value = fields.get(name)
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = json.loads(value)
        except ValueError:
            return {}
    return value if isinstance(value, dict) else {}


def make_event(payload: Json, host: str, kind: EventKind, **fields: Any) -> Event:
    """Reads `session_id`, `cwd`, `tool_use_id` and `agent_id`, unless `fields` has their values."""
    common: Json = {
        "session": get_string(payload, "session_id"),
        "cwd": get_string(payload, "cwd"),
        "call_id": get_string(payload, "tool_use_id"),
        "agent": get_string(payload, "agent_id"),
    }
    took = payload.get("duration_ms", payload.get("duration"))
    if kind == "finished" and "text" in fields and isinstance(took, int | float) and 0 < took < 1e9:
        common["seconds"] = round(took / 1000, 2)
    event = Event(kind, host=host, at=time.time(), **common | fields)
    return event._replace(output=limit_output(event.output))


def limit_output(output: str) -> str:
    """Keep both ends, redacted with a wide margin: all of it could take many seconds."""
    if len(output) <= MAX_OUTPUT_CHARS:
        return output
    from terra_mem.text.redaction import redact, without_private

    margins = truncate_middle(without_private(output), 2 * MAX_OUTPUT_CHARS)
    return truncate_middle(redact(margins), MAX_OUTPUT_CHARS)


def session_events(payload: Json, host: str) -> list[Event]:
    """The events around commands, which Claude Code and Codex name and shape alike."""
    match payload.get("hook_event_name"):
        case "SessionStart":
            return [make_event(payload, host, "started", source=get_string(payload, "source"))]
        case "SubagentStart":
            return [make_event(payload, host, "started", source="subagent")]
        case "UserPromptSubmit":
            return [make_event(payload, host, "prompt", text=get_string(payload, "prompt"))]
        case "Stop":
            words = get_string(payload, "last_assistant_message")
            return [make_event(payload, host, "stopping", text=words)]
        case "PostCompact":
            return [
                make_event(payload, host, "compacted", text=get_string(payload, "compact_summary"))
            ]
        case "SessionEnd":
            return [make_event(payload, host, "ended")]
    return []


def get_shell_command(payload: Json, tool: str) -> str:
    """The command, when the payload is about the host's shell tool."""
    if payload.get("tool_name") != tool:
        return ""
    return get_string(get_object(payload, "tool_input"), "command")


def file_tool_events(call: Event, payload: Json, *, removes: bool = False) -> list[Event]:
    """The event for a tool that is about to change one file."""
    from terra_mem.hosts.file_tools import tool_events

    return tool_events(call, get_object(payload, "tool_input"), removes=removes)


def patch_tool_events(call: Event, text: str, *, in_shell: bool = False) -> list[Event]:
    """The event for a patch that is about to be applied, by a tool or in a command line."""
    if " File: " not in text:
        return []
    from terra_mem.hosts import patches

    return patches.shell_patch_events(call) if in_shell else patches.patch_events(call, text)


def patch_paths(patch: str) -> list[str]:
    headers = (part.partition("\n")[0] for part in patch.split("\n*** "))
    return [line.partition(": ")[2].strip() for line in headers if line.startswith(_PATCH_HEADERS)]


def as_edit(call: Event, paths: Iterable[str]) -> list[Event]:
    """The event for a call that has changed some files."""
    text = "\n".join(filter(None, paths))
    return [call._replace(kind="edited", text=text)] if text else []


def as_read(call: Event, paths: Iterable[str]) -> list[Event]:
    """The event for a call that has shown the agent some files."""
    return [event._replace(kind="read") for event in as_edit(call, paths)]


def as_tool_failure(call: Event, tool: str, error: str) -> list[Event]:
    """The event for a call that failed, unless the tool is one of ours."""
    is_ours = "terra_mem_" in tool.replace("-", "_") or tool.removeprefix("MCP:") in _OUR_TOOLS
    if not tool or is_ours:
        return []
    return [call._replace(kind="tool_failed", text=tool, output=_error_lines(tool, error))]


def _error_lines(tool: str, error: str) -> str:
    """What names an error. The rest may quote a file, and no file's contents may be kept."""
    lines = [line.strip() for line in error.strip().split("\n")]
    if lines[0].startswith("Traceback "):
        lines = lines[-1:]
    writes = any(word in tool.lower() for word in _WRITING_WORDS)
    # A bare heading or bracket names nothing.
    named = (line for line in lines[:3] if writes or " " in line.strip("#*{[ "))
    first = next(named, lines[0]).partition("\\n")[0]
    if len(first) > _MAX_ERROR_CHARS:  # between words, since redaction cannot know half a secret
        first = first[:_MAX_ERROR_CHARS].rpartition(" ")[0]
    if writes and (quoted := re.search(_QUOTATION, first, re.IGNORECASE)):
        first = first[: quoted.end() - 1].rstrip()
    if first.startswith("InputValidationError"):
        return "\n".join([first, *(line for line in lines if line.startswith(_PARAMETER_ERRORS))])
    return first


def message_texts(content: object) -> list[str]:
    """The text of a message, which is a string or a list of parts."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return [text for text in texts if isinstance(text, str)]


def tag_content(text: str, tag: str) -> str | None:
    """What the first element with this tag holds."""
    _, found, rest = text.partition(f"<{tag}>")
    return rest.partition(f"</{tag}>")[0] if found else None


def render_hook_output(payload: Json, reply: Reply) -> Json:
    """The reply form that Claude Code and Codex share. Codex runs the command on any other key."""
    event_name = get_string(payload, "hook_event_name")
    said: Json = {}
    notice = {"systemMessage": reply.to_user} if reply.to_user else {}
    if event_name in _TURN_ENDS and reply.verdict in DENY_VERDICTS:
        return {"decision": "block", "reason": reply.to_model} | notice
    if reply.verdict in (*DENY_VERDICTS, "ask"):
        decision = "ask" if reply.verdict == "ask" else "deny"
        said = {"permissionDecision": decision, "permissionDecisionReason": reply.to_model}
    elif reply.to_model and event_name not in (*_TURN_ENDS, "SessionEnd"):  # it would force a turn
        said = {"additionalContext": reply.to_model}
    answer: Json = {"hookSpecificOutput": {"hookEventName": event_name, **said}} if said else {}
    return answer | notice


def find_recent_records(path: str, needle: str, last_bytes: int) -> Iterator[Json]:
    """The records near the end of a JSONL transcript that hold a text, the newest first."""
    data = _read_tail(path, last_bytes)
    start = len(data)
    while (found := data.rfind(needle.encode(errors="replace"), 0, start)) >= 0:
        start, end = data.rfind(b"\n", 0, found) + 1, data.find(b"\n", found)
        try:
            record = json.loads(data[start : end if end >= 0 else None])
        except ValueError:
            continue
        if isinstance(record, dict):
            yield record


def read_log_tail(path: str) -> str:
    """The last whole lines that a background command wrote."""
    data = _read_tail(path, _LOG_TAIL_BYTES)
    whole = data if len(data) < _LOG_TAIL_BYTES else data.partition(b"\n")[2]
    return whole.decode(errors="replace")


def _read_tail(path: str, last_bytes: int) -> bytes:
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            file.seek(max(os.fstat(file.fileno()).st_size - last_bytes, 0))
            return file.read(last_bytes)
    except OSError:
        return b""
