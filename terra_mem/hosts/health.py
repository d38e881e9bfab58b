"""Each capability as supported, degraded or unsupported, for `doctor` and for agents."""

import os
import time

from terra_mem.guard.settings import load_guard_settings
from terra_mem.hosts import all_hosts
from terra_mem.hosts.host_health import Capability, check_host
from terra_mem.memory import semantic
from terra_mem.memory.memory import Memory
from terra_mem.store.files import Json
from terra_mem.store.log import read_faults
from terra_mem.store.project import Project
from terra_mem.text.words import one_line, pluralise

RECENT_SECONDS = 86_400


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
        Capability("meaning search", *semantic.search_status(memory)),
        _check_fault_log(memory.project),
    ]


def recent_faults(project: Project) -> list[Json]:
    since = time.time() - RECENT_SECONDS
    return [fault for fault in read_faults(project.local) if fault.get("at", 0) > since]


def _check_store(project: Project) -> Capability:
    if os.path.isdir(project.local) and os.access(project.local, os.W_OK):
        return Capability("store", "supported", f"local memory is in {project.local}")
    detail = f"{project.local} cannot be written, so nothing is learned"
    return Capability("store", "degraded", detail, "make that folder writable")


def _check_trust(memory: Memory) -> Capability:
    if not memory.trusted:
        detail = "this clone is not trusted, so agents are told nothing from .memory/"
    elif load_guard_settings(memory).awaits_approval:
        detail = "config.toml relaxes the guard, and is not in force until it is approved"
    else:
        return Capability("trust", "supported", "this clone's memory is trusted")
    return Capability("trust", "degraded", detail, "terra-mem trust")


def _check_files(memory: Memory) -> Capability:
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
