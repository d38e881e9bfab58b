"""Helpers for the hosts' files: what their payloads and replies have in common."""

import json
import os
import time
from collections.abc import Iterator
from typing import Any

from terra_mem.store.events import Event, EventKind, Reply
from terra_mem.store.files import Json
from terra_mem.store.journal import truncate_middle

MAX_OUTPUT_CHARS = 200_000
DENY_VERDICTS = ("pause", "block")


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
    event = Event(kind, host=host, at=time.time(), **common | fields)
    if len(event.output) > MAX_OUTPUT_CHARS:
        return event._replace(output=_redact_and_truncate(event.output))
    return event


def _redact_and_truncate(output: str) -> str:
    """Keep both ends, redacted with a wide margin: all of it could take many seconds."""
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


def render_hook_output(payload: Json, reply: Reply) -> Json:
    """The reply form that Claude Code and Codex share. Codex runs the command on any other key."""
    event_name = get_string(payload, "hook_event_name")
    said: Json = {}
    if reply.verdict in (*DENY_VERDICTS, "ask"):
        decision = "ask" if reply.verdict == "ask" else "deny"
        said = {"permissionDecision": decision, "permissionDecisionReason": reply.to_model}
    elif reply.to_model:
        said = {"additionalContext": reply.to_model}
    answer: Json = {"hookSpecificOutput": {"hookEventName": event_name, **said}} if said else {}
    return answer | ({"systemMessage": reply.to_user} if reply.to_user else {})


def find_recent_records(path: str, needle: str, last_bytes: int) -> Iterator[Json]:
    """The records near the end of a JSONL transcript that hold a text, the newest first."""
    if not os.path.isfile(path):
        return
    try:
        with open(path, "rb") as file:
            file.seek(max(os.fstat(file.fileno()).st_size - last_bytes, 0))
            data = file.read(last_bytes)
    except OSError:
        return
    start = len(data)
    while (found := data.rfind(needle.encode(errors="replace"), 0, start)) >= 0:
        start, end = data.rfind(b"\n", 0, found) + 1, data.find(b"\n", found)
        try:
            record = json.loads(data[start : end if end >= 0 else None])
        except ValueError:
            continue
        if isinstance(record, dict):
            yield record
