"""Search by words and, where the user turned it on, by meaning. Hooks never use this."""

from typing import TYPE_CHECKING, NamedTuple

from terra_mem.errors import Refused
from terra_mem.matching.words import counted
from terra_mem.recall import semantic
from terra_mem.recall.index import CardFilter
from terra_mem.recall.memory import Memory
from terra_mem.recall.search import Hit, search

if TYPE_CHECKING:
    from terra_mem.recall.neighbours import Neighbours

CATCH_UP_SECONDS = 0.5  # a search embeds a few new cards on its way, and leaves a backlog


class Found(NamedTuple):
    hits: list[Hit]
    by_meaning: bool = False
    pending: int = 0  # cards that have no vectors yet
    degraded: str = ""  # why meaning search, which is on, did not take full part


class Searcher:
    """Keeps the model loaded between searches."""

    def __init__(self) -> None:
        self._neighbours: Neighbours | None = None

    def find(self, memory: Memory, text: str, limit: int, among: CardFilter) -> Found:
        try:
            neighbours = self.loaded()
            if neighbours is None:
                return Found(search(memory, text, limit, among))
            pending = neighbours.catch_up(memory, CATCH_UP_SECONDS)
            meaning = neighbours.nearest(memory, text, among)
        except Refused as error:
            degraded = f"meaning search is degraded, so words alone answered: {error}"
            return Found(search(memory, text, limit, among), degraded=degraded)
        behind = f"meaning search is degraded: {counted(pending, 'card')} without vectors yet"
        degraded = f"{behind}; {semantic.TURN_ON}" if pending else ""
        return Found(search(memory, text, limit, among, meaning), True, pending, degraded)

    def loaded(self) -> "Neighbours | None":
        """The chosen model, or None when meaning search is off."""
        model = semantic.chosen_model()
        if model is None:
            self._neighbours = None
        elif trouble := semantic.unusable(model):
            raise Refused("; ".join(trouble))
        elif not (self._neighbours and self._neighbours.model == model):
            try:
                from terra_mem.recall.neighbours import Neighbours
            except ImportError as error:
                raise Refused(f"{error}; {semantic.INSTALL}") from None
            self._neighbours = Neighbours(model)
        return self._neighbours
