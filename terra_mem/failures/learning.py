"""The handlers for what has happened. Most commands teach nothing, and get no further."""

from terra_mem.commands.errors.diagnose import INTERRUPTED, find_causes
from terra_mem.commands.errors.error_text import normalise_error, without_our_advice
from terra_mem.commands.errors.hidden_exit_codes import may_hide_exit_code
from terra_mem.commands.errors.messages import clip_output
from terra_mem.commands.errors.test_failures import has_failure_signs
from terra_mem.context import Context
from terra_mem.failures import lookup
from terra_mem.failures.side_effects import record_side_effects, side_effects_of
from terra_mem.findings import Finding
from terra_mem.store.events import AT_PROMPT, Event


def learn(context: Context) -> list[Finding]:
    """Learn from a finished command, and say what is known of its failure."""
    event = context.event
    if event.status:  # interrupted, or still running
        return []
    causes = find_causes(context.command, event.exit_code, event.output)
    if not (causes or may_have_failed(event) or bears_on_a_pitfall(context)):
        record_side_effects(context.session, side_effects_of(event, context.command, []))
        return []
    from terra_mem.failures.recording import learn_from_command

    return learn_from_command(context, causes)


def may_have_failed(event: Event) -> bool:
    """Whether a command shows any sign of failure, known or not."""
    if event.exit_code:
        return event.exit_code not in INTERRUPTED and bool(
            event.output or event.source == AT_PROMPT
        )
    hidden = event.exit_code is None or may_hide_exit_code(event.text)
    return hidden and bool(event.output) and has_failure_signs(clip_output(event.output))


def bears_on_a_pitfall(context: Context) -> bool:
    """Whether a command that shows no known cause may still fix, disprove or meet a pitfall."""
    memory, event, session = context.memory, context.event, context.session
    if session.open_failures or session.unexplained_failures:
        return True
    if event.exit_code == 0 and any(lookup.pitfalls_for_success(memory, event.text)):
        return True
    in_doubt = event.exit_code != 0 or may_hide_exit_code(event.text)
    if not (in_doubt and event.output and lookup.has_error_text_cards(memory)):
        return False
    output = normalise_error(without_our_advice(event.output))
    return bool(lookup.cards_by_error_words(memory, output))
