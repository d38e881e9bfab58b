"""The built-in rules, read from `rules/*.toml`."""

from functools import cache
from typing import Any, NamedTuple

from terra_mem.tables import load_table, table_names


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
    reason: str = ""  # where the rule's own would not fit


@cache
def built_in_rules() -> dict[str, GuardRule]:
    domains = map(load_table, table_names("guard/rules"))
    return {
        row["id"]: _parse_rule(row, domain["title"])
        for domain in domains
        for row in domain["rules"]
    }


def _parse_rule(row: dict[str, Any], domain: str) -> GuardRule:
    fields = {key: value for key, value in row.items() if key not in ("examples", "near_misses")}
    for key in ("match", "unless"):
        fields[key] = tuple(row.get(key, ()))
    return GuardRule(**fields, domain=domain)
