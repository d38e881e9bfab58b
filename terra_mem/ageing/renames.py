"""The earlier names of files, so that a card follows its file through a rename."""

import os
from contextlib import suppress

from terra_mem.ageing.file_fates import new_name
from terra_mem.ageing.history import ADDED, DELETED, MOVED_TO, History, is_memory
from terra_mem.ageing.time_limits import history_of
from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory
from terra_mem.store import file_keys


def find_former_names(memory: Memory, stamp: str) -> dict[str, list[str]]:
    """By a file's name now. Only the recent commits, and those that ageing has read, are asked."""
    former: dict[str, list[str]] = {}
    with suppress(Refused), history_of(memory, stamp) as history:
        if stamp and (history.commits or history.deepen()):
            former = _renames(memory, history)
    memory.index.keep({file_keys.FORMER_NAMES: (stamp, former)})
    return former


def _renames(memory: Memory, history: History) -> dict[str, list[str]]:
    former: dict[str, list[str]] = {}
    for number, commit in reversed(list(enumerate(history.commits))):
        adds = ADDED in commit.files.values()
        for path, status in commit.files.items():
            if is_memory(path) or not (status[0] == MOVED_TO or (status == DELETED and adds)):
                continue
            anchors = {part.lower() for part in path.split("/")}
            matters = path in former or memory.index.has_anchor(file_keys.KIND, anchors)
            if matters and (new := new_name(history, number, path)):
                former[new] = [path, *former.pop(path, ())]
    # A name that is in use again is the other file's.
    return {
        new: [old for old in names if not os.path.lexists(os.path.join(history.root, old))]
        for new, names in former.items()
    }
