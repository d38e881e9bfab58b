"""Put a briefing together within its budget, and say what it leaves out."""

import math
import os
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from terra_mem.ageing.age import Age
from terra_mem.ageing.ages import ages_of
from terra_mem.briefing import wording
from terra_mem.briefing.last_session import LastSession, last_session
from terra_mem.briefing.layout import FULL, Item, Page, Ranking, fit
from terra_mem.briefing.ranking import Candidates, Capabilities
from terra_mem.context import Context
from terra_mem.findings import Finding, advice
from terra_mem.memory import priorities, queries
from terra_mem.memory.continuity import SUMMARY
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.reminders.telling import note_briefed
from terra_mem.store import config
from terra_mem.store.card_paths import is_about_files
from terra_mem.store.cards import Card
from terra_mem.store.events import MAX_REPLY_BYTES, Event
from terra_mem.store.priority import PINNED
from terra_mem.text.own_words import SECTION_TAG
from terra_mem.text.words import pluralise

UNTRUSTED = (
    "terra-mem: the team memory in .memory/ is not trusted in this clone and is not shown;"
    " a person can run `terra-mem trust`."
)
ALWAYS_BRIEFED_RULES = 40
_AGEING_ROUNDS = 3  # each card that proves gone makes room for one that was not looked at
_NOUNS = {
    "pinned": "pinned note",
    "rules": "rule",
    "facts": "fact",
    "lessons": "lesson",
    "procedures": "procedure",
}


class Briefing(NamedTuple):
    text: str  # empty when there is nothing to tell
    given: list[tuple[Item, str]]  # each with its line
    left_out: dict[str, int]  # by section, and "other" for cards that no briefing has
    unreached: list[Card]  # rules and pinned cards that it leaves out, and that no hook tells
    last_session: LastSession | None

    @property
    def given_whole(self) -> list[str]:
        """The items that need no second telling. A card with `paths` still comes at its files."""
        whole = (item for item, line in self.given if item.is_whole and _says_all(item, line))
        return [item.id for item in whole if not (item.card and is_about_files(item.card))]


def brief(context: Context) -> list[Finding]:
    """The handler for a session's start."""

    def hooks() -> Capabilities:
        found = context.hook().capabilities() if context.hook else None
        # No hook is told of the end of a subagent's turn.
        return found - {"turns"} if found and context.event.agent else found

    briefing = compose_briefing(context.memory, context.event, hooks)
    note_briefed(context, briefing.given_whole)
    return [advice(briefing.text)] if briefing.text else []


def budget_of(memory: Memory) -> int:
    key = config.BRIEFING_CHARS
    return int(memory.config.get(key) or memory.user_config.get(key) or config.DEFAULT_BRIEFING)


def compose_briefing(
    memory: Memory, start: Event, hooks: Callable[[], Capabilities], *, exact: bool = False
) -> Briefing:
    """`hooks` is asked only if something must give way.

    A hook looks only at as many cards as could fit. With `exact`, `unreached` is complete.
    """
    budget = budget_of(memory)
    candidates = Candidates(memory, start.at, 0 if exact else budget)
    return _Composer(memory, start, candidates, budget).compose(hooks)


def whole_briefing(memory: Memory, start: Event) -> Briefing:
    """With no budget: every rule, fact, lesson and healthy procedure."""
    return _Composer(memory, start, Candidates(memory, start.at, 0), math.inf).compose(frozenset)


class _Composer:
    def __init__(self, memory: Memory, start: Event, candidates: Candidates, budget: float) -> None:
        self._memory, self._start, self._candidates = memory, start, candidates
        self._budget = budget
        self._last = last_session(memory, start)
        self._ages: dict[str, Age] = {}

    def compose(self, hooks: Callable[[], Capabilities]) -> Briefing:
        ranking = self._ranking(hooks)
        for _ in range(_AGEING_ROUNDS):
            briefing = self._fitted(ranking)
            new = [i.card for i, _ in briefing.given if i.card and i.id not in self._ages]
            ages = ages_of(self._memory, new) if new else {}
            self._ages |= ages
            if not any(age.note for age in ages.values()):
                return briefing
        known = ([i for i in tier if not i.card or i.id in self._ages] for tier in ranking[1:])
        return self._fitted(Ranking(ranking.essential, *known))

    def _ranking(self, hooks: Callable[[], Capabilities]) -> Ranking:
        """Nothing is left to the hooks while there is room, nor any of a few rules that all fit."""
        ranking = self._candidates.ranking(frozenset())
        trial = self._fitted(ranking)
        rules = sum(item.section == "rules" for item in ranking.essential)
        keep_rules = rules <= ALWAYS_BRIEFED_RULES and not trial.unreached
        is_crowded = trial.left_out.keys() - {"other"}
        if is_crowded and self._candidates.may_be_deferred(keep_rules=keep_rules):
            return self._candidates.ranking(hooks(), keep_rules=keep_rules)
        return ranking

    def _fitted(self, ranking: Ranking) -> Briefing:
        """The room shrinks until the last line, whose length depends on what fits, fits too."""
        ranking = Ranking(*map(self._aged, ranking))
        if self._last:
            is_own = self._start.source == "compact"
            last = wording.last_session_item(self._last, is_own=is_own)
            ranking = ranking._replace(essential=[last, *ranking.essential])
        room = self._budget
        while True:
            page = fit(ranking, room)
            left_out = self._left_out(ranking, page)
            closing = _left_out_line(left_out, ranking, page, is_sample=self._unseen["rules"] > 0)
            text = "\n".join([*self._notice, *page.lines(), *closing])
            size = len(text.encode(errors="replace"))
            # Hosts count bytes, and a character has at most four.
            excess = max(len(text) - self._budget, math.ceil((size - MAX_REPLY_BYTES) / 4))
            if excess <= 0 or self._budget == math.inf:
                lost = [i.card for i in ranking.essential if i.card and i not in page]
                return Briefing(text, page.given(), left_out, lost, self._last)
            room = min(room, sum(len(line) + 1 for line in page.lines())) - excess

    def _aged(self, items: list[Item]) -> list[Item]:
        ages = ((item, self._ages.get(item.id, Age()) if item.card else Age()) for item in items)
        return [wording.with_age(item, age) for item, age in ages if not age.silenced]

    def _left_out(self, ranking: Ranking, page: Page) -> dict[str, int]:
        """Neither what is gone nor a lesson that is not worth telling counts as left out."""
        known = Counter(item.section for item in ranking.items)
        given = Counter(item.section for item, _ in page.given())
        counts = {name: known[name] + self._unseen[name] - given[name] for name in _NOUNS}
        return {name: n for name, n in (counts | {"other": self._unseen["other"]}).items() if n > 0}

    @cached_property
    def _unseen(self) -> Counter[str]:
        """How many cards were no candidates, by the section in which they would be."""
        index, candidates = self._memory.index, self._candidates
        seen = Counter(i.section for i in candidates.ranking(frozenset()).items if i.card)
        held = Counter[str]()
        for priority, kind, number in priorities.counts_by_priority(index):
            held["pinned" if priority == PINNED else "rules"] += number
            held["facts"] -= number * (kind == "environment_fact")
        held["facts"] += index.count(CardFilter(type="environment_fact"))
        everything = index.count(CardFilter(except_subtype=SUMMARY)) - len(candidates.idle_lessons)
        held["other"] = everything - sum(held.values()) - seen["lessons"]
        return held - seen

    @cached_property
    def _notice(self) -> list[str]:
        return [UNTRUSTED] if _has_untrusted_memory(self._memory) else []


def _left_out_line(
    counts: dict[str, int], ranking: Ranking, page: Page, *, is_sample: bool
) -> list[str]:
    """`is_sample` if there are more rules than were ranked."""
    listed = {
        name: pluralise(counts[name], noun) for name, noun in _NOUNS.items() if name in counts
    }
    raised = sum(item.section == "rules" and item not in page for item in ranking.deferred)
    if raised and raised == counts["rules"]:
        listed["rules"] += " that a hook raises when due"
    elif raised:
        listed["rules"] += f" of which a hook raises {'at least ' * is_sample}{raised:,}"
    parts = [f"{', '.join(listed.values())} (`terra-mem brief --all`)"] if listed else []
    if "other" in counts:
        noun = "other note" if parts or page.given() else "note"
        parts.append(f"{pluralise(counts['other'], noun)} (`terra-mem recall TEXT`)")
    return [f"{SECTION_TAG} Left out: {', '.join(parts)}."] if parts else []


def _says_all(item: Item, line: str) -> bool:
    """In any form, with or without its id."""
    return line.endswith(item.forms[FULL].partition(": ")[2])


def _has_untrusted_memory(memory: Memory) -> bool:
    if not memory.index.hide_team:
        return False
    folders = (memory.project.folder("team", name) for name in ("kg", "procedures"))
    names = (name for folder in folders if os.path.isdir(folder) for name in os.listdir(folder))
    has_files = any(name.endswith((".md", ".jsonl")) for name in names)
    return has_files or queries.holds_team_cards(memory.index)
