"""The agent's own runs of a check's steps, which spare it ours."""

from collections.abc import Sequence

from terra_mem.checks.check import Check, required_checks
from terra_mem.checks.content import Content
from terra_mem.checks.output import failure_from
from terra_mem.commands.errors.hidden_exit_codes import with_hidden_exit_code
from terra_mem.commands.invocation import Invocation
from terra_mem.context import Context
from terra_mem.errors import Refused
from terra_mem.procedures import library
from terra_mem.procedures.actions import Action
from terra_mem.procedures.manual_runs import actions_of, outcome_of
from terra_mem.rules.work_tree import WorkTree
from terra_mem.store.events import LATE
from terra_mem.store.procedures import Procedure, ProcedureCommand, Step


def note_own_run(context: Context) -> None:
    event, session = context.event, context.session
    # Files may have changed while a command ran in the background.
    if event.source == LATE or (worked := outcome_of(event)) is None:
        return
    actions, content = actions_of(context.memory, event), None
    if worked:  # a wrong pass would hand over red work, so only an exit code counts
        hidden = {call.text for call in with_hidden_exit_code(context.command.calls)}
        last = max((n for n, one in enumerate(actions) if one.call.text in hidden), default=-1)
        actions = actions[last + 1 :]
    for check in required_checks(context):
        try:
            procedure = library.find(context.memory.project, check.name)
        except Refused:
            continue
        if not (steps := steps_run(check, procedure, actions)):
            continue
        content = content or Content(WorkTree(context.memory.project.root), session)
        key = check.key_of(content)
        if not worked:
            number = steps[0] if len(steps) == 1 else 0
            part = ProcedureCommand(number, "command", event.text, Step(event.text))
            check.results.add_failure(
                key, failure_from(part, event.exit_code or 1, event.output, ())
            )
            continue
        for number in steps:
            session.check_steps.set(f"{check.key} {number}", key)
        if all(session.check_steps.get(f"{check.key} {n}") == key for n in _numbers(procedure)):
            check.add_pass(content)


def runs_it_first(check: Check, procedure: Procedure, call: Invocation | None) -> bool:
    """Whether a line comes to this call only if the check passes: `make lint && git push`."""
    actions = actions_of(check.context.memory, check.context.event)
    at = next((n for n, one in enumerate(actions) if call and one.call.text == call.text), 0)
    chain: list[Action] = []
    for action in reversed(actions[:at]):
        if action.call.separator != "&&":
            break
        chain.insert(0, action)
    return set(steps_run(check, procedure, chain)) == set(_numbers(procedure))


def steps_run(check: Check, procedure: Procedure, actions: Sequence[Action]) -> list[int]:
    """The steps among some actions that nothing after them could have outdated."""
    last_change = max((n for n, one in enumerate(actions) if not _leaves_files(one)), default=-1)
    for at, action in enumerate(actions):
        if _replays(action.call, procedure.name) and at >= last_change:
            return _numbers(procedure)
    if not (check.shape and is_only_steps(procedure)):
        return []
    done = check.shape.steps_in(actions)
    of_steps = {at for _, start, end in done for at in range(start, end)}
    others = (n for n, one in enumerate(actions) if n not in of_steps and not _leaves_files(one))
    last_change = max(others, default=-1)
    return [check.shape.steps[index].number for index, start, _ in done if start > last_change]


def is_only_steps(procedure: Procedure) -> bool:
    """Whether typing its steps does all that a replay would."""
    parts = [part for part in procedure.parts if part.stage != "rollback"]
    return not procedure.params and all(part.stage == "command" for part in parts)


def _numbers(procedure: Procedure) -> list[int]:
    return list(range(1, len(procedure.steps) + 1))


def _replays(call: Invocation, name: str) -> bool:
    words = [word.casefold() for word in call.args if word != "--json"]
    return call.program == "terra-mem" and words == ["procedure", "replay", name.casefold()]


def _leaves_files(action: Action) -> bool:
    if action.call.program == "git" and action.call.args[:1] in (("add",), ("commit",), ("push",)):
        return True
    return action.kind in ("look", "check", "setting")
