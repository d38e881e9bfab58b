"""Everything known in one project: what the CLI, the hooks and the MCP server all work on."""

import time
from contextlib import AbstractContextManager
from typing import Any

from terra_mem.errors import BadFile, Refused
from terra_mem.memory.index import Index
from terra_mem.store.evidence import append_evidence
from terra_mem.store.files import Json
from terra_mem.store.lock import locked
from terra_mem.store.project import Project, bundled_folder
from terra_mem.store.session_state import SessionState
from terra_mem.store.stamps import FolderWatcher, stamp_of
from terra_mem.store.trust import is_trusted
from terra_mem.text.thesaurus import Concept, ConceptMatch, Thesaurus

_MAX_CACHED_SESSIONS = 16


class Memory:
    """Call `refresh` before each use. One thread at a time."""

    def __init__(
        self, project: Project, *, for_agent: bool = False, nonblocking: bool = False
    ) -> None:
        """An agent sees nothing of an untrusted clone; a nonblocking caller never waits."""
        self.project, self.for_agent, self.nonblocking = project, for_agent, nonblocking
        self.index = Index(project, nonblocking=nonblocking)
        self.trusted = False
        self.config: Json = {}
        self._config_problems: dict[str, list[Any]] = {}  # by scope
        self._concept_files = FolderWatcher(project.folder("team", "kg"), ".md")
        self._concepts: Json | None = None
        self._stamp_of_concepts: object = None
        self._thesaurus: tuple[object, bool, Thesaurus] | None = None
        self._sessions: dict[str, SessionState] = {}

    def refresh(self, *, full: bool = True) -> "Memory":
        """Catch up with the disk. Without `full`, a card edited in place is not noticed."""
        self.trusted = is_trusted(self.project)
        self.index.hide_team = self.for_agent and not self.trusted
        self.config = self._settings("team")
        self.index.refresh(full=full)
        self._concepts = self._stamp_of_concepts = None
        return self

    @property
    def user_config(self) -> Json:
        return self._settings("global")

    @property
    def thesaurus(self) -> Thesaurus:
        """The starter vocabulary and the project's own, built once for each state of the files."""
        stored, hidden = self._stored_concepts(), self.index.hide_team
        if not (self._thesaurus and self._thesaurus[0] is stored and self._thesaurus[1] == hidden):
            concepts = stored["starter"] + ([] if hidden else stored["team"])
            self._thesaurus = stored, hidden, Thesaurus(Concept(*fields) for fields in concepts)
        return self._thesaurus[2]

    def synonyms_among(self, words: set[str]) -> list[ConceptMatch]:
        """As the thesaurus finds them. For most commands it need not be loaded to find none."""

        def starts() -> list[str]:
            stored = self._stored_concepts()
            concepts = (Concept(*fields) for fields in stored["starter"] + stored["team"])
            return Thesaurus(concepts).synonym_starts()

        if words.isdisjoint(self.index.derived("synonym starts", self._concept_stamp(), starts)):
            return []
        return self.thesaurus.synonyms_among(words)

    def may_have_problems(self) -> bool:
        """Whether what was read so far is faulty or new. Unlike `problems`, it reads nothing."""
        is_new = self.index.take_changed()
        return is_new or self.index.is_behind or any(self._config_problems.values())

    def problems(self) -> list[BadFile]:
        """The config, thesaurus and card files that were skipped, in whole or in part."""
        self._settings("global")
        stored = [problem for found in self._config_problems.values() for problem in found]
        stored += self._stored_concepts()["bad"]
        return [BadFile(*problem) for problem in stored] + self.index.problems()

    def session(self, session_id: str) -> SessionState:
        """A session's state, as it is on disk now."""
        state = self._sessions.pop(session_id, None) or SessionState(self.project, session_id)
        self._sessions[session_id] = state
        if len(self._sessions) > _MAX_CACHED_SESSIONS:
            del self._sessions[next(iter(self._sessions))]
        return state.catch_up()

    def forget_sessions(self) -> None:
        """Read their state afresh, since what was last set in it may not be on disk."""
        self._sessions.clear()

    def record_evidence(
        self,
        subject: str,
        kind: str,
        at: float = 0,
        session: str = "",
        agent: str = "",
        detail: str = "",
    ) -> bool:
        """Record evidence about a card's id, or any other subject. False if that is impossible."""
        try:
            append_evidence(self.project, subject, kind, at or time.time(), session, agent, detail)
        except Refused:  # a sandboxed `.git` must not stop the change that this only counts
            return False
        self.index.refresh(scopes=())
        return True

    def locked(self) -> AbstractContextManager[None]:
        return locked(self.project, nonblocking=self.nonblocking)

    def _settings(self, scope: str) -> Json:
        path = self.project.folder(scope, "config.toml")

        def read() -> tuple[Json, list[Any]]:
            from terra_mem.store.settings import read_settings

            settings, problems = read_settings(self.project, scope)
            return settings, [_problem_fields(problem) for problem in problems]

        config: Json
        if scope == "team" and self.project.team_absent:  # no file's stamp says when it changes
            config, self._config_problems[scope] = read()
        else:
            stamp = path, stamp_of(path)
            config, self._config_problems[scope] = self.index.derived(
                f"settings/{scope}", stamp, read
            )
        return config

    def _stored_concepts(self) -> Json:
        starter, team = bundled_folder("kg"), self.project.folder("team", "kg")

        def read() -> Json:
            from terra_mem.store.concepts import read_concepts

            concepts, problems = read_concepts(team, "team")
            bad = [_problem_fields(problem) for problem in problems]
            return {"starter": read_concepts(starter, "starter")[0], "team": concepts, "bad": bad}

        if self._concepts is None:
            self._concepts = self.index.derived("concepts", self._concept_stamp(), read)
        return self._concepts

    def _concept_stamp(self) -> object:
        """Taken once for each `refresh`."""
        if self._stamp_of_concepts is None:
            team, starter = self.project.folder("team", "kg"), stamp_of(bundled_folder("kg"))
            self._stamp_of_concepts = team, starter, self._concept_files.stamp()
        return self._stamp_of_concepts


def _problem_fields(problem: BadFile) -> tuple[str, int, str]:
    return problem.path, problem.line, problem.cause
