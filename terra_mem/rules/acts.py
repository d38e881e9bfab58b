"""Whether an act breaks a rule. Nothing here looks at a session, at git or at the disk."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from terra_mem.commands.invocation import Invocation
from terra_mem.rules.matching import is_named_by, runs_command
from terra_mem.store.rule_format import Rule
from terra_mem.text.comments import MAX_LEXED_CHARS, lines_without_comments
from terra_mem.text.path_patterns import fits, fitting
from terra_mem.text.safe_patterns import is_found, matching_lines

SEARCH_SECONDS = 2.0
# With one of these, a command only says what it would do.
TRIAL_FLAGS = ("--help", "--version", "--dry-run", "--collect-only", "--listTests", "--no-run")

Item = TypeVar("Item")


class Later(Sequence[Item]):
    """A list that is made when it is first read: most rules are settled without asking git."""

    def __init__(self, make: Callable[[], Sequence[Item]]) -> None:
        self._make = make

    @cached_property
    def _items(self) -> Sequence[Item]:
        return self._make()

    def __getitem__(self, index: Any) -> Any:
        return self._items[index]

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)


class Step(NamedTuple):
    """Something that a session did: it changed files, or a command succeeded, or both."""

    changed: Sequence[str] = ()
    passed: Sequence[Invocation] = ()


class Act(NamedTuple):
    """One moment of docs/rules.md. Paths are relative to the project's root."""

    moment: str
    paths: Sequence[str] = ()  # one file at `edit` and `delete`; at `run` the folder, as "web/"
    text: str | None = None  # what `matches` is searched in; None if there is none, or unknown
    new: bool | None = False  # None if unknown
    call: Invocation | None = None  # the command that does it
    branches: Sequence[str] = ()
    changed: Sequence[str] = ()  # other files that count for `unless_changed`
    history: Sequence[Step] | None = None  # oldest first; None leaves `unless_ran` unbroken
    # At `edit`, if known: the file as it would be, and where each line of `text` is, from 1.
    whole_text: str = ""
    line_numbers: Sequence[int] = ()


class Breach(NamedTuple):
    path: str = ""  # the first file that fits
    lines: tuple[int, ...] = ()  # at `edit`: the lines of the act's text that match, from 0
    missing: tuple[str, ...] = ()  # the commands that `unless_ran` still asks for


def is_broken(rule: Rule, act: Act) -> bool:
    return find_breach(rule, act) is not None


def find_breach(rule: Rule, act: Act, *, deadline: float = 0, most_lines: int = 1) -> Breach | None:
    """Where an act breaks a rule. Raises `Refused` for a bad pattern, or when time runs out."""
    if act.moment not in rule.when or rule.procedure:
        return None
    call = act.call if act.moment == "run" else None
    if (rule.command or rule.patterns) and not (call and is_named_by(rule, call)):
        return None
    if rule.new is not None and (act.moment != "edit" or rule.new != act.new):
        return None
    if rule.branches and not any(fnmatchcase(b, p) for b in act.branches for p in rule.branches):
        return None
    # What is cheap comes first: an edit has one path and much text, a commit the other way round.
    needs_path = bool(rule.paths or rule.except_paths) or act.moment in ("edit", "delete", "finish")
    if act.moment == "edit" and not any(covered(rule, act.paths)):
        return None
    lines = _matched_lines(rule, act, deadline or time.monotonic() + SEARCH_SECONDS, most_lines)
    if lines is None:
        return None
    path = next(covered(rule, act.paths), None) if needs_path else ""
    if path is None:
        return None
    if rule.unless_changed and any(fitting(rule.unless_changed, chain(act.paths, act.changed))):
        return None
    missing = _missing_commands(rule, act) if rule.unless_ran else ()
    return None if rule.unless_ran and not missing else Breach(path, lines, missing)


def covered(rule: Rule, paths: Iterable[str]) -> Iterator[str]:
    """The paths that fit a rule's `paths` and not its `except_paths`."""
    inside = fitting(rule.paths, paths) if rule.paths else paths
    return (path for path in inside if not (rule.except_paths and fits(rule.except_paths, path)))


def _missing_commands(rule: Rule, act: Act) -> tuple[str, ...]:
    """Walks back to the last change that counts. Without one, nothing is missing."""
    missing = list(rule.unless_ran)
    for step in reversed(act.history or ()):
        ran = [
            group
            for group in rule.unless_ran
            if any(_counts_as(call, name) for name in group for call in step.passed)
        ]
        missing = [group for group in missing if group not in ran]
        if not missing:
            break
        if not ran and any(step.changed if act.moment == "run" else covered(rule, step.changed)):
            return tuple(group[0] for group in missing)
    return ()


def _counts_as(call: Invocation, command: str) -> bool:
    """A trial is not the command, unless the rule asks for that trial."""
    unasked = (flag for flag in TRIAL_FLAGS if flag not in command)
    return runs_command(call, command) and not call.has_flag(*unasked)


def _matched_lines(rule: Rule, act: Act, deadline: float, most: int) -> tuple[int, ...] | None:
    """None when `matches` and `unless_matches` do not agree."""
    if not (rule.matches or rule.unless_matches):
        return ()
    if act.text is None:
        return None
    if act.moment != "edit":
        agrees = not rule.matches or is_found(rule.matches, act.text, deadline)
        return () if agrees and not is_found(rule.unless_matches, act.text, deadline) else None
    if not rule.matches:  # such as a header that every new file must have
        return None if any(_lines_with(rule.unless_matches, rule, act, deadline)) else ()
    found: set[int] = set()
    for index, line in _lines_with(rule.matches, rule, act, deadline):
        if not is_found(rule.unless_matches, line, deadline):
            found.add(index)
            if len(found) >= most:
                break
    return tuple(sorted(found)) or None


def _lines_with(
    patterns: Sequence[str], rule: Rule, act: Act, deadline: float
) -> Iterator[tuple[int, str]]:
    text = _plain_lines(act.text or "")
    for pattern in patterns if act.text else ():
        for index, line in matching_lines(pattern, text, deadline):
            # The lexer is slow, so it is asked only about a match.
            if not rule.skip_comments or is_found(
                [pattern], _code_of(act, index, line, deadline), deadline
            ):
                yield index, line


@lru_cache(maxsize=1)
def _plain_lines(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n")


def _code_of(act: Act, index: int, line: str, deadline: float) -> str:
    """A line without its comments, read in as much of its file as there is time for."""
    text = _plain_lines(act.text or "")
    if 0 < len(act.whole_text) <= MAX_LEXED_CHARS:
        text, index = act.whole_text, act.line_numbers[index] - 1
    elif len(text) > MAX_LEXED_CHARS:
        text, index = line, 0
    return lines_without_comments(act.paths[0], text, deadline)[index]
