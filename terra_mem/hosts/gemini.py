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

_TRAILERS = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code")  # from the end
_UNFINISHED = {
    "Command moved to background": "background",
    "Command is running in background": "background",
    "Command was automatically cancelled": "timeout",
    "Command was cancelled": "interrupted",
}


def events(payload: Json) -> list[Event]:
    name = payload.get("hook_event_name")
    if command := command_of(payload, "run_shell_command"):
        below = text_of(object_of(payload, "tool_input"), "dir_path")
        cwd = os.path.normpath(os.path.join(text_of(payload, "cwd"), below))
        if name == "BeforeTool":
            return [event_of(payload, "gemini", "proposed", text=command, cwd=cwd)]
        if name == "AfterTool":
            end = _end(object_of(payload, "tool_response"))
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
    return specific_reply(text_of(payload, "hook_event_name"), reply)


def _typed(prompt: str) -> str:
    """Headless, a prompt starts with what the hooks said at session start."""
    if prompt.startswith("<hook_context>"):
        return prompt.partition("</hook_context>")[2].lstrip()
    return prompt


def _end(response: Json) -> Json:
    """Read from the end, as the output could hold the same words."""
    text = text_of(response, "llmContent").removeprefix("<untrusted_context>\n")
    text = text.removesuffix("\n</untrusted_context>")
    for opening, status in _UNFINISHED.items():
        if text.startswith(opening):
            return {"status": status}
    if not text.startswith("Output: "):
        return {"output": text}
    trailers = {}
    for label in _TRAILERS:
        before, _, last = text.rpartition("\n")
        if last.startswith(f"{label}: "):
            text, trailers[label] = before, last.removeprefix(f"{label}: ")
    output = "" if text == "Output: (empty)" else text.removeprefix("Output: ")
    if "Signal" in trailers:
        return {"output": output, "status": "interrupted"}
    code = trailers.get("Exit Code", "" if response.get("error") else "0")
    return {"output": output, "exit_code": int(code) if code.isdecimal() else None}
