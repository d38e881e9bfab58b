"""Run MCP servers, and hooks beside them. A test's own HOME gives it sockets of its own."""

import json
import os
import socket
import struct
import subprocess
import sys
import time
from contextlib import contextmanager
from typing import NamedTuple

from support import PROGRAM

from terra_mem import relay

# Whether the server answers must not depend on how busy the machine is.
PATIENT_HOOK = """
from terra_mem import relay
relay.PICKUP_SECONDS = relay.ANSWER_SECONDS = 30
from terra_mem.__main__ import main
main()
"""
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "t", "version": "1"},
}


class Answer(NamedTuple):
    reply: dict
    is_served: bool


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.02)
    return result


def ask(payload, host="claude", *, python=sys.executable, cwd=None, env=None):
    """A hook's reply. One that a server answered never imports the responder."""
    done = subprocess.run(
        [python, "-P", "-X", "importtime", "-c", PATIENT_HOOK, "hook", host],
        input=json.dumps(payload),
        cwd=cwd,
        env=env,
        capture_output=True,
        text=True,
        timeout=60,
        check=True,
    )
    return Answer(json.loads(done.stdout), "terra_mem.hooks.responder" not in done.stderr)


def listener_at(path):
    """The id of the process that listens there, if one does."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        if probe.connect_ex(path) != 0:
            return None
        return struct.unpack("3i", probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as file:
            return file.read().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Server:
    def __init__(self, process):
        self.process = process

    def listener(self):
        """The id of its child, once that listens, and the socket's path."""

        def find():
            for path in relay.find_sockets():
                if (pid := listener_at(path)) and self._is_parent_of(pid):
                    return pid, path
            return None

        return wait_for(find)

    def request(self, method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(message), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())["result"]

    def _is_parent_of(self, pid):
        with open(f"/proc/{pid}/stat") as file:
            return int(file.read().rpartition(") ")[2].split()[1]) == self.process.pid


@contextmanager
def mcp_server(program=PROGRAM, *, cwd=None, env=None):
    pipe = subprocess.PIPE
    argv = [program, "mcp"]
    with subprocess.Popen(argv, stdin=pipe, stdout=pipe, text=True, cwd=cwd, env=env) as process:
        server = Server(process)
        try:
            server.request("initialize", **HELLO)
            yield server
        finally:
            process.terminate()


def reply_never_taken(path, payload, host="claude"):
    """Have a server work a reply out to the end, and leave as a hook that has given up would."""
    here = os.stat(".")
    directory = os.getcwd(), here.st_dev, here.st_ino
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(path)
        data = json.dumps(payload).encode()
        relay.send(connection, ([host], data, dict(os.environb), directory, 0o022))
        assert connection.recv(1) == relay.TAKEN
        try:
            return json.loads(relay.receive(connection)[0])
        except EOFError:
            return None  # declined
