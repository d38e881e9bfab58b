"""Find two rules of which one demands what the other stops."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from terra_mem.commands.command import Command
from terra_mem.curation.rules.listing import ListedRule
from terra_mem.errors import Refused
from terra_mem.rules.acts import Act, is_broken
from terra_mem.store.card_rule import stated_rule
from terra_mem.store.rule_format import Rule, quoted
from terra_mem.text.path_patterns import fitting

# Such a file has to change, only not by an edit.
_GENERATED = r"(?i)generat|by hand|hand-|manual|directly|\block|lock\b"


def find_contradictions(
    asking: ListedRule, others: Sequence[ListedRule]
) -> Iterator[tuple[ListedRule, str]]:
    """Each rule that stops something which `asking` asks for, and that thing."""
    commands = {
        group: [_run_acts(rule, text) for text in group]
        for rule in asking.rules
        for group in _wanted_commands(asking, rule)
    }
    for other in others:
        if other.id == asking.id or other.idle or other.guard_rule:
            continue
        with suppress(Refused):  # a bad pattern is named as an invalid rule
            stopped = [
                quoted(group)
                for group, choices in commands.items()
                if all(_stops(other, acts) for acts in choices)
            ]
            for rule in asking.rules:
                stopped += _stopped_companions(rule, other) + _stopped_texts(rule, other)
            if stopped:
                yield other, stopped[0]


def _wanted_commands(listed: ListedRule, rule: Rule) -> list[tuple[str, ...]]:
    """Groups of commands, of each of which one has to be allowed."""
    preferred = rule.preferred
    if rule.command and not preferred and listed.card:
        preferred = tuple(filter(None, [stated_rule(listed.title, listed.card.body).prefer]))
    return [*rule.unless_ran, *([preferred] if preferred else [])]


def _run_acts(rule: Rule, text: str) -> list[Act]:
    folders = _examples(rule.paths)[:1] if rule.when == ("run",) else []
    return [Act("run", folders, call.text, call=call) for call in Command(text).calls]


def _stops(listed: ListedRule, acts: Sequence[Act]) -> bool:
    """A rule with a way out, or one that only warns, can be kept together with any other."""
    firm = [
        rule
        for rule in listed.rules
        if rule.verdict != "warn" and not rule.unless_changed and not rule.except_paths
    ]
    return any(is_broken(rule, act) for rule in firm for act in acts)


def _stopped_companions(rule: Rule, other: ListedRule) -> list[str]:
    about_files = other._replace(rules=[each for each in other.rules if each.paths])
    moments = ["commit"] if re.search(_GENERATED, other.title) else ["commit", "edit"]
    paths = _examples(rule.unless_changed)
    if paths and all(_stops(about_files, [Act(m, [path]) for m in moments]) for path in paths):
        return [f"a change to {quoted(rule.unless_changed)}"]
    return []


def _stopped_texts(rule: Rule, other: ListedRule) -> list[str]:
    """Where one rule needs a pattern in the text, and the other forbids that pattern."""
    if rule.matches or not rule.unless_matches:
        return []
    paths = _examples(rule.paths)[:1]
    for ban in other.rules:
        moments = [moment for moment in rule.when if moment in ban.when]
        if not (moments and ban.matches and ban.command == rule.command):
            continue
        if paths and ban.paths and not any(fitting(ban.paths, paths)):
            continue
        is_same = set(rule.unless_matches) <= set(ban.matches) and not ban.unless_matches
        plain = [re.sub(r"\(\?\w+\)|\\b|[\^$\\]", "", pattern) for pattern in rule.unless_matches]
        acts = [Act(moments[0], paths, text) for text in plain]
        if is_same or all(is_broken(ban, act) and not is_broken(rule, act) for act in acts):
            return [f"text that matches {quoted(rule.unless_matches)}"]
    return []


def _examples(patterns: Sequence[str]) -> list[str]:
    """A file that fits each pattern."""
    names = (re.sub(r"\*+|\?", "x", p).lstrip("/") for p in patterns if not p.startswith("!"))
    return [f"{name}x" if name.endswith("/") else name for name in names]
