"""A personal hook line and a running server, while the installation under them changes."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import click
import pytest
from hook_server import ask, mcp_server, wait_for
from recorded import PERSONAL_HOOKS, before, command_lines, through_sh
from support import PROGRAM, REPOSITORY, denied, told

BLOCKED = "git push --force origin main"


class Installation:
    """A copy of this checkout in a virtual environment, at a path that needs quoting."""

    def __init__(self, top):
        venv.create(top, symlinks=True)
        self.python, self.program = top / "bin/python", top / "bin/terra-mem"
        site = Path(sysconfig.get_path("purelib", "venv", {"base": str(top)}))
        self.package = site / "terra_mem"
        shutil.copytree(REPOSITORY / "terra_mem", self.package)
        shutil.copytree(REPOSITORY / "kg", self.package / "_data/kg")
        (site / "libraries.pth").write_text(str(Path(click.__file__).parent.parent))
        # As pip writes it when the path has a space.
        start = f"""#!/bin/sh\n'''exec' "{self.python}" "$0" "$@"\n' '''\n"""
        self.program.write_text(f"{start}from terra_mem.__main__ import main\nmain()\n")
        self.program.chmod(0o755)


@pytest.fixture
def installed(project, home):
    return Installation(home / "Zoë's tools")


def test_the_lean_line_guards_while_anything_is_left_and_never_fails(project, installed):
    subprocess.run([installed.program, "install", "claude"], check=True)
    (line,) = command_lines(project.root / PERSONAL_HOOKS["claude"])
    payload = before("claude", project.root, BLOCKED)
    assert " -I -S " in line
    program = installed.program.rename(installed.program.with_name("aside"))
    assert denied(through_sh(line, payload))
    program.rename(installed.program)

    # A newer Python has another folder for packages.
    shutil.rmtree(installed.package)
    installed.program.write_text(f'#!/bin/sh\nexec {PROGRAM} "$@"\n')
    assert denied(through_sh(line, payload))
    installed.python.unlink()
    assert denied(through_sh(line, payload))
    installed.program.unlink()
    assert through_sh(line, payload) == {}

    assert project.run("doctor").returncode == 1
    project.ok("uninstall", "claude")
    assert not (project.root / PERSONAL_HOOKS["claude"]).exists()


def test_the_guard_knows_the_lean_start_for_the_program(project):
    project.ok("install", "claude")
    (line,) = command_lines(project.root / PERSONAL_HOOKS["claude"])
    start = line.partition(" hook ")[0]
    assert "self.approve" in told(project.before(f"{start} allow fs.home"))
    assert project.before(f"{start} learn list") == {}


def test_a_package_found_only_through_pythonpath_gets_the_plain_line(project, installed, home):
    (home / "elsewhere").mkdir()
    shutil.move(installed.package, home / "elsewhere")
    env = os.environ | {"PYTHONPATH": str(home / "elsewhere")}
    subprocess.run([installed.program, "install", "claude"], check=True, env=env)
    (line,) = command_lines(project.root / PERSONAL_HOOKS["claude"])
    assert " -S " not in line
    assert denied(through_sh(line, before("claude", project.root, BLOCKED), env=env))


@pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")
def test_old_code_never_answers_for_new(project, installed):
    def answer():
        return ask(before("claude", project.root, BLOCKED), python=installed.python)

    wording = installed.package / "findings.py"
    original = wording.read_text()
    with mcp_server(installed.program):
        assert "really wants" in told(wait_for(lambda: (a := answer()).is_served and a).reply)
        assert not ask(before("claude", project.root, "ls")).is_served, "another installation"

        (installed.package / "__init__.py").touch()  # an installer writes every file
        wording.write_text(original.replace("really wants", "upgraded and wants"))
        assert "upgraded" in told(answer().reply)
        assert "upgraded" in told(wait_for(lambda: (a := answer()).is_served and a).reply)

        wording.write_text(original.replace("really wants", "edited, and wants"))
        wait_for(lambda: (a := answer()).is_served and "edited" in told(a.reply))
