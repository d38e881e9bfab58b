"""What works through one host, and what does not."""

import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from terra_mem.errors import BadFile
from terra_mem.hosts.base import PROGRAM_NAME, Host, PendingApproval, Subscription
from terra_mem.hosts.installed import read_last_seen
from terra_mem.hosts.setup.approvals import (
    check_start_folder,
    pending_approvals,
)
from terra_mem.hosts.setup.edits import read_part
from terra_mem.hosts.setup.entries import is_our_server, unset_tools
from terra_mem.hosts.setup.installation import (
    Installation,
    is_server_of_another,
    read_installations,
    read_user_server,
)
from terra_mem.hosts.setup.parts import HooksPart
from terra_mem.hosts.setup.probes import ProbeResult, find_older_copies, probe_hooks
from terra_mem.hosts.setup.targets import skill_targets
from terra_mem.store.files import Json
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
    "files": "edits are vetted before they are made",
    "turns": "rules are checked when a turn ends",
    "learning": "failures are kept, and known fixes told",
    "edits": "changed files are noted, so that an edit is not taken for a command's fix",
    "reads": "a card about a file is told when the file is read",
    "errors": "failures of tools other than the shell are kept",
    "corrections": "kept from prompts",
    "briefing": "at session start",
    "compaction": "checkpointed",
    "subagents": "briefed when they start",
}
# What an install by an earlier release goes without.
_LOSSES = {
    "files": " for file tools, so neither the guard nor a rule can stop an edit",
    "turns": ", so no rule is checked when a turn ends",
    "edits": " for file edits, so a command may be taken for the fix when an edit was",
    "reads": " for reading files, so a card about a file is told only once that is changed",
    "errors": " for tools other than the shell, so their failures are missed",
}
_WORKAROUNDS = {
    "guard": "use the host's own permission rules",
    "files": "use the host's own permission rules",
    "turns": "run `terra-mem check --since REF` before a commit",
    "learning": "have the agent call mem_save and mem_recall",
    "edits": "look over the drafts in `terra-mem review`",
    "reads": "have the agent call mem_recall with the file's name",
    "errors": "have the agent call mem_save",
    "corrections": "have the agent call mem_save",
    "briefing": "have the agent call mem_context",
    "compaction": "have the agent call mem_session and mem_context",
    "subagents": "have the subagent call mem_context",
}


def check_host(project: Project, host: Host, *, probing: bool = False) -> HostHealth:
    """Check each capability of a host. Only `probing` starts processes.

    Where several installs serve the project, any one is enough, and the best is reported.
    """
    try:
        found = list(read_installations(project, host))
        if not (installed := [installation for installation in found if installation.hooks]):
            return HostHealth(host, [_check_missing_hooks(project, found[-1])])
    except BadFile as problem:
        cause = project.format_problem(problem)
        return HostHealth(host, [Capability(host.name, "degraded", cause, "mend the file")])
    best = min((_check_installation(project, i, probing) for i in installed), key=_shortcomings)
    if probing and len(installed) > 1:
        best.capabilities.extend(_check_older_copies(project, installed))
    return best


def _check_older_copies(project: Project, installed: list[Installation]) -> Iterator[Capability]:
    for installation in installed:
        for program in find_older_copies(project, installation):
            detail = f"some run {program}, an older release, so events are handled twice"
            is_on_path = installation.shared or installation.plugin
            way = f"upgrade {program}" if is_on_path else installation.install_command
            yield Capability(f"{installation.host.name} hooks", "degraded", detail, way)


def _shortcomings(health: HostHealth) -> tuple[int, int, int]:
    states = [item.state for item in health.capabilities]
    return states.count("degraded"), states.count("unsupported"), len(health.approvals)


def _check_installation(project: Project, installation: Installation, probing: bool) -> HostHealth:
    host = installation.host
    approvals = pending_approvals(project, installation)
    probes = probe_hooks(project, installation) if probing else []
    trouble = _blocking_problem(project, installation, approvals, probes)
    if trouble:
        found = [
            Capability(f"{host.name} {name}", "degraded", *trouble)
            for name in _supported_capabilities(host)
        ]
    else:
        found = _check_capabilities(installation, _supported_capabilities(host))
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


def missing_hooks(project: Project, host: Host, names: Collection[str]) -> list[Capability]:
    """Those of some capabilities that a host's installed hooks do not give."""
    try:
        installed = [found for found in read_installations(project, host) if found.hooks]
    except BadFile:  # `doctor` names it
        return []
    offered = [name for name in _supported_capabilities(host) if installed and name in names]
    checked = zip(*(_check_capabilities(found, offered) for found in installed), strict=True)
    return [each[0] for each in checked if all(item.state != "supported" for item in each)]


def _check_missing_hooks(project: Project, installation: Installation) -> Capability:
    """Tell hooks that were lost from none installed, by the server and skill left behind."""
    host, skill = installation.host, skill_targets(project, installation.host).shared
    is_left = is_our_server(host, installation.server) and read_part(skill.file, skill.part)
    is_left = is_left and not is_server_of_another(project, host, installation.server_file)
    if is_left or installation.scope == "user":
        detail = "the hooks that `install` wrote are gone or edited, so the guard may be off"
        return Capability(host.name, "degraded", detail, installation.install_command)
    return Capability(host.name, "unsupported", "not installed", installation.install_command)


def _supported_capabilities(host: Host) -> list[str]:
    return [name for name in CAPABILITIES if _subscriptions(host, name)]


def _subscriptions(host: Host, name: str) -> list[Subscription]:
    return [wanted for wanted in host.subscriptions if name in wanted.capability.split()]


def _check_capabilities(installation: Installation, names: list[str]) -> list[Capability]:
    file = None if installation.plugin else installation.hooks_file
    groups = (file and read_part(file, HooksPart(installation.host))) or {}
    return [_check_capability(installation, groups, name) for name in names]


def _check_capability(installation: Installation, groups: Json, name: str) -> Capability:
    host = installation.host
    missing = [
        wanted.event
        for wanted in _subscriptions(host, name)
        if not any(_selects(group, wanted) for group in groups.get(wanted.event, ()))
    ]
    if missing and not installation.plugin:  # its hooks go by another host's names
        detail = f"no hook on {', '.join(sorted(missing))}{_LOSSES.get(name, '')}"
        # An earlier install that lacks only this still does all that it did, so `doctor` passes.
        state = "unsupported" if name == "reads" else "degraded"
        return Capability(f"{host.name} {name}", state, detail, installation.install_command)
    detail = "; ".join(filter(None, (CAPABILITIES[name], host.limits.get(name))))
    return Capability(f"{host.name} {name}", "supported", detail)


def _selects(group: Json, wanted: Subscription) -> bool:
    """Whether a group's matcher is ours, or one that a person has widened."""
    matcher = str(group.get("matcher") or "*")
    return matcher in ("*", ".*") or f"|{wanted.matcher}|" in f"|{matcher}|" or not wanted.matcher


def _server_layers(project: Project, installation: Installation) -> list[Json]:
    """Our server's entry and, for a host with settings on tools, the user's own beneath it."""
    layers = [installation.server or {}]
    if installation.host.server_tools:
        with suppress(BadFile):
            layers.append(read_user_server(project, installation.host))
    return layers


def _check_mcp_tools(project: Project, installation: Installation) -> Capability:
    host, name = installation.host, f"{installation.host.name} tools"
    if problem := _server_problem(project, installation):
        return Capability(name, "degraded", *problem)
    if unread := check_start_folder(project, host, installation.server_file):
        return Capability(name, "degraded", unread[0].cause, unread[0].action)
    unset = unset_tools(host, *_server_layers(project, installation))
    if unset and is_our_server(host, installation.server):
        detail = f"{host.title} asks before {' and '.join(unset)}, and headless it cancels the call"
        return Capability(name, "degraded", detail, installation.install_command)
    return Capability(name, "supported", "the MCP server is registered")


def _server_problem(project: Project, installation: Installation) -> tuple[str, str] | None:
    """Why the server does not start, and the way out."""
    if not installation.server:
        return "the MCP server is not registered", installation.install_command
    layers = _server_layers(project, installation)
    if next((layer["enabled"] for layer in layers if "enabled" in layer), True) is False:
        way = (
            f"remove `enabled = false` from {PROGRAM_NAME} in {installation.host.title}'s settings"
        )
        return "the MCP server is switched off", way
    program = installation.server.get("command")
    if program and not shutil.which(str(program)):
        return f"the MCP server's program {program} is missing", installation.install_command
    return None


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
    if installation.resident and (problem := _server_problem(project, installation)):
        return f"{problem[0]}, so the guard is off", problem[1]
    for target, trouble, _ in probes:
        if trouble:
            return (
                f"{target}: {trouble}",
                f"see the logged faults, or run {installation.install_command}",
            )
    if installation.resident and _is_server_unreached(project, installation.host):
        return (
            "no event of the last session reached the resident server, so the guard is off",
            f"run {installation.install_command}, whose hooks also work without the server",
        )
    return next(((p.cause, p.action) for p in approvals if p.stops_hooks), None)


def _is_server_unreached(project: Project, host: Host) -> bool:
    """Whether nothing reached the server after the last session's start, which is spawned."""
    started = read_last_seen(project, f"{host.name}.start")
    return started is not None and started > (read_last_seen(project, f"{host.name}.resident") or 0)
