"""`mem_session`."""

from terra_mem.errors import Refused
from terra_mem.learning import continuity
from terra_mem.mcp.parameters import Save, Session
from terra_mem.mcp.replies import echoed
from terra_mem.mcp.save import checked_content, save_summary, session_or_default
from terra_mem.mcp.workspace import Call


def mem_session(call: Call, given: Session) -> str:
    actions = {"start": _start, "checkpoint": _checkpoint, "summary": _summary}
    return " | ".join([actions[given.action](call, given), *call.notes])


def _start(call: Call, given: Session) -> str:
    if not given.id:
        raise Refused("id is needed for start: the id that the host gave the root session")
    new = continuity.start(call.memory, given.id, given.directory)
    return f"session {echoed(given.id)} {'started' if new else 'was already started'}"


def _checkpoint(call: Call, given: Session) -> str:
    session = session_or_default(call, given.id)
    new = continuity.checkpoint(call.memory, session, given.summary)
    return f"session {echoed(session)}: checkpoint {'saved' if new else 'was already saved'}"


def _summary(call: Call, given: Session) -> str:
    content, session = checked_content(given.content), session_or_default(call, given.id)
    outcome = save_summary(call, Save(content=content, session_id=session))
    return f"session {echoed(session)}: summary {outcome}"
