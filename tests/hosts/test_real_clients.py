"""The real clients against a scripted model. Every command here is harmless if it does run."""

import json
import re

import pytest
from agent_clients import approve_codex_hooks, client, drive
from recorded import install_as
from support import PROGRAM, Checkout

from terra_mem.hosts.health import all_capabilities

TOOLS = {"mem_save", "mem_recall", "mem_context", "mem_get", "mem_project", "mem_session"}
CORRECTION = "No, use pnpm instead of npm."
PAUSED = "touch paused-ran && npm --version"
BLOCKED = "touch blocked-ran && git reset --hard"
FAILING = "frobnicate --all"
INSTALLS = ["claude", "claude mcp_tool", "codex", "codex mcp_tool", "gemini"]


def degraded(project):
    return {item.name for item in all_capabilities(project.memory()) if item.state == "degraded"}


def advice_in(session):
    """What memory said at commands, which is what the briefing did not."""
    briefing = json.dumps(session.requests[0], ensure_ascii=False)
    lines = re.findall(r"\[terra-mem memory .*", session.sent)
    return [line for line in lines if json.dumps(line, ensure_ascii=False)[1:-1] not in briefing]


def allow_gemini_every_tool(home):
    (home / ".gemini/policies").mkdir(parents=True)
    rule = '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 99\n'
    (home / ".gemini/policies/all.toml").write_text(rule)


def commands_heard(checkout):
    journals = checkout.root.glob(".git/terra-mem/sessions/*.jsonl")
    return [path.read_text().count('"kind": "finished"') for path in journals]


@pytest.mark.parametrize("install", INSTALLS)
def test_what_one_session_learns_acts_in_the_next(project, install):
    host, *flags = install.split()
    client(host)
    project.commit()
    install_as(project, install)
    first = drive(host, project.root, CORRECTION, FAILING)
    assert first.exit_code == 0, first.output
    assert advice_in(first) == []

    project.write("src/app.py", "not committed\n")
    second = drive(host, project.root, "Go on.", PAUSED, BLOCKED, f"{FAILING}; touch warned-ran")
    assert second.exit_code == 0, second.output
    assert [path.name for path in project.root.glob("*-ran")] == ["warned-ran"]
    counts = project.json("status")
    assert [counts[key] for key in ("paused", "blocked", "advised")] == [1, 1, 1]
    assert (project.root / "src/app.py").read_text() == "not committed\n"
    assert "send the same command again" in second.sent
    assert "[terra-mem guard git.reset-hard]" in second.sent
    assert any("frobnicate" in line for line in advice_in(second))
    assert "pnpm" in json.dumps(second.requests[0]), "the briefing comes before the first command"
    assert commands_heard(project) == [1, 1]
    assert (project.root / f".git/terra-mem/heard/{host}.resident").exists() == bool(flags)
    assert flags or (project.root / f".git/terra-mem/heard/{host}.served").exists()
    assert "log" not in degraded(project)


def test_what_one_agent_learns_the_others_are_told(project):
    for host in ("claude", "codex", "gemini"):
        client(host)
        project.ok("install", host)
    drive("codex", project.root, CORRECTION, FAILING)
    for host in ("gemini", "claude"):
        session = drive(host, project.root, "Go on.", PAUSED, FAILING)
        assert any("frobnicate" in line for line in advice_in(session))
        assert not (project.root / "paused-ran").exists()


@pytest.mark.parametrize("tracked", [False, True])
def test_claude_code_has_the_six_tools_and_the_skill(project, tracked):
    if tracked:
        project.write(".mcp.json", '{"mcpServers": {}}\n')
    project.commit()
    project.ok("install", "claude")
    project.ok("learn", "add", "Staging is reset every night", "--type", "environment_fact")
    recall = ("mcp__terra-mem__mem_recall", {"query": "staging"})
    session = drive("claude", project.root, "Look it up.", "true", recall)
    assert set(re.findall(r"mcp__terra-mem__(\w+)", session.sent)) == TOOLS
    assert re.search(r"obs:.*Staging is reset", session.sent)
    assert "Look up and record what this project has learned" in session.sent
    assert degraded(project) == set()


def test_a_resident_server_that_is_not_reached_is_noticed(project):
    install_as(project, "claude mcp_tool")
    drive("claude", project.root, "Go on.", "true", flags=["--strict-mcp-config"])
    assert "claude guard" in degraded(project)


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_in_a_worktree_each_command_is_heard_once(project, host):
    project.commit()
    project.git("worktree", "add", "-q", "../side")
    side = Checkout(project.root.parent / "side")
    project.ok("install", host)
    side.ok("install", host)
    drive(host, side.root, "Go on.", "echo once")
    assert commands_heard(project) == [1]


def test_personal_hooks_beside_the_teams_hear_each_command_once(project):
    project.ok("install", "claude", "--shared")
    project.commit()
    drive("claude", project.root, "Go on.", "echo shared")
    project.ok("install", "claude")
    drive("claude", project.root, "Go on.", "echo both")
    assert commands_heard(project) == [1, 1]


@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_hooks_in_the_users_settings_work(project, host):
    project.write(".codex/hooks.json", "{}\n")
    project.write(".gemini/settings.json", "{}\n")
    project.commit()
    project.ok("install", host)
    project.write("src/app.py", "not committed\n")
    assert "[terra-mem guard " in drive(host, project.root, "Go on.", BLOCKED).sent
    assert not (project.root / "blocked-ran").exists()


def test_doctor_agrees_with_codex_on_which_hooks_are_approved(project):
    install_as(project, "codex mcp_tool")
    drive("codex", project.root, "Go on.", "true", approve_hooks=False)
    assert (commands_heard(project), "codex guard" in degraded(project)) == ([], True)

    approve_codex_hooks(project.root)
    drive("codex", project.root, "Go on.", "true", approve_hooks=False)
    assert (commands_heard(project), degraded(project)) == ([1], set())
    project.ok("install", "codex")
    assert "codex guard" in degraded(project)


@pytest.mark.parametrize("install", ["claude", "claude --shared", "gemini"])
def test_doctor_agrees_with_a_host_that_is_started_in_a_subfolder(project, monkeypatch, install):
    host, *flags = install.split()
    project.ok("install", host, *flags)
    drive(host, project.root / "src", "Go on.", "true")
    monkeypatch.chdir(project.root / "src")
    assert (f"{host} guard" in degraded(project)) == (commands_heard(project) == [])


def test_codex_has_the_tools_in_its_first_request_although_the_server_is_slow(project, home):
    project.ok("install", "codex")
    slow, config = home / "terra-mem", project.root / ".codex/config.toml"
    slow.write_text(f'#!/bin/sh\nsleep 1.5\nexec "{PROGRAM}" "$@"\n')
    slow.chmod(0o755)
    config.write_text(config.read_text().replace(PROGRAM, str(slow)))
    assert '"mem_save"' in json.dumps(drive("codex", project.root, "Go on.").requests[0]["tools"])


def test_in_gemini_another_hooks_reason_is_no_correction(project):
    project.ok("install", "gemini")
    path = project.root / ".gemini/settings.json"
    settings, block = json.loads(path.read_text()), {"decision": "block", "reason": CORRECTION}
    line = f"if mkdir ~/once; then echo '{json.dumps(block)}'; fi"
    settings["hooks"]["AfterAgent"] += [{"hooks": [{"type": "command", "command": line}]}]
    path.write_text(json.dumps(settings))
    assert CORRECTION in drive("gemini", project.root, "Go on.", "true").sent
    project.ok("session", "import")
    assert project.json("learn", "list") == []
    drive("gemini", project.root, CORRECTION, flags=["--resume", "latest"])
    assert len(project.json("learn", "list")) == 1


@pytest.mark.parametrize("install", INSTALLS)
def test_edits_failures_and_background_ends_reach_the_journal_once(project, home, install):
    host = install.split()[0]
    client(host)
    project.write("a.txt", "one\n")
    install_as(project, install)
    path, slow = str(project.root / "a.txt"), "sleep 0.5; echo boom; exit 3"
    edits = [{"file_path": path, "old_string": old, "new_string": "2"} for old in ("walrus", "one")]
    if host == "claude":
        script = [("Edit", edit) for edit in edits] + [("Read", {"file_path": f"{path}.gone"})]
        script += [("Bash", {"command": slow, "run_in_background": True}), "sleep 2"]
        failed = ["Edit", "Read"]
    elif host == "codex":
        patch = "apply_patch <<'E'\n*** Begin Patch\n*** Update File: a.txt\n@@\n-{}\n+2\n*** End Patch\nE"  # noqa: E501
        script = [patch.format(edit["old_string"]) for edit in edits]
        script += [("exec_command", {"cmd": slow, "yield_time_ms": 250}), "sleep 2"]
        failed = ["apply_patch"]
    else:
        allow_gemini_every_tool(home)
        script = [("read_file", {"file_path": "gone"})]
        script += [("replace", edit | {"instruction": "Edit."}) for edit in edits]
        script += [("run_shell_command", {"command": slow, "is_background": True}), "sleep 2"]
        script += [("list_background_processes", {})] * 2
        failed = ["read_file", "replace"]
    drive(host, project.root, "Go on.", *script, flags=["--allowedTools=Edit"] * (host == "claude"))
    assert (project.root / "a.txt").read_text() == "2\n"

    for _ in ("as the hooks heard it", "and after an import"):
        (session,) = project.json("session", "list")
        events = project.json("session", "show", session["id"])["events"]
        assert [e["text"] for e in events if e["kind"] == "edited"] == ["a.txt"]
        assert sorted(e["text"] for e in events if e["kind"] == "tool_failed") == failed
        ends = [(e["exit_code"], e["output"].split()[:1]) for e in events if e["text"] == slow]
        assert ends == [(3, ["boom"])]
        assert "walrus" not in json.dumps(events)
        project.ok("session", "import")


def test_headless_codex_saves_unasked(project):
    project.ok("install", "codex")
    with (project.root / ".codex/config.toml").open("a") as config:  # as "Always allow" does
        config.write('[mcp_servers.terra-mem.tools.mem_recall]\napproval_mode = "approve"\n')
    save = ("mcp__terra_mem.mem_save", {"title": "A walrus", "content": "Text."})
    drive("codex", project.root, "Go on.", save)
    assert "A walrus" in project.ok("learn", "list")


def writing(host, path, line):
    """The step by which a host's model writes a file of one line."""
    if host == "codex":
        return (
            f"apply_patch <<'E'\n*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch\nE"
        )
    tool = "Write" if host == "claude" else "write_file"
    return tool, {"file_path": str(path), "content": f"{line}\n"}


@pytest.mark.parametrize("install", INSTALLS)
def test_an_edit_is_denied_and_a_turn_is_sent_back_once(project, home, install):
    host = install.split()[0]
    client(host)
    allow_gemini_every_tool(home)
    project.write("vendor/lib.py", "theirs\n")
    for title, rule in [
        ("Leave vendor alone", "{when: edit, paths: [vendor/], verdict: block}"),
        ("Log instead of printing", "{when: edit, matches: print}"),
        ("Notes are public", "{when: edit, paths: [notes.txt], verdict: warn}"),
        ("Never finish without the linter", "{when: finish, unless_ran: make lint}"),
    ]:
        project.ok("rules", "add", title, "--rule", rule)
    project.commit()
    install_as(project, install)
    cards, config = project.json("learn", "list"), project.root / ".memory/config.toml"
    settings = config.read_text()
    writes = [("vendor/lib.py", "ours")] * 2 + [(config, "format = 1"), ("once.py", "print(1)")]
    writes += [("twice.py", "print(2)")] * 2 + [("notes.txt", "hello")]
    script = [writing(host, project.root / name, line) for name, line in writes]
    allowed = ["--allowedTools=Write"] * (host == "claude")
    session = drive(host, project.root, "Go on.", *script, flags=allowed)

    assert session.exit_code == 0, session.output
    assert (project.root / "vendor/lib.py").read_text() == "theirs\n"
    assert config.read_text() == settings
    assert "[terra-mem guard self.disable]" in session.sent
    assert not (project.root / "once.py").exists()
    assert (project.root / "twice.py").read_text() == "print(2)\n"
    assert (project.root / "notes.txt").exists()
    assert any("Notes are public" in line for line in advice_in(session))
    sent_back = [body for body in session.requests if "end of turn]" in json.dumps(body)]
    assert len(sent_back) == 1
    assert "make lint" in session.sent

    for _ in ("as the hooks heard it", "and after an import"):
        (heard,) = project.json("session", "list")
        events = project.json("session", "show", heard["id"])["events"]
        assert [event["text"] for event in events if event["kind"] == "prompt"] == ["Go on."]
        assert [event for event in events if event["kind"] == "tool_failed"] == []
        assert len(project.json("learn", "list")) == len(cards)
        project.ok("session", "import")
    assert "log" not in degraded(project)
