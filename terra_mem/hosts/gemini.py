"""Gemini CLI."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from terra_mem.hosts.base import (
    CHECK_TIMEOUT_SECONDS,
    PROGRAM_NAME,
    CommandOutcome,
    Host,
    HostSettings,
    PendingApproval,
    Subscription,
    grouped_hook,
)
from terra_mem.hosts.payloads import (
    DENY_VERDICTS,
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
)
from terra_mem.store.events import LATE, Event, Reply
from terra_mem.store.files import Json
from terra_mem.store.project import is_within

EDIT_TOOLS = ("write_file", "replace")
LISTING_TOOL = "list_background_processes"
_EDIT_MATCHER = f"^({'|'.join(EDIT_TOOLS)})$"
_READ_TOOL = "read_file"
_SHELL_TOOL = "run_shell_command"
_NO_WORDS = "[no response text]"
_SERVER_TOOLS = "mcp_"  # how their names begin
_DENIALS = ("Tool execution ", "[Operation Cancelled]", "Agent execution stopped", "User denied")
_UNFINISHED = {
    "Command moved to background": "background",
    "Command is running in background": "background",
    "Command was automatically cancelled": "timeout",
    "Command was cancelled": "interrupted",
}
_TRAILERS = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code", "Error")


def _events(payload: Json) -> list[Event]:
    name = payload.get("hook_event_name")
    if command := get_shell_command(payload, _SHELL_TOOL):
        below = get_string(get_object(payload, "tool_input"), "dir_path")
        cwd = os.path.normpath(os.path.join(get_string(payload, "cwd"), below))
        if name == "BeforeTool":
            return [make_event(payload, "gemini", "proposed", text=command, cwd=cwd)]
        if name == "AfterTool":
            end = _parse_tool_response(get_object(payload, "tool_response"), command)
            return [make_event(payload, "gemini", "finished", text=command, cwd=cwd, **end)]
    match name:
        case "BeforeTool" if payload.get("tool_name") in EDIT_TOOLS:
            return file_tool_events(make_event(payload, "gemini", "editing"), payload)
        case "AfterAgent":
            late = _unhooked_failures(payload, TAIL_BYTES)
            return [*late, make_event(payload, "gemini", "stopping", text=_closing_words(payload))]
        case "AfterTool":
            return _other_tool_events(payload)
        case "SessionStart":
            return [make_event(payload, "gemini", "started", source=get_string(payload, "source"))]
        case "BeforeAgent" if not _is_hook_reason(payload):
            prompt = _strip_hook_context(get_string(payload, "prompt"))
            late = _unhooked_failures(payload, TAIL_BYTES)
            return [*late, make_event(payload, "gemini", "prompt", text=prompt)]
        case "SessionEnd":
            return [
                *_unhooked_failures(payload, TAIL_BYTES),
                make_event(payload, "gemini", "ended"),
            ]
    return []  # `PreCompress` too: it fires before every request, compaction or not


def _closing_words(payload: Json) -> str:
    """The payload has all that the model said in this turn. The chat shows where the end begins."""
    said = get_string(payload, "prompt_response").removesuffix(_NO_WORDS).strip()
    chat = get_string(payload, "transcript_path")
    record = next(find_recent_records(chat, '"gemini"', TAIL_BYTES_AT_EDIT), {})
    last = "\n".join(message_texts(record.get("content"))).strip()
    return last if last and said.endswith(last) else said


def _other_tool_events(payload: Json) -> list[Event]:
    call, tool = make_event(payload, "gemini", "finished"), get_string(payload, "tool_name")
    response = get_object(payload, "tool_response")
    if response.get("error"):
        error = get_string(get_object(response, "error"), "message")
        return gemini_tool_failure(call, tool, error) if _has_hook(tool) else []
    if tool == LISTING_TOOL:
        return _background_ends(call, payload, get_string(response, "llmContent"))
    path = get_string(get_object(payload, "tool_input"), "file_path")
    if tool == _READ_TOOL:
        return as_read(call, [path])
    if tool in EDIT_TOOLS:
        return _unhooked_failures(payload, TAIL_BYTES_AT_EDIT) + as_edit(call, [path])
    return []


def _has_hook(tool: str) -> bool:
    """Whether a hook reports its failures. Those of other tools are found in the transcript."""
    return tool in (_SHELL_TOOL, *EDIT_TOOLS) or tool.startswith(_SERVER_TOOLS)


def _unhooked_failures(payload: Json, last_bytes: int) -> list[Event]:
    found = []
    for record in find_recent_records(
        get_string(payload, "transcript_path"), '"error"', last_bytes
    ):
        calls = record.get("toolCalls")
        for call in reversed(calls) if isinstance(calls, list) else ():
            is_failure = isinstance(call, dict) and call.get("status") == "error"
            if is_failure and not _has_hook(tool := get_string(call, "name")):
                name, error = get_string(call, "id"), get_string(recorded_response(call), "error")
                here = make_event(payload, "gemini", "finished", call_id=name, source=LATE)
                found += gemini_tool_failure(here, tool, error)
    return found[::-1]


def _background_ends(here: Event, payload: Json, listing: str) -> list[Event]:
    projects = os.path.dirname(get_string(payload, "transcript_path").rpartition("chats")[0][:-1])
    found = []
    for process, code in parse_exited_processes(listing):
        log = os.path.join(projects, "background-processes", f"background-{process}.log")
        end = CommandOutcome(code, read_log_tail(log), source=LATE)
        found.append(end.to_event(here._replace(call_id=f"pid {process}"), here.at))
    return found


def parse_exited_processes(listing: str) -> list[tuple[str, int]]:
    """The process id and exit code of each background command that has ended by itself."""
    pattern = r"(?s)(\d+)\] EXITED: .* \(Exit Code: (\d{1,10})\)$"
    rows = listing.partition("\n\n<hook_context>")[0].split("- [PID ")
    return [(row[1], int(row[2])) for row in (re.match(pattern, row) for row in rows) if row]


def recorded_response(call: Json) -> Json:
    """What the model was told of a call that is in the chat."""
    result = call.get("result") or [{}]
    answer = result[0] if isinstance(result, list) else result
    part = get_object(answer, "functionResponse") if isinstance(answer, dict) else {}
    return get_object(part, "response")


def gemini_tool_failure(call: Event, tool: str, error: str) -> list[Event]:
    """The failure of a tool other than the shell. A call that somebody stopped is none."""
    if error.startswith(_DENIALS):
        return []
    if error.startswith("MCP tool "):  # it repeats all the arguments, and then the server's answer
        heading, _, rest = error.partition(" for function call: ")
        answer = get_object({"call": rest.rpartition(" with response: [")[2][:-1]}, "call")
        content = recorded_response({"result": answer}).get("content")
        error = "\n".join(message_texts(content)) or heading
    return as_tool_failure(call, tool, error)


def _render(payload: Json, reply: Reply) -> Json:
    if reply.verdict in DENY_VERDICTS and payload.get("hook_event_name") != "AfterAgent":
        notice = render_hook_output(payload, Reply(to_user=reply.to_user))
        return {"decision": "deny", "reason": reply.to_model} | notice
    return render_hook_output(payload, reply)


def _strip_hook_context(prompt: str) -> str:
    """Drop what the hooks said at session start, which opens a headless prompt."""
    if prompt.startswith("<hook_context>"):
        return prompt.partition("</hook_context>")[2].lstrip()
    return prompt


def _is_hook_reason(payload: Json) -> bool:
    """Whether a prompt follows the model's answer although nobody has typed one since."""
    chat = get_string(payload, "transcript_path")
    typed = read_typed_times(chat, get_string(payload, "cwd"))
    if typed is None:
        return False
    for record in find_recent_records(chat, "{", TAIL_BYTES):
        if record.get("type") == "user" or "sessionId" in get_object(record, "$set"):  # resumed
            return False
        if record.get("type") == "gemini":
            return all(at < get_string(record, "timestamp") for at in typed)
    return False


def read_typed_times(chat: str, root: str) -> list[str] | None:
    """When a person typed each prompt, or None if nothing else here sends prompts.

    The reason of an `AfterAgent` hook that sends the model back arrives as a prompt, and looks like
    one in the chat too. Only the input history beside the chats tells the two apart. Our own reason
    is known by its words, so our hook does not count.
    """
    folder = chat.rpartition(f"{os.sep}chats{os.sep}")[0]
    if not folder:
        return None
    home = os.path.dirname(os.path.dirname(folder))
    files = [os.path.join(root, HOST.hooks_file), os.path.join(home, "settings.json")]
    with suppress(OSError), os.scandir(os.path.join(home, "extensions")) as extensions:
        files += [os.path.join(found.path, "hooks", "hooks.json") for found in extensions]
    if not any(map(_has_other_turn_hook, files)):
        return None
    return _find_in_file(r'"timestamp":\s*"([^"]+)"', os.path.join(folder, "logs.json"))


def _has_other_turn_hook(path: str) -> bool:
    for rest in _find_in_file(r'(?s)"AfterAgent"\s*:\s*(\[.*)', path):
        try:
            groups, _ = json.JSONDecoder().raw_decode(rest)
            return any(hook.get("name") != PROGRAM_NAME for g in groups for hook in g["hooks"])
        except (ValueError, LookupError, TypeError, AttributeError):  # not as `install` writes it
            return True
    return False


def _find_in_file(pattern: str, path: str) -> list[str]:
    if os.path.isfile(path):
        with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
            return re.findall(pattern, file.read())
    return []


def _parse_tool_response(response: Json, command: str) -> Json:
    end = parse_gemini_outcome(get_string(response, "llmContent"), command)
    code = None if response.get("error") and not end.exit_code else end.exit_code
    call = f"pid {end.process}" if end.process else ""  # by which its end will be known
    return {"output": end.output, "exit_code": code, "status": end.status, "call_id": call}


def parse_gemini_outcome(text: str, command: str) -> CommandOutcome:
    """How a command ended. It reads from the end, as the output could hold the same words."""
    if text.endswith("</hook_context>"):
        text = text.rpartition("\n\n<hook_context>")[0]
    if text.startswith("<untrusted_context>\n"):
        text = text.partition("\n")[2].rpartition("\n</untrusted_context>")[0]
    for opening, status in _UNFINISHED.items():
        if text.startswith(opening):
            process = re.search(r"PID: (\d+)", text[:200])
            return CommandOutcome(status=status, process=process[1] if process else "")
    text, trailers = text.rstrip("\n"), {}
    for label in _TRAILERS:
        before, _, last = text.rpartition("\n")
        if last.startswith(f"{label}: "):
            text, trailers[label] = before, last.removeprefix(f"{label}: ")
    labelled = re.search(r"^(?:Output|Stdout): ", text.removeprefix(f"Command: {command}"), re.M)
    output = labelled.string[labelled.end() :] if labelled else text
    output = output.removesuffix("\nStderr: (empty)").removeprefix("(empty)").lstrip("\n")
    if (error := trailers.get("Error", "(none)")) != "(none)":
        output = f"{output}\nError: {error}".lstrip("\n")
    if trailers.get("Signal", "(none)") not in ("(none)", "0"):
        return CommandOutcome(output=output, status="interrupted")
    code = trailers.get("Exit Code", "0" if text.startswith("Output: ") else "")
    return CommandOutcome(int(code) if code.isdecimal() and len(code) < 11 else None, output)


def _parse_result(text: str, command: str) -> CommandOutcome | None:
    if text.startswith(("[Operation Cancelled]", "Command rejected")):
        return None
    return parse_gemini_outcome(text, command)


def _hook_item(hook: Json, subscription: Subscription) -> Json:
    milliseconds = subscription.seconds * 1000
    return grouped_hook(hook | {"timeout": milliseconds, "name": PROGRAM_NAME}, subscription)


def _approvals(settings: HostSettings) -> Iterator[PendingApproval]:
    for path in (settings.user_path(HOST.hooks_file), os.path.join(settings.root, HOST.hooks_file)):
        switches = settings.table(path, "hooksConfig")
        if switches.get("enabled") is False or PROGRAM_NAME in str(switches.get("disabled")):
            yield PendingApproval("hooks are off", f"turn them on in hooksConfig of {path}", True)
    rules = settings.table(settings.user_path(".gemini/trustedFolders.json"))
    trusted = [
        os.path.dirname(folder) if rule == "TRUST_PARENT" else folder
        for folder, rule in rules.items()
        if rule in ("TRUST_FOLDER", "TRUST_PARENT")
    ]
    if not any(is_within(settings.root, folder.rstrip("/")) for folder in trusted):
        yield PendingApproval("the folder is not trusted", "start Gemini CLI here and trust it")


def _is_sandboxed(settings: HostSettings) -> bool:
    """Its other sandbox holds the whole client, and so the hooks too."""
    paths = (os.path.join(settings.root, HOST.hooks_file), settings.user_path(HOST.hooks_file))
    return any(settings.table(path, "security").get("toolSandboxing") for path in paths)


HOST = Host(
    name="gemini",
    title="Gemini CLI",
    subscriptions=(
        Subscription("SessionStart", "briefing"),
        Subscription("BeforeAgent", "corrections"),
        Subscription("BeforeTool", "guard", _SHELL_TOOL, seconds=CHECK_TIMEOUT_SECONDS),
        Subscription("BeforeTool", "files", _EDIT_MATCHER),
        Subscription("AfterTool", "learning", _SHELL_TOOL),
        Subscription("AfterTool", "edits", _EDIT_MATCHER),
        Subscription("AfterTool", "reads", f"^{_READ_TOOL}$"),
        Subscription(
            "AfterTool", "errors", f"^({LISTING_TOOL}$|{_SERVER_TOOLS}(?!{PROGRAM_NAME}_))"
        ),
        Subscription("AfterAgent", "turns", seconds=CHECK_TIMEOUT_SECONDS),
        Subscription("SessionEnd", seconds=3),
    ),
    events=_events,
    render=_render,
    probe={
        "hook_event_name": "BeforeTool",
        "tool_name": _SHELL_TOOL,
        "tool_input": {"command": "true"},
    },
    hooks_file=".gemini/settings.json",
    server_file=".gemini/settings.json",
    home_variable="GEMINI_CLI_HOME",
    hook_item=_hook_item,
    timeout_units=1000,
    rejects_byte_order_mark=True,
    unread_in_subfolders=(".gemini/settings.json",),
    advises_before=False,  # context given before a command is dropped
    can_ask=False,  # a headless session would hang
    is_sandboxed=_is_sandboxed,
    approvals=_approvals,
    transcripts="terra_mem.hosts.transcripts.gemini",
    parse_result=_parse_result,
)
