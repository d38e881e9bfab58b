"""Claude Code's hook payloads and replies."""

from collections.abc import Iterator

from terra_mem.hosts.payloads import (
    find_recent_records,
    get_object,
    get_shell_command,
    get_string,
    make_event,
    render_hook_output,
    session_events,
)
from terra_mem.store.events import Event
from terra_mem.store.files import Json

ADVISES_BEFORE = True
CAN_ASK = True

_REFUSAL_MARKER = "the user said:"
_SEARCHED_BYTES = 1_000_000


def events(payload: Json) -> list[Event]:
    name = payload.get("hook_event_name")
    if command := get_shell_command(payload, "Bash"):
        if name == "PreToolUse":
            return [make_event(payload, "claude", "proposed", text=command)]
        if name in ("PostToolUse", "PostToolUseFailure"):
            end = (
                _parse_tool_response(payload)
                if name == "PostToolUse"
                else _parse_tool_failure(payload)
            )
            return [make_event(payload, "claude", "finished", text=command, **end)]
    refusals = _refusal_events(payload) if name in ("UserPromptSubmit", "Stop") else []
    return refusals + session_events(payload, "claude")


render = render_hook_output


def _parse_tool_response(payload: Json) -> Json:
    """`PostToolUse` also fires for commands that have not ended, and for a harmless non-zero."""
    response = get_object(payload, "tool_response")
    output = "\n".join(
        filter(None, (get_string(response, "stdout"), get_string(response, "stderr")))
    )
    for sign, status in (
        ("interrupted", "interrupted"),
        ("timedOutAfterMs", "timeout"),
        ("backgroundTaskId", "background"),
        ("returnCodeInterpretation", ""),
    ):
        if response.get(sign):
            return {"output": output, "status": status}
    return {"output": output, "exit_code": 0 if response else None}


def _parse_tool_failure(payload: Json) -> Json:
    from terra_mem.hosts.transcripts.outcomes import parse_claude_outcome

    end = parse_claude_outcome(get_string(payload, "error"))
    if payload.get("is_interrupt") in (True, "true"):
        return {"output": end.output, "status": "interrupted"}
    return {"output": end.output, "exit_code": end.exit_code, "status": end.status}


def _refusal_events(payload: Json) -> list[Event]:
    """Why the user lately said no to a tool call. No hook is told, but the transcript has it."""
    found, path = [], get_string(payload, "transcript_path")
    for block in _recent_blocks_containing(path, _REFUSAL_MARKER):
        from terra_mem.hosts.transcripts.outcomes import parse_claude_refusal

        if block.get("is_error") and (reason := parse_claude_refusal(get_string(block, "content"))):
            call = get_string(block, "tool_use_id")
            said = {"text": reason, "call_id": call, "output": _find_call_command(path, call)}
            found.append(make_event(payload, "claude", "refusal", **said))
    return found[::-1]


def _find_call_command(path: str, call: str) -> str:
    """Without it, "use pnpm" does not say instead of what."""
    uses = (
        block for block in _recent_blocks_containing(path, f'"{call}"') if block.get("id") == call
    )
    return get_string(get_object(next(uses, {}), "input"), "command")


def _recent_blocks_containing(path: str, text: str) -> Iterator[Json]:
    """Those of the recent messages that hold a text, the newest message first."""
    for record in find_recent_records(path, text, _SEARCHED_BYTES):
        blocks = get_object(record, "message").get("content")
        if isinstance(blocks, list):
            yield from (block for block in blocks if isinstance(block, dict))
