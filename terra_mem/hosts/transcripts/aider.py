"""Aider's chat history: every session of a repository in one markdown file."""

import os
import re
from collections.abc import Iterator, Sequence

from terra_mem.curation.history.session_import import TranscriptEvent
from terra_mem.hosts.transcripts.source import TranscriptFile, TranscriptFormat, parse_timestamp
from terra_mem.store.events import Event
from terra_mem.store.project import checksum

FILE_NAME = ".aider.chat.history.md"
_SESSION_HEADER = "# aider chat started at "
_RUN = re.compile(r"(?:!|/(run|test|git)(?:\s+|$))(.*)", re.DOTALL)
_CHAT = re.compile(r"/(?:ask|code|architect|context)\s+")
_NOT_FOR_THE_MODEL = re.compile(r"/[\w-]+(?:\s|$)|<blank>$")
# What Aider feeds to its own input: for /lint, /help, watched files, and a question answered "all".
_OWN_INPUT = re.compile(
    r"# Fix any errors below|# Question: .*\n\n# Relevant docs:|Find the \"AI\" comments below"
    r"|I've written your instructions in comments|.{1,200}\? \(Y\)es/\(N\)o.{0,80}\]: \w+$"
)
_HEADING = re.compile(r"#### (?:\*\*|`[^`]+`\s*$|\d+[.)] |(?:Step|Option) \w+[:.]|\W{1,2} [A-Z*])")
_ADDED = re.compile(r"Added \d+ lines? of output to the chat")
_AFTER_OUTPUT = ("> Added ", "> Add ", "> ^C")
_NOTICES = ("Tokens: ", "Applied edit", "Commit ", "Cost: ", "Add ", "You can use /undo")


def find(roots: Sequence[str]) -> Iterator[str]:
    return filter(os.path.isfile, (os.path.join(root, FILE_NAME) for root in roots))


def recognises(head: str) -> bool:
    """A file that was deleted while Aider ran begins again without an opening."""
    head = head.lstrip()
    midway = head.startswith(("#### ", "> ")) and re.search(r"^> Tokens: \S+ sent", head, re.M)
    return head.startswith(_SESSION_HEADER) or bool(midway)


def read(source: TranscriptFile) -> Iterator[TranscriptEvent]:
    reader = _AiderReader(source)
    for line in source.lines():
        if not reader.skip_answer_line(line):
            yield from map(TranscriptEvent, reader.read(line.rstrip("\n")))
    yield from map(TranscriptEvent, reader.read(f"{_SESSION_HEADER}the end"))


class _AiderReader:
    def __init__(self, source: TranscriptFile) -> None:
        in_place = os.path.basename(source.path) == FILE_NAME
        cwd = os.path.dirname(source.path) if in_place else ""
        self._base_event = Event("prompt", "", "aider", cwd, source.modified)
        self._typed: list[str] = []
        self._lines_since_input: list[
            str
        ] = []  # the lines after the last input, but for blank ones
        self._forwarded = ""  # what `/ask` and its like hand on, and so write a second time
        self._command: Event | None = None  # the last one, until the notices about it end
        self._typed_as = ""  # run, test or git; empty for a command of the model's
        self._output: list[str] = []
        self._printing = False  # inside a notice of several lines, which quotes only its first
        self._answering = False
        self._spaces_kept = False
        self._blanks = 2

    def skip_answer_line(self, line: str) -> bool:
        """Most lines only carry on an answer."""
        if not self._answering or line[0] in "#>" or line.isspace():
            return False
        self._lines_since_input.append(line)
        self._blanks = 0
        return True

    def read(self, line: str) -> Iterator[Event]:
        blanks, self._blanks = self._blanks, 0 if line.strip() else self._blanks + 1
        if not self._base_event.session and not self._blanks:
            self._base_event = self._base_event._replace(
                session=f"aider-{checksum(line.strip())[:8]}"
            )
        if line.startswith("####") and line[4:5] in ("", " ") and self._is_typed(line, blanks):
            yield from self._flush_command()
            self._spaces_kept |= line.endswith("  ")
            self._answering = False
            self._typed.append(line[5:].removesuffix("  "))
            return
        if self._typed:
            yield from self._read_input("\n".join(self._typed).strip())
            self._typed, self._lines_since_input = [], []
        if not self._blanks:
            self._lines_since_input.append(line)
        if line.startswith(_SESSION_HEADER):
            yield from self._flush_command()
            self._start_session(line.removeprefix(_SESSION_HEADER).strip())
        elif self._printing and not line.startswith(_AFTER_OUTPUT):
            yield from self._add_output(line)
        elif self._is_notice(line):
            self._answering = False
            self._spaces_kept |= line.endswith("  ")
            yield from self._read_notice(line[2:])
        elif not self._blanks:
            self._answering, self._forwarded = True, ""
            yield from self._flush_command()

    def _start_session(self, started: str) -> None:
        session = "aider-" + re.sub(r"[-:]", "", started).replace(" ", "-")
        self._base_event = self._base_event._replace(
            session=session, at=parse_timestamp(started, self._base_event.at)
        )
        self._answering = self._spaces_kept = False
        self._forwarded, self._lines_since_input = "", []

    def _is_typed(self, line: str, blanks: int) -> bool:
        """The model's headings look the same, and some end in two spaces as a typed line does.

        Aider parts an answer from the next input by a notice, or by two blank lines.
        """
        if not self._answering or blanks >= 2:
            return line.endswith("  ") or not self._spaces_kept
        return line.endswith("  ") and not _HEADING.match(line)

    def _is_notice(self, line: str) -> bool:
        """The model quotes too, and a quote that starts with "Running" must not pass for a run."""
        if self._answering and line.startswith("> Running "):
            return line.endswith("  ")
        return line.startswith("> ") or line == ">"

    def _read_input(self, text: str) -> Iterator[Event]:
        forwarded, self._forwarded = self._forwarded, ""
        if text == forwarded or _OWN_INPUT.match(text) or self._repeats_the_answer(text):
            return
        if run := _RUN.match(text):
            self._start_command(
                f"git {run[2]}" if run[1] == "git" else run[2].strip(), run[1] or "run"
            )
        elif chat := _CHAT.match(text):
            self._forwarded = text[chat.end() :]
            yield self._base_event._replace(text=self._forwarded)
        elif not _NOT_FOR_THE_MODEL.match(text):
            yield self._base_event._replace(text=text)

    def _repeats_the_answer(self, text: str) -> bool:
        """In architect mode the model's answer is written again, as the input of a second model."""
        if "\n" not in text and _RUN.match(text):  # the person took the model's advice
            return False
        lines = "\n".join(filter(None, map(str.strip, text.split("\n"))))
        return f"\n{lines}\n>" in "\n".join(["", *map(str.strip, self._lines_since_input), ">"])

    def _read_notice(self, text: str) -> Iterator[Event]:
        if text.startswith("Running ") and not self._typed_as:
            yield from self._flush_command()
            self._start_command(text.removeprefix("Running ").strip(), "")
        elif not self._command:
            return
        elif text.startswith("^C"):
            if not self._output:  # which is written only after the end
                self._command = self._command._replace(status="interrupted")
            yield from self._flush_command()
        elif _ADDED.match(text):
            # `/test` adds the output to the chat only after a non-zero exit.
            if self._typed_as == "test":
                self._command = self._command._replace(exit_code=1)
            yield from self._flush_command()
        elif text.startswith("Add ") and "output to the chat?" in text and self._typed_as != "test":
            yield from self._flush_command()
        elif self._typed_as and not text.startswith(_NOTICES):
            yield from self._add_output(text)

    def _add_output(self, line: str) -> Iterator[Event]:
        self._output.append(line.removesuffix("  "))
        # Two spaces end a notice. Where an editor trimmed those, a blank line has to.
        goes_on = bool(line) or (self._printing and self._spaces_kept)
        self._printing = goes_on and not line.endswith("  ")
        if self._typed_as == "git" and not self._printing:  # it has one notice, once it has ended
            yield from self._flush_command()

    def _start_command(self, command: str, typed_as: str) -> None:
        self._command = self._base_event._replace(kind="finished", text=command)
        self._typed_as = typed_as

    def _flush_command(self) -> Iterator[Event]:
        if self._command:
            yield self._command._replace(output="\n".join(self._output).strip())
        self._command, self._typed_as, self._output, self._printing = None, "", [], False


FORMATS: tuple[TranscriptFormat, ...] = (
    TranscriptFormat("aider", read, recognises_head=recognises),
)
