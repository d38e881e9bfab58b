"""A server takes a second to start, so most tests share one and get a new project under it."""

import os
import shutil

import pytest
from mcp_agent import connected
from support import Checkout


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    home = tmp_path_factory.mktemp("served").resolve()
    (home / "shop").mkdir()
    with connected(home / "shop", {"HOME": str(home), "PATH": os.environ["PATH"]}) as agent:
        yield home / "shop", agent


@pytest.fixture
def project(shared_server, home):
    root, _ = shared_server
    for name in (".memory", ".git"):
        if (root / name).exists():
            (root / name).rename(home / f"earlier{name}")
    shutil.rmtree(root / "src", ignore_errors=True)
    checkout = Checkout.create(root)
    checkout.ok("init")
    checkout.commit()
    return checkout


@pytest.fixture
def agent(shared_server, project):
    return shared_server[1]
