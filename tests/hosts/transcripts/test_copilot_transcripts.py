import json

import pytest
from recorded import recorded
from support import DATA

from terra_mem.hosts import load_host

SESSION = "8f4db455-e4ab-4947-985c-afa9bc3a3b90"
RECORDED = (DATA / "transcripts/copilot.jsonl").read_text()
REASON = "Always run make lint."
SENT_BACK = {"hookType": "agentStop", "output": {"decision": "block", "reason": REASON}}


def save(home, root, *more, session=SESSION):
    path = home / ".copilot/session-state" / session / "events.jsonl"
    path.parent.mkdir(parents=True)
    lines = [json.dumps({"type": t, "data": data}, separators=(",", ":")) for t, data in more]
    text = RECORDED.replace("/home/dev/project", str(root)).replace(SESSION, session)
    path.write_text(text + "".join(f"{line}\n" for line in lines))
    return path


def shown(project):
    events = project.json("session", "show", SESSION)["events"]
    return [(event["kind"], event["text"], event.get("exit_code")) for event in events]


def test_the_sessions_of_this_project_are_found_and_read(project, home):
    save(home, project.root)
    save(home, home / "work/other", session="another")
    result = project.json("session", "import")
    assert (result["session_ids"], result["broken_lines"], result["unknown_records"]) == (
        [SESSION],
        0,
        0,
    )
    assert shown(project) == [
        ("prompt", "No, use pnpm instead of npm.", None),
        ("finished", "echo oops; exit 3", 3),
        ("tool_failed", "view", None),
        ("edited", "a.txt", None),
        ("finished", "sleep 1", 0),
        ("finished", "sleep 0.2; echo boom; exit 4", 4),
        ("finished", "echo helping", 0),
    ]
    assert "A remark of a hook" not in project.ok("session", "show", SESSION, "--json")


def test_only_what_a_person_said_is_learned_from(project, home):
    call = {"toolCallId": "c", "toolName": "bash", "arguments": {"command": "yarn add left-pad"}}
    refused = {"kind": "denied-interactively-by-user", "feedback": "No, we do not use yarn."}
    save(
        home,
        project.root,
        ("hook.end", SENT_BACK),
        ("user.message", {"content": REASON}),
        ("user.message", {"content": "Never guess.", "source": "skill-review"}),
        ("user.message", {"content": "Always go on.", "isAutopilotContinuation": True}),
        ("tool.execution_start", call),
        ("permission.completed", {"toolCallId": "c", "result": refused}),
        ("tool.execution_complete", {"toolCallId": "c", "error": {"code": "rejected"}}),
    )
    project.ok("session", "import")
    assert shown(project)[7:] == [("refusal", "No, we do not use yarn.", None)]


@pytest.mark.parametrize(("prompt", "kinds"), [(REASON, []), ("Go on.", ["prompt"])])
def test_a_hook_does_not_take_another_hooks_reason_for_a_prompt(project, home, prompt, kinds):
    save(home, project.root, ("hook.end", SENT_BACK))
    payload = recorded("copilot", "userPromptSubmitted", sessionId=SESSION, prompt=prompt)
    assert [event.kind for event in load_host("copilot").events(payload)] == kinds


def test_the_end_of_a_turn_has_the_closing_words_and_what_ended_in_the_background(project, home):
    payload = recorded("copilot", "agentStop", transcriptPath=str(save(home, project.root)))
    ended, stopping = load_host("copilot").events(payload)
    assert (ended.call_id, ended.exit_code, ended.output) == ("shell 1", 4, "boom")
    assert stopping.text == "Done."
