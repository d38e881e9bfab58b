"""What runs inside what: in `sudo uv run python -m pip install`, sudo, uv, python and pip."""

import os
import re

from terra_mem.commands.arguments import after_global_options, flag_spelling
from terra_mem.commands.invocation import (
    Invocation,
    after_options,
    is_assignment,
    is_option,
    parse_assignments,
    program_name,
    takes_value,
)
from terra_mem.commands.tools import Tool, common_options, find_tool

MAX_LAYERS = 20
_SCRIPT = r"\.(?:py|[cm]?[jt]s|rb|pl|php|sh)$"


def layers(call: Invocation) -> tuple[Invocation, ...]:
    """Each program that takes part, outermost first, with all the words that follow it.

    The parser has already looked through the wrappers, so `call` is at `len(call.wrappers)`.
    """
    outer: list[Invocation] = []
    layer: Invocation | None = with_command(call._replace(wrappers=()), call.words)
    while layer and len(outer) < len(call.wrappers):
        outer.append(layer)
        layer = run_by_wrapper(layer)
    found = [call]
    while len(found) < MAX_LAYERS and (inner := _next_layer(found[-1])):
        found.append(inner)
    return (*outer, *found)


def wrapper_layers(call: Invocation) -> list[Invocation]:
    """The layers around a program, without that program and its arguments."""
    wrapped = (call.typed, *call.args)
    return [layer.before(wrapped) for layer in layers(call)[: len(call.wrappers)]]


def innermost_tool(call: Invocation) -> Invocation:
    """The layer that a command is named after: an interpreter's module or script, or itself.

    `pnpm lint` keeps its name, as nothing shows whether lint is a tool or the project's script.
    """
    return _run_by_interpreter(call) or call


def run_by_wrapper(call: Invocation) -> Invocation | None:
    """The command that sudo, env, `uv run` and the like run, with their folder and variables."""
    wrapper, args = _find_wrapper(call)
    if not wrapper.wraps:
        return None
    rest = after_options(args, wrapper.options + wrapper.chdir)
    options = call._replace(args=args).before(rest)
    if wrapper.operands:
        rest = after_options(rest[wrapper.operands :])
        if not set(wrapper.unless).isdisjoint(args[: len(args) - len(rest)]):  # `flock FILE -c`
            return None
    if call.program == "mise" and "--" in rest:  # the tools to use come first
        rest = rest[rest.index("--") + 1 :]
    count = next((n for n, word in enumerate(rest) if not is_assignment(word)), len(rest))
    if count == len(rest) or options.has_flag(*wrapper.unless):
        return None
    directory = options.value(*wrapper.chdir)
    return with_command(call, rest[count:])._replace(
        wrappers=(*call.wrappers, wrapper.name),
        cwd=(call.path(directory) or "") if directory else call.cwd,
        assignments=call.assignments + parse_assignments(rest[:count]),
    )


def with_command(call: Invocation, words: tuple[str, ...]) -> Invocation:
    """The same invocation, with these words as its program and arguments."""
    typed = words[0] if words else ""
    return call._replace(program=program_name(typed), typed=typed, args=words[1:])


def interpreter_name(program: str) -> str:
    """`python` for python3.12, and nothing for a program that is no interpreter."""
    tool = find_tool(program)
    return tool.name if tool.code else ""


def is_script(program: str) -> bool:
    return re.search(_SCRIPT, program) is not None


def flag_owner(call: Invocation, flag: str) -> Invocation:
    """The layer that a flag was given to: in `node --trace app.js` that is node."""
    inner = innermost_tool(call)
    return call if flag_spelling(call.before(inner.args), flag) else inner


def launch_words(call: Invocation) -> tuple[str, ...]:
    """The words up to the program, that one included."""
    return call.words[: len(call.words) - len(call.args)]


def env_wrappers(call: Invocation) -> tuple[str, ...]:
    """The wrappers that give a program another environment."""
    return tuple(name for name in call.wrappers if find_tool(name).wraps != "as is")


def _next_layer(call: Invocation) -> Invocation | None:
    return run_by_wrapper(call) or _run_by_interpreter(call) or _run_by_launcher(call)


def _find_wrapper(call: Invocation) -> tuple[Tool, tuple[str, ...]]:
    """The row of the subcommand if that wraps, or else of the program, and the words after it."""
    tool = find_tool(call.program)
    if tool.wrapping_subcommands:
        rest = after_global_options(
            call.args, tool.options if tool.subcommands else common_options()
        )
        for count in (1, 2):
            if (words := " ".join(rest[:count])) in tool.wrapping_subcommands:
                return find_tool(f"{tool.name} {words}"), rest[count:]
    return tool, call.args


def _run_by_interpreter(call: Invocation) -> Invocation | None:
    """`python -m pip`, `node app.js`, `php artisan`. `typed` stays the interpreter."""
    tool, args, at = find_tool(call.program), call.args, 0
    if not tool.code:
        return None
    while at < len(args) and is_option(args[at]):
        arg = args[at]
        if tool.module and arg.startswith(tool.module) and arg != tool.module:  # `-mpip`
            return call._replace(program=arg.removeprefix(tool.module), args=args[at + 1 :])
        if arg[:2] in tool.options and len(arg) > 2:  # `-Wignore`
            at += 1
        elif takes_value(arg, tool.code):
            return None
        elif takes_value(arg, (tool.module,)) and args[at + 1 :]:
            return call._replace(program=args[at + 1], args=args[at + 2 :])
        else:
            at += 2 if takes_value(arg, tool.options) else 1
    if at >= len(args):
        return None
    name = os.path.basename(args[at])
    # To bun and deno, a bare word is a subcommand.
    is_tool = not tool.subcommands and find_tool(name).subcommands
    if is_script(name) or is_tool or "bin/" in args[at]:
        return call._replace(program=name, args=args[at + 1 :])
    return None


def _run_by_launcher(call: Invocation) -> Invocation | None:
    """`yarn prisma`, `minikube kubectl`. It may also be the project's script of that name."""
    tool = find_tool(call.program)
    if not tool.launches:
        return None
    rest = after_global_options(call.args, tool.options)
    if rest[:1] == ("run",) and "run" in tool.groups:
        rest = after_global_options(rest[1:], tool.options)
    if not rest or rest[0] in tool.own or tool.launches not in (("*",), rest[:1]):
        return None
    return with_command(call, rest)._replace(wrappers=(*call.wrappers, tool.name))
