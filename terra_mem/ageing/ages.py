"""How cards have aged. It is worked out on reading, and nothing but the cache is written."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from weakref import WeakKeyDictionary

from terra_mem.ageing import name_fates
from terra_mem.ageing.age import Age
from terra_mem.ageing.history import History, OutOfTime
from terra_mem.ageing.since import since_written
from terra_mem.ageing.subjects import subjects_of
from terra_mem.ageing.verdict import Inquiry
from terra_mem.commands.runner import start_detached
from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card
from terra_mem.store.git_head import head_stamp

# How long git may take in all: for a hook, for the MCP server and for a person.
HOOK_SECONDS, AGENT_SECONDS, PERSON_SECONDS = 0.7, 3, 120
RETRY_SECONDS = 600

_HISTORIES: WeakKeyDictionary[Memory, History] = WeakKeyDictionary()


def ages_of(memory: Memory, cards: Iterable[Card]) -> dict[str, Age]:
    """The age of each card, by id. What git cannot tell in time is left out, never guessed."""
    cards = list(cards)
    ages = {card.id: Age() for card in cards}
    stamp = head_stamp(memory.project.root) if cards else ""
    named = [(card, found) for card in cards if stamp and (found := subjects_of(card))]
    if not named:
        return ages
    inquiries: list[Inquiry] = []
    try:
        with history_of(memory, stamp) as history:
            for card, subjects in named:
                if since := since_written(history, card):
                    inquiries.append(Inquiry(card, subjects, since))
            _look_for_names(history, inquiries)
    except Refused as error:
        ages |= {card.id: Age(problem=str(error)) for card, _ in named}
        return ages | {inquiry.card.id: inquiry.age(str(error)) for inquiry in inquiries}
    return ages | {inquiry.card.id: inquiry.age() for inquiry in inquiries}


def age_of(memory: Memory, card: Card) -> Age:
    return ages_of(memory, [card])[card.id]


def stale_cards(memory: Memory) -> list[tuple[Card, Age]]:
    """Every active card that names something which is gone. Not for a hook."""
    cards = memory.index.cards()
    ages = ages_of(memory, cards)
    return [(card, ages[card.id]) for card in cards if ages[card.id].stale]


@contextmanager
def history_of(memory: Memory, stamp: str) -> Iterator[History]:
    """What an agent has no time for is left to a process of its own, which fills the cache."""
    history = _HISTORIES.get(memory)
    if not (history and history.stamp == stamp):
        history = _HISTORIES[memory] = History(memory, stamp)
    asked = memory.project.folder("local", "index", f"{memory.project.worktree}.ageing")
    seconds: float = AGENT_SECONDS if memory.for_agent else PERSON_SECONDS
    if memory.nonblocking:
        seconds = 0 if _is_recent(asked) else HOOK_SECONDS
    history.deadline = time.monotonic() + seconds
    try:
        yield history
    except OutOfTime:
        if memory.for_agent and not _is_recent(asked):
            with suppress(OSError), open(asked, "w"):
                program = [sys.executable, "-P", "-m", "terra_mem.ageing.catch_up"]
                start_detached([*program, memory.project.root, asked])
        raise


def _look_for_names(history: History, inquiries: list[Inquiry]) -> None:
    reaches: dict[str, int] = {}
    for inquiry in inquiries:
        reach = inquiry.since.reach if inquiry.open_names else 0
        reaches |= {name: max(reach, reaches.get(name, 0)) for name in inquiry.open_names}
    removals = name_fates.find_removals(history, reaches)
    wanted = {name for inquiry in inquiries for name in inquiry.names_to_find(removals)}
    places = name_fates.find_places(history, wanted)
    for inquiry in inquiries:
        inquiry.settle(removals, places)


def _is_recent(path: str) -> bool:
    try:
        return time.time() - os.path.getmtime(path) < RETRY_SECONDS
    except OSError:
        return False
