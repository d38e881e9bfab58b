"""How well a procedure works, derived from its runs each time and never stored."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from terra_mem.procedures.faults import CODE, SETUP, TIMEOUT, fault_of
from terra_mem.store.files import Json
from terra_mem.store.procedures import Procedure
from terra_mem.store.project import Project
from terra_mem.store.runs import COUNTED_OUTCOMES, RESET, Run, read_runs
from terra_mem.text.words import pluralise

WINDOW = 20
RUNS_TO_JUDGE = 3
RUNS_TO_DISABLE = 5
HEALTHY = 0.7
CRITICAL = 0.3
RED = "red"  # stored as `failed`, which every version reads


class Health(NamedTuple):
    recent: Sequence[Run]  # the runs that count, oldest first
    switched_off: bool = False  # by a person

    @property
    def runs(self) -> int:
        return len(self.recent)

    @property
    def successes(self) -> int:
        return sum(run.outcome != "failed" for run in self.recent)

    @property
    def score(self) -> float:
        return self.successes / self.runs if self.runs else 0.0

    @property
    def status(self) -> str:
        if self.runs < RUNS_TO_JUDGE:
            return "insufficient"
        if self.score < CRITICAL:
            return "critical"
        return "healthy" if self.score >= HEALTHY else "degraded"

    @property
    def auto_disabled(self) -> bool:
        return self.runs >= RUNS_TO_DISABLE and self.score < CRITICAL

    @property
    def enabled(self) -> bool:
        return not self.switched_off and not self.auto_disabled

    def summary(self) -> Json:
        return {
            "status": self.status,
            "score": round(self.score, 4),
            "successes": self.successes,
            "runs": self.runs,
            "enabled": self.enabled,
            "auto_disabled": self.auto_disabled,
            "recent": [run.outcome for run in self.recent],
        }

    def __str__(self) -> str:
        flag = ""
        if self.auto_disabled:
            flag = " [AUTO-DISABLED]"
        elif self.switched_off:
            flag = " [DISABLED]"
        if self.runs < RUNS_TO_JUDGE:
            record = f"{self.successes} of {pluralise(self.runs, 'run')} worked"
            return f"New ({record if self.runs else 'no runs yet'}){flag}"
        return f"{self.status.capitalize()} ({self.score:.2f}, {self.successes}/{self.runs}){flag}"


def health_of(project: Project, procedure: Procedure) -> Health:
    return health_from_runs(procedure, read_runs(project, procedure))


def health_from_runs(procedure: Procedure, runs: Sequence[Run]) -> Health:
    return Health(current_runs(procedure, runs)[-WINDOW:], not procedure.enabled)


def counted_runs(procedure: Procedure, runs: Sequence[Run]) -> Iterator[Run]:
    """The runs that say something of the procedure itself, and the resets.

    A check that found fault with the code has worked: such a run has the outcome RED here.
    """
    is_check = procedure.check or any(run.check for run in runs[-1:])
    for run in runs:
        as_check = is_check or run.check
        # A failure that a person reported, or that was imported, has no command to judge by.
        if run.outcome != "failed" or not run.command or not (as_check or run.source == "session"):
            if run.outcome in (*COUNTED_OUTCOMES, RESET):
                yield run
        elif (fault := fault_of(run)) == SETUP or (not as_check and fault != CODE):
            yield run
        elif as_check and fault != TIMEOUT:
            yield run._replace(outcome=RED)


def current_runs(procedure: Procedure, runs: Sequence[Run]) -> list[Run]:
    """The counted runs since its steps last changed or it was enabled again."""
    version = procedure.version
    current: list[Run] = []
    for run in counted_runs(procedure, runs):
        if run.version == version and run.outcome == RESET:
            current.clear()
        elif run.version == version:
            current.append(run)
    return current


def health_history(project: Project, procedure: Procedure) -> list[tuple[Run, Health]]:
    """Each counted run of any version of the steps, oldest first, and the health just after it."""
    windows: dict[str, list[Run]] = {}
    points = []
    for run in counted_runs(procedure, read_runs(project, procedure)):
        if run.outcome == RESET:
            windows.pop(run.version, None)
        else:
            windows[run.version] = [*windows.get(run.version, ()), run][-WINDOW:]
            points.append((run, Health(windows[run.version])))
    return points
