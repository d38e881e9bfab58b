"""Where HEAD is and has been, read from git's own files: a hook has no time to start git."""

import os
import re

from terra_mem.commands.git_root import find_git_root
from terra_mem.store.files import read_whole_lines, size_of
from terra_mem.store.project import first_line, git_dirs
from terra_mem.store.stamps import stamp_of

_REFLOG_BYTES = 200_000


def head_stamp(root: str) -> str:
    """A text that changes with the history of HEAD. Empty without git, or before any commit."""
    if not (top := find_git_root(root)):
        return ""
    own, common = git_dirs(top)
    head = first_line(f"{own}/HEAD")
    if head.startswith("ref: ") and (loose := first_line(f"{common}/{head[5:]}")):
        head = loose
    if head.startswith("ref: "):
        tables = (f"{common}/packed-refs", f"{common}/reftable", f"{own}/reftable")
        stamps = [stamp_of(path) for path in tables]
        head = f"{head} {stamps}" if any(stamps) else ""
    return head and f"{head} {stamp_of(common + '/shallow')}"


def current_branch(root: str) -> str:
    """Empty when HEAD is detached, and outside git."""
    try:
        with open(_own_file(root, "HEAD"), encoding="utf-8", errors="replace") as file:
            head = file.readline().strip()
    except OSError:
        return ""
    if head.endswith("/.invalid"):  # the refs are kept in a reftable
        from terra_mem.store.git import git

        return git(root, "branch", "--show-current", timeout=3).stdout.strip()
    return head.partition("refs/heads/")[2]


def recent_switches(root: str) -> list[tuple[int, str]]:
    """The second of each of this worktree's last checkouts, and what it went to; oldest first."""
    switch = r"(?m) (\d+) [-+]\d{4}\tcheckout: moving from \S+ to (\S+)$"
    return [(int(at), name) for at, name in re.findall(switch, _end_of_reflog(root))]


def head_at(root: str, moment: float) -> str:
    """The commit that was checked out then, if the end of the reflog tells."""
    for line in reversed(_end_of_reflog(root).split("\n")):
        entry = re.match(r"\w+ (\w+) .*?> (\d+) ", line)
        if entry and int(entry[2]) < int(moment):
            return entry[1]
    return ""


def may_have_moved(root: str, since: float) -> bool:
    """False only if the reflog shows that HEAD has stayed where it was."""
    try:
        return os.path.getmtime(_own_file(root, "logs/HEAD")) > since
    except OSError:
        return True


def stored_at(root: str, commit: str) -> float:
    """When this clone made or fetched a commit, whatever dates it states. 0 once it is packed."""
    common = git_dirs(find_git_root(root) or root)[1]
    try:
        return os.path.getmtime(os.path.join(common, "objects", commit[:2], commit[2:]))
    except OSError:
        return 0


def _end_of_reflog(root: str) -> str:
    path = _own_file(root, "logs/HEAD")
    log = read_whole_lines(path, max(size_of(path) - _REFLOG_BYTES, 0))[0]
    return log.decode(errors="replace")


def _own_file(root: str, name: str) -> str:
    """Of this worktree's git directory."""
    top = find_git_root(root)
    return os.path.join(git_dirs(top)[0], name) if top else ""
