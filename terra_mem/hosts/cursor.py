"""Cursor, as its documentation describes it."""

import os

from terra_mem.hosts.base import CHECK_TIMEOUT_SECONDS, Host, Subscription
from terra_mem.hosts.payloads import (
    DENY_VERDICTS,
    as_edit,
    as_read,
    as_tool_failure,
    file_tool_events,
    get_object,
    get_shell_command,
    get_string,
    make_event,
)
from terra_mem.store.events import Event, Reply
from terra_mem.store.files import Json

_FILE_TOOLS = ("Write", "Delete")


def _events(payload: Json) -> list[Event]:
    name = payload.get("hook_event_name")
    session = get_string(payload, "conversation_id") or get_string(payload, "session_id")
    payload = payload | {"session_id": session, "cwd": _working_directory(payload)}
    if command := get_shell_command(payload, "Shell"):
        if name == "preToolUse":  # without its id, as `beforeShellExecution` reports it
            return [make_event(payload, "cursor", "proposed", text=command, call_id="")]
        if name == "postToolUse":
            end = _parse_tool_response(payload)
            return [make_event(payload, "cursor", "finished", text=command, **end)]
        if name == "postToolUseFailure" and payload.get("failure_type") != "permission_denied":
            end = _parse_tool_failure(payload)
            return [make_event(payload, "cursor", "finished", text=command, **end)]
    call, tool = make_event(payload, "cursor", "finished"), get_string(payload, "tool_name")
    is_stopped = payload.get("is_interrupt") or payload.get("failure_type") == "permission_denied"
    match name:
        case "preToolUse" if tool in _FILE_TOOLS:
            return file_tool_events(call, payload, removes=tool == "Delete")
        case "stop" if payload.get("status") == "completed":
            return [make_event(payload, "cursor", "stopping")]
        case "postToolUse" if tool == "Read":
            given = get_object(payload, "tool_input")
            return as_read(call, [get_string(given, "file_path") or get_string(given, "path")])
        case "afterFileEdit":
            return as_edit(call, [get_string(payload, "file_path")])
        case "postToolUseFailure" if tool != "Shell" and not is_stopped:
            return as_tool_failure(call, tool, get_string(payload, "error_message"))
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


def _render(payload: Json, reply: Reply) -> Json:
    if payload.get("hook_event_name") == "stop":  # it submits the message as the next prompt
        return {"followup_message": reply.to_model} if reply.verdict in DENY_VERDICTS else {}
    if reply.verdict in DENY_VERDICTS:
        shown = "\n".join(filter(None, (reply.to_model, reply.to_user)))
        return {"permission": "deny", "user_message": shown, "agent_message": reply.to_model}
    if payload.get("hook_event_name") == "afterFileEdit":
        return {}  # it only observes
    if payload.get("hook_event_name") == "beforeSubmitPrompt":
        return {"continue": True} | ({"user_message": reply.to_user} if reply.to_user else {})
    answer = {"additional_context": reply.to_model} if reply.to_model else {}
    return answer | ({"user_message": reply.to_user} if reply.to_user else {})


def _first_workspace_root(payload: Json) -> str:
    """The workspace's first folder. Only tool events have a `cwd`."""
    roots = payload.get("workspace_roots")
    return roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""


def _working_directory(payload: Json) -> str:
    """Where a command runs. A `cwd` may be empty, and a user's hook runs in `~/.cursor`."""
    named = get_string(get_object(payload, "tool_input"), "working_directory")
    return os.path.normpath(
        os.path.join(_first_workspace_root(payload), named or get_string(payload, "cwd"))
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


def _hook_item(hook: Json, subscription: Subscription) -> Json:
    """The hook with its own matcher, since Cursor has no groups."""
    return hook | {"matcher": subscription.matcher} if subscription.matcher else hook


HOST = Host(
    name="cursor",
    title="Cursor",
    subscriptions=(
        Subscription("sessionStart", "briefing"),
        Subscription("beforeSubmitPrompt", "corrections"),
        Subscription("beforeShellExecution", "guard", seconds=CHECK_TIMEOUT_SECONDS),
        Subscription("preToolUse", "files", "|".join(_FILE_TOOLS)),
        Subscription("postToolUse", "learning", "Shell"),
        Subscription("postToolUseFailure", "learning", "Shell"),
        Subscription("afterFileEdit", "edits"),
        Subscription("postToolUse", "reads", "Read"),
        Subscription("postToolUseFailure", "errors", "^(?!Shell$)"),
        Subscription("preCompact", "compaction"),
        Subscription("stop", "turns", seconds=CHECK_TIMEOUT_SECONDS),
        Subscription("sessionEnd", seconds=3),
    ),
    events=_events,
    render=_render,
    probe={"hook_event_name": "beforeShellExecution", "command": "true"},
    hooks_file=".cursor/hooks.json",
    server_file=".cursor/mcp.json",
    hook_item=_hook_item,
    hooks_file_header={"version": 1},
    server_arguments=("${workspaceFolder}",),  # it may start a server in the home folder
    advises_before=False,  # a permission hook has no reply that only adds context
    can_ask=False,  # `preToolUse` does not enforce it
    directory=_first_workspace_root,
    transcripts="terra_mem.hosts.transcripts.cursor",
)
