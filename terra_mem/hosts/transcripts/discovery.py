"""Find the transcripts of a project."""

import os

from terra_mem.hosts.transcripts.formats import OTHER_READERS, host_readers
from terra_mem.store.git import git
from terra_mem.store.project import Project


def find_transcripts(project: Project) -> list[str]:
    """The files of every host for this project, its subfolders and its other worktrees."""
    roots = checkout_roots(project)
    found = (path for reader in (*host_readers(), *OTHER_READERS) for path in reader.find(roots))
    return list(dict.fromkeys(found))


def checkout_roots(project: Project) -> list[str]:
    below = git(project.root, "rev-parse", "--show-prefix").stdout.strip()
    listed = git(project.root, "worktree", "list", "--porcelain").stdout.splitlines()
    tops = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
    return list(dict.fromkeys([project.root, *(os.path.normpath(f"{t}/{below}") for t in tops)]))
