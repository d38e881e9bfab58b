"""Which project the server serves. Some hosts start it in the home folder, or in a plugin's."""

import asyncio
import os
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from mcp import MCPError, types
from mcp.server.session import ServerSession

from terra_mem.store.project import find_project, is_within

ROOTS_TIMEOUT_SECONDS = 3


class ProjectLocation:
    def __init__(self, argument: str) -> None:
        is_given = argument and "${" not in argument  # a host may leave its variable unfilled
        self._named = os.path.abspath(os.path.expanduser(argument)) if is_given else ""
        self._roots: list[str] | None = None  # None until the client has been asked

    def directory(self) -> str:
        """The named folder, else the client's first root that is in a project, else our own."""
        start = self._named or os.getcwd()
        roots = [root for root in self._roots or () if find_project(root)]
        is_meant = self._named or any(is_within(start, root) for root in self._roots or ())
        return roots[0] if roots and not (is_meant and find_project(start)) else start

    async def ask_for_roots(
        self, session: ServerSession, call: types.CallToolRequestParams
    ) -> types.InputRequiredResult | None:
        """Ask once, and again while there is no project. A result must be sent as the reply."""
        if not (session.client_capabilities and session.client_capabilities.roots):
            return None
        if (self._named or self._roots is not None) and find_project(self.directory()):
            return None
        answer = (call.input_responses or {}).get("roots")
        if session.can_send_request:
            with suppress(MCPError, TimeoutError, ValueError):
                async with asyncio.timeout(ROOTS_TIMEOUT_SECONDS):
                    request = types.ListRootsRequest()
                    answer = await session.send_request(request, types.ListRootsResult)
        elif call.input_responses is None:  # from protocol 2026-07-28, it answers by calling again
            return types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()})
        roots = answer.roots if isinstance(answer, types.ListRootsResult) else []
        self._roots = [os.path.realpath(unquote(urlsplit(str(root.uri)).path)) for root in roots]
        return None
