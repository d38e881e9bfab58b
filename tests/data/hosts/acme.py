"""Acme, a made-up host that the tests add to a copy of the package.

Its payloads have their own names for the session (`chat`) and the folder (`workdir`).
"""

from terra_mem.hosts.base import Host, Subscription
from terra_mem.hosts.payloads import DENY_VERDICTS, get_string, make_event
from terra_mem.store.events import Event, Reply
from terra_mem.store.files import Json


def _events(payload: Json) -> list[Event]:
    common = {"session": get_string(payload, "chat"), "text": get_string(payload, "line")}
    match payload.get("event"):
        case "open":
            return [make_event(payload, "acme", "started", source="startup", **common)]
        case "message":
            return [make_event(payload, "acme", "prompt", **common)]
        case "beforeRun":
            return [make_event(payload, "acme", "proposed", **common)]
        case "afterRun":
            code = payload.get("status")
            end = {
                "output": get_string(payload, "printed"),
                "exit_code": code if type(code) is int else None,
            }
            return [make_event(payload, "acme", "finished", **common, **end)]
    return []


def _render(payload: Json, reply: Reply) -> Json:
    return {"stop": reply.verdict in DENY_VERDICTS, "model": reply.to_model, "user": reply.to_user}


HOST = Host(
    name="acme",
    title="Acme Agent",
    subscriptions=(
        Subscription("open", "briefing"),
        Subscription("message", "corrections"),
        Subscription("beforeRun", "guard"),
        Subscription("afterRun", "learning"),
    ),
    events=_events,
    render=_render,
    probe={"event": "beforeRun", "line": "true"},
    hooks_file=".acme/hooks.json",
    server_file=".acme/servers.json",
    directory=lambda payload: get_string(payload, "workdir"),  # becomes the payload's `cwd`
)
