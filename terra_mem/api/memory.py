"""`open`, and the `Memory` that it gives."""

import os
import threading
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Self

from terra_mem.api.adding import add_card
from terra_mem.api.reading import describe_hits, describe_in_full
from terra_mem.api.replaying import replay_procedure
from terra_mem.api.results import Breach, Card, CommandCheck, ReplayResult
from terra_mem.api.verdicts import judge_command
from terra_mem.errors import InvalidInput, NotFound, Refused
from terra_mem.memory.describe import describe_cards
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory as StoredMemory
from terra_mem.memory.searcher import Searcher
from terra_mem.store.cards import SEVERITIES, TYPES
from terra_mem.store.project import SCOPES, require_project
from terra_mem.team.check_since import check_since


def open(path: str | os.PathLike[str] = ".") -> "Memory":
    """The memory of the project that `path` lies in. Raises `NotFound` outside a project."""
    return Memory(path)


class Memory:
    """One project's memory. Each call sees the files as they are then; threads take turns."""

    def __init__(self, path: str | os.PathLike[str] = ".") -> None:
        place = os.path.abspath(path)
        if not os.path.exists(place):  # or a mistyped name would open the project around it
            raise NotFound(f"{place} does not exist")
        self._directory = place if os.path.isdir(place) else os.path.dirname(place)
        self._stored = StoredMemory(require_project(self._directory))
        self._searcher = Searcher()
        self._lock = threading.Lock()
        self._closed = False
        self._warnings: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._stored.index.close()

    def add(
        self,
        title: str,
        *,
        type: str,
        body: str | None = None,
        tags: Iterable[str] = (),
        topic_key: str | None = None,
        supersedes: Iterable[str] = (),
        severity: str | None = None,
        paths: Iterable[str] = (),
        pin: bool = False,
        scope: str = "team",
    ) -> Card:
        """Save a card, as `learn add` does. Its `outcome` is created, updated or duplicate."""
        _require_text(title=title, body=body or "", topic_key=topic_key or "")
        _require_choice("type", type, TYPES)
        _require_choice("scope", scope, SCOPES)
        _require_choice("severity", severity, (*SEVERITIES, None))
        with self._current() as stored:
            card, outcome = add_card(
                stored,
                title,
                kind=type,
                body=body,
                tags=_strings("tags", tags),
                topic_key=topic_key,
                supersedes=_strings("supersedes", supersedes),
                severity=severity,
                paths=_strings("paths", paths),
                pin=pin,
                scope=scope,
            )
            return Card(**describe_cards(stored, [card])[0], outcome=outcome)

    def get(self, id: str) -> Card:
        """The card with this id or unique prefix, active or not. Raises `NotFound`."""
        _require_text(id=id)
        with self._current() as stored:
            return Card(**describe_in_full(stored, stored.index.resolve(id)))

    def cards(
        self, *, type: str | None = None, scope: str | None = None, inactive: bool = False
    ) -> list[Card]:
        """The active cards, newest first; with `inactive`, the others too."""
        wanted = _card_filter(type, scope)
        with self._current() as stored:
            found = stored.index.cards(wanted, inactive=inactive)
            return [Card(**data) for data in describe_cards(stored, found)]

    def recall(
        self, text: str, limit: int = 10, *, type: str | None = None, scope: str | None = None
    ) -> list[Card]:
        """The cards that answer a question or a pasted error, best first."""
        wanted = _card_filter(type, scope)
        _require_text(text=text)
        if not isinstance(limit, int) or limit < 1:
            raise InvalidInput(f"limit is {limit!r}, and must be a number of at least 1")
        with self._current() as stored:
            result = self._searcher.find(stored, text, limit, wanted)
            if result.degraded:
                self._warn(result.degraded)
            return [Card(**data) for data in describe_hits(stored, result.hits)]

    def check_command(
        self, command: str, *, cwd: str | os.PathLike[str] = ".", agent: bool = False
    ) -> CommandCheck:
        """The verdict on a command line, which is not run. `cwd` starts at the opened folder."""
        _require_text(command=command)
        directory = os.path.abspath(os.path.join(self._directory, cwd))
        with self._current() as stored:
            return judge_command(stored, command, directory, by_agent=agent)

    def check_changes(self, since: str = "HEAD", *, staged: bool = False) -> list[Breach]:
        """Where the commits and changes since a git reference break the team's rules."""
        _require_text(since=since)
        with self._current() as stored:
            found = check_since(stored, since, staged=staged)
            return [Breach(**finding.as_json(stored.project)) for finding in found]

    def replay(
        self,
        name: str,
        *,
        params: Mapping[str, str] | None = None,
        dry_run: bool = False,
        yes: bool = False,
        allow_steps: Collection[int] = (),
    ) -> ReplayResult:
        """Run a procedure behind the guard. A failure or a refusal is a result, not an error."""
        _require_text(name=name)
        _require_text(**{f"params[{key!r}]": value for key, value in (params or {}).items()})
        with self._current() as stored:
            return replay_procedure(
                stored, name, params or {}, dry_run=dry_run, yes=yes, allow_steps=allow_steps
            )

    @contextmanager
    def _current(self) -> Iterator[StoredMemory]:
        with self._lock:
            if self._closed:
                raise Refused("this memory is closed")
            for problem in self._stored.refresh().problems():
                self._warn(f"skipped {self._stored.project.format_problem(problem)}")
            yield self._stored

    def _warn(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.add(text)
            warnings.warn(f"terra-mem: {text}", stacklevel=1)


def _require_choice(name: str, value: str | None, choices: Collection[str | None]) -> None:
    if value not in choices:
        raise InvalidInput(f"{name} {value!r} is not one of {', '.join(filter(None, choices))}")


def _require_text(**arguments: object) -> None:
    for name, value in arguments.items():
        if not isinstance(value, str):
            raise InvalidInput(f"{name} must be a string, and is {type(value).__name__}")


def _card_filter(kind: str | None, scope: str | None) -> CardFilter:
    _require_choice("type", kind, (*TYPES, None))
    _require_choice("scope", scope, (*SCOPES, None))
    return CardFilter(type=kind, scope=scope)


def _strings(name: str, given: Iterable[str]) -> list[str]:
    """A lone string is one item, not its letters."""
    items = [given] if isinstance(given, str) else list(given or ())
    _require_text(**{f"{name}[{number}]": item for number, item in enumerate(items)})
    return items
