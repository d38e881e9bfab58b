"""A command line as the things that it does, in a form in which two spellings compare equal."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from terra_mem.commands.invocation import Invocation
from terra_mem.commands.layers import innermost_tool, subcommand_words
from terra_mem.commands.parse import parse
from terra_mem.commands.purpose import is_read_only, is_setup
from terra_mem.store.project import is_within

MAX_LINE_CHARS = 8000

_MOVING = ("cd", "pushd", "popd", "set")
_SETTING = ("export", "source", ".")
_TRIMMING = ("tail", "head", "tee", "cat", "less", "grep", "wc")
_NEUTRAL_WRAPPERS = ("time", "timeout", "nice", "stdbuf", "command")
_CHECKING = ("test", "[", "[[", "which", "pg_isready")
_CHECKS = (("command", "-v"), ("docker", "info"), ("nc", "-z"), ("redis-cli", "ping"))
_CHORES = (
    "add branch checkout commit config diff fetch log mv pull push rebase restore rm stash switch"
)
_INSTALLING = ("install", "ci", "i", "sync")
_TESTERS = ("mypy", "ruff", "eslint", "flake8", "tox", "nox", "rspec", "phpunit", "tsc", "jest")
_TESTING = (
    r"(?:^|[-_:])(?:(?:py|unit|run|vi|c|j)?t?ests?|lint|(?:type)?check|vet|verify)(?:$|[-_:.])"
)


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
        if self.kind != "work":
            return self.kind != "edit" and self.call.program not in ("echo", "printf", "curl")
        words = [self.call.program, *self.call.positionals()]
        installs = not set(_INSTALLING).isdisjoint(words[:3] if "run" in words else words[:2])
        return installs or is_test_or_lint(self.call)


def is_test_or_lint(call: Invocation) -> bool:
    """Whether it tests or lints."""
    inner = innermost_tool(call)
    named = any(re.search(_TESTING, word) for word in subcommand_words(inner))
    return inner.program in _TESTERS or (named and inner.program not in ("git", "test"))


def working_calls(command: str) -> list[Invocation]:
    """Those that neither look around nor only set a variable."""
    calls = parse(command).invocations
    return [call for call in calls if not is_read_only(call) and call.program not in _SETTING]


def parse_actions(
    command: str, cwd: str, root: str, env: Mapping[str, str] | None = None
) -> list[Action]:
    """Nothing for a line that is too long to be anyone's step, or that cannot be read."""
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
            words = (
                ["||"] * (after == "||")
                + _words(pipeline)
                + [separator] * (separator in ("||", "&"))
            )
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
        bare = call.typed and all(
            wrapper in (*_NEUTRAL_WRAPPERS, "env") for wrapper in call.wrappers
        )
        own = [call.typed, *call.args] if bare else call.words
        words += ["|"] * bool(words) + [str(word).removeprefix("./") for word in own]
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
    if call.program in _SETTING:
        return "setting"
    if call.program in _CHECKING or call.words[:2] in _CHECKS:
        return "check"
    if call.program == "terra-mem" or all(is_read_only(stage) for stage in pipeline):
        return "look"
    if call.program in ("sed", "perl", "patch", "apply_patch") or (
        call.stdin and "<<" in call.text
    ):
        return "edit"
    if call.program.startswith(("python", "node", "ruby")) and call.args[:1] in (("-c",), ("-e",)):
        return "look"
    verb = next(iter(call.positionals(("-C", "-c"))), "")
    return "chore" if call.program == "git" and verb in _CHORES.split() else "work"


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
