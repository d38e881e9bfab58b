"""Learn from one finished command: its failure, its set-up steps, or the failure that it ends."""

import os
from typing import NamedTuple

from terra_mem.commands.errors.cause import (
    Cause,
    is_missing_source,
    signature_family,
    signature_subject,
)
from terra_mem.commands.errors.describe import generic_cause
from terra_mem.commands.errors.diagnose import INTERRUPTED, find_causes
from terra_mem.commands.errors.error_text import (
    main_error_line,
    normalise_error,
    without_our_advice,
)
from terra_mem.commands.errors.outcome import has_failed, has_succeeded
from terra_mem.commands.invocation import source_text
from terra_mem.commands.purpose import is_read_only
from terra_mem.context import Context
from terra_mem.failures import lookup, remedies, unexplained
from terra_mem.failures.advice import (
    MAX_LINES,
    failure_line,
    with_age,
)
from terra_mem.failures.drafts import add_triggers, draft_pitfall
from terra_mem.failures.fix_tracker import FixTracker
from terra_mem.failures.lessons.lesson import own_commands
from terra_mem.failures.pitfall import load_pitfalls
from terra_mem.failures.pitfall_matcher import PitfallMatcher, match_card
from terra_mem.failures.same_cause import cards_for_signature, cards_with_lesson
from terra_mem.failures.side_effects import record_side_effects, side_effects_of
from terra_mem.findings import Finding, advice
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card
from terra_mem.store.events import AT_PROMPT, LATE
from terra_mem.store.project import checksum
from terra_mem.store.session_state import OpenFailure, SessionState
from terra_mem.text.redaction import redact

MAX_GUESSES = 2


class MatchedCard(NamedTuple):
    card: Card
    part: str  # the command that failed, out of its line
    related: bool = False  # the same error, but from another program


def learn_from_command(context: Context, causes: list[Cause]) -> list[Finding]:
    """Record what a command shows, and return advice from the cards that knew of its failure."""
    event, session, command_key = context.event, context.session, checksum(context.event.text)
    if causes:  # read again without secrets, since a cause holds pieces cut from the text
        event = event._replace(text=redact(event.text), output=redact(event.output))
        context = Context.of(context.memory, event, context.env)._replace(live=context.live)
        causes = find_causes(context.command, event.exit_code, event.output)
    record_side_effects(session, side_effects_of(event, context.command, causes))
    matched, failing = _match_or_draft(context, causes)
    still_open = {key: value for key, value in session.open_failures.items() if key not in failing}
    in_order = event.source != LATE  # a background command may have begun before the failure
    if still_open and in_order:
        _track_open_failures(context, still_open)
    if session.unexplained_failures and in_order:
        unexplained.follow_failures(context)
    failed = None if failing else unexplained.failed_call(context)
    if failed:
        unexplained.note_failure(context, failed)
    if event.source == AT_PROMPT and event.exit_code and not event.output:
        return _guesses(context)
    if event.exit_code == 0 and not causes and not failing:
        _credit_success(context, set(still_open))
    if causes or failing:
        ask = remedies.ask_about_cards(context, [m.card for m in matched if not m.related])
    else:
        ask = remedies.ask_about_unexplained(context, failed) if failed else []
    return _advice(context, matched[:MAX_LINES], command_key) + ask


def _advice(context: Context, matched: list[MatchedCard], command_key: str) -> list[Finding]:
    findings, advised = [], context.session.advised
    for card, part, related in matched:
        [pitfall] = load_pitfalls(context.memory, [card])
        key = pitfall.advice_key(context.event.agent)
        if advised.get(key) in (True, command_key):
            advised.set(key, True)
        else:
            advised.remove(key)  # a warning before some other command was not about this failure
            calls = [call for call in context.command.calls if source_text(call) == part]
            lead = "Another command met the same error" if related else "Known failure"
            line = failure_line(pitfall, context.command.text, calls, lead)
            if line := with_age(context, card, line):
                findings.append(advice(line, (advised, key, True), "failure"))
    return findings


def _guesses(context: Context) -> list[Finding]:
    """What is known of a command whose output was not seen. It is told, but not counted."""
    memory, text, matcher = context.memory, context.event.text, PitfallMatcher(context)
    known = [p for p in lookup.pitfalls_for_command(memory, text) if matcher.match_trigger(p.card)]
    # Some causes foretell nothing and have no trigger, yet this very command met them.
    cards = memory.index.pitfalls_of(text, limit=MAX_LINES, inactive=False)
    known += load_pitfalls(memory, [card for card in cards if all(p.card != card for p in known)])
    known.sort(key=lambda pitfall: (pitfall.fix_broken, not pitfall.fix, -pitfall.seen.last_at))
    calls = own_commands(context.command)[-1:]
    lead = "This may be a known failure"
    lines = (
        with_age(context, p.card, failure_line(p, text, calls, lead)) for p in known[:MAX_GUESSES]
    )
    return [advice(line, topic="failure") for line in lines if line]


def _match_or_draft(context: Context, causes: list[Cause]) -> tuple[list[MatchedCard], set[str]]:
    """The cards to speak of, and the ids of all whose failure this is, new drafts included."""
    memory, session, event = context.memory, context.session, context.event
    matched, failing = [], {}
    for card, part in _match_by_error_text(context):
        matched.append(MatchedCard(card, part))
        failing[card.id] = card, part
    for found in causes:
        cause = _without_scratch_triggers(session, found)
        cards = _cards_for_cause(memory, cause) or cards_with_lesson(context, cause)
        # Further messages mostly echo the first, but each missing program is its own lesson.
        is_lesson = not matched and cause.signature == causes[0].signature
        if active := next((card for card in cards if card.state == "active"), None):
            if not set(cause.triggers) <= set(active.texts("trigger")):
                active = add_triggers(memory, active, cause)
            matched += [] if active.id in failing else [MatchedCard(active, cause.part)]
            failing[active.id] = active, cause.part
        elif is_missing_source(cause.signature) or _is_scripts_own_fault(cause, found):
            continue  # a card is made only if it turns out to have a fix
        elif not cards and (is_lesson or cause.kind == "program"):
            relatives = lookup.cards_by_signature(memory, signature_family(cause.signature))
            if new := draft_pitfall(memory, cause, event):
                failing[new.id] = new, cause.part
                if relatives and len(signature_subject(cause.signature)) > 2:
                    matched.append(MatchedCard(relatives[0], cause.part, related=True))
    for card, part in failing.values():
        [pitfall] = load_pitfalls(memory, [card])
        FixTracker(context).record_failure(pitfall, part)
    return matched, set(failing)


def _cards_for_cause(memory: Memory, cause: Cause) -> list[Card]:
    """Disabled cards too, or the next failure would bring back what a person switched off."""
    cards = lookup.cards_by_signature(memory, signature_family(cause.signature), inactive=True)
    exact = cards_for_signature(memory, cause.signature, inactive=True)
    if cause.kind == "flag" and cause.triggers:  # earlier releases blamed an interpreter's script
        exact = exact or [card for card in cards if card.texts("trigger") == [*cause.triggers]]
    program = cause.signature.partition(" in ")[2].partition(" ")[0]
    by_hand = [card for card in cards if not card.text("signature")]
    return exact or [c for c in by_hand if program in (" ".join(lookup.triggers_of(c)) or program)]


def _match_by_error_text(context: Context) -> list[tuple[Card, str]]:
    """Cards for errors that no pattern knows, found by the error's own words."""
    memory, event = context.memory, context.event
    if (
        not event.output
        or event.exit_code in INTERRUPTED
        or not lookup.has_error_text_cards(memory)
    ):
        return []
    text = f" {normalise_error(without_our_advice(event.output))} "
    cards = []
    for card in lookup.cards_by_error_words(memory, text):
        calls, error = context.command.calls, normalise_error(main_error_line(card.text("error")))
        # A word or two, such as "build failed", is this error only after this command.
        telling = len(error.split()) > 2 or not lookup.triggers_of(card)
        quoted = all(map(is_read_only, calls))  # `cat old.log` only shows the error
        if f" {error} " in text and ((telling and not quoted) or match_card(card, calls)):
            cards.append(card)
    if not cards or not has_failed(context.command, event.exit_code, event.output):
        return []
    return [(card, generic_cause(context.command, event.output).part) for card in cards]


def _track_open_failures(context: Context, failures: dict[str, OpenFailure]) -> None:
    memory, event, tracker = context.memory, context.event, FixTracker(context)
    worked = has_succeeded(context.command, event.exit_code, event.output)
    for card_id, failure in failures.items():
        if card := memory.index.get(card_id):
            [pitfall] = load_pitfalls(memory, [card])
            tracker.follow(pitfall, failure, worked)
        else:
            context.session.open_failures.remove(card_id)


def _credit_success(context: Context, followed: set[str]) -> None:
    """Quiet the pitfalls that a success disproves, and confirm the fixes that it used."""
    event = context.event
    warned, fixed = lookup.pitfalls_for_success(context.memory, event.text)
    if not (warned or fixed) or not has_succeeded(context.command, event.exit_code, event.output):
        return
    tracker = FixTracker(context)
    for pitfall in fixed:
        tracker.record_fix_run(pitfall)
    for pitfall in warned:
        if pitfall.card.id not in followed and (hit := tracker.matcher.match_trigger(pitfall.card)):
            tracker.record_success(pitfall, *hit)


def _is_scripts_own_fault(cause: Cause, found: Cause) -> bool:
    """Whether a script that the session wrote has set itself up wrongly, in a way of its own."""
    is_scratch = found.triggers and not cause.triggers
    is_known = cause.hint or cause.subject.isupper()  # or a variable, which the next one lacks too
    return bool(is_scratch) and cause.kind == "setup" and not is_known


def _without_scratch_triggers(session: SessionState, cause: Cause) -> Cause:
    """A script that the session wrote will say something else the next time that it is run."""

    def is_scratch(trigger: str) -> bool:
        return any(
            word.startswith("/tmp/") or os.path.basename(word) in session.scripts_written
            for word in trigger.split()
        )

    if cause.kind not in ("module", "setup", "network", "script"):
        return cause
    return cause._replace(triggers=tuple(t for t in cause.triggers if not is_scratch(t)))
