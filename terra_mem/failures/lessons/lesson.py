"""What a card's fix teaches, in a form that corrects other commands too."""

import os
import shlex
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from terra_mem.commands.command import Command
from terra_mem.commands.errors.cause import signature_kind
from terra_mem.commands.invocation import Invocation, is_option, source_text
from terra_mem.commands.layers import env_wrappers, innermost_tool, interpreter_name
from terra_mem.commands.parse import parse
from terra_mem.commands.purpose import is_setup, is_shell_glue
from terra_mem.commands.tools import are_alternatives, find_tool
from terra_mem.failures.lessons.changes import (
    Change,
    Form,
    apply_changes,
    describe_change,
    find_changes,
    is_respelt,
    tool_words,
)
from terra_mem.failures.lessons.explain import Retry, explain
from terra_mem.failures.lessons.project_tools import finds_project_tools
from terra_mem.failures.lessons.quoting import find_quoting, quote_line
from terra_mem.failures.lessons.words import find_command
from terra_mem.failures.pitfall import Pitfall
from terra_mem.failures.trigger_words import ANY_PROJECT_TOOL, ANY_UNQUOTED
from terra_mem.store.project import is_within

MAX_FIX_CHARS = 400
MAX_WORD_CHARS = 120
SHARED_CHANGES = {"program": ["add launcher"], "subcommand": ["drop launcher"]}  # by kind of cause


class Lesson(NamedTuple):
    failed: Invocation
    changes: list[Change]  # none, if the fix is prose or some other command

    @property
    def kinds(self) -> list[str]:
        return [change.kind for change in self.changes]

    @property
    def alters_command(self) -> bool:
        """Whether it is more than a step to run first."""
        return any(kind != "step" for kind in self.kinds)

    @property
    def launcher(self) -> Change | None:
        """Its one change, if that adds or drops a launcher."""
        return self.changes[0] if self.kinds in (["add launcher"], ["drop launcher"]) else None

    def applies_to(self, call: Invocation, line: str) -> bool:
        """Whether it would alter this command."""
        own = [change for change in self.changes if change.kind != "step"]
        return bool(self._replace(changes=own).correct(line, [call]))

    def correct(self, line: str, calls: Sequence[Invocation]) -> str:
        """The line with these of its commands corrected, or nothing if none needs it."""
        if self.kinds == ["quote"]:
            quoted = quote_line(line, *self.changes[0].old, *self.changes[0].new)
            return quoted if quoted != line else ""
        if self.kinds == ["line"]:
            [wrong], [right] = self.changes[0].old, self.changes[0].new
            return line.replace(wrong, right) if wrong in line and right not in line else ""
        corrected, changes = line, self.changes
        for call in calls:
            if form := apply_changes(changes, Form.of(call)):
                corrected = _put_in_line(corrected, form)
                changes = [change for change in changes if change.kind not in ("step", "folder")]
        return corrected if corrected != line else ""

    def instruction(self, tool: str) -> str:
        """The general form, such as "run `ruff` through `uv run`"."""
        steps = " && ".join(change.new[0] for change in self.changes if change.kind == "step")
        changes = [change for change in self.changes if change.kind != "step"]
        changes = [Change("step", new=(steps,)), *changes] if steps else changes
        first, *others = (describe_change(change, tool) for change in changes)
        return " and ".join((first, *(other.replace(tool, "it") for other in others)))

    def stored_form(self) -> tuple[str, str]:
        """The command and the fix that a card keeps, which differ by the changes alone."""
        form = Form.of(self.failed)
        if not self.alters_command:
            return source_text(self.failed), " && ".join(c.new[0] for c in self.changes)
        fixed = apply_changes(self.changes, form)
        if fixed is None or (not fixed.first and _shortened(fixed) == _shortened(form)):
            return form.text, ""
        return _shortened(form), " && ".join((*fixed.first, _shortened(fixed)))

    def triggers(self, signature: str, said: str) -> list[str]:
        """The commands that it applies to, beyond those that the cause itself gives."""
        if self.kinds == ["quote"]:
            return [ANY_UNQUOTED]
        if signature_kind(signature) == "program":
            adds = self.launcher and finds_project_tools(" ".join(self.launcher.new))
            return [ANY_PROJECT_TOOL] if adds else []
        if signature_kind(signature) not in ("error", "setup", "usage"):
            return []
        change, failed = self.changes[0], self.failed
        if change.kind == "drop launcher" and change.near not in said:
            return [" ".join(word for word in change.old[:2] if word.isalpha()) or change.old[0]]
        if change.kind == "program" and _replaces_it_everywhere(change):
            return [" ".join(change.old)]
        flags = [c.old[0].partition("=")[0] for c in self.changes if "".join(c.old[:1])[:1] == "-"]
        paths = [arg for arg in failed.positionals() if "/" in arg and arg.strip("./") in said]
        return [" ".join([tool_name(failed), *map(shlex.quote, flags or paths[:1])])]


def lesson_of(pitfall: Pitfall) -> Lesson:
    card = pitfall.card
    kinds = tuple(card.texts("change")) if pitfall.fix == card.text("fix") else ()
    command = card.text("command") or next(iter(card.texts("trigger")), "")
    return read_lesson(card.text("signature"), card.text("error"), command, pitfall.fix, kinds)


def is_shared(pitfall: Pitfall) -> bool:
    """Whether its card stands for every program that one launcher's coming or going fixes."""
    kind = signature_kind(pitfall.card.text("signature"))
    return lesson_of(pitfall).kinds == SHARED_CHANGES.get(kind)


@lru_cache(maxsize=256)
def read_lesson(
    signature: str, error: str, command: str, fix: str, kinds: tuple[str, ...]
) -> Lesson:
    """The lesson in a command and its fix. A person's card, or an old one, has no `kinds`."""
    failed, calls = last_command(command), own_commands(Command(fix)) or [last_command(fix)]
    if quoting := find_quoting(command, fix):
        return Lesson(failed, [Change("quote", quoting[:1], quoting[1:])])
    if signature_kind(signature) == "shell" and command:
        return Lesson(failed, [Change("line", (command,), (fix,))])
    if (
        not calls[-1].program
        or not failed.program
        or "\n" in fix
        or not Command(fix).script.complete
    ):
        return Lesson(failed, [])
    if "rewrite" in kinds:
        changes = [Change("rewrite", Form.of(failed).words, Form.of(calls[-1]).words)]
    elif kinds:
        changes = [] if set(kinds) == {"step"} else find_changes(failed, calls[-1])
    else:
        changes = explain(Retry(signature, error, failed, calls[-1]))
    if changes:
        return Lesson(failed, step_changes(calls[:-1], failed, "") + changes)
    if kinds or all(is_setup(call) or call.program == "rm" for call in calls):
        moves = calls[-1].cwd != failed.cwd
        return Lesson(failed, [Change("step", new=(f"({fix})" if moves else fix,))])
    return Lesson(failed, [])


def step_changes(steps: Sequence[Invocation], failed: Invocation, root: str) -> list[Change]:
    """Steps to run first. One that ran in another folder goes there in a shell of its own."""
    changes = []
    for text, folder in dict.fromkeys((source_text(step), step.cwd) for step in steps):
        if root and folder != failed.cwd and is_within(folder, root):
            start = failed.cwd if is_within(failed.cwd, root) else root
            if folder != start:
                text = f"(cd {shlex.quote(os.path.relpath(folder, start))} && {text})"
        elif root and folder == root:
            text = text.replace(root + os.sep, "./")
        changes.append(Change("step", new=(text,)))
    return changes


def tool_name(call: Invocation) -> str:
    """A command without its flags and operands: `npx webpack`, `python manage.py migrate`."""
    inner, words = innermost_tool(call), tool_words(call)
    script = call.before(inner.args).args[-2 if call.has_flag("-m") else -1 :]
    launch = (*env_wrappers(call), call.typed, *(script if inner is not call else ()))
    return " ".join((*launch, *words[1:]))


def own_commands(command: Command) -> list[Invocation]:
    """The commands of a line that matter: not its glue, nor what they start in their turn."""
    return [call for call in command.calls if not call.via and not is_shell_glue(call)]


def last_command(text: str, cwd: str = "") -> Invocation:
    calls = [call for call in parse(text, cwd).invocations if not call.via]
    return calls[-1] if calls else Invocation("")


def _replaces_it_everywhere(change: Change) -> bool:
    old, new = change.old[0], change.new[0]
    drop_in = are_alternatives(old, new) and find_tool(old).drop_in and find_tool(new).drop_in
    return (drop_in or is_respelt(change.old, change.new)) and not (
        interpreter_name(os.path.basename(old)) or any(map(is_option, change.old))
    )


def _put_in_line(line: str, form: Form) -> str:
    call = form.call
    if not (span := find_command(line, source_text(call))):
        return line
    start, end = span
    line = line[:start] + form.text + line[end:]
    while call.piped_from:  # a step goes ahead of the whole pipeline
        call = call.piped_from
        start, _ = find_command(line[:start], source_text(call)) or (start, 0)
    return line[:start] + "".join(f"{step} && " for step in form.first) + line[start:]


def _shortened(form: Form) -> str:
    """Without code or text that stood on the command line, which no later command shares."""
    words = ("..." if len(word) > MAX_WORD_CHARS or "\n" in word else word for word in form.words)
    return " ".join((*form.variables, *words))
