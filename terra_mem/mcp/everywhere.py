"""The server as the user's settings and the plugin start it: in every folder, project or not."""

import json
import os
import sys
from contextlib import suppress

from terra_mem import __version__
from terra_mem.hosts import all_hosts
from terra_mem.hosts.base import PROGRAM_NAME
from terra_mem.hosts.installed import is_wired_up
from terra_mem.store.files import Json
from terra_mem.store.project import find_project

_METHOD_NOT_FOUND = {"code": -32601, "message": "Method not found"}
_PROMPT = {"name": "terra-mem-init", "description": "Give this project a memory"}


def folder_to_serve(argument: str) -> str:
    """The session's folder, if it is in a project that this user has set up. Else empty."""
    with suppress(OSError):
        is_given = argument and "${" not in argument  # a host may leave its variable unfilled
        folder = os.path.abspath(os.path.expanduser(argument)) if is_given else _session_folder()
        project = find_project(folder) if folder else None
        if project and any(is_wired_up(project, host) for host in all_hosts()):
            return folder
    return ""


def serve_nothing() -> None:
    """Be a server without tools or instructions. A host would report one that exits.

    Hosts wait for their servers, and the MCP library takes a second to import, so it is not used.
    """
    with suppress(BrokenPipeError, KeyboardInterrupt):
        for line in sys.stdin.buffer:
            with suppress(ValueError, LookupError, TypeError):  # a notification has no id
                request = json.loads(line)
                reply = {"jsonrpc": "2.0", "id": request["id"], **_answer(request)}
                os.write(sys.stdout.fileno(), json.dumps(reply).encode() + b"\n")


def _answer(request: Json) -> Json:
    match request:
        case {"method": "initialize", "params": {"protocolVersion": version} as params}:
            # Gemini CLI reports a server that offers nothing as broken. No model sees a prompt.
            offers = "prompts" if "gemini" in str(params.get("clientInfo")) else "tools"
            server = {"name": PROGRAM_NAME, "version": __version__}
            opening = {"protocolVersion": version, "capabilities": {offers: {}}}
            return {"result": opening | {"serverInfo": server}}
        case {"method": "tools/list"}:
            return {"result": {"tools": []}}
        case {"method": "prompts/list"}:
            return {"result": {"prompts": [_PROMPT]}}
        case {"method": "prompts/get"}:
            content = {"type": "text", "text": "Run `terra-mem init`."}
            return {"result": {"messages": [{"role": "user", "content": content}]}}
        case {"method": "ping"}:
            return {"result": {}}
    return {"error": _METHOD_NOT_FOUND}


def _session_folder() -> str:
    """Ours, unless the host started us in the plugin's folder."""
    here = os.getcwd()
    plugin = os.environ.get("CLAUDE_PLUGIN_ROOT")
    if not plugin or os.path.realpath(plugin) != here:
        return here
    return next(filter(None, (host.session_folder() for host in all_hosts())), "")
