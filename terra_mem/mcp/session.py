"""`mem_session`."""

from terra_mem.errors import Refused
from terra_mem.mcp.parameters import SaveParams, SessionParams
from terra_mem.mcp.replies import safe_echo
from terra_mem.mcp.save import save_summary, session_or_default, validate_content
from terra_mem.mcp.workspace import McpCall
from terra_mem.memory import continuity


def mem_session(call: McpCall, given: SessionParams) -> str:
    actions = {"start": _start, "checkpoint": _checkpoint, "summary": _summary}
    return " | ".join([actions[given.action](call, given), *call.notes])


def _start(call: McpCall, given: SessionParams) -> str:
    if not given.id:
        raise Refused("id is needed for start: the id that the host gave the root session")
    new = continuity.start_session(call.memory, given.id, given.directory)
    return f"session {safe_echo(given.id)} {'started' if new else 'was already started'}"


def _checkpoint(call: McpCall, given: SessionParams) -> str:
    session = session_or_default(call, given.id)
    new = continuity.save_checkpoint(call.memory, session, given.summary)
    return f"session {safe_echo(session)}: checkpoint {'saved' if new else 'was already saved'}"


def _summary(call: McpCall, given: SessionParams) -> str:
    content, session = validate_content(given.content), session_or_default(call, given.id)
    outcome = save_summary(call, SaveParams(content=content, session_id=session))
    return f"session {safe_echo(session)}: summary {outcome}"
