"""Weigh what has become of each thing that a card names, and give the card its age."""

from terra_mem.ageing import name_fates
from terra_mem.ageing.age import Age, Change, Fate
from terra_mem.ageing.file_fates import fate_of_files, has_files
from terra_mem.ageing.history import History
from terra_mem.ageing.name_fates import Removal
from terra_mem.ageing.since import Since, since_ever, since_written
from terra_mem.ageing.subjects import (
    Subject,
    is_aside,
    is_owner,
    is_rule,
    is_set_as_code,
    knows_of_end,
    subjects_of,
)
from terra_mem.ageing.time_limits import history_of
from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card

MAX_FILES_READ = 6  # of those that a card names, in search of its identifiers
_GRAVITY = ("removed", "renamed", "changed")
_SCRIPT_FILES = {"npm": "package.json", "make": "Makefile", "just": "justfile"}


def inquire(memory: Memory, stamp: str, cards: list[Card], *, in_passing: bool) -> dict[str, Age]:
    """A card whose inquiry git cuts short has the cause as its `problem`."""
    named = [(card, subjects) for card in cards if (subjects := subjects_of(card))]
    ages: dict[str, Age] = {}
    inquiries: list[Inquiry] = []
    try:
        with history_of(memory, stamp, in_passing=in_passing) as history:
            for card, subjects in named:
                if not (since := _since(history, card, subjects)):
                    ages[card.id] = Age()
                elif (inquiry := Inquiry(card, subjects, since)).names:
                    inquiries.append(inquiry)
                else:
                    inquiry.settle({}, {})
                    ages[card.id] = inquiry.age()
            _look_for_names(history, inquiries)
    except Refused as error:
        unknown = {card.id: Age(problem=str(error)) for card, _ in named}
        return unknown | ages | {each.card.id: each.age(str(error)) for each in inquiries}
    return ages | {inquiry.card.id: inquiry.age() for inquiry in inquiries}


def _since(history: History, card: Card, subjects: list[Subject]) -> Since | None:
    """A card whose own `paths` are all gone can never come with a file, whenever they went."""
    patterns = [subject for subject in subjects if subject.kind == "patterns"]
    has_lost_paths = (
        patterns
        and not card.meta.get("verified")
        and not any(has_files(history, s.name) or knows_of_end(card, s) for s in patterns)
    )
    if has_lost_paths:
        ever = since_ever(history)
        fates = [fate for subject in patterns if (fate := fate_of_files(ever, subject))]
        if fates and all(fate.is_gone for fate in fates):
            return ever
    return since_written(history, card)


def _look_for_names(history: History, inquiries: list["Inquiry"]) -> None:
    reaches: dict[str, int] = {}
    for inquiry in inquiries:
        reach = inquiry.since.reach if inquiry.open_names else 0
        reaches |= {name: max(reach, reaches.get(name, 0)) for name in inquiry.open_names}
    removals = name_fates.find_removals(history, reaches)
    wanted = {name for inquiry in inquiries for name in inquiry.names_to_find(removals)}
    places = name_fates.find_places(history, wanted)
    for inquiry in inquiries:
        inquiry.settle(removals, places)


class Inquiry:
    """Into one card. Its files are looked at first, and its other names with every card's."""

    def __init__(self, card: Card, subjects: list[Subject], since: Since) -> None:
        self.card, self.since, self.history = card, since, since.history
        self.fates: dict[Subject, Fate] = {}
        self.names = [s for s in subjects if s.kind in ("script", "identifier")]
        exceptions = tuple(pattern for pattern in card.texts("paths") if pattern[0] == "!")
        for subject in subjects:
            if subject not in self.names and (fate := fate_of_files(since, subject, exceptions)):
                self.fates[subject] = fate
        files = [file for fate in self.fates.values() if not fate.is_gone for file in fate.files]
        for subject in self.names:
            usual = _SCRIPT_FILES.get(subject.name.partition(" ")[0], "")
            likely = [usual] if subject.kind == "script" else files[:MAX_FILES_READ]
            if name_fates.is_in_files(self.history.root, subject.name, likely):
                self.fates[subject] = Fate(None, ())

    @property
    def open_names(self) -> list[str]:
        return [subject.name for subject in self.names if subject not in self.fates]

    def names_to_find(self, removals: dict[str, Removal]) -> list[str]:
        """If anything may be gone, it matters which of its names are still there."""
        is_doubtful = any(self._removal(s, removals) for s in self.names if s not in self.fates)
        return self.open_names if is_doubtful or self._gone() else []

    def settle(self, removals: dict[str, Removal], places: dict[str, str]) -> None:
        for subject in self.names:
            if subject in self.fates:
                continue
            if places.get(subject.name):
                self.fates[subject] = Fate(None, ())
            elif removal := self._removal(subject, removals):
                commit = self.history.commits[self.history.numbers[removal.commit]]
                change = Change("removed", subject.name, commit.short_hash, commit.subject)
                is_back = name_fates.is_in_files(self.history.root, subject.name, [removal.path])
                self.fates[subject] = Fate(None if is_back else change, (removal.path,))
        for subject, fate in self._gone().items():
            if knows_of_end(self.card, subject):
                del self.fates[subject]
            elif fate.change and subject not in self.names and (moved := self._moved_from(fate)):
                self.fates[subject] = Fate(fate.change._replace(kind="changed", name=moved), ())

    def age(self, problem: str = "") -> Age:
        """With a `problem` not all is known, so the card is at most flagged."""
        changes = dict.fromkeys(fate.change for fate in self.fates.values() if fate.change)
        ordered = sorted(changes, key=lambda change: _GRAVITY.index(change.kind))
        is_silenced = not problem and self._has_lost_its_point() and not is_rule(self.card)
        return Age(tuple(ordered), is_silenced, problem)

    def _gone(self) -> dict[Subject, Fate]:
        return {subject: fate for subject, fate in self.fates.items() if fate.is_gone}

    def _removal(self, subject: Subject, removals: dict[str, Removal]) -> Removal | None:
        removal = removals.get(subject.name)
        if not removal or not self.since.includes(
            self.history.numbers[removal.commit], removal.path
        ):
            return None
        is_code = subject.kind == "script" or is_set_as_code(self.card, subject.name)
        return removal if is_code or removal.was_definition else None

    def _moved_from(self, fate: Fate) -> str:
        """A removed file, if an identifier of the card's was defined there and lives on."""
        living = [s for s in self.names if s in self.fates and not self.fates[s].is_gone]
        for path in fate.files[:MAX_FILES_READ]:
            commit = self.history.commits[next(self.since.commits_of(path))]
            if any(name_fates.has_moved(self.history, s.name, commit.hash, path) for s in living):
                return path
        return ""

    def _has_lost_its_point(self) -> bool:
        """Whether all its `paths` are gone, or half of what its title names, or all it names."""
        if not (gone := self._gone()):
            return False
        patterns = [subject for subject in self.fates if subject.kind == "patterns"]
        if patterns and all(subject in gone for subject in patterns):
            return True
        # The file in which a name was is only named to say where to find it.
        homes = {
            file for subject, fate in gone.items() if subject in self.names for file in fate.files
        }
        living = [s for s in self.fates if s not in gone and not self._is_home(s, homes)]
        living = [s for s in living if not any(is_owner(self.card, s, member) for member in gone)]
        if any(subject.is_central for subject in self.fates):
            lost = sum(subject.is_central for subject in gone)
            return lost >= max(sum(subject.is_central for subject in living), 1)
        return not living and not all(is_aside(self.card, subject) for subject in gone)

    def _is_home(self, subject: Subject, homes: set[str]) -> bool:
        files = self.fates[subject].files
        return subject not in self.names and bool(files) and homes.issuperset(files)
