"""Keep the child that answers hooks running for as long as this server does, and no longer."""

import subprocess
import sys
import threading
from contextlib import suppress

from terra_mem.hooks.sockets import remove_dead_sockets

_RESTART_SECONDS = 1.0
_MAX_FAILURES = 5  # in a row. Hooks work without it, and `doctor` says that they do


class HookProcess:
    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._stopped = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._keep_running, daemon=True).start()

    def stop(self) -> None:
        """Return once it and its socket are gone. A kill loses nothing, since it only reads."""
        self._stopped.set()
        if child := self._child:
            child.kill()
            with suppress(subprocess.TimeoutExpired):
                child.wait(timeout=1)
            remove_dead_sockets()

    def _keep_running(self) -> None:
        failures = 0
        while failures < _MAX_FAILURES and not self._stopped.is_set():
            failures = failures + 1 if self._run_once() > 0 else 0
            remove_dead_sockets()
            self._stopped.wait(_RESTART_SECONDS)

    def _run_once(self) -> int:
        try:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "terra_mem.hooks.listener"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                start_new_session=True,  # Ctrl-Z on one agent must not hold up another's hooks
            )
        except OSError:  # an upgrade is replacing the interpreter
            return 1
        return self._child.wait()
