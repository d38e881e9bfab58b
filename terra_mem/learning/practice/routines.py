"""A sequence of commands that sessions keep running, proposed as a new procedure."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from terra_mem.guard.verdict import BLOCKING, strongest
from terra_mem.guard.vet import vet
from terra_mem.learning.practice.refining import Session, recent_sessions
from terra_mem.matching.words import one_line
from terra_mem.procedures import library
from terra_mem.procedures.actions import Action
from terra_mem.procedures.secrets import cut_parts
from terra_mem.procedures.shapes import shapes
from terra_mem.recall.memory import Memory
from terra_mem.store.procedures import Procedure, Step, directory_of, name_from

SESSIONS_NEEDED = 3
MAX_STEPS = 12
MAX_PROPOSALS = 10

_SCRIPTS = (".py", ".js", ".mjs", ".ts", ".rb", ".sh")
_ON_FILES = ("mkdir", "touch", "cp", "mv", "rm", "chmod")

Keys = tuple[tuple[str, ...], ...]


class Routine(NamedTuple):
    procedure: Procedure
    sessions: list[str]


def proposals(memory: Memory, sessions: Sequence[Session] | None = None) -> list[Routine]:
    """The commonest first, without those that are a procedure already or were turned down."""
    known = shapes(memory)
    routines: list[Routine] = []
    taken: list[set[tuple[str, ...]]] = []
    for actions, seen_in in _recurring(recent_sessions(memory) if sessions is None else sessions):
        keys = {action.key for action in actions}
        if len(routines) == MAX_PROPOSALS or any(2 * len(keys & t) >= len(keys) for t in taken):
            continue
        taken.append(keys)
        covered = (sum(end - at for _, at, end in shape.steps_in(actions)) for shape in known)
        procedure = _procedure(memory, actions, seen_in, {r.procedure.name for r in routines})
        if 2 * max(covered, default=0) <= len(actions) and _worth_proposing(memory, procedure):
            routines.append(Routine(procedure, seen_in))
    return routines


def accept(memory: Memory, routine: Routine) -> library.Saved:
    return library.create(memory, routine.procedure, approved=True)


def reject(memory: Memory, routine: Routine) -> None:
    memory.witness(_subject(routine.procedure), "rejected")


def _recurring(sessions: Sequence[Session]) -> list[tuple[list[Action], list[str]]]:
    """Each sequence with its sessions; of two that are as common, the longer first."""
    seen_in: dict[Keys, dict[str, None]] = defaultdict(dict)
    examples: dict[Keys, list[Action]] = {}
    for session in sessions if len(sessions) >= SESSIONS_NEEDED else ():
        for stretch in _stretches(session):
            for actions in _sequences(stretch):
                keys = tuple(action.key for action in actions)
                seen_in[keys][session.id] = None
                examples.setdefault(keys, actions)
    common = [keys for keys, found in seen_in.items() if len(found) >= SESSIONS_NEEDED]
    # The whole routine outranks a part of it that a few more sessions ran.
    common.sort(key=lambda keys: (-len(keys) * len(seen_in[keys]), -len(keys), json.dumps(keys)))
    return [(examples[keys], list(seen_in[keys])) for keys in common]


def _stretches(session: Session) -> Iterator[list[Action]]:
    """The commands that did something and worked, with nothing else that did between them."""
    stretch: list[Action] = []
    scratch = _scratch_files(session)
    for action, worked, *_ in session.done:
        if action.kind in ("look", "check") or (stretch and stretch[-1].key == action.key):
            continue
        outside = not action.in_project or not scratch.isdisjoint(action.words)
        if worked and action.portable and action.kind != "edit" and not outside:
            stretch.append(action)
        elif worked is not False:  # a failed try, put right, does not break a routine
            yield stretch
            stretch = []
    yield stretch


def _scratch_files(session: Session) -> set[str]:
    """Scripts that the session wrote out or removed again, and that a replay would not find."""
    actions = (item.action for item in session.done)
    words = (w for a in actions if a.kind == "edit" or a.call.program == "rm" for w in a.words[1:])
    return {word for word in words if word.endswith(_SCRIPTS)}


def _sequences(stretch: list[Action]) -> Iterator[list[Action]]:
    for start in range(len(stretch)):
        for end in range(start + 2, min(start + MAX_STEPS, len(stretch)) + 1):
            actions = stretch[start:end]
            if actions[-1].key in (action.key for action in actions[:-1]):
                break  # the next round of a loop
            if _is_a_job(actions):
                yield actions


def _is_a_job(actions: list[Action]) -> bool:
    """Not just git's chores, nor a couple of files moved about."""
    steps = [action for action in actions if action.kind != "setting"]
    work = [action for action in steps if action.kind == "work"]
    substantial = len(work) > 2 or any(action.call.program not in _ON_FILES for action in work)
    return substantial and len(steps) > 1 and actions[-1].kind != "setting"


def _procedure(
    memory: Memory, actions: list[Action], seen_in: list[str], proposed: set[str]
) -> Procedure:
    steps, settings = [], []
    for action in actions:
        if action.kind == "setting":  # each step has a shell of its own
            settings.append(action.text)
        else:
            steps.append(Step(" && ".join([*settings, action.text]), cwd=action.cwd))
    work = [_called(action) for action in actions if action.kind == "work"]
    name = name_from(" ".join(dict.fromkeys(f"{work[0]} {work[-1]}".split())))
    while (name := library.free_name(memory.project, name)) in proposed:
        name += "-2"
    title = one_line(", then ".join(work), 80)
    return Procedure(name, steps, title=title, source=f"session:{seen_in[0]}")


def _called(action: Action) -> str:
    call = action.call
    words = (word for word in call.positionals()[:2] if re.fullmatch(r"[a-z][\w:.-]{1,30}", word))
    named = [call.program, *[word for word in words if word != "run"][:1]]
    return " ".join(os.path.splitext(word)[0] for word in named)


def _worth_proposing(memory: Memory, procedure: Procedure) -> bool:
    if cut_parts(procedure) or memory.index.was_rejected(_subject(procedure)):
        return False
    project = memory.project
    findings = (vet(memory, s.command, directory_of(project, s)) for s in procedure.steps)
    return all(strongest(found) not in BLOCKING for found in findings)


def _subject(procedure: Procedure) -> str:
    return f"routine:{procedure.version}"
