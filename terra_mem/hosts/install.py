"""Wire a host to this project, and undo that."""

import os
from typing import Any, NamedTuple

from terra_mem.errors import Refused
from terra_mem.hosts.base import PROGRAM_NAME, Host
from terra_mem.hosts.installed import mentions_hooks
from terra_mem.hosts.payloads import get_object
from terra_mem.hosts.setup import edits, targets
from terra_mem.hosts.setup.edits import (
    SettingsChange,
    SettingsFile,
    as_bad_file,
    read_part,
    read_verbatim,
)
from terra_mem.hosts.setup.entries import hook_groups, installed_program, server_entry, unset_tools
from terra_mem.hosts.setup.installation import (
    is_server_of_another,
    is_shared,
    other_installations,
    read_user_server,
)
from terra_mem.hosts.setup.parts import (
    ServerApprovalPart,
    ServerPart,
    SettingsPart,
    SkillPart,
    TomlSettingPart,
)
from terra_mem.hosts.setup.skill import usage_skill_text
from terra_mem.hosts.setup.targets import InstallTarget, InstallTargets
from terra_mem.store.files import Json
from terra_mem.store.project import Project


class InstallResult(NamedTuple):
    changes: list[SettingsChange]
    notes: list[str]


def install(
    project: Project, host: Host, *, shared: bool = False, dry_run: bool = False
) -> InstallResult:
    """Add our hooks, server and skill. Every change is worked out before the first is made."""
    plan = _InstallPlan(project, host)
    if shared:
        plan.add_shared()
    else:
        plan.add_personal()
    return plan.execute(hide=not shared, dry_run=dry_run)


def uninstall(project: Project, host: Host, *, dry_run: bool = False) -> InstallResult:
    """Take our entries out. Those that the team committed go only when no personal one is left."""
    plan = _InstallPlan(project, host)
    plan.remove()
    result = plan.execute(hide=False, dry_run=dry_run)
    if result.changes and os.path.isdir(project.local):
        result.notes.append(
            f"The memory stays: the team's in {project.relative(project.team)}, and your drafts,"
            f" prompts and command history in {project.relative(project.local)}."
        )
    return result


class _InstallPlan:
    def __init__(self, project: Project, host: Host) -> None:
        targets.require_working_git(project)
        self.project, self.host = project, host
        self.hooks = targets.hook_targets(project, host)
        self.server = targets.server_targets(project, host)
        self.skill = targets.skill_targets(project, host)
        self.wanted: dict[SettingsFile, dict[SettingsPart, Any]] = {}
        self.markers: dict[str, str | None] = {}
        self.notes: list[str] = []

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
        self._set_only_in(self.server, server, server_entry(self.host, program), leave_shared=True)
        hooks = self._personal_target(self.hooks)
        scope = ""
        if hooks is self.hooks.user:
            scope = "user"
        elif self.host.worktree_hooks == "both" and self.project.worktree == "main":
            scope = "personal"  # these run in every worktree too, beside its own
        groups = hook_groups(self.host, program, scope)
        approve = hooks is self.hooks.personal and server is not self.server.user
        self._set_only_in(self.hooks, hooks, groups, leave_shared=True, approve=approve)
        if not self._is_team_file(self.skill.personal):
            self._set_only_in(self.skill, self.skill.personal, usage_skill_text())

    def remove(self) -> None:
        components = [self.hooks, self.server, *([] if self._is_skill_needed() else [self.skill])]
        places = [target for candidates in components for target in candidates.distinct()]
        if is_server_of_another(self.project, self.host, self.server.shared.file):
            places.remove(self.server.shared)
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

    def execute(self, *, hide: bool, dry_run: bool) -> InstallResult:
        planned = {file: edits.plan_edit(file, wanted) for file, wanted in self.wanted.items()}
        self._note_foreign_entries(planned)
        written = [file for file, wanted in self.wanted.items() if any(wanted.values())]
        hidden = [file for file in written if hide and planned[file].is_all_ours]
        if exclude := targets.exclude_target(self.project, self.host):
            names = sorted(filter(None, map(targets.git_relative_path, self._in_checkouts(hidden))))
            patterns = list(map(targets.exclude_pattern, names)) or None
            planned = {
                exclude.file: edits.plan_edit(exclude.file, {exclude.part: patterns}),
                **planned,
            }
        changes = _drop_unchanged([edit.change for edit in planned.values()])
        records = [edit.receipt for edit in planned.values()] + [
            SettingsChange(path, read_verbatim(path), text, self.project.user)
            for path, text in self.markers.items()
        ]
        if not dry_run:
            edits.apply_changes(_drop_unchanged(records) + changes)
            for file in () if hide else filter(targets.is_ignored, written):
                self.notes.append(
                    f"git ignores {self._relative_path(file)}; share it with `git add -f`."
                )
        return InstallResult(changes, self.notes)

    def _personal_target(self, candidates: InstallTargets) -> InstallTarget | None:
        """The project's file if git need not see the change, else the user's; None if shared."""
        found = read_part(candidates.personal.file, candidates.personal.part)
        if is_shared(found):
            self._note_once(
                f"{self._relative_path(candidates.personal.file)} has the team's entries, which"
                " serve you too."
            )
            return None
        if not targets.is_visible_to_git(candidates.personal.file):
            return candidates.personal
        if found:
            raise Refused(
                f"somebody's personal entries were committed in"
                f" {self._relative_path(candidates.personal.file)}; "
                f"replace them with `{PROGRAM_NAME} install {self.host.name} --shared`, or"
                " uninstall first"
            )
        if candidates.user:
            self._note_once(
                f"git would show a change to {self._relative_path(candidates.personal.file)}, "
                f"so {candidates.user.file.path} is used instead."
            )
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
        if value is None and not _may_have_our_entry(target):
            return
        if target.marker:
            self.markers[target.marker] = None if value is None else self.project.root
            if value is None and _is_used_by_other_checkouts(target.marker):
                return
        wanted = self.wanted.setdefault(target.file, {})
        if self.host.approved_servers_key and target in (self.hooks.shared, self.hooks.personal):
            # First, as it is known by the hooks beside it.
            wanted[ServerApprovalPart(self.host)] = approve or None
        wanted[target.part] = value
        if isinstance(target.part, ServerPart):
            self._set_beside_server(target, value)

    def _set_beside_server(self, target: InstallTarget, entry: Json | None) -> None:
        """Keep what the host has added to the entry, and plan the settings that go with it."""
        wanted = self.wanted[target.file]
        if entry:
            found = read_part(target.file, target.part) or {}
            added = {key: found[key] for key in self.host.server_keys_of_host if key in found}
            wanted[target.part] = self._with_tool_settings(target, entry | added)
        files = [target.file]
        if self.server.user and not is_shared(entry):
            files.append(self.server.user.file)  # a value in the project would overrule theirs
        for key, value in self.host.server_settings.items():
            part = TomlSettingPart(key, value)
            is_needed = entry and not any(_is_set_by_person(file, part) for file in files)
            wanted[part] = True if is_needed else None

    def _with_tool_settings(self, target: InstallTarget, entry: Json) -> Json:
        """Let the host run our tools unasked, except where a person has chosen for one."""
        if not self.host.server_tools or self._is_foreign(target):
            return entry
        own = {} if is_shared(entry) else read_user_server(self.project, self.host)
        tools = dict(get_object(entry, "tools"))
        if not (unset := unset_tools(self.host, entry, own)):
            return entry
        for tool, settings in unset.items():
            tools[tool] = get_object(tools, tool) | settings
        self.notes.append(
            f"{self.host.title} may now run {' and '.join(unset)} without asking, as set in"
            f" {self._relative_path(target.file)}. Only terra-mem's local drafts are written so."
        )
        return entry | {"tools": tools}

    def _is_foreign(self, target: InstallTarget) -> bool:
        """Whether a person wrote or changed the entry that has our name."""
        if read_part(target.file, target.part):
            return False
        return self._is_left(target.part, read_verbatim(target.file.path) or "")

    def _note_foreign_entries(self, planned: dict[SettingsFile, edits.PlannedEdit]) -> None:
        for file, wanted in self.wanted.items():
            text = planned[file].change.after or ""
            if any(value and not part.read(text) for part, value in wanted.items()):
                self.notes.append(
                    f"{self._relative_path(file)} has a {PROGRAM_NAME} entry of yours; it is kept."
                )
            hooks = self.hooks.shared.part
            if not any(wanted.values()):
                if any(self._is_left(part, text) for part in wanted):
                    self.notes.append(
                        f"{self._relative_path(file)} still has a {PROGRAM_NAME} entry, which was"
                        " written or edited by hand. Remove it there if it should go too."
                    )
            elif hooks in wanted and mentions_hooks(hooks.remove(text).encode(), self.host):
                self.notes.append(
                    f"{self._relative_path(file)} also calls `{PROGRAM_NAME} hook` in a line that"
                    " `install` did not write. Remove it, or each event counts twice."
                )

    def _is_left(self, part: SettingsPart, text: str) -> bool:
        """Whether something under our name is still there, once what we wrote is gone."""
        if isinstance(part, ServerPart):
            return part.entry(text) is not None
        if isinstance(part, SkillPart):
            return bool(text)
        return mentions_hooks(text.encode(), self.host)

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
        return [file for file in files if file not in users]

    def _note_once(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _relative_path(self, file: SettingsFile) -> str:
        return self.project.relative(file.path)


def _may_have_our_entry(target: InstallTarget) -> bool:
    """Whether the file names us. A broken one that does not must not stop an uninstall."""
    if target.marker:
        return os.path.exists(target.marker)
    return PROGRAM_NAME in (read_verbatim(target.file.path) or "")


def _has_our_entry(target: InstallTarget) -> bool:
    return _may_have_our_entry(target) and read_part(target.file, target.part) is not None


def _is_set_by_person(file: SettingsFile, part: TomlSettingPart) -> bool:
    with as_bad_file(file.path):
        return part.is_set_by_person(read_verbatim(file.path) or "")


def _is_committed(target: InstallTarget) -> bool:
    try:
        return target.part.read(targets.committed_text(target.file)) is not None
    except ValueError:
        return False


def _is_used_by_other_checkouts(marker: str) -> bool:
    others = (entry.path for entry in os.scandir(os.path.dirname(marker)) if entry.path != marker)
    return any(os.path.isdir(read_verbatim(path) or "") for path in others)


def _drop_unchanged(changes: list[SettingsChange]) -> list[SettingsChange]:
    return [change for change in changes if change.before != change.after]
