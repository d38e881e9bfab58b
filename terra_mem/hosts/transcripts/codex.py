"""Codex's rollout files."""

import json
import os
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from terra_mem.curation.history.session_import import TranscriptEvent
from terra_mem.hosts.base import CommandOutcome
from terra_mem.hosts.codex import (
    HOST,
    PATCH_APPLIED,
    codex_exit_outcome,
    codex_tool_failure,
    parse_codex_outcome,
)
from terra_mem.hosts.payloads import as_edit, get_object, get_string, message_texts, patch_paths
from terra_mem.hosts.transcripts.codex_scripts import parse_script_commands
from terra_mem.hosts.transcripts.folders import (
    files_under,
    host_home,
    is_under_any,
    recorded_cwd,
)
from terra_mem.hosts.transcripts.source import TranscriptFile, TranscriptFormat, parse_timestamp
from terra_mem.store.events import BY_PERSON, Event
from terra_mem.store.files import Json

_SHELL_TOOLS = ("exec_command", "shell_command", "shell", "container.exec")
_BARE_ITEMS = ("message", "reasoning", "function_call", "function_call_output", "local_shell_call")
_IGNORED = ("compacted", "world_state", "token_usage_record", "state")
_INJECTED = ("<", "# AGENTS.md", "Warning: ")


def find(roots: Sequence[str]) -> Iterator[str]:
    for name in ("sessions", "archived_sessions"):
        for path in files_under(os.path.join(host_home(HOST.folder_variable, ".codex"), name)):
            if is_under_any(recorded_cwd(path), roots):
                yield path


def recognises(record: Json) -> bool:
    if record.get("type") in ("session_meta", "response_item", "event_msg", "turn_context"):
        return "payload" in record
    return record.get("record_type") == "state" or _is_bare_header(record)


def read(source: TranscriptFile) -> Iterator[TranscriptEvent]:
    return source.read_records(_CodexReader(source))


class _CodexReader:
    def __init__(self, source: TranscriptFile) -> None:
        self._source = source
        named = os.path.basename(source.path).partition(".")[0][-36:]
        self._base_event = Event("finished", named, "codex", "", source.modified)
        self._fork_root = ""  # the thread that this one was forked from, at any remove
        self._calls: dict[str, Event] = {}  # those with no answer yet
        self._running: dict[str, Event] = {}  # by Codex's name for the process
        self._polls: dict[str, str] = {}  # the process that each `write_stdin` asked about
        self._ends: dict[str, CommandOutcome] = {}  # what the UI was told ahead of the model
        self._finished_calls: set[str] = set()
        self._patches: dict[str, list[Event]] = {}  # the edit that each call would make
        self._scripts: dict[str, str] = {}
        self._ends_are_saved = False
        self._in_script: set[str] = set()
        self._typed: dict[str, Counter[str]] = {"user_message": Counter(), "item": Counter()}
        self._messages: list[Event] = []

    def read(self, record: Json) -> Iterator[TranscriptEvent]:
        self._base_event = self._base_event._replace(
            at=parse_timestamp(record.get("timestamp"), self._base_event.at)
        )
        for event in self._events(record):
            yield TranscriptEvent(event, self._fork_root, agent_is_session=True)

    def finish(self) -> Iterator[TranscriptEvent]:
        ended = [end.to_event(self._calls[c], self._base_event.at) for c, end in self._ends.items()]
        # What the model saw holds injected text too, so it is used only for want of better.
        messages = [] if any(self._typed.values()) else self._messages
        for event in (*ended, *self._running.values(), *messages):
            yield TranscriptEvent(event, self._fork_root, agent_is_session=True)

    def _events(self, record: Json) -> Iterator[Event]:
        kind = record.get("type") or record.get("record_type")
        if kind in ("response_item", "event_msg"):
            yield from codex_tool_failure(self._base_event, record["payload"])
        if kind == "response_item":
            yield from self._read_item(record["payload"])
        elif kind == "event_msg":
            yield from self._read_ui_event(record["payload"])
        elif kind == "turn_context":
            cwd = get_string(record["payload"], "cwd") or self._base_event.cwd
            self._base_event = self._base_event._replace(cwd=cwd)
        elif kind == "session_meta" or _is_bare_header(record):
            self._read_header(record.get("payload", record))
        elif kind in _BARE_ITEMS:
            yield from self._read_item(record)
        elif kind not in _IGNORED:
            self._source.unknown += 1

    def _read_header(self, meta: Json) -> None:
        """Only the first header is this file's. Later ones start the history that a fork copied."""
        thread = get_string(meta, "id") or self._base_event.session
        if not self._fork_root:
            origin = get_object(meta, "source")
            spawn = get_object(get_object(origin, "subagent"), "thread_spawn")
            parent = get_string(spawn, "parent_thread_id") or get_string(meta, "parent_thread_id")
            place = self._base_event._replace(session=thread, cwd=get_string(meta, "cwd"))
            if "subagent" in origin:
                roots = (get_string(meta, "session_id"), parent)
                root = next((root for root in roots if root not in ("", thread)), thread)
                place = place._replace(session=root, agent=thread)
            self._base_event, self._ends_are_saved = place, meta.get("history_mode") == "paginated"
        self._fork_root = get_string(meta, "forked_from_id") or thread

    def _read_item(self, item: Json) -> Iterator[Event]:
        kind, call = item["type"], get_string(item, "call_id")
        if kind == "message" and item.get("role") == "user":
            parts = [
                text for text in message_texts(item["content"]) if not text.startswith(_INJECTED)
            ]
            self._messages += self._prompt(parts)
        elif kind == "local_shell_call":
            self._record_call(call, item["action"])
        elif kind == "function_call" and item.get("name") in _SHELL_TOOLS:
            self._record_call(call, json.loads(item["arguments"]))
        elif kind == "function_call" and item.get("name") == "write_stdin":
            self._polls[call] = str(json.loads(item["arguments"])["session_id"])
        elif item.get("name") == "apply_patch":
            patch = get_string(item, "input") or get_string(get_object(item, "arguments"), "input")
            self._patches[call] = as_edit(
                self._base_event._replace(call_id=call), patch_paths(patch)
            )
        elif kind == "custom_tool_call" and item.get("name") == "exec":
            self._scripts[call], self._in_script = get_string(item, "input"), set()
        elif kind in ("function_call_output", "custom_tool_call_output"):
            output = item.get("output")
            parts = message_texts(output.get("content") if isinstance(output, dict) else output)
            yield from self._read_call_output(call, parts)

    def _record_call(self, call: str, arguments: Json) -> None:
        event = self._command_event(arguments)._replace(call_id=call)
        if event.text and not event.text.startswith(("apply_patch", "applypatch")):
            self._calls[call] = event
        else:
            self._finished_calls.add(call)
            self._patches[call] = as_edit(event._replace(text=""), patch_paths(event.text))

    def _command_event(self, fields: Json) -> Event:
        directory = get_string(fields, "workdir") or get_string(fields, "cwd")
        if directory.startswith("file://"):
            directory = unquote(directory.removeprefix("file://"))
        cwd = os.path.join(self._base_event.cwd, directory) if directory else self._base_event.cwd
        return self._base_event._replace(
            text=_command_line(fields.get("cmd", fields.get("command"))), cwd=cwd
        )

    def _read_call_output(self, call: str, parts: list[str]) -> Iterator[Event]:
        if call in self._calls:
            self._finished_calls.add(call)
            end, outcome = self._ends.pop(call, None), parse_codex_outcome("\n".join(parts))
            if end and (not outcome or outcome.process):
                outcome = end
            yield from self._finish_command(self._calls.pop(call), outcome)
        elif edit := self._patches.pop(call, None):
            if any(PATCH_APPLIED in part for part in parts):
                yield edit[0]._replace(at=self._base_event.at)
        elif call in self._polls:
            yield from self._read_poll(self._polls.pop(call), parse_codex_outcome("\n".join(parts)))
        elif call in self._scripts:
            yield from self._read_script(self._scripts.pop(call), parts)

    def _finish_command(self, event: Event, outcome: CommandOutcome | None) -> Iterator[Event]:
        if outcome and outcome.process:
            if unfinished := self._running.get(outcome.process):  # its name is given out again
                yield unfinished
            self._running[outcome.process] = outcome.to_event(event, self._base_event.at)
        elif outcome:
            yield outcome.to_event(event, self._base_event.at)

    def _read_poll(self, process: str, outcome: CommandOutcome | None) -> Iterator[Event]:
        if (
            outcome
            and process in self._running
            and (outcome.process or outcome.status != "interrupted")
        ):
            event = self._running.pop(process)
            yield from self._finish_command(
                event, outcome._replace(output=event.output + outcome.output)
            )

    def _read_script(self, script: str, parts: list[str]) -> Iterator[Event]:
        """Code mode. Where Codex saves each command's end, the script only fills the gaps."""
        for arguments, outcome in parse_script_commands(script, parts):
            event = self._command_event(arguments)
            if self._ends_are_saved and (
                outcome.exit_code is None or event.text in self._in_script
            ):
                continue
            if event.text:
                yield from self._finish_command(event, outcome)
            else:
                yield from self._read_poll(str(arguments.get("session_id")), outcome)

    def _read_ui_event(self, shown: Json) -> Iterator[Event]:
        kind, item = shown["type"], get_object(shown, "item")
        if kind == "user_message":
            yield from self._prompt_once("user_message", message_texts(shown["message"]))
        elif kind == "exec_command_end":
            yield from self._command_end(get_string(shown, "call_id"), shown)
        elif kind == "item_completed" and item.get("type") == "UserMessage":
            yield from self._prompt_once("item", message_texts(item["content"]))
        elif kind == "item_completed" and item.get("type") == "CommandExecution":
            yield from self._command_end(get_string(item, "id"), item)
        elif kind == "item_completed" and item.get("type") == "FileChange":
            yield from self._file_change(get_string(item, "id"), item)
        elif kind == "patch_apply_end":
            yield from self._file_change(get_string(shown, "call_id"), shown)

    def _file_change(self, call: str, change: Json) -> list[Event]:
        """Where Codex saves this, it also shows the patches of a script, and with full paths."""
        self._patches.pop(call, None)
        if change.get("status") != "completed" and not change.get("success"):
            return []
        files = get_object(change, "changes")
        moved = (get_string(how, "move_path") for how in files.values())
        return as_edit(self._base_event._replace(call_id=call), [*files, *moved])

    def _command_end(self, call: str, end: Json) -> Iterator[Event]:
        code, origin = end.get("exit_code"), end.get("source")
        if type(code) is not int or end.get("status") == "declined":
            return
        outcome = codex_exit_outcome(code, get_string(end, "aggregated_output"))
        process = next((name for name, e in self._running.items() if e.call_id == call), None)
        if call in self._calls:
            self._ends[call] = outcome
        elif process:
            event = self._running.pop(process)
            yield outcome._replace(output=outcome.output or event.output).to_event(
                event, self._base_event.at
            )
        elif call not in self._finished_calls and origin != "unified_exec_interaction":
            event = self._command_event(end)._replace(call_id=call)
            self._finished_calls.add(call)
            self._in_script.add(event.text)
            self._ends_are_saved |= origin != "user_shell"
            event = event._replace(source=BY_PERSON if origin == "user_shell" else "")
            yield outcome.to_event(event, self._base_event.at)

    def _prompt_once(self, channel: str, parts: list[str]) -> Iterator[Event]:
        """A version that saves both kinds of event tells of each prompt twice."""
        text = "\n".join(parts)
        told = max(counts[text] for counts in self._typed.values())
        self._typed[channel][text] += 1
        if self._typed[channel][text] > told:
            yield from self._prompt(parts)

    def _prompt(self, parts: list[str]) -> list[Event]:
        text = "\n".join(parts)
        event = self._base_event._replace(kind="prompt", text=text)
        return [event] if text and not event.agent else []


def _command_line(command: object) -> str:
    """What the model wrote, without the `bash -lc` that Codex wraps around it."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    wrapped = len(command) >= 3 and command[-2] in ("-lc", "-c", "-Command")
    if wrapped and os.path.basename(command[0]).removesuffix(".exe").endswith(("sh", "shell")):
        return str(command[-1])
    return shlex.join(command)


def _is_bare_header(record: Json) -> bool:
    """The first line of the earliest files, which have no envelope."""
    return "type" not in record and {"id", "timestamp", "instructions"} <= record.keys()


FORMATS: tuple[TranscriptFormat, ...] = (
    TranscriptFormat("codex", read, recognises_record=recognises),
)
