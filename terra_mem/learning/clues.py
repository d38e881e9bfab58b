"""The keys that let hooks act on a card which arrived as prose alone."""

from terra_mem.store.cards import PITFALL_TYPES, Card
from terra_mem.store.files import Json


def clue_changes(card: Card, kind: str, title: str, body: str) -> Json:
    """For a card that gets a new text: what was read out of its old text goes with that."""
    old = clues_in(card.type, card.title, card.body)
    gone = {key: None for key, value in old.items() if card.meta.get(key) == value}
    return gone | clues_in(kind, title, body)


def clues_in(kind: str, title: str, body: str) -> Json:
    """The tool that a rule avoids and prefers, or the error that a pitfall quotes."""
    if kind in ("human_correction", "preference"):
        from terra_mem.matching.corrections.rule import read_rule

        for rule in map(read_rule, (title, body.strip().partition("\n")[0])):
            if rule.subtype == "tool_preference" and rule.avoid:
                return {"avoid": list(rule.avoid)} | (
                    {"prefer": rule.prefer} if rule.prefer else {}
                )
    elif kind in PITFALL_TYPES:
        from terra_mem.matching.causes.diagnose import signatures_in
        from terra_mem.matching.causes.sightings import sightings

        for seen in sightings(f"{body}\n{title}")[:1]:
            start, end = seen.span  # the rest of the line may be prose
            message = (seen.line[start:end] + seen.line[end:].partition(" ")[0]).rstrip(",.;")
            enough = signatures_in(message) == signatures_in(seen.line)
            return {"error": (message if enough else seen.line).strip()[:300]}
    return {}
