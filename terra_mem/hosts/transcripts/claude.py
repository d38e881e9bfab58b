"""Claude Code's JSONL transcripts."""

import re
from collections.abc import Iterator

from terra_mem.hosts.payloads import object_of, text_of
from terra_mem.hosts.transcripts.outcomes import (
    Outcome,
    claude_never_ran,
    claude_outcome,
    claude_refusal,
)
from terra_mem.hosts.transcripts.source import Source, between, seconds, texts_in
from terra_mem.learning.events import BY_PERSON, Event
from terra_mem.learning.history.importing import Sighting
from terra_mem.store.files import Json

_IGNORED_TYPES = """
    system summary file-history-snapshot file-history-delta pr-link last-prompt permission-mode mode
    ai-title custom-title agent-name agent-color agent-setting bridge-session tag atis-latch
    tools-used call-started cost-state worktree-state api-request api-request-route
    api-request-blob api-request-shape"""
_IGNORED = frozenset(_IGNORED_TYPES.split())
_EXIT_CODES_SINCE = (2, 0, 64)  # earlier versions flag a failure without always naming its code
_LOOKS_PRINTED = re.compile(r"\n|: |error|fail|not found|denied", re.IGNORECASE)


def recognises(record: Json) -> bool:
    return "type" in record and ("sessionId" in record or "parentUuid" in record)


def read(source: Source) -> Iterator[Sighting]:
    return source.through(_Reader(source))


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._place = Event("prompt", "", "claude", "", source.modified)
        self._calls: dict[str, Event] = {}
        self._queued: list[Event] = []
        self._typed_command: Sighting | None = None

    def read(self, record: Json) -> Iterator[Sighting]:
        kind = record["type"]
        if kind in _IGNORED:
            return
        if kind == "progress":
            yield from self._mirrored(record)
        elif kind == "assistant":
            self._note_calls(record)
        elif kind == "user":
            yield from self._user(record)
        elif kind == "queue-operation":
            self._queue(record)
        elif kind == "attachment":
            attached = record["attachment"]
            typed = attached.get("commandMode", "prompt") == "prompt"
            if attached.get("type") == "queued_command":
                here = self._here(record)
                yield from self._prompt(
                    here, texts_in(attached["prompt"]), typed and _typed(attached)
                )
        else:
            self._source.unknown += 1

    def finish(self) -> Iterator[Sighting]:
        """Text typed while the agent worked is, in some versions, recorded nowhere else."""
        for event in self._queued:
            yield _sighting(event._replace(cwd=event.cwd or self._place.cwd))

    def _here(self, record: Json) -> Event:
        original = text_of(object_of(record, "forkedFrom"), "sessionId")
        self._place = Event(
            "prompt",
            original or text_of(record, "sessionId") or self._place.session,
            "claude",
            text_of(record, "cwd") or self._place.cwd,
            seconds(record.get("timestamp"), self._place.at),
        )
        if record.get("isSidechain"):
            return self._place._replace(agent=text_of(record, "agentId") or "sidechain")
        return self._place

    def _mirrored(self, record: Json) -> Iterator[Sighting]:
        data = object_of(record, "data")
        if data.get("type") == "agent_progress" and data["message"]["type"] != "progress":
            marks = {"isSidechain": True, "agentId": data.get("agentId")}
            yield from self.read(record | data["message"] | marks)

    def _note_calls(self, record: Json) -> None:
        for block in _blocks(record):
            if block.get("type") == "tool_use" and block.get("name") == "Bash":
                command, call = text_of(block["input"], "command"), text_of(block, "id")
                here = self._here(record)
                self._calls[call] = here._replace(kind="finished", text=command, call_id=call)

    def _queue(self, record: Json) -> None:
        text = "\n".join(texts_in(record.get("content")))
        if record.get("operation") == "enqueue" and text:
            call = f"queued {record.get('timestamp')} {len(text)}"
            self._queued.append(self._here(record)._replace(text=text, call_id=call))
        elif record.get("operation") == "popAll":  # taken back into the editor
            self._queued = [event for event in self._queued if event.text != text]

    def _user(self, record: Json) -> Iterator[Sighting]:
        if results := [block for block in _blocks(record) if block.get("type") == "tool_result"]:
            for block in results:
                yield from self._result(block, record)
            return
        here, texts = self._here(record), texts_in(record["message"]["content"])
        if here.agent or not texts:
            return
        if record.get("isCompactSummary"):
            yield _sighting(here._replace(kind="compacted", text="\n".join(texts)))
        elif texts[0].startswith("<bash-"):
            yield from self._shell_mode(here, texts[0])
        else:
            yield from self._prompt(here, texts, _typed(record))

    def _prompt(self, here: Event, texts: list[str], typed: bool) -> Iterator[Sighting]:
        text = "\n".join(texts)
        delivered = [event for event in self._queued if f"\n{event.text}\n" in f"\n{text}\n"]
        for event in {event.text: event for event in reversed(delivered)}.values():
            self._queued.remove(event)
            here = here._replace(call_id=event.call_id)
        if typed and text and not here.agent:
            yield _sighting(here._replace(text=text))

    def _shell_mode(self, here: Event, text: str) -> Iterator[Sighting]:
        """A command that the person ran with `!`. Its output is the next record."""
        if command := between(text, "bash-input"):
            ran = here._replace(kind="finished", text=command.strip(), source=BY_PERSON)
            self._typed_command = _sighting(ran)
        streams = [between(text, tag) for tag in ("bash-stdout", "bash-stderr")]
        if self._typed_command and streams != [None, None]:
            ran, family = self._typed_command
            yield Sighting(ran._replace(output="\n".join(filter(None, streams))), family)
            self._typed_command = None

    def _result(self, block: Json, record: Json) -> Iterator[Sighting]:
        call = self._calls.pop(block["tool_use_id"], None)
        failed = bool(block.get("is_error"))
        if not call and not failed:
            return
        here, text = self._here(record), "\n".join(texts_in(block.get("content")))
        reason = claude_refusal(text) if failed else None
        outcome = None
        if call and reason is None:
            outcome = _failure(text, record) if failed else _success(text, record)
            if not outcome and _is_old(record) and not claude_never_ran(text):
                reason = text
        if reason:  # the person's own words, even when the call was a subagent's
            refused = {"output": call.text if call else "", "call_id": block["tool_use_id"]}
            yield _sighting(here._replace(kind="refusal", text=reason, agent="", **refused))
        elif call and outcome:
            yield _sighting(outcome.of(call, here.at))


def _success(text: str, record: Json) -> Outcome:
    details = object_of(record, "toolUseResult")
    outcome = claude_outcome(text)
    if details.get("interrupted"):
        return Outcome(output=text, status="interrupted")
    if details.get("backgroundTaskId") or outcome.status == "background":
        return Outcome(status="background")
    if outcome.exit_code is not None or outcome.status:  # the command printed those words itself
        outcome = Outcome(output=text)
    if details.get("persistedOutputPath"):
        outcome = Outcome(output=text_of(details, "stdout") or outcome.output)
    return outcome._replace(exit_code=None if details.get("returnCodeInterpretation") else 0)


def _failure(text: str, record: Json) -> Outcome | None:
    """None when the command never ran."""
    outcome = claude_outcome(text)
    if outcome.exit_code is not None or outcome.status:
        return outcome
    if claude_never_ran(text) or not _is_old(record):
        return None
    printed = text_of(record, "version").startswith(("0.", "1.")) or _LOOKS_PRINTED.search(text)
    return Outcome(1, text) if printed or text in ("", "Error") else None


def _is_old(record: Json) -> bool:
    version = tuple(map(int, re.findall(r"\d{1,9}", text_of(record, "version"))))
    return () < version < _EXIT_CODES_SINCE


def _typed(record: Json) -> bool:
    origin = object_of(record, "origin").get("kind", "human")
    injected = record.get("isMeta") or "planContent" in record
    return not injected and origin == "human" and record.get("promptSource") != "system"


def _blocks(record: Json) -> list[Json]:
    content = record["message"]["content"]
    return [] if isinstance(content, str) else list(content)


def _sighting(event: Event) -> Sighting:
    """A resumed session copies records under its own id, but keeps their times."""
    return Sighting(event, f"claude {event.at}")
