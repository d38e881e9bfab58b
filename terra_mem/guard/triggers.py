"""Work out which words a command needs for a rule, or a check in Python, to apply to it.

A trigger is a pattern reduced to text that can be looked for without parsing. Of
`docker volume rm|prune*` there remains ` volume & rm | prune`, filed under `docker`: each part
between `&` must have one of its spellings in the command, where all but letters and digits have
become spaces. What a pattern cannot promise is left out, so a trigger only errs towards matching.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from terra_mem.tables import cached, load_table, table_names

_KNOWN_NAMES = "guard/known_names.toml"
_TOOLS = "commands/tools.toml"


@cache
def load_triggers() -> dict[str, dict[str, str]]:
    """The triggers of each program under `programs`, and lists of words under `words`.

    Programs go by their `program_key`. Every list is one string, which JSON reads fastest:
    triggers have commas between them, and words have spaces.
    """
    sources = [*table_names("guard/rules"), _KNOWN_NAMES, _TOOLS, "guard/triggers.py"]
    triggers: dict[str, dict[str, str]] = cached("guard/triggers", sources, _derive_triggers)
    return triggers


def program_key(program: str) -> str:
    """The first run of letters and digits in a program's name: `redis` for redis-cli."""
    found = re.search(r"[a-z0-9]+", program.lower())
    return found[0] if found else ""


def _derive_triggers() -> dict[str, dict[str, str]]:
    names = load_table(_KNOWN_NAMES)
    rows = [row for name in table_names("guard/rules") for row in load_table(name)["rules"]]
    patterns = [pattern for row in rows for pattern in row.get("match", ())]
    patterns += _check_patterns(names)
    code, phrases, shell = names["code"], names["unknown_tools"], names["shell"]
    launchers = [name for name, row in _tool_rows() if row.keys() & {"wraps", "launches", "code"}]
    launchers += shell["installers"] + code["awk"]
    protected = [*_flatten(names["protected"]), ".memory", "terra-mem", "agents.md"]
    settings = [*names["protected"]["hooks"], *_flatten(names["servers"])]
    named = sorted({name for pattern in patterns for name in pattern.split()[0].split("|")})
    words = {
        # Not a tool that is only known for one use: its other commands are still guessed at.
        "known": " ".join(map(program_key, named + phrases["exempt"] + shell["run_text"])),
        "launchers": _keys(launchers),
        "writers": _keys([*_flatten(names["writers"]), *code["options"]]),
        "protected": _keys(protected),
        "instructions": " ".join(names["lifting"]["instructions"]),
        "settings": " ".join({name.rpartition("/")[2] for name in settings}),
        "shells": _keys(shell["run_text"]),
        "verbs": " ".join(phrases["destroy_verbs"] + phrases["reset_verbs"]),
        "nouns": " ".join(phrases["data_nouns"] + phrases["resource_nouns"]),
    }
    return {"programs": _triggers_by_program(patterns + _partial_patterns(names)), "words": words}


def _check_patterns(names: dict[str, Any]) -> Iterator[str]:
    """What the checks in Python look at, written as the patterns of rules are."""
    yield from _flatten(names["programs"])
    yield from _flatten(names["branches"])
    code = names["code"]
    words = "|".join(code["words"])
    for program in code["options"]:
        yield f"{program} {words}"
    for program, subcommands in code["consoles"].items():
        yield f"{program} {'|'.join(subcommands)} {words}"


def _partial_patterns(names: dict[str, Any]) -> list[str]:
    """Of tools that are known for one use only."""
    sql = [f"{tool} {'|'.join(words)}" for tool, words in names["sql_subcommands"].items()]
    return [*sql, *names["copies"]["commands"], *names["replaces"], *names["empties"]]


def _triggers_by_program(patterns: Iterable[str]) -> dict[str, str]:
    found: dict[str, list[str]] = {}
    for pattern in patterns:
        programs, *terms = pattern.lower().split()
        parts = [part for term in terms if (part := _reduce_term(term))]
        for name in _with_aliases(programs.split("|")):
            key, whole_name = program_key(name), _reduce_spelling(name)
            own_parts = parts if whole_name.strip() == key else [whole_name, *parts]
            found.setdefault(key, []).append("&".join(own_parts))
    return {key: ",".join(triggers) for key, triggers in found.items()}


def _reduce_term(term: str) -> str:
    """The text of which a command that meets the term has some, or "" if there is none."""
    if term.startswith(("!", "<")):
        return ""
    names, has_value, values = term.partition("=")
    spellings = names.split("|")
    if has_value:  # an option's value may be joined to it, as in `-XDELETE`
        spellings = [f"*{value}" for value in values.split("|")]
    if any(len(spelling) == 2 and spelling[0] == "-" for spelling in spellings):
        return ""  # it may be one letter of `-rf`
    texts = [_reduce_spelling(spelling) for spelling in spellings]
    return "|".join(dict.fromkeys(texts)) if all(texts) else ""


def _reduce_spelling(spelling: str) -> str:
    """Its longest stretch without wildcards. A space at either end says that a word ends there."""
    spelling = re.sub(r"\[[:_-]+\]", " ", spelling)  # one separator or another
    stretches = re.split(r"\[.*\]|[*?]", f" {spelling} ")
    texts = [re.sub(r"[^a-z0-9]", " ", stretch) for stretch in stretches]
    longest = max(texts, key=lambda text: len(text.strip()))
    return re.sub(r"^ +| +$", " ", longest) if longest.strip() else ""


def _with_aliases(programs: Iterable[str]) -> list[str]:
    aliases = _aliases()
    return [name for program in programs for name in (program, *aliases.get(program, ()))]


@cache
def _aliases() -> dict[str, list[str]]:
    """The other names of each tool, from `tools.toml`."""
    aliases: dict[str, list[str]] = {}
    for name, row in _tool_rows():
        if "same_as" in row:
            aliases.setdefault(row["same_as"], []).append(name)
    pythons = ["python", *aliases["python"]]
    aliases["python"] += [f"{name}{version}" for name in pythons for version in "23"]
    return aliases


def _tool_rows() -> list[tuple[str, dict[str, Any]]]:
    rows = load_table(_TOOLS)["tools"]
    return [(name, row) for names, row in rows.items() for name in names.split(", ")]


def _keys(names: Iterable[str]) -> str:
    return " ".join(sorted(set(map(program_key, _with_aliases(names)))))


def _flatten(lists: dict[str, list[str]]) -> list[str]:
    return [item for items in lists.values() for item in items]
