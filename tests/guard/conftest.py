import subprocess
import sys
import time

import pytest
from guard_cases import busy_checkout

from terra_mem.guard.check import check_command


@pytest.fixture
def shop(home, monkeypatch):
    checkout = busy_checkout(home / "work" / "shop")
    monkeypatch.chdir(checkout.root)
    return checkout


@pytest.fixture
def findings(shop):
    """What the guard says to an agent about a command in that checkout."""
    memory = shop.memory()
    return lambda command, **more: check_command(
        memory, command, str(shop.root), by_agent=True, **more
    )


@pytest.fixture
def rules(findings):
    return lambda command, **more: [finding.rule for finding in findings(command, **more)]


def has_birth_times(path):
    asked = ["stat", "-c", "%W", str(path)]
    return sys.platform != "linux" or int(subprocess.check_output(asked)) > 0


@pytest.fixture
def session(shop):
    if not has_birth_times(shop.root):
        pytest.skip("this filesystem keeps no birth times")
    time.sleep(0.05)
    state = shop.memory().session("s1")
    state.begin(time.time())
    return state
