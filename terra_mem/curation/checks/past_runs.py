"""The checks that agents ran in this clone's sessions, and how those runs went."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from terra_mem.commands.command import Command
from terra_mem.curation.checks.inspection import Checker, Inspector
from terra_mem.curation.history.sessions import all_sessions, is_completed_command, read_events
from terra_mem.memory.memory import Memory
from terra_mem.procedures.actions import Action, parse_actions
from terra_mem.procedures.faults import SETUP, fault_in
from terra_mem.procedures.manual_runs import outcome_of
from terra_mem.store.events import Event

MAX_SESSIONS = 200
MAX_COMMANDS = 20_000

# Flags that pick some tests, or those that failed last time.
_PICKING = ("-k", "-t", "-run", "--lf", "--last-failed", "--testNamePattern", "--grep")


class PastRun(NamedTuple):
    command: str
    folder: str
    checkers: list[Checker]
    is_red: bool | None  # None if the line does not show how this command ended
    seconds: float  # 0 if the host did not say, or the line ran more than this


def past_runs(memory: Memory, inspector: Inspector) -> Iterator[PastRun]:
    """The latest first, without those that could not start or that were for one file only."""
    root, left = inspector.files.root, MAX_COMMANDS
    for session in all_sessions(memory)[:MAX_SESSIONS]:
        events = filter(is_completed_command, reversed(read_events(memory.project, session.id)))
        for event in events:
            if (left := left - 1) < 0:
                return
            actions = parse_actions(event.text, os.path.realpath(event.cwd or root), root)
            working = [action for action in actions if action.kind not in ("look", "setting")]
            for action in working:
                folder = os.path.normpath(os.path.join(root, action.cwd))
                if not (action.portable and action.in_project and os.path.isdir(folder)):
                    continue
                command = _with_settings(actions, action)
                checkers = inspector.checkers(command, folder)
                if checkers and not _is_narrow(action, folder) and not _could_not_start(event):
                    alone, worked = len(working) == 1, outcome_of(event)
                    is_red = None if worked is None or not (worked or alone) else not worked
                    yield PastRun(command, folder, checkers, is_red, event.seconds if alone else 0)


def _with_settings(actions: list[Action], action: Action) -> str:
    """With a `source` or `export` that came before it, and without where its output went."""
    before = actions[: actions.index(action)]
    own = re.sub(r"(?:\s+[12&]?>>?\s*(?:&\d|/(?:dev|tmp)/\S+))+$", "", action.text)
    return " && ".join([*(each.text for each in before if each.kind == "setting"), own])


def _is_narrow(action: Action, folder: str) -> bool:
    args = action.call.args
    if action.call.program in ("bash", "sh", "node") or action.call.program.startswith("python"):
        args = args[1:]  # the script
    operands = action.call._replace(args=args).positionals(("-c", "--config", "-p", "--project"))
    names_a_file = any(
        "::" in word
        or re.search(r"\.[a-z]{1,4}$", word)
        or os.path.isfile(os.path.join(folder, word))
        for word in operands
        if "*" not in word and "\0" not in word
    )
    return names_a_file or any(arg.partition("=")[0] in _PICKING for arg in args)


def _could_not_start(event: Event) -> bool:
    ending = Command(event.text, event.cwd), event.exit_code, event.output
    return outcome_of(event) is False and fault_in(*ending) == SETUP
