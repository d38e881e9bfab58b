"""Edits, failures of tools other than the shell, and the ends of background commands."""

import json

import pytest
from recorded import cursor, recorded

from terra_mem.curation.history.sessions import all_sessions, read_events
from terra_mem.engine import handlers
from terra_mem.hooks.responder import HookResponder
from terra_mem.hosts import load_host
from terra_mem.hosts.payloads import as_tool_failure
from terra_mem.store.events import Event, Reply

NOT_FOUND = "<tool_use_error>String to replace not found in file.\nString: walrus</tool_use_error>"


def send(project, host, name, /, **changed):
    payload = recorded(host, name, project.root, session_id="s", **changed)
    return HookResponder().answer(host, payload)


def acts(project):
    events = read_events(project.memory().project, "s")
    return [(e.kind, e.text, e.output) for e in events if e.kind in ("edited", "tool_failed")]


def stored(project):
    files = (project.root / ".git/terra-mem").rglob("*")
    return b"".join(path.read_bytes() for path in files if path.is_file())


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return str(path)


def claude_call(project, call, tool, arguments, result, *, failed=False, **fields):
    common = {"sessionId": "s", "cwd": str(project.root), "version": "2.1.358"}
    use = {"type": "tool_use", "id": call, "name": tool, "input": arguments}
    answer = {"type": "tool_result", "tool_use_id": call, "content": result, "is_error": failed}
    return [
        {"type": "assistant", "message": {"content": [use]}, **common},
        {"type": "user", "message": {"content": [answer]}, **common, **fields},
    ]


@pytest.mark.parametrize(
    ("host", "name", "paths"),
    [
        ("claude", "PostToolUse.edit", "old.txt"),
        ("claude", "PostToolUse.write", "new.txt"),
        ("claude", "PostToolUse.notebook-edit", "n.ipynb"),
        ("codex", "PostToolUse.patch-several", "a.txt\nmoved.txt\nnew.txt\nunread.txt"),
        ("codex", "PostToolUse.patch-from-shell", "shell.txt"),
        ("gemini", "AfterTool.write", "new.txt"),
        ("gemini", "AfterTool.replace", "old.txt"),
    ],
)
def test_an_edit_leaves_only_its_paths(project, host, name, paths):
    assert send(project, host, name) == {}
    assert acts(project) == [("edited", paths, "")]
    assert b"hello" not in stored(project)


def test_a_subagents_edit_outside_the_project_keeps_its_whole_path(project):
    send(project, "claude", "PostToolUse.edit", agent_id="a", tool_input={"file_path": "/srv/x"})
    assert acts(project) == [("edited", "/srv/x", "")]


def test_a_read_that_works_is_no_failure():
    for host, name in (("claude", "PostToolUse.read"), ("gemini", "AfterTool.read")):
        assert [event.kind for event in load_host(host).events(recorded(host, name))] == ["read"]


def test_cursor_tells_of_edits_and_failures_but_not_denials(project):
    failure = {"tool_name": "MCP:query", "error_message": "no such table"}
    for name, fields in [
        ("afterFileEdit", {"file_path": f"{project.root}/a.py", "edits": [{"old_string": "x"}]}),
        ("postToolUseFailure", failure),
        ("postToolUseFailure", failure | {"failure_type": "permission_denied"}),
        ("postToolUseFailure", failure | {"tool_name": "MCP:mem_save"}),
    ]:
        HookResponder().answer("cursor", cursor(name, project.root, conversation_id="s", **fields))
    assert acts(project) == [("edited", "a.py", ""), ("tool_failed", "MCP:query", "no such table")]


@pytest.mark.parametrize(
    ("tool", "error", "kept"),
    [
        (
            "Edit",
            "Found 2 matches of the string.\nString: walrus",
            "Found 2 matches of the string.",
        ),
        ("Edit", "Not in file. String: walrus", "Not in file. String"),
        ("apply_patch", "Failed to find context 'walrus' in a", "Failed to find context"),
        ("apply_patch", "bad hunk at line 3, 'walrus' is no header", "bad hunk at line 3,"),
        ("apply_patch", "Failed to find lines in /a:\nwalrus", "Failed to find lines in /a"),
        ("replace", "No place for 'old_string' in '/a'", "No place for 'old_string' in"),
        ("mcp__fs__edit_file", "Error:\nthe walrus line", "Error:"),
        ("mcp__fs__edit_file", "text not found: walrus", "text not found"),
        ("mcp__web__open", "### Error\nNo page 'a' is open\nwalrus", "No page 'a' is open"),
        ("mcp__py__run", "Traceback (most recent):\n  walrus()\nKeyError: 1", "KeyError: 1"),
        ("Read", "no " + "w" * 500, "no"),
    ],
)
def test_an_error_is_cut_to_what_names_it(tool, error, kept):
    (event,) = as_tool_failure(Event("finished", "s", "claude", "", 0), tool, error)
    assert event.output == kept


def test_geminis_server_error_is_the_servers_answer_without_the_arguments(project):
    response = {"content": [{"type": "text", "text": "no such table"}], "isError": True}
    message = (
        """MCP tool 'query' reported tool error for function call: {"args":{"q":"walrus"}}"""
        f" with response: {json.dumps([{'functionResponse': {'response': response}}])}"
    )
    failure = {"tool_name": "mcp_db_query", "tool_response": {"error": {"message": message}}}
    send(project, "gemini", "AfterTool.replace-failed", **failure)
    assert acts(project) == [("tool_failed", "mcp_db_query", "no such table")]


@pytest.mark.parametrize("live", [True, False])
def test_claudes_failures_count_once_and_denials_never(project, home, live):
    records = []
    for number, (tool, result) in enumerate(
        [
            ("Edit", NOT_FOUND),
            ("Skill", "<tool_use_error>Unknown skill: nope</tool_use_error>"),
            ("Edit", "PreToolUse:Edit hook error: no"),
            ("Edit", "The user doesn't want to proceed with this tool use."),
            (
                "Read",
                "<tool_use_error>File is denied by your permission settings.</tool_use_error>",
            ),
            ("Read", "<tool_use_error>Sibling tool call errored</tool_use_error>"),
            ("mcp__terra-mem__mem_get", "<tool_use_error>no such card</tool_use_error>"),
        ]
    ):
        records += claude_call(project, f"c{number}", tool, {}, result, failed=True)
    records += claude_call(project, "toolu_0003", "Edit", {"file_path": "old.txt"}, "Updated.")
    path = write_lines(home / "s.jsonl", records)
    expected = [
        ("edited", "old.txt", ""),
        ("tool_failed", "Edit", "String to replace not found in file."),
        ("tool_failed", "Skill", "Unknown skill: nope"),
    ]
    for name in ("PostToolUse.edit", "Stop", "UserPromptSubmit") if live else ():
        send(project, "claude", name, transcript_path=path)
        assert sorted(acts(project)) == expected
    counts = project.json("session", "import", path)
    assert (counts["commands"], counts["failures"]) == (0, 0)
    assert sorted(acts(project)) == expected
    assert b"walrus" not in stored(project)
    assert "Skill: Unknown skill" in project.ok("session", "show", "s")


def test_advice_at_the_end_of_a_turn_forces_no_turn_and_comes_with_the_next_prompt(
    project, home, monkeypatch
):
    def decide(findings, event, session, said):
        return Reply(to_model="Read it first." * (event.kind == "tool_failed"))

    monkeypatch.setattr(handlers.policy, "decide", decide)
    path = write_lines(
        home / "s.jsonl", claude_call(project, "c", "Edit", {}, NOT_FOUND, failed=True)
    )
    names = ("Stop", "UserPromptSubmit", "UserPromptSubmit")
    replies = [send(project, "claude", name, transcript_path=path) for name in names]
    assert ["Read it first." in str(reply) for reply in replies] == [False, True, False]


def test_a_background_command_counts_once_with_its_end(project, home):
    log = home / "tasks/bwj85t9ti.output"
    write_lines(log, ["boom"])
    notice = recorded("claude", "UserPromptSubmit.task-notification")["prompt"]
    old = notice.partition("<output-file>")[2].partition("<")[0]
    send(project, "claude", "PostToolUse.background")
    assert all_sessions(project.memory())[0].unfinished == 1
    for _ in range(2):
        send(project, "claude", "UserPromptSubmit", prompt=notice.replace(old, str(log)))
    (event,) = read_events(project.memory().project, "s")
    assert (event.text, event.exit_code) == ("sh -c 'sleep 0.3; exit 3'", 3)
    assert "boom" in event.output
    (session,) = all_sessions(project.memory())
    assert (session.commands, session.failures, session.unfinished) == (1, 1, 0)


def test_an_import_finds_a_background_commands_end_in_the_output_tool(project, home):
    started = {"toolUseResult": {"backgroundTaskId": "b1"}}
    result = "<status>failed</status>\n<exit_code>2</exit_code>\n<output>\nboom\n</output>"
    records = claude_call(project, "c1", "Bash", {"command": "make"}, "Command running", **started)
    for call in ("c2", "c3"):
        records += claude_call(project, call, "TaskOutput", {"task_id": "b1"}, result)
    assert (
        project.json("session", "import", write_lines(home / "s.jsonl", records))["failures"] == 1
    )
    (event,) = read_events(project.memory().project, "s")
    assert (event.text, event.exit_code, event.output) == ("make", 2, "boom")


@pytest.mark.parametrize("live", [True, False])
def test_codex_shows_failures_only_in_its_transcript(project, home, live):
    rejected = "apply_patch verification failed: Failed to find expected lines in a.txt:\nwalrus"
    patch = "*** Begin Patch\n*** Update File: a.txt\n@@\n-walrus\n*** End Patch"
    served = {"type": "McpToolCall", "server": "db", "tool": "query", "status": "failed"}
    items = [
        served | {"id": "m1", "result": {"content": [{"text": "no such table"}], "isError": True}},
        served | {"id": "m2", "error": {"message": "user cancelled MCP tool call"}},
        served | {"id": "m3", "server": "terra-mem", "tool": "mem_get"},
    ]
    entries = [
        {"type": "custom_tool_call", "name": "apply_patch", "call_id": "p", "input": patch},
        {"type": "custom_tool_call_output", "call_id": "p", "output": rejected},
        {"type": "function_call_output", "call_id": "cat", "output": f"Output:\n{rejected}"},
    ]
    records = [{"type": "session_meta", "payload": {"id": "s", "cwd": str(project.root)}}]
    records += [{"type": "response_item", "payload": entry} for entry in entries]
    records += [
        {"type": "event_msg", "payload": {"type": "item_completed", "item": item}} for item in items
    ]
    path = write_lines(home / "rollout.jsonl", records)
    for _ in range(2):
        if live:
            send(project, "codex", "Stop", transcript_path=path)
        else:
            project.ok("session", "import", path)
    assert sorted(act[1] for act in acts(project)) == ["apply_patch", "mcp__db__query"]
    assert b"walrus" not in stored(project)


@pytest.mark.parametrize("host", ["gemini", "cursor"])
def test_a_denial_keeps_the_notice_for_the_user(host):
    assert "notice" in json.dumps(load_host(host).render({}, Reply("block", "No.", "notice")))
