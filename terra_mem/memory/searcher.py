"""Search by words and, where the user turned it on, by meaning."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from terra_mem.errors import Refused
from terra_mem.memory import semantic
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.memory.search import SearchHit, search
from terra_mem.text.words import pluralise

if TYPE_CHECKING:
    from terra_mem.memory.vector_index import VectorIndex

CATCH_UP_SECONDS = 0.5  # a search embeds a few new cards on its way, and leaves a backlog


class SearchResult(NamedTuple):
    hits: list[SearchHit]
    by_meaning: bool = False
    pending: int = 0  # cards that have no vectors yet
    degraded: str = ""  # why meaning search, which is on, did not take full part


class Searcher:
    """Keeps the model loaded between searches."""

    def __init__(self) -> None:
        self._vector_index: VectorIndex | None = None

    def find(self, memory: Memory, text: str, limit: int, card_filter: CardFilter) -> SearchResult:
        try:
            vector_index = self.load_vector_index()
            if vector_index is None:
                return SearchResult(search(memory, text, limit, card_filter))
            pending = vector_index.catch_up(memory, CATCH_UP_SECONDS)
            meaning = vector_index.nearest(memory, text, card_filter)
        except Refused as error:
            degraded = f"meaning search is degraded, so words alone answered: {error}"
            return SearchResult(search(memory, text, limit, card_filter), degraded=degraded)
        behind = f"meaning search is degraded: {pluralise(pending, 'card')} without vectors yet"
        degraded = f"{behind}; {semantic.TURN_ON_HINT}" if pending else ""
        return SearchResult(
            search(memory, text, limit, card_filter, meaning), True, pending, degraded
        )

    def embed_all(self, memory: Memory, progress: Callable[[int, int], None]) -> None:
        """Give every card its vectors, however long that takes."""
        semantic.search_status(memory)  # drops stored vectors that are damaged
        if vector_index := self.load_vector_index():
            vector_index.catch_up(memory, math.inf, progress)

    def status(self, memory: Memory | None) -> tuple[str, str, str]:
        """Return `semantic.search_status`, and degraded also when the model does not load."""
        state, detail, recovery = semantic.search_status(memory)
        if state == "supported":
            try:
                self.load_vector_index()
            except Refused as error:
                return "degraded", str(error), semantic.TURN_ON_HINT
        return state, detail, recovery

    def load_vector_index(self) -> "VectorIndex | None":
        """The chosen model, or None when meaning search is off."""
        model = semantic.chosen_model()
        if model is None:
            self._vector_index = None
        elif trouble := semantic.why_unusable(model):
            raise Refused("; ".join(trouble))
        elif not (self._vector_index and self._vector_index.model == model):
            try:
                from terra_mem.memory.vector_index import VectorIndex
            except ImportError as error:
                raise Refused(f"{error}; {semantic.INSTALL_HINT}") from None
            self._vector_index = VectorIndex(model)
        return self._vector_index
