"""The procedures and their health as a hook may know them: cached, and nothing untrusted."""

import os
from typing import Any, NamedTuple

from terra_mem.recall.memory import Memory
from terra_mem.store.stamps import folder_stamp, stamp_of, stamps_in


class Entry(NamedTuple):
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


def healthy_procedures(memory: Memory) -> list[Entry]:
    """Those that can be replayed now and that work, the most proven first."""
    found = [e for e in entries(memory) if e.status == "healthy" and e.enabled and e.ready]
    return sorted(found, key=lambda entry: (-entry.successes, -entry.score, entry.name))


def entries(memory: Memory) -> list[Entry]:
    project = memory.project
    folder = project.folder("team", "procedures")
    if memory.index.hide_team or not os.path.isdir(folder):
        return []
    folders = (folder, project.folder("team", "runs"), project.folder("local", "runs"))
    stamp = [folder, stamp_of(project.folder("local", "trust"))]
    stamp += [folder_stamp(path, ".jsonl") for path in folders]
    return [Entry(*row) for row in memory.index.derived("procedures", stamp, lambda: _read(memory))]


def _read(memory: Memory) -> list[Any]:
    if not stamps_in(memory.project.folder("team", "procedures"), ".jsonl")[0]:
        return []
    from terra_mem.procedures.health import health_of
    from terra_mem.procedures.library import is_approved, load
    from terra_mem.procedures.secrets import cut_parts

    found = []
    for procedure in load(memory.project)[0]:
        health = health_of(memory.project, procedure)
        figures = health.status, health.score, health.successes, health.runs, health.enabled
        ready = is_approved(memory.project, procedure) and not cut_parts(procedure)
        needs = [name for name, default in procedure.params.items() if default is None]
        found.append(
            Entry(procedure.name, procedure.title, *figures, health.auto_disabled, ready, needs)
        )
    return found
