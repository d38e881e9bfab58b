"""Everything in a project that can stop an act, in one form: cards, synonyms and guard rules."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from terra_mem.errors import Refused
from terra_mem.guard.added_rules import custom_rules
from terra_mem.guard.rulebook import GuardRule
from terra_mem.guard.settings import GuardSettings, load_guard_settings
from terra_mem.memory.memory import Memory
from terra_mem.rules.effects import describe_avoided, why_no_command
from terra_mem.rules.stated_in import lost_source, source_of
from terra_mem.store import config, front_matter
from terra_mem.store.cards import Card
from terra_mem.store.files import read_text
from terra_mem.store.rule_format import Rule, avoid_rules, describe_rule, quoted, rules_of
from terra_mem.store.rule_validation import rule_problems


class ListedRule(NamedTuple):
    id: str
    title: str
    rules: list[Rule]
    scope: str
    path: str  # the file that holds it
    source: str  # that file as the project names it, or the instruction that it was read from
    card: Card | None = None
    guard_rule: GuardRule | None = None  # of `[[guard.rules]]`, whose patterns are the guard's
    idle: str = ""  # why it stops nothing at present
    root: str = ""  # the project's, for a card

    @property
    def effects(self) -> list[str]:
        """What it stops, in sentences. Commands that are stopped alike share one."""
        alike: dict[Rule, tuple[str, ...]] = {}
        avoided = avoid_rules(self.card) if self.card else []
        for rule in (rule for rule in self.rules if rule not in avoided):
            rest = rule._replace(command=("",) * bool(rule.command))
            alike[rest] = alike.get(rest, ()) + rule.command
        said = [describe_rule(rule._replace(command=commands)) for rule, commands in alike.items()]
        if self.guard_rule and self.guard_rule.unless:
            return [f"{said[0][:-1]}, unless it has {quoted(self.guard_rule.unless)}."]
        return describe_avoided(self.card, self.root) + said if self.card else said

    @property
    def line(self) -> int:
        text = read_text(self.path)
        if self.guard_rule:
            return config.line_of(text, "guard.rules")
        key = "synonyms" if not self.card else "rules" if "rules" in self.card.meta else "avoid"
        return front_matter.line_of(text, key)


def list_rules(memory: Memory) -> list[ListedRule]:
    cards = (list_card(memory, card) for card in memory.index.cards())
    return [*(each for each in cards if each.rules), *_synonyms(memory), *_guard_rules(memory)]


def find_rule(memory: Memory, given: str) -> ListedRule:
    """By a prefix of its id. A card that is disabled is found too, so that it can be tried."""
    wanted = given.strip().lower()
    others = [*_synonyms(memory), *_guard_rules(memory)]
    if exact := [each for each in others if each.id.lower() == wanted]:
        return exact[0]
    near = [each for each in others if wanted and each.id.lower().startswith(wanted)]
    try:
        listed = list_card(memory, memory.index.resolve(given))
    except Refused:
        if len(near) != 1:
            raise
        return near[0]
    if not listed.rules:
        raise Refused(f"{listed.id} holds no rule that can be checked; see `terra-mem rules list`")
    return listed


def list_card(memory: Memory, card: Card) -> ListedRule:
    project = memory.project
    rules = [rule for rule in rules_of(card) if not rule_problems(rule.as_json())]
    code = [(phrase,) for phrase in card.paused_commands if why_no_command(phrase, project.root)]
    rules = [rule for rule in rules if rule.command not in code or rule not in avoid_rules(card)]
    source = source_of(card) or project.relative(card.path)
    idle = lost_source(card, project.root) if rules else ""
    return ListedRule(
        card.id,
        card.title,
        rules,
        card.scope,
        card.path,
        source,
        card,
        idle=idle,
        root=project.root,
    )


def _synonyms(memory: Memory) -> Iterator[ListedRule]:
    for concept in memory.thesaurus.files("team"):
        rules = [Rule(("run",), (term,), preferred=(concept.name,)) for term in concept.synonyms]
        if rules:
            path = memory.project.folder("team", "kg", concept.file)
            title = f"Use {concept.name}, not {' or '.join(concept.synonyms)}"
            yield ListedRule(
                concept.name, title, rules, "team", path, memory.project.relative(path)
            )


def _guard_rules(memory: Memory) -> Iterator[ListedRule]:
    settings = load_guard_settings(memory)
    for scope, own in (
        ("team", GuardSettings(memory, {}, settings.team)),
        ("global", GuardSettings(memory, settings.user, {})),
    ):
        path = os.path.join(memory.project.folder(scope), "config.toml")
        for rule in custom_rules(own).values():
            title = rule.reason.partition(": ")[2]
            shown = [Rule(("run",), rule.match, verdict=rule.verdict)]
            source = memory.project.relative(path)
            yield ListedRule(rule.id, title, shown, scope, path, source, guard_rule=rule)
