"""How each recent turn began and ended, and on which branch: one short log for the whole clone.

The journal has what was done in between, but is too large to search for a branch's last session.
"""

import os
from contextlib import suppress
from typing import Literal, NamedTuple

from terra_mem.store.files import append_records, read_rotated, redacted
from terra_mem.store.git_head import current_branch
from terra_mem.store.journal import truncate_middle
from terra_mem.store.project import Project
from terra_mem.text.markdown import prose_lines
from terra_mem.text.redaction import without_private
from terra_mem.text.words import excerpt

MAX_PART_BYTES = 1_000_000  # it keeps its current part and the one before
MAX_TEXT_CHARS = 500
_REDACTED_CHARS = 12_000  # a wide margin around both ends, which are all that is kept

NoteKind = Literal["prompt", "closing", "checkpoint"]


class TurnNote(NamedTuple):
    kind: NoteKind
    session: str
    at: float
    worktree: str
    branch: str
    text: str


def append(project: Project, kind: NoteKind, session: str, at: float, text: str) -> None:
    safe = redacted(truncate_middle(without_private(text), _REDACTED_CHARS))
    place = project.worktree, current_branch(project.root)
    note = TurnNote(kind, session, at, *place, gist(safe))
    if append_records(_path(project), [note._asdict()]) > MAX_PART_BYTES:
        with suppress(FileNotFoundError):  # another session's hook was first
            os.replace(_path(project), _path(project) + ".1")


def read(project: Project, since: float) -> list[TurnNote]:
    """In the order in which they were written."""
    notes = []
    for record in read_rotated(_path(project)):
        with suppress(KeyError, TypeError):
            if record["at"] > since:
                notes.append(TurnNote(*(record[key] for key in TurnNote._fields)))
    return notes


def gist(markdown: str) -> str:
    """Both ends of a text on one line, without its code blocks, tables and emphasis."""
    lines = (line for _, line in prose_lines(markdown) if not line.startswith("|"))
    prose = " ".join(line.lstrip("#") if line.startswith(("# ", "##")) else line for line in lines)
    return excerpt((prose.strip() or markdown).replace("**", ""), MAX_TEXT_CHARS)


def _path(project: Project) -> str:
    return project.folder("local", "turns.jsonl")
