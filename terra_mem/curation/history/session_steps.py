"""The commands of a session that worked and changed, built or checked something."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from rapidfuzz.distance import Indel

from terra_mem.commands.command import Command
from terra_mem.commands.errors.outcome import has_failed, has_succeeded
from terra_mem.commands.purpose import is_setup, is_test_or_lint
from terra_mem.curation.history.sessions import SessionInfo, read_events
from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.procedures.actions import Action, parse_actions, working_calls
from terra_mem.store.events import Event
from terra_mem.store.files import MAX_FILE_BYTES
from terra_mem.store.procedure_file import MAX_STEPS
from terra_mem.store.procedures import Procedure, Step, name_from_title
from terra_mem.store.project import is_within
from terra_mem.text.words import pluralise

NEAR_COPY = 0.8
_HEADER_BYTES = 20_000  # kept free in a procedure's file
_PLAIN_SETTING = r"((?:export )?\w+=)[^\s$`]*"
_HOSTS_WITHOUT_CWD = ("cursor", "copilot")  # hosts whose transcripts name no directory


class RecordResult(NamedTuple):
    procedure: Procedure
    outcome: str  # created, or duplicate
    notes: list[str]


def steps_of_session(memory: Memory, session: SessionInfo) -> list[Step]:
    steps = extract_steps(read_events(memory.project, session.id), memory.project.root)
    if not steps:
        raise Refused(f"no command of {session.id} both worked and changed or built something")
    return steps


def record_procedure(
    memory: Memory, session: SessionInfo, steps: Sequence[Step], name: str, *, force: bool = False
) -> RecordResult:
    project = memory.project
    if (fitting := _how_many_fit(steps)) < len(steps):
        raise Refused(
            f"{len(steps):,} steps are too much for one procedure, which holds {fitting} of these."
            f" `terra-mem procedure from-session {shlex.quote(session.id)} --dry-run` numbers them;"
            f" choose a part with --steps FROM-TO, such as --steps 1-{fitting}"
        )
    if not force and (known := find_near_copy(steps, library.load_all(project)[0])):
        note = f"These steps are a near copy of {known.name!r}; pass --force to record them anyway."
        return RecordResult(known, "duplicate", [note])
    name = name or library.unused_name(
        project, name_from_title(" ".join(session.title.split()[:6]))
    )
    procedure = Procedure(name, steps, title=session.title, source=f"session:{session.id}")
    doubtful = sum(step.unverified for step in steps)
    saved = library.create(memory, procedure, approved=not doubtful)
    notes = list(saved.notes)
    if doubtful:
        count = pluralise(doubtful, "step")
        notes.append(f"{count} unverified, for want of an exit code; replay will ask first.")
    return RecordResult(saved.procedure, "created", notes)


def extract_steps(events: Sequence[Event], root: str) -> list[Step]:
    """Failures, retries and looking around are left out. Directories start at the checkout."""
    root = checkout_root(events, root)
    steps: list[Step] = []
    settings: list[str] = []  # each step of a replay has a shell of its own
    for event in events:
        ending = Command(event.text, event.cwd), event.exit_code, event.output
        if event.kind != "finished" or event.status or "\n[...]\n" in event.text:
            continue
        unverified = event.exit_code is None and not has_failed(*ending)
        if not (unverified or has_succeeded(*ending)):
            continue
        actions = parse_actions(event.text, _start_directory(event, root), root)
        if {action.kind for action in actions} - {"look"} == {"setting"}:
            for action in actions:
                if action.kind == "setting":
                    _add_setting(settings, action.text)
        elif any(action.kind not in ("look", "check") for action in actions):
            for step in _event_steps(event, actions, root):
                command = " && ".join([*settings, step.command])
                steps.append(step._replace(command=command, unverified=unverified))
    return _without_repeats(steps)


def checkout_root(events: Sequence[Event], root: str) -> str:
    """Where the session was held, which for an imported one may be on another machine."""
    places = [event.cwd for event in events if event.cwd]
    if places and is_within(places[0], root):
        # Where no directory is recorded, only `cd` lines can tell of another checkout.
        moves = (
            re.match(r"cd (/[^\s;&]+)", e.text) for e in events if e.host in _HOSTS_WITHOUT_CWD
        )
        places = [move[1].rstrip("/") for move in moves if move]
        places = [
            place for place in places if not place.startswith("/tmp/") or is_within(place, root)
        ]
    if not places or is_within(places[0], root):
        return root
    return min((place for place in places if is_within(places[0], place)), key=len)


def find_near_copy(steps: Sequence[Step], procedures: Sequence[Procedure]) -> Procedure | None:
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


def _how_many_fit(steps: Sequence[Step]) -> int:
    sizes = (len(json.dumps(step._asdict(), default=dict)) for step in steps[:MAX_STEPS])
    return sum(total <= MAX_FILE_BYTES - _HEADER_BYTES for total in accumulate(sizes))


def _add_setting(settings: list[str], text: str) -> None:
    """A variable's new value replaces its last, unless a setting since may have read that."""
    if new := re.fullmatch(_PLAIN_SETTING, text):
        for earlier in reversed(range(len(settings))):
            if not re.fullmatch(_PLAIN_SETTING, settings[earlier]):
                break
            if settings[earlier].startswith(new[1]):
                del settings[earlier]
    if new or text not in settings:
        settings.append(text)


def _without_repeats(steps: Sequence[Step]) -> list[Step]:
    """Of a command that ran again, set-up keeps its first place and a check its last."""
    kept: dict[int, Step] = {}
    places: dict[tuple[str, str], int] = {}
    for place, step in enumerate(steps):
        if (earlier := places.get((step.command, step.cwd))) is not None:
            calls = working_calls(step.command)
            if earlier == next(reversed(kept)) or all(map(is_test_or_lint, calls)):
                step = step._replace(unverified=kept.pop(earlier).unverified and step.unverified)
            elif all(map(is_setup, calls)):
                continue
        kept[place], places[step.command, step.cwd] = step, place
    return list(kept.values())


def _event_steps(event: Event, actions: Sequence[Action], root: str) -> Iterator[Step]:
    """What the line did in each directory, or the whole line where it cannot be taken apart."""
    kept = [action for action in actions if action.kind != "look"]
    if all(action.portable and action.in_project for action in kept):
        for cwd, here in groupby(kept, lambda action: action.cwd):
            command = " && ".join(action.text for action in here)
            yield Step(_with_relative_root(cwd, command, root), cwd=cwd)
        return
    command, cwd = event.text.strip(), os.path.relpath(_start_directory(event, root), root)
    leading = re.match(r"cd [^\s;&]+\s*(?:&&|;|\n)\s*", command)
    if leading and actions[0].in_project:
        command, cwd = command[leading.end() :], actions[0].cwd
    if cwd.startswith(".."):
        yield Step(f"cd {shlex.quote(event.cwd)} && {command}")
    else:
        moves = re.search(r"\b(?:cd|pushd) ", command)
        yield Step(
            command if moves else _with_relative_root(cwd, command, root),
            cwd="" if cwd == "." else cwd,
        )


def _with_relative_root(cwd: str, command: str, root: str) -> str:
    """With the checkout's absolute path made relative, so that the step runs in any clone."""
    back = os.path.relpath(root, os.path.join(root, cwd))
    return re.sub(rf"(?<![\w./-]){re.escape(root)}(?![\w.-])", back, command)


def _start_directory(event: Event, root: str) -> str:
    return (
        root
        if not event.cwd or (event.host in _HOSTS_WITHOUT_CWD and not is_within(event.cwd, root))
        else event.cwd
    )
