"""A sequence of commands that sessions keep running, proposed as a new procedure."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from terra_mem.commands.arguments import tool_operands
from terra_mem.commands.layers import is_script
from terra_mem.commands.purpose import FILE_ACTIVITIES, activity
from terra_mem.curation.refinement import SessionCommands, recent_sessions
from terra_mem.findings import BLOCKING_VERDICTS, strongest_verdict
from terra_mem.guard.check import check_command
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.procedures.actions import Action
from terra_mem.procedures.secret_handling import redacted_parts
from terra_mem.procedures.shapes import load_shapes
from terra_mem.store.procedures import Procedure, Step, name_from_title, step_directory
from terra_mem.text.words import one_line

SESSIONS_NEEDED = 3
MAX_STEPS = 12
MAX_PROPOSALS = 10

Keys = tuple[tuple[str, ...], ...]


class Routine(NamedTuple):
    procedure: Procedure
    sessions: list[str]


class _Step(NamedTuple):
    """As much of an action as finding a routine takes."""

    key: tuple[str, ...]
    kind: str
    is_about_files: bool
    line: int  # of the session's commands


class _Recurring(NamedTuple):
    steps: list[_Step]  # as the first of the sessions ran them
    sessions: dict[str, SessionCommands]  # by id


def propose_routines(
    memory: Memory, sessions: Sequence[SessionCommands] | None = None
) -> list[Routine]:
    """The commonest first, without those that are a procedure already or were turned down."""
    known = load_shapes(memory)
    routines: list[Routine] = []
    taken: list[set[tuple[str, ...]]] = []
    sessions = recent_sessions(memory) if sessions is None else sessions
    for recurring in _recurring_sequences(memory, sessions):
        keys, seen_in = {step.key for step in recurring.steps}, list(recurring.sessions)
        if len(routines) == MAX_PROPOSALS or any(2 * len(keys & t) >= len(keys) for t in taken):
            continue
        if not (actions := _actions_of(recurring)):
            continue
        taken.append(keys)
        covered = (sum(end - at for _, at, end in shape.steps_in(actions)) for shape in known)
        procedure = _build_procedure(memory, actions, seen_in, {r.procedure.name for r in routines})
        if 2 * max(covered, default=0) <= len(actions) and _is_worth_proposing(memory, procedure):
            routines.append(Routine(procedure, seen_in))
    return routines


def accept(memory: Memory, routine: Routine) -> library.SavedProcedure:
    return library.create(memory, routine.procedure, approved=True)


def reject(memory: Memory, routine: Routine) -> None:
    memory.record_evidence(_evidence_subject(routine.procedure), "rejected")


def _recurring_sequences(memory: Memory, sessions: Sequence[SessionCommands]) -> list[_Recurring]:
    """Each sequence with its sessions; of two that are as common, the longer first."""
    if len(sessions) < SESSIONS_NEEDED:
        return []
    seen: dict[Keys, _Recurring] = {}
    stretches = {session: _cached_stretches(memory, session) for session in sessions}
    times = Counter(step.key for found in stretches.values() for each in found for step in each)
    for session, found in stretches.items():
        for stretch in found:
            for recurs, part in groupby(stretch, lambda step: times[step.key] >= SESSIONS_NEEDED):
                for steps in _sequences(list(part)) if recurs else ():
                    keys = tuple(step.key for step in steps)
                    seen.setdefault(keys, _Recurring(steps, {})).sessions[session.id] = session
    counts = {keys: len(recurring.sessions) for keys, recurring in seen.items()}
    common = [keys for keys, count in counts.items() if count >= SESSIONS_NEEDED]
    # The whole routine outranks a part of it that a few more sessions ran.
    common.sort(key=lambda keys: (-len(keys) * counts[keys], -len(keys), json.dumps(keys)))
    return [seen[keys] for keys in common]


def _cached_stretches(memory: Memory, session: SessionCommands) -> list[list[_Step]]:
    """Parsing every command of 200 sessions takes seconds, and few of them are ever added to."""

    def find() -> list[list[_Step]]:
        return [stretch for stretch in _successful_stretches(session) if len(stretch) > 1]

    stamp = memory.project.root, session.at, session.length
    stored = memory.index.derived(f"routine steps/{session.id}", stamp, find)
    return [[_Step(tuple(key), *rest) for key, *rest in stretch] for stretch in stored]


def _actions_of(recurring: _Recurring) -> list[Action]:
    """Empty, if a command no longer reads as it did when it was cached."""
    session = next(iter(recurring.sessions.values()))
    found = [
        next((action for action in session.actions_at(step.line) if action.key == step.key), None)
        for step in recurring.steps
    ]
    return [action for action in found if action] if all(found) else []


def _successful_stretches(session: SessionCommands) -> Iterator[list[_Step]]:
    """The commands that did something and worked, with nothing else that did between them."""
    stretch: list[_Step] = []
    scratch = _scratch_files(session)
    for action, worked, line, _ in session.done:
        if action.kind in ("look", "check") or (stretch and stretch[-1].key == action.key):
            continue
        outside = not action.in_project or not scratch.isdisjoint(action.words)
        if worked and action.portable and action.kind != "edit" and not outside:
            is_about_files = activity(action.call) in FILE_ACTIVITIES
            stretch.append(_Step(action.key, action.kind, is_about_files, line))
        elif worked is not False:  # a failed try, put right, does not break a routine
            yield stretch
            stretch = []
    yield stretch


def _scratch_files(session: SessionCommands) -> set[str]:
    """Scripts that the session wrote out or removed again, and that a replay would not find."""
    actions = (item.action for item in session.done)
    words = (w for a in actions if a.kind == "edit" or a.call.program == "rm" for w in a.words[1:])
    return {word for word in words if is_script(word)}


def _sequences(stretch: list[_Step]) -> Iterator[list[_Step]]:
    for start in range(len(stretch)):
        for end in range(start + 2, min(start + MAX_STEPS, len(stretch)) + 1):
            actions = stretch[start:end]
            if actions[-1].key in (action.key for action in actions[:-1]):
                break  # the next round of a loop
            if _is_substantial(actions):
                yield actions


def _is_substantial(actions: list[_Step]) -> bool:
    """Not just git's chores, nor a couple of files moved about."""
    steps = [action for action in actions if action.kind != "setting"]
    work = [action for action in steps if action.kind == "work"]
    substantial = len(work) > 2 or not all(action.is_about_files for action in work)
    return substantial and len(steps) > 1 and actions[-1].kind != "setting"


def _build_procedure(
    memory: Memory, actions: list[Action], seen_in: list[str], proposed: set[str]
) -> Procedure:
    steps, settings = [], []
    for action in actions:
        if action.kind == "setting":  # each step has a shell of its own
            settings.append(action.text)
        else:
            steps.append(Step(" && ".join([*settings, action.text]), cwd=action.cwd))
    work = [_action_name(action) for action in actions if action.kind == "work"]
    name = name_from_title(" ".join(dict.fromkeys(f"{work[0]} {work[-1]}".split())))
    while (name := library.unused_name(memory.project, name)) in proposed:
        name += "-2"
    title = one_line(", then ".join(work), 80)
    return Procedure(name, steps, title=title, source=f"session:{seen_in[0]}")


def _action_name(action: Action) -> str:
    call = action.call
    words = (word for word in tool_operands(call)[:2] if re.fullmatch(r"[a-z][\w:.-]{1,30}", word))
    named = [call.program, *[word for word in words if word != "run"][:1]]
    return " ".join(os.path.splitext(word)[0] for word in named)


def _is_worth_proposing(memory: Memory, procedure: Procedure) -> bool:
    if redacted_parts(procedure) or memory.index.was_rejected(_evidence_subject(procedure)):
        return False
    project = memory.project
    findings = (
        check_command(memory, s.command, step_directory(project, s)) for s in procedure.steps
    )
    return all(strongest_verdict(found) not in BLOCKING_VERDICTS for found in findings)


def _evidence_subject(procedure: Procedure) -> str:
    return f"routine:{procedure.version}"
