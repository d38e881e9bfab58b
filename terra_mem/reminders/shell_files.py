"""The files that a command has shown or written. Some agents have no other way to read."""

import os
from collections.abc import Iterator

from terra_mem.commands.command import Command
from terra_mem.commands.file_effects import file_effects, named_paths
from terra_mem.commands.invocation import Invocation
from terra_mem.commands.tools import find_tool

MAX_CALLS = 50


def files_of_command(command: Command, root: str) -> Iterator[str]:
    """Those that exist, named from the project's root if they lie below it."""
    for call in command.calls[:MAX_CALLS]:
        if call.remote:
            continue
        paths = list(filter(os.path.isfile, _paths(call)))
        # After a `cd` that lasts, a host may report the folder that the command ended in.
        if not paths and call.cwd != command.cwd and not os.path.isdir(call.cwd):
            paths = list(filter(os.path.isfile, _paths(call._replace(cwd=command.cwd))))
        for path in paths:
            is_inside = path.startswith(root + "/")
            yield (path if is_inside else os.path.realpath(path)).removeprefix(root + "/")


def _paths(call: Invocation) -> Iterator[str]:
    tool = find_tool(call.program)
    words = [redirect.target for redirect in call.redirects if redirect.operator == "<"]
    if tool.does == "show":
        words += call.positionals()
    for word in words:
        # A search through `*.py` looks for a file, and has not come to one yet.
        yield from named_paths(word, call, on_disk=tool.job != "search")
    yield from (effect.path for effect in file_effects(call, on_disk=True) if not effect.removed)
