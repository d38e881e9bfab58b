"""Say what is wrong with a card's `rules`, and how to write them. This compiles their patterns."""

import re
from typing import Any

from terra_mem.errors import Refused
from terra_mem.store.rule_format import MAX_RULES, Rule, read_rule, rule_entries
from terra_mem.text.path_patterns import compile_paths
from terra_mem.text.safe_patterns import compile_pattern
from terra_mem.text.words import one_line


def validate_rules(value: Any) -> list[Rule]:
    """The rules of a `rules` key. `Refused` names every one that is invalid."""
    if problems := rule_problems(value):
        raise Refused("; ".join(problems))
    return [read_rule(entry) for entry in rule_entries(value)]


def rule_problems(value: Any) -> list[str]:
    entries, problems = rule_entries(value), []
    if len(entries) > MAX_RULES:
        problems.append(f"a card holds at most {MAX_RULES} rules; move the rest to another")
    for number, entry in enumerate(entries[:MAX_RULES], 1):
        try:
            _check_patterns(read_rule(entry))
        except Refused as error:
            problems.append(f"rule {number}: {error}")
    return problems


def _check_patterns(rule: Rule) -> None:
    for key in ("matches", "unless_matches"):
        for pattern in getattr(rule, key):
            _check_text_pattern(key, pattern)
    for key in ("paths", "except_paths", "unless_changed"):
        for pattern in getattr(rule, key):
            check_path_pattern(key, pattern)
    if rule.paths and all(pattern.startswith("!") for pattern in rule.paths):
        raise Refused("`paths` only leaves files out; list them under `except_paths`, without `!`")
    for command in (*rule.command, *(one for group in rule.unless_ran for one in group)):
        if {"&&", "||", "|"} & set(command.split()):
            raise Refused(
                f"`{one_line(command, 60)}` is more than one command; list each by itself"
            )


def _check_text_pattern(key: str, pattern: str) -> None:
    if "\b" in pattern:
        raise Refused(f"`{key}` holds a backspace: write `\\b` in single quotes, or as `\\\\b`")
    try:
        compile_pattern(pattern)
    except Refused as error:
        hint = "Put `\\` before a bracket or other sign that is meant as text"
        if re.search(r"\(\?<?[=!]|\\[1-9]", pattern):
            hint = "It has no look-around or back-references; put exceptions in `unless_matches`"
        raise Refused(f"`{key}` is not RE2 syntax ({one_line(str(error), 80)}). {hint}") from None


def check_path_pattern(key: str, pattern: str) -> None:
    named = f"`{key}` has `{one_line(pattern, 60)}`"
    if re.search(r"\{[^{}]*,[^{}]*\}", pattern):
        raise Refused(f"{named}, but .gitignore patterns have no braces; list each by itself")
    if pattern.startswith(("../", "~/")):
        raise Refused(f"{named}, which is outside the project; write it from the project's root")
    try:
        compile_paths((pattern,))
    except Refused as error:
        raise Refused(f"{named}, which is no .gitignore pattern: {error}") from None
