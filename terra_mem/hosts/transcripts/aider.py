"""Aider's chat history: every session of a repository in one markdown file."""

import os
import re
from collections.abc import Iterator

from terra_mem.hosts.transcripts.source import Source, seconds
from terra_mem.learning.events import Event
from terra_mem.learning.history.importing import Sighting

FILE_NAME = ".aider.chat.history.md"
_OPENING = "# aider chat started at "
_RUN = re.compile(r"(?:!|/(run|test|git)(?:\s+|$))(.*)", re.DOTALL)
_CHAT = re.compile(r"/(?:ask|code|architect)\s+")
_ADDED = re.compile(r"Added \d+ lines? of output to the chat")
_NOTICES = ("Tokens: ", "Applied edit", "Commit ", "Cost: ", "Add ", "You can use /undo")


def recognises(head: str) -> bool:
    return head.lstrip().startswith(_OPENING)


def read(source: Source) -> Iterator[Sighting]:
    reader = _Reader(source)
    for line in source.lines():
        yield from map(Sighting, reader.read(line.rstrip("\n")))
    yield from map(Sighting, reader.read(f"{_OPENING}the end"))


class _Reader:
    def __init__(self, source: Source) -> None:
        in_place = os.path.basename(source.path) == FILE_NAME
        cwd = os.path.dirname(source.path) if in_place else ""
        self._place = Event("prompt", "aider", "aider", cwd, source.modified)
        self._typed: list[str] = []
        self._command: Event | None = None  # the last one, until the notices about it end
        self._output: list[str] = []
        self._is_test = False
        self._printing = False  # inside a notice of several lines, which quotes only its first
        self._answering = False
        self._spaces_kept = False

    def read(self, line: str) -> Iterator[Event]:
        if line.startswith("####") and line[4:5] in ("", " ") and self._is_typed(line):
            yield from self._settled()
            self._spaces_kept |= line.endswith("  ")
            self._typed.append(line[5:].removesuffix("  "))
            return
        if self._typed:
            yield from self._input("\n".join(self._typed).strip())
            self._typed = []
        if line.startswith(_OPENING):
            yield from self._settled()
            started = line.removeprefix(_OPENING).strip()
            session = "aider-" + re.sub(r"[-:]", "", started).replace(" ", "-")
            self._place = self._place._replace(session=session, at=seconds(started, self._place.at))
            self._answering = self._spaces_kept = False
        elif self._printing and not line.startswith("> Added "):
            self._output.append(line.removesuffix("  "))
            self._printing = not line.endswith("  ")
        elif line.startswith("> ") or line == ">":
            self._answering = False
            self._spaces_kept |= line.endswith("  ")
            yield from self._notice(line[2:])
        elif line.strip():
            self._answering = True
            yield from self._settled()

    def _is_typed(self, line: str) -> bool:
        """The model's headings look the same, but for the two spaces that end a typed line.

        Where an editor trimmed those, a heading is known by coming inside the model's answer.
        """
        if line.endswith("  "):
            return True
        return not self._spaces_kept and not self._answering

    def _input(self, text: str) -> Iterator[Event]:
        if run := _RUN.match(text):
            command = f"git {run[2]}" if run[1] == "git" else run[2].strip()
            self._start(command, is_test=run[1] == "test")
        elif text != "<blank>" and (_CHAT.match(text) or not re.match(r"/[\w-]+(?:\s|$)", text)):
            yield self._place._replace(text=_CHAT.sub("", text, count=1))

    def _notice(self, text: str) -> Iterator[Event]:
        if text.startswith("Running "):
            yield from self._settled()
            self._start(text.removeprefix("Running ").strip(), is_test=False)
        elif not self._command:
            return
        elif text.startswith("^C"):
            self._command = self._command._replace(status="interrupted")
        elif _ADDED.match(text):
            # `/test` adds the output to the chat only after a non-zero exit.
            self._command = self._command._replace(exit_code=1 if self._is_test else None)
            yield from self._settled()
        elif self._is_test and not text.startswith(_NOTICES):
            self._output.append(text.removesuffix("  "))
            self._printing = not text.endswith("  ")

    def _start(self, command: str, *, is_test: bool) -> None:
        self._command, self._is_test = self._place._replace(kind="finished", text=command), is_test

    def _settled(self) -> Iterator[Event]:
        if self._command:
            output = "\n".join(self._output).strip()
            yield self._command._replace(output=output)
        self._command, self._output, self._printing = None, [], False
