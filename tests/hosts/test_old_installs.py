"""Installs stay in users' settings across releases, so those of 0.2.0 must go on working.

Each sample holds a project's files before and after 0.2.0 installed all four hosts (the personal
one with `--resident` for Claude Code). Never write them again with a later release.
"""

import json

import pytest
from recorded import HOSTS, PERSONAL_HOOKS, before, command_lines, is_denial, through_sh
from support import DATA, PROGRAM

from terra_mem.hosts import load_host


@pytest.fixture(params=["personal", "shared"])
def sample(request, project):
    text = (DATA / "installs-0.2.0" / f"{request.param}.json").read_text()
    sample = json.loads(text.replace("@PROGRAM@", PROGRAM))
    for name, content in sample["after"].items():
        project.write(name, content)
    return sample | {"shared": request.param == "shared"}


def test_it_is_recognised(project, sample):
    reports = {report["host"]: report for report in project.json("doctor")["hosts"]}
    for host in HOSTS:
        assert reports[host]["installed"]
        assert reports[host]["shared"] == sample["shared"]
        assert {probe["ok"] for probe in reports[host]["probes"]} == {True}
    assert reports["claude"]["resident"] != sample["shared"]


def test_its_hooks_deny(project, sample):
    for host in HOSTS:
        name = load_host(host).hooks_file if sample["shared"] else PERSONAL_HOOKS[host]
        (line,) = command_lines(project.root / name)
        payload = before(host, project.root, "rm -rf src")
        assert is_denial(through_sh(line, payload, cwd=project.root))


def test_it_is_uninstalled_exactly(project, sample):
    for host in HOSTS:
        project.ok("uninstall", host)
    paths = {name: project.root / name for name in sample["after"]}
    left = {name: path.read_text() for name, path in paths.items() if path.exists()}
    assert left == sample["before"]


def test_install_brings_it_up_to_date_and_it_still_goes_exactly(project, sample):
    for host in HOSTS:
        notes = project.json("install", host, *["--shared"] * sample["shared"])["notes"]
        assert "of yours" not in " ".join(notes)
    assert "startup_grace_ms = 8000" in (project.root / ".codex/config.toml").read_text()
    assert "${workspaceFolder}" in (project.root / ".cursor/mcp.json").read_text()
    test_it_is_uninstalled_exactly(project, sample)


def test_doctor_names_what_it_lacks_until_it_is_installed_again(project, sample):
    def degraded():
        found = project.json("doctor")["capabilities"]
        return {item["name"]: item["detail"] for item in found if item["state"] == "degraded"}

    lacks = degraded()
    assert "mem_save and mem_session" in lacks["codex tools"]
    for host in ("claude", "gemini", "cursor"):  # Codex's hooks wait for approval
        assert "when an edit was" in lacks[f"{host} edits"]
        assert "failures are missed" in lacks[f"{host} errors"]
        assert f"{host} learning" not in lacks
    for host in HOSTS:
        project.ok("install", host, *["--shared"] * sample["shared"])
    assert [name for name in degraded() if not name.startswith("codex")] == []
    assert "codex tools" not in degraded()
