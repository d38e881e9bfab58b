"""Meaning search at the prompt. Loading the model takes most of a second, so only a process that
answers many events does it, as it starts. A spawned hook never imports this.
"""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from terra_mem.errors import Refused
from terra_mem.memory import semantic
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.memory.searcher import Searcher
from terra_mem.reminders import prompt

if TYPE_CHECKING:
    from terra_mem.memory.vector_index import VectorIndex

CATCH_UP_SECONDS = 0.05  # enough for the few cards that were saved since the last prompt
_NO_SUMMARIES = CardFilter(except_subtype="session_summary")


def load_model() -> None:
    """If meaning search is on. Where it is broken, words answer, and `doctor` says why."""
    with suppress(Refused, OSError):
        if vectors := Searcher().load_vector_index():
            prompt.closeness_by_file = partial(_closeness_by_file, vectors)


def _closeness_by_file(
    vectors: "VectorIndex", memory: Memory, sentences: list[str]
) -> dict[int, float] | None:
    if semantic.chosen_model() != vectors.model:
        return None
    best: dict[int, float] = {}
    try:
        if vectors.catch_up(memory, CATCH_UP_SECONDS):
            return None  # the closest card may be one that has no vectors yet
        for sentence in sentences:
            for file, (closeness, _) in vectors.nearest(memory, sentence, _NO_SUMMARIES).items():
                best[file] = max(closeness, best.get(file, 0))
    except Refused:
        return None
    return best
