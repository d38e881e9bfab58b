"""What the hosts' file tools would make of a file. Only a hook before an edit loads this."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from terra_mem.store.events import Event
from terra_mem.store.file_change import MAX_COMPARED_BYTES, FileChange, plain_text
from terra_mem.store.files import Json

# Lines that a tool looks for, and those that it puts in their place.
Hunk = tuple[list[str], list[str]]


def as_editing(call: Event, changes: Iterable[FileChange]) -> list[Event]:
    """The event for a call that is about to change some files."""
    changes = tuple(changes)
    text = "\n".join(change.path for change in changes)
    return [call._replace(kind="editing", text=text, changes=changes)] if changes else []


def full_path(cwd: str, name: str) -> str:
    return os.path.normpath(os.path.join(cwd, os.path.expanduser(name)))


def tool_events(call: Event, arguments: Json, *, removes: bool = False) -> list[Event]:
    """The event for a tool that acts on one file. The hosts name such tools' arguments alike."""
    name = _text(arguments, "file_path") or _text(arguments, "notebook_path")
    rewrite = None if removes else _rewrite_of(arguments)
    return as_editing(call, [FileChange(full_path(call.cwd, name), rewrite)] if name else [])


def _rewrite_of(arguments: Json) -> Callable[[str], str]:
    if "content" in arguments:
        return lambda old: _text(arguments, "content")
    if "notebook_path" in arguments:
        return partial(_with_cell, arguments)
    edits = arguments.get("edits")
    return partial(_with_edits, edits if isinstance(edits, list) else [arguments])


def _with_edits(edits: list[Json], text: str) -> str:
    budget = 10 * MAX_COMPARED_BYTES  # each edit reads the whole text
    for edit in (edit for edit in edits if isinstance(edit, dict)):
        old, new = (plain_text(_text(edit, key)) for key in ("old_string", "new_string"))
        budget -= len(text)
        if budget < 0:
            text += f"\n{new}"
        elif old and old in text:
            is_all = edit.get("replace_all") in (True, "true") or edit.get("allow_multiple")
            is_all = is_all or edit.get("expected_replacements", 1) != 1
            most = max((MAX_COMPARED_BYTES - len(text)) // (len(new) + 1), 1)
            text = text.replace(old, new, most if is_all else 1)
        else:
            text = with_hunks([(old.splitlines(), new.splitlines())], text)
    return text


def _with_cell(arguments: Json, text: str) -> str:
    """The notebook's text, followed by the lines that its cell gains, as code and not as JSON."""
    old: list[str] = []
    try:
        for cell in json.loads(text)["cells"] if arguments.get("edit_mode") != "insert" else ():
            if cell.get("id") == arguments.get("cell_id"):
                old = "".join(cell["source"]).splitlines()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass  # then every line is new
    known = set(old)
    gained = [line for line in _text(arguments, "new_source").splitlines() if line not in known]
    return "\n".join([*text.splitlines(), *gained])


def with_hunks(hunks: Sequence[Hunk], text: str) -> str:
    """Replace runs of lines, in order. Hosts forgive a difference in indentation, and so do we."""
    lines = text.removesuffix("\n").split("\n") if text else []
    searched = _searchable(lines)
    result: list[str] = []
    done = offset = 0  # how many lines are behind us, and where the next one is in `searched`
    for number, (old, new) in enumerate(hunks):
        found = searched.find(_searchable(old), offset) if old else len(searched) - 1
        if found < 0:
            return _joined(result + _roughly(hunks[number:], lines[done:]))
        start = done + searched.count("\n", offset, found)
        as_in_file = dict(zip(old, lines[start : start + len(old)], strict=True))
        result += lines[done:start] + [as_in_file.get(line, line) for line in new]
        done, offset = start + len(old), found + len(_searchable(old)) - 1
    return _joined(result + lines[done:])


def _roughly(hunks: Sequence[Hunk], lines: list[str]) -> list[str]:
    """A host may find a place that we cannot. Whatever it is, the same lines come and go."""
    gone: set[str] = set()
    gained = []
    for old, new in hunks:
        before, after = ({line.strip() for line in side} for side in (old, new))
        gone |= before - after
        gained += [line for line in new if line.strip() not in before]
    return [line for line in lines if line.strip() not in gone] + gained


def _searchable(lines: list[str]) -> str:
    return "\n".join(["", *map(str.strip, lines), ""])


def _joined(lines: list[str]) -> str:
    return "\n".join([*lines, ""])


def _text(arguments: Json, name: str) -> str:
    value = arguments.get(name)
    return value if isinstance(value, str) else ""
