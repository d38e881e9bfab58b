"""The text of docs/guard-rules.md."""

from itertools import groupby

from terra_mem.guard.rulebook import GuardRule, built_in_rules

_INTRODUCTION = """\
# Guard rules

Generated from `terra_mem/guard/rules/` by `terra-mem guard --rules --markdown`.
[The guard](guard.md) explains verdicts and how to read a pattern. A rule without patterns is
judged by code that reads the statement or looks at git and the disk. A *catastrophic* rule cannot
be relaxed in `config.toml` and never earns trust in a procedure.
"""


def render_rules_page() -> str:
    sections = [_INTRODUCTION]
    for domain, rules in groupby(built_in_rules().values(), lambda rule: rule.domain):
        sections += [f"## {domain}\n", *map(_render_rule, rules)]
    return "\n".join(sections)


def _render_rule(rule: GuardRule) -> str:
    verdict = rule.verdict.capitalize() + (", catastrophic" if rule.catastrophic else "")
    text = f"### {rule.id}\n\n{verdict}. The command {rule.reason}.\nSafer: {rule.safer}.\n"
    lines = [*rule.match, *(f"unless {term}" for term in rule.unless)]
    return text + ("\n```text\n" + "\n".join(lines) + "\n```\n" if lines else "")
