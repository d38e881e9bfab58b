"""Rules that deserve a second look, as far as this clone can tell: unused, or often overridden."""

import os
import time
from collections import Counter
from typing import NamedTuple

from terra_mem.curation.rules.listing import ListedRule, list_rules
from terra_mem.guard.rulebook import built_in_rules
from terra_mem.memory.memory import Memory
from terra_mem.store import activity
from terra_mem.store.activity import DAY, Said
from terra_mem.team.status.outcomes import STOPS, overridden_stops

DAYS_TO_JUDGE = 30
SESSIONS_TO_JUDGE = 10
MIN_OVERRIDES = 2


class Overridden(NamedTuple):
    id: str
    rule: ListedRule | None  # None for one of the guard's own
    times: int
    stops: int
    last: Said


class Unfired(NamedTuple):
    rule: ListedRule
    days: int
    sessions: int  # that this clone has a record of, since the rule was written

    @property
    def can_be_judged(self) -> bool:
        return self.days >= DAYS_TO_JUDGE and self.sessions >= SESSIONS_TO_JUDGE


class RuleUse(NamedTuple):
    rules: list[ListedRule]
    overridden: list[Overridden]  # the most often first
    unfired: list[Unfired]  # the oldest first


def rule_use(memory: Memory, scope: str | None = None) -> RuleUse:
    rules = [rule for rule in list_rules(memory) if scope in (None, rule.scope)]
    all_said = activity.read(memory.project, time.time() - activity.KEPT_DAYS * DAY)
    return RuleUse(rules, _overridden(rules, all_said), _unfired(memory, rules, all_said))


def _overridden(rules: list[ListedRule], all_said: list[Said]) -> list[Overridden]:
    """Rules still in force that gave way at least half of the times that they stopped an act."""
    by_id, gave_way = {rule.id: rule for rule in rules}, overridden_stops(all_said)
    stopped = [said for said in all_said if said.kind in STOPS and said.moment != "stopping"]
    stops = Counter(name for said in stopped for name in said.subjects)
    times = Counter(name for said in stopped if said in gave_way for name in said.subjects)
    last = {name: said for said in stopped if said in gave_way for name in said.subjects}
    built_in = built_in_rules()
    return [
        Overridden(name, by_id.get(name), count, stops[name], last[name])
        for name, count in sorted(times.items(), key=lambda item: (-item[1], item[0]))
        if count >= max(MIN_OVERRIDES, stops[name] / 2) and (name in by_id or name in built_in)
    ]


def _unfired(memory: Memory, rules: list[ListedRule], all_said: list[Said]) -> list[Unfired]:
    """Without checks: one that never fails is doing its job."""
    tallies = memory.index.tallies(*(rule.id for rule in rules))
    # Evidence, which `rules list` counts, has nothing of a person's commands.
    stopped = {name for said in all_said if said.kind in STOPS for name in said.subjects}
    last_heard = {said.session: said.at for said in all_said}.values()
    found = []
    for rule in rules:
        is_check = all(each.procedure for each in rule.rules)
        if not (is_check or "fired" in tallies[rule.id] or rule.id in stopped):
            written = rule.card.at if rule.card else _changed_at(rule.path)
            sessions = sum(at > written for at in last_heard)
            found.append(Unfired(rule, int((time.time() - written) // DAY), sessions))
    return sorted(found, key=lambda unfired: -unfired.days)


def _changed_at(path: str) -> float:
    return os.path.getmtime(path) if os.path.exists(path) else time.time()
