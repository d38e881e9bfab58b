"""Count the turns that handed over work which a check would have sent back."""

import os
import re
from dataclasses import dataclass, field

from terra_mem.commands.checkers import check_kind, judges_code
from terra_mem.commands.command import Command
from terra_mem.commands.errors.outcome import has_failed
from terra_mem.commands.layers import layers
from terra_mem.curation.checks.inspection import kind_in_name
from terra_mem.procedures.faults import CODE, fault_in
from terra_mem.store.events import Event

_GIT_HOOK = "git hook"
_HOOK_FAILED = r"(?m)^- hook id: |^husky - .* failed"
_SCRATCH = ("/tmp/", "/private/tmp/")
_TURNS_KEPT = 50


@dataclass
class _Turn:
    files: set[str] = field(default_factory=set)  # that it was the last to change
    checked: set[str] = field(default_factory=set)  # the kinds that ran after its last change
    has_edits: bool = False
    is_red: bool = False


class RedTurns:
    """Takes the events of all sessions in time order.

    A red run is laid on an earlier turn if no check of that kind ran after that turn's last change,
    and either nothing was changed since, or the output names a file as that turn left it.
    """

    def __init__(self) -> None:
        self._current: dict[str, _Turn] = {}
        self._editing: list[_Turn] = []  # by their last change

    @property
    def editing(self) -> int:
        return len(self._editing)

    @property
    def red(self) -> int:
        return sum(turn.is_red for turn in self._editing)

    def take(self, event: Event) -> None:
        if event.kind == "prompt":
            self._current.pop(event.session, None)
            return
        turn = self._current.setdefault(event.session, _Turn())
        turn.is_red = False  # another session found it red, but it had not ended yet
        if event.kind == "edited":
            self._note_edit(turn, {p for p in event.text.split("\n") if not p.startswith(_SCRATCH)})
        elif event.kind == "finished" and not event.status and self._editing:
            self._note_run(turn, event)

    def _note_edit(self, turn: _Turn, files: set[str]) -> None:
        if not files:
            return
        for earlier in self._editing[-_TURNS_KEPT:]:
            earlier.files -= files
        if not self._editing or self._editing[-1] is not turn:
            if turn.has_edits:
                self._editing = [other for other in self._editing if other is not turn]
            self._editing.append(turn)
        turn.has_edits, turn.checked = True, set()
        turn.files |= files

    def _note_run(self, turn: _Turn, event: Event) -> None:
        command = Command(event.text, event.cwd)
        kinds = _kinds_of(command, event.output)
        if not kinds:
            return
        ending = command, event.exit_code, event.output
        is_red = has_failed(*ending) and (_GIT_HOOK in kinds or fault_in(*ending) == CODE)
        for earlier in self._editing[-_TURNS_KEPT:]:
            if is_red and earlier is not turn and not kinds <= earlier.checked:
                is_named = any(os.path.basename(path) in event.output for path in earlier.files)
                earlier.is_red |= is_named or earlier is self._editing[-1]
            earlier.checked |= kinds


def _kinds_of(command: Command, output: str) -> set[str]:
    if {"commit", "push"} & command.words and re.search(_HOOK_FAILED, output):
        return {_GIT_HOOK}
    return {
        next(filter(None, map(check_kind, layers(call))), "")
        or kind_in_name(" ".join(call.words))
        or "lint"
        for call in command.calls
        if judges_code(call)
    }
