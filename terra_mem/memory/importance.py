"""How much a card matters, whatever the query: a factor near 1, so that relevance still leads."""

import math

from terra_mem.memory.describe import count_occurrences
from terra_mem.memory.trust_level import trust_level
from terra_mem.store.cards import Card
from terra_mem.store.evidence import EvidenceTally

SEVERITY = {"low": 0.9, "high": 1.15, "critical": 1.3}
TRUST = {"confirmed": 1.12, "approved": 1.2}
PER_DOUBLING, MAX_DOUBLINGS = 0.08, 4
RECENCY, HALF_LIFE_DAYS = 0.1, 90
BROKEN_FIX = 0.5


def importance(card: Card, tallies: dict[str, EvidenceTally], now: float) -> float:
    times, last_seen = count_occurrences(card, tallies)
    worked, failed = (
        tallies.get("worked", EvidenceTally()),
        tallies.get("fix_failed", EvidenceTally()),
    )
    days = max(now - max(last_seen, worked.last_at, card.at), 0) // 86400
    return (
        SEVERITY.get(card.text("severity"), 1.0)
        * TRUST.get(trust_level(card, tallies), 1.0)
        * (1 + PER_DOUBLING * min(math.log2(times), MAX_DOUBLINGS))
        * (1 + RECENCY * math.pow(0.5, days / HALF_LIFE_DAYS))
        * (BROKEN_FIX if failed.last_seq > worked.last_seq else 1.0)
    )
