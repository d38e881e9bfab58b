"""What a handler is given. It gives back `findings`."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from terra_mem.commands.command import Command
from terra_mem.memory.memory import Memory
from terra_mem.store.events import Event
from terra_mem.store.session_state import SessionState

# A hook's environment is not that of the agent's shell, so only these are taken to be the same.
_SHARED_VARIABLES = ("HOME", "TMPDIR", "USER")


class HookTerms(NamedTuple):
    """What the host allows a hook that would run a check, and which other hooks it has."""

    seconds: float
    is_sandboxed: bool  # the agent's commands are, and a hook's would not be
    install_command: str = ""
    # What its hooks really give, by `doctor`'s names. None if no installation is found.
    capabilities: Callable[[], frozenset[str] | None] = lambda: None


class Context(NamedTuple):
    memory: Memory
    session: SessionState
    event: Event
    command: Command  # empty, unless the event is about one
    env: Mapping[str, str]  # of the process that reported the event
    live: bool = True  # False for an event of the past, whose reply nobody reads
    hook: Callable[[], HookTerms] | None = None  # only a host's hook runs checks

    @classmethod
    def of(cls, memory: Memory, event: Event, env: Mapping[str, str]) -> "Context":
        text = event.text if event.kind in ("proposed", "finished") else ""
        shared = {name: env[name] for name in _SHARED_VARIABLES if env.get(name)}
        command = Command(text, event.cwd, shared)
        return cls(memory, memory.session(event.session), event, command, env)

    def record_evidence(self, subject: str, kind: str, detail: str = "") -> None:
        """Record what this event shows about a card."""
        event = self.event
        self.memory.record_evidence(subject, kind, event.at, event.session, event.host, detail)
