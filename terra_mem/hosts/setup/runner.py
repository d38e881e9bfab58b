"""The script through which a host that has no hooks of its own runs ours."""

import os
import shutil

from terra_mem.hosts.base import HookRunner
from terra_mem.hosts.setup.edits import SettingsChange, SettingsFile
from terra_mem.hosts.setup.skill import with_checksum
from terra_mem.hosts.setup.targets import is_visible_to_git
from terra_mem.tables import PACKAGE


def runner_file(runner: HookRunner, hooks: SettingsFile) -> SettingsFile:
    path = os.path.join(os.path.dirname(hooks.path), runner.name)
    return SettingsFile(path, hooks.base, f"{hooks.receipt.removesuffix('.json')}-runner.json")


def runner_text(runner: HookRunner) -> str:
    with open(os.path.join(PACKAGE, "hosts", runner.source), encoding="utf-8") as file:
        return with_checksum(file.read())


def remove_leftovers(runner: HookRunner, hooks: SettingsFile, change: SettingsChange) -> list[str]:
    """Remove the folder that was made for the hooks, if all that is left is what the host added.

    Returns the names of what it held.
    """
    folder = os.path.dirname(hooks.path)
    was_made_for_us = change.action == "remove" and change.kept != folder
    if not was_made_for_us or not os.path.isdir(folder) or os.path.islink(folder):
        return []
    names = sorted(os.listdir(folder))
    left = (hooks._replace(path=os.path.join(folder, name)) for name in names)
    if not set(names) <= set(runner.leftovers) or any(map(is_visible_to_git, left)):
        return []
    shutil.rmtree(folder, ignore_errors=True)
    return names
