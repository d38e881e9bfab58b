"""What the server keeps between calls. One thread uses it."""

import time
from typing import NamedTuple

from terra_mem.mcp.location import ProjectLocation
from terra_mem.memory import queries
from terra_mem.memory.graph import Graph
from terra_mem.memory.memory import Memory
from terra_mem.memory.searcher import Searcher
from terra_mem.procedures.library import load_all
from terra_mem.store.project import require_project

FRESH_SECONDS = 1.8  # an answer never rests on an older check of every file
_CHEAP_SECONDS = 0.005  # a check this quick is simply made for each call
_BUSY_FOR_SECONDS = 120
_IDLE_SHARE = 0.01  # of one core, for checks while nobody calls
_EMBEDDING_SECONDS = 0.25


class Workspace:
    def __init__(self, location: ProjectLocation) -> None:
        self.location = location
        self.searcher = Searcher()
        self._memory: Memory | None = None
        self._checked_at = self._check_took = self._called_at = 0.0
        self._graph: tuple[object, Graph] | None = None

    def memory(self) -> Memory:
        """The memory of the project that is served now, up to date."""
        self._called_at = now = time.monotonic()
        overdue = now - self._checked_at > FRESH_SECONDS
        return self._refreshed(full=overdue or self._check_took < _CHEAP_SECONDS)

    def run_upkeep(self) -> None:
        """Between calls, notice cards that were edited in place, and embed new ones."""
        now = time.monotonic()
        busy = now - self._called_at < _BUSY_FOR_SECONDS
        if busy or (now - self._checked_at) * _IDLE_SHARE > self._check_took:
            memory = self._refreshed(full=True)
            if busy and (vector_index := self.searcher.load_vector_index()):
                vector_index.catch_up(memory, _EMBEDDING_SECONDS)

    def graph(self, memory: Memory) -> Graph:
        procedures = [] if memory.index.hide_team else load_all(memory.project)[0]
        files = queries.files_fingerprint(memory.index)
        state = memory.project, files, memory.index.count(), memory.thesaurus, procedures
        if not (self._graph and self._graph[0] == state):
            self._graph = state, Graph(memory, procedures)
        return self._graph[1]

    def reset(self) -> None:
        """Start afresh after a fault."""
        if self._memory:
            self._memory.index.close()
        self._memory = self._graph = None

    def _refreshed(self, *, full: bool) -> Memory:
        project = require_project(self.location.directory())
        if not (self._memory and self._memory.project == project):
            self.reset()
            self._memory, full = Memory(project, for_agent=True), True
        began, spent = time.monotonic(), time.thread_time()
        self._memory.refresh(full=full)
        if full:
            self._checked_at, self._check_took = began, time.thread_time() - spent
        return self._memory


class McpCall(NamedTuple):
    workspace: Workspace
    memory: Memory
    notes: list[str]  # whole lines that the reply must carry
