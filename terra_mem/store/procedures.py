"""What a procedure is. Reading and writing its file is in `procedure_file`."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from terra_mem.errors import Refused
from terra_mem.store.project import Project
from terra_mem.store.trust import content_hash
from terra_mem.text.redaction import redact

SUFFIX = ".jsonl"
MAX_NAME_LENGTH = 64
DEFAULT_TIMEOUT = 1800.0

_EMPTY: Mapping[str, Any] = MappingProxyType({})


class Step(NamedTuple):
    command: str
    pre: str = ""
    post: str = ""
    cwd: str = ""  # from the project's root
    timeout: float = 0  # seconds; 0 is the default
    privileged: bool = False
    acknowledged: str = ""  # why a destructive step is meant; it satisfies `check`, not replay
    unverified: bool = False  # taken from a session that did not show it to succeed
    requires: str = ""  # prose, shown and never run
    expects: str = ""  # likewise
    extra: Mapping[str, Any] = _EMPTY  # keys that we do not know, kept as they are
    line: int = 0  # in the file that it was read from

    @property
    def behaviour(self) -> list[Any]:
        return [self.command, self.pre, self.post, self.cwd, float(self.timeout), self.privileged]


class ProcedureCommand(NamedTuple):
    """One command of a procedure, and its place."""

    number: int  # of the step; 0 for the validation and the rollback
    stage: str  # pre, command, post, validate or rollback
    command: str
    step: Step

    @property
    def label(self) -> str:
        return command_label(self.number, self.stage)


class Procedure(NamedTuple):
    name: str
    steps: Sequence[Step] = ()
    id: str = ""  # tells its runs from those of a deleted procedure of the same name
    title: str = ""
    description: str = ""
    params: Mapping[str, str | None] = _EMPTY  # None: there is no default
    validate: str = ""
    rollback: str = ""
    tags: Sequence[str] = ()
    entities: Sequence[str] = ()
    source: str = ""  # the session, card or import that it came from
    enabled: bool = True  # False when a person disabled it; health can disable it too
    extra: Mapping[str, Any] = _EMPTY
    path: str = ""
    line: int = 1  # of the header
    acknowledged: str = ""  # as a step's, for the validation and the rollback
    check: bool = False  # its result is a verdict on the code, even if no rule uses it

    @property
    def version(self) -> str:
        """A hash of what a replay does. Health starts afresh when it changes."""
        steps = [step.behaviour for step in self.steps]
        return content_hash(json.dumps([steps, sorted(self.params.items()), self.validate]))[:16]

    @property
    def content(self) -> str:
        """What a person approves: all that is run or shown, however the file is laid out."""
        steps = [[*s.behaviour, s.acknowledged, s.requires, s.expects] for s in self.steps]
        words = [self.title, self.description, self.acknowledged]
        return json.dumps([words, sorted(self.params.items()), steps, self.validate, self.rollback])

    @property
    def parts(self) -> list[ProcedureCommand]:
        """Every command in running order, the rollback last."""
        parts = [
            ProcedureCommand(number, stage, getattr(step, stage), step)
            for number, step in enumerate(self.steps, 1)
            for stage in ("pre", "command", "post")
        ]
        for stage, command in (("validate", self.validate), ("rollback", self.rollback)):
            step = Step(command, acknowledged=self.acknowledged, line=self.line)
            parts.append(ProcedureCommand(0, stage, command, step))
        return [part for part in parts if part.command]


def command_label(number: int, stage: str) -> str:
    if not number:
        return "the rollback" if stage == "rollback" else "the validation"
    return f"step {number}" if stage == "command" else f"the {stage} check of step {number}"


def step_directory(project: Project, step: Step) -> str:
    return os.path.normpath(os.path.join(project.root, os.path.expanduser(step.cwd)))


def procedures_folder(project: Project) -> str:
    return project.folder("team", "procedures")


def procedure_path(project: Project, name: str) -> str:
    return os.path.join(procedures_folder(project), validate_name(name) + SUFFIX)


def validate_name(name: str) -> str:
    """A name is a file name on every system, and a word that a shell leaves alone."""
    if redact(name) != name:
        raise Refused("a secret cannot name a procedure, as the name becomes a file's")
    if len(name) > MAX_NAME_LENGTH or not re.fullmatch(r"[^\W_](?:[\w.-]*\w)?", name):
        raise Refused(
            f"{name[:80]!r} cannot name a procedure: use up to {MAX_NAME_LENGTH} letters, digits,"
            f" dots, hyphens and underscores, as in {name_from_title(name)!r}"
        )
    return name


def name_from_title(text: str) -> str:
    """A valid name for any title."""
    words = re.findall(r"[^\W_]+", redact(text)[:200].lower())
    return "-".join(words)[:48].rstrip("-") or "procedure"
