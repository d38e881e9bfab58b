"""The script through which a host that has no hooks of its own runs ours."""

import os
import shutil
from importlib.resources import files

from terra_mem.hosts.base import HookRunner
from terra_mem.hosts.setup.edits import SettingsChange, SettingsFile
from terra_mem.hosts.setup.skill import with_checksum


def runner_file(runner: HookRunner, hooks: SettingsFile) -> SettingsFile:
    path = os.path.join(os.path.dirname(hooks.path), runner.name)
    return SettingsFile(path, hooks.base, f"{hooks.receipt.removesuffix('.json')}-runner.json")


def runner_text(runner: HookRunner) -> str:
    return with_checksum((files("terra_mem.hosts") / runner.source).read_text(encoding="utf-8"))


def remove_leftovers(runner: HookRunner, hooks: SettingsChange) -> None:
    """Remove the folder that was made for the hooks, if all that is left is what the host added."""
    folder = os.path.dirname(hooks.path)
    if hooks.action != "remove" or hooks.kept == folder or not os.path.isdir(folder):
        return
    if not os.path.islink(folder) and set(os.listdir(folder)) <= set(runner.leftovers):
        shutil.rmtree(folder, ignore_errors=True)
