"""`doctor`."""

import os
import time
from datetime import UTC, datetime
from itertools import groupby

import click

from terra_mem.cli.output import json_option, print_json, say, styled
from terra_mem.hosts.health import memory_capabilities, recent_faults
from terra_mem.hosts.host_health import Capability, HostHealth, host_health
from terra_mem.hosts.presence import HOOK_FILES, last_heard
from terra_mem.hosts.setup.entries import TITLES
from terra_mem.matching.words import counted, printable
from terra_mem.recall.memory import Memory
from terra_mem.store.files import Json
from terra_mem.store.project import Project, require_project

_COLOURS = {"supported": "green", "degraded": "red", "unsupported": "bright_black"}
_FAULTS_LISTED = 20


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
    memory = Memory(project).refresh()
    hosts = [host_health(project, host, probing=True) for host in HOOK_FILES]
    own = memory_capabilities(memory)
    found = own + [item for host in hosts for item in host.capabilities]
    ok = all(item.state != "degraded" for item in found)
    if as_json:
        report = {
            "ok": ok,
            "capabilities": [item._asdict() for item in found],
            "hosts": [_host_json(project, host) for host in hosts],
            "shell": {"last_heard": _stamp(last_heard(project, "shell"))},
            "faults": recent_faults(project)[-_FAULTS_LISTED:],
        }
        print_json(report)
    else:
        say("Memory", bold=True)
        _print_capabilities(own)
        _print_hosts(project, hosts)
        _print_conclusion(hosts, ok=ok)
    ctx.exit(0 if ok else 1)


def _host_json(project: Project, health: HostHealth) -> Json:
    wiring = health.wiring
    return {
        "host": health.host,
        "installed": wiring is not None,
        "shared": bool(wiring and wiring.shared),
        "resident": bool(wiring and wiring.resident),
        "last_heard": _stamp(last_heard(project, health.host)),
        "probes": [probe._asdict() | {"ok": not probe.trouble} for probe in health.probes],
        "approvals": [{"cause": cause, "action": action} for cause, action, _ in health.approvals],
    }


def _print_hosts(project: Project, hosts: list[HostHealth]) -> None:
    """A host that is not in use takes one line, so that it does not read as a fault."""
    unused = [health for health in hosts if _is_unused(health)]
    for health in hosts:
        if health not in unused:
            _print_host(project, health)
    say("")
    for health in unused:
        heard = last_heard(project, health.host)
        state = "not installed" + (f", {_ago(heard)}" if heard else "")
        say(f"{TITLES[health.host]}: {state} ({health.capabilities[0].recovery})", dim=True)
    heard = last_heard(project, "shell")
    say(f"Shell: {_ago(heard)}" + ("" if heard else " (terra-mem shell-init)"), dim=not heard)


def _is_unused(health: HostHealth) -> bool:
    return all(item.state == "unsupported" for item in health.capabilities)


def _print_conclusion(hosts: list[HostHealth], *, ok: bool) -> None:
    if not ok:
        say("\nSomething needs you: each -> under a degraded line says what.", fg="red")
    elif any(health.approvals for health in hosts):
        say("\nAll is in place; the host will ask you for the approvals above.", fg="yellow")
    elif all(map(_is_unused, hosts)):
        say("\nThe memory works. No agent is wired up yet.")
    else:
        say("\nEverything that is set up works.", fg="green")


def _print_host(project: Project, health: HostHealth) -> None:
    facts = [_ago(last_heard(project, health.host))]
    if (wiring := health.wiring) and wiring.hooks_file:
        manner = "resident" if wiring.resident else "spawned"
        facts.insert(0, f"{manner} hooks in {project.relative(wiring.hooks_file.path)}")
    say(f"\n{TITLES[health.host]}: {'; '.join(facts)}", bold=True)
    _print_capabilities(health.capabilities, f"{health.host} ")
    for target, trouble in health.probes:
        say(f"  probe: {target}: {trouble or 'answered'}")
    shown = {item.recovery for item in health.capabilities}
    for cause, action, _ in health.approvals:
        if action not in shown:
            say(f"  to approve: {action} ({cause})", fg="yellow")


def _print_capabilities(capabilities: list[Capability], prefix: str = "") -> None:
    for (state, detail, recovery), alike in groupby(capabilities, lambda item: item[1:]):
        names = ", ".join(item.name.removeprefix(prefix) for item in alike)
        click.echo(f"  {styled(f'{state:11}', fg=_COLOURS[state])}  {names}: {printable(detail)}")
        if recovery:
            say(f"{'':15}-> {recovery}")


def _ago(moment: float | None) -> str:
    if moment is None:
        return "never heard from"
    seconds = max(time.time() - moment, 0)
    for unit, size in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= size:
            return f"last heard from {counted(int(seconds // size), unit)} ago"
    return f"last heard from {counted(int(seconds), 'second')} ago"


def _stamp(moment: float | None) -> str | None:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds") if moment else None
