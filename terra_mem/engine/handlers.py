"""What happens on each event. Hooks, shells, imports and the backtest all come through here."""

import os
from collections.abc import Callable, Iterable, Mapping

from terra_mem.context import Context
from terra_mem.engine import policy
from terra_mem.findings import Finding
from terra_mem.memory.memory import Memory
from terra_mem.store import journal
from terra_mem.store.events import Event, Reply

Handler = Callable[[Context], list[Finding]]

# Each is `module:function`, and is imported on first use: a hook has no time to load them all.
CHECKS = ("guard.check:check", "rules.preferences:check")
ADVICE = ("failures.warning:warn", "procedures.handlers:hint_for_command")
HANDLERS = {
    "started": ("engine.housekeeping:tidy_up", "engine.briefing:brief"),
    "prompt": ("procedures.handlers:hint_for_prompt", "rules.corrections:learn"),
    "refusal": ("rules.corrections:learn",),
    "proposed": (*CHECKS, *ADVICE),
    "finished": (
        "procedures.handlers:follow",
        "failures.learning:learn",
        "failures.learning:learn_from_exit_code",
    ),
    "compacted": (),
    "ended": (),
}


def handle_event(
    memory: Memory, event: Event, env: Mapping[str, str] = os.environ, *, journaled: bool = False
) -> Reply:
    """Learn from an event, and say what there is to say. Refresh the memory first.

    `journaled` is for an event that comes from the journal, and so is not added to it.
    """
    if event.kind not in HANDLERS:  # a later release may have written it
        return Reply()
    if event.kind in ("prompt", "refusal"):
        from terra_mem.text.human_text import extract_human_text

        event = event._replace(text="" if event.agent else extract_human_text(event.text))
    context = Context.of(memory, event, env)
    if not journaled:
        _note_start(context)
    if event.kind in ("prompt", "refusal") and not event.text:
        return Reply()
    if not journaled and _belongs_in_journal(event):
        journal.append(memory.project, event.session, [event.record()])
    return policy.decide(run_handlers(HANDLERS[event.kind], context), event, context.session)


def run_handlers(names: Iterable[str], context: Context) -> list[Finding]:
    return [finding for name in names for finding in load_handler(name)(context)]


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
    """A command is kept once, when it has ended. Of a subagent nothing else is kept."""
    return event.kind == "finished" or (event.kind != "proposed" and not event.agent)
