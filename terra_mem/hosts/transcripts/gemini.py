"""Gemini CLI's chats: one JSON document, or in newer versions a log of changes to it."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256

from terra_mem.curation.history.excerpts import clip_middle
from terra_mem.curation.history.session_import import TranscriptEvent
from terra_mem.errors import BadFile, Refused
from terra_mem.hosts.base import CommandOutcome
from terra_mem.hosts.gemini import (
    EDIT_TOOLS,
    HOST,
    LISTING_TOOL,
    gemini_tool_failure,
    parse_exited_processes,
    parse_gemini_outcome,
    read_typed_times,
    recorded_response,
)
from terra_mem.hosts.payloads import as_edit, get_object, get_string, message_texts
from terra_mem.hosts.transcripts.folders import (
    files_under,
    host_home,
    is_under_any,
    list_folder,
)
from terra_mem.hosts.transcripts.source import (
    MALFORMED_ERRORS,
    TranscriptFile,
    TranscriptFormat,
    parse_timestamp,
)
from terra_mem.store.events import LATE, Event
from terra_mem.store.files import Json, read_text

_INJECTED = ("<session_context>", "<hook_context>", "System: Please con")
_ATTACHED = "--- Content from referenced files ---"
_MESSAGES = re.compile(r'"messages"\s*:\s*\[')
_GAP = re.compile(r"[\s,]*")


def find(roots: Sequence[str]) -> Iterator[str]:
    home = os.path.join(host_home(HOST.home_variable, ""), ".gemini")
    names = {sha256(os.fsencode(root)).hexdigest() for root in roots}
    with suppress(Refused, *MALFORMED_ERRORS):
        listed = json.loads(read_text(os.path.join(home, "projects.json")))["projects"]
        names |= {name for path, name in listed.items() if is_under_any(path, roots)}
    for folder in list_folder(home, "tmp"):
        chats = os.path.join(folder, "chats", "")
        if os.path.basename(folder) in names or is_under_any(project_root(chats), roots):
            yield from files_under(chats)


def recognises(record: Json) -> bool:
    header = "sessionId" in record and ("projectHash" in record or "startTime" in record)
    return (header and "type" not in record) or record.get("type") == "gemini"


def recognises_document(head: str) -> bool:
    if "}\n{" in head:  # lines of a log
        return False
    opening = head.lstrip().startswith("{") and '"sessionId"' in head
    return opening and '"projectHash"' in head and bool(_MESSAGES.search(head))


def read(source: TranscriptFile) -> Iterator[TranscriptEvent]:
    return source.read_records(_GeminiReader(source))


def read_document(source: TranscriptFile) -> Iterator[TranscriptEvent]:
    """Message by message, so that a file that was cut short still gives what it has."""
    reader, text = _GeminiReader(source), "".join(source.lines())
    named = re.search(r'"sessionId"\s*:\s*"([^"]*)"', text)
    kind = "subagent" if re.search(r'"kind"\s*:\s*"subagent"', text) else "main"
    reader.add_record({"sessionId": named[1] if named else "", "kind": kind})
    for message in _messages(source, text):
        try:
            reader.add_record(message)
        except MALFORMED_ERRORS:
            source.broken += 1
    yield from reader.finish()


def project_root(chat: str) -> str:
    """The directory that a chat was held in, where Gemini noted it beside the `chats` folder."""
    with suppress(BadFile):
        folder = chat.rpartition(f"{os.sep}chats{os.sep}")[0]
        return read_text(os.path.join(folder, ".project_root")).strip() if folder else ""
    return ""


def _messages(source: TranscriptFile, text: str) -> Iterator[Json]:
    decoder, opening = json.JSONDecoder(), _MESSAGES.search(text)
    position = opening.end() if opening else len(text)
    while (gap := _GAP.match(text, position)) and not text.startswith("]", gap.end()):
        try:
            message, position = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError):
            source.broken += 1
            return
        yield message


class _GeminiReader:
    """Nothing is final before the file's end: a message is written again as it changes."""

    def __init__(self, source: TranscriptFile) -> None:
        self._source = source
        named = os.path.basename(source.path).partition(".")[0]
        self._base_event = Event(
            "prompt", named, "gemini", project_root(source.path), source.modified
        )
        self._messages: dict[str, list[Event]] = {}
        self._processes: dict[str, str] = {}  # the call that started each background command
        self._ends: dict[str, tuple[CommandOutcome, float]] = {}  # by that call
        self._typed = read_typed_times(source.path, self._base_event.cwd)
        self._last_prompt = self._answered_at = ""

    def read(self, record: Json) -> Iterator[TranscriptEvent]:
        self.add_record(record)
        return iter(())

    def finish(self) -> Iterator[TranscriptEvent]:
        for events in self._messages.values():
            for event in events:
                if event.status == "background" and event.call_id in self._ends:
                    end, at = self._ends[event.call_id]
                    event = end.to_event(event, at)
                yield TranscriptEvent(event)

    def add_record(self, record: Json) -> None:
        if "$rewindTo" in record:
            while record["$rewindTo"] in self._messages:
                self._messages.popitem()
        elif "type" in record:
            name = get_string(record, "id") or str(len(self._messages))
            self._messages[name] = list(self._events(record))
        elif "sessionId" in record or "$set" in record:
            if "$set" not in record:
                self._read_header(record)
            elif "sessionId" in record["$set"]:  # resumed, with a prompt that may be an argument
                self._answered_at = ""
            # A compression replaces the messages, but what they told of still happened.
            for message in record.get("$set", record).get("messages", ()):
                self.add_record(message)
        elif "$patch" not in record:  # it restates messages on resuming
            self._source.unknown += 1

    def _read_header(self, header: Json) -> None:
        session = get_string(header, "sessionId") or self._base_event.session
        self._base_event = self._base_event._replace(session=session)
        if header.get("kind") == "subagent":
            above, parent = os.path.split(os.path.dirname(self._source.path))
            root = parent if os.path.basename(above) == "chats" else session
            self._base_event = self._base_event._replace(session=root, agent=session)

    def _events(self, message: Json) -> Iterator[Event]:
        here = self._base_event._replace(
            at=parse_timestamp(message.get("timestamp"), self._base_event.at)
        )
        if message["type"] == "user":
            parts = message_texts(message.get("displayContent") or message.get("content"))
            text = "\n".join(part for part in parts if not part.startswith(_INJECTED))
            if text and not here.agent and not self._is_hook_reason(message, text):
                self._last_prompt = text
                yield here._replace(text=text.partition(_ATTACHED)[0].strip())
            self._answered_at = ""
        elif message["type"] == "gemini":
            self._answered_at = get_string(message, "timestamp")
            for call in message.get("toolCalls") or ():
                if call.get("name") == "run_shell_command":
                    yield from self._command_events(here, call)
                else:
                    yield from self._other_tool_events(here, call)
        elif message["type"] not in ("info", "error", "warning"):
            self._source.unknown += 1

    def _is_hook_reason(self, message: Json, shown: str) -> bool:
        """Whether an end-of-turn hook sent this, and not the person."""
        if not self._answered_at:
            return False
        sent = "\n".join(message_texts(message.get("content")))
        if shown == self._last_prompt and shown not in sent:  # it is shown as the last real prompt
            return True
        at = get_string(message, "timestamp")
        return self._typed is not None and not any(
            self._answered_at <= t <= at for t in self._typed
        )

    def _command_events(self, here: Event, call: Json) -> Iterator[Event]:
        arguments, response = call["args"], recorded_response(call)
        command, text = get_string(arguments, "command"), get_string(response, "output")
        outcome = parse_gemini_outcome(text or get_string(response, "error"), command)
        if call.get("status") != "success" and not outcome.exit_code:
            return  # refused, cancelled, or not yet run
        if outcome.process:
            self._processes[outcome.process] = get_string(call, "id")
        if arguments.get("is_background") and not outcome.exit_code:
            outcome = CommandOutcome(status="background")
        below = get_string(arguments, "dir_path") or get_string(arguments, "directory")
        cwd = os.path.join(here.cwd, below) if below else here.cwd
        event = here._replace(
            kind="finished", text=command, cwd=cwd, call_id=get_string(call, "id")
        )
        outcome = outcome._replace(output=clip_middle(outcome.output))
        yield outcome.to_event(event, parse_timestamp(call.get("timestamp"), here.at))

    def _other_tool_events(self, here: Event, call: Json) -> list[Event]:
        tool, response = get_string(call, "name"), recorded_response(call)
        at = parse_timestamp(call.get("timestamp"), here.at)
        here = here._replace(at=at, call_id=get_string(call, "id"))
        if call.get("status") == "error":
            return gemini_tool_failure(here, tool, get_string(response, "error"))
        if tool == LISTING_TOOL:
            for process, code in parse_exited_processes(get_string(response, "output")):
                if started := self._processes.get(process):
                    self._ends.setdefault(started, (CommandOutcome(code, source=LATE), at))
        if tool in EDIT_TOOLS and call.get("status") == "success":
            return as_edit(here, [get_string(get_object(call, "args"), "file_path")])
        return []


FORMATS: tuple[TranscriptFormat, ...] = (
    TranscriptFormat("gemini", read, recognises_record=recognises),
    TranscriptFormat("gemini", read_document, recognises_head=recognises_document),
)
