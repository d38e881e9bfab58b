"""Claude Code."""

import os
import re
from collections.abc import Iterator

from terra_mem.hosts.base import (
    CHECK_TIMEOUT_SECONDS,
    PROGRAM_NAME,
    CommandOutcome,
    Host,
    HostSettings,
    PendingApproval,
    Subscription,
)
from terra_mem.hosts.payloads import (
    TAIL_BYTES,
    TAIL_BYTES_AT_EDIT,
    as_edit,
    as_read,
    as_tool_failure,
    file_tool_events,
    find_recent_records,
    get_object,
    get_shell_command,
    get_string,
    make_event,
    message_texts,
    read_log_tail,
    render_hook_output,
    session_events,
    tag_content,
)
from terra_mem.store.events import LATE, Event
from terra_mem.store.files import Json

EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_MANAGED_SETTINGS = (
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
)
_EDIT_ERROR_FIELD = "tool_response.error"  # as an `mcp_tool` hook names it
_REFUSAL_MARKER = "the user said:"
_ERROR_TAG = "tool_use_error"  # around the error of a call that was turned down before any hook
_REFUSALS = ("The user doesn't want to", "Permission for this tool use was denied")
# How the text of a call that somebody stopped begins. A regex would cost a hook more to compile.
_STOPPED = (
    *("[Request interrupted", "Interrupted by user", "The user doesn't want to", "Tool use was"),
    *(
        "Permission to use",
        "Permission for this",
        "Claude requested perm",
        "Tool permission request",
    ),
    *("Sibling tool call", "Cancelled: parallel", "[terra-mem "),
    *("This command requires", "This command contains", "This command uses", "This Bash command "),
)
_STOPPED_BY_HOOK = (
    *("PreToolUse", "Hook ", "Blocked", "Bash operation blocked", "Operation stopped by hook"),
)
_DENIALS = (
    "has been denied",
    "operation blocked",
    "by your permission",
    "rejected by the user",
    "User rejected",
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
    call, tool = make_event(payload, "claude", "finished"), get_string(payload, "tool_name")
    if name == "PreToolUse" and tool in EDIT_TOOLS:
        return file_tool_events(call, payload)
    if name == "PostToolUse" and tool in EDIT_TOOLS:
        error = get_string(get_object(payload, "tool_response"), "error")
        if error := error or get_string(payload, _EDIT_ERROR_FIELD):
            return claude_tool_failure(call, tool, error)
        edit = as_edit(call, [claude_edited_path(get_object(payload, "tool_input"))])
        return _unhooked_failures(payload, TAIL_BYTES_AT_EDIT) + edit
    if name == "PostToolUse" and tool == "Read":
        return as_read(call, [get_string(get_object(payload, "tool_input"), "file_path")])
    if name == "PostToolUseFailure" and payload.get("is_interrupt") not in (True, "true"):
        return claude_tool_failure(call, tool, get_string(payload, "error"))
    late = []
    if name in ("UserPromptSubmit", "Stop"):
        late = _refusal_events(payload) + _unhooked_failures(payload, TAIL_BYTES)
        late += _background_ends(call, get_string(payload, "prompt"))
    return late + session_events(payload, "claude")


def _sender(payload: Json) -> str:
    """Cursor and Copilot CLI run these hooks as well as their own, and Codex runs the plugin's.

    Only the payload tells: a Claude Code that was started from one of them has its variables.
    """
    if "cursor_version" in payload:
        return "cursor"
    log = os.path.basename(get_string(payload, "transcript_path"))
    if "timestamp" in payload and ("transcript_path" not in payload or log == "events.jsonl"):
        return "copilot"
    if log.startswith("rollout-") or payload.get("transcript_path", "") is None:  # `--ephemeral`
        return "codex"
    return "codex" if "turn_id" in payload and "prompt_id" not in payload else ""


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
            # Without the command, "use pnpm" does not say instead of what.
            command = get_string(get_object(_find_call(path, call), "input"), "command")
            said = {"text": reason, "call_id": call, "output": command}
            found.append(make_event(payload, "claude", "refusal", **said))
    return found[::-1]


def _unhooked_failures(payload: Json, last_bytes: int) -> list[Event]:
    """Calls that failed with no hook, such as an edit whose old text is not in the file."""
    found, path = [], get_string(payload, "transcript_path")
    if agent := get_string(payload, "agent_id"):
        path = os.path.join(path.removesuffix(".jsonl"), "subagents", f"agent-{agent}.jsonl")
    for block in _recent_blocks_containing(path, f"<{_ERROR_TAG}>", last_bytes):
        if block.get("is_error") and (name := get_string(block, "tool_use_id")):
            call = make_event(payload, "claude", "finished", call_id=name, source=LATE)
            tool = get_string(_find_call(path, name, last_bytes), "name")
            found += claude_tool_failure(call, tool, "\n".join(message_texts(block.get("content"))))
    return found[::-1]


def _background_ends(here: Event, prompt: str) -> list[Event]:
    """A notice of a command's end arrives as a prompt. The journal knows which command it was."""
    found = []
    for notice, code in parse_task_notices(prompt):
        log = tag_content(notice, "output-file") or ""
        is_its_log = log.endswith(f"tasks{os.sep}{tag_content(notice, 'task-id')}.output")
        end = CommandOutcome(code, read_log_tail(log) if is_its_log else "", source=LATE)
        call = here._replace(call_id=tag_content(notice, "tool-use-id") or "")
        found.append(end.to_event(call, here.at))
    return found


def parse_task_notices(text: str) -> Iterator[tuple[str, int]]:
    """Each notice that a background command has exited, with the exit code."""
    opening, *notices = text.split("<task-notification>")
    for notice in () if opening.strip() else notices:
        if code := re.search(r"exit code (\d{1,10})\)?$", tag_content(notice, "summary") or ""):
            yield notice, int(code[1])


def claude_edited_path(arguments: Json) -> str:
    return get_string(arguments, "file_path") or get_string(arguments, "notebook_path")


def claude_tool_failure(call: Event, tool: str, text: str) -> list[Event]:
    """The failure of a tool other than the shell. A call that somebody stopped is none."""
    error = text.removeprefix(f"<{_ERROR_TAG}>").removesuffix(f"</{_ERROR_TAG}>")
    if tool == "Bash" or _is_stopped(error) or any(words in error[:200] for words in _DENIALS):
        return []
    return as_tool_failure(call, tool, error)


def _find_call(path: str, call: str, last_bytes: int = TAIL_BYTES) -> Json:
    blocks = _recent_blocks_containing(path, f'"{call}"', last_bytes)
    return next((block for block in blocks if block.get("id") == call), {})


def _recent_blocks_containing(path: str, text: str, last_bytes: int = TAIL_BYTES) -> Iterator[Json]:
    """The blocks of the recent messages that hold a text, the newest message first."""
    for record in find_recent_records(path, text, last_bytes):
        blocks = get_object(record, "message").get("content")
        if isinstance(blocks, list) and "forkedFrom" not in record:  # that was another session's
            yield from (block for block in blocks if isinstance(block, dict))


def parse_claude_refusal(text: str) -> str | None:
    """Why the person said no, which may be nothing; None when this is no refusal."""
    if not text.startswith(_REFUSALS):
        return None
    return text.partition("user said:")[2].partition("\n\nNote: The user's next")[0].strip()


def claude_never_ran(text: str) -> bool:
    return text.startswith((f"<{_ERROR_TAG}>", "InputValidationError")) or _is_stopped(text)


def _is_stopped(text: str) -> bool:
    return text.startswith(_STOPPED) or text.removeprefix("Error: ").startswith(_STOPPED_BY_HOOK)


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


def _is_sandboxed(settings: HostSettings) -> bool:
    """The last file that speaks of it decides."""
    own = (
        os.path.join(settings.root, name) for name in (HOST.hooks_file, HOST.personal_hooks_file)
    )
    paths = (settings.user_path(HOST.hooks_file), *own, *_MANAGED_SETTINGS)
    tables = [settings.table(path, "sandbox") for path in paths]
    return bool(next((t["enabled"] for t in reversed(tables) if "enabled" in t), False))


HOST = Host(
    name="claude",
    title="Claude Code",
    subscriptions=(
        Subscription("SessionStart", "briefing"),
        Subscription("SubagentStart", "subagents"),
        Subscription("UserPromptSubmit", "corrections"),
        Subscription("PreToolUse", "guard", "Bash", seconds=CHECK_TIMEOUT_SECONDS),
        Subscription("PreToolUse", "files", "|".join(EDIT_TOOLS)),
        Subscription("PostToolUse", "learning", "Bash"),
        Subscription("PostToolUseFailure", "learning", "Bash"),
        Subscription("PostToolUse", "edits", "|".join(EDIT_TOOLS)),
        Subscription("PostToolUse", "reads", "Read"),
        Subscription("PostToolUseFailure", "errors", "^(?!Bash$)"),
        Subscription("PostCompact", "compaction"),
        Subscription("Stop", "turns", seconds=CHECK_TIMEOUT_SECONDS),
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
    plugin_lists=(
        "~/.claude/settings.json",
        ".claude/settings.json",
        ".claude/settings.local.json",
    ),
    advises_before=True,
    can_ask=True,
    is_sandboxed=_is_sandboxed,
    approvals=_approvals,
    sender=_sender,
    transcripts="terra_mem.hosts.transcripts.claude",
    parse_result=_parse_result,
)
