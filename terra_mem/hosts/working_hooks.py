"""What the installed hooks really give, as far as the hosts' settings show."""

from collections.abc import Iterable

from terra_mem.hosts.base import Host
from terra_mem.hosts.host_health import check_host
from terra_mem.store.project import Project


def working_capabilities(project: Project, hosts: Iterable[Host]) -> frozenset[str] | None:
    """Those that each installed one of these hosts has. None if none is installed."""
    installed = []
    for host in hosts:
        found = check_host(project, host).capabilities
        if any(item.state != "unsupported" for item in found):
            names = (item.name for item in found if item.state == "supported")
            installed.append(frozenset(name.removeprefix(f"{host.name} ") for name in names))
    return frozenset.intersection(*installed) if installed else None
