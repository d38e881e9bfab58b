"""Ask git."""

import os
import subprocess

# Set when we are called from a git hook, where they would point git at another repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def git(
    directory: str, *args: str, timeout: float = 60, stdin: str = ""
) -> subprocess.CompletedProcess[str]:
    """Failure is a value, also when git is missing or slow. It never prompts."""
    env = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    env |= {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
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
