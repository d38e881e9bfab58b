"""Cursor's agent transcripts and its markdown export. None of them has exit codes or times."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from terra_mem.hosts.payloads import object_of, text_of
from terra_mem.hosts.transcripts.source import Source, texts_in
from terra_mem.learning.events import Event
from terra_mem.learning.history.importing import Sighting
from terra_mem.store.files import Json
from terra_mem.store.project import checksum

SHELL_TOOLS = ("Shell", "run_terminal_cmd", "run_terminal_command_v2")
_MARKER = re.compile(r"(user|assistant):\s*$|\[(Tool call|Tool result|Thinking)\] ?(\S*)")
_ARGUMENT = re.compile(
    r"^  (command|description|working_directory|is_background|block_until_ms|timeout|explanation"
    r"|required_permissions)(?:: ?|=)",
    re.MULTILINE,
)


def recognises(record: Json) -> bool:
    return record.get("role") in ("user", "assistant") and "message" in record


def recognises_text(head: str) -> bool:
    marked = "<user_query>" in head or "\nassistant:" in head
    return marked and bool(re.match(r"\s*user:[ \t]*\n", head))


def recognises_export(head: str) -> bool:
    return bool(re.search(r"^_Exported on .{1,100} from Cursor", head[:2000], re.MULTILINE))


def read(source: Source) -> Iterator[Sighting]:
    return _named(source, (sighting.event for sighting in source.through(_Reader(source))))


def read_text(source: Source) -> Iterator[Sighting]:
    return _named(source, _text_events(source))


def read_export(source: Source) -> Iterator[Sighting]:
    return _named(source, _exported_prompts(source), by_file=False)


def typed(text: str) -> str:
    """A user turn without the slash commands that Cursor pastes into it."""
    kept, *commands = text.split("--- Cursor Command:")
    return (kept + "".join(rest.partition("--- End Command ---")[2] for rest in commands)).strip()


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source

    def read(self, record: Json) -> Iterator[Sighting]:
        if record.get("role") == "user":
            parts = texts_in(record["message"]["content"])
            yield Sighting(_prompt("\n".join(parts)))
        elif record.get("role") == "assistant":
            for block in record["message"]["content"]:
                if isinstance(block, dict) and block.get("name") in SHELL_TOOLS:
                    yield Sighting(_command(object_of(block, "input")))
        elif record.get("type") != "turn_ended":
            self._source.unknown += 1

    def finish(self) -> Iterator[Sighting]:
        return iter(())


def _text_events(source: Source) -> Iterator[Event]:
    kind, tool, lines = "", "", list[str]()
    for line in chain(source.lines(), ["user:"]):
        if not (marker := _MARKER.match(line)):
            lines.append(line)
            continue
        if kind == "user":
            yield _prompt("".join(lines))
        elif kind == "Tool call" and tool in SHELL_TOOLS:
            _, *fields = _ARGUMENT.split("".join(lines))
            yield _command(dict(zip(fields[::2], map(str.strip, fields[1::2]), strict=True)))
        kind, tool, lines = marker[1] or marker[2], marker[3], []


def _exported_prompts(source: Source) -> Iterator[Event]:
    speaker, ruled, lines = "", False, list[str]()
    for line in chain(source.lines(), ["---", "**Cursor**"]):
        if ruled and line.strip() in ("**User**", "**Cursor**"):
            if speaker == "**User**":
                yield _prompt("".join(lines).rstrip().removesuffix("---"))
            speaker, lines = line.strip(), []
        else:
            lines.append(line)
        ruled = line.strip() == "---" or (ruled and line.isspace())


def _prompt(text: str) -> Event:
    return Event("prompt", "", "cursor", "", 0, typed(text))


def _command(arguments: Json) -> Event:
    detached = arguments.get("is_background") in (True, "true")
    detached |= arguments.get("block_until_ms") in (0, "0")
    cwd, command = text_of(arguments, "working_directory"), text_of(arguments, "command")
    return Event("finished", "", "cursor", cwd, 0, command, status="background" if detached else "")


def _named(source: Source, events: Iterable[Event], *, by_file: bool = True) -> Iterator[Sighting]:
    """The id is the file's name. A file that was renamed or exported goes by its first words."""
    folder, name = os.path.split(source.path)
    name, above = name.partition(".")[0], os.path.basename(folder)
    session, agent, at = "", "", source.modified
    if by_file and above == "subagents":
        session, agent = os.path.basename(os.path.dirname(folder)), name
    elif by_file and (above in (name, "agent-transcripts") or re.fullmatch(r"[\da-f-]{36}", name)):
        session = name
    for event in events:
        session = session or f"cursor-{checksum(name + event.text)[:8]}"
        yield Sighting(event._replace(session=session, agent=agent, at=at))
