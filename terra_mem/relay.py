"""Let a running MCP server work out a hook's reply, which saves the hook nearly all its imports.

The server changes nothing in the store. With the reply it sends the lines to append, and the hook
appends them. So a server that dies, hangs or declines has left no trace, and the hook starts over.

Importing `os` alone would take longer than the exchange, so this uses only built-in modules, and
lies outside the `hooks` package to spare that import too.
"""

import marshal
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from typing import Any

    from terra_mem.store.files import Appends

MAX_RELAYED_BYTES = 1_000_000
PICKUP_SECONDS = 0.1  # then the server is busy with a slow event, or stopped
ANSWER_SECONDS = 1.0  # leaves the hook time for its own try, within the shortest of the timeouts
TAKEN, COMMITTED = b"?", b"!"  # from the server as it starts work; from the hook after its writes


def relay(argv: list[str]) -> bytes:
    """Print a server's reply and exit. Failing that, return what has been read of the payload."""
    if argv[:1] == ["shell"] or "--stream" in argv or not (paths := find_sockets()):
        return b""
    payload, reply = b"", None
    try:
        payload = sys.stdin.buffer.read(MAX_RELAYED_BYTES + 1) or b""
        if len(payload) <= MAX_RELAYED_BYTES:
            reply = _ask(paths, argv, payload)
    except KeyboardInterrupt:
        reply = b""
    except Exception:  # whatever it was, the hook can still answer
        pass
    if reply is None:
        return payload
    try:
        sys.stdout.buffer.write(reply)
        sys.stdout.buffer.flush()
    finally:
        posix._exit(0)


def socket_folder() -> str:
    """Not under TMPDIR or XDG_RUNTIME_DIR, which a host may give to hooks and not to servers."""
    return f"/tmp/terra-mem-{posix.geteuid()}"


def socket_prefix() -> str:
    """The same for the processes that run one installation, in one home and one file system."""
    root = posix.stat("/")
    code = __file__, sys.hexversion, sys.getfilesystemencoding()
    key = ascii((code, posix.environ.get(b"HOME"), root.st_dev, root.st_ino))
    return f"{int.from_bytes(key.encode()) % (2**61 - 1):x}-"  # hashlib is a slow import


def is_private_folder(path: str) -> bool:
    """Whether it is a folder, and no link to one, that this user owns and no other may use."""
    status = posix.lstat(path)
    return status.st_uid == posix.geteuid() and status.st_mode & 0o170777 == 0o040700


def find_sockets() -> list[str]:
    """Those of the servers that may answer this process. Any of them serves any project."""
    folder = socket_folder()
    try:
        names = posix.listdir(folder) if is_private_folder(folder) else []
        prefix = socket_prefix()
    except OSError:
        return []
    return [f"{folder}/{name}" for name in sorted(names) if name.startswith(prefix)]


def is_same_user(connection: "socket") -> bool:
    import _socket

    if sys.platform == "linux":
        peer = connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)
    else:
        peer = connection.getsockopt(0, 1, 76)  # SOL_LOCAL, LOCAL_PEERCRED
    # The user is the second field of both `ucred` and `xucred`.
    return int.from_bytes(peer[4:8], sys.byteorder) == posix.geteuid()


def send(connection: "socket", message: "Any") -> None:
    data = marshal.dumps(message)
    connection.sendall(len(data).to_bytes(4) + data)


def receive(connection: "socket") -> "Any":
    return marshal.loads(_receive_bytes(connection, int.from_bytes(_receive_bytes(connection, 4))))


def _receive_bytes(connection: "socket", size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (more := connection.recv(min(size - len(data), 1 << 20))):
            raise EOFError
        data += more
    return data


def _ask(paths: list[str], argv: list[str], payload: bytes) -> bytes | None:
    """The reply of the first server that listens, once its lines are appended."""
    import _socket

    for path in paths:
        connection = _socket.socket(_socket.AF_UNIX)
        try:
            connection.settimeout(PICKUP_SECONDS)
            # It is refused at once if the server was killed, or has several hooks waiting.
            if connection.connect_ex(path) == 0 and is_same_user(connection):
                return _exchange(connection, argv, payload)
        finally:
            connection.close()
    return None


def _exchange(connection: "socket", argv: list[str], payload: bytes) -> bytes | None:
    here, umask = posix.stat("."), posix.umask(0o077)
    posix.umask(umask)
    directory = posix.getcwd(), here.st_dev, here.st_ino
    send(connection, (argv, payload, posix.environ, directory, umask))
    if connection.recv(1) != TAKEN:
        return None
    connection.settimeout(ANSWER_SECONDS)
    answer: tuple[bytes, Appends] = receive(connection)
    reply, appends = answer
    _append_all(appends)
    try:  # noqa: SIM105
        connection.send(COMMITTED)
    except OSError:
        pass  # the server has gone, and the reply stands
    return reply


def _append_all(appends: "Appends") -> None:
    """All or nothing: after an error the hook starts over, and reports it if it comes again."""
    files: list[tuple[int, bytes]] = []
    former_sizes: dict[int, int] = {}
    try:
        for path, (lines, required_size) in appends.items():
            file = posix.open(path, posix.O_RDWR | posix.O_APPEND | posix.O_CREAT, 0o666)
            files.append((file, lines))
            if required_size is not None:
                posix.lockf(file, posix.F_TLOCK, 0)
                if posix.fstat(file).st_size != required_size:
                    raise OSError("another hook was first")
        for file, lines in files:
            size = former_sizes[file] = posix.fstat(file).st_size
            if size and posix.pread(file, 1, size - 1) != b"\n":
                lines = b"\n" + lines  # a killed writer left half a line
            if posix.write(file, lines) != len(lines):
                raise OSError("the disk is full")
    except OSError:
        for file, size in former_sizes.items():
            posix.ftruncate(file, size)
        raise
    finally:
        for file, _ in files:
            posix.close(file)
