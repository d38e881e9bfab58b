"""Cards as their age leaves them: with a note of what changed, or not shown."""

from collections.abc import Sequence

from terra_mem.ageing.ages import ages_of
from terra_mem.mcp.workspace import McpCall
from terra_mem.store.cards import Card
from terra_mem.text.words import pluralise


def notes_on_age(call: McpCall, cards: Sequence[Card]) -> dict[str, str]:
    """By id, for the cards that may be shown: what to put after each. The others are counted."""
    ages = ages_of(call.memory, cards)
    if silenced := sum(age.silenced for age in ages.values()):
        call.notes.append(
            f"note: left out {pluralise(silenced, 'card')} about code that has been removed;"
            " a person can see to that in `terra-mem review`"
        )
    return {name: age.note and f"\n  {age.note}" for name, age in ages.items() if not age.silenced}
