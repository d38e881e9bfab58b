"""Wire a host to this project, and undo that."""

import os
from typing import Any

from terra_mem.errors import Refused
from terra_mem.hosts.base import PROGRAM_NAME, Host
from terra_mem.hosts.installed import forget_claims
from terra_mem.hosts.setup import targets
from terra_mem.hosts.setup.edits import PlannedEdit, SettingsFile, plan_edit, read_part
from terra_mem.hosts.setup.entries import hook_groups, installed_program, server_entry
from terra_mem.hosts.setup.installation import (
    is_installed_for_user,
    is_server_of_another,
    is_shared,
    other_installations,
)
from terra_mem.hosts.setup.parts import ServerApprovalPart
from terra_mem.hosts.setup.plan import InstallPlan, InstallResult, may_have_our_entry
from terra_mem.hosts.setup.runner import remove_leftovers, runner_file
from terra_mem.hosts.setup.skill import usage_skill_text
from terra_mem.hosts.setup.targets import InstallTarget, InstallTargets
from terra_mem.store.project import Project


def install(
    project: Project, host: Host, *, shared: bool = False, dry_run: bool = False
) -> InstallResult:
    """Add our hooks, server and skill. Every change is worked out before the first is made."""
    plan = _ProjectPlan(project, host, hide=not shared)
    if plan.is_the_users(plan.hooks.shared):
        raise Refused(
            f"this project's {host.hooks_file} is your own, and the hooks that `install --user` put"
            " there serve it already"
        )
    if shared:
        plan.add_shared()
    else:
        plan.add_personal()
    return plan.execute(dry_run=dry_run)


def uninstall(project: Project, host: Host, *, dry_run: bool = False) -> InstallResult:
    """Take our entries out. Those that the team committed go only when no personal one is left."""
    plan = _ProjectPlan(project, host)
    plan.remove()
    result = plan.execute(dry_run=dry_run)
    if result.changes and os.path.isdir(project.local):
        result.notes.append(
            f"The memory stays: the team's in {project.relative(project.team)}, and your drafts,"
            f" prompts and command history in {project.relative(project.local)}."
        )
    return result


class _ProjectPlan(InstallPlan):
    def __init__(self, project: Project, host: Host, *, hide: bool = False) -> None:
        """With `hide`, git is told to ignore the files that exist only for our entries."""
        targets.require_working_git(project)
        super().__init__(project, host)
        self.hide = hide
        self.hooks = targets.hook_targets(project, host)
        self.server = targets.server_targets(project, host)
        self.skill = targets.skill_targets(project, host)

    def add_shared(self) -> None:
        """Plan the team's entries, which replace personal ones and find the program on PATH."""
        if self.hooks.personal.file.base != self.project.root:
            self.notes.append(
                f"{self.host.title} reads hooks from the main checkout, so these take"
                " effect once they are merged there."
            )
            self.hooks = self.hooks._replace(personal=self.hooks.shared)
        groups = hook_groups(self.host, PROGRAM_NAME, "shared")
        self._set_only_in(self.hooks, self.hooks.shared, groups)
        self._set_only_in(self.server, self.server.shared, server_entry(self.host, PROGRAM_NAME))
        self._set_only_in(self.skill, self.skill.shared, usage_skill_text())

    def add_personal(self) -> None:
        program = installed_program()
        server = self._personal_target(self.server)
        is_for_all = server is self.server.user and not self.host.user_servers_by_repository
        entry = server_entry(self.host, program, "user" if is_for_all else "")
        self._set_only_in(self.server, server, entry, leave_shared=True)
        hooks = self._personal_target(self.hooks)
        scope = ""
        if hooks is self.hooks.user:
            scope = "user"
        elif self.host.worktree_hooks == "both" and self.project.worktree == "main":
            scope = "personal"  # these run in every worktree too, so they must differ from its own
        groups = hook_groups(self.host, program, scope)
        approve = hooks is self.hooks.personal and server is not self.server.user
        self._set_only_in(self.hooks, hooks, groups, leave_shared=True, approve=approve)
        if not self._is_team_file(self.skill.personal):
            self._set_only_in(self.skill, self.skill.personal, usage_skill_text())
        if self.markers and is_installed_for_user(self.host):  # ours alone would limit it
            for target in filter(_has_our_entry, targets.everywhere_targets(self.host)):
                if target.marker:
                    self.mark(target.marker)

    def remove(self) -> None:
        components = [self.hooks, self.server, *([] if self._is_skill_needed() else [self.skill])]
        places = [target for candidates in components for target in candidates.distinct()]
        servers = targets.project_server_targets(self.project, self.host)
        places += [target for target in servers if target not in places]
        if is_server_of_another(self.project, self.host, self.server.shared.file):
            places.remove(self.server.shared)
        places = [target for target in places if not self.is_the_users(target)]
        present = list(filter(_has_our_entry, places))
        committed = [p for p in present if not p.marker and _is_committed(p)]
        spared = committed if len(committed) < len(present) else []
        for target in places:
            if target not in spared:
                self._set(target, None)
        if spared:
            names = ", ".join(dict.fromkeys(self._relative_path(target.file) for target in spared))
            self.notes.append(
                f"The team's entries stay in {names}; uninstall again to remove them."
            )

    def plan_edits(self) -> dict[SettingsFile, PlannedEdit]:
        planned = super().plan_edits()
        ours = [file for file in self._written() if planned[file].is_all_ours]
        for loss in filter(None, (targets.hidden_servers(self.project, file) for file in ours)):
            self._note_once(f"{loss}: copy its servers there.")
        hidden = ours if self.hide else []
        if exclude := targets.exclude_target(self.project, self.host):
            names = sorted(filter(None, map(targets.git_relative_path, self._in_checkouts(hidden))))
            patterns = list(map(targets.exclude_pattern, names)) or None
            return {exclude.file: plan_edit(exclude.file, {exclude.part: patterns}), **planned}
        return planned

    def execute(self, *, dry_run: bool) -> InstallResult:
        result = super().execute(dry_run=dry_run)
        if dry_run:
            return result
        if result.changes:
            forget_claims(self.project)
            self._remove_leftovers(result)
        for file in () if self.hide else filter(targets.is_ignored, self._written()):
            result.notes.append(
                f"git ignores {self._relative_path(file)}; share it with `git add -f`."
            )
        return result

    def _remove_leftovers(self, result: InstallResult) -> None:
        runner, hooks = self.host.runner, self.hooks.shared.file
        change = next((change for change in result.changes if change.path == hooks.path), None)
        if runner and change and (names := remove_leftovers(runner, hooks, change)):
            result.notes.append(
                f"What {self.host.title} had put beside the hooks went too: {', '.join(names)}."
            )

    def is_the_users(self, target: InstallTarget) -> bool:
        """Whether a project's file is one that `install --user` wrote, as in the home folder."""
        own = (os.path.realpath(t.file.path) for t in targets.everywhere_targets(self.host))
        is_same = not target.marker and os.path.realpath(target.file.path) in own
        return is_same and is_installed_for_user(self.host)

    def _written(self) -> list[SettingsFile]:
        return [file for file, wanted in self.wanted.items() if any(wanted.values())]

    def _personal_target(self, candidates: InstallTargets) -> InstallTarget | None:
        """The project's file if that hides nothing and git sees no change, else the user's.

        None if the team's entries are there.
        """
        found = read_part(candidates.personal.file, candidates.personal.part)
        if is_shared(found):
            self._note_once(
                f"{self._relative_path(candidates.personal.file)} has the team's entries, which"
                " serve you too."
            )
            return None
        is_new = not os.path.exists(candidates.personal.file.path)
        loss = is_new and targets.hidden_servers(self.project, candidates.personal.file)
        if not loss and not targets.is_visible_to_git(candidates.personal.file):
            return candidates.personal
        if found:
            raise Refused(
                f"somebody's personal entries were committed in"
                f" {self._relative_path(candidates.personal.file)}; "
                f"replace them with `{PROGRAM_NAME} install {self.host.name} --shared`, or"
                " uninstall first"
            )
        if candidates.user:
            name = self._relative_path(candidates.personal.file)
            cause = loss or f"git would show a change to {name}"
            self._note_once(f"{cause}, so {candidates.user.file.path} is used instead.")
        return candidates.user

    def _set_only_in(
        self,
        candidates: InstallTargets,
        chosen: InstallTarget | None,
        value: Any,
        *,
        leave_shared: bool = False,
        approve: bool = False,
    ) -> None:
        """Put a thing in one place, and take it out of the others."""
        for target in candidates.distinct():
            if target == chosen:
                self._set(target, value, approve=approve)
            elif target.marker or not leave_shared:
                self._set(target, None)

    def _set(self, target: InstallTarget, value: Any, *, approve: bool = False) -> None:
        is_projects = target in (self.hooks.shared, self.hooks.personal)
        if self.host.approved_servers_key and is_projects and (value or may_have_our_entry(target)):
            # First, as it is known by the hooks beside it.
            self.wanted.setdefault(target.file, {})[ServerApprovalPart(self.host)] = approve or None
        self.set(target, value)

    def _is_team_file(self, target: InstallTarget) -> bool:
        """Whether the file is committed, or will be as part of another host's shared install."""
        file = target.file
        return targets.is_visible_to_git(file) or (
            os.path.exists(file.path) and self.project.in_git and not targets.is_ignored(file)
        )

    def _is_skill_needed(self) -> bool:
        """Whether another installed host reads the same folder of skills."""
        path = os.path.realpath(self.skill.shared.file.path)
        others = other_installations(self.project, self.host)
        skills = (targets.skill_targets(self.project, other.host).shared for other in others)
        return any(os.path.realpath(skill.file.path) == path for skill in skills)

    def _in_checkouts(self, files: list[SettingsFile]) -> list[SettingsFile]:
        users = [
            candidates.user.file for candidates in (self.hooks, self.server) if candidates.user
        ]
        if self.host.runner:
            users += [runner_file(self.host.runner, file) for file in users]
        return [file for file in files if file not in users]

    def _note_once(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


def _has_our_entry(target: InstallTarget) -> bool:
    return may_have_our_entry(target) and read_part(target.file, target.part) is not None


def _is_committed(target: InstallTarget) -> bool:
    try:
        return target.part.read(targets.committed_text(target.file)) is not None
    except ValueError:
        return False
