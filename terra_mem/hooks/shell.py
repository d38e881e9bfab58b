"""`terra-mem hook shell finished|proposed`, which the scripts of `shell-init` call.

People keep those scripts for years, so this stays as it is. Standard input holds three fields for
each command, each ended by a NUL: its status (for `proposed`, `again` or nothing), its directory
and its text. Advice goes to stderr, and then one word for the script to stdout.
"""

import os
import sys

from terra_mem.engine import at_shell
from terra_mem.engine.handlers import Errors
from terra_mem.hooks import faults
from terra_mem.hosts.base import QUIET_ENV_VAR
from terra_mem.hosts.installed import touch_last_seen
from terra_mem.memory.memory import Memory
from terra_mem.store.events import AT_PROMPT
from terra_mem.store.project import Project, find_project
from terra_mem.text.words import strip_controls

MAX_INPUT_BYTES = 4_000_000


def main(argv: list[str]) -> None:
    fields = os.fsdecode(sys.stdin.buffer.read(MAX_INPUT_BYTES)).split("\0")
    commands = list(zip(fields[0:-1:3], fields[1:-1:3], fields[2:-1:3], strict=False))
    project = find_project(commands[-1][1]) if commands else None
    if project is None or argv[:1] not in (["proposed"], ["finished"]):
        return
    is_quiet = os.environ.get(QUIET_ENV_VAR) == "1"
    if argv[0] == "finished" and (is_quiet or not all(code.isdecimal() for code, _, _ in commands)):
        return
    errors: Errors = {}
    memory, word = None, "settled"
    try:
        memory = _open_memory(project)
        if argv[0] == "finished":
            word = _handle_finished(memory, commands, errors)
    except Exception as error:
        errors["memory"] = error
    if argv[0] == "proposed":
        word = _handle_proposed(memory, errors, *commands[-1])
    suspect = memory if memory and memory.may_have_problems() else None
    if (errors or suspect) and not is_quiet:
        faults.log_errors(project, at_shell.HOST, errors)
        _print_advice(faults.new_notices(project, at_shell.session_id(), errors, suspect))
    print(word)


def _handle_proposed(
    memory: Memory | None, errors: Errors, again: str, cwd: str, command: str
) -> str:
    event = at_shell.shell_event(command, os.path.realpath(cwd))
    try:
        reply = at_shell.check_before(memory, event, again=bool(again))
    except Exception as error:  # the built-in rules need no memory
        errors["memory"] = error
        try:
            reply = at_shell.check_before(None, event, again=bool(again))
        except Exception as error:
            errors["built-in rules"] = error
            return "allow"
    verdict, lines = reply.verdict, reply.to_model.splitlines()
    if verdict in ("pause", "ask"):
        verdict, lines = "pause", [*lines, "Press Enter again to run it, or Ctrl-C to drop it."]
    _print_advice(lines)
    return verdict


def _handle_finished(memory: Memory, commands: list[tuple[str, str, str]], errors: Errors) -> str:
    from terra_mem.failures import unseen_output

    project = memory.project
    for status, cwd, command in commands:
        event = at_shell.shell_event(command, os.path.realpath(cwd), int(status))
        if find_project(cwd) == project:
            event = event._replace(source=AT_PROMPT, output=unseen_output.infer_shell_error(event))
            at_shell.scroll_away(memory, event)
            _print_advice(at_shell.advice_after(memory, event, errors))
    touch_last_seen(project, at_shell.HOST)
    waiting = unseen_output.has_open_failure(memory.session(event.session), event.at)
    return "waiting" if waiting else "settled"


def _open_memory(project: Project) -> Memory:
    # Nobody asked for this advice, so an untrusted clone gives none.
    return Memory(project, for_agent=True, nonblocking=True).refresh(full=False)


def _print_advice(lines: list[str]) -> None:
    text = "".join(f"{strip_controls(line)}\n" for line in lines)
    sys.stderr.buffer.write(text.encode(errors="replace"))
    sys.stderr.buffer.flush()
