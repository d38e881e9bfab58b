"""`config.toml`, the project's and the user's."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from terra_mem.errors import BadFile
from terra_mem.store.files import Json, line_at, no_break_space_hint, read_text

FORMAT = 1
BRIEFING_CHARS = "briefing_chars"
MIN_BRIEFING, DEFAULT_BRIEFING, MAX_BRIEFING = 1000, 4000, 8000
KEYS = {"format", "share", "guard", BRIEFING_CHARS}
SHARE_MODES = ("review", "auto")
_RELAXED_TO = ("allow", "warn", "pause")
_ADDED_AS = ("warn", "pause", "block")
GUARD_ENTRY_KEYS = {
    "rules": ("id", "match", "unless", "verdict", "reason", "safer"),
    "relax": ("rule", "to", "reason"),
}
TEMPLATE = f"""\
format = {FORMAT}

# What agents save through MCP stays a local draft until `terra-mem review`.
# With "auto" it goes straight into .memory/learnings/.
share = "review"

# The most that a session is told at its start, in characters.
# {BRIEFING_CHARS} = {DEFAULT_BRIEFING}
"""


class NewerFormat(BadFile):
    """Nothing may be read or rewritten, since its meaning could have changed."""


def read_config(path: str) -> Json:
    """The settings, or none when there is no file. `settings.read_settings` forgives a fault."""
    if not os.path.lexists(path):
        return {}
    text = read_text(path)
    config = parse_toml(path, text)
    for key, cause in value_problems(path, text, config):
        raise BadFile(path, line_of(text, key), cause)
    return config


def parse_toml(path: str, text: str) -> Json:
    """With the top-level keys, and the value of `share`, in lower case."""
    import tomllib

    try:
        config = lowercase_keys(json.loads(json.dumps(tomllib.loads(text), default=str)))
    except (ValueError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        cause = f"not valid TOML: {error}{no_break_space_hint(text)}"
        raise BadFile(path, int(line[1]) if line else 1, cause) from None
    if "share" in config:
        config["share"] = str(config["share"]).strip().lower()
    return config


def value_problems(path: str, text: str, config: Json) -> Iterator[tuple[str, str]]:
    """Each top-level key whose value is wrong, with the cause. A newer format is raised."""
    version = str(config.get("format", FORMAT)).strip().removesuffix(".0")
    if not version.isdecimal() or not int(version):
        yield "format", f"format must be {FORMAT}, not {version!r}"
    elif int(version) > FORMAT:
        cause = f"format {version} is newer than this terra-mem reads ({FORMAT}); upgrade terra-mem"
        raise NewerFormat(path, line_of(text, "format"), cause)
    if config.get("share", "review") not in SHARE_MODES:
        yield "share", 'share must be "review" or "auto"'
    chars = str(config.get(BRIEFING_CHARS, DEFAULT_BRIEFING)).strip()
    if not (chars.isdecimal() and len(chars) < 9 and MIN_BRIEFING <= int(chars) <= MAX_BRIEFING):
        limits = f"from {MIN_BRIEFING} to {MAX_BRIEFING}, since hosts cut a longer briefing"
        yield BRIEFING_CHARS, f"{BRIEFING_CHARS} must be a whole number {limits}"


def guard_problems(config: Json) -> Iterator[tuple[str, str]]:
    """What is wrong with the `[guard]` table, as a key to find the line by, and a cause."""
    for key, value in config.items():
        if key not in (*KEYS, "agents") and "rules" in (key, *lowercase_keys(value)):
            yield key, f"{key!r} is not a setting; write each rule under [[guard.rules]]"
    if not isinstance(config.get("guard", {}), dict):
        yield "guard", "guard must be a table: [guard]"
    table = lowercase_keys(config.get("guard"))
    for key in sorted(table.keys() - {"blocks", *GUARD_ENTRY_KEYS}):
        yield key, f"[guard] has no setting {key!r}; it has blocks, rules and relax"
    if normalise_text(table.get("blocks", "deny")) not in ("deny", "ask"):
        yield "blocks", 'blocks must be "deny" or "ask"'
    for kind in GUARD_ENTRY_KEYS:
        if not isinstance(table.get(kind, []), list):
            yield f"guard.{kind}", f"write each entry under [[guard.{kind}]]"
        for number, entry in enumerate(guard_entries(table, kind), 1):
            for cause in entry_problems(kind, entry):
                yield f"guard.{kind}", f"[[guard.{kind}]] entry {number}: {cause}"


def guard_entries(table: Json, kind: str) -> list[Json]:
    entries = table.get(kind)
    return [lowercase_keys(entry) for entry in entries] if isinstance(entries, list) else []


def valid_entries(table: Json, kind: str) -> list[Json]:
    return [entry for entry in guard_entries(table, kind) if not any(entry_problems(kind, entry))]


def entry_problems(kind: str, entry: Json) -> Iterator[str]:
    for key in sorted(entry.keys() - set(GUARD_ENTRY_KEYS[kind])):
        yield f"unknown key {key!r}; the keys are {', '.join(GUARD_ENTRY_KEYS[kind])}"
    if not normalise_text(entry.get("reason")):
        yield "needs a reason"
    if kind == "relax":
        if not normalise_text(entry.get("rule")):
            yield "needs the id of a rule"
        if normalise_text(entry.get("to", "allow")) not in _RELAXED_TO:
            yield f"to must be one of {', '.join(_RELAXED_TO)}"
        return
    name = normalise_text(entry.get("id"))
    if not (name and name.isascii() and all(c.isalnum() or c in ".-_" for c in name)):
        yield "needs an id of letters, digits, dots and dashes"
    if normalise_text(entry.get("verdict", "block")) not in _ADDED_AS:
        yield f"verdict must be one of {', '.join(_ADDED_AS)}"
    if not isinstance(entry.get("safer", ""), str):
        yield "safer must be text"
    patterns = as_list(entry.get("match"))
    if not patterns or not all(map(normalise_text, patterns + as_list(entry.get("unless", [])))):
        yield 'match and unless take a pattern such as "make deploy", or a list of them'
    elif not all(_is_program(name) for p in patterns for name in p.split()[0].split("|")):
        yield "a pattern must start with a program's name, without wildcards"


def _is_program(name: str) -> bool:
    return any(c.isascii() and c.isalnum() for c in name) and not any(c in name for c in "*?[")


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def lowercase_keys(table: Any) -> Json:
    return {key.lower(): value for key, value in table.items()} if isinstance(table, dict) else {}


def normalise_text(value: Any) -> str:
    return value.strip().lower() if isinstance(value, str) else ""


def line_of(text: str, key: str) -> int:
    found = re.search(rf"^[ \t\[]*{re.escape(key)}\b", text, re.IGNORECASE | re.MULTILINE)
    return line_at(text, found.start()) if found else 1
