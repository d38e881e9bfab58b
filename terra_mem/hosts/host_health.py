"""What works through one host, and what does not."""

import shutil
from collections.abc import Sequence
from typing import NamedTuple

from terra_mem.errors import BadFile
from terra_mem.hosts.presence import last_heard
from terra_mem.hosts.setup.approvals import Pending, pending_approvals
from terra_mem.hosts.setup.edits import found_in
from terra_mem.hosts.setup.entries import NAME, SUBSCRIPTIONS, is_our_server
from terra_mem.hosts.setup.places import skill_places
from terra_mem.hosts.setup.probes import Probe, probe
from terra_mem.hosts.setup.wiring import Wiring, wiring_of
from terra_mem.store.project import Project


class Capability(NamedTuple):
    name: str
    state: str  # supported; degraded, which a person can mend; or unsupported
    detail: str
    recovery: str = ""


class HostHealth(NamedTuple):
    host: str
    capabilities: list[Capability]
    wiring: Wiring | None = None
    approvals: Sequence[Pending] = ()
    probes: Sequence[Probe] = ()


# Each capability: what it gives, and the events that it needs of a host that has them.
_NEEDS = {
    "guard": ("commands are vetted before they run", "PreToolUse BeforeTool beforeShellExecution"),
    "learning": (
        "failures are kept, and known fixes told",
        "PostToolUse PostToolUseFailure AfterTool postToolUse postToolUseFailure",
    ),
    "corrections": ("kept from prompts", "UserPromptSubmit BeforeAgent beforeSubmitPrompt"),
    "briefing": ("at session start", "SessionStart sessionStart"),
    "compaction": ("checkpointed", "PostCompact preCompact"),
    "subagents": ("briefed when they start", "SubagentStart"),
}
_INSTEAD = {
    "compaction": "have the agent call mem_session and mem_context",
    "subagents": "have the subagent call mem_context",
}


def host_health(project: Project, host: str, *, probing: bool = False) -> HostHealth:
    """Only `probing` starts processes."""
    try:
        wiring = wiring_of(project, host)
        if not wiring.hooks:
            return HostHealth(host, [_without_hooks(project, wiring)])
    except BadFile as problem:
        cause = project.located(problem)
        return HostHealth(host, [Capability(host, "degraded", cause, "mend the file")])
    approvals = pending_approvals(project, wiring)
    probes = probe(project, wiring) if probing else []
    trouble = _trouble(project, wiring, approvals, probes)
    if trouble:
        found = [Capability(f"{host} {name}", "degraded", *trouble) for name in _offered(host)]
    else:
        found = [_through_hooks(wiring, name) for name in _offered(host)]
    found += [
        Capability(f"{host} {name}", "unsupported", "the host has no hook for it", _INSTEAD[name])
        for name in _NEEDS
        if name not in _offered(host)
    ]
    return HostHealth(host, [*found, _tools(wiring)], wiring, approvals, probes)


def _without_hooks(project: Project, wiring: Wiring) -> Capability:
    """The server and the skill that `install` wrote tell that its hooks were there too."""
    host, skill = wiring.host, skill_places(project, wiring.host).shared
    if is_our_server(host, wiring.server) and found_in(skill.file, skill.part):
        detail = "the hooks that `install` wrote are gone or edited, so the guard may be off"
        return Capability(host, "degraded", detail, wiring.install_command)
    return Capability(host, "unsupported", "not installed", wiring.install_command)


def _offered(host: str) -> list[str]:
    return [name for name in _NEEDS if _events(host, name)]


def _events(host: str, name: str) -> set[str]:
    return {wanted.event for wanted in SUBSCRIPTIONS[host]} & set(_NEEDS[name][1].split())


def _through_hooks(wiring: Wiring, name: str) -> Capability:
    missing = _events(wiring.host, name) - {path[1] for path, _ in wiring.hooks}
    if missing:
        detail = f"no hook on {', '.join(sorted(missing))}"
        return Capability(f"{wiring.host} {name}", "degraded", detail, wiring.install_command)
    return Capability(f"{wiring.host} {name}", "supported", _NEEDS[name][0])


def _tools(wiring: Wiring) -> Capability:
    name = f"{wiring.host} tools"
    if trouble := _server_trouble(wiring):
        return Capability(name, "degraded", trouble, wiring.install_command)
    return Capability(name, "supported", "the MCP server is registered")


def _server_trouble(wiring: Wiring) -> str:
    if not wiring.server:
        return "the MCP server is not registered"
    program = wiring.server.get("command")
    if program and not shutil.which(str(program)):
        return f"the MCP server's program {program} is missing"
    return ""


def _trouble(
    project: Project, wiring: Wiring, approvals: list[Pending], probes: list[Probe]
) -> tuple[str, str] | None:
    """What stops every hook of a host, and the way out."""
    for line in wiring.lines:
        if not shutil.which(line.program):
            way = f"put {NAME} on PATH" if line.program == NAME else wiring.install_command
            return f"the hooks' program {line.program} is missing, so the guard is off", way
    spawned = wiring.install_command.removesuffix(" --resident")
    if wiring.resident and (trouble := _server_trouble(wiring)):
        return f"{trouble}, so the guard is off", wiring.install_command
    for target, trouble in probes:
        if trouble:
            return f"{target}: {trouble}", f"see the logged faults, or run {wiring.install_command}"
    if wiring.resident and _is_unreached(project, wiring.host):
        return (
            "no event of the last session reached the resident server, so the guard is off",
            f"send a prompt; if this stays, look at /mcp in the host, or run {spawned}",
        )
    return next(((p.cause, p.action) for p in approvals if p.stops_hooks), None)


def _is_unreached(project: Project, host: str) -> bool:
    """A session's start is always spawned, and its first prompt should then reach the server."""
    started = last_heard(project, f"{host}.start")
    return started is not None and started > (last_heard(project, f"{host}.resident") or 0)
