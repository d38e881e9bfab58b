"""Find the cards of one cause, also those whose signature an earlier version made.

Version 0.2.0 took some options' values for subcommands, and looked through fewer layers. So
`flag/--x in npm web` is the cause that is now `flag/--x in npm install`.
"""

from terra_mem.commands.arguments import old_subcommand_words, subcommand_words
from terra_mem.commands.errors.cause import (
    Cause,
    signature_family,
    signature_kind,
    signature_subject,
)
from terra_mem.commands.errors.describe import PROGRAM_SCOPED_KINDS, blamed_words
from terra_mem.commands.errors.signatures import mask_numbers
from terra_mem.commands.layers import innermost_tool, wrapper_layers
from terra_mem.commands.parse import parse
from terra_mem.context import Context
from terra_mem.failures import lookup
from terra_mem.failures.lessons.lesson import SHARED_CHANGES, is_shared, last_command, lesson_of
from terra_mem.failures.lessons.open_triggers import words_at_fault
from terra_mem.failures.pitfall import load_pitfalls
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card

MAX_CARDS = 300  # of the newest, that are looked through for a lesson


def cards_for_signature(memory: Memory, signature: str, *, inactive: bool = False) -> list[Card]:
    """The cards with this signature or, failing that, those that would be given it today."""
    family = lookup.cards_by_signature(memory, signature_family(signature), inactive=inactive)
    exact = [card for card in family if card.text("signature") == signature]
    return exact or [card for card in family if signature in _signatures_today(card)]


def cards_with_lesson(context: Context, cause: Cause) -> list[Card]:
    """The card of another program or subcommand whose lesson fixes this cause as well."""
    memory, call = context.memory, last_command(cause.part)
    cards = lookup.cards_by_signature(memory, signature_family(cause.signature))
    if cause.kind == "script":
        cards += [card for card in cards_with_change(memory, ["program"]) if card not in cards]
    if cause.kind in SHARED_CHANGES:
        cards = cards_with_change(memory, SHARED_CHANGES[cause.kind])
    pitfalls = load_pitfalls(memory, cards)
    changes = [lesson_of(pitfall).changes for pitfall in pitfalls]
    for pitfall in pitfalls:
        lesson = lesson_of(pitfall)
        if pitfall.fix_broken or not lesson.applies_to(call, cause.part):
            continue
        if is_shared(pitfall) and signature_kind(pitfall.card.text("signature")) == cause.kind:
            dropped = cause.kind == "subcommand" and cause.subject in call.words[1:]
            named = cause.subject == call.typed and call.typed in (
                *lookup.programs_of(pitfall.card),
                *words_at_fault(pitfall.card, cause.part, memory.project.root),
            )
            if dropped or named:
                return [pitfall.card]
        elif lesson.failed.program == call.program and {*lesson.kinds} <= {"variable", "folder"}:
            return [pitfall.card]
        elif lesson.kinds == ["program"] and changes.count(lesson.changes) > 1:
            return [pitfall.card]  # one task that lives in another runner says little, but two do
    return []


def cards_with_change(memory: Memory, kinds: list[str]) -> list[Card]:
    fixed = memory.index.cards(
        CardFilter(type="error_resolution"), order="last_added", limit=MAX_CARDS
    )
    return [card for card in fixed if card.texts("change") == kinds]


def was_rejected(memory: Memory, cause: Cause) -> bool:
    """Whether a person dropped a draft of this cause. Only its signature is left to go by."""
    signatures = [cause.signature]
    for call in map(innermost_tool, parse(cause.part).invocations):
        new, old = (" ".join(read(call)) for read in (subcommand_words, old_subcommand_words))
        if cause.signature.endswith(f" in {new}"):
            signatures.append(cause.signature.removesuffix(new) + old)
    return memory.index.was_rejected(*signatures)


def _signatures_today(card: Card) -> set[str]:
    """What a card's command could be signed now; nothing if its own signature still stands."""
    stored = card.text("signature")
    family, _, scope = stored.partition(" in ")
    kind, subject = signature_kind(stored), signature_subject(stored)
    if not scope or kind == "shell":
        return set()
    found = set()
    for call in parse(card.text("command")).invocations:
        for layer in (*wrapper_layers(call), call):
            words = blamed_words(kind, subject, layer)
            if kind in PROGRAM_SCOPED_KINDS:  # a variant may follow: `in node socket`
                words = (words[0], *scope.split()[1:])
            found.add(f"{family} in {mask_numbers(' '.join(words))}")
    return set() if stored in found else found
