"""Cursor's hook payloads and replies, as its documentation gives them."""

import os

from terra_mem.hosts.payloads import DENYING, command_of, event_of, first_root, object_of, text_of
from terra_mem.learning.events import Event, Reply
from terra_mem.store.files import Json

ADVISES_BEFORE = False  # a permission hook has no reply that only adds context
CAN_ASK = False  # `preToolUse` does not enforce it


def events(payload: Json) -> list[Event]:
    name = payload.get("hook_event_name")
    session = text_of(payload, "conversation_id") or text_of(payload, "session_id")
    payload = payload | {"session_id": session, "cwd": _directory(payload)}
    if command := command_of(payload, "Shell"):
        if name == "preToolUse":
            return [event_of(payload, "cursor", "proposed", text=command)]
        if name == "postToolUse":
            return [event_of(payload, "cursor", "finished", text=command, **_returned(payload))]
        if name == "postToolUseFailure" and payload.get("failure_type") != "permission_denied":
            return [event_of(payload, "cursor", "finished", text=command, **_failed(payload))]
    match name:
        case "beforeShellExecution":
            return [event_of(payload, "cursor", "proposed", text=text_of(payload, "command"))]
        case "sessionStart":
            return [event_of(payload, "cursor", "started", source="startup")]
        case "beforeSubmitPrompt":
            return [event_of(payload, "cursor", "prompt", text=text_of(payload, "prompt"))]
        case "preCompact":
            return [event_of(payload, "cursor", "compacted")]
        case "sessionEnd":
            return [event_of(payload, "cursor", "ended")]
    return []


def render(payload: Json, reply: Reply) -> Json:
    if reply.verdict in DENYING:
        said = reply.to_model
        return {"permission": "deny", "user_message": said, "agent_message": said}
    if payload.get("hook_event_name") == "beforeSubmitPrompt":
        return {"continue": True} | ({"user_message": reply.to_user} if reply.to_user else {})
    answer = {"additional_context": reply.to_model} if reply.to_model else {}
    return answer | ({"user_message": reply.to_user} if reply.to_user else {})


def _directory(payload: Json) -> str:
    """A `cwd` may be empty, and a user's hook runs in `~/.cursor`."""
    named = text_of(object_of(payload, "tool_input"), "working_directory")
    return os.path.normpath(os.path.join(first_root(payload), named or text_of(payload, "cwd")))


def _returned(payload: Json) -> Json:
    result = object_of(payload, "tool_output")
    parts = (text_of(result, name) for name in ("stdout", "stderr", "output"))
    code = result.get("exitCode")
    return {
        "output": "\n".join(filter(None, parts)) if result else text_of(payload, "tool_output"),
        "exit_code": code if type(code) is int else None,
    }


def _failed(payload: Json) -> Json:
    output = text_of(payload, "error_message")
    if payload.get("is_interrupt"):
        return {"output": output, "status": "interrupted"}
    if payload.get("failure_type") == "timeout":
        return {"output": output, "status": "timeout"}
    return {"output": output, "exit_code": 1}  # it failed, and Cursor does not say with what
