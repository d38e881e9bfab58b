"""Claude Code."""

import os
import re
from collections.abc import Iterator

from terra_mem.hosts.base import (
    PROGRAM_NAME,
    CommandOutcome,
    Host,
    HostSettings,
    PendingApproval,
    Subscription,
)
from terra_mem.hosts.payloads import (
    find_recent_records,
    get_object,
    get_shell_command,
    get_string,
    make_event,
    render_hook_output,
    session_events,
)
from terra_mem.store.events import Event
from terra_mem.store.files import Json

_CALL_FIELDS = "agent_id tool_name tool_input tool_use_id"
_REFUSAL_MARKER = "the user said:"
_SEARCHED_BYTES = 1_000_000
_REFUSALS = ("The user doesn't want to", "Permission for this tool use was denied")
_NEVER_RAN = (
    r"<tool_use_error>|\[Request interrupted|Permission (?:to use|for this)|Claude requested perm"
    r"|The user doesn't want to|Sibling tool call|Cancelled: parallel|Interrupted by user"
    r"|(?:Error: )?(?:PreToolUse|Hook |Blocked|Bash operation blocked|Operation stopped by hook)"
    r"|This (?:Bash )?command (?:requires|contains|uses)|InputValidationError|\[terra-mem "
    r"|Tool permission request|Tool use was"
)
_BACKGROUND = (
    "Command running in background",
    "Command was manually backgrounded",
    "Command was moved to the background",
)
_NO_OUTPUT = ("(Bash completed with no output)", "(No content)", "(No output)")


def _events(payload: Json) -> list[Event]:
    name = payload.get("hook_event_name")
    if command := get_shell_command(payload, "Bash"):
        if name == "PreToolUse":
            return [make_event(payload, "claude", "proposed", text=command)]
        if name in ("PostToolUse", "PostToolUseFailure"):
            end = (
                _parse_tool_response(payload)
                if name == "PostToolUse"
                else _parse_tool_failure(payload)
            )
            return [make_event(payload, "claude", "finished", text=command, **end)]
    refusals = _refusal_events(payload) if name in ("UserPromptSubmit", "Stop") else []
    return refusals + session_events(payload, "claude")


def _sender(payload: Json) -> str:
    """Name Cursor if the payload is from there: it runs these hooks as well as its own."""
    return "cursor" if "cursor_version" in payload else ""


def _parse_tool_response(payload: Json) -> Json:
    """How a command ended. The event also fires before the end, and for a harmless non-zero."""
    response = get_object(payload, "tool_response")
    output = "\n".join(
        filter(None, (get_string(response, "stdout"), get_string(response, "stderr")))
    )
    for sign, status in (
        ("interrupted", "interrupted"),
        ("timedOutAfterMs", "timeout"),
        ("backgroundTaskId", "background"),
        ("returnCodeInterpretation", ""),
    ):
        if response.get(sign):
            return {"output": output, "status": status}
    return {"output": output, "exit_code": 0 if response else None}


def _parse_tool_failure(payload: Json) -> Json:
    end = parse_claude_outcome(get_string(payload, "error"))
    if payload.get("is_interrupt") in (True, "true"):
        return {"output": end.output, "status": "interrupted"}
    return {"output": end.output, "exit_code": end.exit_code, "status": end.status}


def _refusal_events(payload: Json) -> list[Event]:
    """Why the user lately said no to a tool call. No hook is told, but the transcript has it."""
    found, path = [], get_string(payload, "transcript_path")
    for block in _recent_blocks_containing(path, _REFUSAL_MARKER):
        if block.get("is_error") and (reason := parse_claude_refusal(get_string(block, "content"))):
            call = get_string(block, "tool_use_id")
            said = {"text": reason, "call_id": call, "output": _find_call_command(path, call)}
            found.append(make_event(payload, "claude", "refusal", **said))
    return found[::-1]


def _find_call_command(path: str, call: str) -> str:
    """The command that was refused. Without it, "use pnpm" does not say instead of what."""
    uses = (
        block for block in _recent_blocks_containing(path, f'"{call}"') if block.get("id") == call
    )
    return get_string(get_object(next(uses, {}), "input"), "command")


def _recent_blocks_containing(path: str, text: str) -> Iterator[Json]:
    """The blocks of the recent messages that hold a text, the newest message first."""
    for record in find_recent_records(path, text, _SEARCHED_BYTES):
        blocks = get_object(record, "message").get("content")
        if isinstance(blocks, list):
            yield from (block for block in blocks if isinstance(block, dict))


def parse_claude_refusal(text: str) -> str | None:
    """Why the person said no, which may be nothing; None when this is no refusal."""
    if not text.startswith(_REFUSALS):
        return None
    return text.partition("user said:")[2].partition("\n\nNote: The user's next")[0].strip()


def claude_never_ran(text: str) -> bool:
    return bool(re.match(_NEVER_RAN, text))


def parse_claude_outcome(text: str) -> CommandOutcome:
    """What the text alone says. It never proves a success."""
    code = re.match(r"(?:Error: )?Exit code (-?\d{1,10})(?:\n|$)", text)
    output = text[code.end() :] if code else text
    if code and "[Request interrupted by user" in output[:200]:
        return CommandOutcome(output=output, status="interrupted")
    if output.startswith("Command timed out"):
        return CommandOutcome(output=output, status="timeout")
    if text.startswith(_BACKGROUND):
        return CommandOutcome(status="background")
    if output.startswith("<persisted-output>"):
        output = output.partition("):\n\nPreview")[2] or output.partition("\nPreview")[2]
        output = output.partition("\n")[2].removesuffix("</persisted-output>")
    return CommandOutcome(int(code[1]) if code else None, "" if output in _NO_OUTPUT else output)


def _parse_result(text: str, command: str) -> CommandOutcome | None:
    return None if claude_never_ran(text) else parse_claude_outcome(text)


def _approvals(settings: HostSettings) -> Iterator[PendingApproval]:
    paths = [
        settings.user_path(HOST.hooks_file),
        os.path.join(settings.root, HOST.hooks_file),
        os.path.join(settings.root, HOST.personal_hooks_file),
    ]
    switches = [path for path in paths if "disableAllHooks" in settings.table(path)]
    if switches and settings.table(switches[-1])["disableAllHooks"]:
        yield PendingApproval("hooks are off", f"remove disableAllHooks from {switches[-1]}", True)
    if not settings.server_in_project:
        return
    known = settings.table(settings.user_path(HOST.server_file), "projects", settings.repository)
    layers = [*map(settings.table, paths), known]
    if any(PROGRAM_NAME in str(layer.get("disabledMcpjsonServers")) for layer in layers):
        action = f"remove {PROGRAM_NAME} from disabledMcpjsonServers in Claude Code's settings"
        yield PendingApproval("the MCP server was declined", action, settings.resident)
    elif not any(
        PROGRAM_NAME in str(layer.get(HOST.approved_servers_key))
        or layer.get("enableAllProjectMcpServers")
        for layer in layers
    ):
        action = f"start Claude Code here and accept {PROGRAM_NAME}"
        yield PendingApproval("the MCP server is not approved", action)


HOST = Host(
    name="claude",
    title="Claude Code",
    subscriptions=(
        Subscription("SessionStart", "briefing"),
        Subscription("SubagentStart", "subagents", resident_fields="agent_id"),
        Subscription("UserPromptSubmit", "corrections", resident_fields="agent_id prompt"),
        Subscription("PreToolUse", "guard", "Bash", _CALL_FIELDS),
        Subscription("PostToolUse", "learning", "Bash", f"{_CALL_FIELDS} tool_response"),
        Subscription(
            "PostToolUseFailure", "learning", "Bash", f"{_CALL_FIELDS} error is_interrupt"
        ),
        Subscription("PostCompact", "compaction"),
        Subscription("Stop"),
        Subscription("SessionEnd", seconds=3),
    ),
    events=_events,
    render=render_hook_output,
    probe={"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "true"}},
    hooks_file=".claude/settings.json",
    server_file=".mcp.json",
    personal_hooks_file=".claude/settings.local.json",
    skills_folder=".claude/skills",
    user_files={".mcp.json": ".claude.json"},
    folder_variable="CLAUDE_CONFIG_DIR",
    user_servers_by_repository=True,
    approved_servers_key="enabledMcpjsonServers",
    rejects_comments=True,
    worktree_hooks="both",
    unread_in_subfolders=(".claude/settings.json",),
    advises_before=True,
    can_ask=True,
    approvals=_approvals,
    sender=_sender,
    transcripts="terra_mem.hosts.transcripts.claude",
    parse_result=_parse_result,
)
