"""The handlers for a finished command. Most commands teach nothing, and get no further."""

from terra_mem.commands.errors.diagnose import find_causes
from terra_mem.commands.errors.error_text import normalise_error, without_our_advice
from terra_mem.commands.errors.hidden_exit_codes import may_hide_exit_code
from terra_mem.context import Context
from terra_mem.failures import lookup
from terra_mem.failures.side_effects import record_side_effects, side_effects_of
from terra_mem.findings import Finding
from terra_mem.store.events import AT_PROMPT


def learn(context: Context) -> list[Finding]:
    """Learn from a command, and say what is known of its failure."""
    event = context.event
    if event.status:  # interrupted, or still running
        return []
    causes = find_causes(context.command, event.exit_code, event.output)
    if not causes and not bears_on_a_pitfall(context):
        record_side_effects(context.session, side_effects_of(event, context.command, []))
        return []
    from terra_mem.failures.recording import learn_from_command

    return learn_from_command(context, causes)


def learn_from_exit_code(context: Context) -> list[Finding]:
    """The same for a failure at a prompt, whose output nobody showed us, and for its fix."""
    event = context.event
    failed_unseen = event.source == AT_PROMPT and event.exit_code and not event.output
    may_be_fix = event.exit_code == 0 and not event.status and context.session.unseen_failures
    if not (failed_unseen or may_be_fix):
        return []
    from terra_mem.failures import unseen_output

    if failed_unseen:
        return unseen_output.note_failure(context)
    unseen_output.track_fix(context)
    return []


def bears_on_a_pitfall(context: Context) -> bool:
    """Whether a command that shows no known cause may still fix, disprove or meet a pitfall."""
    memory, event = context.memory, context.event
    if context.session.open_failures:
        return True
    if event.exit_code == 0 and any(lookup.pitfalls_for_success(memory, event.text)):
        return True
    may_have_failed = event.exit_code != 0 or may_hide_exit_code(event.text)
    if not (may_have_failed and event.output and lookup.has_error_text_cards(memory)):
        return False
    output = normalise_error(without_our_advice(event.output))
    return bool(lookup.cards_by_error_words(memory, output))
