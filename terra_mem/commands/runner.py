"""Run a user's command: live output, a bounded tail, a timeout, and no orphans.

Helpers whose whole output is parsed, such as git in `store.git`, use `subprocess` themselves.
"""

import os
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, NamedTuple

from terra_mem.commands.detached import start_detached
from terra_mem.commands.process_group import ProcessGroup, catch_signals

Sink = Callable[[bytes], object]

TAIL_BYTES = 64_000
GRACE_SECONDS = 2.0  # between asking a group to end and killing it
_POLL_SECONDS = 0.05
_DRAIN_SECONDS = 0.1


class ProcessResult(NamedTuple):
    exit_code: int  # as a shell reports it: 124 timed out, 126 or 127 did not start, 128 + a signal
    tail: str  # the end of both streams
    seconds: float
    status: str = ""  # why there was no ordinary end: timeout, interrupted, unstarted
    background: int = 0  # the process group, when some of it was left running

    @property
    def ok(self) -> bool:
        return not self.exit_code and not self.status


def run_process(
    command: str | Sequence[str],
    cwd: str,
    *,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
    stdin: str | None = "",
    out: Sink | None = None,
    err: Sink | None = None,
    leave_background: bool = False,
    unattended: bool = False,
) -> ProcessResult:
    """Run a command line in bash with pipefail, or an argv as it is. Failure is a value.

    `env` is the whole environment. With `stdin=None` the process gets our input and terminal.
    Output goes to `out` as it comes, and errors too unless there is an `err`. It returns when the
    process ends, whatever that left in the background, which is ended unless `leave_background`.
    """
    argv = ["bash", "-o", "pipefail", "-c", "--", command] if isinstance(command, str) else command
    started = time.monotonic()
    with ExitStack() as stack:
        signals = stack.enter_context(catch_signals())
        group = stack.enter_context(ProcessGroup(interactive=stdin is None, unattended=unattended))
        try:
            child = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=stack.enter_context(_open_stdin(stdin)),
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE if err else subprocess.STDOUT,
                process_group=group.id,
                close_fds=stdin is not None,  # `diff <(a) <(b)` is given its files as descriptors
            )
        except (OSError, ValueError) as error:
            return _start_failure(error, argv[0], cwd)
        group.child = child
        output = _OutputRelay(child, out, err)
        stack.callback(output.close)
        deadline = started + timeout if timeout else float("inf")
        code, status = _wait_for_exit(child, group, output, signals, deadline)
        left = 0
        if leave_background and not status:
            left = group.release()
            output.discard_the_rest()
        return ProcessResult(code, output.tail(), time.monotonic() - started, status, left)


def _wait_for_exit(
    child: subprocess.Popen[bytes],
    group: ProcessGroup,
    output: "_OutputRelay",
    signals: list[int],
    deadline: float,
) -> tuple[int, str]:
    while True:
        if over := child.poll() is not None:
            group.settle()
        if received := (signals[0] if signals else group.poll_job_control()):
            # Ctrl-C at a terminal that the group holds has reached it already.
            _terminate(child, group, output, received if signals else 0)
            return 128 + received, "interrupted"
        if over:
            output.relay_until(time.monotonic() + _DRAIN_SECONDS)
            return child.returncode if child.returncode >= 0 else 128 - child.returncode, ""
        if time.monotonic() >= deadline:
            _terminate(child, group, output, signal.SIGTERM)
            return 124, "timeout"
        if not output.relay(_POLL_SECONDS):
            with suppress(subprocess.TimeoutExpired):
                child.wait(_POLL_SECONDS)


def _terminate(
    child: subprocess.Popen[bytes], group: ProcessGroup, output: "_OutputRelay", number: int
) -> None:
    """Give it a moment to clean up. Leaving the group's context kills what remains."""
    limit = time.monotonic() + GRACE_SECONDS
    group.send(number)
    output.relay_until(limit)
    with suppress(subprocess.TimeoutExpired):
        child.wait(max(limit - time.monotonic(), 0))


class _OutputRelay:
    def __init__(self, child: subprocess.Popen[bytes], out: Sink | None, err: Sink | None) -> None:
        self._tail = bytearray()
        self._cut = False
        self._open = selectors.DefaultSelector()
        self._pipes = [pipe for pipe in (child.stdout, child.stderr) if pipe]
        for pipe, sink in zip(self._pipes, (out, err), strict=False):
            self._open.register(pipe, selectors.EVENT_READ, sink)

    def relay(self, wait: float) -> bool:
        """Pass on what arrives. False once every pipe has closed."""
        for key, _ in self._open.select(wait) if self._open.get_map() else ():
            if not (data := os.read(key.fd, 1 << 20)):
                self._open.unregister(key.fileobj)
                continue
            self._tail += data
            self._cut |= len(self._tail) > TAIL_BYTES
            del self._tail[:-TAIL_BYTES]
            if key.data:
                key.data(data)
        return bool(self._open.get_map())

    def relay_until(self, limit: float) -> None:
        while self.relay(max(limit - time.monotonic(), 0)) and time.monotonic() < limit:
            pass

    def discard_the_rest(self) -> None:
        """Drain the pipes until a background process ends: writing to a closed one kills it."""
        for key in self._open.get_map().values():
            start_detached(["command", "-p", "cat"], stdin=key.fd)

    def tail(self) -> str:
        text = self._tail.decode(errors="replace")
        # Half a line could hold half a secret, which redaction would not recognise.
        return text.partition("\n")[2] if self._cut else text

    def close(self) -> None:
        self._open.close()
        for pipe in self._pipes:
            pipe.close()


@contextmanager
def _open_stdin(text: str | None) -> Iterator[IO[bytes] | int | None]:
    if not text:
        yield None if text is None else subprocess.DEVNULL
        return
    with tempfile.TemporaryFile() as file:  # unlike a pipe, it cannot fill up
        file.write(text.encode(errors="replace"))
        file.seek(0)
        yield file


def _start_failure(error: OSError | ValueError, program: str, cwd: str) -> ProcessResult:
    if not os.path.isdir(cwd):
        return ProcessResult(126, f"{cwd}: No such directory\n", 0, "unstarted")
    if isinstance(error, FileNotFoundError):
        return ProcessResult(127, f"{program}: command not found\n", 0, "unstarted")
    return ProcessResult(126, f"{program}: {getattr(error, 'strerror', error)}\n", 0, "unstarted")
