"""Statements that destroy data, in the SQL that a client is given."""

import re
from collections.abc import Iterator

from terra_mem.guard.rulebook import RuleHit

_MYSQL_ONLY = r"'(?:[^'\\]++|\\.|'')*+'?|#[^\n]*+|"
_ESCAPED_STRING = r"\be'(?:[^'\\]++|\\.|'')*+'?|"
_NOT_CODE = (
    r"'(?:[^']++|'')*+'?|\"[^\"]*+\"?|`[^`]*+`?|--[^\n]*+|/\*(?!!)(?:[^*]++|\*(?!/))*+(?:\*/)?"
)
_BODY = re.compile(r"\b(?:as|select|like|is)\s+(\$\w*\$).*?(?:\1|\Z)", re.DOTALL)
_BREAKS = re.compile(
    r";|\$\w*\$|/\*!\d*|^[ \t]*+(?:go[ \t]*$|[\\.][a-z].*$)"
    r"|\bbegin\b(?=\s+(?:drop|delete|truncate|update))",
    re.MULTILINE,
)
_DROP = re.compile(
    r"drop (?:tables?|database|schema|keyspace|tablespace|owned|user|role|dataset|measurement"
    r"|series|external table|foreign table|catalog|all data)\b|drop .* cascade$|reset master"
    r"|create or replace (?:database|schema)\b"
)
_MAY_MATTER = re.compile("create|drop|alter|truncate|delete|update|with|explain|match|reset")
_KEPT_BY_ALTER = "constraint|default|not null|index|key|foreign|primary|check|identity|expression"
_ALWAYS_TRUE = re.compile(
    r"(?:true|1|(\w+) ?= ?\1|1 ?(?:<>|!=|>) ?0|id (?:is not null|>=? ?0))(?: returning .*)?"
    r"|.* or (?:true|1 ?= ?1)"
)


def sql_hits(text: str, client: str = "") -> Iterator[RuleHit]:
    dialect = _MYSQL_ONLY if client.startswith(("my", "maria")) else _ESCAPED_STRING
    if re.match(r"(?i)\s*do\b", text):  # a block runs the strings that it hands to EXECUTE
        yield from dynamic_sql_hits(text) if "execute" in text.lower() else ()
    code = re.sub(dialect + _NOT_CODE, _mask_literal, text.lower())
    if client == "sqlcmd":  # T-SQL needs nothing between statements
        code = re.sub(r"\b(?=drop (table|database)|truncate table|delete from)", ";", code)
    statements = [" ".join(s.split()) for s in _BREAKS.split(_BODY.sub("as body", code))]
    statements = [statement for statement in statements if statement]
    if _is_rolled_back(statements):
        return
    made: set[str] = set()
    for statement in filter(_MAY_MATTER.match, statements):
        created = re.match(r"create (?:temp\w* )?table (?!if )([\w.#]+)", statement)
        made.update(created.groups() if created else ())
        rule = _sql_rule_id(
            re.sub(r"^explain \(?analy[sz]e[\w ,]{0,40}?\)? (?=delete|update)", "", statement)
        )
        table = _table_in(statement)
        if rule and table not in made and not table.startswith(("pg_temp.", "temp.", "#")):
            yield RuleHit(rule, statement[:60])


def dynamic_sql_hits(text: str) -> Iterator[RuleHit]:
    """Statements that a query spells out in a string, for when its result is run in turn."""
    for start in re.findall(r"(?i)'((?:drop|truncate|delete) [^']{0,200})'", text)[:20]:
        yield from sql_hits(f"{start} name")


def _mask_literal(found: re.Match[str]) -> str:
    """A comment is nothing; a string or a quoted name is one word, whatever it says."""
    if found[0][0] in "-/#":
        return " "
    return " _" + re.sub(r"\W", "_", found[0][1:40]) + " "


def _is_rolled_back(statements: list[str]) -> bool:
    opens = statements[:1] and re.match(r"begin\b|start transaction", statements[0])
    commits = any(statement.startswith(("commit", "end")) for statement in statements)
    return bool(opens) and statements[-1] == "rollback" and not commits


def _table_in(statement: str) -> str:
    found = re.match(
        r"(?:drop table|truncate(?: table)?|delete from|update) (?:if exists )?([\w.#]+)(?!.*,)",
        statement[:300],
    )
    return found[1] if found else ""


def _sql_rule_id(statement: str) -> str | None:
    if _DROP.match(statement):
        return "sql.drop"
    if statement.startswith("alter table "):
        if re.search(rf" drop (?!{_KEPT_BY_ALTER})| truncate partition", statement):
            return "sql.drop"
        return "sql.every-row" if re.search(r" delete where (1|true|1 ?= ?1)$", statement) else None
    if re.match(r"truncate [\w#]", statement):
        return "sql.truncate"
    if re.match(r"match \(\w+\) detach delete", statement):
        return "sql.every-row"
    changes = _write_clauses(statement)
    return "sql.every-row" if any(map(_has_no_condition, changes)) else None


def _write_clauses(statement: str) -> list[str]:
    """The DELETE and UPDATE clauses, each without what stands in its parentheses."""
    if not statement.startswith(("with ", "delete ", "update ")):
        return []
    levels: list[list[str]] = [[]]
    clauses = []
    for piece in re.split(r"([()])", statement):
        if piece == "(":
            levels.append([])
        elif piece == ")" and len(levels) > 1:
            clauses.append("".join(levels.pop()))
            levels[-1].append(f" {clauses[-1]} " if _ALWAYS_TRUE.fullmatch(clauses[-1]) else " () ")
        else:
            levels[-1].append(piece)
    clauses.append("".join(levels[0]))
    starts = (
        re.search(r"(?:^|\(\) +)((?:delete|update) .*)", clause.strip()) for clause in clauses
    )
    return [" ".join(start[1].split()) for start in starts if start]


def _has_no_condition(clause: str) -> bool:
    if not re.match(r"update .* set |delete [\w#*\[]", clause):
        return False
    _, where, condition = f"{clause} ".partition(" where ")
    if not where:
        return " limit " not in clause and " join " not in clause
    return _ALWAYS_TRUE.fullmatch(condition.strip()) is not None
