"""Whether a line of prose forbids something."""

import re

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


def gives_ban(text: str) -> bool:
    """Whether any line orders that something not be done."""
    return re.search(_ORDER, text.lower()) is not None


def forbids(rule: str) -> bool:
    """Of a line that is known to state a rule."""
    text = re.sub(_CONDITION, "", rule[:400].lower())
    return re.search(f"{_ORDER}|{_IN_A_RULE}", text) is not None
