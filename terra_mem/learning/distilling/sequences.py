"""The verified sequence of a session that set something up or put something in service."""

import re
from collections.abc import Iterator, Sequence

from terra_mem.learning.distilling.lessons import Lesson
from terra_mem.learning.distilling.scratch import is_scratch
from terra_mem.learning.distilling.transients import is_transient
from terra_mem.learning.events import Event
from terra_mem.learning.history.session_steps import steps_of
from terra_mem.matching.causes.jobs import head, job
from terra_mem.matching.causes.outcome import failed
from terra_mem.matching.causes.roles import prepares
from terra_mem.matching.words import sectioned
from terra_mem.procedures.actions import verifies, working_calls
from terra_mem.shell.invocation import Invocation
from terra_mem.store.procedures import Step

MAX_STEPS = 8
_OPERATING = (
    r"\b(?:migrate|deploy|release|publish|seed|restore|apply|rollout|restart|provision|upgrade"
    r"|bootstrap|setup|up|start|createdb|generate|codegen)\b"
)
# Tidying belongs to one change, and a new dependency is in the repository from then on.
_ONCE = r"\b(?:\w*fmt|format|prettier|black|fix|add|remove|update)\b"
_CHORES = ("git", "gh", "mkdir", "touch", "rm", "mv", "sed", "perl", "kill", "pkill", "cat", "echo")


def playbooks(events: Sequence[Event], root: str, written: set[str]) -> Iterator[Lesson]:
    """At most one. Everyday building and testing, or one command, is not a sequence to keep."""
    taken = steps_of(events, root)
    steps = [step for step in taken if not step.unverified and _is_reusable(step, written)]
    doing = [step for step in steps if not all(map(verifies, working_calls(step.command)))]
    names = list(
        dict.fromkeys(_name(call) for step in doing for call in working_calls(step.command))
    )
    # Among many other steps, nothing shows that these few belong together.
    if len(names) < 2 or len(doing) > MAX_STEPS or len(taken) > 2 * len(steps) + 2:
        return
    check = next((s for s in steps[steps.index(doing[-1]) + 1 :] if not _narrow(s)), None)
    last = check or doing[-1]
    fault = _earlier_failure(events, last)
    prepared = (
        fault
        and check
        and all(prepares(call) for step in doing for call in working_calls(step.command))
    )
    if prepared or any(re.search(_OPERATING, name) for name in names):
        goal = (
            f"Getting `{_name(working_calls(last.command)[-1])}` to pass"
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
    once = any(re.search(_ONCE, _name(call)) for call in calls)
    return not once and not any(c.program in _CHORES or is_scratch(c, written) for c in calls)


def _narrow(step: Step) -> bool:
    return bool(re.search(r"::| -(?:run|k|t) ", step.command))


def _earlier_failure(events: Sequence[Event], step: Step) -> bool:
    ran = (e for e in events if e.kind == "finished" and step.command in e.text)
    first = next(ran, None)
    return first is not None and failed(first.text, first.exit_code, first.output)


def _body(steps: Sequence[Step], check: Step | None, fault: bool) -> str:
    def line(step: Step) -> str:
        return f"    (cd {step.cwd} && {step.command})" if step.cwd else f"    {step.command}"

    sections = {
        "Fault": f"This failed before the steps were taken:\n\n{line(check or steps[-1])}" * fault,
        "Steps": "\n".join(map(line, steps)),
        "Validation": line(check) if check else "Each step exited with status 0.",
    }
    return sectioned(sections)


def _name(call: Invocation) -> str:
    call = job(call)
    words = head(call)
    return " ".join(words if len(words) > 1 else (*words, *filter(str.isalpha, call.args[:1])))
