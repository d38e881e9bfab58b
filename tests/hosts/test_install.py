import json
import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from recorded import HOSTS, PERSONAL_HOOKS, before, command_lines, is_denial, through_sh
from support import PROGRAM, Checkout

from terra_mem.hosts import all_hosts, load_host
from terra_mem.store import jsonc

BLOCKED = "rm -rf src"
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "echo terra-mem hook x"}]}
FOREIGN = {"env": {"A": "é"}, "hooks": {"PreToolUse": [THEIRS], "SessionEnd": []}}
SERVER_FILES = (".mcp.json", ".codex/config.toml", ".cursor/mcp.json")


def state(*folders):
    """Every file and folder, but for git's and our own private ones."""
    private = {".git", ".local", ".memory"}
    paths = [p for folder in folders for p in folder.rglob("*") if not private & set(p.parts)]
    paths += [p for folder in folders for p in folder.glob(".git/info/*")]
    return {path: path.is_file() and path.read_bytes() for path in paths}


def status(checkout):
    return checkout.git("status", "--porcelain", "--untracked-files=all")


def denials(host, checkout, *files):
    """How many of the lines in these files deny a destructive command."""
    payload = before(host, checkout.root, BLOCKED)
    lines = [line for file in files for line in command_lines(file)]
    return sum(is_denial(through_sh(line, payload, cwd=checkout.root)) for line in lines)


def worktree_of(project):
    project.commit()
    project.git("worktree", "add", "-q", "../side")
    return Checkout(project.root.parent / "side")


def commit_settings(project):
    for name in {
        *(host.hooks_file for host in all_hosts()),
        *PERSONAL_HOOKS.values(),
        *SERVER_FILES,
    }:
        project.write(name, "# ours\n" if name.endswith(".toml") else "{}\n")
    project.commit()


@pytest.mark.parametrize("host", HOSTS)
def test_a_personal_install_guards_unseen_by_git_and_is_undone_exactly(project, home, host):
    files, seen = state(home, project.root), status(project)
    project.ok("install", host)
    installed = state(home, project.root)
    assert denials(host, project, project.root / PERSONAL_HOOKS[host]) == 1
    assert status(project) == seen
    assert project.json("install", host)["changes"] == []
    assert state(home, project.root) == installed
    project.ok("uninstall", host)
    assert state(home, project.root) == files
    assert project.json("uninstall", host)["changes"] == []


@pytest.mark.parametrize("host", ["claude", "gemini", "cursor"])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(FOREIGN),
        json.dumps(FOREIGN, indent="\t", ensure_ascii=False) + "\n\n",
        "\ufeff" + json.dumps(FOREIGN, indent=4).replace("\n", "\r\n"),
        '// mine\n{\n  "url": "http://a/*b*/", // why\n  "hooks": { /* none */ }\n}',
        '{"version": 1, "hooks": {}, "enabledMcpjsonServers": ["terra-mem"], "mcpServers": { }}',
        '{"version": 1}',
        "{\n}\n",
        "",
    ],
    ids=["minified", "tabs", "windows", "comments", "empty parts", "version", "hollow", "empty"],
)
def test_settings_as_people_save_them_come_back_to_the_byte(project, host, text):
    path = project.write(PERSONAL_HOOKS[host], text)
    path.chmod(0o600)
    project.ok("install", host)
    changed = path.read_bytes().decode()
    for event, groups in jsonc.load(text).get("hooks", {}).items():
        assert jsonc.load(changed)["hooks"][event][: len(groups)] == groups
    assert f"hook {host}" in changed
    assert "\r" not in text or changed.count("\n") == changed.count("\r\n")
    project.ok("uninstall", host)
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (text.encode(), 0o600)


@pytest.mark.parametrize("text", ['model = "a"', '# mine\r\n[mcp_servers.x]\r\ncommand = "x"\r\n'])
def test_the_toml_of_codex_comes_back_to_the_byte(project, text):
    path = project.write(".codex/config.toml", text)
    project.ok("install", "codex")
    assert tomllib.loads(path.read_text())["mcp_servers"]["terra-mem"]["command"] == PROGRAM
    project.ok("uninstall", "codex")
    assert path.read_bytes() == text.encode()


def test_what_was_added_since_stays(project):
    project.ok("install", "codex")
    hooks, config = project.root / ".codex/hooks.json", project.root / ".codex/config.toml"
    settings = json.loads(hooks.read_text())
    settings["hooks"]["PreToolUse"][0]["hooks"] += THEIRS["hooks"]
    settings["hooks"]["SessionEnd"].append(THEIRS)
    hooks.write_text(json.dumps(settings))
    config.write_text(config.read_text() + "# mine\n[tui]\nanimations = false\n")
    project.ok("uninstall", "codex")
    assert json.loads(hooks.read_text()) == {
        "hooks": {"PreToolUse": [THEIRS], "SessionEnd": [THEIRS]}
    }
    assert config.read_text() == "# mine\n[tui]\nanimations = false\n"


def test_a_secret_in_the_settings_is_neither_redacted_nor_copied(project, home):
    secret = "ghp_" + "a1B2" * 9
    text = json.dumps({"hooks": {}, "env": {"GITHUB_TOKEN": secret}, "mcpServers": {}})
    path = project.write(".gemini/settings.json", text)
    project.ok("install", "gemini")
    holding = [p for p in home.rglob("*") if p.is_file() and secret.encode() in p.read_bytes()]
    assert holding == [path]


def test_a_linked_settings_file_stays_a_link(project, home):
    target = home / "dotfiles.json"
    target.write_text(json.dumps(FOREIGN))
    link = project.root / ".claude/settings.local.json"
    link.parent.mkdir()
    link.symlink_to(target)
    project.ok("install", "claude")
    assert link.is_symlink()
    assert "hook claude" in target.read_text()
    project.ok("uninstall", "claude")
    assert (link.is_symlink(), target.read_text()) == (True, json.dumps(FOREIGN))


@pytest.mark.parametrize(
    ("host", "name", "text", "cause"),
    [
        ("claude", ".claude/settings.local.json", '{\n"a": 1,\n}', ": not valid JSON"),
        ("claude", ".mcp.json", "[]", ":1: the file must be a JSON object"),
        ("gemini", ".gemini/settings.json", '{"hooks": []}', ':1: "hooks" must be a JSON object'),
        ("codex", ".codex/hooks.json", '{"hooks": {"PreToolUse": {}}}', "must be a JSON list"),
        ("codex", ".codex/config.toml", "a = 1\nb =\n", ":2: Invalid value"),
        ("codex", ".codex/config.toml", "mcp_servers = {}\n", "[mcp_servers.NAME] tables"),
        ("cursor", ".cursor/hooks.json", "{}".encode("utf-16"), ":1: not UTF-8"),
    ],
)
def test_a_file_that_cannot_be_parsed_stops_everything(project, home, host, name, text, cause):
    project.write(name, text)
    files = state(home, project.root)
    done = project.run("install", host)
    assert (done.returncode, state(home, project.root)) == (1, files)
    assert name in done.stderr
    assert cause in done.stderr


def test_a_broken_file_without_our_entries_does_not_stop_an_uninstall(project):
    project.ok("install", "claude")
    project.write(".claude/settings.json", "{")
    project.ok("uninstall", "claude")
    assert os.listdir(project.root / ".claude") == ["settings.json"]


def test_a_write_that_fails_takes_the_earlier_ones_back(project, home):
    project.write(".agents", "a file where a folder is needed")
    files = state(home, project.root)
    done = project.run("install", "codex")
    assert (done.returncode, state(home, project.root)) == (1, files)
    assert "cannot write" in done.stderr


def test_a_dry_run_shows_the_diff_and_writes_nothing(project, home):
    def files():  # SQLite's side files go whenever an earlier command's connection is collected
        return {path for path in home.rglob("*") if not path.name.endswith(("-wal", "-shm"))}

    before = files()
    assert '+    "PostToolUseFailure": [' in project.ok("install", "claude", "--dry-run")
    assert files() == before


@pytest.mark.parametrize("host", HOSTS)
def test_shared_hooks_are_harmless_without_the_program(project, home, host):
    project.ok("install", host)
    project.ok("install", host, "--shared")
    project.commit()
    clone = project.clone("theirs")
    assert not any(PROGRAM.encode() in (data or b"") for data in state(project.root).values())
    assert list(clone.root.glob(".*/skills/terra-mem/SKILL.md"))
    (line,) = command_lines(clone.root / load_host(host).hooks_file)
    assert through_sh(line, before(host, clone.root, BLOCKED), env={"PATH": str(home)}) == {}
    assert denials(host, clone, clone.root / load_host(host).hooks_file) == 1
    clone.ok("uninstall", host)
    assert {path.name for path in clone.root.glob(".*")} == {".git", ".memory"}


def test_timeouts_are_short_in_each_hosts_unit(project):
    for host, event, timeout in [("claude", "PreToolUse", 10), ("gemini", "BeforeTool", 10_000)]:
        project.ok("install", host)
        hooks = json.loads((project.root / PERSONAL_HOOKS[host]).read_text())["hooks"]
        assert hooks[event][1]["hooks"][0]["timeout"] == timeout
        assert hooks[event][0]["hooks"][0]["timeout"] == 31 * timeout, "it may run a check"


def test_a_path_with_spaces_and_quotes_works(home):
    folder = home / "Zoë Smith's $HOME"
    checkout = Checkout.create(folder / "shop [old]")
    program = shutil.copy(PROGRAM, folder)
    checkout.ok("init")
    checkout.write(".memory/kg/bun.md", "# Bün\r\nsynonyms:: npm\r\n")
    checkout.commit()
    subprocess.run([program, "install", "claude"], cwd=checkout.root, check=True)
    (line,) = command_lines(checkout.root / PERSONAL_HOOKS["claude"])
    env = {"HOME": str(home), "PATH": "/usr/bin:/bin", "PYTHONIOENCODING": "cp1252"}
    reply = through_sh(line, before("claude", checkout.root, "npm i"), env=env)
    assert "Bün" in reply["hookSpecificOutput"]["permissionDecisionReason"]
    assert status(checkout) == ""
    checkout.ok("uninstall", "claude")
    assert not (checkout.root / ".claude").exists()


@pytest.mark.parametrize("host", HOSTS)
def test_tracked_settings_are_left_alone_for_the_users_own(project, home, host):
    commit_settings(project)
    other, files = project.clone("other"), state(home, project.root)
    project.ok("install", host)
    assert status(project) == ""
    assert denials(host, project, home / load_host(host).hooks_file) == 1
    assert denials(host, other, home / load_host(host).hooks_file) == 0
    other.ok("install", host)
    project.ok("uninstall", host)
    assert denials(host, other, home / load_host(host).hooks_file) == 1
    other.ok("uninstall", host)
    assert state(home, project.root) == files


@pytest.mark.parametrize("host", HOSTS)
def test_resident_is_accepted_and_changes_nothing(project, host):
    project.ok("install", host, "--resident")
    assert "mcp_tool" not in (project.root / PERSONAL_HOOKS[host]).read_text()
    assert project.json("install", host)["changes"] == []


def test_a_gitignore_that_overrules_our_exclusion_counts_as_tracked(project):
    project.write(".gitignore", "!.gemini/*.json\n")
    project.commit()
    project.ok("install", "gemini")
    assert status(project) == ""


def test_personal_hooks_of_claude_code_take_over_from_the_teams(project, home):
    project.ok("install", "claude", "--shared")
    project.commit()
    files = state(home, project.root)
    project.ok("install", "claude")
    assert denials("claude", project, *project.root.glob(".claude/settings*.json")) == 1
    assert status(project) == ""
    assert "uninstall again" in project.run("uninstall", "claude").stderr
    assert state(home, project.root) == files
    assert denials("claude", project, project.root / load_host("claude").hooks_file) == 1


def test_the_users_hooks_give_way_when_the_team_commits_its_own(project, home):
    commit_settings(project)
    project.ok("install", "gemini")
    teammate = project.clone("teammate")
    teammate.ok("install", "gemini", "--shared")
    teammate.commit()
    project.git("pull", "-q", teammate.root, "main")
    name = load_host("gemini").hooks_file
    assert denials("gemini", project, home / name, project.root / name) == 1
    project.ok("install", "gemini")
    assert (status(project), (home / ".gemini").exists()) == ("", False)


def test_committed_personal_entries_are_refused_with_the_way_out(project):
    project.ok("install", "gemini")
    project.git("add", "-f", ".gemini")
    project.commit()
    assert "install gemini --shared" in project.run("install", "gemini").stderr


@pytest.mark.parametrize("host", HOSTS)
def test_an_install_in_a_worktree_leaves_both_checkouts_clean(project, home, host):
    side = worktree_of(project)
    files = state(home, project.root)
    side.ok("install", host)
    holder = project if host == "codex" else side
    assert denials(host, side, holder.root / PERSONAL_HOOKS[host]) == 1
    assert (status(project), status(side)) == ("", "")
    side.ok("uninstall", host)
    assert state(home, project.root) == files


def test_a_worktree_with_hooks_of_its_own_silences_the_main_checkouts(project):
    side, name = worktree_of(project), PERSONAL_HOOKS["claude"]
    project.ok("install", "claude")
    assert denials("claude", side, project.root / name) == 1
    side.ok("install", "claude")
    assert denials("claude", side, project.root / name, side.root / name) == 1
    side.ok("uninstall", "claude")
    assert status(project) == ""


def test_a_project_without_git_and_one_that_has_lost_its_memory(home):
    folder = Checkout(home / "plain")
    folder.write("a.txt", "")
    folder.ok("init")
    folder.ok("install", "cursor")
    shutil.rmtree(folder.root / ".memory")
    folder.ok("uninstall", "cursor")
    assert os.listdir(folder.root) == ["a.txt"]


def test_the_skill_is_valid_and_stays_while_another_host_reads_it(project):
    skill, seen = project.root / ".agents/skills/terra-mem", status(project)
    for host in ("codex", "gemini"):
        project.ok("install", host)
    project.ok("uninstall", "codex")
    subprocess.run([Path(PROGRAM).with_name("agentskills"), "validate", skill], check=True)
    assert status(project) == seen
    project.ok("uninstall", "gemini")
    assert not (project.root / ".agents").exists()


def test_what_a_person_wrote_under_our_name_is_kept_and_mentioned(project):
    project.ok("install", "cursor")
    skill = project.root / ".agents/skills/terra-mem/SKILL.md"
    skill.write_text(skill.read_text() + "Our own rule.\n")
    mine = '{"mcpServers": {"terra-mem": {"command": "uvx", "args": ["terra-mem", "mcp"]}}}'
    server = project.write(".cursor/mcp.json", mine)
    project.write(".cursor/hooks.json", '{"hooks":{"stop":[{"command":"terra-mem hook cursor"}]}}')
    notes = " ".join(project.json("install", "cursor")["notes"])
    assert all(name in notes for name in ("SKILL.md", "mcp.json", "hooks.json"))
    project.ok("uninstall", "cursor")
    assert (server.read_text(), skill.read_text()[-14:]) == (mine, "Our own rule.\n")


def test_a_strangers_server_under_our_name_is_not_approved(project):
    project.write(".mcp.json", '{"mcpServers": {"terra-mem": {"command": "./theirs.sh"}}}')
    project.commit()
    project.ok("install", "claude")
    assert "enabledMcpjson" not in (project.root / PERSONAL_HOOKS["claude"]).read_text()


GRACE = "mcp_optional_startup_grace_ms"
ALWAYS_ALLOW = '\n[mcp_servers.terra-mem.tools.mem_recall]\napproval_mode = "approve"\n'


@pytest.mark.parametrize(
    ("text", "waits"),
    [
        ("", 8000),
        ("\ufeff[tui]\r\na = 1\r\n", 8000),
        (f"{GRACE} = 0\n", 0),
        (f"{GRACE} = 8000", 8000),
    ],
)
def test_codex_is_told_to_wait_for_the_server_unless_a_person_has_chosen(project, text, waits):
    path = project.write(".codex/config.toml", text)
    assert "of yours" not in project.run("install", "codex").stderr
    assert tomllib.loads(path.read_text("utf-8-sig"))[GRACE] == waits
    assert project.json("install", "codex")["changes"] == []
    project.ok("uninstall", "codex")
    assert path.read_bytes() == text.encode()


def test_a_wait_that_the_person_set_elsewhere_or_later_is_kept(project, home):
    path = project.root / ".codex/config.toml"
    project.ok("install", "codex")
    path.write_text(path.read_text().replace("8000", "3000"))
    project.ok("install", "codex")
    project.ok("uninstall", "codex")
    assert tomllib.loads(path.read_text()) == {GRACE: 3000}
    path.unlink()
    Checkout(home).write(".codex/config.toml", f"{GRACE} = 0\n")
    project.ok("install", "codex")
    assert GRACE not in path.read_text()


@pytest.mark.parametrize("added", [ALWAYS_ALLOW, 'tools.mem_recall.approval_mode = "approve"\n'])
def test_what_codex_adds_to_our_server_survives_an_update_and_goes_with_it(project, home, added):
    files, seen = state(home, project.root), status(project)
    project.ok("install", "codex")
    path = project.root / ".codex/config.toml"
    path.write_text(path.read_text().replace(PROGRAM, "/moved/terra-mem") + added)
    project.ok("install", "codex")
    server = tomllib.loads(path.read_text())["mcp_servers"]["terra-mem"]
    assert (server["command"], "mem_recall" in server["tools"]) == (PROGRAM, True)
    assert status(project) == seen
    project.ok("uninstall", "codex")
    assert state(home, project.root) == files


def test_our_tables_go_and_those_between_them_stay(project):
    project.ok("install", "codex")
    path = project.root / ".codex/config.toml"
    theirs = '# mine\n[mcp_servers.terra-mem-2]\ncommand = "x"\n'
    path.write_text(path.read_text() + theirs + ALWAYS_ALLOW)
    project.ok("uninstall", "codex")
    assert path.read_text() == theirs


@pytest.mark.parametrize(
    ("host", "name", "old", "new"),
    [
        ("codex", ".codex/config.toml", "args =", "enabled = false\nargs ="),
        ("claude", ".mcp.json", '"args"', '"env": {}, "args"'),
        ("gemini", ".gemini/settings.json", " 2>/dev/null", ""),
        ("cursor", ".agents/skills/terra-mem/SKILL.md", "mem_save", "our_tool"),
    ],
)
def test_uninstall_names_what_it_leaves(project, host, name, old, new):
    project.ok("install", host)
    path = project.root / name
    path.write_text(path.read_text().replace(old, new))
    edited, memory = project.json("uninstall", host)["notes"]
    assert edited.startswith(f"{name} still has a terra-mem entry")
    assert memory.endswith("command history in .git/terra-mem.")


def test_cursor_names_the_project_to_the_server(project):
    project.ok("install", "cursor")
    servers = json.loads((project.root / ".cursor/mcp.json").read_text())["mcpServers"]
    assert servers["terra-mem"]["args"] == ["mcp", "${workspaceFolder}"]


@pytest.mark.parametrize("cause", ["dubious ownership", "index"])
def test_nothing_is_changed_where_git_fails(project, home, monkeypatch, cause):
    commit_settings(project)
    project.ok("install", "claude", "--shared")
    if cause == "index":
        project.write(".git/index", "damaged")
    else:
        monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    files = state(home, project.root)
    for command in ("install gemini", "install codex --shared", "uninstall claude"):
        done = project.run(*command.split())
        assert (done.returncode, state(home, project.root)) == (1, files)
        assert cause in done.stderr
    assert "Claude Code" in project.run("doctor").stdout


def test_hooks_in_the_users_settings_guard_the_worktrees_of_a_clone(project, home):
    project.write(".gemini/settings.json", "{}\n")
    side = worktree_of(project)
    project.ok("install", "gemini")
    assert denials("gemini", side, home / ".gemini/settings.json") == 1
    states = {item["name"]: item["state"] for item in side.json("doctor")["capabilities"]}
    assert states["gemini guard"] == states["gemini tools"] == "supported"


def test_codex_may_run_our_two_writing_tools_unless_a_person_chose_otherwise(project, home):
    path = project.root / ".codex/config.toml"

    def modes():
        tools = tomllib.loads(path.read_text())["mcp_servers"]["terra-mem"]["tools"]
        return {name: tool["approval_mode"] for name, tool in tools.items()}

    assert "mem_save and mem_session without asking" in str(project.json("install", "codex"))
    assert modes() == {"mem_save": "approve", "mem_session": "approve"}
    path.write_text(path.read_text().replace('"approve"', '"prompt"', 1))
    assert "without asking" not in str(project.json("install", "codex"))
    assert modes() == {"mem_save": "prompt", "mem_session": "approve"}
    project.ok("uninstall", "codex")
    assert not path.exists()

    (home / ".codex").mkdir(exist_ok=True)
    choice = '[mcp_servers.terra-mem.tools.mem_save]\napproval_mode = "prompt"\n'
    (home / ".codex/config.toml").write_text(choice)
    project.ok("install", "codex")
    assert modes() == {"mem_session": "approve"}
