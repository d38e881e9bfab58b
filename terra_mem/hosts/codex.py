"""Codex's hook payloads and replies."""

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
CAN_ASK = False  # on "ask" the hook fails and the command runs

_SEARCHED_BYTES = (64_000, 8_000_000)  # the record is nearly always last, but holds the output
_ID_CHARS = 36


def events(payload: Json) -> list[Event]:
    name = payload.get("hook_event_name")
    payload = payload | {"agent_id": text_of(payload, "agent_id") or _subagent(payload)}
    if command := command_of(payload, "Bash"):
        if name == "PreToolUse":
            return [event_of(payload, "codex", "proposed", text=command)]
        if name == "PostToolUse":
            end = {"output": text_of(payload, "tool_response"), **_end_in_transcript(payload)}
            return [event_of(payload, "codex", "finished", text=command, **end)]
    return session_events(payload, "codex")


render = specific_reply


def _end_in_transcript(payload: Json) -> Json:
    """The exit code and the directory are in no payload. Not found, they stay unknown."""
    path, call = text_of(payload, "transcript_path"), text_of(payload, "tool_use_id")
    for last_bytes in _SEARCHED_BYTES if call else ():
        for record in records_holding(path, f'"{call}"', last_bytes):
            item = object_of(object_of(record, "payload"), "item")
            if item.get("id") == call and type(item.get("exit_code")) is int:
                directory = text_of(item, "cwd").removeprefix("file://")
                if "%" in directory:
                    from urllib.parse import unquote

                    directory = unquote(directory)
                return {"exit_code": item["exit_code"], "cwd": directory or text_of(payload, "cwd")}
    return {}


def _subagent(payload: Json) -> str:
    """A resident hook cannot ask for `agent_id`, since a field that is absent makes it fail.

    A subagent's transcript is named for the subagent, and the root's for the session.
    """
    if payload.get("resident") is not True:
        return ""
    thread = text_of(payload, "transcript_path").removesuffix(".jsonl")[-_ID_CHARS:]
    return thread if thread.count("-") == 4 and thread != payload.get("session_id") else ""
