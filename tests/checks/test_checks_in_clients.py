"""A check in the real clients, against a scripted model."""

import json

import pytest
from agent_clients import client, drive
from recorded import install_as
from support import PROGRAM

BREAK = "echo BAD > src/app.py"


def start(shop, install, *flags):
    client(install.split()[0])
    shop.ok("rules", "require", "lint", "--yes", *flags)
    shop.commit()
    return install_as(shop, install)


def times_sent_back(session):
    return sum("end of turn]" in json.dumps(body) for body in session.requests)


@pytest.mark.parametrize("install", ["claude", "claude mcp_tool", "gemini"])
def test_a_red_check_stops_a_commit_and_sends_the_agent_back(shop, runs, install):
    host = start(shop, install, "--at", "commit", "--at", "finish")
    session = drive(host, shop.root, "Go on.", BREAK, "git commit -qam Broken")
    assert session.exit_code == 0, session.output
    assert "Broken" not in shop.git("log")
    assert "src/app.py:1:BAD" in session.sent
    assert times_sent_back(session) == 1
    assert runs() >= 1


@pytest.mark.parametrize("install", ["codex", "codex mcp_tool"])
def test_codex_is_sent_back_to_run_it_itself(shop, runs, install):
    session = drive(start(shop, install), shop.root, "Go on.", BREAK)
    assert "Fix: run `sh lint.sh`" in session.sent
    assert (times_sent_back(session), runs()) == (1, 0)


@pytest.mark.parametrize(
    "command", ["sh lint.sh", f"{PROGRAM} procedure replay lint"], ids=["step", "replay"]
)
def test_codex_ends_its_turn_once_it_has_run_it(shop, command):
    shop.write("lint.sh", "! grep -rn BAD src\n")
    session = drive(start(shop, "codex"), shop.root, "Go on.", "echo good > src/app.py", command)
    assert session.exit_code == 0, session.output
    assert times_sent_back(session) == 0, session.output


@pytest.mark.parametrize("install", ["claude mcp_tool", "codex mcp_tool"])
def test_a_check_may_take_longer_than_other_hooks(shop, install):
    shop.write("lint.sh", "sleep 11; ! grep -rn BAD src\n")
    session = drive(start(shop, install, "--outside-sandbox"), shop.root, "Go on.", BREAK)
    assert "src/app.py:1:BAD" in session.sent
