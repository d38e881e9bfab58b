"""Whether an invocation runs a command that a person named, such as `pip install`."""

import re
from collections.abc import Iterable

from terra_mem.commands.invocation import Invocation, is_option
from terra_mem.commands.wrappers import program_name

# Options that may take a value between a program and its subcommand.
_VALUED = (
    "-C -c -f -F -n -p -w --prefix --filter --cwd --dir --file --namespace --context --project"
    " --directory --workspace"
)
_SHORT_FORMS = {"npm": {"i": "install"}, "pnpm": {"i": "install"}, "bun": {"i": "install"}}


def runs_command(call: Invocation, command: str, unless: Iterable[str] = ()) -> bool:
    """`unless` are the preferred forms, which may contain the command: `uv run pytest`."""
    layers = _layers(call)
    depth = _matching_layer(layers, command)
    if depth is None:
        return False
    for preferred in unless:
        if any(f"{preferred} ".startswith(f"{wrapper} ") for wrapper in call.wrappers[:depth]):
            return False
        other = _matching_layer(layers, preferred)
        if other is not None and (
            other != depth or _is_closer_match(preferred, command, layers[depth])
        ):
            return False
    return True


def _is_closer_match(preferred: str, avoided: str, call: Invocation) -> bool:
    """`git push` is no excuse for `git push --force`, but `pytest -x` is one for `pytest`."""

    def fit(command: str) -> tuple[int, bool]:
        return len(command.split()), program_name(command.split()[0]) == call.program

    return fit(preferred) >= fit(avoided)


def _layers(call: Invocation) -> list[Invocation]:
    """Each program that takes part, outermost first, with all the words that follow it."""
    layers, start = [], 0
    names = [program_name(word) for word in call.words]
    for wrapper in call.wrappers:
        name = wrapper.split()[0]
        if name in names[start:]:
            start = names.index(name, start) + 1
            layers.append(Invocation(name, call.words[start:], call.words[start - 1]))
        else:  # it wraps the shell that runs this
            layers.append(Invocation(name, tuple(wrapper.split()[1:]), name))
    layers.append(call)
    if re.fullmatch(r"python[\d.]*|py", call.program) and "-m" in call.args[:-1]:
        at = call.args.index("-m")
        if all(map(is_option, call.args[:at])):
            layers.append(Invocation(call.args[at + 1], call.args[at + 2 :], call.args[at + 1]))
    return layers


def _matching_layer(layers: list[Invocation], command: str) -> int | None:
    program, *words = command.split() or [""]
    return next(
        (n for n, layer in enumerate(layers) if _matches_command(layer, program, words)), None
    )


def _matches_command(call: Invocation, program: str, words: list[str]) -> bool:
    name, wanted = call.program.lower(), program_name(program).lower()
    if "/" in program and not call.typed.endswith(program.removeprefix("./")):
        return False
    versioned = wanted in ("pip", "python") and re.fullmatch(rf"{wanted}[\d.]+", name)
    if not wanted or not (name == wanted or versioned):
        return False
    if not all(call.has_flag(word) or word in call.args for word in words if is_option(word)):
        return False
    short = _SHORT_FORMS.get(name, {})
    needed = [short.get(word, word).lower() for word in words if not is_option(word)]
    for value_options in (_VALUED.split(), []):
        given = [short.get(word, word).lower() for word in call.positionals(value_options)]
        if given[: len(needed)] == needed:
            return True
    return False
