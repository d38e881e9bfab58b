"""Claude Code's hook payloads and replies."""

from collections.abc import Iterator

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
    found, path = [], text_of(payload, "transcript_path")
    for block in _blocks_near(path, _REASON):
        from terra_mem.hosts.transcripts.outcomes import claude_refusal

        if block.get("is_error") and (reason := claude_refusal(text_of(block, "content"))):
            call = text_of(block, "tool_use_id")
            said = {"text": reason, "call_id": call, "output": _command_called(path, call)}
            found.append(event_of(payload, "claude", "refusal", **said))
    return found[::-1]


def _command_called(path: str, call: str) -> str:
    """Without it, "use pnpm" does not say instead of what."""
    uses = (block for block in _blocks_near(path, f'"{call}"') if block.get("id") == call)
    return text_of(object_of(next(uses, {}), "input"), "command")


def _blocks_near(path: str, text: str) -> Iterator[Json]:
    """Those of the recent messages that hold a text, the newest message first."""
    for record in records_holding(path, text, _SEARCHED_BYTES):
        blocks = object_of(record, "message").get("content")
        if isinstance(blocks, list):
            yield from (block for block in blocks if isinstance(block, dict))
