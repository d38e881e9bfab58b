"""Notice an upgrade under a running process. The version number may stay the same."""

import os
import time

from terra_mem.tables import PACKAGE

FULL_CHECK_SECONDS = 2.0
_SOURCES = (".py", ".toml", ".tsv")


class InstalledCode:
    """A file that is replaced, as installers and git do it, shows at once in its folder's time.

    One that is overwritten in place is found by `was_edited`, which is too slow for every event.
    """

    def __init__(self) -> None:
        self._folders: dict[str, int | None] = {}
        self._files: dict[str, int | None] = {}
        for folder, inside, names in os.walk(PACKAGE):
            inside[:] = [name for name in inside if not name.startswith("_")]  # caches and samples
            self._folders[folder] = _stamp(folder)
            paths = (os.path.join(folder, name) for name in names if name.endswith(_SOURCES))
            self._files |= {path: _stamp(path) for path in paths}
        self._checked_at = time.monotonic()

    def has_changed(self) -> bool:
        folders = {path: _stamp(path) for path in self._folders}
        is_suspect, self._folders = folders != self._folders, folders
        return is_suspect and self._any_file_changed()  # a new `__pycache__` is no upgrade

    def was_edited(self) -> bool:
        """For the time between events."""
        is_due = time.monotonic() - self._checked_at >= FULL_CHECK_SECONDS
        return is_due and self._any_file_changed()

    def _any_file_changed(self) -> bool:
        self._checked_at = time.monotonic()
        return any(_stamp(path) != stamp for path, stamp in self._files.items())


def _stamp(path: str) -> int | None:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return None
