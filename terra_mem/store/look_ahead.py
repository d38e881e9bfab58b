"""Check the team's card files on another core, while the command line is still being imported.

With 10,000 cards the two take about as long, and together they are most of a search.
"""

import os
from contextlib import suppress

from terra_mem.store.project import find_project
from terra_mem.store.stamps import folder_stamp

_started: dict[str, tuple[int, int]] = {}  # by folder: the process, and the pipe that it answers on


def start() -> None:
    with suppress(OSError):
        if project := find_project(os.getcwd()):
            folder = project.folder("team", "learnings")
            reading, writing = os.pipe()
            if not (child := os.fork()):
                try:
                    os.write(writing, b"%d" % folder_stamp(folder, ".md"))
                finally:
                    os._exit(0)
            os.close(writing)
            _started[folder] = child, reading


def stamp_of_cards(folder: str) -> int | None:
    """The folder's stamp, once, if a look at it was started."""
    if folder not in _started:
        return None
    child, reading = _started.pop(folder)
    with open(reading, "rb") as pipe:
        answer = pipe.read()
    with suppress(ChildProcessError):
        os.waitpid(child, 0)
    return int(answer) if answer else None
