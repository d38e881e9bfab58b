"""Test the triggers that stand for a whole sort of command, without parsing it."""

from terra_mem.failures.lessons.project_tools import launcher_in, needing_launcher
from terra_mem.failures.lessons.quoting import endangered_words, find_quoting
from terra_mem.failures.lessons.words import first_words
from terra_mem.store.cards import Card


def words_at_fault(card: Card, line: str, root: str) -> list[str]:
    """The words of a line that lack the card's quoting, or the programs that lack its launcher."""
    command, fix = card.text("command"), card.text("fix")
    if quoting := find_quoting(command, fix):
        return endangered_words(line, quoting[0])
    return needing_launcher(root, launcher_in(fix), first_words(line.partition("<<")[0]))
