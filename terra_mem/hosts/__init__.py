"""The agent hosts: Claude Code and its kind.

`base.Host` says what we need to know of one, and each host's file fills that in as `HOST`. To add
a host, write its file, put its name in `HOST_NAMES`, and list its hooks file in
`guard/known_names.toml`. Enter at `load_host`. `install`, `user_install` and `host_health` work on
any `Host` through `setup/`, `plugin` makes the plugin, and `transcripts/` reads past sessions.
"""

import sys

from terra_mem.errors import Refused
from terra_mem.hosts.base import Host

HOST_NAMES = ("claude", "codex", "gemini", "cursor", "copilot", "opencode")


def load_host(name: str) -> Host:
    """Import one host's file and no other, since a hook has no time for more."""
    if name not in HOST_NAMES:
        raise Refused(f"unknown host {name[:40]!r}; the hosts are {', '.join(HOST_NAMES)}")
    __import__(f"{__name__}.{name}")  # importlib would be one more import
    host: Host = sys.modules[f"{__name__}.{name}"].HOST
    return host


def all_hosts() -> list[Host]:
    return [load_host(name) for name in HOST_NAMES]
