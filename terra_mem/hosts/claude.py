"""Claude Code's hook payloads and replies."""

from terra_mem.hosts.payloads import (
    command_of,
    event_of,
    object_of,
    records_holding,
    session_events,
    specific_reply,
    text_of,
)
from terra_mem.learning.events import Event
from terra_mem.store.files import Json

ADVISES_BEFORE = True
CAN_ASK = True

_REASON = "the user said:"
_SEARCHED_BYTES = 1_000_000


def events(payload: Json) -> list[Event]:
    name = payload.get("hook_event_name")
    if command := command_of(payload, "Bash"):
        if name == "PreToolUse":
            return [event_of(payload, "claude", "proposed", text=command)]
        if name in ("PostToolUse", "PostToolUseFailure"):
            end = _returned(payload) if name == "PostToolUse" else _failed(payload)
            return [event_of(payload, "claude", "finished", text=command, **end)]
    refusals = _refusals(payload) if name in ("UserPromptSubmit", "Stop") else []
    return refusals + session_events(payload, "claude")


render = specific_reply


def _returned(payload: Json) -> Json:
    """`PostToolUse` also fires for commands that have not ended, and for a harmless non-zero."""
    response = object_of(payload, "tool_response")
    output = "\n".join(filter(None, (text_of(response, "stdout"), text_of(response, "stderr"))))
    for sign, status in (
        ("interrupted", "interrupted"),
        ("timedOutAfterMs", "timeout"),
        ("backgroundTaskId", "background"),
        ("returnCodeInterpretation", ""),
    ):
        if response.get(sign):
            return {"output": output, "status": status}
    return {"output": output, "exit_code": 0 if response else None}


def _failed(payload: Json) -> Json:
    from terra_mem.hosts.transcripts.outcomes import claude_outcome

    end = claude_outcome(text_of(payload, "error"))
    if payload.get("is_interrupt") in (True, "true"):
        return {"output": end.output, "status": "interrupted"}
    return {"output": end.output, "exit_code": end.exit_code, "status": end.status}


def _refusals(payload: Json) -> list[Event]:
    """Why the user lately said no to a tool call. No hook is told, but the transcript has it."""
    found = []
    for record in records_holding(text_of(payload, "transcript_path"), _REASON, _SEARCHED_BYTES):
        from terra_mem.hosts.transcripts.outcomes import claude_refusal

        blocks = object_of(record, "message").get("content")
        for block in blocks if isinstance(blocks, list) else ():
            is_error = isinstance(block, dict) and block.get("is_error")
            if is_error and (reason := claude_refusal(text_of(block, "content"))):
                call = text_of(block, "tool_use_id")
                found.append(event_of(payload, "claude", "refusal", text=reason, call_id=call))
    return found[::-1]
