"""What works through one host, and what does not."""

import shutil
from collections.abc import Sequence
from typing import NamedTuple

from terra_mem.errors import BadFile
from terra_mem.hosts.base import PROGRAM_NAME, Host, PendingApproval
from terra_mem.hosts.installed import read_last_seen
from terra_mem.hosts.setup.approvals import check_start_folder, pending_approvals
from terra_mem.hosts.setup.edits import read_part
from terra_mem.hosts.setup.entries import is_our_server
from terra_mem.hosts.setup.installation import Installation, read_installation
from terra_mem.hosts.setup.probes import ProbeResult, probe_hooks
from terra_mem.hosts.setup.targets import skill_targets
from terra_mem.store.project import Project


class Capability(NamedTuple):
    name: str
    state: str  # supported; degraded, which a person can mend; or unsupported
    detail: str
    recovery: str = ""


class HostHealth(NamedTuple):
    host: Host
    capabilities: list[Capability]
    installation: Installation | None = None
    approvals: Sequence[PendingApproval] = ()
    probes: Sequence[ProbeResult] = ()


# What each gives. A host has those that its subscriptions name.
CAPABILITIES = {
    "guard": "commands are vetted before they run",
    "learning": "failures are kept, and known fixes told",
    "corrections": "kept from prompts",
    "briefing": "at session start",
    "compaction": "checkpointed",
    "subagents": "briefed when they start",
}
_WORKAROUNDS = {
    "guard": "use the host's own permission rules",
    "learning": "have the agent call mem_save and mem_recall",
    "corrections": "have the agent call mem_save",
    "briefing": "have the agent call mem_context",
    "compaction": "have the agent call mem_session and mem_context",
    "subagents": "have the subagent call mem_context",
}


def check_host(project: Project, host: Host, *, probing: bool = False) -> HostHealth:
    """Check each capability of a host. Only `probing` starts processes."""
    try:
        installation = read_installation(project, host)
        if not installation.hooks:
            return HostHealth(host, [_check_missing_hooks(project, installation)])
    except BadFile as problem:
        cause = project.format_problem(problem)
        return HostHealth(host, [Capability(host.name, "degraded", cause, "mend the file")])
    approvals = pending_approvals(project, installation)
    probes = probe_hooks(project, installation) if probing else []
    trouble = _blocking_problem(project, installation, approvals, probes)
    if trouble:
        found = [
            Capability(f"{host.name} {name}", "degraded", *trouble)
            for name in _supported_capabilities(host)
        ]
    else:
        found = [_check_capability(installation, name) for name in _supported_capabilities(host)]
    found += [
        Capability(
            f"{host.name} {name}", "unsupported", "the host has no hook for it", _WORKAROUNDS[name]
        )
        for name in CAPABILITIES
        if name not in _supported_capabilities(host)
    ]
    return HostHealth(
        host, [*found, _check_mcp_tools(project, installation)], installation, approvals, probes
    )


def _check_missing_hooks(project: Project, installation: Installation) -> Capability:
    """Tell hooks that were lost from none installed, by the server and skill left behind."""
    host, skill = installation.host, skill_targets(project, installation.host).shared
    if is_our_server(host, installation.server) and read_part(skill.file, skill.part):
        detail = "the hooks that `install` wrote are gone or edited, so the guard may be off"
        return Capability(host.name, "degraded", detail, installation.install_command)
    return Capability(host.name, "unsupported", "not installed", installation.install_command)


def _supported_capabilities(host: Host) -> list[str]:
    return [name for name in CAPABILITIES if _required_events(host, name)]


def _required_events(host: Host, name: str) -> set[str]:
    return {wanted.event for wanted in host.subscriptions if wanted.capability == name}


def _check_capability(installation: Installation, name: str) -> Capability:
    missing = _required_events(installation.host, name) - {
        path[1] for path, _ in installation.hooks
    }
    if missing:
        detail = f"no hook on {', '.join(sorted(missing))}"
        return Capability(
            f"{installation.host.name} {name}", "degraded", detail, installation.install_command
        )
    return Capability(f"{installation.host.name} {name}", "supported", CAPABILITIES[name])


def _check_mcp_tools(project: Project, installation: Installation) -> Capability:
    name = f"{installation.host.name} tools"
    if trouble := _server_problem(installation):
        return Capability(name, "degraded", trouble, installation.install_command)
    if unread := check_start_folder(project, installation.host, installation.server_file):
        return Capability(name, "degraded", unread[0].cause, unread[0].action)
    return Capability(name, "supported", "the MCP server is registered")


def _server_problem(installation: Installation) -> str:
    if not installation.server:
        return "the MCP server is not registered"
    program = installation.server.get("command")
    if program and not shutil.which(str(program)):
        return f"the MCP server's program {program} is missing"
    return ""


def _blocking_problem(
    project: Project,
    installation: Installation,
    approvals: list[PendingApproval],
    probes: list[ProbeResult],
) -> tuple[str, str] | None:
    """What stops every hook of a host, and the way out."""
    for line in installation.lines:
        if not shutil.which(line.program):
            way = (
                f"put {PROGRAM_NAME} on PATH"
                if line.program == PROGRAM_NAME
                else installation.install_command
            )
            return f"the hooks' program {line.program} is missing, so the guard is off", way
    spawned = installation.install_command.removesuffix(" --resident")
    if installation.resident and (trouble := _server_problem(installation)):
        return f"{trouble}, so the guard is off", installation.install_command
    for target, trouble in probes:
        if trouble:
            return (
                f"{target}: {trouble}",
                f"see the logged faults, or run {installation.install_command}",
            )
    if installation.resident and _is_server_unreached(project, installation.host):
        return (
            "no event of the last session reached the resident server, so the guard is off",
            f"send a prompt; if this stays, look at /mcp in the host, or run {spawned}",
        )
    return next(((p.cause, p.action) for p in approvals if p.stops_hooks), None)


def _is_server_unreached(project: Project, host: Host) -> bool:
    """Whether nothing reached the server after the last session's start, which is spawned."""
    started = read_last_seen(project, f"{host.name}.start")
    return started is not None and started > (read_last_seen(project, f"{host.name}.resident") or 0)
