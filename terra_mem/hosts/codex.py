"""Codex's hook payloads and replies."""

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
CAN_ASK = False  # on "ask" the hook fails and the command runs

_SEARCHED_BYTES = (64_000, 8_000_000)  # the record is nearly always last, but holds the output
_ID_CHARS = 36


def events(payload: Json) -> list[Event]:
    name = payload.get("hook_event_name")
    payload = payload | {"agent_id": get_string(payload, "agent_id") or _subagent_id(payload)}
    if command := get_shell_command(payload, "Bash"):
        if name == "PreToolUse":
            return [make_event(payload, "codex", "proposed", text=command)]
        if name == "PostToolUse":
            end = {
                "output": get_string(payload, "tool_response"),
                **_find_exit_in_transcript(payload),
            }
            return [make_event(payload, "codex", "finished", text=command, **end)]
    return session_events(payload, "codex")


render = render_hook_output


def _find_exit_in_transcript(payload: Json) -> Json:
    """The exit code and the directory are in no payload. Not found, they stay unknown."""
    path, call = get_string(payload, "transcript_path"), get_string(payload, "tool_use_id")
    for last_bytes in _SEARCHED_BYTES if call else ():
        for record in find_recent_records(path, f'"{call}"', last_bytes):
            item = get_object(get_object(record, "payload"), "item")
            if item.get("id") == call and type(item.get("exit_code")) is int:
                directory = get_string(item, "cwd").removeprefix("file://")
                if "%" in directory:
                    from urllib.parse import unquote

                    directory = unquote(directory)
                return {
                    "exit_code": item["exit_code"],
                    "cwd": directory or get_string(payload, "cwd"),
                }
    return {}


def _subagent_id(payload: Json) -> str:
    """A resident hook cannot ask for `agent_id`, since a field that is absent makes it fail.

    A subagent's transcript is named for the subagent, and the root's for the session.
    """
    if payload.get("resident") is not True:
        return ""
    thread = get_string(payload, "transcript_path").removesuffix(".jsonl")[-_ID_CHARS:]
    return thread if thread.count("-") == 4 and thread != payload.get("session_id") else ""
