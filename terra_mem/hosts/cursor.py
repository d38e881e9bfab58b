"""Cursor's hook payloads and replies, as its documentation gives them."""

import os

from terra_mem.hosts.payloads import (
    DENY_VERDICTS,
    first_workspace_root,
    get_object,
    get_shell_command,
    get_string,
    make_event,
)
from terra_mem.store.events import Event, Reply
from terra_mem.store.files import Json

ADVISES_BEFORE = False  # a permission hook has no reply that only adds context
CAN_ASK = False  # `preToolUse` does not enforce it


def events(payload: Json) -> list[Event]:
    name = payload.get("hook_event_name")
    session = get_string(payload, "conversation_id") or get_string(payload, "session_id")
    payload = payload | {"session_id": session, "cwd": _working_directory(payload)}
    if command := get_shell_command(payload, "Shell"):
        if name == "preToolUse":
            return [make_event(payload, "cursor", "proposed", text=command)]
        if name == "postToolUse":
            return [
                make_event(
                    payload, "cursor", "finished", text=command, **_parse_tool_response(payload)
                )
            ]
        if name == "postToolUseFailure" and payload.get("failure_type") != "permission_denied":
            return [
                make_event(
                    payload, "cursor", "finished", text=command, **_parse_tool_failure(payload)
                )
            ]
    match name:
        case "beforeShellExecution":
            return [make_event(payload, "cursor", "proposed", text=get_string(payload, "command"))]
        case "sessionStart":
            return [make_event(payload, "cursor", "started", source="startup")]
        case "beforeSubmitPrompt":
            return [make_event(payload, "cursor", "prompt", text=get_string(payload, "prompt"))]
        case "preCompact":
            return [make_event(payload, "cursor", "compacted")]
        case "sessionEnd":
            return [make_event(payload, "cursor", "ended")]
    return []


def render(payload: Json, reply: Reply) -> Json:
    if reply.verdict in DENY_VERDICTS:
        said = reply.to_model
        return {"permission": "deny", "user_message": said, "agent_message": said}
    if payload.get("hook_event_name") == "beforeSubmitPrompt":
        return {"continue": True} | ({"user_message": reply.to_user} if reply.to_user else {})
    answer = {"additional_context": reply.to_model} if reply.to_model else {}
    return answer | ({"user_message": reply.to_user} if reply.to_user else {})


def _working_directory(payload: Json) -> str:
    """A `cwd` may be empty, and a user's hook runs in `~/.cursor`."""
    named = get_string(get_object(payload, "tool_input"), "working_directory")
    return os.path.normpath(
        os.path.join(first_workspace_root(payload), named or get_string(payload, "cwd"))
    )


def _parse_tool_response(payload: Json) -> Json:
    result = get_object(payload, "tool_output")
    parts = (get_string(result, name) for name in ("stdout", "stderr", "output"))
    code = result.get("exitCode")
    return {
        "output": "\n".join(filter(None, parts)) if result else get_string(payload, "tool_output"),
        "exit_code": code if type(code) is int else None,
    }


def _parse_tool_failure(payload: Json) -> Json:
    output = get_string(payload, "error_message")
    if payload.get("is_interrupt"):
        return {"output": output, "status": "interrupted"}
    if payload.get("failure_type") == "timeout":
        return {"output": output, "status": "timeout"}
    return {"output": output, "exit_code": 1}  # it failed, and Cursor does not say with what
