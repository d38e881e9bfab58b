"""What database clients are told to do, in their arguments or on standard input."""

import re
from collections.abc import Iterator

from terra_mem.commands.invocation import Invocation
from terra_mem.guard.environment import CommandEnvironment
from terra_mem.guard.known_names import KNOWN, PROGRAMS
from terra_mem.guard.rulebook import RuleHit
from terra_mem.guard.sql import dynamic_sql_hits, sql_hits

_SQL_CLIENTS = PROGRAMS["sql_files"] + PROGRAMS["sql_servers"]
_STRINGS = r"'(?:[^'\\\n]|\\.)*+'?|\"(?:[^\"\\\n]|\\.)*+\"?|//[^\n]*"
_MONGO = re.compile(
    r"\.(?:dropDatabase|drop|dropAllUsers)\s*\(|\{\s*(?:dropDatabase|drop)\s*:"
    r"|\.(?:deleteMany|remove|updateMany)\s*\(\s*(?:\{\s*\}|\))"
)


def database_hits(call: Invocation, command_env: CommandEnvironment) -> Iterator[RuleHit]:
    subcommands = KNOWN["sql_subcommands"].get(call.program, ())
    to_clickhouse = call.program == "curl" and any(":8123" in arg for arg in call.args)
    if call.program in _SQL_CLIENTS or set(subcommands) & set(call.args) or to_clickhouse:
        if not _is_throwaway(call, command_env) and not call.has_flag("--dry_run"):
            for text in _candidate_statements(call):
                yield from sql_hits(text, call.program)
            if call.piped_from and "sqlflush" in call.piped_from.args:
                yield RuleHit("framework.reset")
            yield from dynamic_sql_hits(_query_whose_result_is_run(call))
    elif call.program in PROGRAMS["mongo"]:
        for text in _candidate_statements(call):
            keys_unquoted = re.sub(r"['\"](\w+)['\"](?=\s*:)", r"\1", text)
            if found := _MONGO.search(re.sub(_STRINGS, "''", keys_unquoted)):
                yield RuleHit("mongo.drop", found[0].strip(".({ :"))
    elif call.program in PROGRAMS["redis"] or "redis:cli" in call.args or call.program == "nc":
        flushes = re.findall(r"(?im)^[ \t]*+(flush_?all|flushdb)\b", call.stdin or "")
        yield from (RuleHit("redis.flush", command) for command in flushes[:1])


def _candidate_statements(call: Invocation) -> list[str]:
    """Any argument may be the statement: clients differ too much in how they name the option."""
    texts = [
        re.sub(r"^(?:--[\w-]+=|-[A-Za-z]*?[ceqQ](?=[A-Za-z]+ ))", "", arg) for arg in call.args
    ]
    return [text for text in (*texts, call.stdin) if text]


def _query_whose_result_is_run(call: Invocation) -> str:
    own = " ".join(_candidate_statements(call))
    feeder = (
        call.piped_from if call.piped_from and call.piped_from.program == call.program else None
    )
    return " ".join(_candidate_statements(feeder)) if feeder else own if "\\gexec" in own else ""


def _is_throwaway(call: Invocation, command_env: CommandEnvironment) -> bool:
    if call.program not in PROGRAMS["sql_files"]:
        return False
    operands = call.positionals(("-c", "-cmd", "-s", "-separator", "-init"))
    if not operands or operands[0] == ":memory:":
        return not re.search(r"(?i)\.open|attach ", " ".join(_candidate_statements(call)))
    path = call.path(operands[0])
    if path is None or call.remote:
        return False
    return command_env.is_scratch(path) or command_env.is_new_in_session([path])
