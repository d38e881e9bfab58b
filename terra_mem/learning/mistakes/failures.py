"""Learn from one finished command: its failure, its set-up steps, or the failure that it ends."""

import os
import re
from typing import NamedTuple

from terra_mem.learning.events import Event
from terra_mem.learning.mistakes import known
from terra_mem.learning.mistakes.doings import doings_of, note
from terra_mem.learning.mistakes.standing import standings
from terra_mem.matching.causes.cause import Cause, family, subject_of
from terra_mem.matching.causes.diagnose import causes_of
from terra_mem.recall.memory import Memory
from terra_mem.store.cards import Card
from terra_mem.store.files import Json
from terra_mem.store.marks import Marks

_SUGGESTION = r"(?im)(?:`|\b(?:run|try):? ['\"]?|^\t)([a-z][\w .-]{3,40})"


class Recalled(NamedTuple):
    card: Card
    related: bool = False  # the same error, but from another program


def learn_from(memory: Memory, marks: Marks, event: Event) -> list[Recalled]:
    """Returns the cards that already knew of this failure."""
    causes = causes_of(event.text, event.exit_code, event.output)
    if causes:  # read again without secrets, since a cause holds pieces cut from the text
        from terra_mem.matching.redaction import redact

        event = event._replace(text=redact(event.text), output=redact(event.output))
        causes = causes_of(event.text, event.exit_code, event.output)
    words = known.words_of(event.text)
    note(marks, doings_of(event, words, causes))
    recalled, failing = _meet(memory, marks, event, causes)
    watched = {card_id: w for card_id, w in marks.all("open").items() if card_id not in failing}
    if watched:
        _follow(memory, marks, event, watched)
    if event.exit_code == 0 and not causes and not failing:
        _credit_success(memory, marks, event, words, set(watched))
    return recalled


def _meet(
    memory: Memory, marks: Marks, event: Event, causes: list[Cause]
) -> tuple[list[Recalled], set[str]]:
    """The cards to speak of, and the ids of all whose failure this is, new drafts included."""
    recalled, failing = [], {}
    for card, part in _by_words(memory, event):
        recalled.append(Recalled(card))
        failing[card.id] = card, part
    for cause in causes:
        cause = _without_scratch_triggers(marks, cause)
        cards = _knowing(memory, cause)
        # Further messages mostly echo the first, but each missing program is its own lesson.
        is_lesson = not recalled and cause.signature == causes[0].signature
        if active := next((card for card in cards if card.state == "active"), None):
            from terra_mem.learning.mistakes.drafts import widen

            if not set(cause.triggers) <= set(active.texts("trigger")):
                widen(memory, active, cause)
            recalled += [] if active.id in failing else [Recalled(active)]
            failing[active.id] = active, cause.part
        elif not cards and (is_lesson or cause.kind == "program"):
            from terra_mem.learning.mistakes.drafts import draft

            relatives = known.with_signature(memory, family(cause.signature))
            if new := draft(memory, cause, event):
                failing[new.id] = new, cause.part
                if relatives and len(subject_of(cause.signature)) > 2:
                    recalled.append(Recalled(relatives[0], related=True))
    for card, part in failing.values():
        _record(memory, marks, event, card, part)
    return recalled, set(failing)


def _knowing(memory: Memory, cause: Cause) -> list[Card]:
    """Disabled cards too, or the next failure would bring back what a person switched off."""
    cards = known.with_signature(memory, family(cause.signature), inactive=True)
    exact = [card for card in cards if card.text("signature") == cause.signature]
    if cause.kind == "flag" and cause.triggers:  # earlier releases blamed an interpreter's script
        exact = exact or [card for card in cards if card.texts("trigger") == [*cause.triggers]]
    program = cause.signature.partition(" in ")[2].partition(" ")[0]
    by_hand = [card for card in cards if not card.text("signature")]
    return exact or [c for c in by_hand if program in (" ".join(known.triggers_of(c)) or program)]


def _by_words(memory: Memory, event: Event) -> list[tuple[Card, str]]:
    if not event.output or not known.has_worded_errors(memory):
        return []
    from terra_mem.matching.causes.diagnose import INTERRUPTED, unexplained
    from terra_mem.matching.causes.outcome import failed
    from terra_mem.matching.causes.roles import only_looks
    from terra_mem.shell.parse import parse

    if event.exit_code in INTERRUPTED:
        return []
    calls = parse(event.text).invocations
    cards = known.with_error_in(memory, event.output, calls)
    if cards and not failed(event.text, event.exit_code, event.output):
        return []
    if all(map(only_looks, calls)):  # `cat old.log` only shows the error
        cards = [card for card in cards if known.firing(card, calls)]
    return [(card, unexplained(event.text, event.output).part) for card in cards]


def _record(memory: Memory, marks: Marks, event: Event, card: Card, part: str) -> None:
    from terra_mem.learning.mistakes.attempts import Attempts
    from terra_mem.matching.causes.sightings import bounded
    from terra_mem.matching.redaction import redact

    suggested = re.findall(_SUGGESTION, bounded(redact(event.output)))
    [standing] = standings(memory, [card])
    Attempts(memory, marks, event).failed(standing, part, "\n".join(suggested[:8]))


def _follow(memory: Memory, marks: Marks, event: Event, watched: dict[str, Json]) -> None:
    from terra_mem.learning.mistakes.attempts import Attempts
    from terra_mem.matching.causes.outcome import succeeded

    attempts = Attempts(memory, marks, event)
    worked = succeeded(event.text, event.exit_code, event.output)
    for card_id, watch in watched.items():
        if card := memory.index.get(card_id):
            attempts.follow(standings(memory, [card])[0], watch, worked)
        else:
            marks.put("open", card_id, None)


def _credit_success(
    memory: Memory, marks: Marks, event: Event, words: set[str], followed: set[str]
) -> None:
    """A success quiets the pitfalls that it disproves, and confirms the fixes that it used."""
    if not known.has_key_among(memory, words):
        return
    warned = [s for s in known.mentioned(memory, words) if not s.quiet]
    fixed = known.fixed_by(memory, event.text, words)
    if not warned and not fixed:
        return
    from terra_mem.learning.mistakes.attempts import Attempts
    from terra_mem.matching.causes.outcome import succeeded

    if succeeded(event.text, event.exit_code, event.output):
        attempts = Attempts(memory, marks, event)
        for standing in fixed:
            attempts.ran_fix(standing)
        for standing in warned:
            if standing.card.id not in followed and (
                hit := attempts.situation.firing(standing.card)
            ):
                attempts.got_through(standing, hit[1])


def _without_scratch_triggers(marks: Marks, cause: Cause) -> Cause:
    """A script that the session wrote will say something else the next time that it is run."""

    def is_scratch(trigger: str) -> bool:
        return any(
            word.startswith("/tmp/") or marks.get("wrote", os.path.basename(word))
            for word in trigger.split()
        )

    if cause.kind not in ("module", "setup", "network", "script"):
        return cause
    return cause._replace(triggers=tuple(t for t in cause.triggers if not is_scratch(t)))
