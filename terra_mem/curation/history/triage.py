"""Pass over the imported events that the handlers would learn nothing from."""

from terra_mem.commands.command import Command
from terra_mem.commands.errors.diagnose import find_causes
from terra_mem.commands.errors.outcome import is_ordinary_failure
from terra_mem.context import Context
from terra_mem.curation.history.excerpts import is_view_only
from terra_mem.failures.learning import bears_on_a_pitfall, may_have_failed
from terra_mem.failures.side_effects import SideEffects, side_effects_of
from terra_mem.procedures.handlers import procedures_affected
from terra_mem.rules.corrections import rules_in_event
from terra_mem.store.events import Event


def assess_event(event: Event) -> tuple[bool, SideEffects]:
    """Whether an event holds a rule or a failure, or else its side effects, memory aside."""
    nothing = SideEffects([], [])
    if event.kind in ("prompt", "refusal"):
        return bool(rules_in_event(event)), nothing
    if event.kind == "tool_failed":
        return True, nothing
    if event.kind != "finished" or event.status or is_view_only(event):
        return False, nothing
    command = Command(event.text, event.cwd)
    if find_causes(command, event.exit_code, event.output):
        return True, nothing
    if may_have_failed(event) and not is_ordinary_failure(command, event.exit_code, event.output):
        return True, nothing
    return False, side_effects_of(event, command, [])


def bears_on_memory(context: Context) -> bool:
    """Whether a handler would take up an event that holds no rule and no failure."""
    if context.event.kind == "edited":
        return bool(context.session.failed_at_step or context.session.unexplained_failures)
    if context.event.kind != "finished" or context.event.status:
        return False
    return bears_on_a_pitfall(context) or bool(procedures_affected(context))
