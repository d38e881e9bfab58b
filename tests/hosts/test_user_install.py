"""`install --user`: once, for every project that a person has initialised."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
from mcp_agent import connected
from recorded import before, command_lines, is_denial, recorded, through_sh
from support import DATA, PROGRAM, Checkout

from terra_mem.hosts import HOST_NAMES, load_host
from terra_mem.hosts.setup import edits
from terra_mem.hosts.setup.targets import everywhere_targets

BLOCKED = "git push --force origin main"
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "echo theirs"}]}


@pytest.fixture
def nowhere(home):
    """A folder in no project."""
    (home / "notes").mkdir()
    return Checkout(home / "notes")


def everything(folder):
    """Every file, folder and link, but for the projects."""
    paths = (path for path in folder.rglob("*") if "work" not in path.relative_to(folder).parts)
    return {path: (path.is_symlink(), path.is_file() and path.read_bytes()) for path in paths}


def names(folder):
    """SQLite's side files go whenever an earlier command's connection is collected."""
    return {path for path in folder.rglob("*") if not path.name.endswith(("-wal", "-shm"))}


def user_file(host, what="hooks"):
    return Path(getattr(everywhere_targets(load_host(host)), what).file.path)


def replies(payload, *files):
    lines = [line for file in files for line in command_lines(file)]
    return [through_sh(line, payload, cwd=payload.get("cwd") or None) for line in lines]


def denials(host, folder, *files):
    return sum(map(is_denial, replies(before(host, folder, BLOCKED), *files)))


def states(checkout):
    return {item["name"]: item["state"] for item in checkout.json("doctor")["capabilities"]}


def track_settings(project, host):
    """So that a personal install has to use the user's files."""
    found = load_host(host)
    for name in {found.hooks_file, found.personal_hooks_file, found.server_file} - {""}:
        project.write(name, "# ours\n" if name.endswith(".toml") else "{}\n")
    project.commit()


@pytest.mark.parametrize("host", HOST_NAMES)
def test_it_guards_projects_worktrees_and_subfolders_and_is_undone_exactly(
    project, nowhere, home, host
):
    project.commit()
    project.git("worktree", "add", "-q", "../side")
    files = everything(home)
    assert "--scope=user" in nowhere.ok("install", host, "--user", "--dry-run")
    assert everything(home) == files

    nowhere.ok("install", host, "--user")
    installed = everything(home)
    for folder in (project.root, project.root / "src", project.root.parent / "side"):
        assert denials(host, folder, user_file(host)) == 1
    assert project.git("status", "--porcelain", "--ignored") == ""
    assert project.json("install", host, "--user")["changes"] == []
    assert "mem_recall" in user_file(host, "skill").read_text()
    assert everything(home) == installed

    nowhere.ok("uninstall", host, "--user", "--dry-run")
    assert everything(home) == installed
    nowhere.ok("uninstall", host, "--user")
    assert everything(home) == files
    assert nowhere.json("uninstall", host, "--user")["changes"] == []


@pytest.mark.parametrize("order", [HOST_NAMES, HOST_NAMES[::-1]], ids=["same", "reverse"])
def test_all_hosts_go_without_a_trace_in_any_order(nowhere, home, order):
    files = everything(home)
    for host in HOST_NAMES:
        nowhere.ok("install", host, "--user")
    for number, host in enumerate(order):
        assert all(user_file(left, "skill").exists() for left in order[number:])
        nowhere.ok("uninstall", host, "--user")
    assert everything(home) == files


@pytest.mark.parametrize("host", HOST_NAMES)
def test_outside_a_project_it_says_and_writes_nothing(repo, nowhere, home, tmp_path, host):
    nowhere.ok("install", host, "--user")
    files = names(tmp_path)
    for folder in (repo.root, nowhere.root, home):
        assert replies(before(host, folder, BLOCKED), user_file(host)) == [{}]
    assert replies({"cwd": str(repo.root), "prompt": 5}, user_file(host)) == [{}]
    assert names(tmp_path) == files


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_server_has_tools_only_in_an_initialised_project(project, nowhere, tmp_path, mode):
    project.commit()
    clone = project.clone("theirs")
    files = names(tmp_path)
    for folder in (nowhere.root, clone.root):
        with connected(folder, args=["--scope=user"], mode=mode) as agent:
            assert (agent.tools(), agent.instructions) == ([], None)
    assert names(tmp_path) == files
    with connected(project.root / "src", args=["--scope=user"], mode=mode) as agent:
        assert agent.save("A walrus") in project.ok("learn", "list")


def test_a_clone_that_was_never_trusted_gets_the_guard_and_one_notice(project, tmp_path):
    project.ok("learn", "correct", "--avoid", "npm", "--prefer", "bun")
    project.commit()
    project.ok("install", "claude", "--user")
    clone, hooks = project.clone("theirs"), user_file("claude")
    files = names(tmp_path)
    (start,) = replies(recorded("claude", "SessionStart", clone.root), hooks)
    assert (list(start), "terra-mem trust" in start["systemMessage"]) == (["systemMessage"], True)
    assert replies(recorded("claude", "UserPromptSubmit", clone.root), hooks) == [{}]
    assert replies(before("claude", clone.root, "npm i"), hooks) == [{}]
    assert denials("claude", clone.root, hooks) == 1
    assert names(tmp_path) == files
    clone.ok("trust", "--yes")
    assert is_denial(*replies(before("claude", clone.root, "npm i"), hooks))


def test_a_fresh_clone_with_the_teams_hooks_is_answered_once(project):
    project.ok("install", "claude", "--shared")
    project.commit()
    project.ok("install", "claude", "--user")
    clone = project.clone("theirs")
    shared = clone.root / ".claude/settings.json"
    assert denials("claude", clone.root, user_file("claude"), shared) == 1


@pytest.mark.parametrize("kind", ["personal", "shared"])
def test_beside_an_install_of_0_2_0_each_event_is_handled_once(project, kind):
    text = (DATA / "installs-0.2.0" / f"{kind}.json").read_text().replace("@PROGRAM@", PROGRAM)
    for name, content in json.loads(text)["after"].items():
        project.write(name, content)
    project.ok("install", "gemini", "--user")
    assert denials("gemini", project.root, project.root / ".gemini/settings.json") == 1
    assert denials("gemini", project.root, user_file("gemini")) == 0, "the same event"
    assert denials("gemini", project.root / "src", user_file("gemini")) == 1
    assert states(project)["gemini edits"] == "supported", "which only the user's hooks give"


@pytest.mark.parametrize(
    ("host", "installs", "first_out"),
    [
        *((host, ["", "--user"], "--user") for host in HOST_NAMES),
        ("claude", ["--user", ""], ""),
        ("codex", ["", "--user"], ""),
        ("codex", ["--user", ""], "--user"),
    ],
)
def test_it_shares_the_users_files_with_a_personal_install(
    project, home, host, installs, first_out
):
    track_settings(project, host)
    other = project.clone("other")
    other.ok("init")
    user_file(host).parent.mkdir(parents=True)
    user_file(host).write_text('{"version": 1, "hooks": { } }\r\n')
    files = {path: data for path, data in everything(home).items() if ".local" not in path.parts}
    for flag in installs:
        project.ok("install", host, *flag.split())
    lines = user_file(host).read_text()

    project.ok("uninstall", host, *first_out.split())
    assert user_file(host).read_text() == lines, "a changed line may need approval again"
    assert denials(host, project.root, user_file(host)) == 1
    assert denials(host, other.root, user_file(host)) == (first_out == "")
    assert states(project)[f"{host} tools"] == "supported"

    project.ok("uninstall", host, *([] if first_out else ["--user"]))
    assert {p: data for p, data in everything(home).items() if ".local" not in p.parts} == files


def test_a_project_install_of_codex_does_not_lean_on_the_users(project):
    project.ok("install", "codex", "--user")
    project.ok("install", "codex")
    project.ok("uninstall", "codex", "--user")
    config = tomllib.loads((project.root / ".codex/config.toml").read_text())
    assert set(config["mcp_servers"]["terra-mem"]["tools"]) == {"mem_save", "mem_session"}
    assert config["mcp_optional_startup_grace_ms"] == 8000


def test_settings_copied_from_another_machine_work_and_can_be_removed(project, home):
    track_settings(project, "gemini")
    other = project.clone("other")
    other.ok("init")
    project.ok("install", "gemini", "--user")
    shutil.rmtree(home / ".local")
    assert denials("gemini", other.root, user_file("gemini")) == 1
    project.ok("install", "gemini")
    project.ok("uninstall", "gemini")
    assert denials("gemini", other.root, user_file("gemini")) == 1
    shutil.rmtree(home / ".local")
    project.ok("uninstall", "gemini", "--user")
    assert not (home / ".gemini").exists()


def test_uninstall_user_leaves_a_personal_install_in_the_users_files_alone(project):
    track_settings(project, "gemini")
    project.ok("install", "gemini")
    assert project.json("uninstall", "gemini", "--user")["changes"] == []
    assert denials("gemini", project.root, user_file("gemini")) == 1


def test_what_the_host_wrote_since_stays(nowhere, home):
    nowhere.ok("install", "claude", "--user")
    for name, added in [(".claude.json", {"numStartups": 3}), (".claude/settings.json", {"a": 1})]:
        (home / name).write_text(json.dumps(json.loads((home / name).read_text()) | added))
    nowhere.ok("uninstall", "claude", "--user")
    assert json.loads((home / ".claude.json").read_text()) == {"numStartups": 3}
    assert json.loads((home / ".claude/settings.json").read_text()) == {"a": 1}
    assert not (home / ".local").exists()


def test_claude_codes_one_file_of_servers_comes_back_whichever_install_goes_first(project, home):
    project.write(".mcp.json", "{}\n")
    project.commit()
    text = '{"mcpServers": { }, "projects": {}}'
    (home / ".claude.json").write_text(text)
    for command in ("install", "install --user", "uninstall", "uninstall --user"):
        project.ok(*command.split(), "claude")
    assert (home / ".claude.json").read_text() == text


def test_a_file_that_the_host_saves_meanwhile_is_not_written_over(nowhere, home, monkeypatch):
    def after_the_host(changes):
        (home / ".claude.json").write_text('{"numStartups": 4}')
        apply_changes(changes)

    apply_changes = edits.apply_changes
    monkeypatch.setattr(edits, "apply_changes", after_the_host)
    assert "try again" in nowhere.run("install", "claude", "--user").stderr
    assert {path.name for path in home.glob(".*")} == {".gitconfig", ".claude.json"}
    assert (home / ".claude.json").read_text() == '{"numStartups": 4}'


@pytest.mark.parametrize(
    ("host", "variable", "made"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json .claude.json skills/terra-mem/SKILL.md"),
        ("codex", "CODEX_HOME", "hooks.json config.toml"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json .agents/skills/terra-mem/SKILL.md"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/terra-mem.json opencode/plugins/terra-mem.js"),
        ("copilot", "COPILOT_HOME", "hooks/terra-mem.json mcp-config.json"),
    ],
)
def test_a_moved_folder_is_honoured(nowhere, home, monkeypatch, host, variable, made):
    moved = home / "else where" / host
    monkeypatch.setenv(variable, str(moved))
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "my" / "data"))
    files = everything(home)
    nowhere.ok("install", host, "--user")
    assert {p for p in moved.rglob("*") if p.is_file()} == {moved / name for name in made.split()}
    assert {path.name for path in home.glob(".*")} <= {".gitconfig", ".agents"}
    nowhere.ok("uninstall", host, "--user")
    assert everything(home) == files


def test_linked_dotfiles_stay_links_even_where_git_tracks_them(nowhere, home):
    dotfiles = Checkout.create(home / "dotfiles")
    dotfiles.write("claude/settings.json", json.dumps({"hooks": {"PreToolUse": [THEIRS]}}))
    dotfiles.write("claude.json", "{}")
    dotfiles.commit()
    (home / ".claude").symlink_to("dotfiles/claude")
    (home / ".claude.json").symlink_to("dotfiles/claude.json")
    files = everything(home)
    nowhere.ok("install", "claude", "--user")
    assert "--scope=user" in (dotfiles.root / "claude.json").read_text()
    nowhere.ok("uninstall", "claude", "--user")
    assert everything(home) == files


def test_a_file_that_cannot_be_parsed_stops_everything(nowhere, home):
    (home / ".claude.json").write_text('{\n"a": 1,\n}')
    files, done = everything(home), nowhere.run("install", "claude", "--user")
    assert (done.returncode, everything(home)) == (1, files)
    assert f"{home}/.claude.json:3: not valid JSON" in done.stderr


def test_the_wrong_flag_is_answered_with_the_right_one(project, nowhere):
    both = project.run("install", "claude", "--user", "--shared")
    assert (both.returncode, "not both" in both.stderr) == (2, True)
    assert "install claude --user" in nowhere.run("install", "claude").stderr
    nowhere.ok("install", "claude", "--user")
    assert "uninstall claude --user" in project.run("uninstall", "claude").stderr
    assert "uninstall claude --user" in nowhere.run("uninstall", "claude").stderr


def test_doctor_and_init_know_of_it(repo):
    repo.ok("install", "claude", "--user")
    assert repo.json("init")["next"][0].startswith("start a new Claude Code session")
    report = next(item for item in repo.json("doctor")["hosts"] if item["host"] == "claude")
    assert (report["scope"], report["probes"][0]["ok"]) == ("user", True)
    assert repo.ok("doctor").endswith("Everything that is set up works.\n")

    repo.ok("install", "claude", "--shared")
    assert states(Checkout(repo.root / "src"))["claude guard"] == "supported"
    repo.ok("uninstall", "claude")
    user_file("claude").write_text("{}")
    (lost,) = (i for i in repo.json("doctor")["capabilities"] if i["state"] == "degraded")
    assert lost["recovery"] == "terra-mem install claude --user"


def test_codex_is_said_to_wait_for_approval(nowhere):
    notes = nowhere.json("install", "codex", "--user")["notes"]
    (waiting,) = (note for note in notes if note.startswith("Still to do"))
    assert "/hooks" in waiting


def test_doctor_names_an_older_copy_whose_hooks_would_answer_too(project, home):
    older = Checkout(home).write("old/terra-mem", "#!/bin/sh\necho 'Usage: terra-mem mcp'\n")
    older.chmod(0o755)
    project.ok("install", "claude")
    hooks = project.root / ".claude/settings.local.json"
    hooks.write_text(hooks.read_text().replace(PROGRAM, str(older)))
    project.ok("install", "claude", "--user")
    assert states(project)["claude hooks"] == "degraded"
    project.ok("install", "claude")
    assert project.run("doctor").returncode == 0


@pytest.mark.parametrize("host", ["claude", "gemini"])
def test_in_the_home_folder_a_projects_commands_leave_it_alone(home, host):
    at_home = Checkout(home)
    at_home.ok("install", host, "--user")
    files = everything(home)
    assert f"uninstall {host} --user" in at_home.run("uninstall", host).stderr
    assert everything(home) == files
    at_home.ok("init")
    assert "serve it already" in at_home.run("install", host, "--shared").stderr
