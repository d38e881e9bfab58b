"""Whether a command only judges the code, by all that it runs in the end.

Whatever is not known to be harmless makes it no check, so a name such as `lint` proves nothing.
"""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from terra_mem.commands.checkers import (
    check_kind,
    checker_row,
    has_only_plain_flags,
    has_unsafe_flag,
    measuring_commands,
)
from terra_mem.commands.invocation import Invocation, after_options, is_unknown
from terra_mem.commands.layers import innermost_tool, layers, with_command
from terra_mem.commands.parse import parse
from terra_mem.commands.purpose import activities_named, activity, is_read_only
from terra_mem.commands.tools import find_tool
from terra_mem.curation.checks.project_files import NotACheck, ProjectFiles
from terra_mem.curation.checks.tasks import Script, TaskRunners
from terra_mem.store.project import is_within

MAX_DEPTH = 12

_KIND_IN_NAME = {
    "format": r"fmt|format|prettier|style",
    "types": r"type-?check|\btyp(?:es?|ing)\b|\btsc\b",
    "tests": r"(?<![a-z])(?:unit|run)?(?:test|spec)s?(?![a-z])",
    "lint": r"lint|check|pre-commit|verify|validate|\bvet\b",
}
# Tasks that need services or take minutes, or that are meant for another moment.
_OTHER_PURPOSE = (
    r"e2e|integration|smoke|bench|fuzz|snap|watch|publish"
    r"|(?<![a-z])(?:dev|debug|live|serve)(?![a-z])"
)
# In a script that is not shell, signs that it writes, serves or starts other programs.
_DOES_MORE = (
    r"""(?i)write_?(?:file|text|bytes|stream)|append_?file|open\([^)\n]*["'][wax][bt+]*["']|\.listen\("""
    r"|serve|watch|subprocess|child_process|\bexeca?\b|spawn|system\(|shutil|unlink|\brm|rename|remove\("
    r"|fetch\(|requests|urllib"
)
_ENDLESS = r"\bwhile\s+(?:true|:|sleep|inotifywait)|\buntil\s.*\bdo\b"
_SWITCHES_ON_MORE = r"(?<![A-Z])(?:UPDATE|(?:OVER|RE)?WRITE|FIX|BLESS|REGEN\w*|WATCH)(?![A-Z])"
_OUTPUT_FLAGS = {"sort": ("-o", "--output"), "awk": ("-i",), "git": ("--output",)}
_CHECKING_SUBCOMMANDS = ("lint", "check", "test", "typecheck", "verify")
_UNFIT_WRAPPERS = {"sudo", "doas", "entr", "nohup", "setsid", "screen", "xvfb-run"}
_NOT_ONLY_LOOKING = ("curl", "gh", "terra-mem", "read", "less", "man", "journalctl")
_COMPARING = ("grep", "egrep", "rg", "diff", "cmp", "test", "[", "[[", "git")


class Checker(NamedTuple):
    """One program at the end of the chain that can find fault."""

    kind: str  # "" for a `grep` or `diff`, whose purpose only the task's name tells
    program: str
    args: tuple[str, ...]
    folder: str


class Inspector:
    def __init__(self, files: ProjectFiles) -> None:
        self.files, self.runners = files, TaskRunners(files)
        self._known: dict[Script, list[Checker] | None] = {}

    def checkers(self, command: str, folder: str) -> list[Checker]:
        """What judges the code when this command runs; nothing if it is no check."""
        try:
            found = self._script(Script(command, folder), 0)
        except NotACheck:
            return []
        if typed := [checker for checker in found if checker.kind]:
            return typed
        named = kind_in_name(command) if found and found[0].program not in command.split() else ""
        return [checker._replace(kind=named) for checker in found if named]

    def _script(self, script: Script, depth: int) -> list[Checker]:
        if script not in self._known:
            self._known[script] = None  # stays so if it is no check, or calls itself
            parsed = parse(script.text, script.folder)
            if depth > MAX_DEPTH or not parsed.complete or re.search(_ENDLESS, script.text):
                raise NotACheck
            self._known[script] = list(dict.fromkeys(self._calls(parsed.invocations, depth)))
        if (found := self._known[script]) is None:
            raise NotACheck
        return found

    def _calls(self, calls: Sequence[Invocation], depth: int) -> Iterator[Checker]:
        for at, call in enumerate(calls):
            found = self._call(call, depth)
            following = [later.program for later in calls[at + 1 :]]
            if call.separator != "||" or {"exit", "false"} & set(following):
                yield from found

    def _call(self, call: Invocation, depth: int) -> list[Checker]:
        self._refuse_side_effects(call)
        if not call.program or _only_carries(call):
            return []
        if (scripts := self._shell_script(call)) is None:
            if _is_harmless(call):
                compares = call.program in _COMPARING
                return [Checker("", call.program, call.args, call.cwd)] if compares else []
            if has_unsafe_flag(call):
                raise NotACheck
            scripts = self.runners.scripts_run_by(call)
        if scripts is not None:
            return [checker for each in scripts for checker in self._script(each, depth + 1)]
        if inner := _launched_by(call):
            return self._call(inner, depth)
        return self._tool(call)

    def _refuse_side_effects(self, call: Invocation) -> None:
        if call.remote or call.separator == "&" or _UNFIT_WRAPPERS & set(call.wrappers):
            raise NotACheck
        variables = " ".join(name for name, _ in call.environment if "NO_" not in name)
        if re.search(_SWITCHES_ON_MORE, variables) or call.has_flag(
            *_OUTPUT_FLAGS.get(call.program, ())
        ):
            raise NotACheck
        written = [redirect.target for redirect in call.redirects if redirect.writes]
        for word in written + (call.positionals() if call.program == "tee" else []):
            path = call.path(word) or self.files.root
            if is_within(path, self.files.root) or not path.startswith(("/dev/", "/tmp/")):
                raise NotACheck

    def _shell_script(self, call: Invocation) -> list[Script] | None:
        is_shell = find_tool(call.program).nests == "shell"
        word = "".join(after_options(call.args, ("-o",))[:1]) if is_shell else call.typed
        if is_shell and word.endswith("bin/activate"):
            return []
        path = (call.path(word) or "") if is_shell or "/" in word else ""
        if checker_row(call.program) is not None or "/node_modules/" in path:
            return None
        text = self.files.text(path) if self.files.has(path) and _is_text(path) else ""
        if is_shell and not text:
            raise NotACheck
        first = text.partition("\n")[0]
        if not text or not (is_shell or not first.startswith("#!") or re.search(r"sh\b", first)):
            return None
        if has_unsafe_flag(call):
            raise NotACheck
        # Scripts find the project's root from their own place.
        here = os.path.dirname(path)
        text = re.sub(
            r"""\$\(dirname (?:-- )?"?\$(?:0|\{0\}|\{BASH_SOURCE(?:\[0\])?\})"?\)""",
            lambda _: here,
            text,
        )
        return [Script(text, call.cwd)]

    def _tool(self, call: Invocation) -> list[Checker]:
        tool = innermost_tool(call)
        if (row := checker_row(tool.program)) is None:
            kind = self._kind_of_unlisted(call, tool)
        else:
            if setting := row.get("setting"):
                paths = (self.files.nearest(call.cwd, name) for name in setting["files"].split())
                is_set = any(re.search(setting["regex"], self.files.text(path)) for path in paths)
                if is_set and not tool.has_flag(*setting["undone_by"].split()):
                    tool = tool._replace(args=(*tool.args, setting["flag"]))
            kind = check_kind(tool)
            if kind and row.get("silent") and call.separator != "|" and not call.via:
                return []
        if not kind:
            raise NotACheck
        return [Checker(kind, tool.program, tool.args, call.cwd)]

    def _kind_of_unlisted(self, call: Invocation, tool: Invocation) -> str:
        """By its words, and for a script of the project also by what it holds."""
        words = [tool.program, *tool.positionals()[:1]]
        if is_unknown(tool.program) or is_for_another_purpose(" ".join(tool.positionals() + words)):
            return ""
        source = call.typed if tool is call else call.before(tool.args).args[-1]
        if ("/" in source or os.path.splitext(source)[1]) and "/node_modules/" not in f"/{source}":
            text = self.files.text(call.path(source) or "")
            is_wrapper = bool(find_tool(tool.program).job)  # such as ./gradlew
            if not text or (re.search(_DOES_MORE, text) and not is_wrapper):
                return ""
        kind = kind_in_name(" ".join(words))
        if tool.has_flag("--check"):
            return kind or "lint"
        # What its other flags and words mean, we cannot know.
        others = [word for word in tool.positionals() if word not in _CHECKING_SUBCOMMANDS]
        if not has_only_plain_flags(tool) or not all(
            re.search(r"[./*]", word) or os.path.exists(call.path(word) or "") for word in others
        ):
            return ""
        # An operand may be any file or word, so only the plainest count: `buf lint`.
        says_so = kind_in_name(tool.program) or words[-1] in _CHECKING_SUBCOMMANDS
        return kind if kind != "format" and (says_so or activity(call) == "test") else ""


def kind_in_name(name: str) -> str:
    return next(
        (kind for kind, words in _KIND_IN_NAME.items() if re.search(words, name.lower())), ""
    )


def is_for_another_purpose(name: str) -> bool:
    named = activities_named([name]) & {"deploy", "start", "fix", "seed", "migrate", "install"}
    return bool(named or re.search(_OTHER_PURPOSE, name.lower()))


def _only_carries(call: Invocation) -> bool:
    """The parser lists the commands that it runs, and those are judged by themselves."""
    tool = find_tool(call.program)
    if tool.nests == "shell":
        return call.has_flag("-c")
    return tool.nests == "xargs" or (tool.nests == "find" and not call.has_flag("-delete"))


def _is_harmless(call: Invocation) -> bool:
    if call.program in _NOT_ONLY_LOOKING or (call.program == "tail" and call.has_flag("-f", "-F")):
        return False
    if call.program in ("tee", "mkdir", "export", "unset", "local", "return", "shift"):
        return True
    # The verbs in a task's name, such as `make diff`, say nothing of what it does.
    tool = find_tool(call.program)
    is_known = tool.does or call.program == "go" or call.args in (("--version",), ("-V",))
    return bool(is_known) and is_read_only(call._replace(redirects=()))


def _launched_by(call: Invocation) -> Invocation | None:
    """The tool in `pnpm eslint`, `coverage run -m pytest` or `go run example.com/lint@v1`."""
    tool = innermost_tool(call)
    words = (tool.program, *tool.args)
    for start in measuring_commands():
        if list(words[: len(start)]) == start:
            rest = after_options(words[len(start) :], ("--source", "--rcfile", "-r", "--reporter"))
            return (
                with_command(call._replace(wrappers=()), rest)._replace(words=rest)
                if rest
                else None
            )
    if words[:2] in (("go", "run"), ("go", "tool")) and (rest := after_options(words[2:])):
        inner = with_command(call, rest)
        return inner._replace(typed=inner.program) if checker_row(inner.program) else None
    if (
        find_tool(call.program).launches_scripts
        and len(found := layers(call)) > len(call.wrappers) + 1
    ):
        inner = found[len(call.wrappers) + 1]
        inner = inner._replace(wrappers=(), words=(inner.typed, *inner.args))
        # Any other name is likelier to be a script that is gone.
        if checker_row(inner.program) is None and inner.program != "turbo":
            raise NotACheck
        return inner
    return None


def _is_text(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return b"\0" not in file.read(1024)
    except OSError:
        return False
