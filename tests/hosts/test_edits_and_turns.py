"""The hooks before a file tool and at the end of a turn, on every host."""

import json

import pytest
from recorded import HOSTS, PERSONAL_HOOKS, cursor, is_denial, recorded

from terra_mem.curation.history.sessions import read_events
from terra_mem.guard.allow_once import grant_allow_once
from terra_mem.hooks.responder import HookResponder
from terra_mem.hosts import load_host
from terra_mem.hosts.health import all_capabilities

OLD = "one\ntwo\n  three\ntwo\n"


def numbered(change):
    return list(zip(*change.added, strict=True))


def changes(host, payload):
    (event,) = (event for event in load_host(host).events(payload) if event.kind == "editing")
    return event.changes


def summary(change):
    state = "removed" if change.removed else "new" if change.is_new else "changed"
    return change.path.rpartition("/")[2], state, numbered(change)


def patch(body):
    return f"*** Begin Patch\n{body}\n*** End Patch\n"


def before_write(host, root, name, line):
    arguments = {"file_path": str(root / name), "content": f"{line}\n"}
    if host == "cursor":
        return cursor("preToolUse", root, tool_name="Write", tool_input=arguments)
    if host == "codex":
        arguments = {"command": patch(f"*** Add File: {name}\n+{line}")}
    name = {"claude": "PreToolUse.write", "codex": "PreToolUse.patch-update"}.get(host)
    return recorded(host, name or "BeforeTool.write", root, tool_input=arguments)


def turn_end(host, root, status="completed"):
    if host == "cursor":
        return cursor("stop", root, status=status, loop_count=0)
    return recorded(host, "AfterAgent" if host == "gemini" else "Stop", root)


def prompt(host, root, text):
    if host == "cursor":
        return cursor("beforeSubmitPrompt", root, prompt=text)
    name = "BeforeAgent" if host == "gemini" else "UserPromptSubmit"
    return recorded(host, name, root, prompt=text)


def send(host, payload):
    return HookResponder().answer(host, payload | {"session_id": "s", "conversation_id": "s"})


def add_rule(project, rule, title="Mind the walrus"):
    header = f"type: preference\ntitle: {title}\nrules: {rule}"
    project.write(".memory/learnings/rule.md", f"---\n{header}\n---\n")
    project.commit()


@pytest.mark.parametrize(
    ("host", "name", "expected"),
    [
        ("claude", "PreToolUse.write", [("new.txt", "new", [(1, "hello")])]),
        ("claude", "PreToolUse.edit", [("old.txt", "changed", [(2, "2")])]),
        ("gemini", "BeforeTool.write", [("new.txt", "new", [(1, "hello")])]),
        ("gemini", "BeforeTool.replace", [("old.txt", "changed", [(2, "2")])]),
        ("codex", "PreToolUse.patch-update", [("old.txt", "changed", [(2, "2")])]),
        ("codex", "PreToolUse.patch-from-shell", [("shell.txt", "new", [(1, "s")])]),
    ],
)
@pytest.mark.parametrize("saved", [OLD, "\ufeff" + OLD.replace("\n", "\r\n"), OLD.rstrip()])
def test_a_recorded_edit_gives_the_lines_that_it_adds(tmp_path, host, name, expected, saved):
    (tmp_path / "old.txt").write_bytes(saved.encode())
    assert list(map(summary, changes(host, recorded(host, name, tmp_path)))) == expected


def test_one_patch_may_add_move_and_delete(tmp_path):
    (tmp_path / "new.txt").write_text("kept\nhello\n")
    found = changes("codex", recorded("codex", "PreToolUse.patch-several", tmp_path))
    assert list(map(summary, found)) == [
        ("a.txt", "new", [(1, "a")]),
        ("new.txt", "removed", []),
        ("moved.txt", "new", [(2, "bye")]),
        ("unread.txt", "removed", []),
    ]


@pytest.mark.parametrize(
    ("arguments", "added"),
    [
        ({"content": OLD}, []),
        ({"content": "two\ntwo\none\nfour\n"}, [(4, "four")]),
        ({"content": f"{OLD}two\n"}, [(5, "two")]),
        ({"old_string": "one\ntwo", "new_string": "one\nhalf\ntwo"}, [(2, "half")]),
        ({"old_string": "hre", "new_string": "re"}, [(3, "  tree")]),
        ({"old_string": "two", "new_string": "2", "replace_all": True}, [(2, "2"), (4, "2")]),
        ({"old_string": "two\nthree", "new_string": "two\nthree\nmore"}, [(4, "more")]),
        ({"old_string": "gone\nabsent", "new_string": "gone\nnew"}, [(5, "new")]),
        (
            {
                "edits": [
                    {"old_string": "one", "new_string": "a"},
                    {"old_string": "a", "new_string": "b"},
                ]
            },
            [(1, "b")],
        ),
    ],
)
def test_only_what_a_file_gains_is_added(tmp_path, arguments, added):
    (tmp_path / "f").write_text(OLD)
    arguments = {"file_path": "f", **arguments}
    for sent in (arguments, json.dumps(arguments)):  # a resident hook gets text
        payload = recorded("claude", "PreToolUse.edit", tmp_path, tool_input=sent)
        assert numbered(changes("claude", payload)[0]) == added


@pytest.mark.parametrize(
    ("hunks", "after"),
    [
        ("@@ three\n-two\n+2", "one\ntwo\n  three\n2\n"),
        ("@@\n two\n three\n+3\n@@\n-two\n*** End of File", "one\ntwo\n  three\n3\n"),
        ("@@\n+last\n@@\n-one", "two\n  three\ntwo\nlast\n"),
    ],
)
def test_a_patch_is_applied_where_codex_would(tmp_path, hunks, after):
    (tmp_path / "f").write_text(OLD)
    arguments = {"command": patch(f"*** Update File: f\n{hunks}")}
    payload = recorded("codex", "PreToolUse.patch-update", tmp_path, tool_input=arguments)
    assert changes("codex", payload)[0].after == after


def test_a_notebook_gains_only_the_new_lines_of_its_cell(tmp_path):
    (tmp_path / "n.ipynb").write_text(json.dumps({"cells": [{"id": "c1", "source": ["a\n", "b"]}]}))
    payload = recorded("claude", "PreToolUse.notebook-edit", tmp_path)
    payload["tool_input"]["new_source"] = 'a\nprint("b")'
    assert [line for _, line in numbered(changes("claude", payload)[0])] == ['print("b")']


def test_a_huge_write_is_judged_and_none_of_it_is_kept(project):
    add_rule(project, "{when: edit, paths: [big.py]}")
    lines = [f"narwhal_{number:06} = 0" for number in range(700_000)]
    project.write("big.py", "\n".join(lines))
    content = "\n".join([*reversed(lines), "print(1)"])
    payload = before_write("claude", project.root, "big.py", content)
    assert numbered(changes("claude", payload)[0]) == [(700_001, "print(1)")]
    assert is_denial(send("claude", payload))
    files = (path for path in (project.root / ".git/terra-mem").rglob("*") if path.is_file())
    assert not any(b"narwhal" in path.read_bytes() for path in files)


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize(("verdict", "denials"), [("pause", [True, False]), ("block", [True] * 2)])
def test_an_edit_is_paused_once_or_always_blocked(project, host, verdict, denials):
    add_rule(project, f"{{when: edit, matches: print, verdict: {verdict}}}")
    replies = [send(host, before_write(host, project.root, "a.py", "print(1)")) for _ in range(2)]
    assert list(map(is_denial, replies)) == denials
    assert "walrus" in json.dumps(replies[0])
    assert is_denial(send(host, before_write(host, project.root, "a.py", "print(2)")))
    assert send(host, before_write(host, project.root, "a.py", "log(1)")) == {}


def test_cursor_is_stopped_from_deleting(project):
    add_rule(project, "{when: delete, paths: [src/]}")
    call = {"tool_name": "Delete", "tool_input": {"file_path": str(project.root / "src/app.py")}}
    assert is_denial(send("cursor", cursor("preToolUse", project.root, **call)))


def test_in_gemini_a_warning_comes_with_the_result(project):
    add_rule(project, "{when: edit, verdict: warn}")
    assert send("gemini", recorded("gemini", "BeforeTool.write", project.root)) == {}
    after = recorded("gemini", "AfterTool.write", project.root)
    assert ["walrus" in json.dumps(send("gemini", after)) for _ in range(2)] == [True, False]


@pytest.mark.parametrize("verdict", ["pause", "block"])
def test_a_patch_through_the_shell_is_one_edit_although_codex_reports_two(project, verdict):
    add_rule(project, f"{{when: edit, paths: [src/], verdict: {verdict}}}")
    text = patch("*** Add File: new.py\n+x")
    line = {"command": f"cd src && apply_patch <<'E'\n{text}E"}
    shell = recorded("codex", "PreToolUse", project.root, tool_input=line)
    tool = before_write("codex", project.root, "src/new.py", "x")
    assert is_denial(send("codex", shell))
    grant_allow_once(project.memory().project, "rule")
    assert [send("codex", shell), send("codex", tool)] == [{}, {}]
    assert is_denial(send("codex", tool)) == (verdict == "block")


@pytest.mark.parametrize("host", HOSTS)
def test_a_turn_is_sent_back_once_and_the_reason_teaches_nothing(project, host):
    add_rule(project, "{when: finish, unless_ran: make lint}", "No, never use npm, use pnpm")
    send(host, prompt(host, project.root, "Go on."))
    assert send(host, turn_end(host, project.root)) == {}
    project.write("src/app.py", "changed\n")
    reply = send(host, turn_end(host, project.root))
    reason = reply["followup_message" if host == "cursor" else "reason"]
    assert host == "cursor" or reply["decision"] == "block"
    send(host, prompt(host, project.root, reason.replace("\n", "\nNo, use uv instead of pip.\n")))
    assert send(host, turn_end(host, project.root)) == {}
    assert [event.text for event in read_events(project.memory().project, "s")] == ["Go on."]


def test_a_turn_that_the_user_stopped_is_left_alone(tmp_path):
    assert load_host("cursor").events(turn_end("cursor", tmp_path, "aborted")) == []


def test_a_warning_at_the_end_of_a_turn_waits_for_the_next_prompt(project):
    add_rule(project, "{when: finish, verdict: warn}")
    send("claude", prompt("claude", project.root, "Go on."))
    project.write("src/app.py", "changed\n")
    assert send("claude", turn_end("claude", project.root)) == {}
    assert "walrus" in json.dumps(send("claude", prompt("claude", project.root, "Next.")))


def test_our_own_hook_does_not_make_gemini_doubt_a_prompt(project, home):
    project.ok("install", "gemini")
    chat = home / ".gemini/tmp/shop/chats/session.jsonl"
    chat.parent.mkdir(parents=True)
    chat.write_text('{"type": "gemini", "timestamp": "2026-01-01T00:00:00Z"}\n')
    payload = prompt("gemini", project.root, "Next.") | {"transcript_path": str(chat)}
    assert [event.text for event in load_host("gemini").events(payload)] == ["Next."]


@pytest.mark.parametrize("host", ["claude", "gemini", "cursor"])  # Codex first wants approval
def test_doctor_names_the_hooks_that_an_older_install_lacks(project, host):
    def lacking():
        found = all_capabilities(project.memory())
        return {item.name for item in found if "no hook on" in item.detail}

    project.ok("install", host)
    path = project.root / PERSONAL_HOOKS[host]
    settings = json.loads(path.read_text())
    for wanted in load_host(host).subscriptions:
        if {"files", "turns"} & set(wanted.capability.split()):
            settings["hooks"][wanted.event].pop()
    path.write_text(json.dumps(settings))
    assert lacking() == {f"{host} files", f"{host} turns"}
    project.ok("install", host)
    assert lacking() == set()
