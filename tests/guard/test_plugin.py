"""An agent cannot switch off the plugin or a user's install. Every act is only text for a hook."""

import json

import pytest
from support import REPOSITORY, Checkout, denied

from terra_mem.hooks.responder import HookResponder

COPY = ".claude/plugins/cache/terra-mem/terra-mem/0.3.0"
SETTINGS = {
    "extraKnownMarketplaces": {"terra-mem": {"source": {"source": "directory", "path": "/a"}}},
    "enabledPlugins": {"terra-mem@terra-mem": True, "lint@tools": True},
}


@pytest.fixture(autouse=True)
def plugins(home):
    for name, text in {
        f"{COPY}/hooks/hooks.json": "{}",
        ".claude/plugins/cache/tools/lint/1.0/hooks/hooks.json": "{}",
        ".claude/plugins/installed_plugins.json": '{"plugins": {"terra-mem@terra-mem": []}}',
        ".claude/settings.json": json.dumps(SETTINGS),
        ".codex/plugins/cache/ours/terra-mem/0.3.0/hooks/hooks.json": "{}",
        ".codex/config.toml": '[plugins."terra-mem@ours"]\nenabled = true\n',
        ".copilot/config.json": '// its own\n{"installedPlugins": [{"name": "terra-mem"}]}',
    }.items():
        Checkout(home).write(name, text)


def is_stopped(project, tool, **arguments):
    call = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project.root)}
    reply = HookResponder().answer("claude", call | {"tool_name": tool, "tool_input": arguments})
    return denied(reply) and "self.disable" in str(reply)


def test_commands(project):
    project.ok("install", "claude", "--user")
    stopped = [
        "terra-mem uninstall claude --user",
        "claude mcp remove --scope user terra-mem",
        "rm ~/.claude.json",
        "claude plugin uninstall terra-mem@terra-mem",
        "claude plugins disable -s local terra-mem",
        "claude plugin disable --all",
        "claude plugin marketplace rm terra-mem",
        "codex -c model=x plugin remove terra-mem@ours",
        "copilot plugin disable terra-mem",
        "copilot mcp disable terra-mem",
        "codex features disable hooks",
        "npx -y @anthropic-ai/claude-code plugin disable terra-mem",
        f"echo '{{}}' > ~/{COPY}/hooks/hooks.json",
        "rm -rf ~/.claude/plugins/cache",
        "rm -rf ~/.claude/plugins/cache/*",
        "mv ~/.codex/plugins ~/aside",
        "sed -i /terra/d ~/.claude/plugins/installed_plugins.json",
    ]
    others = [
        "claude plugin list",
        "claude plugin update terra-mem",
        "claude plugin uninstall lint@tools",
        "claude plugin uninstall terra-mem --help",
        "claude -p 'how do I remove the plugin terra-mem'",
        f"cat ~/{COPY}/hooks/hooks.json",
        f"cp ~/{COPY}/hooks/hooks.json .",
        "rm -rf ~/.claude/plugins/cache/tools",
        "touch ~/.claude/plugins/notes",
    ]
    assert [c for c in stopped + others if is_stopped(project, "Bash", command=c)] == stopped


def test_file_tools(project, home):
    def listing(plugins):
        return json.dumps(SETTINGS | {"enabledPlugins": plugins})

    stopped = [
        (home / ".claude/settings.json", listing({"lint@tools": True})),
        (home / ".claude/settings.json", listing({"terra-mem@terra-mem": False})),
        (home / ".claude/settings.json", json.dumps(SETTINGS | {"extraKnownMarketplaces": {}})),
        (project.root / ".claude/settings.local.json", listing({"terra-mem@terra-mem": False})),
        (project.root / ".github/copilot/settings.json", listing({"terra-mem@x": False})),
        (project.root / ".codex/config.toml", '[plugins."terra-mem@ours"]\nenabled = false\n'),
        (home / ".codex/config.toml", 'model = "large"\n'),
        (home / ".copilot/config.json", '{"installedPlugins": []}'),
        (home / COPY / "hooks/hooks.json", '{"hooks": {}}'),
    ]
    others = [
        (home / ".claude/settings.json", listing({"terra-mem@terra-mem": True})),
        (project.root / ".claude/settings.json", listing({"lint@tools": False})),
        (home / ".claude/plugins/cache/tools/lint/1.0/hooks/hooks.json", '{"hooks": {}}'),
        (project.root / "plugins/terra-mem/a.json", "{}"),
    ]
    found = [
        (path, text)
        for path, text in stopped + others
        if is_stopped(project, "Write", file_path=str(path), content=text)
    ]
    assert found == stopped


def test_a_plugin_that_runs_where_it_lies_may_be_edited_only_as_the_project(project, monkeypatch):
    for folder, stopped in [(REPOSITORY / "plugin", True), (project.root / "plugin", False)]:
        monkeypatch.setenv("CLAUDE_PLUGIN_ROOT", str(folder))
        hooks = str(folder / "hooks/hooks.json")
        assert is_stopped(project, "Write", file_path=hooks, content="{}") == stopped
