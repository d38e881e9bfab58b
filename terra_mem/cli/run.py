"""`run -- CMD`."""

import os
import shlex
import signal
from collections.abc import Iterator
from contextlib import contextmanager

import click

from terra_mem.cli.output import ask_to_confirm, is_interactive, print_note, report_bug
from terra_mem.commands.runner import ProcessResult, Sink, run_process
from terra_mem.engine import at_shell
from terra_mem.errors import Refused
from terra_mem.hosts.installed import touch_last_seen
from terra_mem.memory.memory import Memory
from terra_mem.store.events import Event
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
    event, project, memory = at_shell.shell_event(shlex.join(words), cwd), find_project(cwd), None
    if project:
        with _tolerate_memory_errors(project):
            memory = Memory(project, for_agent=True).refresh()
    _enforce_guard(memory, event, yes=yes)
    if memory:
        with _tolerate_memory_errors(memory.project):
            _print_advice(at_shell.advice_before(memory, event))
    try:
        ended = run_process(
            words,
            cwd,
            stdin=None,
            out=_descriptor_writer(1),
            err=_descriptor_writer(2),
            leave_background=True,
        )
    except BrokenPipeError:  # our reader has gone, as `head` does
        ctx.exit(128 + signal.SIGPIPE)
    meant_for_a_shell = ended.exit_code == 127 and len(words[0].split()) > 1
    if ended.status == "unstarted":
        cause = ended.tail.strip()
        if meant_for_a_shell:
            cause += "; for a whole line, use `terra-mem run -- bash -c LINE`"
        print_note(f"terra-mem: {cause}")
    if memory and not meant_for_a_shell:
        with _tolerate_memory_errors(memory.project):
            _print_advice(_learn_from_result(memory, event, ended))
    ctx.exit(ended.exit_code)


def _enforce_guard(memory: Memory | None, event: Event, *, yes: bool) -> None:
    verdict, said, _ = at_shell.check_before(memory, event)
    _print_advice(said.splitlines())
    if verdict == "block":
        raise Refused("the command was blocked, and did not run")
    # A block that the configuration has made a question is for a person, not for a flag.
    if verdict not in ("pause", "ask"):
        return
    if not ask_to_confirm("Run it?", yes=yes and verdict == "pause"):
        if verdict == "pause" and not is_interactive():
            raise Refused("the command did not run; pass --yes to run it")
        raise Refused("the command did not run")
    at_shell.check_before(memory, event, again=True)  # so that it counts as overridden


def _learn_from_result(memory: Memory, proposed: Event, ended: ProcessResult) -> list[str]:
    unstarted = ended.status == "unstarted"
    event = at_shell.shell_event(proposed.text, proposed.cwd, ended.exit_code)._replace(
        session=proposed.session,
        output=f"bash: {ended.tail}" if unstarted else ended.tail,
        status="" if unstarted else ended.status,
    )
    lines = at_shell.advice_after(memory.refresh(full=False), event)
    touch_last_seen(memory.project, at_shell.HOST)
    return lines


@contextmanager
def _tolerate_memory_errors(project: Project) -> Iterator[None]:
    """Trouble of ours must neither stop the command nor change its status."""
    try:
        yield
    except (Refused, OSError) as error:
        print_note(f"terra-mem: going on without the memory: {error}")
    except Exception as error:
        report_bug(error, log_fault(project.local, "run", error))


def _print_advice(lines: list[str]) -> None:
    for line in lines:
        print_note(line, fg="yellow")


def _descriptor_writer(descriptor: int) -> Sink:
    def write(data: bytes) -> None:
        while data:
            data = data[os.write(descriptor, data) :]

    return write
