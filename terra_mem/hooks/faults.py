"""Tell the user, once a session, of whatever turns off the guard, a rule or the briefing.

It loads without the index, so that it can also speak for a broken installation.
"""

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from terra_mem.errors import BadFile, CannotWrite, Refused
from terra_mem.hosts import HOST_NAMES, load_host
from terra_mem.hosts.base import LAUNCH_FOLDER_ENV_VAR, QUIET_ENV_VAR
from terra_mem.hosts.payloads import render_hook_output
from terra_mem.store.events import Reply
from terra_mem.store.files import Json, append_lines, is_holding_appends, redacted
from terra_mem.store.log import log_fault
from terra_mem.store.project import Project, checksum, find_project, safe_name
from terra_mem.text.words import one_line, pluralise

if TYPE_CHECKING:
    from terra_mem.memory.memory import Memory

# What the user loses when a part raises. Any other part only learns or advises.
_LOSSES = {
    "payload": "A hook could not handle what the host sent, so a command may have run unchecked",
    "memory": "The memory cannot be used, so only the guard's built-in rules apply",
    "guard.check:check": "The guard failed on a command, and fell back on its built-in rules",
    "built-in rules": "The guard failed, so a command was not checked",
    "rules.enforce:check_command": "A command was not checked against the project's rules",
    "rules.enforce:check_edit": "An edit was not checked against the project's rules",
    "rules.enforce:check_finish": "The end of a turn was not checked against the project's rules",
    "rules.corrections:learn": "A rule in what you wrote may not have been kept",
    "briefing.compose:brief": "The agent could not be briefed",
}
_ABSENT = (
    ".memory/config.toml is not in this work tree, so team cards may be missing too."
    " The guard and your own cards still apply."
)
_KEPT = " So do the guard rules that it last held."
_UNTRUSTED = (
    "This clone is not trusted, so the team's cards and rules do not apply until you run"
    " `terra-mem trust`."
)
_SEARCHED_BYTES = 100_000


def log_errors(project: Project, host: str, errors: Mapping[str, BaseException]) -> None:
    """Put them where `doctor` finds them. A faulty file it finds by itself, until it is mended."""
    if os.environ.get(QUIET_ENV_VAR) != "1":
        for error in errors.values():
            if not isinstance(error, BadFile):
                log_fault(project.local, f"hook {host[:40]}", error)


def new_notices(
    project: Project, session: str, errors: Mapping[str, BaseException], memory: "Memory | None"
) -> list[str]:
    """The lines that this session has not had yet. They count as told."""
    faults = dict(_of_error(project, part, error) for part, error in errors.items())
    if memory:
        with suppress(Exception):  # a handler that needs the same files reports it
            faults.update(_of_memory(memory))
    return [
        f"[terra-mem fault] {one_line(redacted(text), 600)} See `terra-mem doctor`."
        for key, text in faults.items()
        if _is_first_time(project, session, key)
    ]


def answer_unhandled(host: str, error: BaseException, data: bytes | None) -> Json:
    """The reply to a payload that never became an event. Without one, the fault is only logged."""
    with suppress(Exception):
        project = _find_project(_field(data or b"", "cwd"))
        if project is None or os.environ.get(QUIET_ENV_VAR) == "1":
            return {}
        log_errors(project, host, {"payload": error})
        if data is not None:
            session = _field(data, "session_id") or _field(data, "conversation_id")
            lines = new_notices(project, session, {"payload": error}, None)
            render = load_host(host).render if host in HOST_NAMES else render_hook_output
            return render({}, Reply(to_user="\n".join(lines)))
    return {}


def _of_error(project: Project, part: str, error: BaseException) -> tuple[str, str]:
    """A key by which the fault is told once, and its text."""
    if isinstance(error, CannotWrite):
        return "write", f"Nothing is learned, and a rule that would pause only warns: {error}."
    cause = str(error) if isinstance(error, Refused) else f"{type(error).__name__}: {error}"
    if isinstance(error, BadFile):
        cause = project.format_problem(error)
    loss = _LOSSES.get(part, "Some learning or advice was skipped")
    return loss, f"{loss}: {one_line(redacted(cause), 300)}."


def _of_memory(memory: "Memory") -> Iterator[tuple[str, str]]:
    project, skipped = memory.project, []
    if memory.index.is_behind:
        yield "behind", "The index is catching up; until then some cards and rules do not apply."
    if project.team_absent:
        yield "absent", _ABSENT + (_KEPT if memory.trusted else "")
    for problem in memory.problems():
        is_team = problem.path.startswith(project.team + os.sep)
        is_config = os.path.basename(problem.path) == "config.toml"
        if is_team and (memory.index.hide_team or (is_config and project.team_absent)):
            continue  # told of as absent, or as untrusted
        if is_config:
            cause = one_line(project.format_problem(problem), 400)
            yield problem.path, f"{cause}. What can be read of it applies.{_KEPT}"
        else:
            skipped.append(problem)
    if skipped:
        first = project.format_problem(skipped[0])
        yield "skipped", f"{pluralise(len(skipped), 'file')} skipped, and not applied: {first}."
    if memory.index.hide_team and _holds_team_memory(memory):
        yield "untrusted", _UNTRUSTED


def _holds_team_memory(memory: "Memory") -> bool:
    files = (name for _, _, names in os.walk(memory.project.team) for name in names)
    return bool(memory.config.get("guard")) or any(n.endswith((".md", ".jsonl")) for n in files)


def _is_first_time(project: Project, session: str, key: str) -> bool:
    """Noted by an empty file: a full disk still takes one, and of two hooks only one makes it."""
    name = f"{safe_name(session or time.strftime('%Y%m%d'))}.told-{checksum(project.local + key)}"
    spare = os.path.join(os.environ.get("TMPDIR") or "/tmp", f"terra-mem-{name}")
    if os.path.lexists(spare):
        return False
    mark = project.folder("local", "marks", name)
    if is_holding_appends():
        if is_first := not os.path.lexists(mark):
            append_lines(mark, "")
        return is_first
    for path in (mark, spare):
        with suppress(OSError):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            try:
                os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
            except FileExistsError:
                return False
            return True
    return True  # with nowhere to note it, too often is better than never


def _find_project(directory: str) -> Project | None:
    launched = os.environ.get(LAUNCH_FOLDER_ENV_VAR)
    return find_project(directory or os.getcwd()) or (find_project(launched) if launched else None)


def _field(data: bytes, name: str) -> str:
    """A plain string near the start of a payload that cannot be parsed."""
    found = re.search(rb'"%s"\s*:\s*"([^"\\\0]*)"' % name.encode(), data[:_SEARCHED_BYTES])
    return os.fsdecode(found[1]) if found else ""
