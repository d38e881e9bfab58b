"""Gemini CLI's hook payloads and replies."""

import os

from terra_mem.hosts.payloads import (
    DENYING,
    command_of,
    event_of,
    object_of,
    specific_reply,
    text_of,
)
from terra_mem.learning.events import Event, Reply
from terra_mem.store.files import Json

ADVISES_BEFORE = False  # context given before a command is dropped
CAN_ASK = False  # a headless session would hang


def events(payload: Json) -> list[Event]:
    name = payload.get("hook_event_name")
    if command := command_of(payload, "run_shell_command"):
        below = text_of(object_of(payload, "tool_input"), "dir_path")
        cwd = os.path.normpath(os.path.join(text_of(payload, "cwd"), below))
        if name == "BeforeTool":
            return [event_of(payload, "gemini", "proposed", text=command, cwd=cwd)]
        if name == "AfterTool":
            end = _end(object_of(payload, "tool_response"), command)
            return [event_of(payload, "gemini", "finished", text=command, cwd=cwd, **end)]
    match name:
        case "SessionStart":
            return [event_of(payload, "gemini", "started", source=text_of(payload, "source"))]
        case "BeforeAgent":
            return [event_of(payload, "gemini", "prompt", text=_typed(text_of(payload, "prompt")))]
        case "SessionEnd":
            return [event_of(payload, "gemini", "ended")]
    return []  # `PreCompress` too: it fires before every request, compaction or not


def render(payload: Json, reply: Reply) -> Json:
    if reply.verdict in DENYING:
        return {"decision": "deny", "reason": reply.to_model}
    return specific_reply(payload, reply)


def _typed(prompt: str) -> str:
    """Headless, a prompt starts with what the hooks said at session start."""
    if prompt.startswith("<hook_context>"):
        return prompt.partition("</hook_context>")[2].lstrip()
    return prompt


def _end(response: Json, command: str) -> Json:
    from terra_mem.hosts.transcripts.outcomes import gemini_outcome

    end = gemini_outcome(text_of(response, "llmContent"), command)
    code = None if response.get("error") and not end.exit_code else end.exit_code
    return {"output": end.output, "exit_code": code, "status": end.status}
