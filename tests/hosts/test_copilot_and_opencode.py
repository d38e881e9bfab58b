"""Copilot CLI and opencode, from the payloads that were recorded from them."""

import json
import time

import pytest
from recorded import is_denial, recorded, through_sh
from support import DATA

from terra_mem.hooks.responder import HookResponder
from terra_mem.hosts import load_host

BLOCKED = "rm -rf src"
FAILED = "echo oops; exit 3"
NEW, OLD = "/home/dev/project/new.txt", "/home/dev/project/old.txt"
COPILOT_HOOKS, RUNNER = ".github/hooks/terra-mem.json", ".opencode/plugins/terra-mem.js"
PATCH = "*** Begin Patch\n*** Add File: a.py\n+print(1)\n*** Delete File: b.py\n*** End Patch\n"
MEANINGS = {
    "copilot": {
        "sessionStart": ("started", ""),
        "userPromptSubmitted": ("prompt", "Do the task."),
        "preToolUse": ("proposed", "echo hello"),
        "PreToolUse.claude-format": ("proposed", FAILED),
        "preToolUse.create": ("editing", NEW),
        "preToolUse.edit": ("editing", OLD),
        "postToolUse": ("finished", "echo hello", 0, "hello"),
        "postToolUse.failed": ("finished", FAILED, 3, "oops"),
        "PostToolUse.claude-format": ("finished", FAILED, 3, "oops"),
        "postToolUse.create": ("edited", NEW),
        "postToolUse.edit": ("edited", OLD),
        "postToolUse.view": ("read", OLD),
        "postToolUseFailure.edit": ("tool_failed", "edit", None, "No match found"),
        "agentStop": ("stopping", ""),
        "agentStop.after-block": ("stopping", ""),
        "Stop.claude-format": ("stopping", ""),
        "sessionEnd": ("ended", ""),
    },
    "opencode": {
        "event.session.created": ("started", ""),
        "chat.message": ("prompt", "Do the task."),
        "tool.execute.before": ("proposed", "echo hello"),
        "tool.execute.before.write": ("editing", NEW),
        "tool.execute.before.edit": ("editing", OLD),
        "tool.execute.after": ("finished", "echo hello", 0, "hello\n"),
        "tool.execute.after.failed": ("finished", FAILED, 3, "oops\n"),
        "tool.execute.after.write": ("edited", NEW),
        "tool.execute.after.edit": ("edited", OLD),
        "tool.execute.after.read": ("read", OLD),
        "event.message.part.updated.tool-error": ("tool_failed", "edit"),
        "event.session.idle": ("stopping", ""),
    },
}


def answer(host, payload, scope=""):
    return HookResponder().answer(host, payload, scope)


def files_of(*folders):
    private = {".git", ".local", ".memory"}
    paths = [p for folder in folders for p in folder.rglob("*") if not private & set(p.parts)]
    return {path: path.is_file() and path.read_bytes() for path in paths}


def capabilities(project):
    return {item["name"]: item for item in project.json("doctor")["capabilities"]}


def copilot_lines(path):
    return {
        hook["bash"] for hooks in json.loads(path.read_text())["hooks"].values() for hook in hooks
    }


@pytest.mark.parametrize(("host", "name"), [(h, n) for h in MEANINGS for n in MEANINGS[h]])
def test_a_recorded_payload_makes_sense_as_it_is(host, name):
    (event,) = load_host(host).events(recorded(host, name))
    meaning = MEANINGS[host][name]
    assert (event.kind, event.text, event.exit_code, event.output)[: len(meaning)] == meaning
    assert event.host == host
    assert len(event.session) > 20


@pytest.mark.parametrize("host", MEANINGS)
def test_no_field_of_the_wrong_type_makes_a_payload_raise(host):
    def spoiled(value):
        yield from (None, 3, "text", [], {})
        for key, item in value.items() if isinstance(value, dict) else ():
            yield from (value | {key: other} for other in spoiled(item))

    for name in MEANINGS[host]:
        for payload in spoiled(recorded(host, name)):
            if isinstance(payload, dict):
                assert len(load_host(host).events(payload)) <= 1


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        (
            "<shellId: 1 completed with exit code 0>\nno\n<shellId: 1 completed with exit code 2>",
            (2, ""),
        ),
        ("<command started in background with shellId: 4>", (None, "background")),
        ("a\n<command with shellId: 4 is still running after 30 seconds.>", (None, "background")),
        ("done\n<exited with exit code 1>", (1, "")),
        ("<shellId: 1 completed with exit code 0>\nand more", (None, "")),
    ],
)
def test_only_copilots_last_line_says_how_a_command_ended(text, outcome):
    payload = recorded("copilot", "postToolUse", toolResult={"textResultForLlm": text})
    (event,) = load_host("copilot").events(payload)
    assert (event.exit_code, event.status) == outcome


@pytest.mark.parametrize(
    ("host", "payload"),
    [
        ("copilot", {"toolName": "apply_patch", "toolArgs": PATCH}),
        ("claude", {"tool_name": "Edit", "tool_input": PATCH, "timestamp": "2026-12-26T12:03:03Z"}),
        (
            "copilot",
            {"toolName": "create", "toolArgs": '{"path": "a.py", "file_text": "print(1)"}'},
        ),
        ("opencode", {"input": {"tool": "apply_patch"}, "output": {"args": {"patchText": PATCH}}}),
    ],
)
def test_a_rule_sees_the_lines_of_each_kind_of_edit(project, host, payload):
    project.ok("rules", "add", "Log instead of printing", "--rule", "{when: edit, matches: print}")
    reply = answer(host, payload)
    assert is_denial(reply)
    assert "Log instead of printing" in str(reply)


def test_a_claude_code_that_was_started_from_copilot_is_still_claude_code(project, monkeypatch):
    monkeypatch.setenv("COPILOT_CLI", "1")
    sender = load_host("claude").sender
    for path in (DATA / "hosts/claude").glob("*.json"):
        assert sender(json.loads(path.read_text())) == "", path.name
    assert "hookSpecificOutput" in project.before(BLOCKED)


@pytest.mark.parametrize("order", [["claude"], ["copilot", "claude"], ["claude", "copilot"]])
def test_a_failed_tool_counts_once_whichever_hooks_copilot_runs(project, order):
    own = recorded("copilot", "postToolUseFailure.edit", project.root)
    like_claude = {"session_id": own["sessionId"], "timestamp": "2026-12-26T12:00:19.853Z"}
    like_claude |= {"tool_name": "Edit", "tool_input": own["toolArgs"], "error": own["error"]}
    for host in [*order, "claude"]:  # it runs a line once for each group, whatever the matcher
        answer(host, own if host == "copilot" else like_claude)
    events = project.json("session", "show", own["sessionId"])["events"]
    assert [(event["kind"], event["host"]) for event in events] == [("tool_failed", "copilot")]


def test_a_notice_that_copilot_cannot_show_beside_advice_comes_with_the_next_reply(project):
    prompt = "No, use pnpm instead of npm. And from now on always keep the changelog short."
    first = answer(
        "copilot", recorded("copilot", "userPromptSubmitted", project.root, prompt=prompt)
    )
    assert list(first) == ["additionalContext"]
    second, third = (
        answer("copilot", recorded("copilot", "preToolUse", project.root)) for _ in "ab"
    )
    assert second["type"] == "progress"
    assert second["message"].startswith("[terra-mem remembered ")
    assert third == {}


@pytest.mark.parametrize("program", ["", "#!/bin/sh\necho broken >&2; exit 1\n"])
def test_a_missing_or_broken_program_does_not_make_copilot_deny(project, home, program):
    project.ok("install", "copilot", "--shared")
    (line,) = copilot_lines(project.root / COPILOT_HOOKS)
    payload = recorded("copilot", "preToolUse", project.root, toolArgs={"command": BLOCKED})
    assert through_sh(line, payload)["permissionDecision"] == "deny"
    if program:
        (home / "terra-mem").write_text(program)
        (home / "terra-mem").chmod(0o755)
    assert "permissionDecision" not in through_sh(line, payload, env={"PATH": str(home)})


def test_a_reason_for_refusing_a_call_in_opencode_is_the_users_word(project):
    payload = recorded("opencode", "event.message.part.updated.tool-error", project.root)
    part = payload["event"]["properties"]["part"]
    refusal = "The user rejected permission to use this specific tool call with the following"
    part["tool"] = "bash"
    part["state"] |= {"input": {"command": "npm ci"}, "error": f"{refusal} feedback: No, use pnpm."}
    assert "[terra-mem remembered " in answer("opencode", payload)["systemMessage"]


@pytest.mark.parametrize("host", MEANINGS)
@pytest.mark.parametrize("flags", [[], ["--shared"], ["--user"]], ids=str)
def test_an_install_works_and_is_undone_exactly(project, home, host, flags):
    files, status = files_of(home), project.git("status", "--porcelain", "-uall")
    assert project.json("install", host, *flags, "--dry-run")["changes"]
    assert files_of(home) == files
    project.ok("install", host, *flags)
    assert project.json("install", host, *flags)["changes"] == []
    assert (project.git("status", "--porcelain", "-uall") == status) != ("--shared" in flags)
    states = {name: item["state"] for name, item in capabilities(project).items() if host in name}
    assert set(states.values()) == {"supported"}
    project.ok("uninstall", host, *set(flags) & {"--user"})
    assert files_of(home) == files


@pytest.mark.parametrize(
    ("host", "variable", "names"),
    [
        ("copilot", "COPILOT_HOME", ["hooks/terra-mem.json", "mcp-config.json"]),
        (
            "opencode",
            "XDG_CONFIG_HOME",
            ["opencode/plugins/terra-mem.js", "opencode/terra-mem.json"],
        ),
    ],
)
def test_the_users_files_follow_the_hosts_variable(
    project, home, monkeypatch, host, variable, names
):
    monkeypatch.setenv(variable, str(home / "moved"))
    project.ok("install", host, "--user")
    assert all((home / "moved" / name).is_file() for name in names)


@pytest.mark.parametrize("order", [("claude", "copilot"), ("copilot", "claude")])
def test_the_server_that_two_hosts_share_goes_with_the_last(project, home, order):
    files, status = files_of(home), project.git("status", "--porcelain", "-uall")
    for host in order:
        project.ok("install", host)
    project.ok("uninstall", order[0])
    assert capabilities(project)[f"{order[1]} tools"]["state"] == "supported"
    assert project.git("status", "--porcelain", "-uall") == status
    project.ok("uninstall", order[1])
    assert files_of(home) == files


@pytest.mark.parametrize("is_tracked", [False, True])
def test_the_servers_in_copilots_second_file_are_not_hidden_by_a_first(project, home, is_tracked):
    project.write(".github/mcp.json", '{"mcpServers": {"theirs": {"command": "x"}}}')
    if is_tracked:
        project.commit()
    files = files_of(home)
    project.ok("install", "copilot")
    assert not (project.root / ".mcp.json").exists()
    assert capabilities(project)["copilot tools"]["state"] == "supported"
    later = project.write(".mcp.json", "{}")
    assert is_tracked or capabilities(project)["copilot tools"]["state"] == "degraded"
    project.ok("uninstall", "copilot")
    assert files_of(home) == files | {later: b"{}"}


def test_claude_codes_server_hides_none_of_copilots_or_says_so(project, home):
    project.write(".github/mcp.json", '{"mcpServers": {"theirs": {"command": "x"}}}')
    files = files_of(home)
    for _ in range(2):
        assert ".claude.json is used instead" in project.run("install", "claude").stderr
    assert not (project.root / ".mcp.json").exists()
    assert capabilities(project)["claude tools"]["state"] == "supported"
    notes = project.run("install", "claude", "--shared").stderr
    assert "Copilot CLI does not read .github/mcp.json beside a .mcp.json: copy" in notes
    project.ok("uninstall", "claude")
    assert files_of(home) == files


def test_a_hook_in_claude_codes_form_is_denied_in_that_form(project):
    call = {"tool_input": {"command": BLOCKED}}
    reply = answer("claude", recorded("copilot", "PreToolUse.claude-format", project.root, **call))
    assert list(reply) == ["hookSpecificOutput"] and is_denial(reply)


def test_the_end_of_an_output_that_copilot_saved_in_a_file_is_read(home):
    path = home / "1-copilot-tool-output-2.txt"
    path.write_text("fine\n" * 9000 + "fatal: bad\n")
    text = f"Output too large to read at once (45 KB). Saved to: {path}\nfine\n\n"
    result = {"textResultForLlm": f"{text}<shellId: 0 completed with exit code 3>"}
    (event,) = load_host("copilot").events(recorded("copilot", "postToolUse", toolResult=result))
    assert (event.exit_code, event.output[-11:]) == (3, "fatal: bad\n")


def test_copilot_is_briefed_again_with_the_first_reply_after_a_compaction(project):
    project.ok("learn", "correct", "--avoid", "npm", "--prefer", "pnpm")
    command = recorded("copilot", "postToolUse", project.root)
    answer("copilot", recorded("copilot", "sessionStart", project.root))
    assert answer("copilot", {"sessionId": command["sessionId"], "trigger": "auto"}) == {}
    assert ["pnpm" in str(answer("copilot", command)) for _ in "ab"] == [True, False]


def test_what_other_hosts_installed_does_not_pass_for_lost_hooks_of_copilot(project):
    for host in ("claude", "gemini"):
        project.ok("install", host)
    assert capabilities(project)["copilot"]["detail"] == "not installed"


def test_doctor_says_what_keeps_copilot_from_running_the_hooks(project, home):
    def causes():
        (copilot,) = (host for host in project.json("doctor")["hosts"] if host["host"] == "copilot")
        return [approval["cause"] for approval in copilot["approvals"]]

    assert "not trusted" in project.run("install", "copilot").stderr
    assert ["not trusted" in cause for cause in causes()] == [True]
    (home / ".copilot").mkdir()
    trust = json.dumps({"trustedFolders": [f"{project.root.parent}/"]})
    (home / ".copilot/config.json").write_text(f"// This file is managed automatically.\n{trust}")
    assert causes() == []
    project.write(".github/copilot/settings.local.json", '{"disableAllHooks": true}')
    assert capabilities(project)["copilot guard"]["state"] == "degraded"


def test_doctor_says_what_opencode_cannot_do_and_misses_its_plugin(project):
    project.ok("install", "opencode")
    assert "not sent back" in capabilities(project)["opencode turns"]["detail"]
    (project.root / RUNNER).unlink()
    assert RUNNER in capabilities(project)["opencode guard"]["detail"]
    project.ok("install", "opencode")
    assert capabilities(project)["opencode guard"]["state"] == "supported"


def test_a_plugin_that_a_person_edited_is_kept(project):
    project.ok("install", "opencode")
    edited = project.write(RUNNER, (project.root / RUNNER).read_text() + "// mine\n").read_text()
    project.ok("install", "opencode")
    assert RUNNER in project.run("uninstall", "opencode").stderr
    assert (project.root / RUNNER).read_text() == edited


@pytest.mark.parametrize("theirs", ["", "before", "since", "committed"])
def test_what_opencode_put_in_our_folder_goes_unless_the_folder_is_used(project, theirs):
    if theirs == "before":
        project.write(".opencode/package.json", "{}")
    project.ok("install", "opencode")
    for name in (".gitignore", "package.json", "node_modules/@opencode-ai/plugin/index.js"):
        project.write(f".opencode/{name}", "{}")
    if theirs == "since":
        project.write(".opencode/plugins/mine.js", "")
    if theirs == "committed":
        project.git("add", ".opencode/package.json")
    project.ok("uninstall", "opencode", "--dry-run")
    assert (project.root / ".opencode/node_modules").exists()
    project.ok("uninstall", "opencode")
    assert (project.root / ".opencode").exists() == bool(theirs)
    assert (project.root / ".opencode/node_modules").exists() == bool(theirs)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        (COPILOT_HOOKS, lambda text: text.replace('"matcher": "bash"', '"matcher": "none"')),
        (COPILOT_HOOKS, lambda text: text.replace('"version": 1', '"version": 2')),
        (".github/copilot/settings.json", lambda text: '// off\n{"disableAllHooks": true}'),
        (".opencode/terra-mem.json", lambda text: "{}"),
        (RUNNER, lambda text: text.replace("throw new", "void new")),
    ],
)
def test_an_agent_may_not_edit_its_hooks_away(project, name, change):
    for host in MEANINGS:
        project.ok("install", host)
    path = project.root / name
    arguments = {"path": str(path), "file_text": change(path.read_text() if path.exists() else "")}
    reply = answer("copilot", {"toolName": "create", "toolArgs": arguments})
    assert "self.disable" in reply["permissionDecisionReason"]


@pytest.mark.parametrize(
    ("command", "is_denied"),
    [
        (f"rm {RUNNER}", True),
        ("rm -rf .opencode", True),
        ("mv .github/hooks /tmp/hooks", True),
        ("copilot mcp remove terra-mem", True),
        ("echo '{}' > .github/hooks/lint.json", False),
        ("echo > .opencode/plugins/mine.js", False),
        (f"cat {RUNNER}", False),
    ],
)
def test_an_agent_may_not_take_its_hooks_away_in_the_shell(project, command, is_denied):
    for host in MEANINGS:
        project.ok("install", host)
    reply = answer("copilot", {"toolName": "bash", "toolArgs": {"command": command}})
    assert ("self.disable" in str(reply)) == is_denied


def test_closing_words_wait_for_a_transcript_that_is_not_there_yet(home, monkeypatch):
    path = home / "events.jsonl"
    said = json.dumps({"type": "assistant.message", "data": {"content": "All done."}})
    monkeypatch.setattr(time, "sleep", lambda seconds: path.write_text(f"{said}\n"))
    payload = json.loads((DATA / "hosts/copilot/agentStop.json").read_text())
    [event] = load_host("copilot").events(payload | {"transcriptPath": str(path)})
    assert event.text == "All done."
