"""What a session has changed and which commands have passed, in order.

A script changes files without a word to any hook. So git says which files differ, and a file's
own time says whether that happened in this session, and before or after a command.
"""

import os
import shlex
import sys
import time
from functools import cached_property

from terra_mem.commands.command import Command
from terra_mem.commands.errors.outcome import has_succeeded
from terra_mem.commands.invocation import Invocation
from terra_mem.context import Context
from terra_mem.rules.acts import Step
from terra_mem.rules.command_acts import CommandLine, project_names
from terra_mem.rules.held_rules import rules_of_cards
from terra_mem.rules.matching import runs_command
from terra_mem.rules.work_tree import WorkTree
from terra_mem.store.cards import Card
from terra_mem.store.project import TEAM_FOLDER, checksum
from terra_mem.store.session_state import SessionState

_MAX_COMPARED = 300  # files that were dirty at the start; of the others only the time is known
_MAX_COMPARED_BYTES = 200_000
_MAX_PASSES = 100
_NEXT = 1e-5  # puts the commands of one line in order
_FILE_CLOCK = 5  # Linux's CLOCK_REALTIME_COARSE


def note_dirty_files(session: SessionState) -> None:
    tree = WorkTree(session.project.root)
    session.earlier_commits.set("count", len(tree.commits_since(session.began or 0)))
    deleted = [name for name, state in tree.status.items() if "D" in state]
    names = {*deleted, *list(tree.status)[:_MAX_COMPARED]}
    # A session that is resumed still answers for what it wrote before.
    names -= {name for name, _ in (*session.tool_edits.items(), *session.shell_writes.items())}
    session.dirty_at_start.set("files", sorted(_fingerprint(tree, name) for name in names))


def note_finished(context: Context, cards: list[Card]) -> None:
    """Keep what a finished line wrote, and those of its commands that some rule asks for."""
    session, event = context.session, context.event
    tree = WorkTree(context.memory.project.root)
    line = CommandLine(context.command, tree, live=False)
    names = {
        name for held in rules_of_cards(cards) for any_ in held.rule.unless_ran for name in any_
    }
    wanted = [call for call in line.calls if any(runs_command(call, name) for name in names)]
    has_passed = (
        wanted
        and not event.status
        and has_succeeded(context.command, event.exit_code, event.output)
    )
    began = session.command_starts.get(event.text_key) or event.at
    at, before = event.at, ""
    with session.batch_writes():
        for call in line.calls:
            for effect in line.effects(call):
                for name in project_names(effect.path, tree, follow=False):
                    session.shell_writes.set(name.rstrip("/"), at)
            has_ended = before != "||" and call.separator != "&"
            if has_passed and has_ended and call in wanted:
                session.passes.set(f"{at:.6f}", (began, at, _as_text(call), call.cwd))
                _wait_for_file_clock(event.at)
            before = call.separator
            at += _NEXT * (before != "|")  # `make test | tee log` is one step


def _as_text(call: Invocation) -> str:
    assigned = [f"{name}={shlex.quote(value)}" for name, value in call.environment]
    return " ".join([*assigned, shlex.join(word[:200] for word in call.words[:50])])


def _wait_for_file_clock(moment: float) -> None:
    """It runs up to 4 ms late, which would date the next change before this command's end."""
    while sys.platform == "linux" and 0 <= moment - time.clock_gettime(_FILE_CLOCK) < 0.02:
        time.sleep(0.0003)


class SessionWork:
    def __init__(self, session: SessionState, tree: WorkTree) -> None:
        self._session, self._tree = session, tree
        self._began = session.began or time.time()

    @cached_property
    def changes(self) -> dict[str, list[float]]:
        """Each file that is not as the session found it, with the times of its changes."""
        session, tree = self._session, self._tree
        commits = tree.commits_since(self._began)[session.earlier_commits.get("count") or 0 :]
        differing = dict(pair for files in (*commits, tree.status) for pair in files.items())
        unlisted = [name for name, _ in session.tool_edits.items() if name not in differing]
        if tree.top:
            unlisted = [name for name in tree.ignored(unlisted) if self._file_time(name)]
        else:
            unlisted += [name for name, _ in session.shell_writes.items()]
        names = differing | dict.fromkeys(unlisted, "")
        times = {name: self._times(name, "D" in state) for name, state in names.items()}
        return {name: found for name, found in times.items() if found}

    def changed(self) -> list[str]:
        return list(self.changes)

    def history(self) -> list[Step]:
        passes = self._session.passes.values()[-_MAX_PASSES:]
        changed: dict[float, list[str]] = {}
        for name, times in self.changes.items():
            for at in times:
                if at != self._noted_time(name):  # then it may be a command's own rewriting
                    at = next((end for began, end, *_ in passes if began < at <= end), at)
                changed.setdefault(at, []).append(name)
        passed = {end: Command(text, cwd).calls for _, end, text, cwd in passes}
        return [Step(changed.get(at, ()), passed.get(at, ())) for at in sorted({*changed, *passed})]

    def _times(self, name: str, is_deleted: bool) -> list[float]:
        noted, on_disk = self._noted_time(name), self._file_time(name)
        if not (noted or on_disk) and is_deleted and self._dirty_at_start is not None:
            on_disk = self._folder_time(name)
        is_by_script = (
            on_disk > max(noted, self._began)
            and not name.startswith(TEAM_FOLDER + "/")
            and not any(left < on_disk < back for left, back in self._session.absences.values())
        )
        times = [noted] * bool(noted) + [on_disk] * is_by_script
        if (
            times
            and self._dirty_at_start
            and _fingerprint(self._tree, name) in self._dirty_at_start
        ):
            return []
        return times

    @cached_property
    def _dirty_at_start(self) -> frozenset[str] | None:
        """None if no rule needed to know when the session began."""
        noted = self._session.dirty_at_start.get("files")
        return None if noted is None else frozenset(noted)

    def _noted_time(self, name: str) -> float:
        session = self._session
        return max(session.tool_edits.get(name) or 0, session.shell_writes.get(name) or 0)

    def _file_time(self, name: str) -> float:
        """Not the time of modification, which `mv` and `cp -p` carry over."""
        try:
            return os.lstat(os.path.join(self._tree.root, name)).st_ctime
        except OSError:
            return 0

    def _folder_time(self, name: str) -> float:
        folder = os.path.dirname(name)
        return self._file_time(folder) or (self._folder_time(folder) if folder else 0)


def _fingerprint(tree: WorkTree, name: str) -> str:
    path = os.path.join(tree.root, name)
    try:
        status = os.lstat(path)
        if status.st_size > _MAX_COMPARED_BYTES or not os.path.isfile(path):
            return checksum(f"{name}\0{status.st_mtime_ns}")
        with open(path, encoding="latin-1", newline="") as file:
            return checksum(f"{name}\0{status.st_mode}\0{file.read(_MAX_COMPARED_BYTES)}")
    except OSError:
        return checksum(name)
