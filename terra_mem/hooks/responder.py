"""One payload in, one reply out: the same for a spawned hook, a stream and the MCP server.

This is the error boundary that those faces share, so that a fault of ours never reaches a host.
"""

import json
import os
from contextlib import suppress

from terra_mem.context import HookTerms
from terra_mem.engine import policy
from terra_mem.engine.handlers import (
    Errors,
    brief_late,
    check_built_in_rules,
    handle_event,
    keep_said,
)
from terra_mem.errors import CannotWrite, Refused
from terra_mem.findings import VERDICTS, Finding
from terra_mem.guard.check import check_command
from terra_mem.hooks.claims import claim_event
from terra_mem.hosts import installed, load_host
from terra_mem.hosts.base import (
    LAUNCH_FOLDER_ENV_VAR,
    PROBE_REPLY,
    PROBE_SERVED,
    PROBE_SESSION,
    QUIET_ENV_VAR,
    Host,
)
from terra_mem.hosts.payloads import TAIL_BYTES, find_recent_records, get_object, get_string
from terra_mem.memory.memory import Memory
from terra_mem.store.events import ACTS, LATE, MAX_REPLY_BYTES, Event, Reply
from terra_mem.store.files import Json, is_holding_appends
from terra_mem.store.journal import session_path
from terra_mem.store.project import Project, find_project
from terra_mem.store.session_state import SessionState, has_notices, leave_notice, take_notices

_MAX_OPEN_PROJECTS = 4
_RACE_BYTES = 40_000  # a transcript can only just have told of a call whose own hook comes now
_MAY_BE_UNHEARD = ("prompt", "editing", "edited", "stopping")
_NEXT_REPLY = "next "  # with the agent, the key of advice that is held until then
_FRESH_CLONE = (
    "[terra-mem fault] This clone has a .memory/, but only the guard's built-in rules apply and"
    " nothing is learned until you run `terra-mem trust`."
)


class HookResponder:
    """Keeps each project's memory open between payloads. One thread at a time."""

    def __init__(self) -> None:
        self._memories: dict[Project, Memory] = {}
        self._last_heard: tuple[Project, str] | None = None

    def answer(self, host: str, payload: object, scope: str = "") -> Json:
        """The reply to a hook's payload, `{}` for nothing. It never raises."""
        try:
            if not isinstance(payload, dict):
                raise Refused("the payload is not a JSON object")
            return self._respond(host, payload, scope)
        except Exception as error:
            from terra_mem.hooks.faults import answer_unhandled

            fields = payload if isinstance(payload, dict) else {}
            known = {key: get_string(fields, key) for key in ("cwd", "session_id")}
            return answer_unhandled(host, error, json.dumps(known).encode())

    def resident(self, arguments: Json) -> Json:
        """The reply to a call of the unlisted MCP tool, whose arguments `install` lays down."""
        payload = arguments | {"resident": True}
        return self.answer(get_string(arguments, "host"), payload, get_string(arguments, "scope"))

    def note_served(self) -> None:
        """For `doctor`: the last reply was worked out in a server, and has reached its hook."""
        if self._last_heard:
            installed.touch_last_seen(self._last_heard[0], f"{self._last_heard[1]}.served")

    def forget_sessions(self) -> None:
        for memory in self._memories.values():
            memory.forget_sessions()

    def close(self) -> None:
        while self._memories:
            self._memories.popitem()[1].index.close()

    def _respond(self, name: str, payload: Json, scope: str) -> Json:
        self._last_heard = None
        invoked_as = load_host(name)
        host = load_host(invoked_as.sender(payload) or name)
        payload = payload | {
            "cwd": get_string(payload, "cwd") or host.directory(payload) or os.getcwd()
        }
        project = _find_hook_project(payload["cwd"])
        if project is None:
            return host.render(payload, Reply())
        events = host.events(payload)
        if events and PROBE_SESSION in (events[0].session, payload.get("session_id")):
            return host.render(payload, self._probe(project, events[0]))
        if scope == "user" and not installed.relies_on_user_hooks(
            _launch_project() or project, invoked_as
        ):
            return host.render(payload, Reply())
        if os.environ.get(QUIET_ENV_VAR) == "1":
            replies = [_guard_without_memory(event, None, {}, []) for event in events]
        elif scope in installed.EVERYWHERE_SCOPES and not installed.is_wired_up(project, host):
            replies = [_answer_in_a_fresh_clone(event) for event in events]
        elif events and not claim_event(project, events[-1], f"{name}:{scope}"):
            replies = []
        else:
            self._last_heard = project, host.name
            _touch_host_last_seen(project, host.name, payload)
            # Lazily: each is compared with a journal that has those before it.
            news = filter(None, (_if_new(project, event) for event in events))
            replies = [self._handle_event(project, host, payload, event) for event in news]
            reply = _merge_replies(replies)
            _keep_unshown_notice(project, host, payload, reply)
            return host.render(payload, reply)
        return host.render(payload, _merge_replies(replies))

    def _handle_event(self, project: Project, host: Host, payload: Json, event: Event) -> Reply:
        errors: Errors = {}
        said: list[Finding] = []
        suspect = None
        try:
            memory = self._open_memory(project).refresh(
                full=event.kind == "started" and not event.agent
            )
            session = memory.session(event.session)
            if event.kind == "refusal" and not session.refusals.once(event.call_id):
                return Reply()
            is_opening = event.kind in ("started", "prompt") or not session.began
            reply = handle_event(
                memory,
                event,
                errors=errors,
                hook=lambda: _hook_terms(project, host, event),
                said=said,
            )
            reply = _adapt_to_host(host, session, event, reply)
            worded, reply = reply, _hold_if_unheard(host, payload, session, event, reply)
            now = worded if event.kind == "prompt" else reply  # no tool call need follow a prompt
            if now.to_model and not _is_passed_on(host, payload, now):
                said.clear()
            is_owed = event.agent in session.unbriefed and not memory.index.is_behind
            if is_owed and _reaches_model(host, payload, event, reply):
                reply = _merge_replies([brief_late(memory, event, errors), reply])
            if has_notices(project) and _reaches_user(host, payload, event, reply):
                told = "\n".join(take_notices(project))
                reply = _merge_replies([reply, Reply(reply.verdict, to_user=told)])
            if event.kind == "compacted" and not host.starts_after_compaction:
                session.unbriefed.set(event.agent, "")
            if error := session.take_write_error():
                errors["session"] = error
            if memory.may_have_problems() or is_opening:
                suspect = memory
        except Exception as error:
            errors["memory"] = error
            said.clear()
            reply = _guard_without_memory(event, project, errors, said)
        keep_said(project, event, said, is_held=not reply.to_model)
        if errors or suspect:
            from terra_mem.hooks import faults

            faults.log_errors(project, host.name, errors)
            if _reaches_user(host, payload, event, reply):
                lines = faults.new_notices(project, event.session, errors, suspect)
                reply = _merge_replies([reply, Reply(reply.verdict, to_user="\n".join(lines))])
        if not all(isinstance(error, CannotWrite) for error in errors.values()):
            self._memories.pop(project, None)
        return reply

    def _probe(self, project: Project, event: Event) -> Reply:
        """For `doctor`: go through the memory and the guard, and record nothing."""
        check_command(self._open_memory(project).refresh(full=False), event.text, event.cwd)
        return Reply(to_user=PROBE_REPLY + (PROBE_SERVED if is_holding_appends() else ""))

    def _open_memory(self, project: Project) -> Memory:
        if project not in self._memories:
            if len(self._memories) >= _MAX_OPEN_PROJECTS:
                self._memories.pop(next(iter(self._memories))).index.close()
            self._memories[project] = Memory(project, for_agent=True, nonblocking=True)
        return self._memories[project]


def may_run_a_check(arguments: Json) -> bool:
    """Whether a resident hook's call could take minutes."""
    command = get_string(get_object(arguments, "tool_input"), "command")
    event = get_string(arguments, "hook_event_name")
    return event == "Stop" or (event == "PreToolUse" and ("commit" in command or "push" in command))


def _hook_terms(project: Project, host: Host, event: Event) -> HookTerms:
    from terra_mem.hosts.setup.hook_terms import hook_terms

    return hook_terms(project, host, "turns" if event.kind == "stopping" else "guard")


def _find_hook_project(directory: str) -> Project | None:
    """The project there, else the one the host started in: an agent that left is still guarded."""
    return find_project(directory) or _launch_project()


def _launch_project() -> Project | None:
    directory = os.environ.get(LAUNCH_FOLDER_ENV_VAR)
    return find_project(directory) if directory else None


def _touch_host_last_seen(project: Project, host: str, payload: Json) -> None:
    installed.touch_last_seen(project, host)
    if payload.get("resident") is True:
        installed.touch_last_seen(project, f"{host}.resident")
    elif payload.get("source") in ("startup", "resume"):
        installed.touch_last_seen(project, f"{host}.start")


def _if_new(project: Project, event: Event) -> Event | None:
    """The event as the handlers take it, unless the journal has it already."""
    if event.kind not in ("finished", "tool_failed"):
        return event.placed_in(project.root)
    if not event.call_id:
        return None if event.source == LATE else event
    path, name = session_path(project, event.session), json.dumps(event.call_id)
    reach = TAIL_BYTES if event.source == LATE else _RACE_BYTES
    records = find_recent_records(path, f'"call_id": {name}', reach)
    known = next((Event.from_record(r) for r in records if r.get("kind") == event.kind), None)
    if known and known.source == LATE and not event.status:
        return None
    if event.source != LATE:
        return event
    if known and known.status in ("background", "timeout") and not event.status:
        return event._replace(text=known.text, cwd=known.cwd, agent=known.agent)
    return event if event.text and not known else None


def _hold_if_unheard(
    host: Host, payload: Json, session: SessionState, event: Event, reply: Reply
) -> Reply:
    """Advice that the model would not read now waits for the next reply that it does read."""
    key = _NEXT_REPLY + event.agent
    held = session.held_advice.get(key)
    may_be_unheard = event.source == LATE or event.kind in _MAY_BE_UNHEARD
    if not (held or (may_be_unheard and reply.to_model)):
        return reply
    if _reaches_model(host, payload, event, reply):
        session.held_advice.remove(key)
        return _merge_replies([Reply(to_model=held or ""), reply])
    if may_be_unheard and reply.to_model and reply.verdict in ("allow", "warn"):
        session.held_advice.set(key, f"{held or ''}\n{reply.to_model}".strip())
        return Reply(to_user=reply.to_user)
    return reply


def _keep_unshown_notice(project: Project, host: Host, payload: Json, reply: Reply) -> None:
    """A line for the user that has no place in this reply waits for one that has."""
    unsaid = reply._replace(to_user="")
    if reply.to_user and host.render(payload, reply) == host.render(payload, unsaid):
        with suppress(Refused):
            leave_notice(project, reply.to_user)


def _adapt_to_host(host: Host, session: SessionState, event: Event, reply: Reply) -> Reply:
    """Fit a reply to what the host can do with it."""
    if reply.verdict == "ask" and not host.can_ask:
        return reply._replace(verdict="block")
    if host.advises_before or event.kind not in ("proposed", "finished"):
        return reply
    if reply.verdict == "warn":
        session.held_advice.set(event.text_key, reply.to_model)
        return Reply(to_user=reply.to_user)
    if event.kind == "finished" and (held := session.held_advice.get(event.text_key)):
        session.held_advice.remove(event.text_key)
        return _merge_replies([Reply(to_model=held), reply])
    return reply


def _reaches_model(host: Host, payload: Json, event: Event, reply: Reply) -> bool:
    """Whether advice that is added to this reply would be read. A denial comes alone."""
    kinds = ("prompt", "read", *ACTS, *(("proposed", "editing") if host.advises_before else ()))
    if event.kind not in kinds or reply.verdict not in ("allow", "warn"):
        return False
    return _is_passed_on(host, payload, Reply(to_model="?"))


def _is_passed_on(host: Host, payload: Json, reply: Reply) -> bool:
    """Whether the host's answer to this payload has a place for what the reply tells the model."""
    return host.render(payload, reply) != host.render(payload, Reply(to_user=reply.to_user))


def _reaches_user(host: Host, payload: Json, event: Event, reply: Reply) -> bool:
    """Whether a notice on this reply would be shown. Some hosts' denials have no place for one."""
    with_one, without = (host.render(payload, reply._replace(to_user=text)) for text in ("?", ""))
    return event.kind not in ("compacted", "ended") and with_one != without


def _answer_in_a_fresh_clone(event: Event) -> Reply:
    """It may be a stranger's, so nothing of it is read, and nothing is written."""
    if event.kind == "started" and not event.agent and event.source not in ("resume", "compact"):
        return Reply(to_user=_FRESH_CLONE)
    return _guard_without_memory(event, None, {}, [])


def _guard_without_memory(
    event: Event, project: Project | None, errors: Errors, said: list[Finding]
) -> Reply:
    """The built-in rules, without the memory. With no project to write in, a pause only warns."""
    if project and event.kind == "started":
        with suppress(Exception):
            SessionState(project, event.session).unbriefed.set(event.agent, "")
    if event.kind not in ("proposed", "editing"):
        return Reply()
    findings = check_built_in_rules(event, errors)
    if project and findings:
        with suppress(Exception):  # the session's state may be what was broken
            session = SessionState(project, event.session).catch_up()
            return policy.decide(findings, event, session, said)
    return policy.decide(findings, event, None, said)


def _merge_replies(replies: list[Reply]) -> Reply:
    return Reply(
        max((reply.verdict for reply in replies), key=VERDICTS.index, default="allow"),
        _truncate_reply("\n".join(reply.to_model for reply in replies if reply.to_model)),
        _truncate_reply("\n".join(reply.to_user for reply in replies if reply.to_user)),
    )


def _truncate_reply(text: str) -> str:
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
