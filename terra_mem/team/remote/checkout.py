"""A remote's `.memory/`, checked out in a temporary folder, where nothing of it can run."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory
from terra_mem.store.config import NewerFormat
from terra_mem.store.files import redacted, replace_file
from terra_mem.store.git import git
from terra_mem.store.project import TEAM_FOLDER, Project
from terra_mem.team.remote.registry import Remote, validate_url
from terra_mem.text.words import one_line

TIMEOUT_SECONDS = 300

# A link becomes a small text file, and no hook or filter is ever started.
_SAFE_GIT_CONFIG = (
    "core.symlinks=false",
    f"core.hooksPath={os.devnull}",
    "core.sparseCheckout=true",
)
_NO_FILTERS = "* -filter -text -ident -working-tree-encoding\n"
_PUSH_RACE_ERRORS = (
    r"fetch first|non-fast-forward|cannot lock ref|failed to (?:lock|update ref)"
    r"|incorrect old value|reference already exists"
)


class RemoteCheckout:
    def __init__(self, remote: Remote, folder: str) -> None:
        self.remote, self.root = remote, os.path.join(folder, "remote")
        self.branch = self._clone(folder)
        team = os.path.join(self.root, TEAM_FOLDER)
        if os.path.isfile(team):
            raise Refused(f"in {remote.name}, {TEAM_FOLDER} is a link or a file, not a folder")
        local, user = os.path.join(folder, "local"), os.path.join(folder, "user")
        self.memory = Memory(Project(self.root, team, local, user, in_git=True))

    def links(self) -> set[str]:
        listed = self._git("ls-files", "--stage", "-z", "--", TEAM_FOLDER).split("\0")
        names = (line.partition("\t")[2] for line in listed if line.startswith("120000"))
        return {os.path.join(self.root, name) for name in names}

    def stage(self) -> bool:
        """False when nothing has changed."""
        if not os.path.isdir(self.memory.project.team):
            return False
        self._git("add", "--force", "--", TEAM_FOLDER)
        return bool(self._git("diff", "--cached", "--name-only", "--", TEAM_FOLDER))

    def push(self, message: str, author: Project) -> bool:
        """Commit and push, never by force. False when somebody else pushed first."""
        for key, unknown in (("user.name", "terra-mem"), ("user.email", "terra-mem@localhost")):
            self._git("config", key, git(author.root, "config", key).stdout.strip() or unknown)
        self._git("commit", "--quiet", "--message", message)
        target = f"HEAD:refs/heads/{self.branch}"
        done = git(self.root, "push", "--quiet", "origin", target, timeout=TIMEOUT_SECONDS)
        if done.returncode and not re.search(_PUSH_RACE_ERRORS, done.stderr):
            raise self._failure("push to", done.stderr)
        return not done.returncode

    def _clone(self, folder: str) -> str:
        settings = [word for setting in _SAFE_GIT_CONFIG for word in ("--config", setting)]
        how = ("--quiet", "--no-checkout", "--no-local", "--depth=1", "--origin=origin", *settings)
        url = validate_url(self.remote.url)
        done = git(folder, "clone", *how, "--", url, self.root, timeout=TIMEOUT_SECONDS)
        if done.returncode:
            raise self._failure("read", done.stderr)
        info = os.path.join(self.root, ".git", "info")
        replace_file(os.path.join(info, "sparse-checkout"), f"/{TEAM_FOLDER}\n")
        replace_file(os.path.join(info, "attributes"), _NO_FILTERS)
        branch = git(self.root, "branch", "--show-current").stdout.strip()
        if git(self.root, "rev-parse", "--verify", "--quiet", "HEAD").returncode:
            # It is empty, or its HEAD names a branch that nobody pushed.
            heads = re.findall(r"\trefs/heads/(.+)", self._git("ls-remote", "--heads", "origin"))
            if not heads:
                return branch or "main"
            branch = next(name for name in (branch, "main", "master", *heads) if name in heads)
            self._git("fetch", "--quiet", "--depth=1", "origin", f"refs/heads/{branch}")
            self._git("update-ref", "HEAD", "FETCH_HEAD")
        self._git("read-tree", "-m", "-u", "HEAD")
        return branch or "main"

    def _git(self, *args: str) -> str:
        done = git(self.root, *args, timeout=TIMEOUT_SECONDS)
        if done.returncode:
            raise self._failure("use", done.stderr)
        return done.stdout

    def _failure(self, verb: str, said: str) -> Refused:
        lines = [line for line in said.splitlines() if not line.startswith("hint:")]
        cause = one_line(redacted(" ".join(lines)), 500)
        return Refused(f"cannot {verb} {self.remote.name} ({self.remote.url}): {cause}")


@contextmanager
def temporary_checkout(remote: Remote) -> Iterator[RemoteCheckout]:
    with tempfile.TemporaryDirectory(prefix="terra-mem-") as folder:
        checkout = RemoteCheckout(remote, os.path.realpath(folder))
        try:
            checkout.memory.refresh()
            yield checkout
        except NewerFormat as problem:
            raise Refused(f"in {remote.name}, {problem.cause}") from None
        finally:
            checkout.memory.index.close()
