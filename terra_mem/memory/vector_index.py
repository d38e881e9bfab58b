"""The cards closest in meaning to a text, with the model and its vectors held in memory."""

import os
import time
from collections.abc import Callable

import numpy

from terra_mem.memory import relevance, tokens
from terra_mem.memory.embedding import Embedder, Vectors
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.memory.semantic import EmbeddingModel
from terra_mem.memory.vectors import VectorFile, card_contents
from terra_mem.store.cards import Card

MIN_SIMILARITY = 0.2  # the cosine below which texts share nothing but their language
MAX_NEIGHBOURS = 40
MAX_EMBEDDED = 128  # the first passages of one card
_SAVE_BATCH_SIZE = 50


class VectorIndex:
    def __init__(self, model: EmbeddingModel) -> None:
        self.model = model
        self._embedder = Embedder(model.weights, model.tokenizer)
        self._width = self._embedder.embed([""]).shape[1]
        self._by_content: dict[str, Vectors] = {}
        self._table: tuple[dict[int, str], Vectors, list[tuple[int, int]]] | None = None

    def catch_up(
        self, memory: Memory, seconds: float, progress: Callable[[int, int], None] | None = None
    ) -> int:
        """Embed cards that have no vectors, the newest first. Returns how many still have none."""
        contents, stored = card_contents(memory), VectorFile(memory.project, self.model.key)
        if self._table and self._table[0] == contents and os.path.exists(stored.path):
            return 0
        self._load(stored, set(contents.values()))
        lacking = {text: file for file, text in contents.items() if text not in self._by_content}
        deadline, pending = time.monotonic() + seconds, sorted(lacking, key=lacking.__getitem__)
        while pending and time.monotonic() < deadline:
            made: dict[str, Vectors] = {}
            while pending and len(made) < _SAVE_BATCH_SIZE and time.monotonic() < deadline:
                content = pending.pop()
                for card in memory.index.sql_cards("file = ?", [lacking[content]], inactive=True):
                    made[content] = self._embedder.embed(_passages(card))
            self._by_content |= made
            stored.write({content: _pack_vectors(rows) for content, rows in made.items()})
            if progress:
                progress(len(lacking) - len(pending), len(lacking))
        self._build_matrix(contents, complete=not pending)
        return len(pending)

    def nearest(
        self, memory: Memory, text: str, card_filter: CardFilter
    ) -> dict[int, tuple[float, int]]:
        """By file, how far above unrelated a card's closest passage is, and that one's number."""
        if not (self._table and self._table[2]):
            return {}
        _, matrix, owners = self._table
        closeness = matrix @ self._embedder.embed([text])[0] - MIN_SIMILARITY
        best: dict[int, tuple[float, int]] = {}
        for row in numpy.argsort(-closeness)[: MAX_NEIGHBOURS * 25]:
            if closeness[row] > 0:
                file, number = owners[row]
                best.setdefault(file, (float(closeness[row]), number))
        allowed = relevance.filter_files(memory.index, list(best), card_filter)
        return dict([item for item in best.items() if item[0] in allowed][:MAX_NEIGHBOURS])

    def _load(self, stored: VectorFile, wanted: set[str]) -> None:
        on_disk = stored.contents()
        held = {text: self._by_content[text] for text in wanted & on_disk & self._by_content.keys()}
        for content, data in stored.read(list(wanted - held.keys())).items():
            if isinstance(data, bytes) and data and len(data) % (2 * self._width) == 0:
                rows = numpy.frombuffer(data, numpy.float16).reshape(-1, self._width)
                held[content] = rows.astype(numpy.float32)
        self._by_content = held
        if len(on_disk) > 2 * len(wanted):
            stored.keep_only(list(wanted))

    def _build_matrix(self, contents: dict[int, str], *, complete: bool) -> None:
        known = {f: self._by_content[c] for f, c in contents.items() if c in self._by_content}
        owners = [(file, number) for file, rows in known.items() for number in range(len(rows))]
        matrix = numpy.concatenate([numpy.zeros((0, self._width), numpy.float32), *known.values()])
        self._table = contents if complete else {}, matrix, owners


def _passages(card: Card) -> list[str]:
    passages = tokens.passage_windows(tokens.split_paragraphs(card.body))
    return [f"{card.title}\n{passage}" for passage in passages[:MAX_EMBEDDED]]


def _pack_vectors(rows: Vectors) -> bytes:
    return rows.astype(numpy.float16).tobytes()
