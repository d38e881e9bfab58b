"""`doctor`."""

import os
from datetime import UTC, datetime
from itertools import groupby

import click

from terra_mem.cli.output import json_option, print_json, print_line, styled
from terra_mem.errors import Refused
from terra_mem.hosts import all_hosts
from terra_mem.hosts.health import memory_capabilities, recent_faults
from terra_mem.hosts.host_health import Capability, HostHealth, check_host
from terra_mem.hosts.installed import read_last_seen
from terra_mem.memory.memory import Memory
from terra_mem.relay import is_private_folder, socket_folder
from terra_mem.store.files import Json
from terra_mem.store.project import Project, require_project
from terra_mem.text.dates import ago
from terra_mem.text.words import strip_controls

_COLOURS = {"supported": "green", "degraded": "red", "unsupported": "bright_black"}
_INSTALL_NAMES = {
    "project": "hooks",
    "user": "hooks for all your projects",
    "plugin": "the plugin is turned on",
}
_MAX_FAULTS_SHOWN = 20


@click.command()
@json_option
@click.pass_context
def doctor(ctx: click.Context, as_json: bool) -> None:
    """Say what works, what does not, and how to mend it.

    It sends a harmless payload through each installed hook, and exits 1 if anything is degraded.

    \b
    Example:
      terra-mem doctor
    """
    project = require_project(os.getcwd())
    hosts = [check_host(project, host, probing=True) for host in all_hosts()]
    try:
        own = memory_capabilities(Memory(project).refresh())
    except Refused as error:
        way = "until that is mended, only the guard's built-in rules apply"
        own = [Capability("store", "degraded", str(error), way)]
    found = own + [item for host in hosts for item in host.capabilities]
    ok = all(item.state != "degraded" for item in found)
    if as_json:
        report = {
            "ok": ok,
            "capabilities": [item._asdict() for item in found],
            "hosts": [_host_json(project, host) for host in hosts],
            "shell": {"last_heard": _iso_time(read_last_seen(project, "shell"))},
            "faults": recent_faults(project)[-_MAX_FAULTS_SHOWN:],
        }
        print_json(report)
    else:
        print_line("Memory", bold=True)
        _print_capabilities(own)
        _print_hosts(project, hosts)
        _print_conclusion(hosts, ok=ok)
    ctx.exit(0 if ok else 1)


def _host_json(project: Project, health: HostHealth) -> Json:
    installation = health.installation
    return {
        "host": health.host.name,
        "installed": installation is not None,
        "scope": installation.scope if installation else None,
        "shared": bool(installation and installation.shared),
        "resident": bool(installation and installation.resident),
        "last_heard": _iso_time(read_last_seen(project, health.host.name)),
        "probes": [probe._asdict() | {"ok": not probe.trouble} for probe in health.probes],
        "approvals": [{"cause": cause, "action": action} for cause, action, _ in health.approvals],
    }


def _print_hosts(project: Project, hosts: list[HostHealth]) -> None:
    """Print each host. One that is not in use takes one line, so as not to read as a fault."""
    unused = [health for health in hosts if _is_unused(health)]
    for health in hosts:
        if health not in unused:
            _print_host(project, health)
    print_line("")
    for health in unused:
        heard = read_last_seen(project, health.host.name)
        state = "not installed" + (f", {_describe_last_seen(heard)}" if heard else "")
        print_line(f"{health.host.title}: {state} ({health.capabilities[0].recovery})", dim=True)
    heard = read_last_seen(project, "shell")
    print_line(
        f"Shell: {_describe_last_seen(heard)}" + ("" if heard else " (terra-mem shell-init)"),
        dim=not heard,
    )


def _is_unused(health: HostHealth) -> bool:
    return all(item.state == "unsupported" for item in health.capabilities)


def _print_conclusion(hosts: list[HostHealth], *, ok: bool) -> None:
    if not ok:
        print_line("\nSomething needs you: each -> under a degraded line says what.", fg="red")
    elif any(health.approvals for health in hosts):
        print_line("\nAll is in place; the host will ask you for the approvals above.", fg="yellow")
    elif all(map(_is_unused, hosts)):
        print_line("\nThe memory works. No agent is wired up yet.")
    else:
        print_line("\nEverything that is set up works.", fg="green")


def _print_host(project: Project, health: HostHealth) -> None:
    facts = [_describe_last_seen(read_last_seen(project, health.host.name))]
    if (installation := health.installation) and installation.hooks_file:
        what = "resident hooks" if installation.resident else _INSTALL_NAMES[installation.scope]
        facts.insert(0, f"{what} in {project.relative(installation.hooks_file.path)}")
    print_line(f"\n{health.host.title}: {'; '.join(facts)}", bold=True)
    _print_capabilities(health.capabilities, f"{health.host.name} ")
    for target, trouble, _ in health.probes:
        print_line(f"  probe: {target}: {trouble or 'answered'}")
    if any(not probe.trouble for probe in health.probes):
        print_line(f"  speed: {_describe_speed(project, health)}")
    shown = {item.recovery for item in health.capabilities}
    for cause, action, _ in health.approvals:
        if action not in shown:
            print_line(f"  to approve: {action} ({cause})", fg="yellow")


def _describe_speed(project: Project, health: HostHealth) -> str:
    if any(probe.served for probe in health.probes):
        return "a running MCP server answers the hooks"
    text = "no MCP server answers now, so each hook works by itself, which is slower"
    if os.path.lexists(folder := socket_folder()) and not is_private_folder(folder):
        return f"{text}; {folder} must be a folder of yours with mode 0700, or absent"
    if served := read_last_seen(project, f"{health.host.name}.served"):
        return f"{text}; the server was {_describe_last_seen(served)}"
    return f"{text}; the host starts the server with a session"


def _print_capabilities(capabilities: list[Capability], prefix: str = "") -> None:
    for (state, detail, recovery), alike in groupby(capabilities, lambda item: item[1:]):
        names = ", ".join(item.name.removeprefix(prefix) for item in alike)
        click.echo(
            f"  {styled(f'{state:11}', fg=_COLOURS[state])}  {names}: {strip_controls(detail)}"
        )
        if recovery:
            print_line(f"{'':15}-> {recovery}")


def _describe_last_seen(moment: float | None) -> str:
    return "never heard from" if moment is None else f"last heard from {ago(moment)}"


def _iso_time(moment: float | None) -> str | None:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds") if moment else None
