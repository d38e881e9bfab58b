"""Look up the pitfall cards that a command or a failure calls to mind."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from terra_mem.learning.mistakes.standing import Standing, standings
from terra_mem.matching.words import command_words
from terra_mem.recall.memory import Memory
from terra_mem.store.cards import PITFALL_TYPES, Card

if TYPE_CHECKING:
    from terra_mem.shell.invocation import Invocation

MAX_COMMAND_CHARS = 20_000
_LAUNCH_WORDS = ("pnpm", "yarn", "bun", "run")  # a bad flag is bad under any launcher
_SCOPE_ORDER = {"team": 0, "global": 1, "local": 2}


def words_of(command: str) -> set[str]:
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


def mentioned(memory: Memory, words: set[str]) -> list[Standing]:
    """Those with a trigger that these words could spell. No parser is needed to tell."""
    cards = _pitfalls(memory.index.by_key("trigger", *words))
    return standings(memory, [card for card in cards if _is_spelled(card, words)])


def firing(
    card: Card, calls: Sequence["Invocation"], among: Sequence[str] = ()
) -> tuple[str, "Invocation"] | None:
    """The trigger of this card that fires, and the command that it fires on."""
    from terra_mem.matching.causes.cause import kind_of
    from terra_mem.matching.causes.triggers import fired

    for trigger in among or triggers_of(card):
        if (call := fired(trigger, kind_of(card.text("signature")), calls)) is not None:
            return trigger, call
    return None


def with_signature(memory: Memory, signature: str, *, inactive: bool = False) -> list[Card]:
    """Cards of this signature, or of this family of them; reviewed cards first."""
    return _pitfalls(memory.index.by_key("signature", signature, inactive=inactive))


def with_error_in(memory: Memory, output: str, calls: Sequence["Invocation"]) -> list[Card]:
    """Cards for errors that no pattern knows, found by the error's own words."""
    from terra_mem.matching.causes.wording import levelled, own_lines, telling_line

    text = f" {levelled(own_lines(output))} "
    found = []
    for card in _pitfalls(memory.index.by_key("error", *set(text.split()))):
        error = levelled(telling_line(card.text("error")))
        # A word or two, such as "build failed", is this error only after this command.
        telling = len(error.split()) > 2 or not triggers_of(card)
        if f" {error} " in text and (telling or firing(card, calls)):
            found.append(card)
    return found


def has_key_among(memory: Memory, words: set[str]) -> bool:
    """One query that rules out nearly every command."""
    return memory.index.has_key("trigger", "fix", values=words)


def has_worded_errors(memory: Memory) -> bool:
    return memory.index.has_key("error")


def fixed_by(memory: Memory, command: str, words: set[str]) -> list[Standing]:
    """Those whose fix this command spells out."""
    cards = _pitfalls(memory.index.by_key("fix", *words))
    return standings(memory, [card for card in cards if card.text("fix") in command])


def _is_spelled(card: Card, words: set[str]) -> bool:
    return any(_spelled(trigger, words) for trigger in triggers_of(card))


def _spelled(trigger: str, words: set[str]) -> bool:
    optional = _LAUNCH_WORDS if " -" in trigger else ("import",)
    return all(
        word in words or word in optional or word.startswith("python")
        for word in command_words(trigger)
    )


def _pitfalls(cards: list[Card]) -> list[Card]:
    found = [card for card in cards if card.type in PITFALL_TYPES]
    return sorted(found, key=lambda card: (_SCOPE_ORDER[card.scope], card.draft))
