"""The detached process that reads a history too long for a hook, and ends by itself."""

import os
import sys
from contextlib import suppress

from terra_mem.ageing.ages import ages_of
from terra_mem.ageing.renames import find_former_names
from terra_mem.memory.memory import Memory
from terra_mem.store.git_head import head_stamp
from terra_mem.store.project import project_at


def _catch_up(root: str, asked: str) -> None:
    """If even this runs out of time, `asked` stays, and keeps hooks from trying for a while."""
    os.nice(10)
    if os.path.exists(asked):  # or the project is gone
        memory = Memory(project_at(root)).refresh()
        ages = ages_of(memory, memory.index.cards())
        find_former_names(memory, head_stamp(root))
        if asked.endswith(".ageing") and not any(age.problem for age in ages.values()):
            with suppress(OSError):
                os.unlink(asked)


if __name__ == "__main__":
    _catch_up(*sys.argv[1:])
