"""GitHub Copilot CLI.

It sends each event in two shapes: its own, which does not name the event, and one like Claude
Code's to the hooks in Claude Code's settings and in plugins. Both give the same events here.
"""

import os
import re
import time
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
    get_string,
    limit_output,
    make_event,
    patch_paths,
    patch_tool_events,
    read_log_tail,
    render_hook_output,
)
from terra_mem.store.events import LATE, Event, Reply
from terra_mem.store.files import Json
from terra_mem.store.project import checksum, is_within

SHELL_TOOL, WAITING_TOOL = "bash", "read_bash"
_READ_TOOL, _PATCH_TOOL = "view", "apply_patch"
_OLD_EDITOR = "str_replace_editor"  # one tool for all of it, with a `command` that says which
_EDIT_TOOLS = ("create", "edit", _PATCH_TOOL, _OLD_EDITOR)

# The shape for Claude Code's hooks, and what its keys and tools are called in Copilot's own.
_OWN_KEYS = {
    "session_id": "sessionId",
    "transcript_path": "transcriptPath",
    "stop_reason": "stopReason",
    "agent_id": "agentId",
    "parent_agent_id": "parentAgentId",
    "tool_name": "toolName",
    "tool_input": "toolArgs",
    "tool_result": "toolResult",
}
_OWN_TOOLS = {
    "Bash": SHELL_TOOL,
    "Read": _READ_TOOL,
    "Write": "create",
    "Edit": "edit",
    "Agent": "task",
    "Grep": "grep",
    "Glob": "glob",
    "WebFetch": "web_fetch",
}
# The first of these keys that a payload has tells its event.
_EVENT_BY_KEY = {
    "toolResult": "postToolUse",
    "error": "postToolUseFailure",
    "toolName": "preToolUse",
    "prompt": "userPromptSubmitted",
    "stopReason": "agentStop",
    "agentName": "subagentStart",
    "trigger": "preCompact",
    "source": "sessionStart",
    "reason": "sessionEnd",
}
_CLAUDE_NAMES = {"file_text": "content", "old_str": "old_string", "new_str": "new_string"}

_STOPPED = ("Denied by ", "Permission denied and could not", "The user rejected", "[terra-mem ")
_PROJECT_SETTINGS = ("settings.json", "settings.local.json")
_TOO_LARGE = "Output too large to read at once"
_FLUSH_SECONDS = 0.6  # it writes its transcript about 0.1 s late


def _events(payload: Json) -> list[Event]:
    payload = _in_own_shape(payload)
    name, agent = _event_name(payload), get_string(payload, "agentId")
    session = get_string(payload, "parentAgentId") or get_string(payload, "sessionId")
    call = make_event(payload, "copilot", "finished", session=session, agent=agent)
    match name:
        case "preToolUse" | "postToolUse" | "postToolUseFailure":
            return _tool_events(name, call, payload)
        case "sessionStart":
            source = get_string(payload, "source")
            return [call._replace(kind="started", source="startup" if source == "new" else source)]
        case "subagentStart":
            return [call._replace(kind="started", source="subagent")]
        case "userPromptSubmitted" if not agent:  # a subagent's task is not the user's words
            prompt = call._replace(kind="prompt", text=get_string(payload, "prompt"))
            return [] if _is_hook_reason(prompt) else [prompt]
        case "agentStop" if not agent:
            path = get_string(payload, "transcriptPath")
            stopping = call._replace(kind="stopping", text=_closing_words(path))
            return [*_background_ends(call, path), stopping]
        case "preCompact":
            return [call._replace(kind="compacted")]
        case "sessionEnd":
            return [call._replace(kind="ended")]
    return []


def _in_own_shape(payload: Json) -> Json:
    own = {_OWN_KEYS.get(key, key): value for key, value in payload.items()}
    if tool := get_string(own, "toolName"):
        own["toolName"] = _OWN_TOOLS.get(tool, tool)
    return own


def _event_name(payload: Json) -> str:
    return next((name for key, name in _EVENT_BY_KEY.items() if key in payload), "")


def _tool_events(name: str, call: Event, payload: Json) -> list[Event]:
    tool, arguments = normalise_call(get_string(payload, "toolName"), payload.get("toolArgs"))
    if name == "preToolUse":
        return _proposal(call, tool, arguments)
    if name == "postToolUseFailure":
        # Each of Claude Code's hooks on this event is run, whatever its matcher. It counts once.
        known_as = checksum(f"{_iso_time(payload.get('timestamp'))} {arguments}")
        call = call._replace(call_id=known_as, source=LATE)
        return copilot_tool_failure(call, tool, get_string(payload, "error"))
    result = get_object(payload, "toolResult")
    text = get_string(result, "textResultForLlm") or get_string(result, "text_result_for_llm")
    if result.get("resultType", result.get("result_type")) not in ("success", None):
        return []
    if tool == WAITING_TOOL:
        return _background_end(call, text)
    if tool == SHELL_TOOL and (command := get_string(arguments, "command")):
        end = parse_copilot_outcome(text)
        known_as = f"shell {end.process}" if end.status else ""  # by which its end will be known
        return [_finished(call._replace(text=command, call_id=known_as), end)]
    if tool == _READ_TOOL:
        return as_read(call, [get_string(arguments, "path")])
    return as_edit(call, copilot_edited_paths(tool, arguments))


def _iso_time(stamp: object) -> str:
    """One shape of payload has milliseconds, and the other the same time as text."""
    if not isinstance(stamp, int) or not 0 <= stamp < 10**14:
        return str(stamp)
    return time.strftime(f"%Y-%m-%dT%H:%M:%S.{stamp % 1000:03}Z", time.gmtime(stamp // 1000))


def normalise_call(tool: str, given: object) -> tuple[str, Json]:
    """The tool that is really meant, and its arguments as an object."""
    arguments = get_object({"arguments": given}, "arguments")
    if tool in _EDIT_TOOLS and isinstance(given, str) and not arguments:
        return _PATCH_TOOL, {"input": given}
    if tool == _OLD_EDITOR:
        action = get_string(arguments, "command")
        tool = action if action in (_READ_TOOL, "create") else "edit"
    return tool, arguments


def _proposal(call: Event, tool: str, arguments: Json) -> list[Event]:
    if tool == SHELL_TOOL and (command := get_string(arguments, "command")):
        return [call._replace(kind="proposed", text=command)]
    if tool == _PATCH_TOOL:
        return patch_tool_events(call, get_string(arguments, "input"))
    if tool not in _EDIT_TOOLS:
        return []
    renamed = {_CLAUDE_NAMES.get(key, key): value for key, value in arguments.items()}
    return file_tool_events(call, {"tool_input": renamed | {"file_path": arguments.get("path")}})


def copilot_edited_paths(tool: str, arguments: Json) -> list[str]:
    if tool == _PATCH_TOOL:
        return patch_paths(get_string(arguments, "input"))
    return [get_string(arguments, "path")] if tool in _EDIT_TOOLS else []


def copilot_tool_failure(call: Event, tool: str, error: str) -> list[Event]:
    """The failure of a tool other than the shell. A call that somebody stopped is none."""
    if tool == SHELL_TOOL or error.startswith(_STOPPED):
        return []
    return as_tool_failure(call, tool, error)


def parse_copilot_outcome(text: str) -> CommandOutcome:
    """How a command ended. Only the last line is Copilot's: the output could hold the same."""
    output, _, last = text.rstrip().rpartition("\n")
    if ended := re.fullmatch(
        r"<(?:shellId: (.+) completed|exited) with exit code (-?\d{1,10})>", last
    ):
        return CommandOutcome(int(ended[2]), output, process=ended[1] or "")
    if running := re.match(r"<command .*?with (?:shellId|id): ([^\s>]+)", last):
        return CommandOutcome(output=output, status="background", process=running[1])
    return CommandOutcome(output=text)


def _background_end(here: Event, text: str) -> list[Event]:
    """The journal knows which command had that shell."""
    end = parse_copilot_outcome(text)
    if end.exit_code is None or not end.process:
        return []
    return [_finished(here._replace(call_id=f"shell {end.process}", source=LATE), end)]


def _finished(call: Event, end: CommandOutcome) -> Event:
    output = end.output
    # Of a long output it passes on only the start, and an error is mostly at the end.
    if output.startswith(_TOO_LARGE):
        path = output.partition("\n")[0].partition(" Saved to: ")[2]
        output = (read_log_tail(path) if "-copilot-tool-output-" in path else "") or output
    return call._replace(exit_code=end.exit_code, output=limit_output(output), status=end.status)


def _background_ends(here: Event, path: str) -> list[Event]:
    """Copilot itself reads what a background command wrote, and tells no hook."""
    resumed = next(find_recent_records(path, '"type":"session.resume"', TAIL_BYTES), {})
    found = []
    for record in find_recent_records(path, '"read_target_original_mode"', TAIL_BYTES):
        if get_string(record, "timestamp") < get_string(resumed, "timestamp"):
            break  # shells are numbered afresh
        found += _background_end(here, copilot_result_text(get_object(record, "data")))
    return found[::-1]


def copilot_result_text(data: Json) -> str:
    """What a tool answered, as the transcript has it, without what hooks added."""
    text = get_string(get_object(data, "result"), "content")
    return re.split(r'\n\nTool "[\w-]+" succeeded\. Additional guidance from ', text)[0]


def _closing_words(path: str) -> str:
    for _ in _until_written(path):
        records = find_recent_records(path, '.message"', TAIL_BYTES)
        last = next(filter(_is_root_message, records), {})
        said = get_object(last, "data")
        if last.get("type") == "assistant.message" and not said.get("toolRequests"):
            return get_string(said, "content")
    return ""


def _is_hook_reason(prompt: Event) -> bool:
    """Whether a hook sent the agent back with these words, which then arrive as a prompt."""
    path = _session_file(prompt.session, "events.jsonl")
    for _ in _until_written(path):
        last = next(find_recent_records(path, '"hookType":"agentStop"', TAIL_BYTES_AT_EDIT), {})
        if last.get("type") != "hook.start":
            return get_object(get_object(last, "data"), "output").get("reason") == prompt.text
    return False


def _until_written(path: str) -> Iterator[None]:
    """Chances to look at the transcript, for as long as it may be behind."""
    deadline = time.monotonic() + _FLUSH_SECONDS
    while os.path.isdir(os.path.dirname(path)):  # a short session has no file yet
        yield
        if time.monotonic() > deadline:
            return
        time.sleep(0.02)


def _session_file(session: str, name: str) -> str:
    home = os.environ.get(HOST.folder_variable) or os.path.expanduser("~/.copilot")
    return os.path.join(home, "session-state", session, name)


def _is_root_message(record: Json) -> bool:
    return record.get("type") in ("user.message", "assistant.message") and "agentId" not in record


def _render(payload: Json, reply: Reply) -> Json:
    """A reply is read by the model or shown to the user, never both. The model comes first.

    Of Claude Code's nested replies, Copilot reads only the one before a tool.
    """
    name = _event_name(_in_own_shape(payload))
    if payload.get("hook_event_name") == "PreToolUse" and reply.to_model:
        return render_hook_output(payload, reply._replace(to_user=""))
    if reply.verdict in DENY_VERDICTS and name == "agentStop":
        return {"decision": "block", "reason": reply.to_model}
    if reply.verdict in (*DENY_VERDICTS, "ask"):
        decision = "ask" if reply.verdict == "ask" else "deny"
        return {"permissionDecision": decision, "permissionDecisionReason": reply.to_model}
    if reply.to_model and name not in ("agentStop", "preCompact", "sessionEnd"):
        return {"additionalContext": reply.to_model}
    return {"type": "progress", "message": reply.to_user} if reply.to_user else {}


def _hook_item(hook: Json, subscription: Subscription) -> Json:
    """Under `bash`: on Windows a `command` would fail in PowerShell, and so deny every call."""
    item = {"type": "command", "bash": hook["command"], "timeoutSec": subscription.seconds}
    return item | {"matcher": subscription.matcher} if subscription.matcher else item


def _settings_files(settings: HostSettings) -> list[str]:
    """The least specific first."""
    own = (os.path.join(settings.root, ".github/copilot", name) for name in _PROJECT_SETTINGS)
    return [settings.user_path(".copilot/settings.json"), *own]


def _approvals(settings: HostSettings) -> Iterator[PendingApproval]:
    paths = _settings_files(settings)
    switches = [path for path in paths if "disableAllHooks" in settings.table(path)]
    if switches and settings.table(switches[-1])["disableAllHooks"]:
        yield PendingApproval("hooks are off", f"remove disableAllHooks from {switches[-1]}", True)
    if not settings.server_in_project and not is_within(settings.hooks_path, settings.root):
        return
    trusted = settings.table(settings.user_path(".copilot/config.json")).get("trustedFolders")
    folders = [str(folder).rstrip("/") for folder in trusted] if isinstance(trusted, list) else []
    if not any(is_within(settings.root, folder) for folder in folders):
        yield PendingApproval(
            "the folder is not trusted, and until it is, `copilot -p` skips the hooks in silence",
            "start Copilot CLI here and have it remember that you trust the folder",
        )


def _is_sandboxed(settings: HostSettings) -> bool:
    return any(settings.table(p, "sandbox").get("enabled") for p in _settings_files(settings))


def _session_folder() -> str:
    """A plugin's server is told neither the project nor any root, but it is told the session."""
    if not (session := os.environ.get("COPILOT_AGENT_SESSION_ID")):
        return ""
    with suppress(OSError), open(_session_file(session, "workspace.yaml"), "rb") as file:
        named = (line.removeprefix(b"cwd: ").rstrip() for line in file if line.startswith(b"cwd: "))
        if os.path.isdir(folder := os.fsdecode(next(named, b"").strip(b"'\""))):
            return folder
    return os.path.realpath(f"/proc/{os.getppid()}/cwd")  # Copilot's own, on Linux


HOST = Host(
    name="copilot",
    title="Copilot CLI",
    subscriptions=(
        Subscription("sessionStart", "briefing"),
        Subscription("subagentStart", "subagents"),
        Subscription("userPromptSubmitted", "corrections"),
        Subscription("preToolUse", "guard", SHELL_TOOL, seconds=CHECK_TIMEOUT_SECONDS),
        Subscription("preToolUse", "files", "|".join(_EDIT_TOOLS)),
        Subscription("postToolUse", "learning", f"{SHELL_TOOL}|{WAITING_TOOL}"),
        Subscription("postToolUse", "edits", "|".join(_EDIT_TOOLS)),
        Subscription("postToolUse", "reads", _READ_TOOL),
        Subscription("postToolUseFailure", "errors"),
        Subscription("preCompact", "compaction"),
        Subscription("agentStop", "turns", seconds=CHECK_TIMEOUT_SECONDS),
        Subscription("sessionEnd", seconds=3),
    ),
    events=_events,
    render=_render,
    probe={"toolName": SHELL_TOOL, "toolArgs": {"command": "true"}},
    hooks_file=f".github/hooks/{PROGRAM_NAME}.json",
    server_file=".mcp.json",
    second_server_file=".github/mcp.json",
    user_files={
        f".github/hooks/{PROGRAM_NAME}.json": f".copilot/hooks/{PROGRAM_NAME}.json",
        ".mcp.json": ".copilot/mcp-config.json",
    },
    folder_variable="COPILOT_HOME",
    hook_item=_hook_item,
    server_keys_of_host=("tools",),  # it adds that to every entry when it saves the file
    timeout_key="timeoutSec",
    hooks_file_header={"version": 1},
    plugin_lists=(
        "~/.copilot/settings.json",
        *(f".github/copilot/{name}" for name in _PROJECT_SETTINGS),
    ),
    advises_before=True,
    can_ask=True,
    starts_after_compaction=False,
    is_sandboxed=_is_sandboxed,
    approvals=_approvals,
    session_folder=_session_folder,
    transcripts="terra_mem.hosts.transcripts.copilot",
)
