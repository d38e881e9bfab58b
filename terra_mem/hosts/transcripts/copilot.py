"""Copilot CLI's `events.jsonl`: one log a session, which also holds what its subagents did."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from terra_mem.curation.history.excerpts import clip_middle
from terra_mem.curation.history.session_import import TranscriptEvent
from terra_mem.errors import Refused
from terra_mem.hosts.copilot import (
    HOST,
    SHELL_TOOL,
    WAITING_TOOL,
    copilot_edited_paths,
    copilot_result_text,
    copilot_tool_failure,
    normalise_call,
    parse_copilot_outcome,
)
from terra_mem.hosts.payloads import as_edit, get_object, get_string
from terra_mem.hosts.transcripts.folders import host_home, is_under_any, list_folder
from terra_mem.hosts.transcripts.source import (
    MALFORMED_ERRORS,
    TranscriptFile,
    TranscriptFormat,
    parse_timestamp,
)
from terra_mem.store.events import BY_PERSON, LATE, Event
from terra_mem.store.files import Json

# It has over a hundred types of record and adds more, so only another family counts as unknown.
_FAMILIES = (
    *("session", "user", "assistant", "tool", "hook", "system", "subagent", "permission", "skill"),
    *("abort", "agent", "model", "sandbox", "workflow", "mcp", "command", "external_tool"),
)


def find(roots: Sequence[str]) -> Iterator[str]:
    for folder in list_folder(host_home(HOST.folder_variable, ".copilot"), "session-state"):
        path = os.path.join(folder, "events.jsonl")
        with suppress(Refused, StopIteration, *MALFORMED_ERRORS):
            header = json.loads(next(TranscriptFile(path).lines()))
            if is_under_any(header["data"]["context"]["cwd"], roots):
                yield path


def recognises(record: Json) -> bool:
    names = ("session.start", "user.message", "tool.execution_start")
    return record.get("type") in names and isinstance(record.get("data"), dict)


def read(source: TranscriptFile) -> Iterator[TranscriptEvent]:
    return source.read_records(_CopilotReader(source))


class _CopilotReader:
    def __init__(self, source: TranscriptFile) -> None:
        self._source = source
        named = os.path.basename(os.path.dirname(source.path))
        self._here = Event("prompt", named, "copilot", "", source.modified)
        self._calls: dict[str, tuple[Event, str, Json]] = {}  # begun: each with tool and arguments
        self._running: dict[str, Event] = {}  # background commands, by their shell
        self._reason = ""  # of a hook that sent the agent back, which then looks like a prompt

    def read(self, record: Json) -> Iterator[TranscriptEvent]:
        return map(TranscriptEvent, self._events(record))

    def finish(self) -> Iterator[TranscriptEvent]:
        return map(TranscriptEvent, self._give_up_on_running())

    def _events(self, record: Json) -> Iterator[Event]:
        kind, data = record["type"], get_object(record, "data")
        self._here = self._here._replace(at=parse_timestamp(record.get("timestamp"), self._here.at))
        here = self._here._replace(
            agent=get_string(record, "agentId") or get_string(data, "parentToolCallId"),
            call_id=get_string(data, "toolCallId"),
        )
        match kind:
            case "session.start" | "session.resume" | "session.context_changed":
                cwd = get_string(get_object(data, "context") or data, "cwd")
                session = get_string(data, "sessionId") or here.session
                self._here = self._here._replace(session=session, cwd=cwd or here.cwd)
                if kind == "session.resume":  # shells are numbered afresh
                    yield from self._give_up_on_running()
            case "hook.end" if data.get("hookType") == "agentStop":
                self._reason = get_string(get_object(data, "output"), "reason")
            case "user.message" if _is_typed(data) and data.get("content") != self._reason:
                yield here._replace(text=get_string(data, "content"))
            case "tool.execution_start" | "tool.user_requested":
                here = here._replace(source=BY_PERSON if kind == "tool.user_requested" else "")
                call = normalise_call(data["toolName"], data.get("arguments"))
                self._calls.setdefault(here.call_id, (here, *call))
            case "tool.execution_complete" if here.call_id in self._calls:
                yield from self._result_events(*self._calls.pop(here.call_id), data)
            case "permission.completed":
                _, _, arguments = self._calls.get(here.call_id, (None, None, {}))
                reason = get_string(get_object(data, "result"), "feedback")
                command = get_string(arguments, "command")
                yield here._replace(kind="refusal", text=reason, output=command)
            case "session.compaction_complete" if not here.agent:
                yield here._replace(kind="compacted", text=get_string(data, "summaryContent"))
            case _ if kind.partition(".")[0] not in _FAMILIES:
                self._source.unknown += 1

    def _result_events(self, call: Event, tool: str, arguments: Json, data: Json) -> list[Event]:
        now = self._here.at
        if not data.get("success"):
            error = get_object(data, "error")
            if error.get("code") in ("denied", "rejected"):
                return []
            return copilot_tool_failure(call._replace(at=now), tool, get_string(error, "message"))
        if tool not in (SHELL_TOOL, WAITING_TOOL):
            return as_edit(call._replace(at=now), copilot_edited_paths(tool, arguments))
        end = parse_copilot_outcome(copilot_result_text(data))
        end = end._replace(output=clip_middle(end.output))
        if tool == WAITING_TOOL:
            if end.exit_code is None or end.process not in self._running:
                return []
            return [end._replace(source=LATE).to_event(self._running.pop(end.process), now)]
        code = get_object(data, "shellExecution").get("exitCode")
        if type(code) is int and not end.status:
            end = end._replace(exit_code=code)
        command = call._replace(kind="finished", text=get_string(arguments, "command"))
        if not end.status:
            return [end.to_event(command, now)]
        earlier = self._running.pop(end.process, None)  # the agent may name a shell twice
        self._running[end.process] = end.to_event(command, now)
        return [earlier] if earlier else []

    def _give_up_on_running(self) -> list[Event]:
        running, self._running = self._running, {}
        return list(running.values())


def _is_typed(message: Json) -> bool:
    """Whether a person wrote it. Skills and other agents name themselves as its source."""
    return message.get("source") in (None, "user") and not message.get("isAutopilotContinuation")


FORMATS: tuple[TranscriptFormat, ...] = (
    TranscriptFormat("copilot", read, recognises_record=recognises),
)
