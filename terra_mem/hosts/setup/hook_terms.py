"""What a host's settings mean for a check that one of its hooks would run."""

from functools import partial

from terra_mem.context import HookTerms
from terra_mem.errors import BadFile
from terra_mem.hosts.base import CHECK_TIMEOUT_SECONDS, TIMEOUT_SECONDS, Host
from terra_mem.hosts.setup.approvals import InstalledSettings
from terra_mem.hosts.setup.installation import Installation, read_installation
from terra_mem.hosts.working_hooks import working_capabilities
from terra_mem.store.project import Project

_MARGIN_SECONDS = 5  # to start, to end a step that ignores SIGTERM, and to answer
_UNSET_TIMEOUT_SECONDS = 60  # the shortest of the hosts' defaults


def hook_terms(project: Project, host: Host, capability: str) -> HookTerms:
    """For the hook of `turns`, or that of `guard`."""
    try:
        installation = read_installation(project, host)
        timeout = _installed_timeout(installation, capability)
    except BadFile:
        installation, timeout = Installation(host, [], None, None, None), TIMEOUT_SECONDS
    is_sandboxed = host.is_sandboxed(InstalledSettings(project, installation, ""))
    seconds = max(timeout - _MARGIN_SECONDS, timeout / 4)
    capabilities = partial(working_capabilities, project, [host])
    return HookTerms(seconds, is_sandboxed, installation.install_command, capabilities)


def _installed_timeout(installation: Installation, capability: str) -> float:
    host = installation.host
    events = {s.event for s in host.subscriptions if capability in s.capability.split()}
    hooks = [hook for path, hook in installation.hooks if events.intersection(path)]
    given = [hook.get(host.timeout_key) for hook in hooks]
    timeouts = [
        value / host.timeout_units if isinstance(value, int | float) else _UNSET_TIMEOUT_SECONDS
        for value in given
    ]
    # The hook for file tools shares its event with the shell's, and is the shorter.
    return max(timeouts, default=CHECK_TIMEOUT_SECONDS)
