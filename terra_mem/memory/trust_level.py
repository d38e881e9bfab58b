"""How far a card has been vouched for. It is derived from evidence each time, never stored."""

import os
from typing import Literal

from terra_mem.store.cards import Card
from terra_mem.store.evidence import EvidenceTally
from terra_mem.store.project import TEAM_FOLDER, project_at, safe_name

TrustLevel = Literal["unverified", "confirmed", "approved"]

CONFIRMING_SUCCESSES = 3
CONFIRMING_PEERS = 2


def trust_level(card: Card, tallies: dict[str, EvidenceTally]) -> TrustLevel:
    """Approved by a person, confirmed by peers (agents or clones), or neither."""
    if any(
        str(entry.get("by", "")).startswith("human:") for entry in card.meta.get("verified", ())
    ):
        return "approved"
    worked, elsewhere = tallies.get("worked", EvidenceTally()), _successes_elsewhere(card)
    times, peers = worked.times + sum(elsewhere), worked.agents + len(elsewhere)
    return (
        "confirmed" if times >= CONFIRMING_SUCCESSES and peers >= CONFIRMING_PEERS else "unverified"
    )


def _successes_elsewhere(card: Card) -> list[int]:
    """How often for each agent of each other clone. Most cards cost one look at the disk."""
    root = card.path.rpartition(f"{os.sep}{TEAM_FOLDER}{os.sep}learnings{os.sep}")[0]
    folder = os.path.join(root, TEAM_FOLDER, "evidence", safe_name(card.id))
    if card.scope != "team" or not os.path.isdir(folder):
        return []
    from terra_mem.store.published_evidence import clone_name, read_counts

    own, counts = clone_name(project_at(root)), read_counts(folder)[0]
    return [times for (clone, _), times in counts.items() if times and clone != own]
