"""Rewrite a procedure the way that a session got through it."""

import re
from typing import NamedTuple

from terra_mem.procedures.actions import Action
from terra_mem.procedures.alignment import Alignment
from terra_mem.procedures.secret_handling import is_secret
from terra_mem.procedures.shapes import ProcedureShape
from terra_mem.store.procedures import Procedure, Step


class StepEdit(NamedTuple):
    kind: str  # changed, added, dropped, precondition or parameter
    step: int  # of the procedure as it is; an addition goes before it
    command: str


def revise_procedure(
    procedure: Procedure, shape: ProcedureShape, alignment: Alignment
) -> tuple[Procedure, list[StepEdit]]:
    index_of = {step.number: index for index, step in enumerate(shape.steps)}
    revision = _Revision(procedure)
    for number, step in enumerate(procedure.steps, 1):
        index = index_of.get(number, -1)
        if index in alignment.dropped:
            revision.edits.append(StepEdit("dropped", number, step.command))
            continue
        for action in alignment.before.get(index, ()):
            if action.kind != "check":
                revision.add(action, number, needed=index in alignment.failed_first)
            elif alignment.failed_first and not step.pre and action.cwd == step.cwd:
                step = step._replace(pre=action.text)
                revision.edits.append(StepEdit("precondition", number, action.text))
        if index in alignment.changed:
            step = revision.changed(step, alignment.changed[index], number)
        revision.keep(step, number)
    for action in alignment.before.get(len(shape.steps), ()):
        if action.kind == "work":
            revision.add(action, len(procedure.steps) + 1, needed=False)
    return procedure._replace(steps=revision.steps, params=revision.params), revision.edits


class _Revision:
    def __init__(self, procedure: Procedure) -> None:
        self.steps: list[Step] = []
        self.edits: list[StepEdit] = []
        self.params = dict(procedure.params)
        self._checks = {part.command for part in procedure.parts if part.stage != "command"}
        self._settings: list[Action] = []  # a session's shell keeps these; each step starts anew

    def add(self, action: Action, number: int, *, needed: bool) -> None:
        if action.kind == "setting":
            self._set(action, number)
        elif action.text not in self._checks:
            self.steps.append(self._with_settings(Step(action.text, cwd=action.cwd)))
            self.edits.append(StepEdit("precondition" if needed else "added", number, action.text))

    def changed(self, step: Step, action: Action, number: int) -> Step:
        command = action.text
        for name, default in self.params.items():  # the session typed the value
            if default and re.search(rf"\$\{{?{name}\b", step.command) and "'" not in command:
                value = rf"(?<![\w./$-]){re.escape(default)}(?![\w.-])"
                command = re.sub(value, f"${{{name}}}", command)
        self.edits.append(StepEdit("changed", number, command))
        return step._replace(command=command, cwd=action.cwd, acknowledged="", unverified=False)

    def keep(self, step: Step, number: int) -> None:
        self.steps.append(kept := self._with_settings(step))
        if kept != step:
            self.edits.append(StepEdit("precondition", number, kept.command))

    def _set(self, action: Action, number: int) -> None:
        if action.call.program != "export" or "$" in action.text or "~" in action.text:
            self._settings.append(action)
            return
        for name, equals, value in (arg.partition("=") for arg in action.call.args):
            if equals and name not in self.params:
                self.params[name] = None if "REDACTED" in value or is_secret(name, value) else value
                self.edits.append(StepEdit("parameter", number, name))

    def _with_settings(self, step: Step) -> Step:
        fitting = (s for s in self._settings if s.cwd == step.cwd or s.call.program == "export")
        lacking = [setting.text for setting in fitting if setting.text not in step.command]
        return step._replace(command=" && ".join([*lacking, step.command]))
