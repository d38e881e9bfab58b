"""Let a person change a text in their editor."""

import os
import tempfile
from collections.abc import Callable
from typing import TypeVar

import click

from terra_mem.cli.output import ask_to_confirm, is_interactive, print_note
from terra_mem.errors import Refused
from terra_mem.store.files import write_text

T = TypeVar("T")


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
    path = os.path.join(tempfile.mkdtemp(prefix="terra-mem-"), f"edit{extension}")
    write_text(path, text)
    return path
