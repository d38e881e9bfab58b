"""The plain destructive calls in one-liners of Python, Node and their kin.

This reads calls whose arguments are written out. It does not follow the program's logic.
"""

import re
import shlex
from collections.abc import Iterator
from itertools import islice

from terra_mem.commands.invocation import Invocation
from terra_mem.commands.nested_commands import REMOTE_HOME
from terra_mem.guard.environment import CommandEnvironment
from terra_mem.guard.rulebook import RuleHit
from terra_mem.guard.snippets import CONSOLES, Snippet
from terra_mem.guard.sql import sql_hits
from terra_mem.guard.targets import target_loss

_NESTED = r"\((?:[^()]|\([^()]{0,200}+\)){0,200}+\)"
# A line end closes the arguments of `system "x"`, but not after a bracket or a comma.
_ARGUMENTS = rf"((?:(?<=[(\[,])\s++|[^()\n;]|{_NESTED}){{0,400}}+)"
_FIRST = rf"(?:\[[^\]]*+\]|[^,()]|{_NESTED})*+"
_TREES = (
    r"rmtree|remove_tree|rm_rf|rm_r|remove_dir|remove_entry(?:_secure)?|removeSync|rimraf(?:Sync)?"
    r"|emptyDir(?:Sync)?|(?:fse?|rimraf)\.(?:remove|sync)"
)
_REMOVAL = re.compile(
    rf"\b({_TREES}|rmSync|rmdirSync|unlinkSync|unlink|os\.remove|File\.delete|rm_f|Deno\.remove"
    rf"|(?:fs|promises|FileUtils)\.rm(?:dir)?|(?<![.\w])rm(?=\())\b!?[ (]{_ARGUMENTS}"
)
_REMOVING_METHOD = re.compile(
    r"\b(Path(?:name\.new)?\(§\d+\)|\w{1,40})\.(unlink|rmtree)\b(?!\([^)m])"
)
_MAPPED = re.compile(rf"\barray_map\(§(\d+),{_ARGUMENTS}")
_MODULES = {"fs/promises": "fs", "fs-extra": "fse"}
_SHELL_CALL = re.compile(
    r"\b(?:system|popen|Popen|run|call|check_call|check_output|getoutput|(?<!/\.)exec|execSync"
    r"|execFile|execFileSync|spawn|spawnSync|shell_exec|passthru|os\.execute|shell script)[ (]"
    r"(?=\s{0,80}[\[§f])" + _ARGUMENTS
)
_COMMAND_BY_NAME = re.compile(r"\b((?:system|run|call|check_call|execSync)\()(\w{1,40})(?=[,)])")
_SQL_CALL = re.compile(r"\b(?:execute\w{0,6}|exec|query|statement|sql)\(\s?(?:text\()?f?§(\d+)")
_WHOLE_STORE = {
    "redis.flush": r"\.flush(?:all|db)\(",
    "mongo.drop": r"\.drop_?database\(|\.drop_collection\(|\.delete_?many\(\{\}\)|\.drop\(\)",
    "cloud.storage": r"\.object(?:s|_versions)(?:\.all\(\))?\.delete\(|\.delete_bucket\(",
    "aws.delete": r"\.(?:terminate_instances|delete_(?:db_instance|db_cluster|table|stack))\(",
    "orm.delete-all": r"\.drop_all\(",
}
_WHOLE_MODEL = re.compile(
    r"\.objects\.(?:all|filter)\(\)\.delete\(|::truncate\(|::query\(\)->delete\(|\.query\.delete\("
    r"|\b[A-Z]\w*+(?:\.all|\.unscoped)?\.(?:delete|destroy)_all\b|Schema::drop|\bdrop_table\b"
)
_MAX_CALLS = 100


def snippet_hits(
    code: Snippet, call: Invocation, command_env: CommandEnvironment
) -> Iterator[RuleHit | None]:
    moves = re.search(r"\bchdir\b", code.text)  # then a relative path could be anywhere
    home = REMOTE_HOME if call.remote else command_env.home
    for function, arguments in dict.fromkeys(_find_removals(code)[: 3 * _MAX_CALLS]):
        recursive = bool(re.fullmatch(_TREES, function)) or "recursive" in arguments
        first = re.findall(_FIRST, arguments.strip())[0]
        for path in code.paths(re.split(r" (?:or|if|unless) ", first)[0], home):
            if path.startswith("/") or not moves:
                yield target_loss(path, call, command_env, recursive=recursive)
    if not any(":memory:" in text or text.startswith("/tmp/") for text in code.strings):
        for number in _SQL_CALL.findall(code.text)[:_MAX_CALLS]:
            yield from sql_hits(code.strings[int(number)])
        for rule, pattern in _WHOLE_STORE.items():
            if found := re.search(pattern, code.text, re.IGNORECASE):
                yield RuleHit(rule, found[0].strip(".("))
    if call.program in CONSOLES and (found := _WHOLE_MODEL.search(code.text)):
        yield RuleHit("orm.delete-all", found[0].strip(".("))


def find_shell_commands(code: Snippet, home: str) -> list[str]:
    """The shell commands that the code starts, unless in a directory that it works out."""
    commands = list(code.backticked)
    text = _COMMAND_BY_NAME.sub(lambda f: f[1] + code.value_of(f[2]), code.text, count=10)
    if not any("child_process" in string for string in code.strings):
        text = text.replace(".exec(", ".match(")  # of a regular expression
    for (arguments,) in _first_matches(_SHELL_CALL, text):
        listed = re.match(r"[^\]]*\[[^\]]*\]|§\d+(?:\s*,\s*§\d+)+", arguments.strip())
        words = code.strings_in(listed[0] if listed else arguments)
        command = shlex.join(words) if listed else "".join(words[:1])
        if added := re.fullmatch(r"\s*§\d+ ?\+([^+]+)", arguments):
            command += shlex.join(code.paths(added[1], home))
        if folder := re.search(r"\bcwd ?[=:] ?(§\d+)", arguments):
            commands.append(f"cd {shlex.quote(code.strings_in(folder[1])[0])} && {command}")
        elif not re.search(r"\bcwd\b", arguments):
            commands.append(command)
    return commands[:_MAX_CALLS]


def _first_matches(pattern: re.Pattern[str], text: str) -> list[tuple[str, ...]]:
    return [found.groups() for found in islice(pattern.finditer(text), _MAX_CALLS)]


def _find_removals(code: Snippet) -> list[tuple[str, ...]]:
    """Each removing function, with its arguments."""

    def by_name(required: re.Match[str]) -> str:
        name = code.strings[int(required[1])].removeprefix("node:")
        return _MODULES.get(name, name if name.isalnum() else "module")

    text = re.sub(r"\brequire\(§(\d+)\)", by_name, code.text)
    methods = [found[::-1] for found in _first_matches(_REMOVING_METHOD, text)]
    mapped: list[tuple[str, ...]] = [
        (code.strings[int(number)], rest) for number, rest in _first_matches(_MAPPED, text)
    ]
    return (
        _first_matches(_REMOVAL, text) + methods + [pair for pair in mapped if pair[0] == "unlink"]
    )
