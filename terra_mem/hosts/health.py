"""Each capability as supported, degraded or unsupported, for `doctor` and for agents."""

import os
import tempfile
import time

from terra_mem.commands.git_root import find_git_root
from terra_mem.guard.settings import load_guard_settings
from terra_mem.hosts import all_hosts
from terra_mem.hosts.check_health import check_capabilities
from terra_mem.hosts.host_health import Capability, check_host
from terra_mem.hosts.reach import check_briefing
from terra_mem.memory import semantic
from terra_mem.memory.memory import Memory
from terra_mem.store.files import Json
from terra_mem.store.git import git
from terra_mem.store.log import read_faults
from terra_mem.store.project import TEAM_FOLDER, Project, subproject_name
from terra_mem.text.words import one_line, pluralise

RECENT_SECONDS = 86_400
_PROBE_BYTES = 65_536


def all_capabilities(memory: Memory) -> list[Capability]:
    """Check the memory and every host, without starting a hook or a server."""
    hosts = (check_host(memory.project, host) for host in all_hosts())
    return memory_capabilities(memory) + [item for host in hosts for item in host.capabilities]


def memory_capabilities(memory: Memory) -> list[Capability]:
    return [
        _check_store(memory.project),
        _check_trust(memory),
        _check_files(memory),
        _check_index(memory),
        check_briefing(memory),
        Capability("meaning search", *semantic.search_status(memory)),
        _check_fault_log(memory.project),
        *check_capabilities(memory),
    ]


def recent_faults(project: Project) -> list[Json]:
    since = time.time() - RECENT_SECONDS
    return [fault for fault in read_faults(project.local) if fault.get("at", 0) > since]


def _check_store(project: Project) -> Capability:
    inside = (project.folder("local", name) for name in ("marks", "sessions", "learnings", "index"))
    for folder in (project.local, *filter(os.path.lexists, inside)):
        try:
            with tempfile.TemporaryFile(dir=folder) as file:  # only a write shows a full disk
                file.write(bytes(_PROBE_BYTES))
        except OSError as error:
            detail = f"{folder} cannot be written ({error.strerror}), so nothing is learned"
            return Capability("store", "degraded", detail, "free some space, or make it writable")
    detail, way = f"local memory is in {project.local}", ""
    if orphans := _orphaned_folders(project):
        detail += f"; no sub-project in this work tree uses {', '.join(orphans)}"
        way = "if that is this project under its old name, move it over this one's folder"
    return Capability("store", "supported", detail, way)


def _orphaned_folders(project: Project) -> list[str]:
    """The local folders of other sub-projects that are gone, perhaps renamed by a pull."""
    parent, top = os.path.dirname(project.local), find_git_root(project.root)
    if not (top and project.in_git and top != project.root):
        return []
    config = f"/{TEAM_FOLDER}/config.toml"
    listed = git(top, "ls-files", "-zco", "--exclude-standard", f"*{config}").stdout.split("\0")
    roots = [os.path.join(top, name.removesuffix(config)) for name in listed if name]
    folders = (os.path.join(parent, subproject_name(root, top)) for root in [*roots, project.root])
    used = set(map(os.path.realpath, folders))
    found = (os.path.join(parent, name) for name in os.listdir(parent) if name != ".seen")
    return sorted(set(map(os.path.realpath, found)) - used)


def _check_trust(memory: Memory) -> Capability:
    if not memory.trusted:
        detail = "this clone is not trusted, so agents are told nothing from .memory/"
    elif load_guard_settings(memory).awaits_approval:
        detail = "config.toml relaxes the guard, and is not in force until it is approved"
    else:
        return Capability("trust", "supported", "this clone's memory is trusted")
    return Capability("trust", "degraded", detail, "terra-mem trust")


def _check_files(memory: Memory) -> Capability:
    if memory.project.team_absent:
        detail = (
            f"{memory.project.team}/config.toml is not in this work tree, so team cards may be"
            " missing too; the guard and your own cards still apply"
        )
        way = "bring .memory/ back with git (stash pop, merge or restore), or run `terra-mem init`"
        return Capability("files", "degraded", detail, way)
    problems = memory.problems()
    if not problems:
        return Capability("files", "supported", "none is skipped")
    first = memory.project.format_problem(problems[0])
    detail = f"{pluralise(len(problems), 'file')} skipped, such as {first}"
    return Capability("files", "degraded", detail, "terra-mem check")


def _check_index(memory: Memory) -> Capability:
    if memory.index.is_behind:
        return Capability("recall", "degraded", "the index is being rebuilt", "wait a moment")
    return Capability("recall", "supported", pluralise(memory.index.count(), "active card"))


def _check_fault_log(project: Project) -> Capability:
    faults = recent_faults(project)
    if not faults:
        return Capability("log", "supported", "no fault in the last 24 hours")
    last = one_line(f"{faults[-1].get('where')}: {faults[-1].get('error')}")
    detail = f"{pluralise(len(faults), 'fault')} in the last 24 hours, the last in {last}"
    way = f"read {project.folder('local', 'log.jsonl')}, and delete it once the cause is gone"
    return Capability("log", "degraded", detail, way)
