"""Every test gets a scratch HOME and working directory, so none can reach a real store."""

import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import Checkout

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")

PASSED_ON = (
    "PATH",
    "TMPDIR",
    "CI",
    "HF_",
    "SSL_",
    "REQUESTS_CA",
    "PYTEST_",
    "TERRA_MEM_TEST_",
    "PIP_",
)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = tmp_path.resolve() / "home"
    home.mkdir()
    for name in list(os.environ):
        if not name.startswith(PASSED_ON) and not name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (home / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.com\n")
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def repo(home, monkeypatch):
    """A git repository with one commit and no memory; it is the working directory."""
    checkout = Checkout.create(home / "work" / "shop")
    monkeypatch.chdir(checkout.root)
    return checkout


@pytest.fixture
def project(repo):
    """The same after `terra-mem init`."""
    repo.ok("init")
    return repo


@pytest.fixture
def memory(project):
    return project.memory()
