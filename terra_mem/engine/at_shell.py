"""The guard and the learner for a person, through `run` or a prompt hook."""

import os
import time
from typing import NamedTuple

from terra_mem.engine.handlers import handle_event, verdict_on
from terra_mem.failures import pitfall_warnings
from terra_mem.findings import strongest_verdict
from terra_mem.guard.allow_once import use_allow_once
from terra_mem.guard.check import check_command
from terra_mem.memory.memory import Memory
from terra_mem.procedures import replay_hints
from terra_mem.store.events import Event, EventKind
from terra_mem.store.session_state import SessionState

HOST = "shell"


class Ruling(NamedTuple):
    verdict: str
    lines: list[str]


def event_of(command: str, cwd: str, exit_code: int | None = None) -> Event:
    kind: EventKind = "proposed" if exit_code is None else "finished"
    return Event(kind, _session(), HOST, cwd, time.time(), command, exit_code)


def ruling_on(memory: Memory | None, event: Event) -> Ruling:
    """The verdict on a command that is about to run. A grant from `allow` is used up here."""
    findings = check_command(memory, event.text, event.cwd, env=os.environ)
    if memory and use_allow_once(memory.project, findings):
        return Ruling("allow", [])
    verdict = strongest_verdict(findings)
    return Ruling(verdict, verdict_on(findings, None, event.text).to_model.splitlines())


def advice_before(memory: Memory, event: Event) -> list[str]:
    marks = forgetful(memory, event)
    return pitfall_warnings.warn_before(memory, marks, event) + replay_hints.for_command(
        memory, marks, event
    )


def advice_after(memory: Memory, event: Event) -> list[str]:
    return handle_event(memory, event).to_model.splitlines()


def forgetful(memory: Memory, event: Event) -> SessionState:
    """An agent keeps what it was told in its context. On a terminal it has scrolled away."""
    marks = memory.marks(event.session)
    for told in marks.all("told"):
        marks.put("told", told, None)
    return marks


def _session() -> str:
    """One for each terminal and day, on which `run` and the prompt hook agree unasked."""
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY))
        terminal = f"-{os.getsid(0)}"
    except OSError:
        terminal = ""
    return f"{HOST}-{time.strftime('%Y%m%d')}{terminal}"
