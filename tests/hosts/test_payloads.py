import json

import pytest
from recorded import cursor, recorded
from support import DATA

from terra_mem.hosts import load_host
from terra_mem.hosts.payloads import MAX_OUTPUT_CHARS
from terra_mem.store.events import Reply

ROLLOUT = str(DATA / "hosts/codex/transcript.jsonl")
TYPED = "Run the checks. No, use pnpm instead of npm."


def only_event(host, payload):
    (event,) = load_host(host).events(payload)
    return event


def end_of(event):
    assert event.kind == "finished"
    return event.exit_code, event.status, event.output.strip()


@pytest.mark.parametrize(
    ("host", "name", "end"),
    [
        ("claude", "PostToolUse", (0, "", "hello")),
        ("claude", "PostToolUseFailure", (3, "", "partial\nboom")),
        ("claude", "PostToolUse.background", (None, "background", "")),
        ("claude", "PostToolUse.timed-out", (None, "timeout", "")),
        ("claude", "PostToolUse.grep-no-match", (None, "", "")),
        ("gemini", "AfterTool", (0, "", "hello")),
        ("gemini", "AfterTool.failed", (3, "", "partial\nboom")),
        ("gemini", "AfterTool.failed-no-output", (1, "", "")),
        ("gemini", "AfterTool.background", (None, "background", "")),
        ("codex", "PostToolUse.failed", (None, "", "partial\nboom")),  # its transcript is gone
    ],
)
def test_how_a_recorded_command_ended(host, name, end):
    assert end_of(only_event(host, recorded(host, name))) == end


@pytest.mark.parametrize(("name", "code"), [("PostToolUse", 0), ("PostToolUse.failed", 3)])
def test_codex_has_its_exit_code_in_the_transcript(name, code):
    assert only_event("codex", recorded("codex", name, transcript_path=ROLLOUT)).exit_code == code


def test_codex_exit_code_is_found_behind_a_long_output_with_its_directory(home):
    item = {"id": "call_0002", "cwd": "file:///srv/a%20b", "out": "x" * 300_000, "exit_code": 7}
    echo = {"payload": {"call_id": "call_0002", "output": '"exit_code":0'}}
    path = home / "rollout.jsonl"
    path.write_text(f'{json.dumps({"payload": {"item": item}})}\n{json.dumps(echo)}\n{{"call_0002"')
    event = only_event("codex", recorded("codex", "PostToolUse.failed", transcript_path=str(path)))
    assert (event.exit_code, event.cwd) == (7, "/srv/a b")


def test_gemini_output_cannot_pose_as_an_exit_code():
    text = "Output: Exit Code: 9\nExit Code: 8\ndone\nProcess Group PGID: 5"
    response = {"llmContent": f"<untrusted_context>\n{text}\n</untrusted_context>"}
    event = only_event("gemini", recorded("gemini", "AfterTool", tool_response=response))
    assert event.exit_code == 0


def test_an_interrupted_command_has_no_exit_code():
    payload = recorded("claude", "PostToolUseFailure", error="Exit code 130", is_interrupt=True)
    assert end_of(only_event("claude", payload)) == (None, "interrupted", "")


@pytest.mark.parametrize(
    ("host", "name", "expected"),
    [
        ("claude", "SessionStart.compact", {"kind": "started", "source": "compact", "agent": ""}),
        ("claude", "SubagentStart", {"source": "subagent", "agent": "af642645bc36474d4"}),
        ("claude", "PostCompact", {"kind": "compacted", "text": "Done."}),
        ("claude", "SessionEnd", {"kind": "ended"}),
        ("codex", "UserPromptSubmit", {"kind": "prompt", "text": TYPED, "agent": ""}),
        ("codex", "PostCompact", {"kind": "compacted"}),
        ("gemini", "BeforeAgent.with-hook-context", {"kind": "prompt", "text": TYPED}),
        ("gemini", "BeforeTool.dir-path", {"text": "pwd", "cwd": "/home/dev/project/sub"}),
    ],
)
def test_recorded_events(host, name, expected):
    event = only_event(host, recorded(host, name))._asdict()
    assert {key: event[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("host", "name"),
    [
        ("claude", "SubagentStop.compaction"),
        ("claude", "PermissionRequest"),
        ("claude", "PostToolBatch"),
        ("gemini", "PreCompress"),
    ],
)
def test_what_we_have_no_use_for_is_no_event(host, name):
    assert load_host(host).events(recorded(host, name)) == []


@pytest.mark.parametrize("name", ["UserPromptSubmit", "UserPromptSubmit.subagent"])
def test_a_resident_codex_hook_tells_a_subagent_by_its_transcript(name):
    payload = recorded("codex", name, resident=True)
    agent = payload.pop("agent_id", "")
    assert only_event("codex", payload).agent == agent


@pytest.mark.parametrize(
    ("event", "fields", "end"),
    [
        ("postToolUse", {"tool_output": '{"exitCode": 2, "stdout": "no"}'}, (2, "", "no")),
        ("postToolUse", {"tool_output": "plain"}, (None, "", "plain")),
        ("postToolUseFailure", {"error_message": "no", "failure_type": "error"}, (1, "", "no")),
        ("postToolUseFailure", {"failure_type": "timeout"}, (None, "timeout", "")),
    ],
)
def test_how_a_cursor_command_ended(event, fields, end):
    payload = cursor(event, "/srv", tool_name="Shell", tool_input={"command": "make"}, **fields)
    found = only_event("cursor", payload)
    assert (end_of(found), found.session, found.cwd) == (end, "c1", "/srv")


def test_a_huge_output_keeps_both_ends_and_is_redacted_before_the_cut():
    log = "a line\n" * 100_000
    stdout = f"first\n{log}<private>\n{'hidden ' * 50_000}</private>last"
    payload = recorded("claude", "PostToolUse", tool_response={"stdout": stdout})
    output = only_event("claude", payload).output
    assert len(output) <= MAX_OUTPUT_CHARS
    assert (output[:6], output[-11:], "hidden" in output) == ("first\n", "a line\nlast", False)


def test_each_host_is_denied_in_its_own_form():
    specific = {"permissionDecision": "deny", "permissionDecisionReason": "no"}
    claude = {"hookSpecificOutput": {"hookEventName": "PreToolUse", **specific}}
    assert {
        host: load_host(host).render({"hook_event_name": "PreToolUse"}, Reply("pause", "no"))
        for host in ("claude", "codex", "gemini", "cursor")
    } == {
        "claude": claude,
        "codex": claude,
        "gemini": {"decision": "deny", "reason": "no"},
        "cursor": {"permission": "deny", "user_message": "no", "agent_message": "no"},
    }
