"""Acme, a made-up host that the tests add to a copy of the package."""

from terra_mem.hosts.base import Host, Subscription
from terra_mem.hosts.payloads import DENY_VERDICTS, get_string, make_event
from terra_mem.store.events import Event, Reply
from terra_mem.store.files import Json


def _events(payload: Json) -> list[Event]:
    if payload.get("event") == "beforeRun":
        return [make_event(payload, "acme", "proposed", text=get_string(payload, "line"))]
    return []


def _render(payload: Json, reply: Reply) -> Json:
    return {"stop": reply.verdict in DENY_VERDICTS, "model": reply.to_model, "user": reply.to_user}


HOST = Host(
    name="acme",
    title="Acme Agent",
    subscriptions=(Subscription("beforeRun", "guard"),),
    events=_events,
    render=_render,
    probe={"event": "beforeRun", "line": "true"},
    hooks_file=".acme/hooks.json",
    server_file=".acme/servers.json",
)
