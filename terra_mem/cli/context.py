"""What most commands start with."""

import os
from collections.abc import Iterable

from terra_mem.cli.output import print_note
from terra_mem.errors import BadFile
from terra_mem.memory.memory import Memory
from terra_mem.store.project import Project, require_project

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
