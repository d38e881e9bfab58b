"""Tell a tool's subcommand and flags from the rest of its arguments."""

import re
from collections.abc import Collection
from functools import lru_cache
from itertools import pairwise

from terra_mem.commands.invocation import (
    Invocation,
    after_options,
    is_option,
    matches_flag,
    takes_value,
)
from terra_mem.commands.tools import find_tool

DASHES = "---"  # stands for any text that starts so, and is taken for an option: `grep '--- FAIL'`
_SUBCOMMAND = r"[A-Za-z][\w:-]{0,40}"
_OLD_OPTIONS = "-C -c -R --repo --cwd --prefix --filter -F --dir --directory -f --file -n -p"


def subcommand_words(call: Invocation) -> tuple[str, ...]:
    """The program and its subcommand: `git push`, `npm run build`, `gh pr diff`."""
    return _subcommand_words(call.program, call.args, find_tool(call.program).options)


def old_subcommand_words(call: Invocation) -> tuple[str, ...]:
    """The same as version 0.2.0 stored it in cards: `npm web` for `npm -w web install`."""
    return _subcommand_words(call.program, call.args, tuple(_OLD_OPTIONS.split()))


@lru_cache(maxsize=16)  # one command is asked about many times in a row
def _subcommand_words(
    program: str, rest: tuple[str, ...], options: tuple[str, ...]
) -> tuple[str, ...]:
    tool, words = find_tool(program), [program]
    depth = tool.subcommands
    while len(words) <= depth:
        rest = after_global_options(rest, options)
        if not rest or not re.fullmatch(_SUBCOMMAND, rest[0]):
            break
        if len(words) == 1 and rest[0] in tool.groups:
            depth += 1
        words.append(rest[0])
        rest = rest[1:]
    return tuple(words)


def after_global_options(args: tuple[str, ...], options: Collection[str]) -> tuple[str, ...]:
    """The arguments from the subcommand on. `yarn workspace web` and `cargo +nightly` count too."""
    at = 0
    while at < len(args) and (args[at] in options or is_option(args[at]) or args[at][:1] == "+"):
        if args[at] == "--":
            return args[at + 1 :]
        # A number is never a subcommand, so it is a value even where that is optional: `make -j 4`.
        has_number = "".join(args[at + 1 : at + 2]).isdigit()
        at += 2 if takes_value(args[at], options) or has_number else 1
    return args[at:]


def tool_operands(call: Invocation) -> list[str]:
    """The subcommand and the operands after it, without the values of the tool's options."""
    options = find_tool(call.program).options
    return call._replace(args=after_global_options(call.args, options)).positionals(options)


def flag_spelling(call: Invocation, flag: str) -> tuple[str, ...]:
    """How a command holds a flag, or a field of `--json a,b`: with `--` if it only passes it on."""
    args, passed_on = call.args, False
    if call.program == "git":  # its own options are not those of its subcommand
        args = after_options(args, find_tool("git").options) or args
    for before, arg in pairwise(("", *args)):
        if flag.startswith(DASHES):
            if arg.startswith(DASHES) and before != "-e" and not passed_on:
                return (DASHES,)
        elif _contains_flag(call.program, arg, flag):
            return ("--", flag) if passed_on else (flag,)
        passed_on = passed_on or arg == "--"
    return ()


def _contains_flag(program: str, arg: str, flag: str) -> bool:
    if len(flag) == 2 and find_tool(program).long_flags:
        return arg.partition("=")[0] == flag
    with_offset = arg[:3] in (f"{flag}-", f"{flag}+") and flag != "--"  # `date -v-1d`
    return matches_flag(arg, flag) or flag in arg.split(",") or with_offset
