"""Gather the entries that an install adds or removes, and then make all the changes or none."""

import os
from typing import Any, NamedTuple

from terra_mem.hosts.base import PROGRAM_NAME, Host
from terra_mem.hosts.installed import EVERY_PROJECT, mentions_hooks
from terra_mem.hosts.payloads import get_object
from terra_mem.hosts.setup import edits, markers, targets
from terra_mem.hosts.setup.edits import (
    PlannedEdit,
    SettingsChange,
    SettingsFile,
    as_bad_file,
    read_part,
    read_verbatim,
)
from terra_mem.hosts.setup.entries import unset_tools
from terra_mem.hosts.setup.installation import is_shared, read_user_server
from terra_mem.hosts.setup.parts import (
    HooksPart,
    ServerPart,
    SettingsPart,
    SkillPart,
    TomlSettingPart,
    our_servers,
)
from terra_mem.hosts.setup.runner import runner_file, runner_text
from terra_mem.hosts.setup.targets import InstallTarget
from terra_mem.store.files import Json
from terra_mem.store.project import Project


class InstallResult(NamedTuple):
    changes: list[SettingsChange]
    notes: list[str]
    reach_changed: bool = False  # entries that stay as they are now serve more projects, or fewer


class InstallPlan:
    def __init__(self, project: Project, host: Host) -> None:
        self.project, self.host = project, host
        self.wanted: dict[SettingsFile, dict[SettingsPart, Any]] = {}
        self.markers: dict[str, SettingsChange] = {}
        self.kept: list[SettingsFile] = []  # the user's files on which other installs rely
        self.notes: list[str] = []

    def set(self, target: InstallTarget, value: Any) -> None:
        """Have a place hold a value. None takes ours out, unless another install relies on it."""
        if value is None and not may_have_our_entry(target):
            return
        if target.marker:
            self.mark(target.marker, is_wanted=value is not None)
            if value is None and markers.has_live_neighbours(target.marker):
                self.kept.append(target.file)
                return
        if target.file not in self.wanted:
            self.wanted[target.file] = self._entries_of_other_installs(target)
        self.wanted[target.file][target.part] = value
        if isinstance(target.part, ServerPart):
            self._set_beside_server(target, value)
        if isinstance(target.part, HooksPart) and (runner := self.host.runner):
            self.wanted[runner_file(runner, target.file)] = {
                SkillPart(): value and runner_text(runner)
            }

    def mark(self, marker: str, *, is_wanted: bool = True) -> None:
        self.markers[marker] = markers.plan_marker(marker, self.project, is_wanted=is_wanted)

    def plan_edits(self) -> dict[SettingsFile, PlannedEdit]:
        planned = {file: edits.plan_edit(file, wanted) for file, wanted in self.wanted.items()}
        for file in filter(self._is_left_for_good, planned):
            planned[file] = planned[file]._replace(
                receipt=planned[file].receipt._replace(after=None)
            )
        self._note_foreign_entries(planned)
        return planned

    def execute(self, *, dry_run: bool) -> InstallResult:
        planned = self.plan_edits().values()
        changes = _drop_unchanged([edit.change for edit in planned])
        marked = _drop_unchanged(list(self.markers.values()))
        if not dry_run:
            edits.apply_changes(_drop_unchanged([e.receipt for e in planned]) + marked + changes)
        return InstallResult(changes, self.notes, bool(marked))

    def _is_left_for_good(self, file: SettingsFile) -> bool:
        """Whether `uninstall --user` takes our last entry from a file, changed since or not."""
        is_users = self.project == targets.no_project()
        return is_users and file not in self.kept and not any(self.wanted[file].values())

    def _entries_of_other_installs(self, target: InstallTarget) -> dict[SettingsPart, Any]:
        """They stay. A file has one receipt, which must describe it without any of them."""
        is_users_server = target.marker and isinstance(target.part, ServerPart)
        if not (is_users_server and self.host.user_servers_by_repository):
            return {}
        with as_bad_file(target.file.path):
            return our_servers(self.host, read_verbatim(target.file.path) or "")

    def _set_beside_server(self, target: InstallTarget, entry: Json | None) -> None:
        """Keep what the host has added to the entry, and plan the settings that go with it."""
        wanted = self.wanted[target.file]
        if entry:
            found = read_part(target.file, target.part) or {}
            added = {key: found[key] for key in self.host.server_keys_of_host if key in found}
            wanted[target.part] = self._with_tool_settings(target, entry | added)
        files = [target.file]
        if not is_shared(entry):  # a value in the project would overrule the user's
            files.append(targets.user_settings_file(self.project, self.host, self.host.server_file))
        for key, value in self.host.server_settings.items():
            part = TomlSettingPart(key, value)
            is_needed = entry and not any(_is_set_by_person(file, part) for file in files)
            wanted[part] = True if is_needed else None

    def _with_tool_settings(self, target: InstallTarget, entry: Json) -> Json:
        """Let the host run our tools unasked, except where a person has chosen for one."""
        if not self.host.server_tools or self._is_foreign(target):
            return entry
        own = {} if is_shared(entry) else read_user_server(self.project, self.host)
        # What `install --user` set there goes again with `uninstall --user`.
        chosen = get_object(own, "tools").items()
        own = {"tools": {t: given for t, given in chosen if given != self.host.server_tools.get(t)}}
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

    def _note_foreign_entries(self, planned: dict[SettingsFile, PlannedEdit]) -> None:
        for file, wanted in self.wanted.items():
            text = planned[file].change.after or ""
            if any(value and not part.read(text) for part, value in wanted.items()):
                self.notes.append(
                    f"{self._relative_path(file)} has a {PROGRAM_NAME} entry of yours; it is kept."
                )
            hooks = HooksPart(self.host)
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

    def _relative_path(self, file: SettingsFile) -> str:
        return self.project.relative(file.path)


def may_have_our_entry(target: InstallTarget) -> bool:
    """Whether the file names us. A broken one that does not must not stop an uninstall."""
    if target.marker and os.path.exists(target.marker):
        return True
    is_open = not target.marker or os.path.basename(target.marker) == EVERY_PROJECT
    return is_open and PROGRAM_NAME in (read_verbatim(target.file.path) or "")


def _is_set_by_person(file: SettingsFile, part: TomlSettingPart) -> bool:
    with as_bad_file(file.path):
        return part.is_set_by_person(read_verbatim(file.path) or "")


def _drop_unchanged(changes: list[SettingsChange]) -> list[SettingsChange]:
    return [change for change in changes if change.before != change.after]
