"""Claude Code's JSONL transcripts."""

import os
import re
from collections.abc import Iterator, Sequence

from terra_mem.curation.history.session_import import TranscriptEvent
from terra_mem.hosts.base import CommandOutcome
from terra_mem.hosts.claude import (
    EDIT_TOOLS,
    HOST,
    claude_edited_path,
    claude_never_ran,
    claude_tool_failure,
    parse_claude_outcome,
    parse_claude_refusal,
    parse_task_notices,
)
from terra_mem.hosts.payloads import as_edit, get_object, get_string, message_texts, tag_content
from terra_mem.hosts.transcripts.folders import (
    files_under,
    host_home,
    is_under_any,
    list_folder,
    recorded_cwd,
    slug,
)
from terra_mem.hosts.transcripts.source import TranscriptFile, TranscriptFormat, parse_timestamp
from terra_mem.store.events import BY_PERSON, LATE, Event
from terra_mem.store.files import Json

_IGNORED_TYPES = """
    system summary file-history-snapshot file-history-delta pr-link last-prompt permission-mode mode
    ai-title custom-title agent-name agent-color agent-setting bridge-session tag atis-latch
    tools-used call-started cost-state worktree-state api-request api-request-route
    api-request-blob api-request-shape"""
_IGNORED = frozenset(_IGNORED_TYPES.split())
_EXIT_CODES_SINCE = (2, 0, 64)  # earlier versions flag a failure without always naming its code
_LOOKS_LIKE_OUTPUT = re.compile(r"\n|: |error|fail|not found|denied", re.IGNORECASE)
_OUTPUT_TAGS = ("output", "stdout", "stderr")
_LINE_NUMBER = re.compile(r"^ *\d+[\t→]", re.MULTILINE)
_SLUG_CHARS = 150  # a longer folder name is cut, and ends with a hash


def find(roots: Sequence[str]) -> Iterator[str]:
    """The files of these checkouts. A folder's name is no path, so the records decide."""
    slugs = tuple(slug(root)[:_SLUG_CHARS] for root in roots)
    for folder in list_folder(host_home(HOST.folder_variable, ".claude"), "projects"):
        if slug(os.path.basename(folder)).startswith(slugs):
            files = (path for path in files_under(folder) if path.endswith(".jsonl"))
            yield from (path for path in files if is_under_any(recorded_cwd(path), roots))


def recognises(record: Json) -> bool:
    return "type" in record and ("sessionId" in record or "parentUuid" in record)


def read(source: TranscriptFile) -> Iterator[TranscriptEvent]:
    return source.read_records(_ClaudeReader(source))


class _ClaudeReader:
    def __init__(self, source: TranscriptFile) -> None:
        self._source = source
        self._base_event = Event("prompt", "", "claude", "", source.modified)
        self._calls: dict[str, Event] = {}
        self._other_calls: dict[str, tuple[str, str]] = {}  # the tool, and its file or task
        self._background: dict[str, Event] = {}  # by Claude Code's name for the task
        self._queued: list[Event] = []
        self._typed_command: TranscriptEvent | None = None

    def read(self, record: Json) -> Iterator[TranscriptEvent]:
        kind = record["type"]
        if kind in _IGNORED:
            return
        if kind == "progress":
            yield from self._read_subagent_progress(record)
        elif kind == "assistant":
            self._record_calls(record)
        elif kind == "user":
            yield from self._read_user_record(record)
        elif kind == "queue-operation":
            self._read_queue_operation(record)
        elif kind == "attachment":
            attached = record["attachment"]
            typed = attached.get("commandMode", "prompt") == "prompt"
            if attached.get("type") == "queued_command":
                here = self._event_for(record)
                yield from self._prompt(
                    here, message_texts(attached["prompt"]), typed and _typed(attached)
                )
        else:
            self._source.unknown += 1

    def finish(self) -> Iterator[TranscriptEvent]:
        for event in self._background.values():  # last, since its output may follow its end
            if event.exit_code is not None:
                yield _transcript_event(event)
        # Text typed while the agent worked is, in some versions, recorded nowhere else.
        for event in self._queued:
            yield _transcript_event(event._replace(cwd=event.cwd or self._base_event.cwd))

    def _event_for(self, record: Json) -> Event:
        original = get_string(get_object(record, "forkedFrom"), "sessionId")
        self._base_event = Event(
            "prompt",
            original or get_string(record, "sessionId") or self._base_event.session,
            "claude",
            get_string(record, "cwd") or self._base_event.cwd,
            parse_timestamp(record.get("timestamp"), self._base_event.at),
        )
        if record.get("isSidechain"):
            return self._base_event._replace(agent=get_string(record, "agentId") or "sidechain")
        return self._base_event

    def _read_subagent_progress(self, record: Json) -> Iterator[TranscriptEvent]:
        data = get_object(record, "data")
        if data.get("type") == "agent_progress" and data["message"]["type"] != "progress":
            marks = {"isSidechain": True, "agentId": data.get("agentId")}
            yield from self.read(record | data["message"] | marks)

    def _record_calls(self, record: Json) -> None:
        for block in _content_blocks(record):
            if block.get("type") == "tool_use" and block.get("name") == "Bash":
                command, call = get_string(block["input"], "command"), get_string(block, "id")
                here = self._event_for(record)
                self._calls[call] = here._replace(kind="finished", text=command, call_id=call)
            elif block.get("type") == "tool_use":
                given = get_object(block, "input")
                task = get_string(given, "task_id") or get_string(given, "bash_id")
                subject = claude_edited_path(given) or task
                self._other_calls[get_string(block, "id")] = get_string(block, "name"), subject

    def _read_queue_operation(self, record: Json) -> None:
        text = "\n".join(message_texts(record.get("content")))
        if record.get("operation") == "enqueue" and text:
            call = f"queued {record.get('timestamp')} {len(text)}"
            self._queued.append(self._event_for(record)._replace(text=text, call_id=call))
        elif record.get("operation") == "popAll":  # taken back into the editor
            self._queued = [event for event in self._queued if event.text != text]

    def _read_user_record(self, record: Json) -> Iterator[TranscriptEvent]:
        if results := [
            block for block in _content_blocks(record) if block.get("type") == "tool_result"
        ]:
            for block in results:
                yield from self._read_tool_result(block, record)
            return
        here, texts = self._event_for(record), message_texts(record["message"]["content"])
        if here.agent or not texts:
            return
        if record.get("isCompactSummary"):
            yield _transcript_event(here._replace(kind="compacted", text="\n".join(texts)))
        elif texts[0].startswith("<bash-"):
            yield from self._read_shell_mode(here, texts[0])
        else:
            yield from self._prompt(here, texts, _typed(record))

    def _prompt(self, here: Event, texts: list[str], typed: bool) -> Iterator[TranscriptEvent]:
        text = "\n".join(texts)
        for notice, code in parse_task_notices(text):
            self._update_background(tag_content(notice, "task-id") or "", here.at, code)
        delivered = [event for event in self._queued if f"\n{event.text}\n" in f"\n{text}\n"]
        for event in {event.text: event for event in reversed(delivered)}.values():
            self._queued.remove(event)
            here = here._replace(call_id=event.call_id)
        if typed and text and not here.agent:
            yield _transcript_event(here._replace(text=text))

    def _read_shell_mode(self, here: Event, text: str) -> Iterator[TranscriptEvent]:
        """A command that the person ran with `!`. Its output is the next record."""
        if command := tag_content(text, "bash-input"):
            ran = here._replace(kind="finished", text=command.strip(), source=BY_PERSON)
            self._typed_command = _transcript_event(ran)
        streams = [tag_content(text, tag) for tag in ("bash-stdout", "bash-stderr")]
        if self._typed_command and streams != [None, None]:
            ran, family, _ = self._typed_command
            yield TranscriptEvent(ran._replace(output="\n".join(filter(None, streams))), family)
            self._typed_command = None

    def _read_tool_result(self, block: Json, record: Json) -> Iterator[TranscriptEvent]:
        call = self._calls.pop(block["tool_use_id"], None)
        failed = bool(block.get("is_error"))
        tool, subject = self._other_calls.pop(block["tool_use_id"], ("", ""))
        is_plain_read = tool == "Read" and not subject.endswith(".output")
        if not call and not failed and (is_plain_read or not subject):
            return
        here, text = self._event_for(record), "\n".join(message_texts(block.get("content")))
        reason = parse_claude_refusal(text) if failed else None
        outcome = None
        if call and reason is None:
            outcome = _parse_failure(text, record) if failed else _parse_success(text, record)
            if not outcome and _predates_exit_codes(record) and not claude_never_ran(text):
                reason = text
        if reason:  # the person's own words, even when the call was a subagent's
            refused = {"output": call.text if call else "", "call_id": block["tool_use_id"]}
            yield _transcript_event(here._replace(kind="refusal", text=reason, agent="", **refused))
        elif call and outcome:
            yield _transcript_event(outcome.to_event(call, here.at))
            if task := get_string(get_object(record, "toolUseResult"), "backgroundTaskId"):
                self._background[task] = call._replace(source=LATE)
        elif tool and reason is None:
            here = here._replace(call_id=block["tool_use_id"])
            if not failed:
                yield from map(_transcript_event, self._read_success(here, tool, subject, text))
            elif not _may_be_denial(text, record):
                yield from map(_transcript_event, claude_tool_failure(here, tool, text))

    def _read_success(self, here: Event, tool: str, subject: str, text: str) -> list[Event]:
        """Of the tools other than the shell, some edit and some look at a background command."""
        if tool in ("TaskOutput", "BashOutput"):
            code = (tag_content(text, "exit_code") or "")[:10]
            output = "\n".join(filter(None, (tag_content(text, tag) for tag in _OUTPUT_TAGS)))
            exited = code.isdecimal() and tag_content(text, "status") in ("completed", "failed")
            self._update_background(subject, here.at, int(code) if exited else None, output)
        elif tool == "Read" and subject.endswith(".output"):
            task = os.path.basename(subject).removesuffix(".output")
            self._update_background(task, here.at, None, _LINE_NUMBER.sub("", text))
        return as_edit(here, [subject]) if tool in EDIT_TOOLS else []

    def _update_background(self, task: str, at: float, code: int | None, output: str = "") -> None:
        if event := self._background.get(task):
            if event.exit_code is None:
                event = event._replace(at=at, exit_code=code)
            self._background[task] = event._replace(output=output.strip() or event.output)


def _may_be_denial(text: str, record: Json) -> bool:
    """The text of a denial can be anything: a hook's reason, or in old versions the person's."""
    if _predates_exit_codes(record):
        return not text.startswith("<tool_use_error>")
    decision = get_object(record, "permissionDecision").get("decision", "accept")
    return decision != "accept" or "toolDenialKind" in record


def _parse_success(text: str, record: Json) -> CommandOutcome:
    details = get_object(record, "toolUseResult")
    outcome = parse_claude_outcome(text)
    if details.get("interrupted"):
        return CommandOutcome(output=text, status="interrupted")
    if details.get("backgroundTaskId") or outcome.status == "background":
        return CommandOutcome(status="background")
    if outcome.exit_code is not None or outcome.status:  # the command printed those words itself
        outcome = CommandOutcome(output=text)
    if details.get("persistedOutputPath"):
        outcome = CommandOutcome(output=get_string(details, "stdout") or outcome.output)
    return outcome._replace(exit_code=None if details.get("returnCodeInterpretation") else 0)


def _parse_failure(text: str, record: Json) -> CommandOutcome | None:
    """None when the command never ran."""
    outcome = parse_claude_outcome(text)
    if outcome.exit_code is not None or outcome.status:
        return outcome
    if claude_never_ran(text) or not _predates_exit_codes(record):
        return None
    printed = get_string(record, "version").startswith(("0.", "1.")) or _LOOKS_LIKE_OUTPUT.search(
        text
    )
    return CommandOutcome(1, text) if printed or text in ("", "Error") else None


def _predates_exit_codes(record: Json) -> bool:
    version = tuple(map(int, re.findall(r"\d{1,9}", get_string(record, "version"))))
    return () < version < _EXIT_CODES_SINCE


def _typed(record: Json) -> bool:
    origin = get_object(record, "origin").get("kind", "human")
    injected = record.get("isMeta") or "planContent" in record
    return not injected and origin == "human" and record.get("promptSource") != "system"


def _content_blocks(record: Json) -> list[Json]:
    content = record["message"]["content"]
    return [] if isinstance(content, str) else list(content)


def _transcript_event(event: Event) -> TranscriptEvent:
    """A resumed session copies records under its own id, but keeps their times."""
    return TranscriptEvent(event, f"claude {event.at}")


FORMATS: tuple[TranscriptFormat, ...] = (
    TranscriptFormat("claude", read, recognises_record=recognises),
)
