"""Gather the checks worth having, each once, the most useful first."""

import os
import shlex
import statistics
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from terra_mem.commands.checkers import KINDS, checker_row
from terra_mem.commands.tools import find_tool
from terra_mem.curation.checks import sources
from terra_mem.curation.checks.inspection import Checker, Inspector
from terra_mem.curation.checks.past_runs import PastRun, past_runs
from terra_mem.curation.checks.project_files import ProjectFiles
from terra_mem.errors import BadFile
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.procedures.required import required_names, why_unfit
from terra_mem.store.procedures import Procedure, Step, name_from_title, step_directory
from terra_mem.store.rule_format import DEFAULT_BUDGET
from terra_mem.text.redaction import redact

# Arguments that change how a check reports, and not what it finds.
_STYLE = (
    "-q",
    "-v",
    "-x",
    "-s",
    "-r",
    "--quiet",
    "--verbose",
    "--tb",
    "--no-header",
    "--color",
    "--output-format",
    "--reporter",
    "--no-cache",
    "--cache",
)

_Key = frozenset[tuple[str, ...]]


@dataclass
class Suggestion:
    step: Step
    checkers: list[Checker]
    name: str = ""  # of the task, if it is one
    sources: list[str] = field(default_factory=list)
    runs: list[PastRun] = field(default_factory=list)

    @property
    def command(self) -> str:
        """As it is typed at the project's root."""
        return f"cd {shlex.quote(self.step.cwd)} && " * bool(self.step.cwd) + self.step.command

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in KINDS if any(each.kind == kind for each in self.checkers)]

    @property
    def red(self) -> int:
        return sum(run.is_red is True for run in self.runs)

    @property
    def seconds(self) -> float | None:
        """The median, of whole runs where there are any: a red one may stop early."""
        timed = [run for run in self.runs if run.seconds]
        whole = [run for run in timed if not run.is_red] or timed
        return statistics.median(run.seconds for run in whole) if whole else None

    @property
    def is_slow(self) -> bool:
        return (self.seconds or 0) > DEFAULT_BUDGET

    @property
    def reads_cards(self) -> bool:
        """Whether it holds all Markdown to its style, so that a new card could turn it red."""
        return not self.step.cwd and any(
            (checker_row(each.program) or {}).get("markdown")
            and "!.memory" not in each.args
            and any(arg in (".", "./") or arg.startswith(("**", "./**")) for arg in each.args)
            for each in self.checkers
        )

    def as_procedure(self) -> Procedure:
        name = self.name or (self.kinds[0] if len(self.kinds) == 1 else "check")
        return Procedure(name_from_title(f"{self.step.cwd} {name}"), [self.step], check=True)


class Suggested(NamedTuple):
    suggestions: list[Suggestion]
    problems: list[BadFile]  # files that could not be read


def suggest_checks(memory: Memory) -> Suggested:
    """Without those that a rule requires already."""
    files = ProjectFiles(memory.project.root)
    found = _Gathering(Inspector(files))
    folders, runners = sources.project_folders(files), found.inspector.runners
    found.add_runs(past_runs(memory, found.inspector))
    for folder in folders:
        for task in sources.defined_tasks(runners, folder):
            found.add(task)
    for step in sources.ci_commands(files):
        found.add(step)
    for folder in folders:
        for usual in sources.usual_checks(files, folder):
            found.add(usual, only_if_new=True)
    for hooks in sources.pre_commit_runs(runners):
        found.add(hooks, only_if_new=True)

    required = _required_checkers(memory, found.inspector)
    fit = [
        each
        for key, each in found.by_key.items()
        if not key <= required
        and redact(each.command) == each.command
        and not why_unfit(memory, each.as_procedure())
    ]
    return Suggested(sorted(fit, key=_rank), list(files.problems.values()))


class _Gathering:
    """Commands that run the same tools in the same way are one suggestion."""

    def __init__(self, inspector: Inspector) -> None:
        self.inspector = inspector
        self.by_key: dict[_Key, Suggestion] = {}

    def add_runs(self, runs: Iterable[PastRun]) -> None:
        grouped: dict[_Key, list[PastRun]] = {}
        for run in runs:
            grouped.setdefault(_key(run.checkers), []).append(run)
        for key, same in grouped.items():
            [((command, folder), _)] = Counter((r.command, r.folder) for r in same).most_common(1)
            self.by_key[key] = Suggestion(self._step(command, folder), same[0].checkers, runs=same)

    def add(self, candidate: sources.Candidate, *, only_if_new: bool = False) -> None:
        """With `only_if_new`, not if the project has its own way to do the same."""
        checkers = self.inspector.checkers(candidate.command, candidate.folder)
        key = _key(checkers)
        if not checkers or (only_if_new and key not in self.by_key and self._covers(checkers)):
            return
        step = self._step(candidate.command, candidate.folder)
        suggestion = self.by_key.setdefault(key, Suggestion(step, checkers, candidate.name))
        if candidate.source not in suggestion.sources and not (only_if_new and suggestion.sources):
            suggestion.sources.append(candidate.source)

    def _covers(self, checkers: list[Checker]) -> bool:
        known = [checker for each in self.by_key.values() for checker in each.checkers]

        def same_job(one: Checker, other: Checker) -> bool:
            # Two formatters would undo each other's work.
            same_tool = one.program == other.program or (
                one.kind == "format" and _job(one) == _job(other)
            )
            return same_tool and one.kind == other.kind and one.folder == other.folder

        return all(any(same_job(checker, other) for other in known) for checker in checkers)

    def _step(self, command: str, folder: str) -> Step:
        name = self.inspector.files.name(folder)
        return Step(command, cwd="" if name == os.curdir else name)


def _job(checker: Checker) -> str:
    return find_tool(checker.program).job or checker.program


def _key(checkers: Iterable[Checker]) -> _Key:
    def meant(args: Iterable[str]) -> list[str]:
        kept = (arg.removeprefix("./").rstrip("/") for arg in args if not arg.startswith(_STYLE))
        return sorted(set(kept) - {"", "."})

    return frozenset((each.folder, each.program, *meant(each.args)) for each in checkers)


def _required_checkers(memory: Memory, inspector: Inspector) -> _Key:
    names = required_names(memory)
    required = [p for p in library.load_all(memory.project)[0] if p.name.casefold() in names]
    return _key(
        checker
        for procedure in required
        for step in procedure.steps
        for checker in inspector.checkers(
            step.command, os.path.realpath(step_directory(memory.project, step))
        )
    )


def _rank(each: Suggestion) -> tuple[float, ...]:
    """What was red here comes first. With no history, the quickest kind does."""
    slowest = KINDS.index(each.kinds[-1])
    return each.is_slow, -each.red, -len(each.runs), bool(each.step.cwd), slowest, -len(each.kinds)
