"""Learn from one finished command: its failure, its set-up steps, or the failure that it ends."""

import os
import re
from typing import NamedTuple

from terra_mem.commands.errors.cause import Cause, signature_family, signature_subject
from terra_mem.commands.errors.diagnose import find_causes
from terra_mem.failures import lookup
from terra_mem.failures.pitfall import load_pitfalls
from terra_mem.failures.side_effects import record_side_effects, side_effects_of
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card
from terra_mem.store.events import Event
from terra_mem.store.files import Json
from terra_mem.store.session_state import SessionState

_SUGGESTION = r"(?im)(?:`|\b(?:run|try):? ['\"]?|^\t)([a-z][\w .-]{3,40})"


class MatchedCard(NamedTuple):
    card: Card
    related: bool = False  # the same error, but from another program


def learn_from_command(memory: Memory, marks: SessionState, event: Event) -> list[MatchedCard]:
    """Returns the cards that already knew of this failure."""
    causes = find_causes(event.text, event.exit_code, event.output)
    if causes:  # read again without secrets, since a cause holds pieces cut from the text
        from terra_mem.text.redaction import redact

        event = event._replace(text=redact(event.text), output=redact(event.output))
        causes = find_causes(event.text, event.exit_code, event.output)
    words = lookup.lookup_words(event.text)
    record_side_effects(marks, side_effects_of(event, words, causes))
    recalled, failing = _match_or_draft(memory, marks, event, causes)
    watched = {card_id: w for card_id, w in marks.all("open").items() if card_id not in failing}
    if watched:
        _track_open_failures(memory, marks, event, watched)
    if event.exit_code == 0 and not causes and not failing:
        _credit_success(memory, marks, event, words, set(watched))
    return recalled


def _match_or_draft(
    memory: Memory, marks: SessionState, event: Event, causes: list[Cause]
) -> tuple[list[MatchedCard], set[str]]:
    """The cards to speak of, and the ids of all whose failure this is, new drafts included."""
    recalled, failing = [], {}
    for card, part in _match_by_error_text(memory, event):
        recalled.append(MatchedCard(card))
        failing[card.id] = card, part
    for cause in causes:
        cause = _without_scratch_triggers(marks, cause)
        cards = _cards_for_cause(memory, cause)
        # Further messages mostly echo the first, but each missing program is its own lesson.
        is_lesson = not recalled and cause.signature == causes[0].signature
        if active := next((card for card in cards if card.state == "active"), None):
            from terra_mem.failures.drafts import add_triggers

            if not set(cause.triggers) <= set(active.texts("trigger")):
                add_triggers(memory, active, cause)
            recalled += [] if active.id in failing else [MatchedCard(active)]
            failing[active.id] = active, cause.part
        elif not cards and (is_lesson or cause.kind == "program"):
            from terra_mem.failures.drafts import draft_pitfall

            relatives = lookup.cards_by_signature(memory, signature_family(cause.signature))
            if new := draft_pitfall(memory, cause, event):
                failing[new.id] = new, cause.part
                if relatives and len(signature_subject(cause.signature)) > 2:
                    recalled.append(MatchedCard(relatives[0], related=True))
    for card, part in failing.values():
        _record_failure(memory, marks, event, card, part)
    return recalled, set(failing)


def _cards_for_cause(memory: Memory, cause: Cause) -> list[Card]:
    """Disabled cards too, or the next failure would bring back what a person switched off."""
    cards = lookup.cards_by_signature(memory, signature_family(cause.signature), inactive=True)
    exact = [card for card in cards if card.text("signature") == cause.signature]
    if cause.kind == "flag" and cause.triggers:  # earlier releases blamed an interpreter's script
        exact = exact or [card for card in cards if card.texts("trigger") == [*cause.triggers]]
    program = cause.signature.partition(" in ")[2].partition(" ")[0]
    by_hand = [card for card in cards if not card.text("signature")]
    return exact or [c for c in by_hand if program in (" ".join(lookup.triggers_of(c)) or program)]


def _match_by_error_text(memory: Memory, event: Event) -> list[tuple[Card, str]]:
    if not event.output or not lookup.has_error_text_cards(memory):
        return []
    from terra_mem.commands.errors.diagnose import INTERRUPTED, generic_cause
    from terra_mem.commands.errors.outcome import has_failed
    from terra_mem.commands.parse import parse
    from terra_mem.commands.purpose import is_read_only

    if event.exit_code in INTERRUPTED:
        return []
    calls = parse(event.text).invocations
    cards = lookup.cards_by_error_text(memory, event.output, calls)
    if cards and not has_failed(event.text, event.exit_code, event.output):
        return []
    if all(map(is_read_only, calls)):  # `cat old.log` only shows the error
        cards = [card for card in cards if lookup.match_trigger(card, calls)]
    return [(card, generic_cause(event.text, event.output).part) for card in cards]


def _record_failure(
    memory: Memory, marks: SessionState, event: Event, card: Card, part: str
) -> None:
    from terra_mem.commands.errors.messages import clip_output
    from terra_mem.failures.fix_tracker import FixTracker
    from terra_mem.text.redaction import redact

    suggested = re.findall(_SUGGESTION, clip_output(redact(event.output)))
    [pitfall] = load_pitfalls(memory, [card])
    FixTracker(memory, marks, event).failed(pitfall, part, "\n".join(suggested[:8]))


def _track_open_failures(
    memory: Memory, marks: SessionState, event: Event, watched: dict[str, Json]
) -> None:
    from terra_mem.commands.errors.outcome import has_succeeded
    from terra_mem.failures.fix_tracker import FixTracker

    tracker = FixTracker(memory, marks, event)
    worked = has_succeeded(event.text, event.exit_code, event.output)
    for card_id, watch in watched.items():
        if card := memory.index.get(card_id):
            tracker.follow(load_pitfalls(memory, [card])[0], watch, worked)
        else:
            marks.put("open", card_id, None)


def _credit_success(
    memory: Memory, marks: SessionState, event: Event, words: set[str], followed: set[str]
) -> None:
    """A success quiets the pitfalls that it disproves, and confirms the fixes that it used."""
    if not lookup.has_trigger_or_fix(memory, words):
        return
    warned = [s for s in lookup.pitfalls_for_words(memory, words) if not s.quiet]
    fixed = lookup.pitfalls_fixed_by(memory, event.text, words)
    if not warned and not fixed:
        return
    from terra_mem.commands.errors.outcome import has_succeeded
    from terra_mem.failures.fix_tracker import FixTracker

    if has_succeeded(event.text, event.exit_code, event.output):
        tracker = FixTracker(memory, marks, event)
        for pitfall in fixed:
            tracker.record_fix_run(pitfall)
        for pitfall in warned:
            if pitfall.card.id not in followed and (
                hit := tracker.matcher.match_trigger(pitfall.card)
            ):
                tracker.record_success(pitfall, hit[1])


def _without_scratch_triggers(marks: SessionState, cause: Cause) -> Cause:
    """A script that the session wrote will say something else the next time that it is run."""

    def is_scratch(trigger: str) -> bool:
        return any(
            word.startswith("/tmp/") or marks.get("wrote", os.path.basename(word))
            for word in trigger.split()
        )

    if cause.kind not in ("module", "setup", "network", "script"):
        return cause
    return cause._replace(triggers=tuple(t for t in cause.triggers if not is_scratch(t)))
