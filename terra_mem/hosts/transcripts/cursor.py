"""Cursor's agent transcripts and its markdown export. None of them has exit codes."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain

from terra_mem.curation.history.session_import import TranscriptEvent
from terra_mem.hosts.payloads import get_object, get_string, message_texts, tag_content
from terra_mem.hosts.transcripts.folders import (
    files_under,
    host_home,
    list_folder,
    slug,
)
from terra_mem.hosts.transcripts.source import TranscriptFile, TranscriptFormat, parse_timestamp
from terra_mem.store.events import Event
from terra_mem.store.files import Json
from terra_mem.store.project import checksum

SHELL_TOOLS = ("Shell", "run_terminal_cmd", "run_terminal_command", "run_terminal_command_v2")
_TIMESTAMP = re.compile(r"\w+, (.{1,30}M) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)")
_MARKER = re.compile(r"(user|assistant):\s*$|\[(Tool call|Tool result|Thinking)\] ?(\S*)")
_END = "user:"
_ARGUMENT = re.compile(
    r"^  (command|description|working_directory|is_background|block_until_ms|timeout|explanation"
    r"|required_permissions)(?:: ?|=)",
    re.MULTILINE,
)


def find(roots: Sequence[str]) -> Iterator[str]:
    """The files in a folder named for a checkout itself, since they name no directory."""
    slugs = {slug(root) for root in roots}
    for variable in ("CURSOR_DATA_DIR", "CURSOR_CONFIG_DIR"):
        for folder in list_folder(host_home(variable, ".cursor"), "projects"):
            if slug(os.path.basename(folder)) in slugs:
                yield from files_under(os.path.join(folder, "agent-transcripts"))


def recognises(record: Json) -> bool:
    return record.get("role") in ("user", "assistant") and "message" in record


def recognises_text(head: str) -> bool:
    marked = "<user_query>" in head or "\nassistant:" in head
    return marked and bool(re.match(r"\s*user:[ \t]*\n", head))


def recognises_export(head: str) -> bool:
    if head.lstrip().startswith("{"):
        return False
    return bool(re.search(r"^_Exported on .{1,100} from Cursor", head[:2000], re.MULTILINE))


def read(source: TranscriptFile) -> Iterator[TranscriptEvent]:
    return _assign_session(
        source, (item.event for item in source.read_records(_CursorReader(source)))
    )


def read_text(source: TranscriptFile) -> Iterator[TranscriptEvent]:
    return _assign_session(source, _text_events(source))


def read_export(source: TranscriptFile) -> Iterator[TranscriptEvent]:
    return _assign_session(source, _exported_prompts(source), by_file=False)


def strip_slash_commands(text: str) -> str:
    """A user turn without the slash commands that Cursor pastes into it."""
    kept, *commands = text.split("--- Cursor Command:")
    return (kept + "".join(rest.partition("--- End Command ---")[2] for rest in commands)).strip()


class _CursorReader:
    def __init__(self, source: TranscriptFile) -> None:
        self._source = source

    def read(self, record: Json) -> Iterator[TranscriptEvent]:
        if record.get("role") == "user":
            parts = message_texts(record["message"]["content"])
            yield TranscriptEvent(_prompt_event("\n".join(parts)))
        elif record.get("role") == "assistant":
            for block in record["message"]["content"]:
                if isinstance(block, dict) and block.get("name") in SHELL_TOOLS:
                    yield TranscriptEvent(_command_event(get_object(block, "input")))
        elif record.get("type") != "turn_ended":
            self._source.unknown += 1

    def finish(self) -> Iterator[TranscriptEvent]:
        return iter(())


def _text_events(source: TranscriptFile) -> Iterator[Event]:
    """Nothing is escaped: a prompt can quote the markers, and so can a file that is written."""
    kind, tool, lines = "", "", list[str]()
    tagged = quoting = False
    for line in chain(source.lines(), [_END]):
        if kind == "user" and "user_query>" in line:
            quoting = line.rfind("<user_query>") > line.rfind("</user_query>")
        if (
            line[0] not in "ua["
            or not (marker := _MARKER.match(line))
            or (quoting and line != _END)
        ):
            lines.append(line)
            continue
        if kind == "user":
            text = "".join(lines)
            if "<user_query>" in text or not tagged:
                yield _prompt_event(text)
            tagged |= "<user_query>" in text
        elif kind == "Tool call" and tool in SHELL_TOOLS:
            _, *fields = _ARGUMENT.split("".join(lines))
            yield _command_event(dict(zip(fields[::2], map(str.strip, fields[1::2]), strict=True)))
        kind, tool, lines = marker[1] or marker[2], marker[3], []


def _exported_prompts(source: TranscriptFile) -> Iterator[Event]:
    speaker, ruled, lines = "", False, list[str]()
    for line in chain(source.lines(), ["---", "**Cursor**"]):
        if ruled and line.strip() in ("**User**", "**Cursor**"):
            if speaker == "**User**":
                yield _prompt_event("".join(lines).rstrip().removesuffix("---"))
            speaker, lines = line.strip(), []
        else:
            lines.append(line)
        ruled = line.strip() == "---" or (ruled and line.isspace())


def _prompt_event(text: str) -> Event:
    return Event("prompt", "", "cursor", "", 0, strip_slash_commands(text))


def _command_event(arguments: Json) -> Event:
    detached = arguments.get("is_background") in (True, "true")
    detached |= arguments.get("block_until_ms") in (0, "0")
    cwd, command = get_string(arguments, "working_directory"), get_string(arguments, "command")
    return Event("finished", "", "cursor", cwd, 0, command, status="background" if detached else "")


def _prompt_time(prompt: str) -> float:
    """Newer versions tell the model `Friday, May 8, 2026, 4:16 PM (UTC+5:30)`; 0 without that."""
    if stamp := _TIMESTAMP.match(
        tag_content(prompt.partition("<user_query>")[0], "timestamp") or ""
    ):
        with suppress(ValueError):
            local = datetime.strptime(stamp[1], "%b %d, %Y, %I:%M %p").isoformat()
            return parse_timestamp(
                f"{local}{stamp[2] or '+'}{stamp[3] or '':0>2}:{stamp[4] or '00'}", 0
            )
    return 0


def _assign_session(
    source: TranscriptFile, events: Iterable[Event], *, by_file: bool = True
) -> Iterator[TranscriptEvent]:
    """The id is the file's name. A file that was renamed or exported goes by its first words."""
    folder, name = os.path.split(source.path)
    name, above = name.partition(".")[0], os.path.basename(folder)
    session, agent, at = "", "", source.modified
    if by_file and above == "subagents":
        session, agent = os.path.basename(os.path.dirname(folder)), name
    elif by_file and (above in (name, "agent-transcripts") or re.fullmatch(r"[\da-f-]{36}", name)):
        session = name
    stamped = None  # a file that gained its times midway would be put out of order by them
    for event in events:
        if stamped is not False and event.kind == "prompt":
            asked = _prompt_time(event.text)
            stamped, at = stamped or bool(asked), asked or at
        session = session or f"cursor-{checksum(name + event.text)[:8]}"
        yield TranscriptEvent(event._replace(session=session, agent=agent, at=at))


FORMATS: tuple[TranscriptFormat, ...] = (
    TranscriptFormat("cursor", read, recognises_record=recognises),
    TranscriptFormat("cursor", read_text, recognises_head=recognises_text),
    TranscriptFormat("cursor-export", read_export, recognises_head=recognises_export, mirror=True),
)
