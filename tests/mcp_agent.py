"""Talk to `terra-mem mcp` as a host does: through the SDK's client, over real stdio."""

import os
import re
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from support import PROGRAM


class Agent:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    @property
    def instructions(self):
        return self._client.instructions

    def tools(self):
        return self._portal.call(self._client.list_tools).tools

    def send(self, tool, /, **arguments):
        """A future of the result, for a call that must not hold the test up."""
        return self._portal.start_task_soon(self._client.call_tool, tool, arguments)

    def call(self, tool, /, **arguments):
        result = self.send(tool, **arguments).result(60)
        assert not result.is_error, result.content[0].text
        return result.content[0].text

    def error(self, tool, /, **arguments):
        result = self.send(tool, **arguments).result(60)
        assert result.is_error, result.content[0].text
        return result.content[0].text

    def save(self, title, content="Some text.", **arguments):
        """The id of the saved card."""
        return ids(self.call("mem_save", title=title, content=content, **arguments))[0]

    def recalled(self, query, **arguments):
        return ids(self.call("mem_recall", query=query, **arguments))

    def graph(self, navigation, **arguments):
        return self.call("mem_project", action="graph", navigation=navigation, **arguments)


def ids(reply):
    return list(dict.fromkeys(re.findall(r"obs:([\w-]+)", reply)))


@contextmanager
def connected(directory, env=None, args=(), **options):
    server = StdioServerParameters(
        command=PROGRAM, args=["mcp", *args], cwd=str(directory), env=dict(env or os.environ)
    )
    client = Client(server, **options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client) as c:
        yield Agent(portal, c)
