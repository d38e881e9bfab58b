"""Which card a person means by an id or a few words. In doubt, none."""

import re
from typing import NamedTuple

from terra_mem.memory.continuity import SUMMARY
from terra_mem.memory.memory import Memory
from terra_mem.memory.search_terms import STOP_WORDS
from terra_mem.store.cards import Card
from terra_mem.text.similarity import RELATING, content_stems

MIN_ID_LETTERS = 4  # `uv` and `npm` may begin an id by chance
MAX_WORDS_OF_A_SUBJECT = 4  # one word names only a card with so short a title
MIN_QUOTED_WORDS = 3  # of a passage that names a card from its body

_ABOUT_THE_CARD = r"(?i)^(?:(?:the|that|my|our) )?(?:(?:rule|card|note|one|thing) )?about "
_VAGUE = "all everything anything last latest rule card note thing memory use run never not"
_INSTRUCTION = r"(?i)\s*(?:always|use|prefer|run|do)\b(?! not)"


class Named(NamedTuple):
    card: Card | None  # the one that is beyond doubt
    candidates: list[Card]  # otherwise, those that fit


def find_named(memory: Memory, text: str) -> Named:
    """By its id, its whole title, or words that no other card has."""
    if card := memory.index.get(text):
        return Named(card, [])
    cards = memory.index.cards(inactive=True)
    active = [card for card in cards if card.state == "active" and card.subtype != SUMMARY]
    # Among the others too, or the same command run twice would go on to the next best card.
    for among in (active, cards):
        if titled := [card for card in among if _is_title(text, card)]:
            return _if_alone(titled, titled)
    words = _Words(text)
    by_id = [card for card in cards if card.id.startswith(text)]
    sure = [card for card in by_id if _looks_like_id(text)]
    sure += [card for card in active if words.name(card) and card not in sure]
    # A long body has many words. Against most of a title they are no rival.
    titles_only = len(sure) == 1 and words.cover_title(sure[0])
    rivals = [card for card in active if words.occur_in(card.title + card.body * (not titles_only))]
    return _if_alone(sure, list({card.id: card for card in (*sure, *by_id, *rivals)}.values()))


def may_name(text: str, card: Card) -> bool:
    """Whether `find_named` would give this card if it were the only one."""
    return card.id.startswith(text) or _is_title(text, card) or _Words(text).name(card)


def _if_alone(sure: list[Card], candidates: list[Card]) -> Named:
    return Named(sure[0], []) if len(sure) == len(candidates) == 1 else Named(None, candidates)


def _looks_like_id(text: str) -> bool:
    return len(text) >= MIN_ID_LETTERS or (text[:1].isalpha() and not text.isalpha())


def _is_title(text: str, card: Card) -> bool:
    one, other = (re.sub(r"[`\"']", "", said).strip(" .!") for said in (text, card.title))
    return one.casefold().split() == other.casefold().split()


class _Words:
    def __init__(self, text: str) -> None:
        self._stems = content_stems(re.sub(_ABOUT_THE_CARD, "", text))
        self._is_instruction = bool(re.match(_INSTRUCTION, text))
        self._is_vague = set(self._stems) <= _VAGUE_STEMS

    def name(self, card: Card) -> bool:
        if self._is_vague:
            return False
        if self.occur_in(card.title) and self._fit(content_stems(card.title)):
            return True
        is_long = len(self._stems) >= MIN_QUOTED_WORDS
        return is_long and self.occur_in(card.body) and self._are_quoted(content_stems(card.body))

    def occur_in(self, text: str) -> bool:
        """Even as parts of other words."""
        folded = text.casefold()
        return not self._is_vague and all(s.casefold() in folded for s in self._stems if s != "not")

    def cover_title(self, card: Card) -> bool:
        title = set(content_stems(card.title))
        return len(title.intersection(self._stems)) >= max(2, len(title) / 2)

    def _fit(self, title: list[str]) -> bool:
        """The words "use pip" are all in "use uv, not pip", and mean the opposite."""
        typed, its = (len(set(stems) - _VAGUE_STEMS) for stems in (self._stems, title))
        if typed == 1 and its > MAX_WORDS_OF_A_SUBJECT:
            return False
        if self._is_instruction:
            return self._are_quoted(title)
        if RELATING.isdisjoint(self._stems):
            return set(self._stems) <= set(title)
        rest = iter(title)
        return all(stem in rest for stem in self._stems)

    def _are_quoted(self, stems: list[str]) -> bool:
        size = len(self._stems)
        return any(
            stems[start : start + size] == self._stems and "not" not in stems[:start][-2:]
            for start in range(len(stems))
            if stems[start] == self._stems[0]
        )


_VAGUE_STEMS = frozenset(content_stems(" ".join([_VAGUE, *STOP_WORDS])))
