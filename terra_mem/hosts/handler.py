"""One payload in, one reply out: the same for a spawned hook, a stream and the MCP server.

This is the error boundary that those faces share, so that a fault of ours never reaches a host.
"""

import os
import sys
from contextlib import suppress
from typing import Protocol, cast

from terra_mem.errors import Refused
from terra_mem.hosts import presence
from terra_mem.hosts.payloads import first_root, text_of
from terra_mem.learning.events import Event, Reply
from terra_mem.learning.learner import observe, verdict_on
from terra_mem.recall.memory import Memory
from terra_mem.store.files import Json
from terra_mem.store.marks import Marks
from terra_mem.store.project import Project, checksum, find_project

RESIDENT_TOOL = "terra_mem_hook"
PROBE_SESSION = "terra-mem-doctor"
PROBE_ANSWER = "terra-mem answered"
QUIET = "TERRA_MEM_QUIET"
MAX_REPLY_BYTES = 8_000  # Claude Code and Codex cut at about 10,000

_PROJECTS_HELD = 4


class Host(Protocol):
    """What the module of each host provides."""

    ADVISES_BEFORE: bool
    CAN_ASK: bool

    def events(self, payload: Json) -> list[Event]: ...

    def render(self, payload: Json, reply: Reply) -> Json: ...


class Handler:
    """Keeps each project's memory open between payloads. One thread at a time."""

    def __init__(self) -> None:
        self._memories: dict[Project, Memory] = {}

    def answer(self, host: str, payload: object, scope: str = "") -> Json:
        """The reply to a hook's payload, `{}` for nothing. It never raises."""
        try:
            if not isinstance(payload, dict):
                raise Refused("the payload is not a JSON object")
            return self._answer(host, payload, scope)
        except Exception as error:
            note_fault(host, error, text_of(payload, "cwd") if isinstance(payload, dict) else "")
            return {}

    def resident(self, arguments: Json) -> Json:
        """The same for a call of the unlisted MCP tool, whose arguments `install` lays down."""
        payload = arguments | {"resident": True}
        return self.answer(text_of(arguments, "host"), payload, text_of(arguments, "scope"))

    def _answer(self, name: str, payload: Json, scope: str) -> Json:
        through = name
        if "cursor_version" in payload:  # Cursor can run Claude Code's hooks as well as its own
            name = "cursor"
        host = host_named(name)
        payload = payload | {"cwd": text_of(payload, "cwd") or first_root(payload) or os.getcwd()}
        events = host.events(payload)
        project = _project_of(payload["cwd"])
        if project is None:
            return host.render(payload, Reply())
        if events and events[0].session == PROBE_SESSION:
            return host.render(payload, self._probe(project, events[0]))
        doubled = through != name and presence.is_wired(project, name)
        if doubled or (scope and presence.stands_down(_started_in() or project, through, scope)):
            return host.render(payload, Reply())
        if os.environ.get(QUIET) == "1":
            replies = [_guard_alone(event, None) for event in events]
        else:
            _note_heard(project, name, payload)
            replies = [self._observe(project, host, event) for event in events]
        return host.render(payload, _joined(replies))

    def _observe(self, project: Project, host: Host, event: Event) -> Reply:
        try:
            memory = self._memory(project).refresh(full=event.kind == "started" and not event.agent)
            marks = memory.marks(event.session)
            if event.kind == "refusal" and not marks.first_time("refusal", event.call_id):
                return Reply()
            return _deliverable(host, marks, event, observe(memory, event))
        except Exception as error:
            self._memories.pop(project, None)
            note_fault(event.host, error, project.root)
        return _guard_alone(event, project)

    def _probe(self, project: Project, event: Event) -> Reply:
        """For `doctor`: go through the memory and the guard, and record nothing."""
        from terra_mem.guard.vet import vet

        vet(self._memory(project).refresh(full=False), event.text, event.cwd)
        return Reply(to_user=PROBE_ANSWER)

    def _memory(self, project: Project) -> Memory:
        if project not in self._memories:
            if len(self._memories) >= _PROJECTS_HELD:
                self._memories.pop(next(iter(self._memories))).index.close()
            self._memories[project] = Memory(project, for_agent=True, hurried=True)
        return self._memories[project]


def host_named(name: str) -> Host:
    if name not in presence.HOOK_FILES:
        raise Refused(f"unknown host {name[:40]!r}; the hosts are {', '.join(presence.HOOK_FILES)}")
    __import__(f"terra_mem.hosts.{name}")  # importlib would be one more import
    return cast(Host, sys.modules[f"terra_mem.hosts.{name}"])


def note_fault(host: str, error: BaseException, directory: str = "") -> None:
    """Log a fault where `doctor` finds it. Outside a project nothing is written."""
    with suppress(Exception):
        from terra_mem.store.log import log_fault

        project = _project_of(directory or os.getcwd())
        if project and os.environ.get(QUIET) != "1":
            log_fault(project.local, f"hook {host[:40]}", error)


def _project_of(directory: str) -> Project | None:
    """An agent that has changed to a directory outside its project is still guarded."""
    return find_project(directory) or _started_in()


def _started_in() -> Project | None:
    directory = os.environ.get("CLAUDE_PROJECT_DIR")  # Gemini CLI sets it too
    return find_project(directory) if directory else None


def _note_heard(project: Project, host: str, payload: Json) -> None:
    presence.note_heard(project, host)
    if payload.get("resident") is True:
        presence.note_heard(project, f"{host}.resident")
    elif payload.get("source") in ("startup", "resume"):
        presence.note_heard(project, f"{host}.start")


def _deliverable(host: Host, marks: Marks, event: Event, reply: Reply) -> Reply:
    """Fit a reply to what the host can do with it."""
    if reply.verdict == "ask" and not host.CAN_ASK:
        return reply._replace(verdict="block")
    if host.ADVISES_BEFORE or event.kind not in ("proposed", "finished"):
        return reply
    command = checksum(event.text.strip())
    if reply.verdict == "warn":
        marks.put("held", command, reply.to_model)
        return Reply()
    if event.kind == "finished" and (held := marks.get("held", command)):
        marks.put("held", command, None)
        return _joined([Reply(to_model=held), reply])
    return reply


def _guard_alone(event: Event, project: Project | None) -> Reply:
    """The built-in rules, without the memory. With no project to write in, a pause only warns."""
    if event.kind != "proposed":
        return Reply()
    from terra_mem.guard.vet import vet

    findings = vet(None, event.text, event.cwd, by_agent=True)
    reply = verdict_on(findings, None, event.text)
    if project and findings:
        with suppress(Exception):
            from terra_mem.guard.allowance import spend

            if reply.verdict == "block":
                return Reply() if spend(project, findings) else reply
            marks = Marks(project, event.session)
            marks.catch_up()
            if not marks.get("paused", checksum(event.text.strip())):
                return verdict_on(findings, marks, event.text)
    return reply


def _joined(replies: list[Reply]) -> Reply:
    return Reply(
        replies[-1].verdict if replies else "allow",
        _bounded("\n".join(reply.to_model for reply in replies if reply.to_model)),
        _bounded("\n".join(reply.to_user for reply in replies if reply.to_user)),
    )


def _bounded(text: str) -> str:
    """Whole lines that fit, and always the last, which says how to go on."""
    data = text.encode(errors="replace")  # a lone surrogate would make a host drop the reply
    if len(data) <= MAX_REPLY_BYTES:
        return data.decode()
    share = MAX_REPLY_BYTES // 4
    *lines, last = (
        line if len(line) <= share else line[: share - 300] + b" [...] " + line[-280:]
        for line in data.split(b"\n")
    )
    kept: list[bytes] = []
    room = MAX_REPLY_BYTES - len(last) - 50
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            kept.append(b"(%d more lines left out)" % (len(lines) - len(kept)))
            break
        kept.append(line)
    return b"\n".join([*kept, last]).decode(errors="ignore")
