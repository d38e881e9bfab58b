"""The keys that let hooks act on a card which arrived as prose alone."""

from terra_mem.store.cards import PITFALL_TYPES
from terra_mem.store.files import Json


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
        from terra_mem.matching.causes.sightings import bounded, sightings

        for seen in sightings(bounded(f"{body}\n{title}"))[:1]:
            return {"error": seen.line.strip()[:300]}
    return {}
