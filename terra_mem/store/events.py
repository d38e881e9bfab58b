"""The few things that happen in a session, whichever host, shell or transcript reports them."""

import os
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from terra_mem.store.project import checksum

if TYPE_CHECKING:
    from terra_mem.store.file_change import FileChange
else:  # a quoted annotation would make `NamedTuple` start the compiler, in every hook
    FileChange = object

EventKind = Literal[
    "started",
    "prompt",
    "refusal",
    "proposed",
    "finished",
    "editing",  # a file tool is about to make `changes`; `text` is as for `edited`
    "edited",  # `text` has the changed paths, one a line; relative to the project if they lie in it
    "read",  # a file tool has read files; `text` is as for `edited`
    "tool_failed",  # `text` names a tool other than the shell, and `output` its error
    "stopping",  # the agent is about to end its turn
    "compacted",
    "ended",
]
ACTS = ("finished", "edited", "tool_failed")  # what an agent has done, as against said or been told

MAX_REPLY_BYTES = 8_000  # some hosts cut a reply at about 10,000

AT_SHELL = "shell"  # the `host` of a person at a shell

# The `source` of a finished command that is learned from, but is not counted as the agent's.
BY_PERSON = "person"  # typed into the host's own shell mode
BY_SANDBOX = "sandbox"  # the host's sandbox stopped it
AT_PROMPT = "prompt"  # reported by a shell's prompt hook, which sees no output
# The `source` of an act that is heard of some time after it: the end of a background command, or a
# failure that only the transcript shows. A host may report it many times, and it counts once.
LATE = "late"
BY_SHELL = "shell"  # of an edit found in a command line, which the host may then report again


class Event(NamedTuple):
    kind: EventKind
    session: str  # the host's root session id
    host: str  # claude, codex, gemini, cursor, aider, shell...
    cwd: str
    at: float
    text: str = ""  # the prompt, the reason for a refusal, the command, or a compaction's summary
    exit_code: int | None = None  # None is unknown, never success
    output: str = ""
    call_id: str = ""
    agent: str = ""  # a subagent's id; empty for the root agent
    source: str = ""  # why a session started: startup, resume, clear, compact, subagent
    status: str = ""  # not the exit code, but why it has none: interrupted, background, timeout
    changes: tuple[FileChange, ...] = ()
    seconds: float = 0  # how long a command took, where its host tells

    @property
    def text_key(self) -> str:
        """Stands for its text in the session's state."""
        return checksum(self.text.strip())

    def placed_in(self, root: str) -> "Event":
        """With the paths of its files named from the project's root, where they lie below it."""
        if self.kind not in ("editing", "edited", "read"):
            return self
        paths = {_name_from(root, os.path.join(root, self.cwd, p)) for p in self.text.split("\n")}
        return self._replace(text="\n".join(sorted(paths)))

    def record(self) -> dict[str, Any]:
        """The journal's form, without the fields that say nothing."""
        fields = self._asdict()
        del fields["changes"]  # no file's contents may be kept
        fields["seconds"] = self.seconds or None
        return {k: v for k, v in fields.items() if v is not None and v != ""}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Event":
        known = {k: v for k, v in record.items() if k in cls._fields}
        return cls(**{"cwd": "", "session": "", **known})  # `record` leaves out what is empty


class Reply(NamedTuple):
    verdict: str = "allow"  # allow, warn, pause, block; or ask, where config wants a question
    to_model: str = ""
    to_user: str = ""


def _name_from(root: str, path: str) -> str:
    path, top = os.path.normpath(path), os.path.join(root, "")
    if not path.startswith(top) and path.isprintable():  # the project may be reached by a link
        real = os.path.realpath(path)
        path = real if real.startswith(top) else path
    return path.removeprefix(top)


def memory_line(memory_id: str, text: str) -> str:
    """One item of advice. The tag lets a reader look it up, and keeps us from learning from it."""
    return f"[terra-mem memory {memory_id}] {text}"
