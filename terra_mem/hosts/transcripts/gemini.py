"""Gemini CLI's chats: one JSON document, or in newer versions a log of changes to it."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from terra_mem.errors import BadFile
from terra_mem.hosts.payloads import object_of, text_of
from terra_mem.hosts.transcripts.outcomes import Outcome, gemini_outcome
from terra_mem.hosts.transcripts.source import MISSHAPEN, Source, seconds, texts_in
from terra_mem.learning.events import Event
from terra_mem.learning.history.excerpts import clipped
from terra_mem.learning.history.importing import Sighting
from terra_mem.store.files import Json, read_text

_INJECTED = ("<session_context>", "<hook_context>", "System: Please con")
_ATTACHED = "--- Content from referenced files ---"
_MESSAGES = re.compile(r'"messages"\s*:\s*\[')
_GAP = re.compile(r"[\s,]*")


def recognises(record: Json) -> bool:
    header = "sessionId" in record and ("projectHash" in record or "startTime" in record)
    return (header and "type" not in record) or record.get("type") == "gemini"


def recognises_document(head: str) -> bool:
    opening = head.lstrip().startswith("{") and '"sessionId"' in head
    return opening and '"projectHash"' in head and bool(_MESSAGES.search(head))


def read(source: Source) -> Iterator[Sighting]:
    return source.through(_Reader(source))


def read_document(source: Source) -> Iterator[Sighting]:
    """Message by message, so that a file that was cut short still gives what it has."""
    reader, text = _Reader(source), "".join(source.lines())
    named = re.search(r'"sessionId"\s*:\s*"([^"]*)"', text)
    kind = "subagent" if re.search(r'"kind"\s*:\s*"subagent"', text) else "main"
    reader.take({"sessionId": named[1] if named else "", "kind": kind})
    for message in _messages(source, text):
        try:
            reader.take(message)
        except MISSHAPEN:
            source.broken += 1
    yield from reader.finish()


def project_root(chat: str) -> str:
    """The directory that a chat was held in, where Gemini noted it beside the `chats` folder."""
    with suppress(BadFile):
        folder = chat.rpartition(f"{os.sep}chats{os.sep}")[0]
        return read_text(os.path.join(folder, ".project_root")).strip() if folder else ""
    return ""


def _messages(source: Source, text: str) -> Iterator[Json]:
    decoder, opening = json.JSONDecoder(), _MESSAGES.search(text)
    position = opening.end() if opening else len(text)
    while (gap := _GAP.match(text, position)) and not text.startswith("]", gap.end()):
        try:
            message, position = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError):
            source.broken += 1
            return
        yield message


class _Reader:
    """Nothing is final before the file's end: a message is written again as it changes."""

    def __init__(self, source: Source) -> None:
        self._source = source
        named = os.path.basename(source.path).partition(".")[0]
        self._place = Event("prompt", named, "gemini", project_root(source.path), source.modified)
        self._messages: dict[str, list[Event]] = {}

    def read(self, record: Json) -> Iterator[Sighting]:
        self.take(record)
        return iter(())

    def finish(self) -> Iterator[Sighting]:
        return (Sighting(event) for events in self._messages.values() for event in events)

    def take(self, record: Json) -> None:
        if "$rewindTo" in record:
            while record["$rewindTo"] in self._messages:
                self._messages.popitem()
        elif "type" in record:
            name = text_of(record, "id") or str(len(self._messages))
            self._messages[name] = list(self._events(record))
        elif "sessionId" in record or "$set" in record:
            if "$set" not in record:
                self._begin(record)
            # A compression replaces the messages, but what they told of still happened.
            for message in record.get("$set", record).get("messages", ()):
                self.take(message)
        else:
            self._source.unknown += 1

    def _begin(self, header: Json) -> None:
        session = text_of(header, "sessionId") or self._place.session
        self._place = self._place._replace(session=session)
        if header.get("kind") == "subagent":
            above, parent = os.path.split(os.path.dirname(self._source.path))
            root = parent if os.path.basename(above) == "chats" else session
            self._place = self._place._replace(session=root, agent=session)

    def _events(self, message: Json) -> Iterator[Event]:
        here = self._place._replace(at=seconds(message.get("timestamp"), self._place.at))
        if message["type"] == "user":
            parts = texts_in(message.get("displayContent") or message.get("content"))
            text = "\n".join(part for part in parts if not part.startswith(_INJECTED))
            if text and not here.agent:
                yield here._replace(text=text.partition(_ATTACHED)[0].strip())
        elif message["type"] == "gemini":
            for call in message.get("toolCalls") or ():
                if call.get("name") == "run_shell_command":
                    yield from _command(here, call)
        elif message["type"] not in ("info", "error", "warning"):
            self._source.unknown += 1


def _command(here: Event, call: Json) -> Iterator[Event]:
    arguments, result = call["args"], call.get("result") or [{}]
    answer = result[0] if isinstance(result, list) else result
    response = object_of(object_of(answer, "functionResponse"), "response")
    command, text = text_of(arguments, "command"), text_of(response, "output")
    outcome = gemini_outcome(text or text_of(response, "error"), command)
    if call.get("status") != "success" and not outcome.exit_code:
        return  # refused, cancelled, or not yet run
    if arguments.get("is_background") and not outcome.exit_code:
        outcome = Outcome(status="background")
    below = text_of(arguments, "dir_path") or text_of(arguments, "directory")
    cwd = os.path.join(here.cwd, below) if below else here.cwd
    event = here._replace(kind="finished", text=command, cwd=cwd, call_id=text_of(call, "id"))
    outcome = outcome._replace(output=clipped(outcome.output))
    yield outcome.of(event, seconds(call.get("timestamp"), here.at))
