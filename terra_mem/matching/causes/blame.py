"""Which part of a command line printed a message, if any part meant it."""

import re
from collections.abc import Sequence

from terra_mem.matching.causes.cause import NO_MATCH, SANDBOX
from terra_mem.matching.causes.jobs import DASHES, head, interpreter, job, layers, spelling
from terra_mem.matching.causes.masking import masked
from terra_mem.matching.causes.red import has_red_tests
from terra_mem.matching.causes.roles import is_plumbing, only_looks, prepares, shows_text
from terra_mem.matching.causes.sightings import Sighting
from terra_mem.matching.causes.triggers import is_stray_glob, names_module
from terra_mem.shell.invocation import Invocation, Redirect, is_glob, is_option
from terra_mem.shell.parse import parse

LAST_LINES = 12  # where a failure is, when the same line also printed a file
MAX_SUSPECTS = 30  # from each end of a long script
NOBODY = Invocation("")  # the shell itself, or a command that is not known
_WALKERS = ("find", "fd", "grep", "rg", "du", "ls", "tree")  # they meet closed folders all day


class Blame:
    def __init__(self, command: str, exit_code: int | None, output: str) -> None:
        self.command, self.exit_code, self.output = command, exit_code, output
        self.calls = parse(command).invocations
        suspects = masked(self.calls) if exit_code == 0 else self.calls
        self._suspects = [*suspects[:MAX_SUSPECTS], *suspects[MAX_SUSPECTS:][-MAX_SUSPECTS:]]
        # `make > log 2>&1; tail log` shows nothing but what this line printed.
        logs = {r.target for call in self.calls for r in call.redirects if _logs(call, r)}
        self._quoting = any(
            shows_text(c) and not is_plumbing(c) and only_looks(c) and logs.isdisjoint(c.args[-1:])
            for c in self.calls
        )

    def culprit(self, seen: Sighting) -> Invocation | None:
        """The command, or the wrapper or job within one, that this message is about."""
        if seen.line in self.command:
            return None
        if seen.pattern.kind == "shell":
            return self._misread(seen)
        if seen.pattern.name == SANDBOX and self.exit_code and self.output.startswith(seen.line):
            return NOBODY
        named = [
            layer
            for call in self._suspects
            for layer in layers(call)
            if _is_about(seen, layer, self.calls)
        ]
        if named:
            chosen = max(named, key=lambda layer: self._evidence(seen, layer))
            noise = seen.pattern.kind == "permission" and chosen.program in _WALKERS
            return None if noise else chosen
        if _may_be_data(seen):
            return None
        if not seen.pattern.in_tests and has_red_tests(self.output):
            return None
        workers = self._workers(seen)
        return max(reversed(workers), key=lambda c: self._evidence(seen, c)) if workers else None

    def _misread(self, seen: Sighting) -> Invocation | None:
        globs = (c for c in self.calls if any(is_glob(a) and a == seen.subject for a in c.args))
        call = next(globs, NOBODY)
        if seen.pattern.name == NO_MATCH and self.exit_code == 0:
            # A glob for files that may not exist is a question, and no mistake.
            asks = call is NOBODY or only_looks(call)
            meant = seen.subject in self.command and is_stray_glob(seen.subject, call)
            return call if meant or not asks else None
        if seen.subject in self.command and (self.exit_code != 0 or not self._quoting):
            return call
        if self._quoting:
            return call if self.exit_code != 0 and self._ends_with(seen) else None
        return None if has_red_tests(self.output) else call

    def _workers(self, seen: Sighting) -> list[Invocation]:
        """Those that could have printed it themselves, or run something that did."""
        if self._quoting and not (self.exit_code and self._ends_with(seen)):
            by_git = seen.line.startswith("fatal: ") and self.output.startswith(seen.line)
            return [call for call in self._suspects if by_git and call.program == "git"][:1]
        calls = [call for call in self._suspects if not is_plumbing(call)]
        working = [call for call in calls if not only_looks(call) and not shows_text(call)]
        if working:
            return working
        # git exits 1 to say that there are differences, and 128 when it fails.
        failing = [c for c in calls if c.program != "git" or self.exit_code != 1]
        return [c for c in failing if len(head(c)) > 1 or c.has_flag("--help", "--version")]

    def _ends_with(self, seen: Sighting) -> bool:
        return any(seen.line in line for line in self.output.rstrip().split("\n")[-LAST_LINES:])

    def _evidence(self, seen: Sighting, call: Invocation) -> tuple[bool, ...]:
        inner = job(call)
        return (
            seen.line.startswith(f"{call.program}:"),
            seen.pattern.kind == "flag" and bool(flag_in(call, seen.subject)),
            bool(named_operands(inner.args, seen.line, self.output)),
            len(head(inner)) > 1 and " ".join(head(inner)) in self.output,
            not prepares(call),
            bool(re.search(rf"(?<![\w-]){re.escape(inner.program)}\b", self.output)),
        )


def named_operands(args: Sequence[str], line: str, output: str) -> list[str]:
    """The paths among the arguments, or their folders, that the error singles out."""
    names = {*output.split("\n")[:40], *re.findall(r"['‘`\"]([^\s'’`\"]+)['’`\"]", line)}
    paths = [arg for arg in args[:50] if "." in arg or "/" in arg]
    found = (n for n in names if n and any(p == n or p.startswith(n + "/") for p in paths))
    return sorted(found)


def flag_in(call: Invocation, subject: str) -> str:
    """A flag as this command spells it: messages print `Z`, `quick` or `--quick`."""
    if subject == "--" and spelling(call, DASHES):  # all that bash's printf says of `--- text`
        return DASHES
    name = subject.lstrip("-") or subject
    forms = sorted((subject, f"--{name}", f"-{name}"), key=lambda form: not is_option(form))
    return next((flag for flag in forms if spelling(call, flag)), "")


def script_named(call: Invocation, path: str) -> str:
    """The script that an interpreter was given, which its message may print as a full path."""
    script = "" if job(call) is call else call.args[-len(job(call).args) - 1]
    return script if script and f"/{path}".endswith(f"/{script.lstrip('./')}") else ""


def _logs(call: Invocation, redirect: Redirect) -> bool:
    return redirect.overwrites and not shows_text(call) and not is_plumbing(call)


def _may_be_data(seen: Sighting) -> bool:
    """A shell says the same of a script that is not there and of a redirection's file."""
    unsure = seen.pattern.kind == "script" and seen.pattern.gate == "no such file"
    return unsure and not seen.subject.startswith("./") and not seen.subject.endswith(".sh")


def _is_about(seen: Sighting, layer: Invocation, calls: Sequence[Invocation]) -> bool:
    kind, subject = seen.pattern.kind, seen.subject
    if kind == "program":
        return subject in (layer.args if layer.program in ("source", ".") else [layer.typed])
    if kind == "flag":
        built_in = f": {layer.program}: {subject}: " in seen.line
        return (
            bool(flag_in(layer, subject)) or built_in or seen.line.startswith(f"{layer.program}: ")
        )
    if kind in ("subcommand", "script"):
        run = subject == layer.typed or script_named(layer, subject)
        given = subject in layer.args and not shows_text(layer) and not is_plumbing(layer)
        return bool(run) or given
    if kind == "module":
        return bool(interpreter(layer.program)) and names_module(layer, calls, subject)
    if layer.program and seen.line.startswith(f"{layer.program}: "):
        return True
    if layer.typed and seen.line.endswith(f": operation not permitted: {layer.typed}"):
        return True
    return "/" in layer.typed and bool(
        re.search(rf": {re.escape(layer.typed)}(?:: Permission denied)?$", seen.line)
    )
