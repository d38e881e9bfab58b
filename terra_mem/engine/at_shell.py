"""Events of a person at a shell, through `run` or a prompt hook."""

import os
import time

from terra_mem.context import Context
from terra_mem.engine import policy
from terra_mem.engine.handlers import ADVICE, Errors, handle_event, run_handlers
from terra_mem.failures.warning import forget_advice
from terra_mem.guard.check import check_command
from terra_mem.memory.memory import Memory
from terra_mem.store.events import AT_SHELL, Event, EventKind, Reply

HOST = AT_SHELL


def shell_event(command: str, cwd: str, exit_code: int | None = None) -> Event:
    kind: EventKind = "proposed" if exit_code is None else "finished"
    return Event(kind, session_id(), HOST, cwd, time.time(), command, exit_code)


def check_before(memory: Memory | None, event: Event) -> Reply:
    """The verdict on a command that is about to run. A grant from `allow` is used up here."""
    findings = check_command(memory, event.text, event.cwd, env=os.environ)
    return policy.decide_for_person(findings, memory.project if memory else None)


def advice_before(memory: Memory, event: Event) -> list[str]:
    """What is known of a command that has passed `check_before`."""
    scroll_away(memory, event)
    context = Context.of(memory, event, os.environ)
    reply = policy.decide(run_handlers(ADVICE, context), event, context.session)
    return reply.to_model.splitlines()


def advice_after(memory: Memory, event: Event, errors: Errors | None = None) -> list[str]:
    return handle_event(memory, event, errors=errors).to_model.splitlines()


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
