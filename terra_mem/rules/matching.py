"""Whether an invocation runs a command that a person named, such as `pip install`."""

from collections.abc import Iterable, Sequence

from terra_mem.commands.arguments import tool_operands
from terra_mem.commands.invocation import Invocation, is_option, program_name
from terra_mem.commands.layers import layers
from terra_mem.commands.tools import find_tool, unversioned


def runs_command(call: Invocation, command: str, unless: Iterable[str] = ()) -> bool:
    """Whether a layer is this command, unless in a preferred form such as `uv run pytest`."""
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
    program, *words = command.split() or [""]
    return next(
        (n for n, layer in enumerate(chain) if _matches_command(layer, program, words)), None
    )


def _matches_command(call: Invocation, program: str, words: list[str]) -> bool:
    name, wanted = call.program.lower(), program_name(program).lower()
    if "/" in program and not call.typed.endswith(program.removeprefix("./")):
        return False
    if not wanted or wanted not in (name, unversioned(name)):
        return False
    if not all(call.has_flag(word) or word in call.args for word in words if is_option(word)):
        return False
    tool = find_tool(name)
    needed = [tool.short.get(word, word).lower() for word in words if not is_option(word)]
    # The rule's words may be an option's value, as in `python -m pip` or `npm -w web`.
    readings = [tool_operands(call), call.positionals()]
    if not tool.subcommands:  # nothing says which of its options take a value
        readings.append(call.positionals({arg for arg in call.args if "=" not in arg}))
    return any(
        [tool.short.get(word, word).lower() for word in given[: len(needed)]] == needed
        for given in readings
    )
