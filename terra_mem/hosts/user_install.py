"""Wire a host to every project of this user, and undo that.

The entries are those that a personal install puts in the user's own settings when git tracks the
project's. One more marker beside the checkouts' says that they are for every project.
"""

import os

from terra_mem.hosts import all_hosts
from terra_mem.hosts.base import Host
from terra_mem.hosts.installed import is_for_every_project
from terra_mem.hosts.setup.entries import hook_groups, installed_program, server_entry
from terra_mem.hosts.setup.installation import is_installed_for_user
from terra_mem.hosts.setup.plan import InstallPlan, InstallResult
from terra_mem.hosts.setup.skill import usage_skill_text
from terra_mem.hosts.setup.targets import everywhere_targets, no_project


def install_for_user(host: Host, *, dry_run: bool = False) -> InstallResult:
    plan, places = InstallPlan(no_project(), host), everywhere_targets(host)
    program = installed_program()
    plan.set(places.hooks, hook_groups(host, program, "user"))
    plan.set(places.server, server_entry(host, program, "user"))
    plan.set(places.skill, usage_skill_text(everywhere=True))
    return plan.execute(dry_run=dry_run)


def uninstall_for_user(host: Host, *, dry_run: bool = False) -> InstallResult:
    """Take our entries out, except those on which a checkout's own install relies."""
    plan, places = InstallPlan(no_project(), host), everywhere_targets(host)
    for target in (places.hooks, places.server):
        if is_for_every_project(target.marker):
            plan.set(target, None)
    if not _is_skill_needed(host):
        plan.set(places.skill, None)
    if plan.kept:
        names = " and ".join(dict.fromkeys(file.path for file in plan.kept))
        plan.notes.append(
            f"Our entries stay in {names}, for the projects whose own install uses them."
        )
    return plan.execute(dry_run=dry_run)


def _is_skill_needed(host: Host) -> bool:
    """Whether another installed host reads the same folder of skills."""
    path = _skill_path(host)
    others = (other for other in all_hosts() if other != host and _skill_path(other) == path)
    return any(map(is_installed_for_user, others))


def _skill_path(host: Host) -> str:
    return os.path.realpath(everywhere_targets(host).skill.file.path)
