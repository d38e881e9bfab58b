"""Choose the phrases of a rule that name what it avoids and what it prefers."""

from collections.abc import Iterator
from math import exp

from terra_mem.rules.classifier.phrases import Phrase, candidate_phrases
from terra_mem.rules.classifier.weights import score_features

MIN_PROBABILITY = 0.4
_CONTRAST_BONUS = 4.0  # a tool on one side of a contrast must never be a matter of luck


def find_avoid_prefer(rule: str) -> tuple[list[str], str]:
    """The avoided phrases, in the order said, and the preferred one."""
    phrases = list(candidate_phrases(rule))
    offers = [
        (*offer, side) for side in ("avoid", "prefer") for offer in _likely_phrases(phrases, side)
    ]
    chosen: dict[str, list[Phrase]] = {"avoid": [], "prefer": []}
    for _, phrase, side in sorted(offers, key=lambda offer: -offer[0]):
        if not any(_conflict(phrase, other) for taken in chosen.values() for other in taken):
            chosen[side].append(phrase)
    avoided = sorted(chosen["avoid"], key=lambda phrase: phrase.words[0])
    return [phrase.text for phrase in avoided], "".join(p.text for p in chosen["prefer"][:1])


def _likely_phrases(phrases: list[Phrase], side: str) -> Iterator[tuple[float, Phrase]]:
    """A phrase competes with saying nothing, and with those that share a word with it."""
    odds = [
        exp(score_features(side, p.features) + _CONTRAST_BONUS * _is_contrasted_tool(p, side))
        for p in phrases
    ]
    for own, phrase in zip(odds, phrases, strict=True):
        if own > 1:
            rivals = (o for o, other in zip(odds, phrases, strict=True) if _overlap(phrase, other))
            if own / (1 + sum(rivals)) >= MIN_PROBABILITY:
                yield own, phrase


def _is_contrasted_tool(phrase: Phrase, side: str) -> bool:
    place = "set aside" if side == "avoid" else "set against"
    return place in phrase.features and "is a tool" in phrase.features


def _overlap(one: Phrase, other: Phrase) -> bool:
    return one.words[0] <= other.words[-1] and other.words[0] <= one.words[-1]


def _conflict(one: Phrase, other: Phrase) -> bool:
    return _overlap(one, other) or one.text.lower() == other.text.lower()
