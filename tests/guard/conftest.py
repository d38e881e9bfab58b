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
