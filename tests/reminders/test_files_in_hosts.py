import json

import pytest
from recorded import PERSONAL_HOOKS, cursor, recorded

from terra_mem.hooks.responder import HookResponder


@pytest.fixture
def card(project):
    project.write("old.txt", "one\n")
    title = "It is read by the tax office"
    return project.json("learn", "add", title, "--type", "reference_doc", "--path", "old.txt")["id"]


def read_by(host, root):
    if host == "cursor":
        return cursor("postToolUse", root, tool_name="Read", tool_input={"file_path": "old.txt"})
    if host == "codex":
        return recorded(host, "PostToolUse", root, tool_input={"command": "sed -n 1,9p old.txt"})
    return recorded(host, {"claude": "PostToolUse.read", "gemini": "AfterTool.read"}[host], root)


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "cursor"])
def test_a_read_brings_the_card_once(project, card, host):
    payload = json.dumps(read_by(host, project.root))
    replies = [project.spawn("hook", host, stdin=payload).stdout for _ in range(2)]
    assert [f"[terra-mem memory {card}] About old.txt" in reply for reply in replies] == [1, 0]


def test_an_edit_brings_the_card_before_it_and_not_again(project, card):
    replies = [
        project.spawn("hook", "claude", stdin=json.dumps(recorded("claude", name, project.root)))
        for name in ("PreToolUse.edit", "PostToolUse.edit")
    ]
    assert [card in reply.stdout for reply in replies] == [True, False]
    assert "permissionDecision" not in replies[0].stdout


def test_after_an_edit_that_cursor_only_observes_it_comes_with_the_next_reply(project, card):
    responder = HookResponder()
    edit = cursor("afterFileEdit", project.root, file_path=str(project.root / "old.txt"))
    assert responder.answer("cursor", edit) == {}
    run = cursor("postToolUse", project.root, tool_name="Shell", tool_input={"command": "ls"})
    assert card in responder.answer("cursor", run)["additional_context"]


def test_an_install_without_the_hook_is_named_and_still_passes(project):
    project.ok("install", "claude")
    path = project.root / PERSONAL_HOOKS["claude"]
    settings = json.loads(path.read_text())
    groups = settings["hooks"]["PostToolUse"]
    groups.remove(next(group for group in groups if group["matcher"] == "Read"))
    path.write_text(json.dumps(settings))
    report = project.ok("doctor")
    assert "no hook on PostToolUse for reading files" in report
    assert "terra-mem install claude" in report
    added = project.run("learn", "add", "Mind", "--type", "preference", "--path", "src/")
    assert "for reading files" in added.stderr
    project.ok("install", "claude")
    assert "for reading files" not in project.ok("doctor")
