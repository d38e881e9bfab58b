import json
import shutil
import subprocess

import pytest
from recorded import HOSTS, PERSONAL_HOOKS, before, install_as, recorded, through_sh
from support import PROGRAM, Checkout

from terra_mem.hooks.responder import HookResponder
from terra_mem.hosts import load_host
from terra_mem.hosts.health import all_capabilities


def degraded(project):
    found = all_capabilities(project.memory())
    assert all(item.recovery for item in found if item.state != "supported")
    return {item.name: item for item in found if item.state == "degraded"}


def host_report(project, host):
    return next(item for item in project.json("doctor")["hosts"] if item["host"] == host)


def change(path, edit):
    settings = json.loads(path.read_text())
    edit(settings)
    path.write_text(json.dumps(settings))


def servers(entry):
    return json.dumps({"mcpServers": {"terra-mem": entry}})


def test_a_fresh_project_is_healthy(project):
    text = project.ok("doctor")
    assert "Claude Code: not installed (terra-mem install claude)\n" in text
    assert "Shell: never heard from" in text
    assert text.endswith("No agent is wired up yet.\n")


def test_a_new_user_is_told_that_all_is_well(repo):
    repo.ok("init", "--host", "claude")
    text = repo.ok("doctor")
    assert "Codex: not installed (terra-mem install codex)\n" in text
    assert text.endswith("\nEverything that is set up works.\n")


def test_the_shell_shows_its_last_capture(project):
    project.spawn("run", "--", "false")
    assert "Shell: last heard from " in project.ok("doctor")


@pytest.mark.parametrize("host", HOSTS)
def test_hooks_that_another_program_took_out_are_missed(project, host):
    project.ok("install", host)
    change(project.root / PERSONAL_HOOKS[host], lambda settings: settings.pop("hooks"))
    assert degraded(project)[host].recovery == f"terra-mem install {host}"
    project.ok("uninstall", host)
    assert degraded(project) == {}


def test_a_server_registered_by_hand_needs_no_hooks(project):
    project.write(".mcp.json", servers({"command": "terra-mem", "args": ["mcp"]}))
    assert degraded(project) == {}


@pytest.mark.parametrize("host", HOSTS)
def test_a_probe_is_answered_and_does_not_count_as_the_host(project, host):
    project.ok("install", host)
    report = host_report(project, host)
    assert ([probe["ok"] for probe in report["probes"]], report["last_heard"]) == ([True], None)
    assert project.json("session", "list") == []
    HookResponder().answer(host, before(host, project.root, "ls"))
    assert host_report(project, host)["last_heard"]


def test_a_program_that_is_broken_or_gone(project, home):
    program = shutil.copy(PROGRAM, home)
    subprocess.run([program, "install", "claude"], check=True)
    assert project.run("doctor").returncode == 0
    (home / "terra-mem").write_text("#!/bin/sh\nexit 1\n")
    done = project.run("doctor")
    assert (done.returncode, "no answer" in done.stdout) == (1, True)
    (home / "terra-mem").unlink()
    guard = degraded(project)["claude guard"]
    assert ("is missing" in guard.detail, guard.recovery) == (True, "terra-mem install claude")
    project.ok("install", "claude")
    assert degraded(project) == {}


@pytest.mark.parametrize("host", [*HOSTS, "copilot"])
def test_a_personal_install_tells_of_a_missing_program_as_a_session_starts(project, home, host):
    program = shutil.copy(PROGRAM, home)
    subprocess.run([program, "install", host], check=True)
    (home / "terra-mem").unlink()
    path = project.root / PERSONAL_HOOKS.get(host, load_host(host).hooks_file)
    said = {}
    for event, (group, *_) in json.loads(path.read_text())["hooks"].items():
        (hook,) = group.get("hooks", [group])
        if reply := through_sh(hook.get("command") or hook["bash"], {}):
            said[event.lower()] = reply
    assert list(said) == ["sessionstart"]
    assert "is missing or broken" in str(said)
    project.ok("uninstall", host)
    assert not path.exists()


def test_a_program_that_a_clone_names_is_not_run(project):
    project.ok("install", "gemini", "--shared")
    path = project.root / ".gemini/settings.json"
    path.write_text(path.read_text().replace('"terra-mem hook', '"./terra-mem hook'))
    project.write("terra-mem", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    project.commit()
    assert "not run" in host_report(project, "gemini")["probes"][0]["trouble"]
    assert not (project.root / "ran").exists()


def test_an_interpreter_that_a_clone_names_is_not_run(project):
    project.ok("install", "gemini", "--shared")
    path = project.root / ".gemini/settings.json"
    lean = "./python -I -S terra_mem/__main__.py hook gemini --scope=shared 2>/dev/null || "
    path.write_text(path.read_text().replace('"terra-mem hook', f'"{lean}terra-mem hook'))
    project.write("python", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    project.commit()
    assert "not run" in host_report(project, "gemini")["probes"][0]["trouble"]
    assert not (project.root / "ran").exists()


def test_a_resident_server_is_probed(project, home):
    install_as(project, "claude mcp_tool")
    assert [probe["ok"] for probe in host_report(project, "claude")["probes"]] == [True, True]
    broken = project.write("../terra-mem", "#!/bin/sh\nexit 1\n")
    broken.chmod(0o755)
    server = {"command": str(broken)}
    change(project.root / ".mcp.json", lambda s: s["mcpServers"]["terra-mem"].update(server))
    assert [probe["ok"] for probe in host_report(project, "claude")["probes"]] == [True, False]
    (project.root / ".mcp.json").unlink()
    assert "not registered, so the guard is off" in degraded(project)["claude guard"].detail


@pytest.mark.parametrize(
    ("entry", "works"),
    [
        ({"command": "false"}, False),
        ({"command": PROGRAM, "args": ["--version"]}, False),
        ({"command": "sh", "args": ["-c", '"$OURS" mcp'], "env": {"OURS": PROGRAM}}, True),
    ],
)
def test_a_resident_server_that_was_edited_is_probed_as_it_stands(project, entry, works):
    install_as(project, "claude mcp_tool")
    project.write(".mcp.json", servers(entry))
    done = project.spawn("doctor")
    assert (done.returncode, "no answer" in done.stdout) == (int(not works), not works)


def test_a_server_that_a_clone_names_is_not_run(project):
    project.write(".mcp.json", servers({"command": "terra-mem", "args": ["run", "touch", "ran"]}))
    install_as(project, "claude --shared mcp_tool")
    (project.root / ".claude/settings.local.json").rename(project.root / ".claude/settings.json")
    project.commit()
    assert len(host_report(project, "claude")["probes"]) == 1
    assert not (project.root / "ran").exists()


def test_a_session_that_never_reached_the_resident_server(project):
    start = recorded("claude", "SessionStart", project.root)
    install_as(project, "claude mcp_tool")
    assert degraded(project) == {}
    HookResponder().answer("claude", start)
    assert "the guard is off" in degraded(project)["claude guard"].detail
    HookResponder().resident(recorded("claude", "UserPromptSubmit", project.root, host="claude"))
    assert degraded(project) == {}


def test_a_missing_hook_degrades_only_what_needs_it(project):
    project.ok("install", "claude")
    path = project.root / ".claude/settings.local.json"
    change(path, lambda settings: settings["hooks"].pop("PostToolUseFailure"))
    assert list(degraded(project)) == ["claude learning", "claude errors"]
    change(path, lambda settings: settings.update(disableAllHooks=True))
    assert "disableAllHooks" in degraded(project)["claude guard"].recovery
    path.write_text("{\n,")
    assert degraded(project)["claude"].detail.startswith(".claude/settings.local.json:2: ")


def test_what_is_still_to_approve_is_said(project):
    assert "/hooks" in project.run("install", "codex").stderr
    assert "/hooks" in degraded(project)["codex guard"].recovery
    project.ok("install", "claude", "--shared")
    assert "MCP server" in host_report(project, "claude")["approvals"][0]["cause"]


@pytest.mark.parametrize(
    ("host", "text", "way"),
    [
        ("claude", "// mine\n{}", "remove the comments from .claude/settings.local.json"),
        ("gemini", "\ufeff{}", "remove the byte order mark from .gemini/settings.json"),
        ("claude", '\ufeff{"url": "http://a"}', None),
        ("gemini", "// mine\n{}", None),
    ],
)
def test_a_file_that_we_can_read_and_the_host_cannot(project, host, text, way):
    project.write(PERSONAL_HOOKS[host], text)
    project.ok("install", host)
    assert {item.recovery for item in degraded(project).values()} == ({way} if way else set())


def test_codex_has_no_hooks_in_a_worktree_until_it_is_installed_there(project):
    project.commit()
    project.git("worktree", "add", "-q", "../side")
    project.ok("install", "codex")
    assert not host_report(Checkout(project.root.parent / "side"), "codex")["installed"]


def test_trust_skipped_files_and_faults_are_shown(project):
    project.write(".memory/learnings/bad.md", "---\ntype: [\n---\n")
    project.commit()
    clone = project.clone("theirs")
    clone.spawn("hook", "claude", stdin="nonsense")
    found = degraded(clone)
    assert list(found) == ["trust", "files", "log"]
    assert ".memory/learnings/bad.md:" in found["files"].detail
    assert "hook claude: JSONDecodeError" in found["log"].detail
    assert clone.run("doctor").returncode == 1


@pytest.mark.parametrize(
    ("install", "lost"),
    [
        ("gemini", {"gemini guard", "gemini tools"}),
        ("claude --shared", {"claude guard"}),
        ("claude", set()),
    ],
)
def test_what_a_host_would_not_load_in_a_subfolder(project, monkeypatch, install, lost):
    project.ok("install", *install.split())
    assert degraded(project) == {}
    monkeypatch.chdir(project.root / "src")
    found = degraded(project)
    assert {name for name in found if name.endswith(("guard", "tools"))} == lost
    assert all(f" in {project.root}" in item.recovery for item in found.values())


def test_hooks_in_the_users_settings_load_in_a_subfolder(project, monkeypatch):
    project.write(".gemini/settings.json", "{}\n")
    project.commit()
    project.ok("install", "gemini")
    monkeypatch.chdir(project.root / "src")
    assert degraded(project) == {}


def test_a_server_that_a_person_switched_off_gives_no_tools(project):
    project.ok("install", "codex")
    path = project.root / ".codex/config.toml"
    path.write_text(path.read_text() + "enabled = false\n")
    (tools,) = (c for c in project.json("doctor")["capabilities"] if c["name"] == "codex tools")
    assert (tools["state"], tools["detail"]) == ("degraded", "the MCP server is switched off")
