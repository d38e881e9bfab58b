"""Send a harmless payload through the installed hooks, as the host would."""

import asyncio
import json
import logging
import os
from typing import NamedTuple

from terra_mem.hosts.handler import PROBE_ANSWER, PROBE_SESSION, RESIDENT_TOOL
from terra_mem.hosts.payloads import object_of
from terra_mem.hosts.setup.edits import File
from terra_mem.hosts.setup.entries import (
    NAME,
    TIMEOUT_SECONDS,
    Line,
    installed_program,
    is_our_server,
)
from terra_mem.hosts.setup.places import shows_in_git
from terra_mem.hosts.setup.wiring import Wiring
from terra_mem.matching.words import one_line
from terra_mem.shell.runner import run_process
from terra_mem.store.files import Json
from terra_mem.store.project import Project

_SERVER_SECONDS = 30
_BEFORE_A_COMMAND = {
    "claude": {"hook_event_name": "PreToolUse", "tool_name": "Bash"},
    "codex": {"hook_event_name": "PreToolUse", "tool_name": "Bash"},
    "gemini": {"hook_event_name": "BeforeTool", "tool_name": "run_shell_command"},
    "cursor": {"hook_event_name": "beforeShellExecution", "command": "true"},
}
_NOT_RUN = "not run, since the repository names this program"


class Probe(NamedTuple):
    target: str
    trouble: str  # empty when it answered


def probe(project: Project, wiring: Wiring) -> list[Probe]:
    payload: Json = {"session_id": PROBE_SESSION, "cwd": project.root, "host": wiring.host}
    payload |= {"tool_input": {"command": "true"}, **_BEFORE_A_COMMAND[wiring.host]}
    found = [Probe(str(line), _line(project, wiring, line, payload)) for line in wiring.lines]
    if wiring.resident and wiring.server and "command" in wiring.server:
        found += _server_probe(project, wiring, wiring.server, payload)
    return found


def _server_probe(project: Project, wiring: Wiring, entry: Json, payload: Json) -> list[Probe]:
    """An entry that the team wrote and committed is neither run nor held against the hooks."""
    program, args = str(entry["command"]), entry.get("args")
    argv = [program, *map(str, args if isinstance(args, list) else ())]
    if is_our_server(wiring.host, entry):
        if not _may_run(project, program, wiring.server_file):
            return [Probe(" ".join(argv), _NOT_RUN)]
    elif not _is_personal(project, wiring.server_file):
        return []
    variables = {name: str(value) for name, value in object_of(entry, "env").items()}
    return [Probe(" ".join(argv), _server(project, argv, variables, payload))]


def _may_run(project: Project, program: str, file: File | None) -> bool:
    return program in (NAME, installed_program()) or _is_personal(project, file)


def _is_personal(project: Project, file: File | None) -> bool:
    """A settings file that came with a clone is somebody else's text."""
    return file is not None and project.in_git and not shows_in_git(file)


def _line(project: Project, wiring: Wiring, line: Line, payload: Json) -> str:
    if not _may_run(project, line.program, wiring.hooks_file):
        return _NOT_RUN
    argv = ["/bin/sh", "-c", str(line)]
    ended = run_process(argv, project.root, timeout=TIMEOUT_SECONDS, stdin=json.dumps(payload))
    if ended.status == "timeout":
        return f"no answer within {TIMEOUT_SECONDS} s"
    return "" if PROBE_ANSWER in ended.tail else "no answer"


def _server(project: Project, argv: list[str], variables: dict[str, str], payload: Json) -> str:
    from mcp import Client, MCPError, StdioServerParameters, stdio_client

    logging.getLogger("client").setLevel(logging.ERROR)  # it warns of every unlisted tool

    async def call() -> str:
        server = StdioServerParameters(
            command=argv[0], args=argv[1:], cwd=project.root, env=os.environ | variables
        )
        with open(os.devnull, "w") as remarks:
            transport = stdio_client(server, remarks)
            async with asyncio.timeout(_SERVER_SECONDS), Client(transport) as client:
                return str((await client.call_tool(RESIDENT_TOOL, payload)).content)

    try:
        return "" if PROBE_ANSWER in asyncio.run(call()) else "no answer"
    except (OSError, ValueError, MCPError, ExceptionGroup) as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        return f"no answer ({one_line(str(error)) or 'timed out'})"
