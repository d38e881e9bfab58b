"""The command that has turned a red step green before, such as the formatter. It is only named."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from terra_mem.checks.results import Failure
from terra_mem.commands.purpose import FILE_ACTIVITIES, activity
from terra_mem.guard.check import check_command
from terra_mem.memory.memory import Memory
from terra_mem.procedures.actions import Action
from terra_mem.procedures.manual_runs import actions_of, outcome_of
from terra_mem.procedures.shapes import ProcedureShape, shape_of
from terra_mem.store import journal
from terra_mem.store.events import Event
from terra_mem.store.files import read_records, size_of
from terra_mem.store.procedures import Procedure
from terra_mem.store.runs import Run, read_runs
from terra_mem.text.words import command_words, one_line

_SESSIONS = 30
_READ_BYTES = 1_000_000  # of the end of each
_FIXING = ("fix", "write", "format", "fmt")
_MAX_BETWEEN = 12  # events from a red run to the green one


class Cure(NamedTuple):
    actions: list[Action]  # one, or several fixers
    output: str  # of the failure that it cured


def find_cure(memory: Memory, procedure: Procedure, failure: Failure) -> str:
    """The latest command that was all that lay between a like failure and a pass."""
    shape, runs = shape_of(memory.project, procedure), read_runs(memory.project, procedure)
    for path in journal.session_files(memory.project)[:_SESSIONS]:
        records = read_records(path, max(size_of(path) - _READ_BYTES, 0))[0]
        events = [Event.from_record(r) for r in records if r.get("kind") in ("finished", "edited")]
        ours = [
            r for r in runs if events and r.source == "replay" and r.session == events[0].session
        ]
        history: list[Event | Run] = [*events, *ours]
        history.sort(key=lambda item: item.at)
        for cure in reversed(list(_cures(memory, shape, failure.step, history))):
            command = " && ".join(action.text for action in cure.actions)
            if folder := cure.actions[0].cwd:
                command = f"cd {shlex.quote(folder)} && {command}"
            if _suits(cure, failure) and not check_command(memory, command, memory.project.root):
                return one_line(command, 300)
    return ""


def _cures(
    memory: Memory, shape: ProcedureShape, step: int, history: list[Event | Run]
) -> Iterator[Cure]:
    red: str | None = None  # the output, while nothing but `between` has happened since
    between: list[Action] = []
    age = 0
    for item in history:
        age += 1
        passed, failed_with = False, None
        if isinstance(item, Run):
            passed = item.succeeded or (item.outcome == "failed" and item.step > step > 0)
            failed_with = item.output if item.outcome == "failed" and item.step == step else None
        elif item.kind == "edited" or age > _MAX_BETWEEN:
            red = None
        if isinstance(item, Event) and item.kind == "finished":
            if red is None and not shape.may_be_in(set(command_words(item.text))):
                continue
            actions = actions_of(memory, item)
            done = shape.steps_in(actions)
            start = next((at for index, at, _ in done if shape.steps[index].number == step), None)
            of_steps = {at for _, first, end in done for at in range(first, end)}
            before = (a for at, a in enumerate(actions[:start]) if at not in of_steps)
            between += [action for action in before if _may_change_files(action)]
            worked = None if start is None else outcome_of(item)
            passed, failed_with = bool(worked), item.output if worked is False else None
        if passed and red is not None and _is_one_cure(between):
            yield Cure(between, red)
        if passed or failed_with is not None:
            red, between, age = failed_with, [], 0


def _may_change_files(action: Action) -> bool:
    call = action.call
    if call.program == "git":
        return action.kind != "look" and call.args[:1] not in (("add",), ("commit",), ("push",))
    if activity(call) == "test" or call.has_flag("--check"):
        return _is_fixer(action)
    return action.kind not in ("look", "check", "setting")


def _is_fixer(action: Action) -> bool:
    """By its words: `ruff format`, `pnpm lint:fix`. A linter's name alone says that it judges."""
    words = {part for word in action.words if "/" not in word for part in re.split("[-:]", word)}
    if action.call.has_flag("--check", "--diff") or any(":check" in w for w in action.words):
        return False
    return activity(action.call) == "tidy" or not words.isdisjoint(_FIXING)


def _is_one_cure(actions: list[Action]) -> bool:
    """Of several commands, only fixers in one folder can be credited together."""
    if len({action.cwd for action in actions}) != 1 or not all(map(_is_tool, actions)):
        return False
    return len(actions) == 1 or all(map(_is_fixer, actions))


def _is_tool(action: Action) -> bool:
    """An edit by hand, or taking the change back, cures one failure and no other."""
    by_hand = activity(action.call) in (*FILE_ACTIVITIES, "edit") or action.call.program == "git"
    is_plain = action.portable and action.in_project and ">" not in action.words
    return is_plain and not by_hand and action.kind == "work"


def _suits(cure: Cure, failure: Failure) -> bool:
    """One step can fail in many ways, and a command that names a file mends only that one."""
    words = (word for action in cure.actions for word in action.call.args)
    named = [word for word in words if re.search(r"\w\.\w+$", word)]
    if any(word in cure.output and word not in failure.excerpt for word in named):
        return False
    then, now = _summary_words(cure.output), _summary_words(failure.excerpt)
    return then == now or 2 * len(then & now) > min(len(then), len(now))


def _summary_words(output: str) -> set[str]:
    """Of its last lines, without names of files and a task runner's own last word."""
    lines = [line for line in output.splitlines() if line.strip()]
    own = [line for line in lines if not re.match(r"\s*(make\b|npm |ELIFECYCLE|error: rec)", line)]
    words = (word.strip(".,:;()[]`'\"") for line in own[-2:] for word in line.lower().split())
    return {word.removesuffix("s") for word in words if word.isalpha()}
