"""What holds for every host, and for one that is added."""

import json
import re
import shutil

import pytest
from recorded import before, command_lines, through_sh
from support import DATA, REPOSITORY

from terra_mem.hooks.responder import HookResponder
from terra_mem.hosts import HOST_NAMES, claude, load_host
from terra_mem.hosts.host_health import CAPABILITIES
from terra_mem.store.log import read_faults

PACKAGE = REPOSITORY / "terra_mem"


@pytest.fixture
def with_acme(tmp_path, monkeypatch):
    """Spawned programs get a copy of the package with one more file, and one more name."""
    hosts = shutil.copytree(PACKAGE, tmp_path / "copy" / "terra_mem") / "hosts"
    shutil.copy(DATA / "hosts" / "acme.py", hosts)
    listing = hosts / "__init__.py"
    listing.write_text(listing.read_text().replace("HOST_NAMES = (", 'HOST_NAMES = ("acme", '))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "copy"))


def test_a_host_is_one_file_and_one_name(project, with_acme):
    def ok(*args):
        done = project.spawn(*args)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    for command in ("install", "init", "hook"):
        assert "acme" in ok(command, "--help")
    assert "Installed for Acme Agent" in ok("init", "--host", "acme")

    (line,) = command_lines(project.root / ".acme/hooks.json")

    def send(event, **fields):
        payload = {"event": event, "chat": "c1", "workdir": str(project.root), **fields}
        return through_sh(line, payload, cwd=project.root.parent)

    send("message", line="No, use pnpm instead of npm.")
    send("afterRun", line="make", status=2, printed="No rule to make target")
    assert [(s["id"], s["failures"]) for s in project.json("session", "list")] == [("c1", 1)]
    assert "pnpm" in send("open", chat="c2")["model"]
    reply = send("beforeRun", line="rm -rf src")
    assert reply["stop"]
    assert reply["model"].startswith("[terra-mem guard")

    report = json.loads(ok("doctor", "--json"))
    states = {item["name"]: item["state"] for item in report["capabilities"]}
    assert states["acme guard"] == states["acme tools"] == "supported"
    assert states["acme subagents"] == "unsupported"
    assert [probe["ok"] for probe in report["hosts"][0]["probes"]] == [True]

    ok("uninstall", "acme")
    assert not (project.root / ".acme").exists()
    assert not (project.root / ".agents").exists()


@pytest.mark.parametrize("name", HOST_NAMES)
def test_a_host_agrees_with_itself(name):
    host = load_host(name)
    assert host.name == name
    assert {name for wanted in host.subscriptions for name in wanted.capability.split()} <= {
        "",
        *CAPABILITIES,
    }
    (event,) = host.events(host.probe)
    assert (event.host, event.kind, event.text) == (name, "proposed", "true")


@pytest.mark.parametrize("name", HOST_NAMES)
def test_the_guard_protects_the_hooks_of_every_host(project, name):
    """The guard lies below the hosts, so `guard/known_names.toml` lists these files again."""
    host = load_host(name)
    for file in filter(None, (host.hooks_file, host.personal_hooks_file)):
        project.write(file, json.dumps({"command": f"terra-mem hook {name}"}))
        for command in (f"rm {file}", f"echo > {file}"):
            reply = HookResponder().answer("claude", before("claude", project.root, command))
            assert "self.disable" in str(reply), f"the guard lets an agent change {file}"


def test_setup_names_no_host():
    names = re.compile("|".join(HOST_NAMES), re.IGNORECASE)
    files = [*(PACKAGE / "hosts/setup").glob("*.py"), PACKAGE / "hosts/install.py"]
    assert [file.name for file in files if names.search(file.read_text())] == []


def test_an_event_of_an_unknown_kind_is_ignored(project, monkeypatch):
    payload = before("claude", project.root, "rm -rf src")
    events = [event._replace(kind="later") for event in claude.HOST.events(payload)]
    monkeypatch.setattr(claude, "HOST", claude.HOST._replace(events=lambda payload: events))
    assert HookResponder().answer("claude", payload) == {}
    assert read_faults(str(project.root / ".git/terra-mem")) == []
