"""A card's priority in the briefing. The index keeps it, so age does not hide one."""

from terra_mem.store.card_paths import is_about_files
from terra_mem.store.card_rule import rule_lines
from terra_mem.store.cards import PITFALL_TYPES, RULE_TYPES, Card
from terra_mem.store.rule_format import rules_of
from terra_mem.text.prohibitions import forbids, gives_ban

KIND = "priority"
PINNED, PROHIBITION, RULE = "pinned", "prohibition", "rule"
HOOKED = "hooked "  # before one of the last two, for a card that a hook may tell by itself
PRIORITIES = (PINNED, PROHIBITION, RULE, HOOKED + PROHIBITION, HOOKED + RULE)


def priority_of(card: Card) -> str:
    """One of `PRIORITIES`, or nothing for a card that is no rule and is not pinned."""
    if card.pinned:
        return PINNED
    if card.text("stated_in") or card.subtype == "session_summary":
        return ""  # the agent reads an instruction file itself
    is_checked = bool(rules_of(card))
    hooked = HOOKED if is_checked or is_about_files(card) else ""
    if is_prohibition(card):
        return hooked + PROHIBITION
    if card.type in RULE_TYPES or is_checked:
        return hooked + (PROHIBITION if card.text("severity") == "critical" else RULE)
    return ""


def is_prohibition(card: Card) -> bool:
    if card.type in RULE_TYPES:
        return any(map(forbids, rule_lines(card.title, card.body)))
    is_an_error = card.type in PITFALL_TYPES and card.text("signature")  # in a program's words
    return not is_an_error and gives_ban(card.title[:400])
