"""How far a card has been vouched for. It is derived from evidence each time, never stored."""

from typing import Literal

from terra_mem.store.cards import Card
from terra_mem.store.evidence import Tally

TrustLevel = Literal["unverified", "confirmed", "approved"]

CONFIRMING_SUCCESSES = 3
CONFIRMING_PEERS = 2


def trust_level(card: Card, tallies: dict[str, Tally]) -> TrustLevel:
    """Approved by a person, confirmed by peers (agents or clones), or neither."""
    if any(
        str(entry.get("by", "")).startswith("human:") for entry in card.meta.get("verified", ())
    ):
        return "approved"
    worked = tallies.get("worked", Tally())
    if worked.times >= CONFIRMING_SUCCESSES and worked.agents >= CONFIRMING_PEERS:
        return "confirmed"
    return "unverified"
