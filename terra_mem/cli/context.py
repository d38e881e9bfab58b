"""What most commands start with."""

import os
from collections.abc import Iterable

import click

from terra_mem.cli.output import print_note
from terra_mem.errors import BadFile
from terra_mem.memory.memory import Memory
from terra_mem.store.project import Project, find_project, project_of_user, require_project

_MAX_SKIPPED_SHOWN = 5
_ON_ONE_CARD = ("show", "edit", "enable", "disable", "delete")


def open_memory(card_id: str = "") -> Memory:
    """The memory of the caller's project, up to date, with any skipped file named on stderr."""
    here = os.getcwd()
    memory = None if find_project(here) else _global_memory(here, card_id)
    memory = memory or Memory(require_project(here)).refresh()
    warn_skipped_files(memory.project, memory.problems())
    return memory


def _global_memory(directory: str, card_id: str) -> Memory | None:
    """Outside a project, for a command that is given `--scope global` or a global card's id."""
    ctx = click.get_current_context(silent=True)
    given = ctx.params if ctx else {}
    if ctx and ctx.info_name in _ON_ONE_CARD:
        card_id = given.get("card_id", "")
    if given.get("scope") != "global" and not card_id:
        return None
    memory = Memory(project_of_user(directory)).refresh()
    if card_id and not any(c.id.startswith(card_id) for c in memory.index.cards(inactive=True)):
        return None
    return memory


def warn_skipped_files(project: Project, problems: Iterable[BadFile]) -> None:
    problems = list(problems)
    for problem in problems[:_MAX_SKIPPED_SHOWN]:
        print_note(f"skipped {project.format_problem(problem)}")
    if len(problems) > _MAX_SKIPPED_SHOWN:
        print_note(
            f"skipped {len(problems) - _MAX_SKIPPED_SHOWN} more; `terra-mem check` lists them"
        )
