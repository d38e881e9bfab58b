"""Replay a check from a hook: approved, in time, one at a time in a tree, and asking nobody."""

import os
import shlex
import time
from collections.abc import Sequence
from typing import NamedTuple

from filelock import FileLock, Timeout

from terra_mem.checks.check import Check
from terra_mem.checks.content import Content
from terra_mem.checks.cures import find_cure
from terra_mem.checks.output import failure_from
from terra_mem.checks.own_runs import is_only_steps, runs_it_first
from terra_mem.checks.results import Failure
from terra_mem.commands.errors.hidden_exit_codes import may_hide_exit_code
from terra_mem.commands.git_arguments import git_subcommand
from terra_mem.commands.git_root import find_git_root
from terra_mem.context import Context, HookTerms
from terra_mem.procedures import library
from terra_mem.procedures.guard_checks import CheckedPart, default_values
from terra_mem.procedures.replay import Replay
from terra_mem.procedures.required import may_leave_sandbox, why_idle
from terra_mem.procedures.run_failure import is_setup_failure
from terra_mem.procedures.secret_handling import mask_secrets
from terra_mem.rules.judge import Broken
from terra_mem.rules.work_tree import WorkTree
from terra_mem.store.procedures import Procedure, ProcedureCommand
from terra_mem.store.rule_format import DEFAULT_BUDGET
from terra_mem.text.words import one_line

MAX_TIMEOUTS = 2  # in a row; then the check rests for the session

_KEPT_BYTES = 200_000  # of each end of a step's output
_REPLY_BYTES = 6000  # for the output of all checks


class Report(NamedTuple):
    content: Content  # as the check left it
    message: str = ""  # for the agent
    identity: str = ""  # the same for the same failure
    is_settled: bool = True  # False if the same content is worth another try
    is_red: bool = False  # it failed, as against not having run


class CheckRunner:
    """For one event. All its checks share the hook's time and the reply's room."""

    def __init__(self, context: Context, changed: Sequence[str]) -> None:
        self._context, self._changed = context, changed
        self._project = context.memory.project
        self._terms = context.hook() if context.hook else HookTerms(0, is_sandboxed=True)
        self._room = _REPLY_BYTES

    def run(self, check: Check, broken: Broken, content: Content) -> Report:
        if cause := why_idle(self._project, check.name):
            check.tell_user(f"did not run: {cause}.")
            return Report(content, is_settled=False)
        procedure, call = library.find(self._project, check.name), broken.act.call
        if call and runs_it_first(check, procedure, call):
            return Report(content, is_settled=False)
        folder = git_subcommand(call).cwd if call else ""
        if folder and find_git_root(os.path.realpath(folder)) != find_git_root(self._project.root):
            check.tell_user("did not run: the command is for another worktree than the session's.")
            return Report(content, is_settled=False)
        if self._terms.is_sandboxed and not may_leave_sandbox(self._project, procedure):
            return self._hand_over(check, procedure, content)
        budget = broken.held.rule.budget or DEFAULT_BUDGET
        if (self._context.session.check_timeouts.get(f"{check.key} {budget}") or 0) >= MAX_TIMEOUTS:
            return Report(content, is_settled=False)
        lock = FileLock(self._project.folder("local", "checks", self._project.worktree, "lock"))
        try:
            with lock.acquire(timeout=max(min(budget, self._seconds_left()), 0)):
                return self._run_alone(check, procedure, broken, budget)
        except Timeout:
            check.tell_user("did not run: another session's check took all of its time.")
            return Report(content, is_settled=False)

    def _run_alone(self, check: Check, procedure: Procedure, broken: Broken, budget: int) -> Report:
        """Whoever held the lock may have settled it meanwhile."""
        context, before = self._context, self._content()
        check.read_results()
        if check.has_passed(before, broken.held):
            return Report(before)
        known = check.results.failure_of(check.key_of(before))
        if known and known.at > context.event.at:
            return self._red(check, procedure, known, before)
        seconds, console = min(budget, self._seconds_left()), _Recorder()
        replay = Replay(context.memory, procedure, {}, console)
        replay.run_unattended(seconds, context.event.session)
        after = self._content()
        check.results.add_outputs(
            name for name in after.untracked if after.files.get(name) != before.files.get(name)
        )
        timeouts, mark = context.session.check_timeouts, f"{check.key} {budget}"
        if replay.timed_out:
            timeouts.set(mark, (timeouts.get(mark) or 0) + 1)
            check.tell_user(self._ran_out(check, replay, budget, seconds))
            return Report(after)
        timeouts.remove(mark)
        run = replay.last_run
        if replay.outcome == "success":
            check.add_pass(before)
        elif replay.outcome == "failed" and run and console.part and not is_setup_failure(run):
            output = mask_secrets(console.text(), default_values(procedure))
            output = output.replace(os.path.join(self._project.root, ""), "")
            failure = failure_from(console.part, run.exit_code, output, self._changed)
            report = self._red(check, procedure, failure, after)
            check.results.add_failure(check.key_of(before), failure)
            return report
        elif not replay.interrupted:
            cause = one_line(
                f"{replay.reason} ({run.cause})" if run and run.cause else replay.reason
            )
            way = f"`terra-mem procedure replay {check.name}` shows it"
            check.tell_user(f"gave no verdict: {cause}. {way}.")
        return Report(after, is_settled=not replay.interrupted)

    def _red(
        self, check: Check, procedure: Procedure, failure: Failure, content: Content
    ) -> Report:
        # What a commit or push takes is red whoever made it so; only a block insists on that.
        is_blocking = self._context.event.kind != "stopping" and any(
            held.rule.verdict == "block" for held in check.rules
        )
        if check.was_failing(failure) and not is_blocking:
            check.tell_user(
                f"fails at `{failure.command}`, as it did before this session's changes."
            )
            return Report(content)
        head = f"The check {check.name} failed at {failure.label}: `{failure.command}` exited with"
        shown = self._fitting(failure.excerpt)
        lines = [f"{head} {failure.exit_code}.{' Its output:' * bool(shown)}", *shown]
        if cure := find_cure(self._context.memory, procedure, failure):
            lines.append(f"Fix: `{cure}` has cured this before.")
        return Report(content, "\n".join(lines), f"{failure.label} {failure.lines}", is_red=True)

    def _hand_over(self, check: Check, procedure: Procedure, content: Content) -> Report:
        """The agent's own commands are confined, and what a hook starts would not be."""
        key = check.key_of(content)
        failure = check.results.failure_of(key)
        if failure and check.was_failing(failure):
            return Report(content)
        command = f"`terra-mem procedure replay {check.name}`"
        if steps := _as_one_line(procedure):
            command = f"`{steps}` in the project's root (or {command})"
        if failure:
            message = f"The check {check.name} failed when it last ran on these files."
            message += f" Fix: mend that, then run {command}."
            return Report(content, message, str(failure.lines), is_red=True)
        message = f"The check {check.name} has not passed since the last change."
        return Report(content, f"{message} Fix: run {command}, and mend what it reports.", key)

    def _ran_out(self, check: Check, replay: Replay, budget: int, seconds: float) -> str:
        require = f"`terra-mem rules require {check.name} --budget SECONDS`"
        if replay.outcome != "cancelled":
            cause, way = replay.reason, f"raise that with `terra-mem procedure edit {check.name}`"
        elif self._terms.seconds < budget:
            cause = f"it timed out after the {max(seconds, 0):.0f} s that the installed hook allows"
            way = f"run `{self._terms.install_command}` to give it its budget of {budget} s"
        else:
            cause = f"it timed out after {max(seconds, 0):.0f} s"
            way = f"make it faster, or raise its budget with {require}"
        rest = "If that happens again, it rests for this session"
        return f"gave no verdict: {cause}. {rest}. To mend it, {way}."

    def _seconds_left(self) -> float:
        return self._context.event.at + self._terms.seconds - time.time()

    def _content(self) -> Content:
        return Content(WorkTree(self._project.root), self._context.session.catch_up())

    def _fitting(self, excerpt: str) -> list[str]:
        shown: list[str] = []
        for line in excerpt.splitlines():
            self._room -= len(line.encode(errors="replace")) + 3
            if self._room < 0:
                return [*shown, "  [...]"]
            shown.append(f"  {line}")
        return shown


def _as_one_line(procedure: Procedure) -> str:
    """Its steps as an agent can type them. Empty if that line's exit code would prove less."""
    commands = []
    for step in procedure.steps:
        command = f"cd {shlex.quote(step.cwd)} && {step.command}" if step.cwd else step.command
        commands.append(f"({command})" if "cd " in command and procedure.steps[1:] else command)
    line = " && ".join(commands)
    is_plain = not may_hide_exit_code(line.replace("&&", "")) and len(line) < 500
    return line if is_plain and is_only_steps(procedure) else ""


class _Recorder:
    """The console of a replay that nobody watches. It keeps both ends of the last output."""

    at_terminal = False

    def __init__(self) -> None:
        self.part: ProcedureCommand | None = None
        self._data, self._is_cut = bytearray(), False

    def starting(self, part: ProcedureCommand) -> None:
        self.part, self._data, self._is_cut = part, bytearray(), False

    def output(self, data: bytes) -> None:
        self._data += data
        if len(self._data) > 2 * _KEPT_BYTES:
            del self._data[_KEPT_BYTES:-_KEPT_BYTES]
            self._is_cut = True

    def text(self) -> str:
        data = bytes(self._data)
        if self._is_cut:  # half a line could hold half a secret
            head, tail = data[:_KEPT_BYTES], data[_KEPT_BYTES:]
            data = head.rpartition(b"\n")[0] + b"\n[...]\n" + tail.partition(b"\n")[2]
        return data.decode(errors="replace")

    def answer(self, question: str) -> None:
        """There is nobody to ask."""

    def note(self, text: str) -> None:
        """The replay's reason says what matters."""

    def present(self, procedure: Procedure) -> None:
        """An unapproved procedure does not come this far."""

    def show_findings(self, checked: CheckedPart) -> None:
        """The replay's reason names the step that the guard stopped."""
