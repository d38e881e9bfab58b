"""Which commands give a verdict on the code, and of what kind. `checkers.toml` decides."""

from functools import cache
from typing import Any

from terra_mem.commands.arguments import tool_operands
from terra_mem.commands.invocation import Invocation, is_option
from terra_mem.commands.layers import layers
from terra_mem.commands.purpose import fits_pattern, is_test_or_lint
from terra_mem.commands.tools import split_patterns, unversioned
from terra_mem.tables import load_table

TABLE = "commands/checkers.toml"
KINDS = ("format", "lint", "types", "tests")  # the quickest first, as a rule


def checker_row(program: str) -> dict[str, Any] | None:
    return _rows().get(unversioned(program))


def check_kind(tool: Invocation) -> str:
    """One of KINDS; "" if the table lacks this tool, or it would do more than judge."""
    row = checker_row(tool.program)
    if not row or has_unsafe_flag(tool) or _fits_any(row.get("unless", ""), tool):
        return ""
    return next((kind for kind in KINDS if _fits_any(row.get(kind, ""), tool)), "")


def has_unsafe_flag(call: Invocation) -> bool:
    """Whether a flag makes it rewrite, watch or serve, or keeps it from judging."""
    never = tuple(load_table(TABLE)["never"].split())
    return any(arg.startswith(never) and not arg.endswith("=false") for arg in call.args)


def has_only_plain_flags(call: Invocation) -> bool:
    return set(filter(is_option, call.args)) <= set(load_table(TABLE)["plain"].split())


def measuring_commands() -> list[list[str]]:
    return [command.split() for command in load_table(TABLE)["measuring"]]


def judges_code(call: Invocation) -> bool:
    """Whether its words say that a failure of this call is red tests, lint or formatting."""
    if is_test_or_lint(call) or call.has_flag("--check"):
        return True
    return any(check_kind(layer) for layer in layers(call))


def _fits_any(patterns: str, tool: Invocation) -> bool:
    operands = tool_operands(tool)
    # `cargo fmt -- --check` passes its flag on, and means it all the same.
    tool = tool._replace(args=tuple(arg for arg in tool.args if arg != "--"))
    return patterns == "always" or any(
        fits_pattern(pattern, tool, operands) for pattern in split_patterns(patterns)
    )


@cache
def _rows() -> dict[str, dict[str, Any]]:
    tools = load_table(TABLE)["tools"]
    return {name: row for names, row in tools.items() for name in names.split(", ")}
