"""What sets the rules of `avoid` and of the thesaurus apart: their words, and their rivals."""

import os

from terra_mem.memory.memory import Memory
from terra_mem.rules.held_rules import HeldRule, rules_of_cards, rules_of_synonyms
from terra_mem.store import rule_keys
from terra_mem.store.cards import Card
from terra_mem.text.words import command_words, one_line

OVERRIDES_TO_WARN = 2


def is_overruled(memory: Memory, held: HeldRule) -> bool:
    """Of two rules that would send the agent to each other's avoided tool, the later speaks."""
    rivals = [
        rival
        for preferred in held.rule.preferred
        for rival in _avoiding(memory, preferred)
        if rival.memory != held.memory
    ]
    if not held.card:
        cards = memory.index.corrections_preferring(held.avoided)
        cards += [rival.card for rival in rivals if rival.card]
        return any(card.is_about_tools and _outranks(memory, card, held) for card in cards)
    return any(
        (rival.card.at, rival.card.id) > (held.card.at, held.card.id)
        if rival.card
        else not _outranks(memory, held.card, rival)
        for rival in rivals
    )


def avoided_verdict(memory: Memory, held: HeldRule) -> str:
    """A draft that agents keep overriding only warns, until it is said again."""
    if not (held.card and held.card.draft):
        return "pause"
    overridden = memory.index.tally(held.memory, "overridden")
    said_again = memory.index.tally(held.memory, "repeated").last_seq > overridden.last_seq
    return "warn" if overridden.times >= OVERRIDES_TO_WARN and not said_again else "pause"


def avoided_message(held: HeldRule) -> str:
    avoid, prefer = one_line(held.avoided, 80), one_line(" or ".join(held.rule.preferred), 80)
    fact = f"this project uses {prefer}, not {avoid}" if prefer else f"this project avoids {avoid}"
    if not held.card:
        return f"{fact} (.memory/kg/{one_line(held.file)})"
    return f'{fact} (a recorded {held.card.scope} note: "{one_line(held.card.title)}")'


def _avoiding(memory: Memory, command: str) -> list[HeldRule]:
    cards = memory.index.by_key(rule_keys.KIND, f"run:{rule_keys.program_word(command)}")
    synonyms = memory.thesaurus.synonyms_among(set(command_words(command)))
    found = rules_of_cards(cards) + rules_of_synonyms(synonyms)
    return [held for held in found if held.avoided.lower() == command.lower()]


def _outranks(memory: Memory, card: Card, synonym: HeldRule) -> bool:
    """A file's time is that of the checkout, so it only counts against an unreviewed draft."""
    if not card.draft:
        return True
    try:
        return card.at + 1 > os.stat(memory.project.folder("team", "kg", synonym.file)).st_mtime
    except OSError:
        return True
