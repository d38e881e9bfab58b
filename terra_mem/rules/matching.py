"""Whether an invocation runs a command that a person named, such as `pip install`."""

import os
import shlex
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import takewhile

from terra_mem.commands.arguments import tool_operands
from terra_mem.commands.command_patterns import matches_pattern, matches_term
from terra_mem.commands.invocation import (
    Invocation,
    is_assignment,
    is_option,
    parse_assignments,
    program_name,
)
from terra_mem.commands.layers import launch_words, layers, with_command
from terra_mem.commands.plain_tools import tools_run_by, with_plain_name
from terra_mem.commands.tools import Tool, find_tool, unversioned
from terra_mem.store.rule_format import Rule


def is_named_by(rule: Rule, call: Invocation) -> bool:
    """A rule may name any layer: the wrapper, the interpreter or the project's script."""
    return any(runs_command(call, name, rule.preferred) for name in rule.command) or any(
        matches_pattern(pattern, layer)
        and not any(matches_term(t, layer) for t in rule.unless_terms)
        for pattern in rule.patterns
        for layer in (*map(with_plain_name, layers(call)), *tools_run_by(call))
    )


def runs_command(call: Invocation, command: str, unless: Iterable[str] = ()) -> bool:
    """Whether a layer is this command, unless in a preferred form such as `uv run pytest`."""
    typed = " ".join(call.words or (call.program, *call.args)).lower()
    if not all(piece in typed for piece in _needed_text(command)):
        return False
    chain = layers(call)
    depth = _matching_layer(chain, command)
    if depth is None:
        return False
    for preferred in unless:
        if any(f"{preferred} ".startswith(f"{wrapper} ") for wrapper in call.wrappers[:depth]):
            return False
        other = _matching_layer(chain, preferred)
        if other is not None and (
            other != depth or _is_closer_match(preferred, command, chain[depth])
        ):
            return False
    return True


def _is_closer_match(preferred: str, avoided: str, call: Invocation) -> bool:
    """`git push` is no excuse for `git push --force`, but `pytest -x` is one for `pytest`."""

    def fit(command: str) -> tuple[int, bool]:
        return len(command.split()), program_name(command.split()[0]) == call.program

    return fit(preferred) >= fit(avoided)


def _matching_layer(chain: Sequence[Invocation], command: str) -> int | None:
    named = _read(command)
    return next((n for n, layer in enumerate(chain) if _matches_command(layer, named)), None)


@lru_cache(maxsize=2048)
def _read(command: str) -> Invocation:
    try:
        words = shlex.split(command)
    except ValueError:
        words = command.split()
    assigned = list(takewhile(is_assignment, words))
    call = Invocation("", assignments=parse_assignments(assigned))
    return with_command(call, tuple(words[len(assigned) :]))


@lru_cache(maxsize=2048)
def _needed_text(command: str) -> list[str]:
    """What any spelling of a command holds. Looking for it settles most rules quickly."""
    named = _read(command)
    tool = find_tool(named.program.lower())
    optional = {"run", "run-script", ".", *tool.short.values()}
    words = [word for word in _plain_words(tool, named.args) if word not in optional]
    words = [word.rpartition("/")[2] for word in words]
    return [named.program.lower(), *words]


def _matches_command(call: Invocation, named: Invocation) -> bool:
    name, wanted = call.program.lower(), named.program.lower()
    if not wanted or wanted not in (name, unversioned(name)):
        return False
    if "/" in named.typed and not _is_at_path(call, named.typed.removeprefix("./")):
        return False
    if not set(named.assignments) <= set(call.environment):
        return False
    tool = find_tool(name)
    needed = _plain_words(tool, named.args)
    same_flags = tool.same_flags.get("".join(needed[:1]) if tool.subcommands else "", ())
    if not all(_has_flag(call, word, same_flags) for word in named.args if is_option(word)):
        return False
    # The rule's words may be an option's value, as in `python -m pip` or `npm -w web`.
    apart = [part for arg in call.args for part in (arg.split("=", 1) if is_option(arg) else [arg])]
    readings = [tool_operands(call), call.positionals(), apart]
    if not tool.subcommands:  # nothing says which of its options take a value
        readings.append(call.positionals({arg for arg in call.args if "=" not in arg}))
    return any(
        form(tool, _plain_words(tool, given))[: len(form(tool, needed))] == form(tool, needed)
        for given in readings
        for form in (_as_typed, _without_run)
    )


def _is_at_path(call: Invocation, path: str) -> bool:
    """`./bin/ship` is also run by `python bin/ship`, and by `./ship` inside `bin`."""
    typed = "".join(launch_words(call)[-1:])
    places = [call.typed, typed, call.path(typed) or "" if "/" in typed else ""]
    return any(f"/{place}".endswith(f"/{path.lstrip('/')}") for place in places)


def _has_flag(call: Invocation, flag: str, same_flags: Iterable[Sequence[str]]) -> bool:
    spellings = next((same for same in same_flags if flag in same), [flag])
    if flag in call.args or call.has_flag(*spellings):
        return True
    name, has_value, value = flag.partition("=")
    if has_value:
        return value in call.values(name)
    is_cluster = (
        2 < len(flag) <= 5 and flag[1:].isalpha() and not find_tool(call.program).long_flags
    )
    return is_cluster and all(_has_flag(call, f"-{letter}", same_flags) for letter in flag[1:])


def _plain_words(tool: Tool, args: Iterable[str]) -> list[str]:
    words = (tool.short.get(word, word).lower() for word in args if not is_option(word))
    return [os.path.normpath(word) if "/" in word else word for word in words]


def _as_typed(_tool: Tool, words: list[str]) -> list[str]:
    return words


def _without_run(tool: Tool, words: list[str]) -> list[str]:
    """`npm lint` for `npm run lint`. `bun run test` is not `bun test`, which is bun's own."""
    is_script = tool.job == "node packages" and words[:1] in (["run"], ["run-script"]) and words[1:]
    if is_script and (words[1] not in tool.own or words[1] in tool.scripts):
        return words[1:]
    return words
