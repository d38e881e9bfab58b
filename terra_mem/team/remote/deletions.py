"""What a project has deleted, so that a pull does not bring it back.

Git's history tells of a file that was removed in any way. It is missing where the file was never
committed or the clone is shallow, so the delete commands also leave a marker to commit.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from terra_mem.errors import BadFile
from terra_mem.store.card_file import parse_card
from terra_mem.store.cards import Card
from terra_mem.store.files import remove_file, replace_file
from terra_mem.store.git import git
from terra_mem.store.procedure_file import parse_procedure
from terra_mem.store.procedures import SUFFIX, Procedure
from terra_mem.store.project import Project, safe_name
from terra_mem.team.remote.registry import read_remotes

_DELETED_TEXT = (
    *("--diff-filter=D", "--patch", "--text", "--no-renames", "--no-color", "--no-ext-diff"),
    *("--no-textconv", "HEAD", "--", "learnings", "procedures"),
)


class Deletions:
    def __init__(self, project: Project) -> None:
        self._project = project

    def record(self, item: Card | Procedure) -> None:
        """A project that shares nothing gets no markers."""
        if isinstance(item, Card) and item.scope != "team":
            return
        fields = item.meta if isinstance(item, Card) else item.extra
        if fields.get("origin") or read_remotes(self._project):
            for name in _names(item):
                replace_file(self._marker(name), "")

    def has(self, item: Card | Procedure) -> bool:
        return any(
            os.path.lexists(self._marker(name)) or name in self._in_history for name in _names(item)
        )

    def forget(self, item: Card | Procedure) -> None:
        for path in filter(os.path.lexists, map(self._marker, _names(item))):
            remove_file(path)

    def _marker(self, name: str) -> str:
        return self._project.folder("team", "deleted", safe_name(name))

    @cached_property
    def _in_history(self) -> set[str]:
        names = set()
        for path, text in _deleted_files(self._project):
            with suppress(BadFile):
                if path.endswith(SUFFIX):
                    names.update(_names(parse_procedure(text, path)))
                else:
                    names.update(_names(parse_card(path, "team", text)))
        return names


def _names(item: Card | Procedure) -> list[str]:
    """All that its copy in a remote may be known by."""
    if isinstance(item, Card):
        return [f"card-{card_id}" for card_id in (item.id, *item.texts("merged"))]
    return [f"procedure-{item.id or item.name}", f"steps-{item.version}"]


def _deleted_files(project: Project) -> Iterator[tuple[str, str]]:
    """The path and last text of each file that this branch or its work tree has lost."""
    for command in (("log", "--format="), ("diff",)):
        patches = git(project.team, "-c", "core.quotePath=false", *command, *_DELETED_TEXT).stdout
        for path, lines in re.findall(r"\n--- (.+?)\t?\n\+\+\+ .+\n@@.+\n((?:-.*\n)+)", patches):
            yield path, re.sub(r"(?m)^-\ufeff?", "", lines)
