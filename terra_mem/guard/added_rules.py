"""The rules that config.toml adds, read as their writer meant them."""

from terra_mem.commands.command_patterns import AS_ROOT
from terra_mem.commands.invocation import Invocation, parse_assignments, program_name
from terra_mem.commands.layers import innermost_tool, run_by_wrapper, with_command
from terra_mem.commands.plain_tools import with_plain_name
from terra_mem.guard.rulebook import GuardRule, built_in_rules
from terra_mem.guard.settings import GuardSettings, pattern_words
from terra_mem.store.config import as_list
from terra_mem.store.rule_format import Rule
from terra_mem.text.words import one_line


def custom_rules(settings: GuardSettings) -> dict[str, GuardRule]:
    rules = [
        GuardRule(
            id=entry["id"].strip().lower(),
            reason="is against a rule in config.toml: " + _clean_sentence(entry["reason"]),
            safer=_clean_sentence(entry.get("safer", "")),
            verdict=entry.get("verdict", "block").strip().lower(),
            match=tuple(map(_plain_pattern, as_list(entry["match"]))),
            unless=tuple(as_list(entry.get("unless", []))),
            domain="Added in config.toml",
        )
        for entry in settings.added
    ]
    return {rule.id: rule for rule in rules if rule.id not in built_in_rules()}


def as_rule(added: GuardRule) -> Rule:
    return Rule(("run",), verdict=added.verdict, patterns=added.match, unless_terms=added.unless)


def breaks_rule(added: GuardRule, call: Invocation) -> bool:
    """The guard asks this of every call that it finds, on this machine or another."""
    from terra_mem.rules.acts import Act, is_broken  # most projects add no rule

    return is_broken(as_rule(added), Act("run", call=call))


def _plain_pattern(pattern: str) -> str:
    """`ENV=prod npx ./bin/ship now` as `ENV=prod ship now`, which any launcher then meets."""
    assigned, words = pattern_words(pattern)
    call = with_command(Invocation("", assignments=parse_assignments(assigned)), tuple(words))
    while "|" not in call.typed and (inner := run_by_wrapper(call)):
        call = inner
    tool = innermost_tool(call)
    names = (call.typed if tool is call else tool.program).split("|")
    programs = [with_plain_name(Invocation(program_name(name))).program for name in names]
    conditions = ["=".join(pair) for pair in call.assignments]
    conditions += [name for name in call.wrappers if name in AS_ROOT][:1]
    terms = (*conditions, "|".join(programs), *tool.args)
    return " ".join("?".join(term.split()) for term in terms)


def _clean_sentence(text: object) -> str:
    return one_line(str(text), 300).rstrip(".")
