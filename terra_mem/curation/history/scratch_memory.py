"""An empty memory that is thrown away, for seeing what the handlers make of some events."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager

from terra_mem.memory.memory import Memory
from terra_mem.store.project import Project


@contextmanager
def scratch_memory(project: Project) -> Iterator[Memory]:
    """It has the project's root, so that paths read the same, and none of its three scopes."""
    with tempfile.TemporaryDirectory(prefix="terra-mem-") as folder:
        team, local, user = (os.path.join(folder, name) for name in ("team", "local", "user"))
        os.mkdir(team)
        memory = Memory(Project(project.root, team, local, user)).refresh()
        with closing(memory.index):
            yield memory
