"""The MCP server's child that answers `relay`, until its stdin ends.

It is a process and no thread, so that it can take on each hook's environment and directory, and so
that no tool waits for it. It exits 0 when a new one should take its place.
"""

import gc
import os
import posix
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn

from terra_mem import relay
from terra_mem.engine.handlers import HANDLERS, load_handler
from terra_mem.hooks.entry import RESIDENT_GC_THRESHOLD, parse_options, reply_line
from terra_mem.hooks.installed_code import FULL_CHECK_SECONDS, InstalledCode
from terra_mem.hooks.read_only import read_only
from terra_mem.hooks.responder import HookResponder
from terra_mem.hooks.sockets import listen, remove_socket
from terra_mem.reminders.prompt_meaning import load_model
from terra_mem.store.files import MustWrite

_PEER_SECONDS = 0.5  # a hook that says nothing for this long has been stopped
_HUNG_SECONDS = 60  # then the alarm ends this process, and another is started


def main() -> NoReturn:
    code, responder = InstalledCode(), HookResponder()
    for names in HANDLERS.values():
        for name in names:
            load_handler(name)
    load_model()
    gc.set_threshold(RESIDENT_GC_THRESHOLD)
    sys.dont_write_bytecode = True  # or a first import would count as a write
    listener, path = listen()
    threading.Thread(target=_end_with_stdin, args=[path], daemon=True).start()
    listener.settimeout(FULL_CHECK_SECONDS)
    try:
        while os.path.exists(path) and not code.was_edited():  # something may have cleaned /tmp
            with suppress(TimeoutError), listener.accept()[0] as connection:
                if code.was_reinstalled():
                    break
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
        responder.forget_sessions()
    os.chdir("/")


def _become(environment: dict[bytes, bytes], directory: tuple[str, int, int], umask: int) -> None:
    """Take on the hook's surroundings, for our own code and for the git that it starts."""
    path, device, inode = directory
    status = os.stat(path)
    if (status.st_dev, status.st_ino) != (device, inode):
        raise OSError("the hook sees another folder by that name")
    os.chdir(path)
    os.umask(umask)
    if environment != posix.environ:  # the plain dict behind `os.environ`, and far quicker
        for name in posix.environ.keys() - environment.keys():
            del os.environb[name]
        os.environb.update(environment.items() - posix.environ.items())
        time.tzset()


def _end_with_stdin(path: str) -> None:
    """The pipe closes however the MCP server ends, SIGKILL included."""
    os.read(0, 1)
    remove_socket(path)
    os._exit(0)


if __name__ == "__main__":
    main()
