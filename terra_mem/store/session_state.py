"""What a session's hook processes share, such as what it was already told: one log a session."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Generic, NotRequired, TypedDict, TypeVar

from terra_mem.errors import Refused
from terra_mem.store.files import Json, append_records, read_records, remove_file, size_of
from terra_mem.store.journal import files_by_age
from terra_mem.store.project import Project, safe_name

KEPT_SECONDS = 14 * 86400
_NOTICES = "notices.jsonl"

Value = TypeVar("Value")


class OpenFailure(TypedDict):
    """A failure whose fix may be among the next commands."""

    part: str  # the command that failed, out of its line
    cwd: str
    asked: str  # commands that the error suggested
    said: str  # the start and the end of its output
    left: int  # how many more commands may hold the fix
    line: NotRequired[str]  # the whole line, when the shell itself refused it
    edited: NotRequired[bool]  # the script that failed was rewritten since
    busy: NotRequired[bool]  # the session has done more than look around since
    # Only for a failure that has no card yet.
    at: NotRequired[float]
    code: NotRequired[int]
    signature: NotRequired[str]  # of its cause, once a later success has needed that
    since: NotRequired[list[list[str]]]  # the work that has come after it: text and directory


class Progress(TypedDict):
    """How far a session has come through a procedure's steps by hand."""

    next: int
    stuck: bool  # a step failed
    helped: bool  # other work was done while it was stuck
    passes: int


class SessionState:
    """Keys and values are redacted on disk, so a command is keyed by its checksum."""

    def __init__(self, project: Project, session: str) -> None:
        self.project, self.id = project, session
        self._log = log = _Log(project.folder("local", "marks", safe_name(session) + ".jsonl"))
        self._times: Marks[float] = Marks(log, "session")

        # What was said.
        self.paused = Flags(log, "paused")  # by command
        self.allowed = Flags(log, "allowed")  # by edit, until the host reports it again
        self.warned = Flags(log, "warned")  # by rule
        self.overridden = Flags(log, "overridden")  # by card and command
        self.hinted = Flags(log, "told of procedure")  # by procedure
        # By card and agent: the command that it came before, or True once it came after a failure.
        self.advised: Marks[str | bool] = Marks(log, "told")
        self.reminded: Marks[str] = Marks(log, "reminded")  # by card and agent: the kind of event
        self.held_advice: Marks[str] = Marks(log, "held")  # by command, until its result
        self.asked: Marks[str] = Marks(log, "asked")  # by ask: its sort
        self.offered_drafts = Flags(log, "offered")  # by card, to be worded by the agent
        self.refusals = Flags(log, "refusal")  # by tool call
        # By agent, while a whole briefing is owed: the checksum of what it got at its start.
        self.unbriefed: Marks[str] = Marks(log, "unbriefed")

        # What was done.
        self.private_turn = Flags(log, "private")  # while the last prompt was wholly private
        self.scripts_written = Flags(log, "wrote")  # by file name
        self.imported = Flags(log, "imported")  # by event, in the same write as what it changed
        self.setup_steps: Marks[list[str]] = Marks(log, "step")  # by number: text and directory
        self.progress: Marks[Progress] = Marks(log, "by hand")  # by procedure and version
        self.unexplained_failures: Marks[OpenFailure] = Marks(log, "unexplained")  # by command

        # What the rules need to know. Files are named from the project's root; values are times.
        self.tool_edits: Marks[float] = Marks(log, "edited at")  # by file
        self.shell_writes: Marks[float] = Marks(log, "written at")  # by file
        self.dirty_at_start: Marks[list[str]] = Marks(log, "dirty")  # checksums of name and text
        self.earlier_commits: Marks[int] = Marks(log, "commits")  # in the second that it began
        self.absences: Marks[tuple[float, float]] = Marks(log, "away")  # from a turn to the next
        self.command_starts: Marks[float] = Marks(log, "proposed at")  # by command
        # Commands that a rule asks for: start, end, text and directory.
        self.passes: Marks[tuple[float, float, str, str]] = Marks(log, "passed")
        self.paused_for_changes: Marks[str] = Marks(log, "owed")  # by command: "paused" or "ran"
        self.sent_back_for: Marks[float] = Marks(log, "sent back")  # by rule: the last change
        self.sent_back_this_turn = Flags(log, "sent back now")  # by rule
        self.fired = Flags(log, "fired")  # by card and act

        # Checks, by procedure and version. A content is the hash of a work tree's files.
        self.check_start: Marks[str] = Marks(log, "check start")  # the content at the start
        self.checked: Marks[str] = Marks(log, "checked")  # and by occasion: the last content
        self.checks_at_rest: Marks[str] = Marks(log, "check at rest")  # the tree's stamp
        self.check_steps: Marks[str] = Marks(log, "check step")  # and by step: where it passed
        self.check_failures: Marks[list[str]] = Marks(log, "check failures")  # the agent heard of
        self.check_timeouts: Marks[int] = Marks(log, "check timeouts")  # and by budget: in a row
        self.returns: Marks[int] = Marks(log, "returns")  # how often this turn was sent back

        # How each pitfall stands, by its card. A step is a count of `setup_steps`.
        self.open_failures: Marks[OpenFailure] = Marks(log, "open")
        self.failed_at_step: Marks[int] = Marks(log, "failed_at_step")
        self.worked_at_step: Marks[int] = Marks(log, "worked_at_step")
        self.fix_credited = Flags(log, "worked")
        self.edited_after = Flags(log, "edited after")  # a file was changed since it failed
        self.fixed = Flags(log, "cured")  # by a step that lasts

    @property
    def began(self) -> float | None:
        """When it began, or was last resumed: a file that is younger was made in it."""
        return self._times.get("began")

    def begin(self, at: float) -> None:
        self._times.set("began", at)

    def take_write_error(self) -> Refused | None:
        """Why something that was set did not reach the disk, since this was last asked."""
        error, self._log.error = self._log.error, None
        return error

    def catch_up(self) -> "SessionState":
        """Read what other processes have written."""
        self._log.catch_up()
        return self

    @contextmanager
    def batch_writes(self) -> Iterator["SessionState"]:
        """What is set meanwhile reaches the disk in one write at the end, or not at all."""
        if self._log.held is not None:  # it joins the batch around it
            yield self
            return
        self._log.held = []
        try:
            yield self
        finally:
            held, self._log.held = self._log.held, None
        if held:
            self._log.write(held)


class Marks(Generic[Value]):
    """One kind of state: values by key, the last set last."""

    def __init__(self, log: "_Log", kind: str) -> None:
        self._log, self._kind = log, kind
        self._values: dict[str, Value] = log.kinds.setdefault(kind, {})

    def __len__(self) -> int:
        return len(self._values)

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def get(self, key: str) -> Value | None:
        return self._values.get(key)

    def items(self) -> list[tuple[str, Value]]:
        return list(self._values.items())

    def values(self) -> list[Value]:
        return list(self._values.values())

    def set(self, key: str, value: Value) -> bool:
        """False when the next process will not see it."""
        return self._log.put(self._kind, key, value)

    def remove(self, key: str) -> None:
        self._log.put(self._kind, key, None)

    def clear(self) -> None:
        for key in list(self._values):
            self.remove(key)


class Flags(Marks[bool]):
    def add(self, key: str) -> bool:
        """False when the next process will not see it."""
        return self.set(key, True)

    def once(self, key: str) -> bool:
        """True only the first time that it is asked about a key."""
        first = key not in self
        self.add(key)
        return first


class _Log:
    """The file behind the marks. A later record replaces an earlier one, and None removes it."""

    def __init__(self, path: str) -> None:
        self._path, self._offset = path, 0
        self.kinds: dict[str, dict[str, Any]] = {}
        self.held: list[Json] | None = None
        self.error: Refused | None = None

    def catch_up(self) -> None:
        size = size_of(self._path)
        if size < self._offset:  # deleted, under a process that stays
            self._offset = 0
            for values in self.kinds.values():
                values.clear()
        if size != self._offset:
            records, self._offset = read_records(self._path, self._offset)
            for record in records:
                self._apply(record.get("kind", ""), record.get("name", ""), record.get("value"))

    def put(self, kind: str, key: str, value: Any) -> bool:
        if self.kinds[kind].get(key) == value:
            return True
        self._apply(kind, key, value)
        record = {"kind": kind, "name": key, "value": value}
        if self.held is None:
            return self.write([record])
        self.held.append(record)
        return True

    def write(self, records: list[Json]) -> bool:
        try:
            append_records(self._path, records)
        except Refused as error:
            self.error = error
            return False
        return True

    def _apply(self, kind: str, key: str, value: Any) -> None:
        values = self.kinds.setdefault(kind, {})
        values.pop(key, None)
        if value is not None:
            values[key] = value


def prune_session_state(project: Project) -> None:
    for path, status in files_by_age(project.folder("local", "marks")):
        if status.st_mtime < time.time() - KEPT_SECONDS:
            remove_file(path)


def leave_notice(project: Project, text: str) -> None:
    """A line for the user from the MCP server, which cannot show one. The next hook does."""
    append_records(project.folder("local", _NOTICES), [{"text": text}])


def has_notices(project: Project) -> bool:
    return os.path.exists(project.folder("local", _NOTICES))


def take_notices(project: Project) -> list[str]:
    path = project.folder("local", _NOTICES)
    try:
        os.rename(path, taken := f"{path}.{os.getpid()}")  # so that only one hook shows them
    except OSError:
        return []
    records = read_records(taken)[0]
    remove_file(taken)
    return [str(record.get("text", "")) for record in records]
