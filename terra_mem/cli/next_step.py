"""What a person should do after `init`."""

from collections.abc import Iterator
from contextlib import suppress
from shutil import which

from terra_mem.curation.instructions.importing import importable_files
from terra_mem.errors import BadFile
from terra_mem.hosts import HOST_NAMES, all_hosts
from terra_mem.hosts.setup.approvals import pending_approvals
from terra_mem.hosts.setup.installation import Installation, read_installation
from terra_mem.memory.memory import Memory
from terra_mem.store.project import Project
from terra_mem.team.approval import find_unapproved


def next_steps(project: Project, *, was_asked: bool) -> list[str]:
    """In the order to take them. What a person was asked about, and declined, is left out."""
    memory, steps = Memory(project).refresh(), []
    if not memory.trusted:
        steps.append("run `terra-mem trust`, which shows you this memory and lets agents use it")
    elif find_unapproved(memory).has_items:
        steps.append("run `terra-mem trust` to approve the procedures or settings that changed")
    installed = list(_installations(project))
    if not installed:
        steps.append(_wire_up())
    cards = memory.index.cards(inactive=True)
    files = importable_files(project.root) if memory.trusted and not was_asked else []
    if files and not any(card.text("stated_in") for card in cards):
        steps.append(f"run `terra-mem rules import` to hold agents to {files[0]}")
    waiting = [each.action for found in installed for each in pending_approvals(project, found)]
    steps += dict.fromkeys(waiting)
    if installed and not waiting:
        titles = " or ".join(found.host.title for found in installed)
        steps.append(f"start a new {titles} session here, and work as usual")
    if installed and not cards and len(steps) == 1:
        steps.append("tell it a first rule, as in `terra-mem remember never push to main`")
    return steps


def _installations(project: Project) -> Iterator[Installation]:
    for host in all_hosts():
        with suppress(BadFile):  # `install` and `doctor` name the file
            if (found := read_installation(project, host)).hooks:
                yield found


def _wire_up() -> str:
    present = [name for name in HOST_NAMES if which(name)]
    first, *others = present or HOST_NAMES
    alternatives = f" (or {', '.join(others)})" if others else ""
    return f"wire up your agent with `terra-mem install {first}`{alternatives}"
