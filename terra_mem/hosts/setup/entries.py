"""The hooks and the server that we register with each host, and how to know them again.

These stay in users' settings across releases: recognise every form that was ever written.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple

import terra_mem
from terra_mem.errors import Refused
from terra_mem.hosts.base import PROGRAM_NAME, RESIDENT_TOOL, Host
from terra_mem.store import jsonc
from terra_mem.store.events import Reply
from terra_mem.store.files import Json

_LEAN_FLAGS = ["-I", "-S"]  # without `site`, Python starts in two thirds of the time
_OR_ELSE = " 2>/dev/null || "
# Some hosts deny every command when a hook's program is missing, or when it is silent.
_LAST_RESORT = re.compile(r"echo '\{([^']*\[terra-mem fault\][^']*)?\}'")
_MISSING = (
    "[terra-mem fault] The terra-mem that these hooks call is missing or broken, so nothing is"
    " guarded or remembered. Install the program again, then run `terra-mem doctor`."
)
_IMPORT_CHECK = "import click, terra_mem; print(terra_mem.__file__)"
_IMPORT_CHECK_SECONDS = 10


class HookLine(NamedTuple):
    program: str
    host: str
    scope: str = ""
    # The interpreter, its flags and our `__main__.py`. An upgrade may move those and keep the
    # program, which therefore follows.
    lean: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.or_else({})

    def or_else(self, reply: Json) -> str:
        """The line's text, which prints this reply if the program cannot be run."""
        return _OR_ELSE.join([*self.calls(), shlex.join(["echo", json.dumps(reply)])])

    def calls(self) -> list[str]:
        arguments = ["hook", self.host, *([f"--scope={self.scope}"] if self.scope else [])]
        starts = [self.lean, [self.program]] if self.lean else [[self.program]]
        return [shlex.join([*start, *arguments]) for start in starts]


def installed_program() -> str:
    """This program's full path. A host started from a desktop has another PATH than a shell."""
    beside = os.path.join(os.path.dirname(sys.executable), PROGRAM_NAME)
    for path in (sys.argv[0], beside, shutil.which(PROGRAM_NAME) or ""):
        if os.path.basename(path) == PROGRAM_NAME and os.path.isfile(path):
            return os.path.abspath(path)
    raise Refused(f"the {PROGRAM_NAME} command is not installed, so a host could not call it")


def lean_start(program: str) -> tuple[str, ...]:
    """A quicker way to start a program, if that is this installation's own script."""
    beside = os.path.join(os.path.dirname(sys.executable), PROGRAM_NAME)
    is_ours = os.path.isabs(program) and os.path.realpath(program) == os.path.realpath(beside)
    return _isolated_start() if is_ours else ()


@cache
def _isolated_start() -> tuple[str, ...]:
    """Empty where the package is found only through PYTHONPATH or the user's own site folder."""
    package = terra_mem.__file__
    with suppress(OSError, subprocess.TimeoutExpired):
        check = [sys.executable, "-I", "-c", _IMPORT_CHECK]
        done = subprocess.run(check, capture_output=True, timeout=_IMPORT_CHECK_SECONDS)
        if os.fsdecode(done.stdout).removesuffix("\n") == package:
            script = os.path.join(os.path.dirname(package), "__main__.py")
            return (sys.executable, *_LEAN_FLAGS, script)
    return ()


def hook_groups(host: Host, program: str, scope: str) -> dict[str, list[Json]]:
    """For each event, the items that go into the host's list for it."""
    line = HookLine(program, host.name, scope, lean_start(program))
    # A teammate may have chosen to go without the program, and a runner tells of it by itself.
    is_expected = os.path.isabs(program) and not host.runner
    groups: dict[str, list[Json]] = {}
    for subscription in host.subscriptions:
        text = str(line)
        if is_expected and "briefing" in subscription.capability.split():
            text = line.or_else(host.render({}, Reply(to_user=_MISSING)))
        hook: Json = {"type": "command", "command": text, "timeout": subscription.seconds}
        groups.setdefault(subscription.event, []).append(host.hook_item(hook, subscription))
    return groups


def parse_hook_line(hook: Any) -> HookLine | None:
    """A command hook's line, when it is ours to the letter."""
    return _parse_line(str(hook.get("command", hook.get("bash"))) if isinstance(hook, dict) else "")


@lru_cache(maxsize=32)  # every event has the same line, and `shlex` is slow
def _parse_line(text: str) -> HookLine | None:
    *calls, last = text.split(_OR_ELSE)
    try:
        *earlier, (program, _, host, *scope) = map(shlex.split, calls)
    except ValueError:
        return None
    lean = tuple(earlier[0][:4]) if earlier else ()
    if lean and not (list(lean[1:3]) == _LEAN_FLAGS and lean[-1].endswith("terra_mem/__main__.py")):
        return None
    line = HookLine(program, host, "".join(scope).removeprefix("--scope="), lean)
    is_ours = os.path.basename(program) == PROGRAM_NAME and line.calls() == calls
    return line if is_ours and _LAST_RESORT.fullmatch(last) else None


def is_resident(hook: Any) -> bool:
    return isinstance(hook, dict) and hook.get("tool") == RESIDENT_TOOL


def server_entry(host: Host, program: str, scope: str = "") -> Json:
    """With a scope it is started in every folder, and serves only initialised projects."""
    arguments = ["mcp", *([f"--scope={scope}"] if scope else []), *host.server_arguments]
    return {"command": program, "args": arguments, **host.server_fields}


def unset_tools(host: Host, *entries: Any) -> dict[str, Json]:
    """Those of the settings that we give our server's tools which none of some entries has."""
    return {
        tool: settings
        for tool, settings in host.server_tools.items()
        if all(jsonc.get(e, ["tools", tool, key]) is None for e in entries for key in settings)
    }


def is_our_server(host: Host, entry: Any) -> bool:
    """Whether `install` wrote this entry. One that a person wrote or added to is theirs."""
    program = str(entry.get("command")) if isinstance(entry, dict) else ""
    if os.path.basename(program) != PROGRAM_NAME:
        return False
    written = {key: value for key, value in entry.items() if key not in host.server_keys_of_host}
    current = server_entry(host, program)
    earlier = current | {"args": ["mcp"]}  # 0.2.0 gave no argument
    return written in (current, server_entry(host, program, "user"), earlier)
