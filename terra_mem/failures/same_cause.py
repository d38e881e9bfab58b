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
from terra_mem.failures import lookup
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card


def cards_for_signature(memory: Memory, signature: str, *, inactive: bool = False) -> list[Card]:
    """The cards with this signature or, failing that, those that would be given it today."""
    family = lookup.cards_by_signature(memory, signature_family(signature), inactive=inactive)
    exact = [card for card in family if card.text("signature") == signature]
    return exact or [card for card in family if signature in _signatures_today(card)]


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
