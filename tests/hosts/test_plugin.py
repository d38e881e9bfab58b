"""The plugin at the repository's root, without a host. `test_real_everywhere` installs it."""

import json
import os
import re

import pytest
from recorded import before, is_denial, recorded, through_sh
from support import REPOSITORY, Checkout

from terra_mem.hosts import load_host
from terra_mem.hosts.plugin import plugin_files

PLUGIN = REPOSITORY / "plugin"
HOOKS = json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"]
BLOCKED = "git push --force origin main"
LISTS = {
    "claude": (".claude/settings.json", '{"enabledPlugins": {"terra-mem@ours": true}}'),
    "codex": (".codex/config.toml", '[plugins."terra-mem@ours"]\nenabled = true\n'),
    "copilot": (".copilot/settings.json", '{"enabledPlugins": {"terra-mem@ours": true}}'),
}


def replies(payload, **variables):
    """What the plugin's hooks say to a payload, when they are run in its folder."""
    groups = HOOKS.get(payload["hook_event_name"], ())
    tool = payload.get("tool_name", "")
    lines = [g["hooks"][0]["command"] for g in groups if re.search(g.get("matcher", ""), tool)]
    env = os.environ | {"CLAUDE_PLUGIN_ROOT": str(PLUGIN)} | variables
    return list(filter(None, (through_sh(line, payload, cwd=PLUGIN, env=env) for line in lines)))


def test_it_is_what_the_table_of_install_gives():
    written = {name: (REPOSITORY / name).read_text() for name in plugin_files()}
    assert written == plugin_files(), "run python docs/generate.py"


def test_it_has_a_hook_for_all_that_codex_is_installed_with():
    for wanted in load_host("codex").subscriptions:
        tool = wanted.matcher.replace("apply_patch", "Edit")  # Codex's own alias
        (group, *_) = (g for g in HOOKS[wanted.event] if re.search(g.get("matcher", ""), tool))
        assert group["hooks"][0]["timeout"] == wanted.seconds


def test_each_host_is_known_by_its_payloads_alone(project):
    like_claude = {"hook_event_name": "SessionStart", "cwd": str(project.root), "source": "new"}
    starts = {
        "claude": recorded("claude", "SessionStart", project.root),
        "codex": recorded("codex", "SessionStart", project.root),
        "copilot": like_claude | {"session_id": "c1", "timestamp": "2026-12-31T09:45:43.000Z"},
    }
    starts["codex-ephemeral"] = starts["codex"] | {"session_id": "e1", "transcript_path": None}
    for payload in starts.values():
        replies(payload, COPILOT_CLI="1")  # as when one host was started from another
    heard = {session["id"]: session["host"] for session in project.json("session", "list")}
    assert heard == {start["session_id"]: name.split("-")[0] for name, start in starts.items()}


def test_outside_a_project_it_says_and_writes_nothing(repo, tmp_path):
    files = set(tmp_path.rglob("*"))
    data = {"CLAUDE_PLUGIN_DATA": str(tmp_path / "data")}
    assert replies(recorded("claude", "SessionStart", repo.root), **data) == []
    assert replies(before("claude", repo.root, BLOCKED), **data) == []
    assert set(tmp_path.rglob("*")) == files


@pytest.mark.parametrize("key", ["systemMessage", "message"])
def test_a_missing_program_is_told_once_and_again_after_it_was_there(project, home, key):
    data = {"CLAUDE_PLUGIN_DATA": str(home / "plug in/data")}
    data |= {"COPILOT_PLUGIN_ROOT": str(PLUGIN)} if key == "message" else {}
    start, without = recorded("claude", "SessionStart", project.root), data | {"PATH": str(home)}
    for _ in range(2):
        (notice,) = replies(start, **without)
        assert "cannot find the terra-mem command on PATH" in notice[key]
        assert replies(start | {"session_id": "next"}, **without) == []
        assert replies(before("claude", project.root, BLOCKED), **without) == []
        assert "cannot find" not in str(replies(start, **data))
    assert is_denial(*replies(before("claude", project.root, BLOCKED), **data))


def test_a_notice_that_no_one_may_have_seen_comes_again_the_next_day(project, home):
    start = recorded("claude", "SessionStart", project.root)
    without = {"CLAUDE_PLUGIN_DATA": str(home / "data"), "PATH": str(home)}
    replies(start, **without)
    os.utime(home / "data/told-missing", (0, 0))
    assert [len(replies(start, **without)) for _ in range(2)] == [1, 0]


@pytest.mark.parametrize("host", LISTS)
def test_doctor_knows_of_it(project, home, host):
    name, text = LISTS[host]

    def report():
        return next(item for item in project.json("doctor")["hosts"] if item["host"] == host)

    Checkout(home).write(name, text)
    assert (report()["scope"], [probe["ok"] for probe in report()["probes"]]) == ("plugin", [True])
    assert project.run("doctor").returncode == (host == "codex"), "it waits for approval"
    assert "terra-mem@ours stays on" in project.run("uninstall", host).stderr
    Checkout(home).write(name, text.replace("true", "false"))
    assert not report()["installed"]


def test_doctor_misses_the_program_and_a_project_may_turn_the_plugin_off(project, home):
    Checkout(home).write(*LISTS["claude"])
    done = project.spawn("doctor", env={"PATH": "/usr/bin:/bin"})
    assert (done.returncode, "put terra-mem on PATH" in done.stdout) == (1, True)
    project.write(".claude/settings.local.json", LISTS["claude"][1].replace("true", "false"))
    assert "Claude Code: not installed" in project.ok("doctor")
