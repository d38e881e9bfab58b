"""The whole ladder, from a command that fails under a real agent to a skill that it is offered."""

import json
import subprocess

from agent_clients import client, drive

FAILING = "python3 -m invoices"
FIXED = f"PYTHONPATH=src {FAILING}"


def test_a_failing_session_becomes_a_skill_that_claude_code_lists(project):
    client("claude")
    project.write("src/invoices.py", "open('sent', 'a').write('x')\n")
    project.ok("install", "claude")
    first = drive("claude", project.root, "Send the invoices.", FAILING, FIXED)
    assert first.exit_code == 0, first.output

    [draft] = project.json("review")
    [card] = project.json("review", "--accept", draft["id"])
    assert (card["type"], card["scope"], card["fix"]) == ("error_resolution", "team", FIXED)
    playbook = project.json("learn", "promote", card["id"])
    for _ in range(5):
        replay = project.json("procedure", "replay", playbook["procedure"], "--yes")
        assert replay["outcome"] == "success"
    assert len((project.root / "sent").read_text()) >= 6
    standard = project.json("learn", "promote", playbook["id"])
    skill = project.json("learn", "promote", standard["id"])
    for path in skill["paths"]:
        subprocess.run(["agentskills", "validate", path], check=True)
    project.ok("check")

    # Without our hooks, whatever names the skill or the fix comes from the client's own reading.
    project.ok("uninstall", "claude")
    use = ("Skill", {"skill": skill["name"]})
    second = drive("claude", project.root, "Go on.", use, flags=["--allowedTools", "Skill"])
    listed = f"- {skill['name']}: "
    assert listed not in first.sent
    assert listed in json.dumps(second.requests[0])
    assert f"terra-mem procedure replay {playbook['procedure']}" in second.sent
