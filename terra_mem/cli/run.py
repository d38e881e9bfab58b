"""`run -- CMD`."""

import os
import shlex
import signal
from collections.abc import Iterator
from contextlib import contextmanager

import click

from terra_mem.cli.output import agreed, at_terminal, remark, report_bug
from terra_mem.errors import Refused
from terra_mem.hosts.presence import note_heard
from terra_mem.learning import at_shell
from terra_mem.learning.events import Event
from terra_mem.recall.memory import Memory
from terra_mem.shell.runner import Ended, Sink, run_process
from terra_mem.store.log import log_fault
from terra_mem.store.project import Project, find_project


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--yes", "-y", is_flag=True, help="Run it although the guard pauses it.")
@click.argument("words", metavar="-- CMD...", nargs=-1, required=True, type=click.UNPROCESSED)
@click.pass_context
def run(ctx: click.Context, yes: bool, words: tuple[str, ...]) -> None:
    """Run a command with advice, behind the guard, and learn from how it ends.

    The words are the program and its arguments; no shell reads them again. The exit status is the
    command's own, or 1 when the guard stops it.

    \b
    Example:
      terra-mem run -- pytest -q
    """
    cwd = os.getcwd()
    event, project, memory = at_shell.event_of(shlex.join(words), cwd), find_project(cwd), None
    if project:
        with _without_memory(project):
            memory = Memory(project, for_agent=True).refresh()
    _pass_the_guard(memory, event, yes=yes)
    if memory:
        with _without_memory(memory.project):
            _advise(at_shell.advice_before(memory, event))
    try:
        ended = run_process(words, cwd, stdin=None, out=_to(1), err=_to(2), leave_background=True)
    except BrokenPipeError:  # our reader has gone, as `head` does
        ctx.exit(128 + signal.SIGPIPE)
    meant_for_a_shell = ended.exit_code == 127 and len(words[0].split()) > 1
    if ended.status == "unstarted":
        hint = "; for a whole line, use `terra-mem run -- bash -c LINE`" * meant_for_a_shell
        remark(f"terra-mem: {ended.tail.strip()}{hint}")
    if memory and not meant_for_a_shell:
        with _without_memory(memory.project):
            _advise(_learn(memory, event, ended))
    ctx.exit(ended.exit_code)


def _pass_the_guard(memory: Memory | None, event: Event, *, yes: bool) -> None:
    verdict, lines = at_shell.ruling_on(memory, event)
    _advise(lines)
    if verdict == "block":
        raise Refused("the command was blocked, and did not run")
    # A block that the configuration has made a question is for a person, not for a flag.
    if verdict in ("pause", "ask") and not agreed("Run it?", yes=yes and verdict == "pause"):
        way_out = "; pass --yes to run it" * (verdict == "pause" and not at_terminal())
        raise Refused(f"the command did not run{way_out}")


def _learn(memory: Memory, proposed: Event, ended: Ended) -> list[str]:
    from terra_mem.learning.mistakes import unseen

    unstarted = ended.status == "unstarted"
    event = at_shell.event_of(proposed.text, proposed.cwd, ended.exit_code)._replace(
        session=proposed.session,
        output=f"bash: {ended.tail}" if unstarted else ended.tail,
        status="" if unstarted else ended.status,
    )
    lines = at_shell.advice_after(memory.refresh(full=False), event)
    if ended.ok:
        unseen.follow(memory, event)
    note_heard(memory.project, at_shell.HOST)
    return lines


@contextmanager
def _without_memory(project: Project) -> Iterator[None]:
    """Trouble of ours must neither stop the command nor change its status."""
    try:
        yield
    except (Refused, OSError) as error:
        remark(f"terra-mem: going on without the memory: {error}")
    except Exception as error:
        report_bug(error, log_fault(project.local, "run", error))


def _advise(lines: list[str]) -> None:
    for line in lines:
        remark(line, fg="yellow")


def _to(descriptor: int) -> Sink:
    def write(data: bytes) -> None:
        while data:
            data = data[os.write(descriptor, data) :]

    return write
