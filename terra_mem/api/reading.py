"""Cards as JSON, with what only looking one up or searching adds."""

from collections.abc import Sequence

from terra_mem.ageing.ages import age_of, ages_of
from terra_mem.memory.describe import describe_cards
from terra_mem.memory.memory import Memory
from terra_mem.memory.search import SearchHit
from terra_mem.memory.supersession import supersession_chain
from terra_mem.memory.trust_level import trust_level
from terra_mem.store.cards import Card
from terra_mem.store.files import Json


def describe_in_full(memory: Memory, card: Card) -> Json:
    chain = supersession_chain(memory, card)
    return describe_cards(memory, [card])[0] | {
        "chain": [{"id": link.id, "title": link.title, "state": link.state} for link in chain],
        "age": age_of(memory, card).as_json(),
    }


def describe_hits(memory: Memory, hits: Sequence[SearchHit]) -> list[Json]:
    cards = [hit.card for hit in hits]
    tallies = memory.index.tallies(*(card.id for card in cards))
    ages = ages_of(memory, cards)
    return [
        data
        | {
            "score": round(hit.score, 4),
            "matched_by": hit.matched_by,
            "trust": trust_level(hit.card, tallies[hit.card.id]),
            "age": ages[hit.card.id].as_json(),
        }
        for hit, data in zip(hits, describe_cards(memory, cards), strict=True)
    ]
