"""The MCP server's child that answers `relay`, until its stdin ends.

It is a process and no thread, so that it can take on each hook's environment and directory, and so
that no tool waits for it. It exits 0 when a new one should take its place.
"""

import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn

from terra_mem.engine.handlers import HANDLERS, load_handler
from terra_mem.hooks import relay
from terra_mem.hooks.entry import parse_options, reply_line
from terra_mem.hooks.read_only import read_only
from terra_mem.hooks.responder import HookResponder
from terra_mem.hooks.sockets import listen, remove_socket
from terra_mem.store.files import MustWrite
from terra_mem.tables import PACKAGE

_IDLE_CHECK_SECONDS = 2.0
_PEER_SECONDS = 0.5  # a hook that says nothing for this long has been stopped
_HUNG_SECONDS = 60  # then the alarm ends this process, and another is started
_TABLES = (".toml", ".tsv")


class InstalledCode:
    """Notices an upgrade, which may keep the version number."""

    def __init__(self) -> None:
        paths = (f"{top}/{name}" for top, _, names in os.walk(PACKAGE) for name in names)
        self._stamps = {path: _stamp(path) for path in paths if path.endswith((".py", *_TABLES))}
        self._tables = [path for path in self._stamps if path.endswith(_TABLES)]

    def has_changed(self) -> bool:
        modules = [m.__file__ for name, m in sys.modules.items() if name.startswith("terra_mem")]
        in_use = [*self._tables, *filter(None, modules), __file__]
        return any(_stamp(path) != self._stamps.get(path) for path in in_use)


def main() -> NoReturn:
    code, responder = InstalledCode(), HookResponder()
    for names in HANDLERS.values():
        for name in names:
            load_handler(name)
    sys.dont_write_bytecode = True  # or a first import would count as a write
    listener, path = listen()
    threading.Thread(target=_end_with_stdin, args=[path], daemon=True).start()
    listener.settimeout(_IDLE_CHECK_SECONDS)
    try:
        while os.path.exists(path):  # something may have cleaned /tmp
            try:
                connection = listener.accept()[0]
            except TimeoutError:
                connection = None
            if code.has_changed():
                break
            if connection:
                with connection:
                    _serve(connection, responder)
    finally:
        remove_socket(path)
    os._exit(0)


def _serve(connection: socket.socket, responder: HookResponder) -> None:
    connection.settimeout(_PEER_SECONDS)
    try:
        if not relay.is_same_user(connection):
            return
        argv, payload, environment, directory, umask = relay.receive(connection)
        connection.sendall(relay.TAKEN)  # fails if the hook has tired of waiting
        _become(environment, directory, umask)
    except (OSError, EOFError, ValueError, TypeError):
        return
    is_committed = False
    signal.alarm(_HUNG_SECONDS)
    with suppress(MustWrite, OSError):
        with read_only() as appends:
            host, _, scope = parse_options(argv)
            reply = reply_line(responder, host, payload, scope)
        relay.send(connection, (reply, appends))
        # The next hook waits for this, so that it sees what this one was told.
        is_committed = connection.recv(1) == relay.COMMITTED
    signal.alarm(0)
    if is_committed:
        responder.note_served()
    else:
        responder.close()  # it remembers marks that never reached the disk
    os.chdir("/")


def _become(environment: dict[bytes, bytes], directory: tuple[str, int, int], umask: int) -> None:
    """Take on the hook's surroundings, for our own code and for the git that it starts."""
    path, device, inode = directory
    status = os.stat(path)
    if (status.st_dev, status.st_ino) != (device, inode):
        raise OSError("the hook sees another folder by that name")
    os.chdir(path)
    os.umask(umask)
    if environment != (current := dict(os.environb)):
        for name in current.keys() - environment.keys():
            del os.environb[name]
        os.environb.update(environment.items() - current.items())
        time.tzset()


def _end_with_stdin(path: str) -> None:
    """The pipe closes however the MCP server ends, SIGKILL included."""
    os.read(0, 1)
    remove_socket(path)
    os._exit(0)


def _stamp(path: str) -> int | None:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return None


if __name__ == "__main__":
    main()
