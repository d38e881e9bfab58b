"""The procedures and their health as a hook may know them: cached, and nothing untrusted."""

import os
from typing import Any, NamedTuple

from terra_mem.memory.memory import Memory
from terra_mem.procedures.health import health_of
from terra_mem.procedures.library import is_approved, load_all
from terra_mem.procedures.secret_handling import redacted_parts
from terra_mem.store.stamps import folder_stamp, stamp_of, stamps_in


class ProcedureSummary(NamedTuple):
    name: str
    title: str
    status: str
    score: float
    successes: int
    runs: int
    enabled: bool
    auto_disabled: bool
    ready: bool  # approved in this clone, with nothing cut out of it
    needs: list[str]  # the parameters that have no default

    @property
    def replay_command(self) -> str:
        values = "".join(f" --set {name}=..." for name in self.needs)
        return f"terra-mem procedure replay {self.name}{values}"


def healthy_procedures(memory: Memory) -> list[ProcedureSummary]:
    """Those that can be replayed now and that work, the most proven first."""
    found = [
        e for e in procedure_summaries(memory) if e.status == "healthy" and e.enabled and e.ready
    ]
    return sorted(found, key=lambda entry: (-entry.successes, -entry.score, entry.name))


def procedure_summaries(memory: Memory) -> list[ProcedureSummary]:
    project = memory.project
    folder = project.folder("team", "procedures")
    if memory.index.hide_team or not os.path.isdir(folder):
        return []
    folders = (folder, project.folder("team", "runs"), project.folder("local", "runs"))
    stamp = [folder, stamp_of(project.folder("local", "trust"))]
    stamp += [folder_stamp(path, ".jsonl") for path in folders]
    return [
        ProcedureSummary(*row)
        for row in memory.index.derived("procedures", stamp, lambda: _read_summaries(memory))
    ]


def _read_summaries(memory: Memory) -> list[Any]:
    if not stamps_in(memory.project.folder("team", "procedures"), ".jsonl")[0]:
        return []
    found = []
    for procedure in load_all(memory.project)[0]:
        health = health_of(memory.project, procedure)
        figures = health.status, health.score, health.successes, health.runs, health.enabled
        ready = is_approved(memory.project, procedure) and not redacted_parts(procedure)
        needs = [name for name, default in procedure.params.items() if default is None]
        found.append(
            ProcedureSummary(
                procedure.name, procedure.title, *figures, health.auto_disabled, ready, needs
            )
        )
    return found
