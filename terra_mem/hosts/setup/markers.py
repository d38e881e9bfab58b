"""Who relies on an entry in the user's own settings: one folder of markers for each entry.

A checkout's marker holds its path. That for every project holds the last folder on the way to it
which `install` did not make, so that the others can go with it.
"""

import glob
import os

from terra_mem.hosts.installed import EVERY_PROJECT
from terra_mem.hosts.setup.edits import SettingsChange, nearest_existing_folder, read_verbatim
from terra_mem.store.project import Project, is_within


def plan_marker(path: str, project: Project, *, is_wanted: bool) -> SettingsChange:
    if os.path.basename(path) == EVERY_PROJECT:
        text = kept = _folder_that_was_there(path)
    else:
        text, kept = project.root, project.user
    return SettingsChange(path, read_verbatim(path), text if is_wanted else None, kept)


def has_live_neighbours(path: str) -> bool:
    """Whether another install relies on the same entry. A deleted checkout does not."""
    others = glob.glob(os.path.join(glob.escape(os.path.dirname(path)), "*"))
    return any(
        os.path.basename(other) == EVERY_PROJECT or os.path.isdir(read_verbatim(other) or "")
        for other in others
        if other != path
    )


def _folder_that_was_there(path: str) -> str:
    """Before the first host was installed, since any of them may be the last to go."""
    installs = glob.escape(os.path.dirname(os.path.dirname(path)))
    noted = filter(None, map(read_verbatim, glob.glob(os.path.join(installs, "*", EVERY_PROJECT))))
    above = [folder for folder in noted if is_within(path, folder)]
    return min(above, key=len, default=nearest_existing_folder(path))
