import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from recorded import HOSTS, before, cursor, is_denial, recorded
from support import DATA, Checkout, denied, told
from transcript_writers import REFUSED, Claude

from terra_mem.curation.history.sessions import read_events
from terra_mem.hooks.responder import MAX_REPLY_BYTES, HookResponder
from terra_mem.store.log import read_faults

BLOCKED = "rm -rf src"
NOT_FOUND = "/bin/bash: line 1: frobnicate: command not found"
RECORDED = sorted(f"{path.parent.name}/{path.stem}" for path in DATA.glob("hosts/*/*.json"))


@pytest.fixture
def answer(project):
    yield HookResponder().answer
    assert read_faults(project.memory().project.local) == []


def fail(answer, project, session="earlier"):
    fields = {"tool_input": {"command": "frobnicate --all"}, "error": f"Exit code 127\n{NOT_FOUND}"}
    payload = recorded("claude", "PostToolUseFailure", project.root, session_id=session, **fields)
    return answer("claude", payload)


def files_below(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_every_recorded_payload_is_answered_without_allowing_or_dirtying_git(answer, project):
    project.commit()
    for name in RECORDED:
        host, event = name.split("/")
        reply = answer(host, recorded(host, event, project.root))
        assert set(reply) <= {"hookSpecificOutput", "systemMessage", "additionalContext"}
        assert "permissionDecision" not in reply.get("hookSpecificOutput", {})
    assert project.git("status", "--porcelain") == ""


def test_outside_a_project_nothing_is_said_or_written(repo, home):
    files, handler = files_below(home), HookResponder()
    for name in RECORDED:
        host, event = name.split("/")
        assert handler.answer(host, recorded(host, event, repo.root)) == {}
    assert handler.answer("claude", before("claude", repo.root, BLOCKED)) == {}
    assert handler.answer("nobody", []) == {}
    assert files_below(home) == files


def test_a_hook_in_a_subfolder_of_a_worktree_leaves_both_checkouts_clean(answer, project):
    project.commit()
    project.git("worktree", "add", "-q", "../side")
    side = Checkout(project.root.parent / "side")
    side.write(".memory/kg/bun.md", "synonyms:: yarn\n")
    side.commit()
    inside = Checkout(side.root / "src")
    fail(answer, inside)
    answer("claude", recorded("claude", "UserPromptSubmit", inside.root))
    assert len(project.json("learn", "list")) == 2
    assert [c.git("status", "--porcelain") for c in (project, side)] == ["", ""]
    replies = [answer("claude", before("claude", c.root, "yarn add a")) for c in (project, inside)]
    assert list(map(denied, replies)) == [False, True]


def test_an_agent_that_left_its_project_is_still_guarded(answer, project, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project.root))
    assert denied(answer("claude", before("claude", home, "rm -rf ~")))


def test_our_own_agent_runs_are_guarded_and_leave_no_trace(project, home, monkeypatch):
    project.ok("learn", "correct", "--avoid", "npm", "--prefer", "bun")
    monkeypatch.setenv("TERRA_MEM_QUIET", "1")
    files, answer = files_below(home), HookResponder().answer
    for name in ("SessionStart", "UserPromptSubmit", "PostToolUseFailure.not-found"):
        assert answer("claude", recorded("claude", name, project.root)) == {}
    assert denied(answer("claude", before("claude", project.root, BLOCKED)))
    assert files_below(home) == files


@pytest.mark.parametrize("host", HOSTS)
def test_a_pause_ends_at_the_second_try_and_a_block_does_not(answer, project, host):
    answer("claude", recorded("claude", "UserPromptSubmit", project.root))
    commands = ["npm install", "npm install", BLOCKED, BLOCKED, "ls"]
    replies = [answer(host, before(host, project.root, command)) for command in commands]
    assert list(map(is_denial, replies)) == [True, False, True, True, False]
    assert "pnpm" in json.dumps(replies[0])
    assert replies[-1] == {}


def test_a_failure_and_then_a_success_make_one_linked_pair(answer, project):
    fail(answer, project)
    for command in ("pip install frobnicate", "frobnicate --all"):
        fields = {"session_id": "earlier", "tool_input": {"command": command}}
        answer("claude", recorded("claude", "PostToolUse", project.root, **fields))
    (card,) = project.json("learn", "list")
    assert card["type"] == "error_resolution"
    assert "pip install frobnicate" in card["body"]


@pytest.mark.parametrize("host", ["gemini", "cursor"])
def test_advice_that_a_host_would_drop_comes_with_the_result(answer, project, host):
    fail(answer, project)
    call = {"tool_input": {"command": "frobnicate --all"}}
    after = recorded("gemini", "AfterTool", project.root, **call)
    if host == "cursor":
        after = cursor("postToolUse", project.root, tool_name="Shell", **call)
    assert answer(host, before(host, project.root, "frobnicate --all")) == {}
    assert "[terra-mem memory " in json.dumps(HookResponder().answer(host, after))
    assert answer(host, after) == {}


@pytest.mark.parametrize("host", HOSTS)
def test_only_a_host_that_can_ask_is_sent_a_question(answer, project, home, host):
    config = home / ".local/share/terra-mem/config.toml"
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text('[guard]\nblocks = "ask"\n')
    reply = answer(host, before(host, project.root, BLOCKED))
    assert ('"ask"' in json.dumps(reply), is_denial(reply)) == (host == "claude", host != "claude")


@pytest.mark.parametrize("name", ["SessionStart", "SessionStart.compact", "SubagentStart"])
def test_each_fresh_context_is_briefed(answer, project, name):
    project.ok("learn", "correct", "--avoid", "npm", "--prefer", "bun")
    payload = recorded("claude", name, project.root)
    if name != "SessionStart":
        answer("claude", payload | {"hook_event_name": "SessionStart", "source": "startup"})
    assert "bun" in told(answer("claude", payload))


def test_the_reason_for_a_refused_call_is_learned_once(answer, project, home):
    said = "The user doesn't want to proceed. To tell you how to proceed, the user said:\n"
    blocks = [
        {"tool_use_id": "t1", "is_error": True, "content": said + "use uv instead of pip"},
        {"tool_use_id": "t2", "is_error": False, "content": said + "use hg instead of git"},
    ]
    path = home / "transcript.jsonl"
    path.write_text("".join(json.dumps({"message": {"content": [b]}}) + "\n" for b in blocks))
    stop = recorded("claude", "Stop", project.root, transcript_path=str(path))
    assert list(answer("claude", stop)) == ["systemMessage"]
    assert answer("claude", stop) == {}
    assert denied(answer("claude", before("claude", project.root, "pip install x")))
    assert len(project.json("learn", "list")) == 1


def test_a_reason_that_names_only_the_better_tool_pauses_the_refused_one(answer, project, home):
    reason = f"{REFUSED} To tell you how to proceed, the user said:\nuse pnpm"
    path = Claude().calls("npm i", reason, error=True).runs("yarn -v").save(home / "a.jsonl")
    answer("claude", recorded("claude", "Stop", project.root, transcript_path=str(path)))
    assert [card["title"] for card in project.json("learn", "list")] == ["Use pnpm instead of npm"]
    assert denied(answer("claude", before("claude", project.root, "npm ci")))


def test_cursor_running_the_hooks_of_claude_code_is_heard_once(answer, project):
    call = {"tool_name": "Shell", "tool_input": {"command": BLOCKED}, "tool_use_id": "t1"}
    assert answer("claude", cursor("preToolUse", project.root, **call))["permission"] == "deny"
    assert answer("cursor", before("cursor", project.root, BLOCKED)) == {}


def test_a_resident_call_of_claude_code_has_its_objects_as_text(project):
    fields = recorded("claude", "PostToolUseFailure", project.root, is_interrupt="false")
    fields |= {"host": "claude", "agent_id": "", "tool_input": json.dumps(fields["tool_input"])}
    HookResponder().resident(fields)
    (event,) = read_events(project.memory().project, fields["session_id"])
    assert (event.text[:5], event.exit_code) == ("sh -c", 3)


def test_a_long_reply_fits_the_cap_and_keeps_the_way_on(answer, project):
    for number in range(90):
        project.write(f".memory/kg/{'é' * 60}{number}.md", f"synonyms:: old{number}\n")
    command = "; ".join(f"old{number} x" for number in range(90))
    text = told(answer("claude", before("claude", project.root, command)))
    assert len(text.encode()) <= MAX_REPLY_BYTES
    assert text.endswith("it will run.")


@pytest.mark.parametrize("harm", ["newer format", "no local folder"])
def test_the_guard_answers_when_the_memory_cannot(project, harm):
    if harm == "newer format":
        project.write(".memory/config.toml", "format = 99\n")
    else:
        shutil.rmtree(project.root / ".git/terra-mem")
        project.write(".git/terra-mem", "")
    assert denied(HookResponder().answer("claude", before("claude", project.root, BLOCKED)))
    assert HookResponder().answer("claude", before("claude", project.root, "ls")) == {}


def test_without_the_memory_a_person_can_still_allow_a_command(project):
    rule = project.json("guard", BLOCKED)["findings"][0]["rule"]
    project.ok("allow", rule)
    project.write(".memory/config.toml", "format = 99\n")
    payload = before("claude", project.root, BLOCKED)
    assert [denied(HookResponder().answer("claude", payload)) for _ in range(2)] == [False, True]


@given(
    name=st.sampled_from(RECORDED),
    odd=st.sampled_from([None, 7, True, "", "{", "\ud800", [], [1], {}, {"command": 3}]),
    data=st.data(),
)
def test_a_field_of_an_unexpected_type_is_no_fault(answer, project, name, odd, data):
    host, event = name.split("/")
    payload = recorded(host, event, project.root)
    field = data.draw(st.sampled_from(sorted(payload.keys() - {"cwd"})))
    assert not is_denial(answer(host, payload | {field: odd}))
