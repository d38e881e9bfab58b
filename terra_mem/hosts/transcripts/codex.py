"""Codex's rollout files."""

import json
import os
import shlex
from collections import Counter
from collections.abc import Iterator
from urllib.parse import unquote

from terra_mem.hosts.payloads import object_of, text_of
from terra_mem.hosts.transcripts.codex_scripts import commands_run
from terra_mem.hosts.transcripts.outcomes import Outcome, codex_exit, codex_outcome
from terra_mem.hosts.transcripts.source import Source, seconds, texts_in
from terra_mem.learning.events import BY_PERSON, Event
from terra_mem.learning.history.importing import Sighting
from terra_mem.store.files import Json

_SHELL_TOOLS = ("exec_command", "shell_command", "shell", "container.exec")
_BARE_ITEMS = ("message", "reasoning", "function_call", "function_call_output", "local_shell_call")
_IGNORED = ("compacted", "world_state", "token_usage_record", "state")
_INJECTED = ("<", "# AGENTS.md", "Warning: ")


def recognises(record: Json) -> bool:
    if record.get("type") in ("session_meta", "response_item", "event_msg", "turn_context"):
        return "payload" in record
    return record.get("record_type") == "state" or _is_bare_header(record)


def read(source: Source) -> Iterator[Sighting]:
    return source.through(_Reader(source))


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        named = os.path.basename(source.path).partition(".")[0][-36:]
        self._place = Event("finished", named, "codex", "", source.modified)
        self._family = ""  # the thread that this one was forked from, at any remove
        self._calls: dict[str, Event] = {}  # those with no answer yet
        self._running: dict[str, Event] = {}  # by Codex's name for the process
        self._polls: dict[str, str] = {}  # the process that each `write_stdin` asked about
        self._ends: dict[str, Outcome] = {}  # what the UI was told ahead of the model
        self._settled: set[str] = set()
        self._scripts: dict[str, str] = {}
        self._ends_are_saved = False
        self._in_script: set[str] = set()
        self._typed: dict[str, Counter[str]] = {"user_message": Counter(), "item": Counter()}
        self._messages: list[Event] = []

    def read(self, record: Json) -> Iterator[Sighting]:
        self._place = self._place._replace(at=seconds(record.get("timestamp"), self._place.at))
        for event in self._events(record):
            yield Sighting(event, self._family)

    def finish(self) -> Iterator[Sighting]:
        ended = [end.of(self._calls[c], self._place.at) for c, end in self._ends.items()]
        # What the model saw holds injected text too, so it is used only for want of better.
        messages = [] if any(self._typed.values()) else self._messages
        for event in (*ended, *self._running.values(), *messages):
            yield Sighting(event, self._family)

    def _events(self, record: Json) -> Iterator[Event]:
        kind = record.get("type") or record.get("record_type")
        if kind == "response_item":
            yield from self._item(record["payload"])
        elif kind == "event_msg":
            yield from self._shown(record["payload"])
        elif kind == "turn_context":
            cwd = text_of(record["payload"], "cwd") or self._place.cwd
            self._place = self._place._replace(cwd=cwd)
        elif kind == "session_meta" or _is_bare_header(record):
            self._begin(record.get("payload", record))
        elif kind in _BARE_ITEMS:
            yield from self._item(record)
        elif kind not in _IGNORED:
            self._source.unknown += 1

    def _begin(self, meta: Json) -> None:
        """Only the first header is this file's. Later ones start the history that a fork copied."""
        thread = text_of(meta, "id") or self._place.session
        if not self._family:
            origin = object_of(meta, "source")
            spawn = object_of(object_of(origin, "subagent"), "thread_spawn")
            parent = text_of(spawn, "parent_thread_id") or text_of(meta, "parent_thread_id")
            place = self._place._replace(session=thread, cwd=text_of(meta, "cwd"))
            if "subagent" in origin:
                roots = (text_of(meta, "session_id"), parent)
                root = next((root for root in roots if root not in ("", thread)), thread)
                place = place._replace(session=root, agent=thread)
            self._place, self._ends_are_saved = place, meta.get("history_mode") == "paginated"
        self._family = text_of(meta, "forked_from_id") or thread

    def _item(self, item: Json) -> Iterator[Event]:
        kind, call = item["type"], text_of(item, "call_id")
        if kind == "message" and item.get("role") == "user":
            parts = [text for text in texts_in(item["content"]) if not text.startswith(_INJECTED)]
            self._messages += self._prompt(parts)
        elif kind == "local_shell_call":
            self._note_call(call, item["action"])
        elif kind == "function_call" and item.get("name") in _SHELL_TOOLS:
            self._note_call(call, json.loads(item["arguments"]))
        elif kind == "function_call" and item.get("name") == "write_stdin":
            self._polls[call] = str(json.loads(item["arguments"])["session_id"])
        elif kind == "custom_tool_call" and item.get("name") == "exec":
            self._scripts[call], self._in_script = text_of(item, "input"), set()
        elif kind in ("function_call_output", "custom_tool_call_output"):
            output = item.get("output")
            parts = texts_in(output.get("content") if isinstance(output, dict) else output)
            yield from self._answered(call, parts)

    def _note_call(self, call: str, arguments: Json) -> None:
        event = self._command(arguments)._replace(call_id=call)
        if event.text and not event.text.startswith(("apply_patch", "applypatch")):
            self._calls[call] = event
        else:
            self._settled.add(call)

    def _command(self, fields: Json) -> Event:
        directory = text_of(fields, "workdir") or text_of(fields, "cwd")
        if directory.startswith("file://"):
            directory = unquote(directory.removeprefix("file://"))
        cwd = os.path.join(self._place.cwd, directory) if directory else self._place.cwd
        return self._place._replace(
            text=_command_line(fields.get("cmd", fields.get("command"))), cwd=cwd
        )

    def _answered(self, call: str, parts: list[str]) -> Iterator[Event]:
        if call in self._calls:
            self._settled.add(call)
            end, outcome = self._ends.pop(call, None), codex_outcome("\n".join(parts))
            if end and (not outcome or outcome.process):
                outcome = end
            yield from self._ended(self._calls.pop(call), outcome)
        elif call in self._polls:
            yield from self._polled(self._polls.pop(call), codex_outcome("\n".join(parts)))
        elif call in self._scripts:
            yield from self._scripted(self._scripts.pop(call), parts)

    def _ended(self, event: Event, outcome: Outcome | None) -> Iterator[Event]:
        if outcome and outcome.process:
            if unfinished := self._running.get(outcome.process):  # its name is given out again
                yield unfinished
            self._running[outcome.process] = outcome.of(event, self._place.at)
        elif outcome:
            yield outcome.of(event, self._place.at)

    def _polled(self, process: str, outcome: Outcome | None) -> Iterator[Event]:
        if (
            outcome
            and process in self._running
            and (outcome.process or outcome.status != "interrupted")
        ):
            event = self._running.pop(process)
            yield from self._ended(event, outcome._replace(output=event.output + outcome.output))

    def _scripted(self, script: str, parts: list[str]) -> Iterator[Event]:
        """Code mode. Where Codex saves each command's end, the script only fills the gaps."""
        for arguments, outcome in commands_run(script, parts):
            event = self._command(arguments)
            if self._ends_are_saved and (
                outcome.exit_code is None or event.text in self._in_script
            ):
                continue
            if event.text:
                yield from self._ended(event, outcome)
            else:
                yield from self._polled(str(arguments.get("session_id")), outcome)

    def _shown(self, shown: Json) -> Iterator[Event]:
        kind, item = shown["type"], object_of(shown, "item")
        if kind == "user_message":
            yield from self._typed_once("user_message", texts_in(shown["message"]))
        elif kind == "exec_command_end":
            yield from self._command_end(text_of(shown, "call_id"), shown)
        elif kind == "item_completed" and item.get("type") == "UserMessage":
            yield from self._typed_once("item", texts_in(item["content"]))
        elif kind == "item_completed" and item.get("type") == "CommandExecution":
            yield from self._command_end(text_of(item, "id"), item)

    def _command_end(self, call: str, end: Json) -> Iterator[Event]:
        code, origin = end.get("exit_code"), end.get("source")
        if type(code) is not int or end.get("status") == "declined":
            return
        outcome = codex_exit(code, text_of(end, "aggregated_output"))
        process = next((name for name, e in self._running.items() if e.call_id == call), None)
        if call in self._calls:
            self._ends[call] = outcome
        elif process:
            event = self._running.pop(process)
            yield outcome._replace(output=outcome.output or event.output).of(event, self._place.at)
        elif call not in self._settled and origin != "unified_exec_interaction":
            event = self._command(end)._replace(call_id=call)
            self._settled.add(call)
            self._in_script.add(event.text)
            self._ends_are_saved |= origin != "user_shell"
            event = event._replace(source=BY_PERSON if origin == "user_shell" else "")
            yield outcome.of(event, self._place.at)

    def _typed_once(self, channel: str, parts: list[str]) -> Iterator[Event]:
        """A version that saves both kinds of event tells of each prompt twice."""
        text = "\n".join(parts)
        told = max(counts[text] for counts in self._typed.values())
        self._typed[channel][text] += 1
        if self._typed[channel][text] > told:
            yield from self._prompt(parts)

    def _prompt(self, parts: list[str]) -> list[Event]:
        text = "\n".join(parts)
        event = self._place._replace(kind="prompt", text=text)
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
