"""The patches of Codex's `apply_patch`, as changes to files."""

from collections.abc import Iterator
from functools import partial

from terra_mem.commands.command import Command
from terra_mem.hosts.file_tools import Hunk, as_editing, full_path, with_hunks
from terra_mem.store.events import BY_SHELL, Event
from terra_mem.store.file_change import FileChange, plain_text

_ADD, _UPDATE, _DELETE = "*** Add File: ", "*** Update File: ", "*** Delete File: "
_MOVE = "*** Move to: "
_PROGRAMS = ("apply_patch", "applypatch")


def patch_events(call: Event, patch: str) -> list[Event]:
    return as_editing(call, _changes(patch, call.cwd))


def shell_patch_events(call: Event) -> list[Event]:
    """For the patches in a command line. Codex has a hook for one only if it stands alone there."""
    changes = [
        change
        for program in Command(call.text, call.cwd).calls
        if program.program in _PROGRAMS and not program.remote
        for change in _changes(
            "".join(program.args) or program.stdin or "", program.cwd or call.cwd
        )
    ]
    return as_editing(call._replace(source=BY_SHELL), changes)


def _changes(patch: str, cwd: str) -> Iterator[FileChange]:
    for header, body in _sections(patch):
        path = full_path(cwd, header.partition(": ")[2].strip())
        if header.startswith(_DELETE):
            yield FileChange(path)
        elif header.startswith(_ADD):
            yield FileChange(path, partial(_written, body))
        elif body and body[0].startswith(_MOVE):
            yield FileChange(path)
            target = full_path(cwd, body[0].removeprefix(_MOVE).strip())
            yield FileChange(target, partial(_updated, body), moved_from=path)
        else:
            yield FileChange(path, partial(_updated, body))


def _sections(patch: str) -> list[tuple[str, list[str]]]:
    """Each file's header, with the lines below it."""
    sections: list[tuple[str, list[str]]] = [("", [])]
    for line in plain_text(patch).strip().split("\n"):
        # Codex trims a header, except where a leading space marks a line of context.
        header = line if sections[-1][0].startswith(_UPDATE) else line.lstrip()
        if header.startswith((_ADD, _UPDATE, _DELETE)):
            sections.append((header, []))
        else:
            sections[-1][1].append(line)
    return sections[1:]


def _written(body: list[str], old: str) -> str:
    return "".join(f"{line[1:]}\n" for line in body if line.startswith("+"))


def _updated(body: list[str], text: str) -> str:
    hunks: list[Hunk] = [([], [])]
    for line in body:
        if line.startswith("@@"):
            if heading := line[2:].strip():  # a line that comes before the change
                hunks.append(([heading], [heading]))
            hunks.append(([], []))
        elif line[:1] in ("", " ", "-", "+"):
            old, new = hunks[-1]
            if line[:1] != "+":
                old.append(line[1:])
            if line[:1] != "-":
                new.append(line[1:])
    # Lines that have no context go to the end of the file.
    return with_hunks(sorted(filter(any, hunks), key=lambda hunk: not hunk[0]), text)
