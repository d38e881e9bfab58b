"""Notice an upgrade under a running process. The version number may stay the same."""

import os
import time

from terra_mem.tables import PACKAGE

FULL_CHECK_SECONDS = 2.0
_SOURCES = (".py", ".toml", ".tsv")
_FIRST_FILE = os.path.join(PACKAGE, "__init__.py")


class InstalledCode:
    def __init__(self) -> None:
        paths = (f"{top}/{name}" for top, _, names in os.walk(PACKAGE) for name in names)
        self._stamps = {path: _stamp(path) for path in paths if path.endswith(_SOURCES)}
        self._checked_at = time.monotonic()

    def was_reinstalled(self) -> bool:
        """Quick enough for every event: an installer writes each file again, so one will do."""
        return _stamp(_FIRST_FILE) != self._stamps.get(_FIRST_FILE)

    def was_edited(self) -> bool:
        """For the time between events. It looks at every file, if it has not done so lately."""
        if time.monotonic() - self._checked_at < FULL_CHECK_SECONDS:
            return False
        self._checked_at = time.monotonic()
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items())


def _stamp(path: str) -> int | None:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return None
