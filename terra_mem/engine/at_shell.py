"""Events of a person at a shell, through `run` or a prompt hook."""

import os
import time

from terra_mem.context import Context
from terra_mem.engine import policy
from terra_mem.engine.handlers import ADVICE, Errors, handle_event, keep_said, run_handlers
from terra_mem.failures.warning import forget_advice
from terra_mem.findings import Finding
from terra_mem.guard.check import check_command
from terra_mem.memory.memory import Memory
from terra_mem.store.events import AT_SHELL, Event, EventKind, Reply

HOST = AT_SHELL


def shell_event(command: str, cwd: str, exit_code: int | None = None) -> Event:
    kind: EventKind = "proposed" if exit_code is None else "finished"
    return Event(kind, session_id(), HOST, cwd, time.time(), command, exit_code)


def check_before(memory: Memory | None, event: Event, *, again: bool = False) -> Reply:
    """The verdict on a command that is about to run. A grant from `allow` is used up here.

    `again` is for a command that a person was asked about, and insists on.
    """
    said: list[Finding] = []
    findings = check_command(memory, event.text, event.cwd, env=os.environ)
    reply = policy.decide_for_person(findings, memory.project if memory else None, said)
    if again and reply.verdict in ("pause", "ask"):
        reply, said = Reply(), [finding._replace(verdict="allow") for finding in said]
    if memory:
        keep_said(memory.project, event, said)
    return reply


def advice_before(memory: Memory, event: Event) -> list[str]:
    """What is known of a command that has passed `check_before`."""
    scroll_away(memory, event)
    context = Context.of(memory, event, os.environ)
    said: list[Finding] = []
    reply = policy.decide(run_handlers(ADVICE, context), event, context.session, said)
    keep_said(memory.project, event, said)
    return reply.to_model.splitlines()


def advice_after(memory: Memory, event: Event, errors: Errors | None = None) -> list[str]:
    said: list[Finding] = []
    reply = handle_event(memory, event, errors=errors, said=said)
    keep_said(memory.project, event, said)
    return reply.to_model.splitlines()


def scroll_away(memory: Memory, event: Event) -> None:
    """Let advice be given again. An agent keeps it in its context, but a terminal does not."""
    forget_advice(memory.session(event.session), event.agent)


def session_id() -> str:
    """One for each terminal and day, on which `run` and the prompt hook agree unasked."""
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY))
        terminal = f"-{os.getsid(0)}"
    except OSError:
        terminal = ""
    return f"{HOST}-{time.strftime('%Y%m%d')}{terminal}"
