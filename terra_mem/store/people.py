"""Who a person is, for the cards that they write or confirm."""

import getpass

from terra_mem.store.git import git
from terra_mem.store.project import Project


def current_person(project: Project) -> str:
    """An OKF actor, named as the project's commits already name them."""
    name = git(project.root, "config", "user.name").stdout.strip() or getpass.getuser()
    return "human:" + "-".join(name.split())
