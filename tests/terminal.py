"""A program on a pseudo-terminal, typed at as a person would."""

import contextlib
import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time

from terra_mem.text.words import strip_controls

PATIENCE = 60


class Terminal:
    def __init__(self, argv, cwd, env=None):
        self.fd, child = os.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 400, 0, 0))
        self.process = subprocess.Popen(
            argv,
            cwd=cwd,
            env=os.environ | {"TERM": "xterm"} | (env or {}),
            stdin=child,
            stdout=child,
            stderr=child,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(child)
        self._unread = ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def until(self, pattern):
        """All that was shown up to the end of the first match."""
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(pattern, shown := strip_controls(self._unread))):
            data = b""
            if select.select([self.fd], [], [], max(deadline - time.monotonic(), 0))[0]:
                with contextlib.suppress(OSError):
                    data = os.read(self.fd, 65536)
            assert data, f"never saw {pattern!r} in:\n{shown}"
            if b"\x1b[0c" in data:  # fish 4 asks what the terminal is, and waits
                self.type("\x1b[?62c")
            self._unread += data.decode(errors="replace")
        self._unread = shown[found.end() :]
        return shown[: found.end()]
