"""Make a folder a project."""

import os
import shutil
from contextlib import suppress

from terra_mem.commands.git_root import find_git_root
from terra_mem.store.cards import new_id
from terra_mem.store.config import TEMPLATE, read_config
from terra_mem.store.files import replace_file
from terra_mem.store.project import (
    FOLDER_ID,
    TEAM_FOLDER,
    Project,
    find_project,
    project_at,
)
from terra_mem.store.settings import read_settings
from terra_mem.store.trust import is_trusted, trust_clone

# No one style would do: Prettier's quotes are the project's choice, and a card's body is not ours.
_PRETTIER_SETTINGS = """\
# If this project uses Prettier, it leaves the files in this folder alone.
requirePragma: true
"""


def init_project(directory: str) -> tuple[Project, bool]:
    """The project here or at the top of this repository, and whether it was created just now."""
    directory = os.path.realpath(directory)
    top, found = find_git_root(directory), find_project(directory)
    root = found.root if found and len(found.root) >= len(top or directory) else top or directory
    team = os.path.join(root, TEAM_FOLDER)
    created = not os.path.lexists(team)
    config = os.path.join(team, "config.toml")
    read_config(config)
    if not os.path.lexists(config):
        if found and found.root == root and not found.in_git:  # it keeps its local memory
            replace_file(os.path.join(team, FOLDER_ID), os.path.basename(found.local) + "\n")
        elif top is None:
            replace_file(os.path.join(team, FOLDER_ID), new_id() + new_id() + "\n")
        replace_file(config, TEMPLATE)
    for name in ("learnings", "procedures", "kg"):
        if not os.path.lexists(folder := os.path.join(team, name)):
            os.makedirs(folder, exist_ok=True)
    project = project_at(root)
    if created:
        replace_file(os.path.join(team, ".prettierrc"), _PRETTIER_SETTINGS)
        trust_clone(project)
    if top and not project.in_git:
        project = _move_into_git(project)
    with suppress(OSError):  # by this folder the clone is known as initialised
        os.makedirs(project.folder("local", "trust"), exist_ok=True)
    read_settings(project, "team")
    return project, created


def _move_into_git(project: Project) -> Project:
    """Once a folder has git, its local memory belongs where worktrees can share it."""
    trusted = is_trusted(project)
    aside = project.local + ".moving"
    os.rename(project.local, aside)
    moved = project_at(project.root)
    os.makedirs(os.path.dirname(moved.local), exist_ok=True)
    shutil.move(aside, moved.local)
    if trusted:
        trust_clone(moved)
    return moved
