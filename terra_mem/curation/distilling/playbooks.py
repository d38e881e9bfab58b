"""The verified sequence of a session that set something up or put something in service."""

import re
from collections.abc import Iterator, Sequence

from terra_mem.commands.arguments import subcommand_words
from terra_mem.commands.command import Command
from terra_mem.commands.errors.outcome import has_failed
from terra_mem.commands.invocation import Invocation
from terra_mem.commands.layers import innermost_tool
from terra_mem.commands.purpose import activities_named, activity, is_setup, is_test_or_lint
from terra_mem.commands.tools import find_tool
from terra_mem.curation.distilling.lessons import Lesson
from terra_mem.curation.distilling.scratch_scripts import is_scratch
from terra_mem.curation.distilling.transients import is_transient
from terra_mem.curation.history.session_steps import extract_steps
from terra_mem.procedures.actions import working_calls
from terra_mem.store.events import Event
from terra_mem.store.procedures import Step
from terra_mem.text.words import markdown_sections

MAX_STEPS = 8
_OPERATING = {"migrate", "deploy", "seed", "bootstrap", "start", "generate"}
# Tidying belongs to one change, and a new dependency is in the repository from then on.
_ONE_OFF = {"tidy", "fix", "add", "create", "move", "remove", "edit", "stop"}


def playbook_lessons(events: Sequence[Event], root: str, written: set[str]) -> Iterator[Lesson]:
    """The session's sequence, unless it is one command or everyday building and testing."""
    taken = extract_steps(events, root)
    steps = [step for step in taken if not step.unverified and _is_reusable(step, written)]
    doing = [step for step in steps if not all(map(is_test_or_lint, working_calls(step.command)))]
    names = list(
        dict.fromkeys(_command_name(call) for step in doing for call in working_calls(step.command))
    )
    # Among many other steps, nothing shows that these few belong together.
    if len(names) < 2 or len(doing) > MAX_STEPS or len(taken) > 2 * len(steps) + 2:
        return
    check = next((s for s in steps[steps.index(doing[-1]) + 1 :] if not _runs_some_tests(s)), None)
    last = check or doing[-1]
    fault = _failed_at_first(events, last)
    prepared = (
        fault
        and check
        and all(is_setup(call) for step in doing for call in working_calls(step.command))
    )
    calls = [call for step in doing for call in working_calls(step.command)]
    if prepared or any(_activities(call) & _OPERATING for call in calls):
        goal = (
            f"Getting `{_command_name(working_calls(last.command)[-1])}` to pass"
            if fault
            else "Verified sequence"
        )
        title = f"{goal}: {', '.join(names)}"
        yield Lesson("success_playbook", title, _body(doing, check, fault), {})


def _is_reusable(step: Step, written: set[str]) -> bool:
    command, calls = step.command, working_calls(step.command)
    if not calls or len(command) > 200 or is_transient(command):
        return False
    if re.search(r"\n|\|\||~/|/(?:Users|home)/|sh -n |--dry-run", command):
        return False
    return not any(_is_one_off(call) or is_scratch(call, written) for call in calls)


def _is_one_off(call: Invocation) -> bool:
    is_chore = find_tool(call.program).job == "version control"
    writes_text = call.program in ("cat", "echo", "sed")
    return is_chore or writes_text or bool(_activities(call) & _ONE_OFF)


def _activities(call: Invocation) -> set[str]:
    return {activity(call), *activities_named([_command_name(call)])}


def _runs_some_tests(step: Step) -> bool:
    return bool(re.search(r"::| -(?:run|k|t) ", step.command))


def _failed_at_first(events: Sequence[Event], step: Step) -> bool:
    ran = (e for e in events if e.kind == "finished" and step.command in e.text)
    first = next(ran, None)
    return first is not None and has_failed(Command(first.text), first.exit_code, first.output)


def _body(steps: Sequence[Step], check: Step | None, fault: bool) -> str:
    def line(step: Step) -> str:
        return f"    (cd {step.cwd} && {step.command})" if step.cwd else f"    {step.command}"

    failure = f"This failed before the steps were taken:\n\n{line(check or steps[-1])}"
    sections = {
        "Fault": failure if fault else "",
        "Steps": "\n".join(map(line, steps)),
        "Validation": line(check) if check else "Each step exited with status 0.",
    }
    return markdown_sections(sections)


def _command_name(call: Invocation) -> str:
    call = innermost_tool(call)
    words = subcommand_words(call)
    return " ".join(words if len(words) > 1 else (*words, *filter(str.isalpha, call.args[:1])))
