"""The procedures and their health as a hook may know them: cached, and nothing untrusted."""

import os
from typing import NamedTuple

from terra_mem.memory.memory import Memory
from terra_mem.store.files import Json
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
        ProcedureSummary(**fields)
        for fields in memory.index.derived("summaries", stamp, lambda: _read_summaries(memory))
    ]


def _read_summaries(memory: Memory) -> list[Json]:
    if not stamps_in(memory.project.folder("team", "procedures"), ".jsonl")[0]:
        return []
    from terra_mem.procedures.summarising import summarise_all  # loads `jsonlines`

    return summarise_all(memory.project)
