"""What a briefing could say, in the order in which it deserves the room."""

from functools import cached_property

from terra_mem.briefing import wording
from terra_mem.briefing.layout import Item, Ranking
from terra_mem.briefing.lessons import ranked_lessons
from terra_mem.failures.pitfall import load_pitfalls
from terra_mem.memory import priorities
from terra_mem.memory.importance import importance
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.procedures.catalogue import healthy_procedures, procedure_summaries
from terra_mem.store.activity import DAY
from terra_mem.store.card_paths import is_about_files
from terra_mem.store.cards import Card
from terra_mem.store.people import current_person
from terra_mem.store.priority import HOOKED, PINNED, PRIORITIES, PROHIBITION, RULE
from terra_mem.store.rule_format import Rule, rules_of

# What the installed hooks can do, by the names that `doctor` uses. None if none were found.
Capabilities = frozenset[str] | None

_NEEDED_AT = {"edit": "files", "delete": "files", "finish": "turns"}  # otherwise "guard"
_TELLS_OF_FILES = "edits"
_CHARS_A_RULE, _CHARS_A_NOTE = 40, 66  # so many candidates could only just fit
_LESSONS_A_FACT = 3


class Candidates:
    def __init__(self, memory: Memory, now: float, budget: int) -> None:
        """Without a budget, everything is a candidate."""
        self._memory, self._now, index = memory, now, memory.index
        self._ranks: dict[str, tuple[bool, bool, float]] = {}
        everything = 0 if budget else index.count()
        most_rules, most_notes = (budget // n or everything for n in (_CHARS_A_RULE, _CHARS_A_NOTE))
        self._by_priority = {
            priority: self._best_first(self._newest(priority, most_rules))
            for priority in PRIORITIES
        }
        taken = {card.id for cards in self._by_priority.values() for card in cards}
        lessons, self.idle_lessons = ranked_lessons(memory, now, most_notes)
        self.idle_lessons -= taken
        facts = index.cards(
            CardFilter(type="environment_fact"), order="last_added", limit=most_notes
        )
        self._cards = {
            card.id: wording.card_item("pinned" if priority == PINNED else "rules", card)
            for priority, cards in self._by_priority.items()
            for card in cards
        }
        self._cards |= {  # a pinned lesson needs its fix
            p.card.id: wording.lesson_item(p)._replace(section="pinned")
            for p in load_pitfalls(memory, self._by_priority[PINNED])
            if p.fix or p.remedy
        }
        self._notes = _interleaved(
            [wording.lesson_item(p) for p in lessons if p.card.id not in taken],
            [wording.card_item("facts", c) for c in self._best_first(facts) if c.id not in taken],
            [wording.procedure_item(entry) for entry in healthy_procedures(memory)],
        )

    def may_be_deferred(self, *, keep_rules: bool) -> bool:
        has_hooked_rules = any(self._by_priority[HOOKED + s] for s in (PROHIBITION, RULE))
        has_tied_notes = any(item.card and is_about_files(item.card) for item in self._notes)
        return has_tied_notes or (has_hooked_rules and not keep_rules)

    def ranking(self, hooks: Capabilities, *, keep_rules: bool = False) -> Ranking:
        """With `keep_rules`, only other cards are left to the hooks."""
        essential = [self._cards[card.id] for card in self._by_priority[PINNED]]
        uncertain, deferred = list[Item](), list[Item]()
        for priority in (PROHIBITION, RULE):
            cards = list(self._by_priority[priority])
            for card in self._by_priority[HOOKED + priority]:
                if keep_rules:
                    cards.append(card)
                elif hooks is None:  # it may yet be raised, so of the rules it is the first to go
                    uncertain.append(self._cards[card.id])
                elif self._is_raised(card, hooks, forbids=priority == PROHIBITION):
                    deferred.append(self._cards[card.id])
                else:
                    cards.append(card)
            essential += [self._cards[card.id] for card in self._best_first(cards)]
        useful: list[Item] = []
        for item in self._notes:
            is_tied = item.card and _is_told_at_files(item.card, hooks or frozenset())
            (deferred if is_tied else useful).append(item)
        return Ranking(essential + uncertain, useful, deferred)

    def _newest(self, priority: str, limit: int) -> list[Card]:
        index = self._memory.index
        cards = priorities.cards_of_priority(index, priority, limit)
        if len(cards) == limit:  # undated files of a fresh clone would hide what was just said
            cards += priorities.cards_of_priority(
                index, priority, limit, dated_after=self._now - DAY
            )
        return list({card.id: card for card in cards}.values())

    def _is_raised(self, card: Card, hooks: frozenset[str], *, forbids: bool) -> bool:
        def is_heard(rule: Rule) -> bool:
            return (
                hooks.issuperset(_NEEDED_AT.get(moment, "guard") for moment in rule.when)
                # A warning comes with the result, which is too late for what must not be done.
                and not (forbids and rule.verdict == "warn")
                and (not rule.procedure or rule.procedure in self._ready_procedures)
            )

        rules = rules_of(card)
        return _is_told_at_files(card, hooks) or (bool(rules) and all(map(is_heard, rules)))

    def _best_first(self, cards: list[Card]) -> list[Card]:
        """What this user has just said, then what a person has reviewed, then by importance."""
        new = [card for card in cards if card.id not in self._ranks]
        tallies = self._memory.index.tallies(*(card.id for card in new)) if new else {}
        for card in new:
            weight = importance(card, tallies[card.id], self._now)
            self._ranks[card.id] = not self._is_own_news(card), card.draft, -weight
        return sorted(cards, key=lambda card: self._ranks[card.id])

    def _is_own_news(self, card: Card) -> bool:
        """A team card must say so itself: a pull or a fresh clone makes every file new."""
        if card.at < self._now - DAY:
            return False
        made = card.meta.get("generated", {})
        return card.scope != "team" or ("at" in made and made.get("by") == self._person)

    @cached_property
    def _person(self) -> str:
        return current_person(self._memory.project)

    @cached_property
    def _ready_procedures(self) -> set[str]:
        return {e.name for e in procedure_summaries(self._memory) if e.ready and e.enabled}


def _is_told_at_files(card: Card, hooks: frozenset[str]) -> bool:
    return _TELLS_OF_FILES in hooks and is_about_files(card)


def _interleaved(lessons: list[Item], facts: list[Item], procedures: list[Item]) -> list[Item]:
    """So that no sort takes all the room."""
    places = [(number / _LESSONS_A_FACT, item) for number, item in enumerate(lessons)]
    places += [*enumerate(facts), *enumerate(procedures)]
    return [item for _, item in sorted(places, key=lambda place: place[0])]
