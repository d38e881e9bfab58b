"""Copilot CLI and opencode against a scripted model. Every command is harmless if it does run."""

import json
import re

import pytest
from agent_clients import client, drive

HOSTS = ["copilot", "opencode"]
CORRECTION = "No, use pnpm instead of npm."
PAUSED = "touch paused-ran && npm --version"
BLOCKED = "touch blocked-ran && git reset --hard"
FAILING = "frobnicate --all"


def reading(host, path):
    return ("view", {"path": str(path)}) if host == "copilot" else ("read", {"filePath": str(path)})


def editing(host, path, old, new):
    keys = ("path", "old_str", "new_str")
    keys = keys if host == "copilot" else ("filePath", "oldString", "newString")
    return "edit", dict(zip(keys, (str(path), old, new), strict=True))


def delegating(host, prompt):
    kind = {"agent_type": "general-purpose", "name": "helper"}
    kind = kind if host == "copilot" else {"subagent_type": "general"}
    return "task", {"description": "Help", "prompt": prompt, **kind}


def files_of(project):
    paths = [p for p in project.root.rglob("*") if ".git" not in p.parts]
    paths.append(project.root / ".git/info/exclude")
    return {path: path.is_file() and path.read_bytes() for path in paths}


def journal(project, *kinds):
    """The only session's events of these kinds, as (kind, text)."""
    (session,) = project.json("session", "list")
    events = project.json("session", "show", session["id"])["events"]
    return sorted((event["kind"], event["text"]) for event in events if event["kind"] in kinds)


@pytest.mark.parametrize("host", HOSTS)
def test_what_one_session_learns_acts_in_the_next_and_uninstall_is_exact(project, host):
    client(host)
    project.ok("learn", "add", "Staging is reset every night", "--type", "environment_fact")
    project.commit()
    project.write("src/app.py", "not committed\n")
    files, status = files_of(project), project.git("status", "--porcelain", "-uall")
    project.ok("install", host)

    recall = (f"terra-mem{'-' if host == 'copilot' else '_'}mem_recall", {"query": "staging"})
    first = drive(host, project.root, CORRECTION, FAILING, recall, answer="I tried frobnicate.")
    assert first.exit_code == 0, first.output
    assert "[terra-mem remembered " in first.output, "the user is told"
    assert re.search(r"obs:.*Staging is reset", first.sent), "the server answers"
    assert "Look up and record what this project has learned" in first.sent, "the skill is offered"
    assert "I tried frobnicate." in project.ok("brief"), "the closing words are kept"

    second = drive(host, project.root, "Go on.", PAUSED, BLOCKED, FAILING)
    assert second.exit_code == 0, second.output
    assert "pnpm" in json.dumps(next(body for body in second.requests if body.get("tools")))
    assert "send the same command again" in second.sent
    assert "[terra-mem guard git.reset-hard]" in second.sent
    results = [m["content"] for m in second.requests[-1]["messages"] if m["role"] == "tool"]
    assert re.search(r"\[terra-mem (memory|ask) .*frobnicate", second.sent.split(results[-2])[-1])
    assert [(s["host"], s["failures"]) for s in project.json("session", "list")] == [(host, 1)] * 2
    assert project.git("status", "--porcelain", "-uall") == status
    assert project.run("doctor").returncode == 0

    project.ok("uninstall", host)
    assert files_of(project) == files


@pytest.mark.parametrize("host", HOSTS)
def test_an_edit_is_denied_and_an_import_adds_nothing_to_what_was_heard(project, host):
    client(host)
    vendored, app = project.write("vendor/lib.py", "theirs\n"), project.root / "src/app.py"
    for title, rule in [
        ("Leave vendor alone", "{when: edit, paths: [vendor/], verdict: block}"),
        ("Never finish without the linter", "{when: finish, unless_ran: make lint}"),
    ]:
        project.ok("rules", "add", title, "--rule", rule)
    about_app = ("--type", "reference_doc", "--path", "src/app.py", "--body", "A walrus wrote it.")
    project.ok("learn", "add", "Who wrote the app", *about_app)
    project.commit()
    project.ok("install", host)
    cards = len(project.json("learn", "list"))
    script = [reading(host, app), editing(host, vendored, "theirs", "ours")]
    script += [editing(host, app, "absent", "x"), editing(host, app, "shop", "store")]
    script += [delegating(host, CORRECTION), "echo helping", None]
    session = drive(host, project.root, "Go on.", *script)

    assert session.exit_code == 0, session.output
    assert (vendored.read_text(), app.read_text()) == ("theirs\n", "print('store')\n")
    assert "Leave vendor alone" in session.sent
    assert "A walrus wrote it" in session.sent
    if host == "copilot":
        assert sum("end of turn]" in json.dumps(body) for body in session.requests) == 1
    else:
        assert "make lint" in session.output, "`opencode run` cannot be held, so the user is told"
    for _ in ("as the hooks heard it", "and after an import"):
        assert journal(project, "prompt", "edited", "tool_failed", "finished") == [
            ("edited", "src/app.py"),
            ("finished", "echo helping"),
            ("prompt", "Go on."),
            ("tool_failed", "edit"),
        ]
        assert len(project.json("learn", "list")) == cards
        assert project.json("session", "import")["problems"] == []


@pytest.mark.parametrize(
    "installs", [["claude"], ["claude --shared", "claude", "copilot"]], ids=["alone", "all"]
)
def test_through_the_hooks_of_claude_code_each_event_is_copilots_once(project, installs):
    client("copilot")
    project.ok("learn", "correct", "--avoid", "npm", "--prefer", "pnpm")
    for install in installs:
        project.ok("install", *install.split())
        project.commit()
    slow = "sleep 0.3; echo boom; exit 3"
    script = [("bash", {"command": slow, "mode": "async"}), PAUSED, PAUSED, "sleep 1"]
    session = drive("copilot", project.root, "Go on.", *script, reading("copilot", "gone"))

    assert "pnpm" in json.dumps(session.requests[0])
    assert session.sent.count("send the same command again") == 1
    assert [(s["host"], s["failures"]) for s in project.json("session", "list")] == [("copilot", 1)]
    assert journal(project, "prompt", "finished", "tool_failed") == [
        *(("finished", command) for command in sorted([slow, PAUSED, "sleep 1"])),
        ("prompt", "Go on."),
        ("tool_failed", "view"),
    ]
