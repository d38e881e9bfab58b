"""Wire a host to this project, and undo that."""

import os
from typing import Any, NamedTuple

from terra_mem.errors import BadFile, Refused
from terra_mem.hosts.handler import host_named
from terra_mem.hosts.presence import HOOK_FILES, mentions_hooks
from terra_mem.hosts.setup import edits, places
from terra_mem.hosts.setup.edits import Change, File, found_in, read_exactly
from terra_mem.hosts.setup.entries import (
    NAME,
    RESIDENT_HOSTS,
    TITLES,
    Line,
    hook_groups,
    installed_program,
    server_entry,
)
from terra_mem.hosts.setup.parts import Approval, Part
from terra_mem.hosts.setup.places import Place, Places
from terra_mem.hosts.setup.skill import skill_text
from terra_mem.hosts.setup.wiring import is_shared, wiring_of
from terra_mem.store.project import Project


class Outcome(NamedTuple):
    changes: list[Change]
    notes: list[str]


def install(
    project: Project,
    host: str,
    *,
    shared: bool = False,
    resident: bool = False,
    dry_run: bool = False,
) -> Outcome:
    """Every file is read and every change worked out before the first is made."""
    host_named(host)
    if resident and host not in RESIDENT_HOSTS:
        raise Refused(f"{TITLES[host]} has no hooks that call an MCP server; leave out --resident")
    plan = _Plan(project, host)
    if shared:
        plan.add_shared(resident)
    else:
        plan.add_personal(resident)
    return plan.carry_out(hide=not shared, dry_run=dry_run)


def uninstall(project: Project, host: str, *, dry_run: bool = False) -> Outcome:
    """Take our entries out. Those that the team committed go only when no personal one is left."""
    host_named(host)
    plan = _Plan(project, host)
    plan.remove()
    return plan.carry_out(hide=False, dry_run=dry_run)


class _Plan:
    def __init__(self, project: Project, host: str) -> None:
        self.project, self.host = project, host
        self.hooks = places.hook_places(project, host)
        self.server = places.server_places(project, host)
        self.skill = places.skill_places(project, host)
        self.wanted: dict[File, dict[Part, Any]] = {}
        self.markers: dict[str, str | None] = {}
        self.notes: list[str] = []

    def add_shared(self, resident: bool) -> None:
        """It takes the place of a personal install, and names the program as PATH has it."""
        if self.hooks.personal.file.base != self.project.root:
            self.notes.append(
                f"{TITLES[self.host]} reads hooks from the main checkout, so these take effect "
                "once they are merged there."
            )
            self.hooks = self.hooks._replace(personal=self.hooks.shared)
        groups = hook_groups(Line(NAME, self.host, "shared"), resident=resident)
        self._only(self.hooks, self.hooks.shared, groups, approve=resident)
        self._only(self.server, self.server.shared, server_entry(self.host, NAME))
        self._only(self.skill, self.skill.shared, skill_text())
        if resident:
            self.notes.append("A teammate without terra-mem will see a hook error at each command.")

    def add_personal(self, resident: bool) -> None:
        program = installed_program()
        server = self._personal_place(self.server)
        self._only(self.server, server, server_entry(self.host, program), leave_shared=True)
        hooks = self._personal_place(self.hooks)
        if resident and hooks is not self.hooks.personal:
            raise Refused(
                f"{self._name(self.hooks.personal.file)} is the team's, so it cannot hold personal "
                "resident hooks; add --shared, or leave out --resident"
            )
        # Claude Code runs the main checkout's personal hooks in every worktree too.
        inherited = self.host == "claude" and self.project.worktree == "main"
        scope = "user" if hooks is self.hooks.user else "personal" if inherited else ""
        groups = hook_groups(Line(program, self.host, scope), resident=resident)
        approve = hooks is self.hooks.personal and server is not self.server.user
        self._only(self.hooks, hooks, groups, leave_shared=True, approve=approve)
        if not self._is_the_teams(self.skill.personal):
            self._only(self.skill, self.skill.personal, skill_text())

    def remove(self) -> None:
        things = [self.hooks, self.server, *([] if self._skill_is_needed() else [self.skill])]
        present = [p for thing in things for p in thing.each() if _holds_ours(p)]
        committed = [p for p in present if not p.marker and _is_committed(p)]
        spared = committed if len(committed) < len(present) else []
        for thing in things:
            for place in thing.each():
                if place not in spared:
                    self._set(place, None)
        if spared:
            names = ", ".join(dict.fromkeys(self._name(place.file) for place in spared))
            self.notes.append(
                f"The team's entries stay in {names}; uninstall again to remove them."
            )

    def carry_out(self, *, hide: bool, dry_run: bool) -> Outcome:
        planned = {file: edits.plan(file, wanted) for file, wanted in self.wanted.items()}
        self._note_what_is_not_ours(planned)
        written = [file for file, wanted in self.wanted.items() if any(wanted.values())]
        hidden = [file for file in written if hide and planned[file].is_all_ours]
        if exclude := places.exclude_place(self.project, self.host):
            names = sorted(filter(None, map(places.name_in_git, self._in_checkouts(hidden))))
            patterns = list(map(places.exclude_pattern, names)) or None
            planned = {exclude.file: edits.plan(exclude.file, {exclude.part: patterns}), **planned}
        changes = _real([edit.change for edit in planned.values()])
        records = [edit.receipt for edit in planned.values()] + [
            Change(path, read_exactly(path), text, self.project.user)
            for path, text in self.markers.items()
        ]
        if not dry_run:
            edits.apply(_real(records) + changes + self._restarted(changes))
            for file in () if hide else filter(places.is_ignored, written):
                self.notes.append(f"git ignores {self._name(file)}; share it with `git add -f`.")
        return Outcome(changes, self.notes)

    def _restarted(self, changes: list[Change]) -> list[Change]:
        """A session from before the change says nothing of whether a resident server is reached."""
        path = self.project.folder("local", "heard", f"{self.host}.start")
        return _real([Change(path, read_exactly(path), None, path)]) if changes else []

    def _personal_place(self, thing: Places) -> Place | None:
        """The project's file if git need not see the change, else the user's; None if shared."""
        found = found_in(thing.personal.file, thing.personal.part)
        if is_shared(found):
            self._note_once(
                f"{self._name(thing.personal.file)} has the team's entries, which serve you too."
            )
            return None
        if not places.shows_in_git(thing.personal.file):
            return thing.personal
        if found:
            raise Refused(
                f"somebody's personal entries were committed in {self._name(thing.personal.file)}; "
                f"replace them with `{NAME} install {self.host} --shared`, or uninstall first"
            )
        if thing.user:
            self._note_once(
                f"git would show a change to {self._name(thing.personal.file)}, "
                f"so {thing.user.file.path} is used instead."
            )
        return thing.user

    def _only(
        self,
        thing: Places,
        chosen: Place | None,
        value: Any,
        *,
        leave_shared: bool = False,
        approve: bool = False,
    ) -> None:
        """Put a thing in one place, and take it out of the others."""
        for place in thing.each():
            if place == chosen:
                self._set(place, value, approve=approve)
            elif place.marker or not leave_shared:
                self._set(place, None)

    def _set(self, place: Place, value: Any, *, approve: bool = False) -> None:
        if value is None and not _may_hold_ours(place):
            return
        if place.marker:
            self.markers[place.marker] = None if value is None else self.project.root
            if value is None and _others_rely_on(place.marker):
                return
        wanted = self.wanted.setdefault(place.file, {})
        if self.host == "claude" and place in (self.hooks.shared, self.hooks.personal):
            wanted[Approval()] = approve or None  # first, as it is known by the hooks beside it
        wanted[place.part] = value

    def _note_what_is_not_ours(self, planned: dict[File, edits.Edit]) -> None:
        for file, wanted in self.wanted.items():
            text = planned[file].change.after or ""
            if any(value and not part.read(text) for part, value in wanted.items()):
                self.notes.append(f"{self._name(file)} has a {NAME} entry of yours; it is kept.")
            hooks = self.hooks.shared.part
            if hooks in wanted and mentions_hooks(hooks.remove(text).encode(), self.host):
                self.notes.append(
                    f"{self._name(file)} also calls `{NAME} hook` in a line that `install` did not "
                    "write. Remove it, or each event counts twice."
                )

    def _is_the_teams(self, place: Place) -> bool:
        """Or will be: a shared install of another host may not be committed yet."""
        file = place.file
        return places.shows_in_git(file) or (
            os.path.exists(file.path) and self.project.in_git and not places.is_ignored(file)
        )

    def _skill_is_needed(self) -> bool:
        """Several hosts read one folder of skills."""
        path = os.path.realpath(self.skill.shared.file.path)
        for other in HOOK_FILES.keys() - {self.host}:
            if os.path.realpath(places.skill_places(self.project, other).shared.file.path) == path:
                try:
                    if wiring_of(self.project, other).hooks:
                        return True
                except BadFile:
                    continue
        return False

    def _in_checkouts(self, files: list[File]) -> list[File]:
        users = [thing.user.file for thing in (self.hooks, self.server) if thing.user]
        return [file for file in files if file not in users]

    def _note_once(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _name(self, file: File) -> str:
        return self.project.relative(file.path)


def _may_hold_ours(place: Place) -> bool:
    """A broken file that never names us is no reason to refuse an uninstall."""
    if place.marker:
        return os.path.exists(place.marker)
    return NAME in (read_exactly(place.file.path) or "")


def _holds_ours(place: Place) -> bool:
    return _may_hold_ours(place) and found_in(place.file, place.part) is not None


def _is_committed(place: Place) -> bool:
    try:
        return place.part.read(places.committed_text(place.file)) is not None
    except ValueError:
        return False


def _others_rely_on(marker: str) -> bool:
    others = (entry.path for entry in os.scandir(os.path.dirname(marker)) if entry.path != marker)
    return any(os.path.isdir(read_exactly(path) or "") for path in others)


def _real(changes: list[Change]) -> list[Change]:
    return [change for change in changes if change.before != change.after]
