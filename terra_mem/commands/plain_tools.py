"""The layers of a command in the form that the guard's rules name them."""

import re

from terra_mem.commands.invocation import Invocation, is_unknown, with_text
from terra_mem.commands.layers import is_script, launch_words, layers
from terra_mem.commands.tools import find_tool, unversioned


def tools_run_by(call: Invocation) -> list[Invocation]:
    """The command itself and then any that it launches, each under its plain name."""
    found: list[Invocation] = []
    for layer in layers(with_plain_name(call))[len(call.wrappers) :]:
        if found and launch_words(layer)[-1].endswith("terra_mem/__main__.py"):  # as in a hook line
            layer = layer._replace(program="terra-mem")
        elif found and _is_project_script(layer):
            break
        plain = with_plain_name(layer)
        is_kubectl = find_tool(plain.program).nests == "kubectl"
        found += _split_by_resource_kind(plain) if is_kubectl else [plain]
    return found


def has_long_option(call: Invocation, option: str, shortest: int = 4) -> bool:
    """GNU tools and git accept any unambiguous start of a long option."""
    options = call.args[: call.args.index("--")] if "--" in call.args else call.args
    names = (arg.partition("=")[0] for arg in options)
    return any(len(name) >= shortest and option.startswith(name) for name in names)


def with_plain_name(call: Invocation) -> Invocation:
    name = call.program
    if is_unknown(name):  # `$KUBECTL delete ...` most likely runs what it is named after
        name = "".join(re.findall(r"\w+", name)[:1])
    name = name.lower().removesuffix(".exe").removesuffix(".__main__")
    if name.partition(".")[0] == "terra_mem":
        return call._replace(program="terra-mem")
    tool = find_tool(name)
    # A rule in config.toml may name one version of a tool, such as pip3.
    is_version = unversioned(name) == tool.name != "python"
    return call._replace(program=name if is_version else tool.name)


def _is_project_script(layer: Invocation) -> bool:
    """Whether an interpreter was given a script whose arguments could mean anything."""
    path = launch_words(layer)[-1]
    is_tool = find_tool(layer.program).subcommands or "bin/" in path
    return is_script(layer.program) and layer.typed != path and not is_tool


def _split_by_resource_kind(call: Invocation) -> list[Invocation]:
    """`delete pod,pvc x` and `delete pvc/x` as one `delete pvc` for each kind."""
    args = tuple(arg for arg in call.args if arg != "--")
    if "delete" not in args:
        return [call]
    at = args.index("delete") + 1
    views = [call._replace(args=args)]
    operands = call._replace(args=args[at : at + 50]).positionals(find_tool("kubectl").options)
    for number, arg in enumerate(operands):
        if re.search("/" if number else "[,/.]", arg):
            kinds = [kind.partition("/")[0].partition(".")[0] for kind in arg.split(",")[:20]]
            views += [
                call._replace(args=(*args[:at], with_text(arg, k), *args[at:])) for k in kinds
            ]
    return views
