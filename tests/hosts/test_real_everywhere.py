"""The real clients, with an install for every project. Every command is harmless if it runs."""

import json
import os
import re
from pathlib import Path

import pytest
from agent_clients import approve_codex_hooks, client, drive, run_beside_model
from support import REPOSITORY, Checkout

BLOCKED = "touch blocked-ran && git reset --hard"
PLUGIN_HOSTS = ["claude", "codex", "copilot"]
RECALL = {
    "claude": "mcp__plugin_terra-mem_terra-mem__mem_recall",
    "codex": "mcp__terra_mem.mem_recall",
    "copilot": "terra-mem-mem_recall",
}


def run_client(host, folder, *arguments):
    done = run_beside_model(host, folder, [client(host), *arguments])
    assert done.exit_code == 0, done.output
    return done.output


def add_plugin(host, home):
    run_client(host, home, "plugin", "marketplace", "add", REPOSITORY)
    run_client(host, home, "plugin", "add" if host == "codex" else "install", "terra-mem@terra-mem")


def heard(project):
    """Of the only session: its host, and how often its prompt and its commands were recorded."""
    (session,) = project.json("session", "list")
    kinds = [event["kind"] for event in project.json("session", "show", session["id"])["events"]]
    return session["host"], kinds.count("prompt"), kinds.count("finished")


@pytest.fixture
def shop(project):
    """A project with a rule, a fact, and work that a reset would lose."""
    project.ok("learn", "correct", "--avoid", "npm", "--prefer", "pnpm")
    project.ok("learn", "add", "Staging is reset every night", "--type", "environment_fact")
    project.commit()
    project.write("src/app.py", "not committed\n")
    return project


@pytest.mark.parametrize("folder", [".", "plugin"])
def test_claude_code_finds_the_plugin_valid(home, folder):
    assert "passed" in run_client(
        "claude", home, "plugin", "validate", "--strict", REPOSITORY / folder
    )


@pytest.mark.parametrize("host", PLUGIN_HOSTS)
def test_the_plugin_briefs_denies_and_serves_in_a_subfolder(shop, home, host):
    add_plugin(host, home)
    flags = {
        "claude": [f"--allowedTools={RECALL[host]}"],
        "codex": ["-c", "mcp_optional_startup_grace_ms=20000"],
    }
    recall = (RECALL[host], {"query": "staging"})
    session = drive(
        host, shop.root / "src", "Go on.", BLOCKED, "true", recall, flags=flags.get(host, ())
    )
    assert "pnpm" in json.dumps(session.requests[0]), "the briefing"
    assert "[terra-mem guard git.reset-hard]" in session.sent
    assert not (shop.root / "src/blocked-ran").exists()
    assert re.search(r"obs:.*Staging is reset", session.sent)
    assert heard(shop) == (host, 1, 1)


@pytest.mark.parametrize("host", PLUGIN_HOSTS)
def test_the_plugin_and_two_installs_handle_each_event_once(shop, home, host):
    add_plugin(host, home)
    shop.ok("install", host, "--user")
    shop.ok("install", host)
    paused = "echo >> tries && npm --version"
    session = drive(host, shop.root, "Go on.", paused, paused)
    assert (shop.root / "tries").read_text() == "\n"
    assert session.sent.count("send the same command again") == 1
    assert heard(shop) == (host, 1, 1)


@pytest.mark.parametrize("host", ["claude", "copilot"])  # `codex exec` shows no hook's message
def test_without_the_program_the_plugin_breaks_nothing(shop, home, monkeypatch, host):
    add_plugin(host, home)
    folders = os.environ["PATH"].split(os.pathsep)
    monkeypatch.setenv(
        "PATH", os.pathsep.join(f for f in folders if not Path(f, "terra-mem").exists())
    )
    flags = ["--output-format=stream-json", "--verbose"] * (host == "claude")
    session = drive(host, shop.root, "Go on.", "touch ran", flags=flags)
    assert (session.exit_code, (shop.root / "ran").exists()) == (0, True)
    assert "cannot find the terra-mem command" in session.output


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "copilot", "opencode"])
def test_a_user_install_acts_in_a_subfolder_and_not_elsewhere(shop, home, host):
    other = Checkout.create(home / "work/other")
    other.ok("install", host, "--user")
    shop.ok("install", host, "--shared")  # which some hosts do not load in a subfolder
    session = drive(host, shop.root / "src", "Go on.", BLOCKED, "true")
    assert "[terra-mem guard git.reset-hard]" in session.sent
    assert heard(shop) == (host, 1, 1)
    assert "mem_recall" in json.dumps(session.requests) or host == "gemini", "its policy hides them"

    outside = drive(host, other.root, "Go on.", "true")
    assert not re.search(r"mem_recall|\[terra-mem (memory|guard|fault)", str(outside.requests))
    assert not re.search("terra-mem|MCP", outside.output)
    assert "terra-mem" in outside.sent, "the skill, which says that it is not for this folder"
    assert not (other.root / ".git/terra-mem").exists()

    if host == "copilot":  # it rewrites every entry
        run_client(host, home, "mcp", "add", "other", "--", "true")
    other.ok("uninstall", host, "--user")
    settings = [p for p in home.glob(".*") if p.is_file()] + list(
        home.glob(".*/*.[jt][so][om][nl]")
    )
    assert [path for path in settings if "terra-mem" in path.read_text()] == []


@pytest.mark.parametrize("way", ["plugin", "user"])
def test_doctor_agrees_with_codex_on_whether_the_hooks_are_approved(shop, home, way):
    client("codex")
    if way == "plugin":
        add_plugin("codex", home)
    else:
        shop.ok("install", "codex", "--user")
    assert "approve the hooks in /hooks" in shop.run("doctor").stdout
    approve_codex_hooks(shop.root)
    assert shop.ok("doctor").endswith("Everything that is set up works.\n")
    drive("codex", shop.root, "Go on.", "true", approve_hooks=False)
    assert heard(shop) == ("codex", 1, 1)
