"""Make and remove the sockets that `relay` finds: one for each running MCP server."""

import os
import socket
from contextlib import suppress

from terra_mem.relay import is_private_folder, socket_folder, socket_prefix

MAX_WAITING_HOOKS = 4  # any more are refused at once, and so do not wait for a stopped server


def listen() -> tuple[socket.socket, str]:
    """A new listening socket and its path."""
    folder = socket_folder()
    remove_dead_sockets()
    with suppress(FileExistsError):
        os.mkdir(folder, 0o700)
    if not is_private_folder(folder):
        raise PermissionError(f"{folder} is not a folder of this user alone")
    path = os.path.join(folder, socket_prefix() + os.urandom(4).hex())
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    listener.listen(MAX_WAITING_HOOKS)
    return listener, path


def remove_socket(path: str) -> None:
    """And its folder, if it was the last."""
    with suppress(OSError):
        os.unlink(path)
        os.rmdir(os.path.dirname(path))


def remove_dead_sockets() -> None:
    """Those of killed servers. A live one that is taken for dead notices, and is started again."""
    folder = socket_folder()
    with suppress(OSError):
        for name in os.listdir(folder) if is_private_folder(folder) else ():
            with socket.socket(socket.AF_UNIX) as probe, suppress(OSError):
                probe.setblocking(False)
                try:
                    probe.connect(path := os.path.join(folder, name))
                except ConnectionRefusedError:
                    remove_socket(path)
