"""The settings in force: what can be read of a config.toml, and the rules that it last held.

Only added rules are carried over. What loosens anything must be readable in the file as it is now.
"""

import json
import os
import re
from contextlib import suppress

from terra_mem.errors import BadFile, Refused
from terra_mem.store import config
from terra_mem.store.files import (
    MAX_FILE_BYTES,
    Json,
    escapes_store,
    read_records,
    read_text,
    replace_file,
)
from terra_mem.store.journal import files_by_age
from terra_mem.store.project import Project, note_place

_KEPT_SUFFIX = ".rules.jsonl"
_CONFLICT_MARKER = r"(?m)^([<=>|])\1{6}(?: .*)?$"
_BEFORE_TABLE = r"(?m)^(?=[ \t]*\[)"


def read_settings(project: Project, scope: str) -> tuple[Json, list[BadFile]]:
    """The team's or the global settings, and what is wrong with their file."""
    path = project.folder(scope, "config.toml")
    if scope == "team" and project.team_absent:
        absent = BadFile(path, 1, "not in this work tree, so the team's cards may be missing too")
        return {"guard": {"rules": _kept_rules(project, scope)}}, [absent]
    if scope == "team" and os.path.lexists(path):
        note_place(project)
    settings, problems, parsed = _read(path)
    table = config.lowercase_keys(settings.get("guard"))
    if problems:
        entries, kept = config.guard_entries(table, "rules"), _kept_rules(project, scope)
        if parsed:
            entries += _without(kept, config.valid_entries(table, "rules"))
        else:  # one side of a conflict may have weakened a rule
            entries = _without(entries, kept) + kept
        if kept:
            table = settings["guard"] = table | {"rules": entries}
    _keep_rules(_kept_path(project, scope), config.valid_entries(table, "rules"))
    return settings, problems


def _read(path: str) -> tuple[Json, list[BadFile], bool]:
    """What can be read, the faults, and whether the file as a whole is TOML."""
    text, problems = "", []
    try:
        text = read_text(path) if os.path.lexists(path) else ""
        settings = config.parse_toml(path, text)
    except BadFile as problem:
        text, problems = _raw_text(path), [problem]
        settings = _readable_tables(path, text)
    wrong = list(config.value_problems(path, text, settings))
    settings = {key: value for key, value in settings.items() if key not in dict(wrong)}
    if problems:
        return settings, problems, False
    wrong += config.guard_problems(settings)
    return settings, [BadFile(path, config.line_of(text, key), why) for key, why in wrong], True


def _raw_text(path: str) -> str:
    if os.path.isfile(path) and not escapes_store(path):
        with suppress(OSError), open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_FILE_BYTES + 1)
            return text if len(text) <= MAX_FILE_BYTES else ""
    return ""


def _readable_tables(path: str, text: str) -> Json:
    """Each table that is TOML by itself. Half a table could mean more than the whole did."""
    settings: Json = {}
    for table in re.split(_BEFORE_TABLE, re.sub(_CONFLICT_MARKER, "", text)):
        with suppress(BadFile):
            _merge(settings, config.parse_toml(path, table))
    return settings


def _merge(into: Json, more: Json) -> None:
    for key, value in more.items():
        if isinstance(value, dict) and isinstance(into.get(key), dict):
            _merge(into[key], value)
        elif isinstance(value, list) and isinstance(into.get(key), list):
            into[key] += value
        else:
            into.setdefault(key, value)


def _without(rules: list[Json], others: list[Json]) -> list[Json]:
    taken = {config.normalise_text(rule.get("id")) for rule in others}
    return [rule for rule in rules if config.normalise_text(rule.get("id")) not in taken]


def _kept_path(project: Project, scope: str) -> str:
    if scope == "global":
        return project.folder("global", "last-good" + _KEPT_SUFFIX)
    # Beside the approvals, where the guard keeps an agent from changing it.
    return project.folder("local", "trust", project.worktree + _KEPT_SUFFIX)


def _kept_rules(project: Project, scope: str) -> list[Json]:
    """A worktree that never had good settings takes the main checkout's, or else the newest."""
    paths = [_kept_path(project, scope), _kept_path(project._replace(worktree="main"), scope)]
    paths += [path for path, _ in files_by_age(os.path.dirname(paths[0]))]
    for path in paths:
        with suppress(OSError):
            if path.endswith(_KEPT_SUFFIX) and os.path.exists(path):
                return config.valid_entries({"rules": read_records(path)[0]}, "rules")
    return []


def _keep_rules(path: str, rules: list[Json]) -> None:
    # Not redacted: it copies a plain file, and a changed pattern would match nothing.
    with suppress(Refused, OSError):  # a read-only disk must not cost the settings
        if read_records(path)[0] != rules:
            replace_file(path, "".join(json.dumps(rule) + "\n" for rule in rules))
