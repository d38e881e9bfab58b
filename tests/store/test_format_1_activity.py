"""Activity, turns, pins and confirmations must open in every release. Never change these files.

Version 0.3.0 wrote them; only their absolute paths were then changed, to lie in /home/dev.
"""

import shutil
import time

import pytest
from support import DATA, told

SAMPLE = DATA / "format-1-activity"
A_DAY_LATER = 1798717015 + 86_400


@pytest.fixture
def stored(repo):
    shutil.copytree(SAMPLE / "team", repo.root / ".memory", copy_function=shutil.copy)
    shutil.copytree(SAMPLE / "local", repo.root / ".git/terra-mem", copy_function=shutil.copy)
    repo.commit()
    return repo


def test_status_and_the_briefing_tell_of_the_last_session(stored, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: A_DAY_LATER)
    status = stored.json("status")
    assert (status["blocked"], status["paused"]) == (1, 1)
    briefing = stored.ok("brief")
    assert "Pinned notes:\nspgpw3m6: Releases are cut on Tuesdays" in briefing
    assert "Request: Add a discount field" in briefing
    assert "Validation is still to do." in briefing


def test_a_confirmed_card_still_comes_with_its_file(stored):
    call = {"tool_name": "Read", "tool_input": {"file_path": str(stored.root / "src/app.py")}}
    assert "The app prints its name" in told(stored.hook("PostToolUse", **call))
    stored.ok("check")
