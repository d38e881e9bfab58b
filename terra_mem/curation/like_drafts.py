"""Drafts that say the same, and how they become one card without losing a word."""

from collections import defaultdict
from typing import NamedTuple

from terra_mem.memory import card_writes, proposals
from terra_mem.memory.memory import Memory
from terra_mem.reading.forms import makes_exception
from terra_mem.rules.corrections import ALSO_SAID
from terra_mem.store.cards import RULE_TYPES, Card
from terra_mem.store.files import Json
from terra_mem.store.rule_format import rules_of
from terra_mem.text.similarity import content_stems, is_paraphrase

MIN_STATEMENT_WORDS = 3  # a shorter title is a label, under which two cards may well disagree
_SHARED_WORDS = 0.7  # with fewer in common, two texts are not worth comparing
_MAX_CHARS = 4000
_JOINED_KEYS = ("sources", "tags", "entities", "supersedes")
# These describe the wording or its origin. Drafts have to agree on every other key.
_FREE_KEYS = ("id", "type", "subtype", "title", "generated", "created", "avoid", "prefer", "rules")


class _Wording(NamedTuple):
    text: str
    stems: frozenset[str]

    def says(self, other: "_Wording") -> bool:
        fewer, more = sorted((len(self.stems), len(other.stems)))
        if fewer < MIN_STATEMENT_WORDS or len(self.stems & other.stems) < _SHARED_WORDS * more:
            return False
        return is_paraphrase(self.text, other.text)


def find_like(drafts: list[Card]) -> list[list[Card]]:
    """The sets of two or more that are alike, each with its fullest wording first."""
    by_effect: dict[str, list[Card]] = defaultdict(list)
    for card in sorted(drafts, key=lambda card: (-len(card.title + card.body), card.id)):
        # A failure has one card for its cause already, and its evidence goes by that card's id.
        is_apart = card.texts("signature") or card.texts(proposals.KEY)
        if not is_apart and len(card.body) <= _MAX_CHARS:
            by_effect[_effect(card)].append(card)
    sets = [found for cards in by_effect.values() for found in _by_wording(cards)]
    return [found for found in sets if found[1:]]


def merge(memory: Memory, kept: Card, others: list[Card]) -> Card:
    """The others' words and sources go into the card that is kept, and only then do they go."""
    if not others:
        return kept
    changes: Json = {}
    for key in _JOINED_KEYS:
        values = [value for card in (kept, *others) for value in card.meta.get(key, ())]
        changes[key] = [
            value for at, value in enumerate(values) if value not in values[:at]
        ] or None
    body = merged_body(kept, others)
    if makes_exception(body):  # with such words, no rule would be read from its title any more
        changes |= {key: kept.meta[key] for key in ("rules", "avoid", "prefer") if key in kept.meta}
    with memory.locked():
        merged = card_writes.update_card(memory, kept, changes, body)
        for other in others:
            memory.record_evidence(kept.id, "repeated", other.at)
            card_writes.delete_card(memory, other)
    return merged


def merged_body(kept: Card, others: list[Card]) -> str:
    parts = [kept.title, kept.body]
    for text in (text for other in others for text in (other.title, other.body)):
        if _folded(text) not in _folded(" ".join(parts)):
            parts.append(f"{ALSO_SAID}\n\n{text}" if "\n" in text else f"{ALSO_SAID} {text}")
    return "\n\n".join(filter(None, parts[1:]))


def _effect(card: Card) -> str:
    """All that a card does, besides saying its words."""
    kind = "rule" if card.type in RULE_TYPES else card.type
    keys = sorted(card.meta.keys() - {*_FREE_KEYS, *_JOINED_KEYS})
    return repr((kind, rules_of(card), [(key, card.meta[key]) for key in keys]))


def _by_wording(cards: list[Card]) -> list[list[Card]]:
    """Rules that stop the very same act are one rule, however they are worded."""
    if rules_of(cards[0]):
        return [cards]
    sets: list[tuple[list[_Wording], list[Card]]] = []
    by_stem: dict[str, list[int]] = defaultdict(list)  # the numbers of the sets that have it
    for card in cards:
        own = [_Wording(text, frozenset(content_stems(text))) for text in (card.title, card.body)]
        near = sorted({n for each in own for stem in _rarest(each, by_stem) for n in by_stem[stem]})
        if members := next((sets[n][1] for n in near if _are_alike(own, sets[n][0])), None):
            members.append(card)
            continue
        for stem in own[0].stems | own[1].stems:
            by_stem[stem].append(len(sets))
        sets.append((own, [card]))
    return [members for _, members in sets]


def _rarest(wording: _Wording, by_stem: dict[str, list[int]]) -> list[str]:
    """So many of its words that a like text has at least one of them."""
    count = int(len(wording.stems) * (1 - _SHARED_WORDS)) + 1
    return sorted(wording.stems, key=lambda stem: len(by_stem[stem]))[:count]


def _are_alike(one: list[_Wording], other: list[_Wording]) -> bool:
    """By their titles, or by their bodies where the titles only name the subject."""
    if one[0].says(other[0]):
        return True
    has_label = min(len(one[0].stems), len(other[0].stems)) < MIN_STATEMENT_WORDS
    is_summed_up = all(title.stems <= body.stems for title, body in (one, other))
    return one[1].says(other[1]) and (has_label or is_summed_up)


def _folded(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".")
