"""What most commands start with."""

import os
from collections.abc import Callable, Iterable
from typing import TypeVar

import click

from terra_mem.cli.output import ask_to_confirm, is_interactive, print_note
from terra_mem.errors import BadFile, Refused
from terra_mem.memory.memory import Memory
from terra_mem.store.project import Project, require_project

T = TypeVar("T")

_MAX_SKIPPED_SHOWN = 5


def open_memory() -> Memory:
    """The memory of the caller's project, up to date, with any skipped file named on stderr."""
    memory = Memory(require_project(os.getcwd())).refresh()
    warn_skipped_files(memory.project, memory.problems())
    return memory


def warn_skipped_files(project: Project, problems: Iterable[BadFile]) -> None:
    problems = list(problems)
    for problem in problems[:_MAX_SKIPPED_SHOWN]:
        print_note(f"skipped {project.format_problem(problem)}")
    if len(problems) > _MAX_SKIPPED_SHOWN:
        print_note(
            f"skipped {len(problems) - _MAX_SKIPPED_SHOWN} more; `terra-mem check` lists them"
        )


def edit_until_valid(text: str, extension: str, accept: Callable[[str], T]) -> T | None:
    """Open the user's editor on a copy. None when nothing changed; a refused edit is not lost."""
    if not (is_interactive() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise Refused("there is no terminal to edit in; set EDITOR, or edit the file itself")
    edited = text
    while (edited := click.edit(edited, extension=extension, require_save=False) or "") != text:
        try:
            return accept(edited)
        except Refused as error:
            print_note(f"terra-mem: {error}")
            if not ask_to_confirm("Edit it again?"):
                raise Refused(
                    f"nothing was changed; your text is in {_save_to_temp_file(edited, extension)}"
                ) from None
    return None


def _save_to_temp_file(text: str, extension: str) -> str:
    import tempfile

    from terra_mem.store.files import write_text

    path = os.path.join(tempfile.mkdtemp(prefix="terra-mem-"), f"edit{extension}")
    write_text(path, text)
    return path
