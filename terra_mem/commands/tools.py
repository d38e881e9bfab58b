"""Look up what `tools.toml` says about a tool. Its header explains each key."""

from functools import cache, lru_cache
from typing import Any

from terra_mem.tables import cached, load_table

TABLE = "commands/tools.toml"
# Activities that are work, but count as set-up for the errors that call for them.
CLEARING_ACTIVITIES = ("copy", "remove", "stop")


class Tool:
    """One row of the table. A tool that has no row gets every default."""

    def __init__(self, name: str, row: dict[str, Any]) -> None:
        def words(key: str) -> tuple[str, ...]:
            return tuple(row.get(key, "").split())

        self.name = name
        self.subcommands: int = row.get("subcommands", 0)
        self.options = words("options")
        if self.subcommands:
            self.options += common_options()
        self.groups = words("groups")
        self.short: dict[str, str] = row.get("short", {})
        same_flags: dict[str, str] = row.get("same_flags", {})
        self.same_flags = {name: split_patterns(text) for name, text in same_flags.items()}
        self.long_flags: bool = row.get("long_flags", False)

        self.wraps: str = row.get("wraps", "")
        self.wrapping_subcommands = _wrapping_subcommands().get(name, [])
        self.operands: int = row.get("operands", 0)
        self.chdir, self.unless = words("chdir"), words("unless")
        self.code = words("code")
        self.module: str = row.get("module", "")
        self.launches, self.own, self.scripts = words("launches"), words("own"), words("scripts")
        self.nests: str = row.get("nests", "")

        self.does: str = row.get("does", "")
        when: dict[str, str] = row.get("when", {})
        self.when = {activity: split_patterns(text) for activity, text in when.items()}
        self.writes = split_patterns(row.get("writes", ""))
        self.glue: bool = row.get("glue", False)

        self.job: str = row.get("job", "")
        self.drop_in: bool = row.get("drop_in", False)
        self.ecosystem: str = row.get("ecosystem", "")
        self.version = words("version") if "version" in row else None
        self.reads = words("reads")

    @property
    def launches_scripts(self) -> bool:
        """Whether `TOOL lint` means `TOOL run lint`."""
        return self.launches == ("*",) and "run" in self.groups


@lru_cache(maxsize=512)
def find_tool(program: str) -> Tool:
    """The row for a program, or for a subcommand such as `uv run`, under its usual name."""
    rows = _rows()
    name = unversioned(program)
    name = rows.get(name, {}).get("same_as", name)
    stem, dot, _ = name.partition(".")
    return Tool(name, rows.get(name) or rows.get(f"{stem}{dot}*", {}))


def unversioned(program: str) -> str:
    """`pip` for `pip3.12` and `pip.exe`. `test1` is not `test`, which has no versions."""
    rows, name = _rows(), program.removesuffix(".exe")
    bare = name.rstrip("0123456789.")
    row = rows.get(bare, {})
    if name not in rows and (row.get("version") or row.get("same_as")):
        return bare
    return name


@cache
def common_options() -> tuple[str, ...]:
    return tuple(_table()["common_options"].split())


def are_alternatives(one: str, other: str) -> bool:
    """Whether two programs do the same job."""
    job = find_tool(one).job
    return bool(job) and job == find_tool(other).job


def are_synonyms(one: str, other: str) -> bool:
    """Whether two names of scripts, subcommands or programs mean one thing."""
    return any({one, other} <= set(names.split()) for names in _table()["synonyms"])


@cache
def verb_activities() -> dict[str, str]:
    verbs = _table()["verbs"]
    return {verb: activity for activity, words in verbs.items() for verb in words.split()}


@cache
def activity_purposes() -> dict[str, str]:
    purposes = _table()["purposes"]
    return {activity: purpose for purpose, names in purposes.items() for activity in names}


def may_be_setup(words: set[str]) -> bool:
    """Whether a line with these words could set something up. Most need not be parsed."""
    return not words.isdisjoint(_setup_words())


def may_show_files(words: frozenset[str]) -> bool:
    """Whether a line with these words could print a file."""
    return not words.isdisjoint(_showing_programs())


@cache
def _showing_programs() -> frozenset[str]:
    def find() -> list[str]:
        return [name for name in _rows() if find_tool(name).does == "show"]

    return frozenset(cached("commands/showing_programs", [TABLE, "commands/tools.py"], find))


@cache
def _setup_words() -> frozenset[str]:
    """Cached apart from the table, since a hook asks this of every command."""
    sources = [TABLE, "commands/tools.py"]
    return frozenset(cached("commands/setup_words", sources, _find_setup_words))


def _find_setup_words() -> list[str]:
    wanted = {*_table()["purposes"]["set up"], *CLEARING_ACTIVITIES}
    words = [verb for verb, activity in verb_activities().items() if activity in wanted]
    for name, row in _rows().items():
        if row.get("does") in wanted and name != ".":  # a dot is mostly a folder
            words.append(name.removesuffix(".*"))
        for activity, text in row.get("when", {}).items():
            if activity in wanted:
                for pattern in split_patterns(text):
                    words.append([name, *(word for word in pattern if word not in ("*", "$"))][-1])
    return words


@cache
def _table() -> dict[str, Any]:
    return load_table(TABLE)


@cache
def _rows() -> dict[str, dict[str, Any]]:
    return {name: row for names, row in _table()["tools"].items() for name in names.split(", ")}


@cache
def _wrapping_subcommands() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, row in _rows().items():
        program, _, subcommand = name.partition(" ")
        if subcommand and "wraps" in row:
            found.setdefault(program, []).append(subcommand)
    return found


def split_patterns(text: str) -> list[list[str]]:
    return [pattern.split() for pattern in text.split(",") if pattern]
