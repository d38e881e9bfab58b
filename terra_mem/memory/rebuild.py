"""The detached process that takes a large rebuild off a hook's hands, and ends by itself."""

import os
import sys
import time
from contextlib import suppress

from terra_mem.store.project import Project

RETRY_SECONDS = 10


def start_rebuild(project: Project) -> None:
    asked = project.folder("local", "index", f"{project.worktree}.asked")
    with suppress(OSError):
        if os.path.exists(asked) and time.time() - os.path.getmtime(asked) < RETRY_SECONDS:
            return
        with open(asked, "w"):
            pass
        import subprocess

        # -P keeps the project's own modules off the import path; the shell's `&` leaves no zombie.
        argv = [sys.executable, "-P", "-m", "terra_mem.memory.rebuild", project.root, asked]
        nowhere = subprocess.DEVNULL
        subprocess.run(
            ["/bin/sh", "-c", '"$@" &', "sh", *argv],
            stdin=nowhere,
            stdout=nowhere,
            stderr=nowhere,
            start_new_session=True,
            check=False,
        )


def _rebuild(root: str, asked: str) -> None:
    from filelock import FileLock, Timeout

    from terra_mem.memory.index import Index
    from terra_mem.store.project import project_at

    os.nice(10)
    if os.path.exists(asked):  # or the project is gone
        with suppress(Timeout), FileLock(asked + ".lock", blocking=False):
            Index(project_at(root)).refresh(full=True)
            os.unlink(asked)


if __name__ == "__main__":
    _rebuild(*sys.argv[1:])
