"""Which part of a command line printed a message, if any part meant it."""

import re
from collections.abc import Sequence

from terra_mem.commands.arguments import flag_spelling, subcommand_words
from terra_mem.commands.command import Command
from terra_mem.commands.errors.cause import MISUSE_KINDS, NO_GLOB_MATCH, SANDBOX
from terra_mem.commands.errors.green_runs import after_green_summary, has_one_worker
from terra_mem.commands.errors.hidden_exit_codes import with_hidden_exit_code
from terra_mem.commands.errors.mentions import is_warning
from terra_mem.commands.errors.messages import ErrorMessage
from terra_mem.commands.errors.test_failures import has_failure_signs, has_sign, has_test_failures
from terra_mem.commands.errors.triggers import is_stray_glob, references_module
from terra_mem.commands.errors.typed_words import flag_as_typed, with_typed_subject
from terra_mem.commands.invocation import Invocation, Redirect, is_glob
from terra_mem.commands.layers import innermost_tool, interpreter_name, wrapper_layers
from terra_mem.commands.purpose import (
    is_read_only,
    is_setup,
    is_shell_glue,
    is_test_or_lint,
    prints_existing_text,
)

LAST_LINES = 12  # where a failure is, when the same line also printed a file
MAX_SUSPECTS = 30  # from each end of a long script
UNKNOWN_INVOCATION = Invocation("")  # the shell itself, or a command that is not known
_WALKERS = ("find", "fd", "grep", "rg", "du", "ls", "tree")  # they meet closed folders all day


class ErrorAttribution:
    def __init__(self, command: Command, exit_code: int | None, output: str) -> None:
        self.command, self.exit_code, self.output = command.text, exit_code, output
        self.calls = command.calls
        suspects = with_hidden_exit_code(self.calls) if exit_code == 0 else self.calls
        suspects = [*suspects, *(c for c in self.calls if _is_run_elsewhere_by(c, suspects))]
        self._suspects = [*suspects[:MAX_SUSPECTS], *suspects[MAX_SUSPECTS:][-MAX_SUSPECTS:]]
        # `make > log 2>&1; tail log` shows nothing but what this line printed.
        logs = {
            r.target for call in self.calls for r in call.redirects if _is_log_redirect(call, r)
        }
        self._quoting = any(
            prints_existing_text(c)
            and not is_shell_glue(c)
            and is_read_only(c)
            and logs.isdisjoint(c.args[-1:])
            for c in self.calls
        )
        self._after_green = None if exit_code else after_green_summary(output)

    def settle(self, message: ErrorMessage) -> ErrorMessage | None:
        """The message, unless it is loosely worded and names no word of the command."""
        if not message.pattern.if_typed:
            return message
        return (
            None if has_test_failures(self.output) else with_typed_subject(message, self._suspects)
        )

    def find_culprit(self, message: ErrorMessage) -> Invocation | None:
        """The command, or the wrapper or job within one, that this message is about."""
        if message.line in self.command or self._is_only_logged(message):
            return None
        if message.pattern.kind == "shell":
            return self._shell_error_culprit(message)
        if (
            message.pattern.name == SANDBOX
            and self.exit_code
            and self.output.startswith(message.line)
        ):
            return UNKNOWN_INVOCATION
        named = [
            layer
            for call in self._suspects
            for layer in _possible_speakers(call)
            if _is_about(message, layer, self.calls)
        ]
        if named:
            chosen = max(named, key=lambda layer: self._rank(message, layer))
            noise = message.pattern.kind == "permission" and chosen.program in _WALKERS
            return None if noise else chosen
        if _may_be_data(message) or message.pattern.if_typed or self._judges_code(message):
            return None
        if not message.pattern.in_tests and has_test_failures(self.output):
            return None
        workers = self._possible_sources(message)
        if self._after_green is not None:
            workers = [
                c for c in workers if message.line in self._after_green and not is_test_or_lint(c)
            ]
        return max(reversed(workers), key=lambda c: self._rank(message, c)) if workers else None

    def _is_only_logged(self, message: ErrorMessage) -> bool:
        """Whether a run that went on to pass printed it."""
        if self._after_green is not None and has_one_worker(self.calls):
            # The summary does not speak for a filter, or for a word that the shell refused.
            others = (call for call in self.calls if is_shell_glue(call) or is_read_only(call))
            if message.pattern.kind == "shell":
                return message.subject not in self.command
            return not any(_is_spoken_by_or_of(message, call) for call in others)
        return (
            not self.exit_code and is_warning(message.line) and not has_failure_signs(self.output)
        )

    def _judges_code(self, message: ErrorMessage) -> bool:
        """Whether it tells of the work under way, and not of how this line was put."""
        kind = message.pattern.kind
        if kind == "network":
            return has_sign("verdict", message.line)
        if kind == "usage" and (speaker := re.match(r"(\w\S*) [\w ]+: error: ", message.line)):
            return speaker[1] not in self.command and speaker[1] != "__main__.py"
        built = {target for call in self.calls for target in call.values("-o")}
        return kind in MISUSE_KINDS and any(call.typed in built for call in self.calls)

    def _shell_error_culprit(self, message: ErrorMessage) -> Invocation | None:
        globs = (c for c in self.calls if any(is_glob(a) and a == message.subject for a in c.args))
        call = next(globs, UNKNOWN_INVOCATION)
        if message.pattern.name == NO_GLOB_MATCH and self.exit_code == 0:
            # A glob for files that may not exist is a question, and no mistake.
            asks = call is UNKNOWN_INVOCATION or is_read_only(call)
            meant = message.subject in self.command and is_stray_glob(message.subject, call)
            return call if meant or not asks else None
        if message.subject in self.command and (self.exit_code != 0 or not self._quoting):
            return call
        if self._quoting:
            return call if self.exit_code != 0 and self._ends_with(message) else None
        return None if has_test_failures(self.output) else call

    def _possible_sources(self, message: ErrorMessage) -> list[Invocation]:
        """Those that could have printed it themselves, or run something that did."""
        if self._quoting and not (self.exit_code and self._ends_with(message)):
            # A tool that was to show something, and began with a complaint of its own.
            if not self.output.startswith(message.line):
                return []
            if message.line.startswith("fatal: "):
                return [call for call in self._suspects if call.program == "git"][:1]
            misused = message.pattern.kind in ("usage", "script")
            return [c for c in self._suspects if misused and len(subcommand_words(c)) > 1][:1]
        calls = [call for call in self._suspects if not is_shell_glue(call)]
        working = [
            call for call in calls if not is_read_only(call) and not prints_existing_text(call)
        ]
        if working:
            return working
        # git exits 1 to say that there are differences, and 128 when it fails.
        failing = [c for c in calls if c.program != "git" or self.exit_code != 1]
        return [
            c for c in failing if len(subcommand_words(c)) > 1 or c.has_flag("--help", "--version")
        ]

    def _ends_with(self, message: ErrorMessage) -> bool:
        return any(message.line in line for line in self.output.rstrip().split("\n")[-LAST_LINES:])

    def _rank(self, message: ErrorMessage, call: Invocation) -> tuple[bool, ...]:
        inner = innermost_tool(call)
        return (
            message.line.startswith(f"{call.program}:"),
            message.pattern.kind == "flag" and bool(flag_as_typed(call, message.subject)),
            bool(operands_in_error(inner.args, message.line, self.output)),
            len(subcommand_words(inner)) > 1 and " ".join(subcommand_words(inner)) in self.output,
            not is_setup(call),
            bool(re.search(rf"(?<![\w-]){re.escape(inner.program)}\b", self.output)),
        )


def operands_in_error(args: Sequence[str], line: str, output: str) -> list[str]:
    """The paths among the arguments, or their folders, that the error singles out."""
    names = {*output.split("\n")[:40], *re.findall(r"['‘`\"]([^\s'’`\"]+)['’`\"]", line)}
    paths = [arg for arg in args[:50] if "." in arg or "/" in arg]
    found = (n for n in names if n and any(p == n or p.startswith(n + "/") for p in paths))
    return sorted(found)


def script_as_typed(call: Invocation, path: str) -> str:
    """The script that an interpreter was given, which its message may print as a full path."""
    script = "" if innermost_tool(call) is call else call.args[-len(innermost_tool(call).args) - 1]
    return script if script and f"/{path}".endswith(f"/{script.lstrip('./')}") else ""


def _possible_speakers(call: Invocation) -> list[Invocation]:
    """The layers that a message could come from, the likeliest first."""
    return list(dict.fromkeys([innermost_tool(call), call, *wrapper_layers(call)]))


def _is_run_elsewhere_by(call: Invocation, others: Sequence[Invocation]) -> bool:
    if not call.remote or call in others:
        return False
    return any(call.remote.split()[-1] in other.args for other in others)


def _is_spoken_by_or_of(message: ErrorMessage, call: Invocation) -> bool:
    return message.subject == call.typed or message.line.startswith(f"{call.program}: ")


def _is_log_redirect(call: Invocation, redirect: Redirect) -> bool:
    return redirect.overwrites and not prints_existing_text(call) and not is_shell_glue(call)


def _may_be_data(message: ErrorMessage) -> bool:
    """A shell says the same of a script that is not there and of a redirection's file."""
    unsure = message.pattern.kind == "script" and message.pattern.keyword == "no such file"
    return unsure and not message.subject.startswith("./") and not message.subject.endswith(".sh")


def _is_about(message: ErrorMessage, layer: Invocation, calls: Sequence[Invocation]) -> bool:
    kind, subject = message.pattern.kind, message.subject
    if any(flag_spelling(layer, flag) for flag in message.pattern.flags):
        return not prints_existing_text(layer)
    if kind == "program":
        return subject in (layer.args if layer.program in ("source", ".") else [layer.typed])
    if kind == "flag":
        built_in = f": {layer.program}: {subject}: " in message.line
        return (
            bool(flag_as_typed(layer, subject))
            or built_in
            or message.line.startswith(f"{layer.program}: ")
        )
    if kind in ("subcommand", "script"):
        run = subject == layer.typed or script_as_typed(layer, subject)
        quoting = prints_existing_text(layer) or is_shell_glue(layer)
        return bool(run) or (subject in layer.args and not quoting)
    if kind == "module":
        return bool(interpreter_name(layer.program)) and references_module(layer, calls, subject)
    if layer.program and message.line.startswith(f"{layer.program}: "):
        return True
    if layer.typed and message.line.endswith(f": operation not permitted: {layer.typed}"):
        return True
    return "/" in layer.typed and bool(
        re.search(rf": {re.escape(layer.typed)}(?:: Permission denied)?$", message.line)
    )
