"""Send a harmless payload through the installed hooks, as the host would."""

import json
import os
import shutil
from collections.abc import Iterator
from typing import NamedTuple

from terra_mem.commands.runner import run_process
from terra_mem.errors import Refused
from terra_mem.hosts import load_host
from terra_mem.hosts.base import (
    PROBE_REPLY,
    PROBE_SERVED,
    PROBE_SESSION,
    PROGRAM_NAME,
    RESIDENT_TOOL,
    TIMEOUT_SECONDS,
    Host,
)
from terra_mem.hosts.payloads import get_object
from terra_mem.hosts.setup.edits import SettingsFile
from terra_mem.hosts.setup.entries import HookLine, installed_program, is_our_server, lean_start
from terra_mem.hosts.setup.installation import Installation
from terra_mem.hosts.setup.targets import is_visible_to_git
from terra_mem.store.files import Json
from terra_mem.store.project import Project
from terra_mem.text.words import one_line

_SERVER_TIMEOUT_SECONDS = 30
_NOT_A_PROBE = "answered, but not as a probe: check Host.probe, and that render passes on to_user"
_NOT_RUN = "not run, since the repository names this program"


class ProbeResult(NamedTuple):
    target: str
    trouble: str  # empty when it answered
    served: bool = False  # a running MCP server answered for the hook


def probe_hooks(project: Project, installation: Installation) -> list[ProbeResult]:
    found = [_probe_hook_line(project, installation, line) for line in installation.lines]
    if installation.resident and installation.server and "command" in installation.server:
        payload = _payload(project, installation.host)
        found += _probe_server(project, installation, installation.server, payload)
    return found


def find_older_copies(project: Project, installation: Installation) -> Iterator[str]:
    """The hooks' programs that claim no event. Claims came with the server's `--scope`."""
    for line in installation.lines:
        program = shutil.which(line.program)
        if program and _may_run(project, line.program, installation.hooks_file):
            ended = run_process([program, "mcp", "--help"], project.root, timeout=TIMEOUT_SECONDS)
            if "Usage:" in ended.tail and "--scope" not in ended.tail:
                yield program


def _payload(project: Project, host: Host) -> Json:
    return {"session_id": PROBE_SESSION, "cwd": project.root, "host": host.name} | host.probe


def _probe_server(
    project: Project, installation: Installation, entry: Json, payload: Json
) -> list[ProbeResult]:
    """Call the server. An entry that the team wrote is neither run nor held against the hooks."""
    program, args = str(entry["command"]), entry.get("args")
    argv = [program, *map(str, args if isinstance(args, list) else ())]
    if is_our_server(installation.host, entry):
        if not _may_run(project, program, installation.server_file):
            return [ProbeResult(" ".join(argv), _NOT_RUN)]
    elif not _is_personal(project, installation.server_file):
        return []
    variables = {name: str(value) for name, value in get_object(entry, "env").items()}
    return [ProbeResult(" ".join(argv), _call_server(project, argv, variables, payload))]


def _may_run(project: Project, program: str, file: SettingsFile | None) -> bool:
    return program in (PROGRAM_NAME, installed_program()) or _is_personal(project, file)


def _is_personal(project: Project, file: SettingsFile | None) -> bool:
    """Whether the file is the user's. One that came with a clone is somebody else's text."""
    try:
        return file is not None and project.in_git and not is_visible_to_git(file)
    except Refused:
        return False


def _probe_hook_line(project: Project, installation: Installation, line: HookLine) -> ProbeResult:
    file, target = installation.hooks_file, str(line)
    is_known_start = line.lean in ((), lean_start(line.program)) or _is_personal(project, file)
    if not (is_known_start and _may_run(project, line.program, file)):
        return ProbeResult(target, _NOT_RUN)
    argv, payload = ["/bin/sh", "-c", target], _payload(project, load_host(line.host))
    ended = run_process(argv, project.root, timeout=TIMEOUT_SECONDS, stdin=json.dumps(payload))
    if ended.status == "timeout":
        return ProbeResult(target, f"no answer within {TIMEOUT_SECONDS} s")
    if PROBE_REPLY in ended.tail:
        return ProbeResult(target, "", served=PROBE_REPLY + PROBE_SERVED in ended.tail)
    if ended.tail.strip() in ("", "{}"):  # what the line prints when the program fails
        return ProbeResult(target, "no answer")
    return ProbeResult(target, _NOT_A_PROBE)


def _call_server(
    project: Project, argv: list[str], variables: dict[str, str], payload: Json
) -> str:
    import asyncio  # here, since a session's start may ask what the hooks give
    import logging

    from mcp import Client, MCPError, StdioServerParameters, stdio_client

    logging.getLogger("client").setLevel(logging.ERROR)  # it warns of every unlisted tool

    async def call() -> str:
        server = StdioServerParameters(
            command=argv[0], args=argv[1:], cwd=project.root, env=os.environ | variables
        )
        with open(os.devnull, "w") as remarks:
            transport = stdio_client(server, remarks)
            async with asyncio.timeout(_SERVER_TIMEOUT_SECONDS), Client(transport) as client:
                return str((await client.call_tool(RESIDENT_TOOL, payload)).content)

    try:
        return "" if PROBE_REPLY in asyncio.run(call()) else "no answer"
    except (OSError, ValueError, MCPError, ExceptionGroup) as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        return f"no answer ({one_line(str(error)) or 'timed out'})"
