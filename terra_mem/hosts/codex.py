"""Codex."""

import json
import re
from collections.abc import Iterator
from typing import Any

from terra_mem.hosts.base import (
    CHECK_TIMEOUT_SECONDS,
    QUIET_ENV_VAR,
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
    as_tool_failure,
    find_recent_records,
    get_object,
    get_shell_command,
    get_string,
    make_event,
    message_texts,
    patch_paths,
    patch_tool_events,
    render_hook_output,
    session_events,
)
from terra_mem.store.events import BY_SANDBOX, LATE, Event
from terra_mem.store.files import Json
from terra_mem.store.trust import content_hash

PATCH_APPLIED = "Success. Updated the following files"
_PATCH_REJECTED = "apply_patch verification failed"
_STILL_RUNNING = "Process running with session ID"
_SEARCHED_BYTES = (64_000, 8_000_000)  # the record is nearly always last, but holds the output
_ID_CHARS = 36
_RESULT_HEADER = (
    r"^(?:Chunk ID: \w+\n)?(?:Wall time: .*\n)?"
    r"(?:(?:Process exited with code|Exit code:) (-?\d{1,10})"
    r"|Process running with session ID (\w+))"
    r"\n(?:(?:Wall time|Original token count|Total output lines): .*\n){0,3}Output:\n?"
)
_RUST_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": ""}


def _events(payload: Json) -> list[Event]:
    name = payload.get("hook_event_name")
    payload = payload | {"agent_id": get_string(payload, "agent_id") or _subagent_id(payload)}
    if command := get_shell_command(payload, "Bash"):
        if name == "PreToolUse":
            proposed = make_event(payload, "codex", "proposed", text=command)
            return [proposed, *patch_tool_events(proposed, command, in_shell=True)]
        if name == "PostToolUse":
            end = {
                "output": get_string(payload, "tool_response"),
                **_find_exit_in_transcript(payload),
            }
            return [make_event(payload, "codex", "finished", text=command, **end)]
    if name == "PreToolUse" and (patch := get_shell_command(payload, "apply_patch")):
        return patch_tool_events(make_event(payload, "codex", "editing"), patch)
    if name == "PostToolUse" and (patch := get_shell_command(payload, "apply_patch")):
        # The transcript knows a patch that went through the shell by the shell's call.
        call = get_string(payload, "parent_tool_use_id") or get_string(payload, "tool_use_id")
        paths = patch_paths(patch) if PATCH_APPLIED in get_string(payload, "tool_response") else []
        edit = as_edit(make_event(payload, "codex", "edited", call_id=call), paths)
        return _unhooked_events(payload, TAIL_BYTES_AT_EDIT) + edit
    late = _unhooked_events(payload, TAIL_BYTES) if name in ("UserPromptSubmit", "Stop") else []
    return late + session_events(payload, "codex")


def _unhooked_events(payload: Json, last_bytes: int) -> list[Event]:
    """No hook is told of a tool that fails, nor of a command's end that nobody waited for."""
    path, found = get_string(payload, "transcript_path"), list[Event]()
    here = make_event(payload, "codex", "finished", source=LATE)
    for needle in (_PATCH_REJECTED, '"failed"'):
        for record in find_recent_records(path, needle, last_bytes):
            found += codex_tool_failure(here, get_object(record, "payload"))
    for record in find_recent_records(path, _STILL_RUNNING, last_bytes):
        call = get_string(get_object(record, "payload"), "call_id")
        item = _find_command_end(path, call, last_bytes)
        if command := message_texts(item.get("command")):
            end = codex_exit_outcome(item["exit_code"], get_string(item, "aggregated_output"))
            ran = {"text": command[-1], "cwd": _directory(item) or here.cwd, "output": end.output}
            ended = {"exit_code": end.exit_code, "status": end.status, "source": LATE}
            found.append(make_event(payload, "codex", "finished", call_id=call, **ran, **ended))
    return found[::-1]


def codex_tool_failure(here: Event, entry: Json) -> list[Event]:
    """The failure of a patch or of a server's tool, if a transcript's entry tells of one."""
    item = get_object(entry, "item") or entry
    kind, failed = item.get("type"), item.get("status") == "failed"
    call = here._replace(call_id=get_string(item, "call_id") or get_string(item, "id"))
    if kind in ("function_call_output", "custom_tool_call_output"):
        text = "\n".join(message_texts(item.get("output")))
        # A command may only have printed those words.
        if text.startswith((_PATCH_REJECTED, "Script failed")) and _PATCH_REJECTED in text:
            return as_tool_failure(call, "apply_patch", text[text.index(_PATCH_REJECTED) :])
    elif kind in ("FileChange", "patch_apply_end") and failed:
        return as_tool_failure(call, "apply_patch", get_string(item, "stderr"))
    elif kind in ("McpToolCall", "mcp_tool_call_end"):
        named, result = get_object(item, "invocation") or item, get_object(item, "result")
        answer = get_object(result, "Ok") or result
        error = get_string(get_object(item, "error"), "message") or get_string(result, "Err")
        is_denial = any(words in error for words in ("user ", "approval", "blocked"))
        if (error or failed or answer.get("isError")) and not is_denial:
            tool = f"mcp__{named.get('server')}__{named.get('tool')}"
            text = error or "\n".join(message_texts(answer.get("content")))
            return as_tool_failure(call, tool, text)
    return []


def _find_exit_in_transcript(payload: Json) -> Json:
    """The exit code and the directory, which are in no payload. Not found, they stay unknown."""
    path, call = get_string(payload, "transcript_path"), get_string(payload, "tool_use_id")
    for last_bytes in _SEARCHED_BYTES:
        if item := _find_command_end(path, call, last_bytes):
            directory = _directory(item) or get_string(payload, "cwd")
            return {"exit_code": item["exit_code"], "cwd": directory}
    return {}


def _find_command_end(path: str, call: str, last_bytes: int) -> Json:
    for record in find_recent_records(path, f'"{call}"', last_bytes) if call else ():
        item = get_object(get_object(record, "payload"), "item")
        if item.get("id") == call and type(item.get("exit_code")) is int:
            return item
    return {}


def _directory(item: Json) -> str:
    directory = get_string(item, "cwd").removeprefix("file://")
    if "%" in directory:
        from urllib.parse import unquote

        return unquote(directory)
    return directory


def _subagent_id(payload: Json) -> str:
    """The subagent of a resident hook, from the name of its transcript.

    Such a hook cannot ask for `agent_id`, since a field that is absent makes it fail.
    """
    if payload.get("resident") is not True:
        return ""
    thread = get_string(payload, "transcript_path").removesuffix(".jsonl")[-_ID_CHARS:]
    return thread if thread.count("-") == 4 and thread != payload.get("session_id") else ""


def parse_codex_outcome(text: str) -> CommandOutcome | None:
    """How a command ended. None if it never started: it was rejected, or the call malformed."""
    if text.startswith("{"):
        return _parse_json(text)
    if text.startswith(("exec_command failed", "failed in sandbox", "execution error")):
        return _parse_denial(text)
    if header := re.search(_RESULT_HEADER, text, re.MULTILINE):
        if header[2]:
            return CommandOutcome(
                output=text[header.end() :], status="background", process=header[2]
            )
        return codex_exit_outcome(int(header[1]), text[header.end() :])
    if "aborted by user" in text[:200] or text == "aborted":
        return CommandOutcome(status="interrupted")
    return None


def codex_exit_outcome(code: int, output: str) -> CommandOutcome:
    output = re.sub(r"\ATotal output lines: \d+\n+", "", output)
    if code == 124 and output.startswith("command timed out"):
        return CommandOutcome(output=output, status="timeout")
    return CommandOutcome(code, output)


def _parse_json(text: str) -> CommandOutcome | None:
    try:
        result = json.loads(text)
        return codex_exit_outcome(int(result["metadata"]["exit_code"]), str(result["output"]))
    except (ValueError, LookupError, TypeError):
        return None


def _parse_denial(text: str) -> CommandOutcome | None:
    """The end of a command that the sandbox stopped. Its words are inside a Rust debug dump."""
    dump = text[max(text.rfind("`: ", 0, text.find("Denied")), 0) :]
    code = re.search(r"exit[_ ]code: (\d{1,10})", dump)
    if not code:
        return None
    if "CreateProcess { message" in dump:  # a dump quoted inside another
        dump = _unescape_rust(dump)
    said = re.search(
        r'(?:aggregated_output: \w+ \{ text|Denied \{ message): "((?:[^"\\]|\\.)*+)', dump
    )
    output = _unescape_rust(said[1]) if said else dump.partition("stdout: ")[2]
    return CommandOutcome(int(code[1]), output, source=BY_SANDBOX)


def _unescape_rust(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: _RUST_ESCAPES.get(found[1], found[1]), text)


def _parse_result(text: str, command: str) -> CommandOutcome | None:
    if outcome := parse_codex_outcome(text):
        return outcome
    return None if "rejected by user" in text[:200] else CommandOutcome(output=text)


def _approvals(settings: HostSettings) -> Iterator[PendingApproval]:
    config = settings.user_path(HOST.server_file)
    projects = (settings.table(config, "projects", f) for f in (settings.root, settings.repository))
    is_trusted = any(project.get("trust_level") == "trusted" for project in projects)
    has_own_files = settings.server_in_project or settings.hooks_path not in (
        config,
        settings.user_path(HOST.hooks_file),
    )
    lacks_trust = has_own_files and not is_trusted
    if lacks_trust:
        yield PendingApproval("the project is not trusted", "start Codex here and trust it")
    # The plugin also has hooks for events that only other hosts know.
    known = {subscription.event for subscription in HOST.subscriptions}
    hooks = [(path, hook) for path, hook in settings.hooks if path[1] in known]
    waiting = [path[1] for path, hook in hooks if not _is_approved(settings, path, hook)]
    if waiting:
        which = "our" if len(waiting) == len(hooks) else f"our {', '.join(waiting)}"
        cause = f"Codex silently skips {which} hooks until they are approved"
        start = "" if lacks_trust else "start Codex here, and "
        yield PendingApproval(cause, f"{start}approve the hooks in /hooks", True)


def _is_approved(settings: HostSettings, path: list[Any], hook: Json) -> bool:
    _, event, number, *inner = path
    name = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
    source = f"{settings.plugin}:hooks/hooks.json" if settings.plugin else settings.hooks_path
    key = f"{source}:{name}:{number}:{inner[-1] if inner else 0}"
    state = settings.table(settings.user_path(HOST.server_file), "hooks", "state", key)
    if state.get("enabled") is False:
        return False
    if settings.plugin:  # its hash also covers the copy that Codex made of the plugin
        return "trusted_hash" in state
    group = settings.table(settings.hooks_path, "hooks")[event][number]
    return state.get("trusted_hash") == _hook_hash(name, group, hook)


def _hook_hash(event: str, group: Json, hook: Json) -> str:
    """Hash a hook as Codex 0.177 does, so that one changed since its approval shows."""
    defaults = {"async": False} if hook.get("type") == "command" else {}
    identity = group | {"event_name": event, "hooks": [defaults | hook]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + content_hash(text)


HOST = Host(
    name="codex",
    title="Codex",
    subscriptions=(
        Subscription("SessionStart", "briefing"),
        Subscription("SubagentStart", "subagents"),
        Subscription("UserPromptSubmit", "corrections"),
        Subscription("PreToolUse", "guard", "Bash", seconds=CHECK_TIMEOUT_SECONDS),
        Subscription("PreToolUse", "files", "apply_patch"),
        Subscription("PostToolUse", "learning reads", "Bash"),
        Subscription("PostToolUse", "edits", "apply_patch"),
        Subscription("Stop", "errors turns", seconds=CHECK_TIMEOUT_SECONDS),
        Subscription("PostCompact", "compaction"),
        Subscription("SessionEnd", seconds=3),
    ),
    events=_events,
    render=render_hook_output,
    probe={"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "true"}},
    hooks_file=".codex/hooks.json",
    server_file=".codex/config.toml",
    folder_variable="CODEX_HOME",
    # It gives a server only the variables that are named.
    server_fields={
        "env_vars": ["TERRA_MEM_HOME", QUIET_ENV_VAR, "XDG_DATA_HOME", "XDG_STATE_HOME"]
    },
    server_keys_of_host=("tools",),  # "Always allow" writes a table there
    # Headless, it cancels a tool that can replace something. These write only our local drafts.
    server_tools={tool: {"approval_mode": "approve"} for tool in ("mem_save", "mem_session")},
    # By default it waits 1 s for a server, and then asks the model without that server's tools.
    server_settings={"mcp_optional_startup_grace_ms": 8000},
    rejects_comments=True,
    rejects_byte_order_mark=True,
    worktree_hooks="main",
    plugin_lists=("~/.codex/config.toml", ".codex/config.toml"),
    plugins_key="plugins",
    advises_before=True,
    can_ask=False,  # on "ask" the hook fails and the command runs
    approvals=_approvals,
    transcripts="terra_mem.hosts.transcripts.codex",
    parse_result=_parse_result,
)
