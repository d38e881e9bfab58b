"""What happens on each event. Hooks, shells, imports and the backtest all come through here."""

import os
from collections.abc import Callable, Iterable, Mapping

from terra_mem.context import Context, HookTerms
from terra_mem.engine import policy
from terra_mem.errors import CannotWrite
from terra_mem.findings import Finding
from terra_mem.guard.check import check_changes, check_command
from terra_mem.memory.memory import Memory
from terra_mem.store import journal
from terra_mem.store.events import ACTS, Event, Reply
from terra_mem.store.project import Project, checksum

Handler = Callable[[Context], list[Finding]]
# What went wrong in an event, by the handler or other part that raised it.
Errors = dict[str, Exception]

# Each is `module:function`, and is imported on first use: a hook has no time to load them all.
GUARD = "guard.check:check"
EDIT_GUARD = "guard.check:check_edit"
BRIEFING = "briefing.compose:brief"
CHECKS = (GUARD, "rules.enforce:check_command")
REQUIRED = "procedures.handlers:attend_to_checks"
ADVICE = ("failures.warning:warn", "procedures.handlers:hint_for_command")
FILES = "reminders.files:remind"
HANDLERS = {
    "started": ("engine.housekeeping:tidy_up", BRIEFING, "rules.enforce:note_start", REQUIRED),
    "prompt": (
        "rules.enforce:note_prompt",
        "briefing.turn_notes:note_prompt",
        "procedures.handlers:hint_for_prompt",
        "rules.corrections:learn",
        "reminders.prompt:remind",  # after `learn`, which may have replaced a card
        "asking.prompts:ask",
    ),
    "refusal": ("rules.corrections:learn",),
    "proposed": (*CHECKS, REQUIRED, *ADVICE),
    "finished": (
        "rules.enforce:note_command",
        "procedures.handlers:follow",
        REQUIRED,
        "failures.learning:learn",
        FILES,
    ),
    "editing": (
        EDIT_GUARD,
        "rules.enforce:check_edit",
        FILES,  # after the rules, which say their own cards
    ),
    "edited": (
        "rules.enforce:note_edit",
        "failures.edits:note_edit",
        FILES,
    ),
    "read": (FILES,),
    "tool_failed": ("failures.remedies:follow_tool_error",),
    "stopping": ("briefing.turn_notes:note_closing_words", "rules.enforce:check_finish", REQUIRED),
    "compacted": ("engine.housekeeping:forget_reminders",),
    "ended": (),
}


def handle_event(
    memory: Memory,
    event: Event,
    env: Mapping[str, str] = os.environ,
    *,
    journaled: bool = False,
    errors: Errors | None = None,
    hook: Callable[[], HookTerms] | None = None,
    said: list[Finding] | None = None,
) -> Reply:
    """Learn from an event, and say what there is to say. Refresh the memory first.

    `journaled` is for an event that comes from the journal, and so is not added to it. With
    `errors`, a part that fails is noted there and the others go on. `said` is for `policy.decide`.
    """
    if event.kind not in HANDLERS:  # a later release may have written it
        return Reply()
    if event.kind in ("prompt", "refusal"):
        from terra_mem.text.human_text import extract_human_text

        event = event._replace(text="" if event.agent else extract_human_text(event.text))
    context = Context.of(memory, event, env)._replace(live=not journaled, hook=hook)
    if not journaled:
        _note_start(context)
    if event.kind in ("prompt", "refusal") and not event.text:
        return Reply()
    if not journaled and _belongs_in_journal(event):
        try:
            journal.append(memory.project, event.session, [event.record()])
        except (CannotWrite, OSError) as error:
            if errors is None:
                raise
            errors["journal"] = error
    findings = run_handlers(HANDLERS[event.kind], context, errors)
    reply = policy.decide(findings, event, context.session, said)
    if event.kind == "started" and not journaled:
        if memory.index.is_behind or (errors and BRIEFING in errors):
            context.session.unbriefed.set(event.agent, checksum(reply.to_model))
        else:
            context.session.unbriefed.remove(event.agent)
    return reply


def keep_said(
    project: Project, event: Event, said: list[Finding], *, is_held: bool = False
) -> None:
    """Record what has reached an agent or a person. Whatever goes wrong, the reply stands."""
    if not said:
        return
    try:
        from terra_mem.engine.record import record_said

        record_said(project, event, said, is_held=is_held)
    except Exception as error:
        from terra_mem.store.log import log_fault

        log_fault(project.local, "recording a reply", error)


def brief_late(memory: Memory, event: Event, errors: Errors) -> Reply:
    """The briefing that a session's start could not give, unless it would say nothing new."""
    context = Context.of(memory, event, os.environ)
    given = context.session.unbriefed.get(event.agent)
    context.session.unbriefed.remove(event.agent)
    text = "\n".join(finding.line for finding in run_handlers([BRIEFING], context, errors))
    return Reply(to_model="" if checksum(text) == given else text)


def run_handlers(
    names: Iterable[str], context: Context, errors: Errors | None = None
) -> list[Finding]:
    findings = []
    for name in names:
        try:
            findings += load_handler(name)(context)
        except Exception as error:
            if errors is None:
                raise
            errors[name] = error
            if name in (GUARD, EDIT_GUARD):
                findings += check_built_in_rules(context.event, errors)
    return findings


def check_built_in_rules(event: Event, errors: Errors) -> list[Finding]:
    """The guard without the memory, which may be what is broken."""
    try:
        if event.kind == "editing":
            return check_changes(None, event)
        return check_command(None, event.text, event.cwd, by_agent=True)
    except Exception as error:
        errors["built-in rules"] = error
        return []


def load_handler(name: str) -> Handler:
    path, _, function = name.partition(":")
    module = __import__(f"terra_mem.{path}", fromlist=[function])  # importlib is one more import
    handler: Handler = getattr(module, function)
    return handler


def _note_start(context: Context) -> None:
    event = context.event
    resumed = event.kind == "started" and event.source != "compact" and not event.agent
    if resumed or not context.session.began:
        context.session.begin(event.at)


def _belongs_in_journal(event: Event) -> bool:
    """A command is kept once, when it has ended. Of a subagent only the acts are; no read is."""
    is_ahead = event.kind in ("proposed", "editing", "stopping")
    return event.kind in ACTS or not (is_ahead or event.agent or event.kind == "read")
