"""Look up the pitfall cards that a command or a failure calls to mind."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from terra_mem.failures.pitfall import Pitfall, load_pitfalls
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import PITFALL_TYPES, Card
from terra_mem.text.words import command_words

if TYPE_CHECKING:
    from terra_mem.commands.invocation import Invocation

MAX_COMMAND_CHARS = 20_000
_LAUNCH_WORDS = ("pnpm", "yarn", "bun", "run")  # a bad flag is bad under any launcher
_SCOPE_ORDER = {"team": 0, "global": 1, "local": 2}


def lookup_words(command: str) -> set[str]:
    """A command's words, and also `-p` for `-op` and `yaml` for `yaml.loader`."""
    words = set(command_words(command[:MAX_COMMAND_CHARS]))
    for word in [w for w in words if w[0] == "-" or "." in w or "@" in w]:
        if word[0] == "-" and len(word) <= 8 and word[1:].isalnum():
            words.update(f"-{letter}" for letter in word[1:])
        elif word[0] == "-" and word[2:3] in ("-", "+"):  # `--- FAIL`, `-v-1d`
            words.add("---" if word[1] == "-" else word[:2])
        words.update((word.partition(".")[0], word.partition("@")[0]))
    return words


def triggers_of(card: Card) -> list[str]:
    return card.texts("trigger") or ([] if card.text("signature") else card.texts("command"))


def pitfalls_for_words(memory: Memory, words: set[str]) -> list[Pitfall]:
    """Those with a trigger that these words could spell. No parser is needed to tell."""
    cards = _pitfall_cards(memory.index.by_key("trigger", *words))
    return load_pitfalls(memory, [card for card in cards if _has_trigger_in(card, words)])


def match_trigger(
    card: Card, calls: Sequence["Invocation"], among: Sequence[str] = ()
) -> tuple[str, "Invocation"] | None:
    """The trigger of this card that fires, and the command that it fires on."""
    from terra_mem.commands.errors.cause import signature_kind
    from terra_mem.commands.errors.triggers import match_trigger

    for trigger in among or triggers_of(card):
        if (
            call := match_trigger(trigger, signature_kind(card.text("signature")), calls)
        ) is not None:
            return trigger, call
    return None


def cards_by_signature(memory: Memory, signature: str, *, inactive: bool = False) -> list[Card]:
    """Cards of this signature, or of this family of them; reviewed cards first."""
    return _pitfall_cards(memory.index.by_key("signature", signature, inactive=inactive))


def cards_by_error_text(memory: Memory, output: str, calls: Sequence["Invocation"]) -> list[Card]:
    """Cards for errors that no pattern knows, found by the error's own words."""
    from terra_mem.commands.errors.error_text import (
        main_error_line,
        normalise_error,
        without_our_advice,
    )

    text = f" {normalise_error(without_our_advice(output))} "
    found = []
    for card in _pitfall_cards(memory.index.by_key("error", *set(text.split()))):
        error = normalise_error(main_error_line(card.text("error")))
        # A word or two, such as "build failed", is this error only after this command.
        telling = len(error.split()) > 2 or not triggers_of(card)
        if f" {error} " in text and (telling or match_trigger(card, calls)):
            found.append(card)
    return found


def has_trigger_or_fix(memory: Memory, words: set[str]) -> bool:
    """One query that rules out nearly every command."""
    return memory.index.has_key("trigger", "fix", values=words)


def has_error_text_cards(memory: Memory) -> bool:
    return memory.index.has_key("error")


def pitfalls_fixed_by(memory: Memory, command: str, words: set[str]) -> list[Pitfall]:
    """Those whose fix this command spells out."""
    cards = _pitfall_cards(memory.index.by_key("fix", *words))
    return load_pitfalls(memory, [card for card in cards if card.text("fix") in command])


def _has_trigger_in(card: Card, words: set[str]) -> bool:
    return any(_is_trigger_in(trigger, words) for trigger in triggers_of(card))


def _is_trigger_in(trigger: str, words: set[str]) -> bool:
    optional = _LAUNCH_WORDS if " -" in trigger else ("import",)
    return all(
        word in words or word in optional or word.startswith("python")
        for word in command_words(trigger)
    )


def _pitfall_cards(cards: list[Card]) -> list[Card]:
    found = [card for card in cards if card.type in PITFALL_TYPES]
    return sorted(found, key=lambda card: (_SCOPE_ORDER[card.scope], card.draft))
