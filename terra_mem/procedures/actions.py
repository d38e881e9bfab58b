"""A command line as the things that it does, in a form in which two spellings compare equal."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from terra_mem.commands.invocation import Invocation
from terra_mem.commands.layers import env_wrappers
from terra_mem.commands.parse import parse
from terra_mem.commands.purpose import activity, is_read_only, is_setup
from terra_mem.commands.tools import find_tool
from terra_mem.store.project import is_within

MAX_LINE_CHARS = 8000

_MOVING = ("cd", "pushd", "popd", "set")
_TRIMMING = ("tail", "head", "tee", "cat", "less", "grep", "wc")


class Action(NamedTuple):
    """One pipeline, without what only trims its output."""

    words: list[str]
    variables: dict[str, str]  # set for it alone
    cwd: str  # from the project's root, which is ""
    text: str
    kind: str  # look, check, setting, edit, chore or work
    portable: bool  # its text means the same outside the line that it was in
    call: Invocation

    @property
    def key(self) -> tuple[str, ...]:
        return self.cwd, *(f"{name}={value}" for name, value in self.variables.items()), *self.words

    @property
    def in_project(self) -> bool:
        """Whether its directory is known, and is the root or below it."""
        return not self.cwd.startswith(("..", "?"))

    @property
    def is_setup(self) -> bool:
        return is_setup(self.call)

    @property
    def is_everyday(self) -> bool:
        """Run for so many reasons that it is no sign of any one procedure."""
        does = activity(self.call)
        if self.kind == "work":
            # A cloud's `sync` installs nothing.
            installs = does == "install" and find_tool(self.call.program).subcommands < 2
            return installs or does == "test"
        return self.kind != "edit" and does != "print" and self.call.program != "curl"


def working_calls(command: str) -> list[Invocation]:
    """The calls of a line that neither look around nor only set a variable."""
    calls = parse(command).invocations
    return [call for call in calls if not is_read_only(call) and activity(call) != "set"]


def parse_actions(
    command: str, cwd: str, root: str, env: Mapping[str, str] | None = None
) -> list[Action]:
    """The actions of a line; none if it is too long to be a step, or cannot be read."""
    if len(command) > MAX_LINE_CHARS or not (script := parse(command, cwd, env)).complete:
        return []
    calls = [call for call in script.invocations if not call.via]
    rest = command
    for call in calls:
        rest = rest.replace(call.text, "", 1)
    plain = not re.sub(r"#.*", "", rest).strip("&|;\\ \t\n") and all(call.typed for call in calls)
    actions, after = [], ""
    for pipeline in _pipelines(calls):
        first, separator = pipeline[0], pipeline[-1].separator
        while (
            len(pipeline) > 1
            and pipeline[-1].program in _TRIMMING
            and not _writes_file(pipeline[-1])
        ):
            pipeline.pop()
        if first.program not in _MOVING:
            # In `a || b` the line's success says of neither that it ran and held.
            words = _words(pipeline)
            if after == "||":
                words.insert(0, after)
            if separator in ("||", "&"):
                words.append(separator)
            text = re.sub(r" 2>&1$", "", " | ".join(call.text for call in pipeline))
            portable = plain and "||" not in words and "&" not in words and "\n" not in text
            place = _relative_cwd(first.cwd, cwd, root)
            kind = _action_kind(pipeline)
            actions.append(
                Action(words, dict(first.assignments), place, text, kind, portable, first)
            )
        after = separator
    return actions


def _pipelines(calls: Sequence[Invocation]) -> Iterator[list[Invocation]]:
    pipeline: list[Invocation] = []
    for call in calls:
        pipeline.append(call)
        if call.separator != "|":
            yield pipeline
            pipeline = []


def _words(pipeline: list[Invocation]) -> list[str]:
    words: list[str] = []
    for call in pipeline:
        bare = call.typed and not env_wrappers(call)
        own = [call.typed, *call.args] if bare else call.words
        if words:
            words.append("|")
        words += [str(word).removeprefix("./") for word in own]
        for redirect in call.redirects:
            if redirect.operator == "<" or (redirect.writes and not _is_scratch(redirect.target)):
                words += [redirect.operator, redirect.target.removeprefix("./")]
    return words


def _writes_file(call: Invocation) -> bool:
    return any(r.writes and not _is_scratch(r.target) for r in call.redirects)


def _is_scratch(path: str) -> bool:
    return path.startswith("/dev/") or (
        path.startswith("/tmp/") and path.endswith((".log", ".out"))
    )


def _action_kind(pipeline: list[Invocation]) -> str:
    call = pipeline[0]
    does = activity(call)
    if does == "set":
        return "setting"
    if does in ("probe", "ping"):
        return "check"
    if call.program == "terra-mem" or all(is_read_only(stage) for stage in pipeline):
        return "look"
    if does == "edit" or (call.stdin and "<<" in call.text):
        return "edit"
    tool = find_tool(call.program)
    if call.args and call.args[0] in tool.code and tool.nests != "shell":  # `python -c`
        return "look"
    if call.program == "git" and (does in ("show", "list") or "config" in call.args):
        return "chore"
    return "chore" if does == "chore" else "work"


def _relative_cwd(directory: str, start: str, root: str) -> str:
    if not directory:
        return "?"
    inside = is_within(start, root)
    moved = directory.removeprefix(start)
    # After `cd web && make`, a host already reports web as the directory.
    if inside and moved and start.endswith(moved) and not os.path.isdir(directory):
        directory = start
    # A transcript may come from a checkout elsewhere.
    place = os.path.relpath(directory, root if inside else start)
    return "" if place == "." else place
