"""The commands of a session that worked and changed, built or checked something."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import Indel

from terra_mem.errors import Refused
from terra_mem.learning.events import Event
from terra_mem.learning.history.sessions import Session, events_of
from terra_mem.matching.causes.outcome import failed, succeeded
from terra_mem.matching.causes.roles import prepares
from terra_mem.matching.words import counted
from terra_mem.procedures import library
from terra_mem.procedures.actions import Action, actions_in, verifies, working_calls
from terra_mem.recall.memory import Memory
from terra_mem.store.procedures import Procedure, Step, name_from
from terra_mem.store.project import within

NEAR_COPY = 0.8
_PLACELESS = ("cursor", "copilot")  # hosts whose transcripts name no directory


class Made(NamedTuple):
    procedure: Procedure
    outcome: str  # created, or duplicate
    notes: list[str]


def procedure_from(memory: Memory, session: Session, name: str, *, force: bool = False) -> Made:
    project = memory.project
    steps = steps_of(events_of(project, session.id), project.root)
    if not steps:
        raise Refused(f"no command of {session.id} both worked and changed or built something")
    if not force and (known := near_copy(steps, library.load(project)[0])):
        note = f"These steps are a near copy of {known.name!r}; pass --force to record them anyway."
        return Made(known, "duplicate", [note])
    name = name or library.free_name(project, name_from(" ".join(session.title.split()[:6])))
    procedure = Procedure(name, steps, title=session.title, source=f"session:{session.id}")
    doubtful = sum(step.unverified for step in steps)
    saved = library.create(memory, procedure, approved=not doubtful)
    note = (
        f"{counted(doubtful, 'step')} unverified, for want of an exit code; replay will ask first."
    )
    return Made(saved.procedure, "created", saved.notes + [note] * bool(doubtful))


def steps_of(events: Sequence[Event], root: str) -> list[Step]:
    """Failures, retries and looking around are left out. Directories start at the checkout."""
    root = checkout_of(events, root)
    steps: list[Step] = []
    settings: dict[str, None] = {}  # each step of a replay has a shell of its own
    for event in events:
        ending = event.text, event.exit_code, event.output
        if event.kind != "finished" or event.status or "\n[...]\n" in event.text:
            continue
        unverified = event.exit_code is None and not failed(*ending)
        if not (unverified or succeeded(*ending)):
            continue
        actions = actions_in(event.text, _start(event, root), root)
        if {action.kind for action in actions} - {"look"} == {"setting"}:
            settings |= {action.text: None for action in actions if action.kind == "setting"}
        elif any(action.kind not in ("look", "check") for action in actions):
            for step in _steps(event, actions, root):
                command = " && ".join([*settings, step.command])
                _add(steps, step._replace(command=command, unverified=unverified))
    return steps


def checkout_of(events: Sequence[Event], root: str) -> str:
    """Where the session was held, which for an imported one may be on another machine."""
    places = [event.cwd for event in events if event.cwd]
    if places and within(places[0], root):
        # Where no directory is recorded, only `cd` lines can tell of another checkout.
        moves = (re.match(r"cd (/[^\s;&]+)", e.text) for e in events if e.host in _PLACELESS)
        places = [move[1].rstrip("/") for move in moves if move]
        places = [place for place in places if not place.startswith("/tmp/") or within(place, root)]
    if not places or within(places[0], root):
        return root
    return min((place for place in places if within(places[0], place)), key=len)


def near_copy(steps: Sequence[Step], procedures: Sequence[Procedure]) -> Procedure | None:
    """The closest procedure that has nearly the same steps, or nearly the same words in them."""

    def likeness(procedure: Procedure) -> float:
        ours, theirs = (
            [(s.cwd, *s.command.split()) for s in each] for each in (steps, procedure.steps)
        )
        words = [[word for step in each for word in step if word] for each in (ours, theirs)]
        by_words = Indel.normalized_similarity(words[0], words[1]) - 0.05
        return max(Indel.normalized_similarity(ours, theirs), by_words)

    closest = max(procedures, key=likeness, default=None)
    return closest if closest and likeness(closest) >= NEAR_COPY else None


def _add(steps: list[Step], step: Step) -> None:
    """Of a command that ran again, set-up keeps its first place and a check its last."""
    same = [
        n for n, other in enumerate(steps) if (other.command, other.cwd) == (step.command, step.cwd)
    ]
    calls = working_calls(step.command)
    if same and (same[-1] == len(steps) - 1 or all(map(verifies, calls))):
        earlier = steps.pop(same[-1])
        step = step._replace(unverified=step.unverified and earlier.unverified)
    elif same and all(map(prepares, calls)):
        return
    steps.append(step)


def _steps(event: Event, actions: Sequence[Action], root: str) -> Iterator[Step]:
    """What the line did in each directory, or the whole line where it cannot be taken apart."""
    kept = [action for action in actions if action.kind != "look"]
    if all(action.portable and action.in_project for action in kept):
        for cwd, here in groupby(kept, lambda action: action.cwd):
            command = " && ".join(action.text for action in here)
            yield Step(_from(cwd, command, root), cwd=cwd)
        return
    command, cwd = event.text.strip(), os.path.relpath(_start(event, root), root)
    leading = re.match(r"cd [^\s;&]+\s*(?:&&|;|\n)\s*", command)
    if leading and actions[0].in_project:
        command, cwd = command[leading.end() :], actions[0].cwd
    if cwd.startswith(".."):
        yield Step(f"cd {shlex.quote(event.cwd)} && {command}")
    else:
        moves = re.search(r"\b(?:cd|pushd) ", command)
        yield Step(command if moves else _from(cwd, command, root), cwd="" if cwd == "." else cwd)


def _from(cwd: str, command: str, root: str) -> str:
    """With the checkout's absolute path made relative, so that the step runs in any clone."""
    back = os.path.relpath(root, os.path.join(root, cwd))
    return re.sub(rf"(?<![\w./-]){re.escape(root)}(?![\w.-])", back, command)


def _start(event: Event, root: str) -> str:
    return (
        root
        if not event.cwd or (event.host in _PLACELESS and not within(event.cwd, root))
        else event.cwd
    )
