"""Gemini CLI's hook payloads and replies."""

import os

from terra_mem.hosts.payloads import (
    DENY_VERDICTS,
    get_object,
    get_shell_command,
    get_string,
    make_event,
    render_hook_output,
)
from terra_mem.store.events import Event, Reply
from terra_mem.store.files import Json

ADVISES_BEFORE = False  # context given before a command is dropped
CAN_ASK = False  # a headless session would hang


def events(payload: Json) -> list[Event]:
    name = payload.get("hook_event_name")
    if command := get_shell_command(payload, "run_shell_command"):
        below = get_string(get_object(payload, "tool_input"), "dir_path")
        cwd = os.path.normpath(os.path.join(get_string(payload, "cwd"), below))
        if name == "BeforeTool":
            return [make_event(payload, "gemini", "proposed", text=command, cwd=cwd)]
        if name == "AfterTool":
            end = _parse_tool_response(get_object(payload, "tool_response"), command)
            return [make_event(payload, "gemini", "finished", text=command, cwd=cwd, **end)]
    match name:
        case "SessionStart":
            return [make_event(payload, "gemini", "started", source=get_string(payload, "source"))]
        case "BeforeAgent":
            return [
                make_event(
                    payload,
                    "gemini",
                    "prompt",
                    text=_strip_hook_context(get_string(payload, "prompt")),
                )
            ]
        case "SessionEnd":
            return [make_event(payload, "gemini", "ended")]
    return []  # `PreCompress` too: it fires before every request, compaction or not


def render(payload: Json, reply: Reply) -> Json:
    if reply.verdict in DENY_VERDICTS:
        return {"decision": "deny", "reason": reply.to_model}
    return render_hook_output(payload, reply)


def _strip_hook_context(prompt: str) -> str:
    """Headless, a prompt starts with what the hooks said at session start."""
    if prompt.startswith("<hook_context>"):
        return prompt.partition("</hook_context>")[2].lstrip()
    return prompt


def _parse_tool_response(response: Json, command: str) -> Json:
    from terra_mem.hosts.transcripts.outcomes import parse_gemini_outcome

    end = parse_gemini_outcome(get_string(response, "llmContent"), command)
    code = None if response.get("error") and not end.exit_code else end.exit_code
    return {"output": end.output, "exit_code": code, "status": end.status}
