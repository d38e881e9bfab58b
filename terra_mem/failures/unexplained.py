"""Learn from a failure that no pattern knows, or whose output nobody saw.

It gets a card only once a change or a step has made it pass, and nothing else could have.
"""

import re

from terra_mem.commands.command import Command
from terra_mem.commands.errors.cause import Cause
from terra_mem.commands.errors.describe import generic_cause
from terra_mem.commands.errors.diagnose import find_cause
from terra_mem.commands.errors.outcome import has_failed, has_succeeded, is_ordinary_failure
from terra_mem.commands.invocation import Invocation, source_text
from terra_mem.commands.purpose import (
    EDIT,
    FILE_ACTIVITIES,
    LOOK,
    SET_UP,
    TEST,
    activity,
    is_read_only,
    purpose,
)
from terra_mem.commands.tools import find_tool
from terra_mem.context import Context
from terra_mem.failures import drafts
from terra_mem.failures.fix_tracker import MAX_PART_CHARS, find_change, open_failure
from terra_mem.failures.lessons.changes import tool_words
from terra_mem.failures.lessons.explain import (
    is_same_command,
    is_slip,
    may_pass_on_retry,
    switches_off_a_safeguard,
)
from terra_mem.failures.lessons.lesson import (
    MAX_FIX_CHARS,
    Lesson,
    last_command,
    own_commands,
    step_changes,
)
from terra_mem.failures.pitfall_matcher import PitfallMatcher
from terra_mem.failures.setup_steps import MAX_STEP_CHARS, line_settings
from terra_mem.store.events import AT_PROMPT
from terra_mem.store.project import checksum
from terra_mem.store.session_state import OpenFailure
from terra_mem.text.redaction import redact
from terra_mem.text.words import one_line

MAX_COMMANDS_TO_FIX = 8
MAX_SECONDS_TO_FIX = 1800
MAX_STEPS = 2
_FAILED_CD = r"\bcd:.*(?i:no such file|can't cd)"
_HARMLESS_CHORES = ("add", "branch", "fetch", "commit", "push")  # they leave the files as they are


def failed_call(context: Context) -> Invocation | None:
    """The command of a line that failed for no known cause, if there may be a lesson in that."""
    event, command = context.event, context.command
    unseen = event.source == AT_PROMPT and not event.output
    if not (event.output or unseen) or not has_failed(command, event.exit_code, event.output):
        return None
    calls = [call for call in own_commands(command) if activity(call) != "set"]
    if len(calls) > 1 or unseen:
        calls = [call for call in calls if not is_read_only(call)]
    if len(calls) != 1 or len(source_text(calls[0])) > MAX_PART_CHARS or calls[0].stdin:
        return None
    # Which files and folders happen to be there is no lesson for another day.
    if activity(calls[0]) in FILE_ACTIVITIES or re.search(_FAILED_CD, event.output[:2000]):
        return None
    if unseen:  # 127 is a mistyped name, since a missing program has been found out by now
        return calls[0] if event.exit_code != 127 else None
    return None if is_ordinary_failure(command, event.exit_code, event.output) else calls[0]


def note_failure(context: Context, call: Invocation) -> None:
    """Watch for the fix of a failure that no card and no pattern knows."""
    if redact(source_text(call)) == source_text(call):
        failure = open_failure(context, call, MAX_COMMANDS_TO_FIX)
        failure |= {"at": context.event.at, "code": context.event.exit_code or 0, "since": []}
        context.session.unexplained_failures.set(checksum(failure["part"]), failure)


def follow_failures(context: Context) -> None:
    """See whether a command ends one of the session's unexplained failures."""
    event, failures = context.event, context.session.unexplained_failures
    worked = has_succeeded(context.command, event.exit_code, event.output)
    worked = worked and PitfallMatcher(context).is_certain()
    for key, failure in failures.items():
        if event.at - failure["at"] > MAX_SECONDS_TO_FIX:
            failures.remove(key)
            continue
        if worked and "signature" not in failure:
            failure = failure | {"signature": _cause_of(failure, failure["part"]).signature}
        if worked and (lesson := _lesson_in(context, failure)) is not None:
            failures.remove(key)
            _save(context, failure, lesson)
        elif going_on := _with_line(context, failure, worked):
            failures.set(key, going_on)
        else:
            failures.remove(key)


def _lesson_in(context: Context, failure: OpenFailure) -> Lesson | None:
    """What made the difference, which may be nothing; None while the failure is still open."""
    failed, calls = last_command(failure["part"], failure["cwd"]), own_commands(context.command)
    root = context.memory.project.root
    if changes := find_change(context, failure["signature"], failure):
        others = [call for call in calls if not is_read_only(call) and activity(call) != "set"]
        alone = not failure.get("busy") and len(others) <= 1 and not is_slip(changes)
        settings = step_changes(line_settings(context.command.calls), failed, root)
        return Lesson(failed, settings + changes if alone else [])
    for place, call in enumerate(calls):
        if is_same_command(failed, call):
            earlier = [
                c for text, cwd in failure["since"] for c in own_commands(Command(text, cwd))
            ]
            steps = _fixing_steps([*earlier, *calls[:place]], failure["said"])
            return Lesson(failed, [] if is_read_only(failed) else step_changes(steps, failed, root))
    return None


def _fixing_steps(calls: list[Invocation], said: str) -> list[Invocation]:
    """The few set-up steps, or the one other piece of work, that came between failure and pass."""
    steps = [call for call in calls if not _changes_nothing(call)]
    if may_pass_on_retry(said) or any(map(_rules_out_a_fix, steps)):
        return []
    all_setup = all(purpose(step) == SET_UP for step in steps)
    return steps if len(steps) <= (MAX_STEPS if all_setup else 1) else []


def _changes_nothing(call: Invocation) -> bool:
    chore = activity(call) == "chore" and tool_words(call)[-1] in _HARMLESS_CHORES
    return chore or purpose(call) in (LOOK, TEST) or activity(call) == "ping"


def _rules_out_a_fix(call: Invocation) -> bool:
    """Whether it changed the code, destroyed something or switched a safeguard off."""
    writes = any(r.writes and not r.target.startswith(("/dev/", "/tmp/")) for r in call.redirects)
    changes_code = purpose(call) == EDIT or activity(call) in ("chore", "tidy", "fix", "move")
    inline = bool(call.stdin) or call.has_flag(*find_tool(call.program).code)
    destroys = activity(call) in ("remove", "stop", "deploy") or (
        call.program == "git" and purpose(call) != SET_UP
    )
    return (
        writes or changes_code or inline or destroys or switches_off_a_safeguard(call, call.words)
    )


def _with_line(context: Context, failure: OpenFailure, worked: bool) -> OpenFailure | None:
    """The failure after one more command, or None if no fix could be shown any more."""
    event, failure = context.event, failure | {"left": failure["left"] - 1}
    done = [call for call in context.command.calls if not call.via and not _changes_nothing(call)]
    failed = last_command(failure["part"], failure["cwd"])
    attempts = [call for call in done if _is_attempt(call, failed)]
    if any(_rules_out_a_fix(call) for call in done if call not in attempts):
        return None
    if done and worked:
        if len(event.text) > MAX_STEP_CHARS or len(failure["since"]) >= MAX_STEPS or attempts:
            return None
        failure |= {"busy": True, "since": [*failure["since"], [event.text, event.cwd]]}
    return failure if failure["left"] else None


def _is_attempt(call: Invocation, failed: Invocation) -> bool:
    """Whether it tries the same again. `cmake -B build` is a step before `cmake --build build`."""
    mode = [arg for arg in failed.args[:1] if arg.startswith("--")]
    mode += failed.args[1:2] if failed.args[:1] == ("run",) else ()
    return tool_words(call) == tool_words(failed) and set(mode) <= set(call.args)


def _save(context: Context, failure: OpenFailure, lesson: Lesson) -> None:
    command, fix = lesson.stored_form()
    if not lesson.changes or not fix or len(fix) > MAX_FIX_CHARS or redact(fix) != fix:
        return
    if card := drafts.draft_lesson(
        context, _cause_of(failure, command), lesson, fix, failure["said"]
    ):
        event = context.event
        seen = failure["at"], event.session, event.host, checksum(command)
        context.memory.record_evidence(card.id, "seen", *seen)
        context.record_evidence(card.id, "worked", fix)
        context.session.fix_credited.add(card.id)
        if not lesson.alters_command:
            context.session.fixed.add(card.id)


def _cause_of(failure: OpenFailure, command: str) -> Cause:
    if cause := find_cause(Command(command), 1, failure["said"]):
        return cause
    if failure["said"]:
        return generic_cause(Command(command), failure["said"])._replace(part=command, triggers=())
    title = f"`{one_line(command, 120)}` failed at a prompt, with status {failure['code']}"
    return Cause(
        "error", "", "", title, "", command, f"error/unseen-{checksum(command)}", (command,)
    )
