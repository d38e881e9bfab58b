"""The detached process that takes a large rebuild off a hook's hands, and ends by itself."""

import os
import sys
from contextlib import suppress

from filelock import FileLock, Timeout

from terra_mem.memory.index import Index
from terra_mem.store.project import project_at


def _rebuild(root: str, asked: str) -> None:
    os.nice(10)
    if os.path.exists(asked):  # or the project is gone
        with suppress(Timeout), FileLock(asked + ".lock", blocking=False):
            Index(project_at(root)).refresh(full=True)
            os.unlink(asked)


if __name__ == "__main__":
    _rebuild(*sys.argv[1:])
