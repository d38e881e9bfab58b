"""Which branch is checked out, read from git's own files, since a hook has no time to start git."""

import os
import re

from terra_mem.commands.git_root import find_git_root
from terra_mem.store.files import read_whole_lines, size_of
from terra_mem.store.project import git_dirs

_REFLOG_BYTES = 200_000
_SWITCH = r"(?m) (\d+) [-+]\d{4}\tcheckout: moving from \S+ to (\S+)$"


def current_branch(root: str) -> str:
    """Empty when HEAD is detached, and outside git."""
    try:
        with open(_git_file(root, "HEAD"), encoding="utf-8", errors="replace") as file:
            head = file.readline().strip()
    except OSError:
        return ""
    if head.endswith("/.invalid"):  # the refs are kept in a reftable
        from terra_mem.store.git import git

        return git(root, "branch", "--show-current", timeout=3).stdout.strip()
    return head.partition("refs/heads/")[2]


def recent_switches(root: str) -> list[tuple[int, str]]:
    """The second of each of this worktree's last checkouts, and what it went to; oldest first."""
    path = _git_file(root, "logs/HEAD")
    log = read_whole_lines(path, max(size_of(path) - _REFLOG_BYTES, 0))[0]
    return [(int(at), name) for at, name in re.findall(_SWITCH, log.decode(errors="replace"))]


def _git_file(root: str, name: str) -> str:
    top = find_git_root(root)
    return os.path.join(git_dirs(top)[0], name) if top else ""
