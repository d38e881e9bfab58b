"""Rules with their sources: a card's `rules`, its `avoid`, or a synonym in the thesaurus."""

from collections.abc import Iterable
from typing import NamedTuple

from terra_mem.store.cards import Card
from terra_mem.store.rule_format import Rule, rules_of
from terra_mem.text.thesaurus import ConceptMatch


class HeldRule(NamedTuple):
    rule: Rule
    memory: str  # the card's id, or the concept's name
    card: Card | None = None
    avoided: str = ""  # the command, if the rule comes from `avoid` or a synonym
    file: str = ""  # of the concept


_by_path: dict[str, tuple[Card, list[HeldRule]]] = {}  # a resident hook reads each card once


def rules_of_cards(cards: Iterable[Card]) -> list[HeldRule]:
    found = []
    for card in cards:
        if card.path not in _by_path or _by_path[card.path][0] != card:
            avoided = dict(enumerate(card.paused_commands))  # `rules_of` gives these first
            rules = enumerate(rules_of(card))
            held = [HeldRule(rule, card.id, card, avoided.get(n, "")) for n, rule in rules]
            _by_path[card.path] = card, held
        found += _by_path[card.path][1]
    return found


def rules_of_synonyms(synonyms: Iterable[ConceptMatch]) -> list[HeldRule]:
    return [
        HeldRule(
            Rule(("run",), (term,), preferred=(concept.name,)),
            concept.name,
            avoided=term,
            file=concept.file,
        )
        for term, concept in synonyms
    ]
