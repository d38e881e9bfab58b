"""The `[guard]` table of config.toml: added rules, relaxed rules, and blocks as questions."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from terra_mem.errors import BadFile
from terra_mem.guard.triggers import load_triggers, program_key
from terra_mem.memory.memory import Memory
from terra_mem.store.config import (
    GUARD_ENTRY_KEYS,
    as_list,
    entry_problems,
    guard_entries,
    guard_problems,
    lowercase_keys,
    normalise_text,
    read_config,
    valid_entries,
)
from terra_mem.store.files import Json
from terra_mem.store.project import user_folder
from terra_mem.store.trust import is_approved

GUARD_APPROVAL = "guard"


class GuardSettings(NamedTuple):
    memory: Memory | None
    user: Json
    team: Json

    @property
    def added(self) -> list[Json]:
        """An untrusted clone's rules are somebody else's text, and do not reach an agent."""
        hidden = self.memory is not None and self.memory.index.hide_team
        return valid_entries(self.user, "rules") + (
            [] if hidden else valid_entries(self.team, "rules")
        )

    @property
    def programs(self) -> frozenset[str]:
        """The words of which a command needs one to match an added rule."""
        keys: set[str] = set()
        launchers = load_triggers()["words"]["launchers"].split() if self.added else []
        for pattern in (pattern for rule in self.added for pattern in as_list(rule["match"])):
            words = pattern_words(pattern)[1] or [""]
            # Only the parser could tell which word after a launcher is the program.
            is_launched = program_key(words[0].rpartition("/")[2]) in launchers
            for word in words if is_launched else words[:1]:
                keys.update(program_key(name.rpartition("/")[2]) for name in word.split("|"))
        return frozenset(keys - {""})

    @property
    def awaits_approval(self) -> bool:
        content = describe_relaxations({"guard": self.team})
        return bool(
            content
            and self.memory
            and not is_approved(self.memory.project, GUARD_APPROVAL, content)
        )

    def active_overrides(self) -> tuple[dict[str, str], bool]:
        """The verdicts of relaxed rules by id, and whether blocks become questions."""
        tables = [self.user] if self.awaits_approval else [self.team, self.user]
        relaxed = {
            normalise_text(entry["rule"]): normalise_text(entry.get("to", "allow"))
            for table in tables
            for entry in valid_entries(table, "relax")
        }
        choices = [normalise_text(table["blocks"]) for table in tables if "blocks" in table]
        return relaxed, choices[-1:] == ["ask"]


def load_guard_settings(memory: Memory | None) -> GuardSettings:
    if memory:
        return GuardSettings(memory, _guard_table(memory.user_config), _guard_table(memory.config))
    try:
        return GuardSettings(None, _guard_table(read_config(f"{user_folder()}/config.toml")), {})
    except BadFile:  # without the user's settings every built-in rule still holds
        return GuardSettings(None, {}, {})


def describe_relaxations(config: Json) -> str:
    """What in a config weakens the guard, as the text that a person reads and approves."""
    table = _guard_table(config)
    lines = [
        f"{normalise_text(entry['rule'])} is relaxed to"
        f" {normalise_text(entry.get('to', 'allow'))}: "
        + json.dumps(entry["reason"], ensure_ascii=False)
        for entry in valid_entries(table, "relax")
    ]
    if normalise_text(table.get("blocks")) == "ask":
        lines.append("blocks become questions to the user")
    return "\n".join(lines)


def find_config_problems(config: Json) -> list[tuple[str, str]]:
    """What is wrong with the table, as a key to find the line by, and a cause."""
    found = list(guard_problems(config))
    for kind in GUARD_ENTRY_KEYS:
        for number, entry in enumerate(guard_entries(_guard_table(config), kind), 1):
            if not any(entry_problems(kind, entry)):
                causes = [*_built_in_conflicts(kind, entry), *_idle_terms(entry)]
                found += [
                    (f"guard.{kind}", f"[[guard.{kind}]] entry {number}: {c}") for c in causes
                ]
    return found


def pattern_words(pattern: str) -> tuple[list[str], list[str]]:
    """A pattern's leading assignments, and its other words. Quotes group, as in a shell."""
    found = re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", pattern)
    words = [re.sub(r"""(["'])(.*?)\1""", r"\2", word) for word in found]
    count = next((n for n, word in enumerate(words) if not re.match(r"\w+=", word)), len(words))
    return words[:count], words[count:]


def _guard_table(config: Json) -> Json:
    return lowercase_keys(config.get("guard"))


def _idle_terms(entry: Json) -> Iterator[str]:
    """What can never match, in a rule whose other patterns still hold."""
    for pattern in as_list(entry.get("match", [])):
        if not program_key("".join(pattern_words(pattern)[1][:1])):
            yield f"{pattern!r} never matches: it names no program"
        if re.search(r"(^|\s)(&&|\|\|?|>>?|<)(\s|$)|;(\s|$)", re.sub(r"([\"']).*?\1", "", pattern)):
            yield f"{pattern!r} never matches: a pattern is one command, without && | ; or >"
    for term in as_list(entry.get("unless", [])):
        if re.match(r"-\S+\s", term):
            yield f"unless {term!r} never applies: write one term, such as --env=staging"


def _built_in_conflicts(kind: str, entry: Json) -> Iterator[str]:
    from terra_mem.guard.rulebook import built_in_rules  # a hook has no need of it

    name = normalise_text(entry.get("id" if kind == "rules" else "rule"))
    rule = built_in_rules().get(name)
    if kind == "rules" and rule:
        yield f"{name} is a built-in rule; choose another id"
    elif kind == "relax" and not rule:
        yield f"there is no built-in rule {name}; `terra-mem guard --rules` lists them"
    elif kind == "relax" and rule and not rule.relaxable:
        yield f"{name} cannot be relaxed; `terra-mem allow {name}` lets one command through"
