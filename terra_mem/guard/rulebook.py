"""The built-in rules, read from `rules/*.toml`."""

import os
from functools import cache
from typing import Any, NamedTuple


class GuardRule(NamedTuple):
    id: str
    reason: str
    safer: str = ""
    verdict: str = "block"
    catastrophic: bool = False
    match: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    domain: str = ""

    @property
    def relaxable(self) -> bool:
        return not self.catastrophic and not self.id.startswith("self.")


class RuleHit(NamedTuple):
    """A rule that applies, and to what."""

    rule: str
    detail: str = ""


@cache
def built_in_rules() -> dict[str, GuardRule]:
    import tomllib

    folder = os.path.join(os.path.dirname(__file__), "rules")
    rules: dict[str, GuardRule] = {}
    for name in sorted(name for name in os.listdir(folder) if name.endswith(".toml")):
        with open(os.path.join(folder, name), "rb") as file:
            domain = tomllib.load(file)
        rules |= {table["id"]: _parse_rule(table, domain["title"]) for table in domain["rules"]}
    return rules


def _parse_rule(table: dict[str, Any], domain: str) -> GuardRule:
    lists: dict[str, Any] = {key: tuple(table.get(key, ())) for key in ("match", "unless")}
    return GuardRule(**(table | lists), domain=domain)
