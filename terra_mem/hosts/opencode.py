"""opencode. It has plugins in place of hooks, so `opencode_plugin.js` runs ours.

A payload is what the plugin's function was given, as `input` and `output` or as `event`. The plugin
adds `cwd`, and the root session as `session_id`.
"""

import os
import re

from terra_mem.hosts.base import (
    CHECK_TIMEOUT_SECONDS,
    PROGRAM_NAME,
    CommandOutcome,
    HookRunner,
    Host,
    Subscription,
)
from terra_mem.hosts.payloads import (
    DENY_VERDICTS,
    as_edit,
    as_read,
    as_tool_failure,
    file_tool_events,
    get_object,
    get_string,
    limit_output,
    make_event,
    patch_paths,
    patch_tool_events,
)
from terra_mem.store.events import Event, Reply
from terra_mem.store.files import Json

_SHELL_TOOL, _READ_TOOL, _PATCH_TOOL = "bash", "read", "apply_patch"
_EDIT_TOOLS = ("write", "edit", _PATCH_TOOL)
_CLAUDE_NAMES = {
    "filePath": "file_path",
    "oldString": "old_string",
    "newString": "new_string",
    "replaceAll": "replace_all",
}
_STOPPED = ("[terra-mem ", "The user ", "Tool execution aborted", "Cancelled")
_REFUSAL = (
    "The user rejected permission to use this specific tool call with the following feedback:"
)
_REMARKS = "\n\n<shell_metadata>\n"  # follows the output of a command that was cut short


def _events(payload: Json) -> list[Event]:
    given, output = get_object(payload, "input"), get_object(payload, "output")
    event = get_object(payload, "event")
    properties = get_object(event, "properties")
    own_session = get_string(given or properties, "sessionID")
    here = make_event(
        payload,
        "opencode",
        "finished",
        session=get_string(payload, "session_id") or own_session,
        call_id=get_string(given, "callID"),
    )
    if tool := get_string(given, "tool"):
        if "args" in given:
            return opencode_result_events(here, tool, get_object(given, "args"), output)
        return _proposal(here, tool, get_object(output, "args"))
    if "parts" in output and not here.agent:  # a subagent's task is not the user's words
        return [here._replace(kind="prompt", text=opencode_typed_text(output["parts"]))]
    match event.get("type"):
        case "session.created":
            source = get_string(payload, "source") or "startup"
            is_subagent = here.agent and source != "compact"
            return [here._replace(kind="started", source="subagent" if is_subagent else source)]
        case "message.part.updated":
            return opencode_error_events(here, get_object(properties, "part"))
        case "session.compacted":
            return [here._replace(kind="compacted", text=get_string(payload, "summary"))]
        case "session.idle":
            words = get_string(payload, "last_assistant_message")
            return [here._replace(kind="stopping", text=words)]
    return []


def _proposal(call: Event, tool: str, arguments: Json) -> list[Event]:
    if tool == _SHELL_TOOL:
        return [event._replace(kind="proposed") for event in _command(call, arguments)]
    if tool == _PATCH_TOOL:
        return patch_tool_events(call, get_string(arguments, "patchText"))
    renamed = {_CLAUDE_NAMES.get(key, key): value for key, value in arguments.items()}
    return file_tool_events(call, {"tool_input": renamed}) if tool in _EDIT_TOOLS else []


def _command(call: Event, arguments: Json) -> list[Event]:
    command, below = get_string(arguments, "command"), get_string(arguments, "workdir")
    cwd = os.path.normpath(os.path.join(call.cwd, below)) if below else call.cwd
    return [call._replace(kind="finished", text=command, cwd=cwd)] if command else []


def opencode_result_events(call: Event, tool: str, arguments: Json, result: Json) -> list[Event]:
    """For a tool that ran to its end. The result has its `output` and `metadata`."""
    if tool == _SHELL_TOOL:
        end = _parse_outcome(result)
        ended: Json = {"exit_code": end.exit_code, "output": end.output, "status": end.status}
        return [event._replace(**ended) for event in _command(call, arguments)]
    if tool == _PATCH_TOOL:
        return as_edit(call, patch_paths(get_string(arguments, "patchText")))
    paths = [get_string(arguments, "filePath")]
    if tool == _READ_TOOL:
        return as_read(call, paths)
    return as_edit(call, paths) if tool in _EDIT_TOOLS else []


def _parse_outcome(result: Json) -> CommandOutcome:
    code, text = get_object(result, "metadata").get("exit"), get_string(result, "output")
    text = text.partition("\n\n[terra-mem ")[0]  # a stored result has our advice in it
    if type(code) is int:
        return CommandOutcome(code, limit_output("" if text == "(no output)" else text))
    output, found, remarks = text.rpartition(_REMARKS)
    status = "timeout" if "timeout" in remarks else "interrupted"
    return CommandOutcome(None, limit_output(output if found else text), status if found else "")


def opencode_error_events(here: Event, part: Json) -> list[Event]:
    """For a call that ended in an error. One that somebody stopped is no failure."""
    state, tool = get_object(part, "state"), get_string(part, "tool")
    call, error = here._replace(call_id=get_string(part, "callID")), get_string(state, "error")
    error = error.removeprefix("Error: ")
    if error.startswith(_REFUSAL):
        # Without the command, "use pnpm" does not say instead of what.
        command = get_string(get_object(state, "input"), "command")
        reason = error.removeprefix(_REFUSAL).strip()
        return [call._replace(kind="refusal", text=reason, output=command)]
    if state.get("status") != "error" or tool == _SHELL_TOOL or error.startswith(_STOPPED):
        return []
    return as_tool_failure(call, tool, error)


def opencode_typed_text(parts: object) -> str:
    """A message's own words. Files that it names, and our advice, come as synthetic parts."""
    text = "\n".join(
        get_string(part, "text")
        for part in (parts if isinstance(parts, list) else ())
        if isinstance(part, dict) and part.get("type") == "text" and not part.get("synthetic")
    )
    if quoted := re.match(r'"((?:\\"|[^"])*+)"(?=\n|\Z)', text):  # by `opencode run`
        return quoted[1].replace('\\"', '"') + text[quoted.end() :]
    return text


def _render(payload: Json, reply: Reply) -> Json:
    name = get_object(payload, "event").get("type")
    notice = {"systemMessage": reply.to_user} if reply.to_user else {}
    if reply.verdict in DENY_VERDICTS:
        decision = "block" if name == "session.idle" else "deny"
        return {"decision": decision, "reason": reply.to_model} | notice
    is_before_tool = "args" in get_object(payload, "output")
    is_unread = is_before_tool or name in ("session.idle", "session.compacted")
    return (
        notice
        if is_unread or not reply.to_model
        else {"additionalContext": reply.to_model} | notice
    )


def _first_directory(payload: Json) -> str:
    properties = get_object(get_object(payload, "event"), "properties")
    return get_string(get_object(properties, "info"), "directory")


HOST = Host(
    name="opencode",
    title="opencode",
    subscriptions=(
        Subscription("session.created", "briefing subagents"),
        Subscription("chat.message", "corrections"),
        Subscription("tool.execute.before", "guard", _SHELL_TOOL, seconds=CHECK_TIMEOUT_SECONDS),
        Subscription("tool.execute.before", "files", "|".join(_EDIT_TOOLS)),
        Subscription("tool.execute.after", "learning", _SHELL_TOOL),
        Subscription("tool.execute.after", "edits", "|".join(_EDIT_TOOLS)),
        Subscription("tool.execute.after", "reads", _READ_TOOL),
        Subscription("message.part.updated", "errors"),
        Subscription("session.compacted", "compaction"),
        Subscription("session.idle", "turns", seconds=CHECK_TIMEOUT_SECONDS),
    ),
    events=_events,
    render=_render,
    probe={"input": {"tool": _SHELL_TOOL}, "output": {"args": {"command": "true"}}},
    # A file of ours, which the plugin reads. opencode rewrites an `opencode.json` that it loads.
    hooks_file=f".opencode/{PROGRAM_NAME}.json",
    server_file=f".opencode/{PROGRAM_NAME}.json",
    runner=HookRunner(
        f"plugins/{PROGRAM_NAME}.js",
        source="opencode_plugin.js",
        leftovers=(".gitignore", "package.json", "package-lock.json", "bun.lock", "node_modules"),
    ),
    user_files={f".opencode/{PROGRAM_NAME}.json": f".config/opencode/{PROGRAM_NAME}.json"},
    folder_variable="XDG_CONFIG_HOME",
    rejects_comments=True,
    advises_before=False,  # a plugin can only throw there
    can_ask=False,
    limits={"turns": "under `opencode run` you are told, and the agent is not sent back"},
    is_sandboxed=lambda settings: False,
    directory=_first_directory,
    transcripts="terra_mem.hosts.transcripts.opencode",
)
