"""A process group that cannot outlive us, and that gets the terminal as a shell's job would."""

import glob
import os
import select
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# The group's leader. It takes the group with it if we are killed outright, and what the terminal
# does to it (Ctrl-C, Ctrl-Z) tells us what was done to the rest, however they handle that.
# It answers a line with text in it, and leaves at an empty one.
_SENTINEL = (
    "/bin/sh",
    "-c",
    """trap '' TERM HUP PIPE; while read line; do [ "$line" ] || exit; echo; done; kill -KILL 0""",
)
_POLL_SECONDS = 0.05
_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class ProcessGroup:
    """Leaving its context kills every member, unless `release` was called."""

    def __init__(self, *, interactive: bool, unattended: bool = False) -> None:
        pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
        self._sentinel = subprocess.Popen(
            _SENTINEL, stdin=pipe, stdout=pipe, stderr=quiet, bufsize=0, process_group=0
        )
        self.id = self._sentinel.pid
        self.child: subprocess.Popen[bytes] | None = None
        self._groups = {self.id}
        self._released = False
        self._terminal = -1
        if not unattended:  # or a prompt in the group would take an agent host's terminal
            with suppress(OSError):
                self._terminal = os.open("/dev/tty", os.O_RDWR)
        if interactive and os.isatty(1):  # in a pipeline a pager may be using the terminal
            self._pass_terminal(os.getpgrp(), self.id)

    def __enter__(self) -> "ProcessGroup":
        return self

    def __exit__(self, *_: object) -> None:
        if not self._released:
            self.send(signal.SIGKILL)
            self._sentinel.communicate()
        if self.child:
            with suppress(subprocess.TimeoutExpired):  # it may be another user's by now
                self.child.wait(1)
        if self._terminal >= 0:
            self._pass_terminal(self.id, os.getpgrp())
            os.close(self._terminal)

    def send(self, number: int) -> None:
        """Signal the group, and any that its members started, as `timeout` and `setsid` do."""
        if self.child and self.child.poll() is None:
            self._groups |= {self.child.pid} | _groups_descended_from(self._groups, self.child.pid)
        for group in self._groups:
            signal_group(group, number)
            signal_group(group, signal.SIGCONT)

    def release(self) -> int:
        """Let what remains run on. Returns the group's id, or 0 when nothing remains."""
        self._released = True
        signal_group(self.id, signal.SIGCONT)
        self._sentinel.communicate(b"\n")
        return self.id if signal_group(self.id, 0) else 0

    def settle(self) -> None:
        """Wait until the leader has acted on its signals: a member may end on Ctrl-C sooner."""
        leader = self._sentinel
        assert leader.stdin and leader.stdout
        with suppress(BrokenPipeError):
            leader.stdin.write(b"?\n")
        while not select.select([leader.stdout], [], [], _POLL_SECONDS)[0]:
            signal_group(self.id, signal.SIGCONT)
        if not leader.stdout.read(1):
            leader.wait()

    def poll_job_control(self) -> int:
        """Do a shell's job control. Returns the signal if the person interrupted the group."""
        if self._sentinel.returncode is None:
            changed, status = os.waitpid(self.id, os.WNOHANG | os.WUNTRACED)
            if changed and os.WIFSTOPPED(status):
                self._resume(os.WSTOPSIG(status))
            elif changed:
                self._sentinel.returncode = os.waitstatus_to_exitcode(status)
        number = -(self._sentinel.returncode or 0)
        return number if number in (signal.SIGINT, signal.SIGQUIT) else 0

    def _resume(self, stopped_by: int) -> None:
        if self._terminal < 0:
            return
        ours = os.getpgrp()
        if stopped_by == signal.SIGTSTP or not self._pass_terminal(ours, self.id):
            self._pass_terminal(self.id, ours)
            signal_group(ours, signal.SIGTSTP)  # we go on from here after `fg` or `bg`
            self._pass_terminal(ours, self.id)
        signal_group(self.id, signal.SIGCONT)

    def _pass_terminal(self, holder: int, taker: int) -> bool:
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])
        try:
            if os.tcgetpgrp(self._terminal) != holder:
                return False
            os.tcsetpgrp(self._terminal, taker)
        except OSError:
            return False
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return True


def signal_group(group: int, number: int) -> bool:
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


@contextmanager
def catch_signals() -> Iterator[list[int]]:
    """The signals that would have ended this process, collected so that it can tidy up first."""
    received: list[int] = []
    earlier = {}
    if threading.current_thread() is threading.main_thread():
        for number in _ENDING:
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                earlier[number] = signal.signal(number, lambda number, _: received.append(number))
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _groups_descended_from(groups: set[int], child: int) -> set[int]:
    """Empty where there is no /proc."""
    children: dict[int, list[int]] = {}
    group_of = {}
    for path in glob.glob("/proc/[0-9]*/stat"):
        with suppress(OSError, ValueError), open(path, "rb") as file:
            parent, group = map(int, file.read().rpartition(b")")[2].split()[1:3])
            process = int(path.split("/")[2])
            children.setdefault(parent, []).append(process)
            group_of[process] = group
    pending = [child, *(process for process, group in group_of.items() if group in groups)]
    found = set()
    while pending:
        process = pending.pop()
        found.add(group_of.get(process, 0))
        pending += children.pop(process, [])
    return found - {0, 1, os.getpgrp()}
