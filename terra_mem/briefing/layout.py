"""Fit items into a budget: first as many as possible in short, by rank, and then each in full."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from terra_mem.store.cards import Card
from terra_mem.text.own_words import SECTION_TAG

SECTIONS = {
    "pinned": "Pinned notes:",
    "rules": "Rules recorded here:",
    "facts": "Facts recorded here:",
    "lessons": "Lessons from earlier failures:",
    "procedures": "Healthy procedures:",
    "last session": "",  # its item has a heading of its own
}
BARE, SHORT, FULL = range(3)


class Item(NamedTuple):
    section: str
    id: str
    forms: tuple[str, str, str]  # bare, short and full
    card: Card | None = None
    is_whole: bool = False  # its full form leaves nothing to tell later


class Ranking(NamedTuple):
    """No item of a tier is given while one of an earlier tier is left out."""

    essential: list[Item]  # it reaches the agent in no other way
    useful: list[Item]
    deferred: list[Item]  # a hook tells it at its moment

    @property
    def items(self) -> list[Item]:
        return [*self.essential, *self.useful, *self.deferred]


class Page:
    """The items that are given so far, each in some form."""

    def __init__(self, room: float) -> None:
        self._room = room
        self._lines: dict[str, dict[str, tuple[Item, str]]] = {name: {} for name in SECTIONS}

    def __contains__(self, item: Item) -> bool:
        return item.id in self._lines[item.section]

    def add_all(self, items: Iterable[Item], form: int) -> bool:
        """Whether all of them found room. One that is there already takes the new form."""
        return all([self._add(item, item.forms[form]) for item in items])  # noqa: C419

    def given(self) -> list[tuple[Item, str]]:
        return [pair for section in self._lines.values() for pair in section.values()]

    def lines(self) -> list[str]:
        lines = []
        for name, section in self._lines.items():
            if section:
                lines += [*_heading(name), *(line for _, line in section.values())]
        return lines

    def _add(self, item: Item, line: str) -> bool:
        section = self._lines[item.section]
        if item in self:
            cost = len(line) - len(section[item.id][1])
        else:
            cost = sum(
                len(text) + 1 for text in [line, *([] if section else _heading(item.section))]
            )
        if cost > self._room:
            return False
        section[item.id] = item, line
        self._room -= cost
        return True


def fit(ranking: Ranking, room: float) -> Page:
    page = Page(room)
    if not page.add_all(ranking.essential, SHORT):
        # A rule matters more than its id. But where some must go anyway, the ids are worth more.
        bare = Page(room)
        if not bare.add_all(ranking.essential, BARE):
            return page
        page = bare
        page.add_all(_in(ranking.essential, "last session"), SHORT)
        page.add_all(ranking.useful, SHORT)
        return page
    page.add_all(_in(ranking.essential, "pinned", "last session"), FULL)
    if page.add_all(ranking.useful, SHORT):
        page.add_all(ranking.deferred, SHORT)
    page.add_all([item for item in ranking.items if item in page], FULL)
    return page


def _in(items: Sequence[Item], *sections: str) -> list[Item]:
    return [item for item in items if item.section in sections]


def _heading(section: str) -> list[str]:
    return [f"{SECTION_TAG} {SECTIONS[section]}"] if SECTIONS[section] else []
