"""Name what a work tree holds, so that a verdict on it need not be reached twice.

The name comes from the files' bytes. Staging, committing or touching them leaves it as it is.
"""

import hashlib
import os
import stat
from collections.abc import Collection, Mapping

from terra_mem.checks.at_rest import tree_stamp
from terra_mem.rules.acts import covered
from terra_mem.rules.work_tree import WorkTree
from terra_mem.store.project import TEAM_FOLDER
from terra_mem.store.rule_format import Rule
from terra_mem.store.session_state import SessionState
from terra_mem.store.trust import content_hash

_MAX_READ_BYTES = 50_000_000  # in all; further files are known by their size and time


class Content:
    def __init__(self, tree: WorkTree, session: SessionState) -> None:
        self._written = {name for name, _ in session.tool_edits.items()}
        self.stamp = tree_stamp(tree, session)  # first, so that a later change outdates it
        self._room = _MAX_READ_BYTES
        self.untracked = {name for name, state in tree.status.items() if state == "??"}
        files = dict(tree.indexed)
        if tree.top:
            unlisted = {name for name in self._written if name not in files}  # such as `.env`
        else:  # only what the hooks saw is known, so no other session can rely on it
            unlisted = self._written | {name for name, _ in session.shell_writes.items()}
            files[""] = session.id
        for name in sorted({*tree.status, *unlisted}):
            files[name] = self._entry(os.path.join(tree.root, name))
        self.files: Mapping[str, str] = {
            name: entry
            for name, entry in files.items()
            if entry and not name.startswith(TEAM_FOLDER + "/")
        }

    def key(self, outputs: Collection[str], rule: Rule | None = None) -> str:
        """Of the files that a rule is about, or of all. `outputs` are what the check writes."""
        left_out = self.untracked.intersection(outputs) - self._written
        names = covered(rule, self.files) if rule and (rule.paths or rule.except_paths) else None
        kept = sorted(self.files if names is None else names)
        return content_hash("\0".join(f"{n}\0{self.files[n]}" for n in kept if n not in left_out))

    def _entry(self, path: str) -> str:
        """As git's index would have it: the mode and the blob's id. Empty if there is no file."""
        try:
            status = os.lstat(path)
            if stat.S_ISLNK(status.st_mode):
                return f"120000 {_blob_id(os.readlink(os.fsencode(path)))}"
            if not stat.S_ISREG(status.st_mode) or status.st_size > self._room:
                return f"{status.st_size} {status.st_mtime_ns}"
            self._room -= status.st_size
            with open(path, "rb") as file:
                return f"{100755 if status.st_mode & 0o100 else 100644} {_blob_id(file.read())}"
        except (OSError, ValueError):
            return ""


def _blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
