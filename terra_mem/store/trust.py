"""What a person has approved in this clone. It is kept outside the repository's files."""

import os

from terra_mem.store.files import remove_file, replace_file
from terra_mem.store.project import Project


def is_trusted(project: Project) -> bool:
    try:
        return os.path.exists(_trust_path(project))
    except FileNotFoundError:  # neither git nor a team folder
        return False


def trust_clone(project: Project) -> None:
    replace_file(_trust_path(project), "")


def is_approved(project: Project, kind: str, content: str) -> bool:
    """Whether exactly this content (a procedure, or config that relaxes the guard) is approved."""
    return os.path.exists(_approval_path(project, kind, content))


def approve(project: Project, kind: str, content: str) -> None:
    replace_file(_approval_path(project, kind, content), "")


def withdraw(project: Project, kind: str, content: str) -> None:
    if is_approved(project, kind, content):
        remove_file(_approval_path(project, kind, content))


def content_hash(content: str) -> str:
    import hashlib

    return hashlib.sha256(content.encode(errors="replace")).hexdigest()


def _trust_path(project: Project) -> str:
    # Without git a copy of the folder carries the same id, but only a move keeps the inode.
    suffix = "" if project.in_git else f"-{os.stat(project.team).st_ino}"
    return project.folder("local", "trust", f"clone{suffix}")


def _approval_path(project: Project, kind: str, content: str) -> str:
    return project.folder("local", "trust", f"{kind}-{content_hash(content)}")
