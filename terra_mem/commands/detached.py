"""Leave work to a process that nobody waits for."""

import subprocess
from collections.abc import Sequence


def start_detached(argv: Sequence[str], stdin: int = subprocess.DEVNULL) -> None:
    """Start a process that outlives us and prints nowhere. The shell's `&` leaves no zombie."""
    # `&` alone would give it /dev/null to read.
    shell = ["/bin/sh", "-c", 'exec 3<&0; "$@" <&3 &', "sh", *argv]
    quiet = subprocess.DEVNULL
    subprocess.call(shell, stdin=stdin, stdout=quiet, stderr=quiet, start_new_session=True)
