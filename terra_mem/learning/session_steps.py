"""The commands of a session that worked and changed, built or checked something."""

import os
import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from terra_mem.errors import Refused
from terra_mem.learning.events import Event
from terra_mem.learning.sessions import Session, events_of
from terra_mem.matching.words import counted
from terra_mem.procedures import library
from terra_mem.recall.memory import Memory
from terra_mem.matching.causes.jobs import head, job
from terra_mem.matching.causes.outcome import failed, succeeded
from terra_mem.matching.causes.roles import only_looks, prepares
from terra_mem.shell.invocation import Invocation
from terra_mem.shell.parse import parse
from terra_mem.store.procedures import Procedure, Step, name_from

NEAR_COPY = 0.8
_CHECKS = (
    r"(?:^|[-_:])(?:(?:py|unit|run|vi|c|j)?t?ests?|lint|(?:type)?check|vet|verify)(?:$|[-_:.])"
)
_CHECKERS = ("mypy", "ruff", "eslint", "flake8", "tox", "nox", "rspec", "phpunit", "tsc")
_VIEWERS = ("head", "tail", "cat", "less", "more", "grep")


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
    """Failures, retries and looking around are left out. Directories are from the project's root."""
    ran = [event for event in events if event.kind == "finished" and not event.status]
    roots = _roots(events, root)
    steps: list[Step] = []
    for event in ran:
        ending = event.text, event.exit_code, event.output
        unverified = event.exit_code is None and not failed(*ending)
        whole = "\n[...]\n" not in event.text  # the journal cuts a very long command
        if whole and (unverified or succeeded(*ending)) and (step := _step(event, roots)):
            _add(steps, step._replace(unverified=unverified))
    return steps


def checks(call: Invocation) -> bool:
    """Whether it tests or lints."""
    inner = job(call)
    words = head(inner)
    return inner.program in _CHECKERS or (
        inner.program not in ("git", "test") and any(re.search(_CHECKS, word) for word in words)
    )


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
    calls = [call for call in parse(step.command).invocations if not only_looks(call)]
    if same and (same[-1] == len(steps) - 1 or all(map(checks, calls))):
        earlier = steps.pop(same[-1])
        step = step._replace(unverified=step.unverified and earlier.unverified)
    elif same and all(map(prepares, calls)):
        return
    steps.append(step)


def _step(event: Event, roots: Sequence[str]) -> Step | None:
    calls = parse(event.text, event.cwd).invocations
    if all(map(only_looks, calls)):
        return None
    command, directory = event.text.strip(), event.cwd
    own = [call for call in calls if not call.via]
    while (
        len(own) > 1 and own[0].program == "cd" and own[1].cwd and command.startswith(own[0].text)
    ):
        rest = re.match(r"\s*(?:&&|;|\n)\s*", command[len(own[0].text) :])
        if not rest or not _root_of(own[1].cwd, roots):
            break
        command, directory, own = command[len(own[0].text) + rest.end() :], own[1].cwd, own[1:]
    command = _without_viewers(command, own)
    root = _root_of(directory, roots) if directory else ""
    if directory and not root:
        return Step(f"cd {shlex.quote(directory)} && {command}")
    if root and not any(call.program in ("cd", "pushd") for call in own):
        back = os.path.relpath(root, directory)
        command = re.sub(rf"(?<![\w./-]){re.escape(root)}(?![\w.-])", back, command)
    below = os.path.relpath(directory, root) if root else "."
    return Step(command, cwd="" if below == "." else below)


def _without_viewers(command: str, calls: Sequence[Invocation]) -> str:
    """`2>&1 | tail` only spared the agent some reading, and in a replay could fail the step."""
    for call in reversed(calls):
        shows = call.piped_from and call.program in _VIEWERS and only_looks(call)
        before = command.removesuffix(call.text).rstrip()
        if not (shows and before != command and before.endswith("|")):
            break
        command = before.removesuffix("|").rstrip()
    return command.removesuffix(" 2>&1")


def _roots(events: Sequence[Event], root: str) -> list[str]:
    """This checkout, and the one in which the session was held."""
    places = [event.cwd for event in events if event.cwd]
    if not places or _root_of(places[0], [root]):
        # Cursor records no directory, so only its `cd` lines can tell of another checkout.
        texts = [e.text for e in events if e.kind == "finished" and e.host == "cursor"]
        firsts = [call for text in texts for call in parse(text).invocations[:1]]
        places += [
            c.args[0] for c in firsts if c.program == "cd" and c.args[:1] and c.args[0][:1] == "/"
        ]
        places = [p for p in places if not _root_of(p, [root, "/tmp"])] if texts else []
    above = [place for place in places if _root_of(places[0], [place]) and place != "/"]
    return [root, *sorted(above, key=len)[:1]]


def _root_of(directory: str, roots: Sequence[str]) -> str:
    inside = os.path.join(directory, "")
    return next((root for root in roots if inside.startswith(os.path.join(root, ""))), "")
