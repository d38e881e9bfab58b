import os

import pytest

from terra_mem.store.git import git


@pytest.fixture
def ssh_arguments(repo, home, monkeypatch):
    """What a stand-in for ssh is called with. Nothing is connected to."""
    for name in ("ssh", "tunnel"):
        path = repo.write(f"bin/{name}", f'#!/bin/sh\necho "{name} $*" > "{home}/called"\nexit 1\n')
        path.chmod(0o755)
    monkeypatch.setenv("PATH", f"{repo.root}/bin{os.pathsep}{os.environ['PATH']}")
    for name in ("GIT_SSH", "GIT_SSH_COMMAND"):
        monkeypatch.delenv(name, raising=False)

    def called(terminal=False):
        monkeypatch.setattr(os, "isatty", lambda descriptor: terminal)
        git(str(repo.root), "ls-remote", "stand-in.invalid:memory")
        return (home / "called").read_text()

    return called


def test_ssh_may_ask_only_at_a_terminal(ssh_arguments):
    assert ssh_arguments().startswith("ssh -o BatchMode=yes ")
    assert "BatchMode" not in ssh_arguments(terminal=True)


def test_a_persons_own_ssh_command_is_kept(ssh_arguments, repo, monkeypatch):
    monkeypatch.setenv("GIT_SSH", "tunnel")
    assert ssh_arguments().startswith("tunnel stand-in.invalid")
    repo.git("config", "core.sshCommand", "ssh -i work")
    assert ssh_arguments().startswith("ssh -i work -o BatchMode=yes ")
    monkeypatch.setenv("GIT_SSH_COMMAND", f"'{repo.root}/bin/ssh' -p 2")
    assert ssh_arguments().startswith("ssh -p 2 -o BatchMode=yes ")
