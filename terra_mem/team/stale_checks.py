"""Name the cards that the code has left behind. They are warnings: any commit can cause one."""

from collections.abc import Iterator

from terra_mem.ageing.ages import ages_of
from terra_mem.errors import BadFile
from terra_mem.memory.memory import Memory
from terra_mem.store import front_matter
from terra_mem.store.card_paths import path_problems
from terra_mem.store.files import read_text
from terra_mem.text.words import one_line


def stale_warnings(memory: Memory) -> Iterator[BadFile]:
    cards = memory.index.cards(order="id")
    ages = ages_of(memory, cards)
    for card in cards:
        age = ages[card.id]
        for problem in path_problems(card.texts("paths")):
            yield BadFile(card.path, front_matter.line_of(read_text(card.path), "paths"), problem)
        if age.stale:
            gone = "; ".join(c.describe() for c in age.changes[:3] if c.kind == "removed")
            effect = "is stale, and no longer told" if age.silenced else "may be stale"
            yield BadFile(
                card.path,
                1,
                f"{card.id} ({one_line(card.title, 80)}) {effect}: {gone}. Edit or delete it, or"
                f" run `terra-mem learn confirm {card.id}` if it is still true",
            )
    if unknown := next((card for card in cards if ages[card.id].problem), None):
        cause = f"cards were not compared with the code: {ages[unknown.id].problem}"
        yield BadFile(unknown.path, 1, cause)
