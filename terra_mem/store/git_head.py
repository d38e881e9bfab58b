"""Notice that HEAD has moved, without starting git."""

import os

from terra_mem.commands.git_root import find_git_root
from terra_mem.store.project import first_line, git_dirs
from terra_mem.store.stamps import stamp_of


def head_stamp(root: str) -> str:
    """A text that changes with the history of HEAD. Empty without git, or before any commit."""
    if not (top := find_git_root(root)):
        return ""
    own, common = git_dirs(top)
    head = first_line(os.path.join(own, "HEAD"))
    if head.startswith("ref: ") and (loose := first_line(os.path.join(common, head[5:]))):
        head = loose
    if head.startswith("ref: "):
        tables = (f"{common}/packed-refs", f"{common}/reftable", f"{own}/reftable")
        stamps = [stamp_of(path) for path in tables]
        head = f"{head} {stamps}" if any(stamps) else ""
    return head and f"{head} {stamp_of(os.path.join(common, 'shallow'))}"
