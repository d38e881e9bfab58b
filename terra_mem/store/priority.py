"""A card's priority in the briefing. The index keeps it, so age does not hide one."""

import re

from terra_mem.store.card_paths import is_about_files
from terra_mem.store.card_rule import rule_lines
from terra_mem.store.cards import PITFALL_TYPES, RULE_TYPES, Card
from terra_mem.store.rule_format import rules_of

KIND = "priority"
PINNED, PROHIBITION, RULE = "pinned", "prohibition", "rule"
HOOKED = "hooked "  # before one of the last two, for a card that a hook may tell by itself
PRIORITIES = (PINNED, PROHIBITION, RULE, HOOKED + PROHIBITION, HOOKED + RULE)

_CLAUSE = r"(?:^|[.;:,!—–] |- )\W*(?:(?:please|and|but|so|we|you|agents?) )*"
# These give an order, whatever type the card has. "The cache never expires" does not.
_ORDER = (
    rf"{_CLAUSE}(?:never (?!mind\b|\w+[^e]ed\b)|(?:do not|don['’]?t) |under no circumstances)"
    r"|\b(?:must|shall|may|should) (?:not|never)\b|\bmustn['’]?t\b|\b(?:nobody|no one) (?:may|must)"
    r"|\b(?:is|are) (?:\w+ly )?(?:forbidden|banned|prohibited|off[- ]limits)"
    r"|\b(?:is|are) (?:not|never) (?:allowed|permitted)"
)
# These forbid something in a card that is known to be a rule.
_IN_A_RULE = (
    rf"{_CLAUSE}(?:no|avoid|stop|refrain|nobody|nothing|only|hands off)\b(?!-)"
    r"|\b(?:keep|stay) (?:\S+ ){0,3}(?:out of|away from|off)\b|\bleave .{1,60} (?:alone|untouched)"
    r"|\b(?:is|are) not to\b"
    r"|\b(?:never|do not|don['’]?t|shouldn['’]?t|cannot|can['’]?t|forbidden|banned|off[- ]limits)\b"
    r"|\b(?:nie|niemals|jamais|nunca|никогда|нельзя)\b|禁止|不要|絶対に|절대"
)

_CONDITION = r"\b(?:if|when|unless|that) (?:you|we|it|they) (?:do not|don['’]?t|cannot|can['’]?t)"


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


def gives_ban(text: str) -> bool:
    """Whether any line orders that something not be done."""
    return re.search(_ORDER, text.lower()) is not None


def forbids(rule: str) -> bool:
    """Of a line that is known to state a rule."""
    text = re.sub(_CONDITION, "", rule[:400].lower())
    return re.search(f"{_ORDER}|{_IN_A_RULE}", text) is not None
