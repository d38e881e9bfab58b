"""Ask git."""

import os
import re
import shlex
import subprocess

# Set when we are called from a git hook, where they would point git at another repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_NETWORK_COMMANDS = ("clone", "fetch", "ls-remote", "pull", "push")
_OPENSSH = r"""(?:^|[\s/"'])ssh["']?(?:\s|$)"""


def git(
    directory: str, *args: str, timeout: float = 60, stdin: str = "", index_file: str = ""
) -> subprocess.CompletedProcess[str]:
    """Failure is a value, also when git is missing or slow. Only ssh asks, at a terminal."""
    env = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    env |= {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
    if index_file:
        env["GIT_INDEX_FILE"] = index_file
    if args[0] in _NETWORK_COMMANDS and not os.isatty(0):
        env |= _ssh_batch_mode(directory)
    try:
        return subprocess.run(
            ["git", "-C", directory, *args],
            env=env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(args, 127, "", str(error))


def _ssh_batch_mode(directory: str) -> dict[str, str]:
    """Keep ssh from asking. A person's own command stays, and gets the option if it is ssh."""
    command = (
        os.environ.get("GIT_SSH_COMMAND")
        or git(directory, "config", "core.sshCommand").stdout.strip()
        or shlex.quote(os.environ.get("GIT_SSH") or "ssh")
    )
    if not re.search(_OPENSSH, command):
        return {}
    return {"GIT_SSH_COMMAND": f"{command} -o BatchMode=yes"}
