"""Hooks beside a real MCP server: the same answers, whatever becomes of the server."""

import json
import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from hook_server import ask, is_running, mcp_server, reply_never_taken, wait_for
from recorded import PERSONAL_HOOKS, before, command_lines, is_denial, recorded, through_sh
from support import PROGRAM, Checkout, denied, told

from terra_mem import relay
from terra_mem.hooks import listener, sockets
from terra_mem.hooks.responder import HookResponder

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")

BLOCKED = "rm -rf src"
NOBODY = 65534


@pytest.fixture
def shop(project):
    project.ok("learn", "correct", "--avoid", "npm", "--prefer", "bun")
    return project


@pytest.fixture
def server(shop):
    with mcp_server() as server:
        server.listener()
        yield server


@pytest.fixture
def line(shop):
    """Runs the installed line as a host does, with the real time limits."""
    shop.ok("install", "claude")
    (text,) = command_lines(shop.root / PERSONAL_HOOKS["claude"])
    return lambda payload, **options: through_sh(text, payload, timeout=10, **options)


def stored(project):
    """The local folder, without the cache and the times at which hosts were heard."""
    paths = (project.root / ".git/terra-mem").rglob("*")
    kept = (path for path in paths if path.is_file() and path.parent.name not in ("index", "heard"))
    return {path: path.read_bytes() for path in kept}


def commands_heard(project):
    journals = project.root.glob(".git/terra-mem/sessions/*.jsonl")
    return sum(path.read_text().count('"kind": "finished"') for path in journals)


def kill(pid):
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not is_running(pid))


@contextmanager
def stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "cursor"])
def test_the_server_gives_the_replies_that_the_hook_would(shop, host):
    def session(name):
        commands = ["ls", BLOCKED, "npm install", "npm install"]
        names = {"session_id": name, "conversation_id": name}
        return [ask(before(host, shop.root, command) | names, host) for command in commands]

    alone = session("alone")
    with mcp_server() as server:
        server.listener()
        served = session("served")
    assert [is_denial(reply) for reply, _ in alone] == [False, True, True, False]
    assert alone == [(reply, False) for reply, _ in served]
    assert all(is_served for _, is_served in served)


def test_a_session_goes_on_through_the_server_and_past_it(shop, server):
    paused, done = (
        before("claude", shop.root, "npm i"),
        recorded("claude", "PostToolUse", shop.root),
    )
    assert ask(recorded("claude", "SessionStart", shop.root)).is_served
    assert ask(done) == ({}, True)
    assert denied(ask(paused).reply)
    kill(server.process.pid)
    wait_for(lambda: not relay.find_sockets())
    assert ask(paused) == ({}, False)
    assert commands_heard(shop) == 1
    assert denied(ask(before("claude", shop.root, BLOCKED)).reply)


def test_the_hook_does_by_itself_what_takes_more_than_appending(shop, server):
    correction = recorded("claude", "UserPromptSubmit", shop.root, prompt="No, use uv, not pip.")
    reply, is_served = ask(correction)
    assert (reply["systemMessage"].startswith("[terra-mem remembered"), is_served) == (True, False)
    reply, is_served = ask(before("claude", shop.root, "pip install x"))
    assert (denied(reply), is_served) == (True, True)


def test_a_check_runs_once_and_in_the_hook(shop, server, home):
    shop.write("lint.sh", 'echo $WHO >> "$HOME/runs"; exit 1\n')
    shop.ok("procedure", "record", "lint", "--step", "sh lint.sh")
    shop.ok("rules", "require", "lint", "--at", "commit", "--yes")
    shop.commit()
    shop.write("src/app.py", "changed\n")
    commit = before("claude", shop.root, "git commit -am x")
    reply, is_served = ask(commit, env=os.environ | {"WHO": "hook"})
    assert (denied(reply), is_served, (home / "runs").read_text()) == (True, False, "hook\n")


def test_each_hook_brings_its_own_environment(shop, home):
    elsewhere = os.environ | {"TERRA_MEM_HOME": str(home / "other")}
    rule = ("learn", "correct", "--avoid", "yarn", "--prefer", "bun", "--scope", "global")
    assert shop.spawn(*rule, env=elsewhere).returncode == 0
    yarn, outside = before("claude", shop.root, "yarn add x"), before("claude", home, "npm i")
    bare = {name: os.environ[name] for name in ("HOME", "PATH")}
    with mcp_server(env=bare | {"TERRA_MEM_QUIET": "1"}) as server:
        server.listener()
        answers = [
            ask(yarn),
            ask(yarn, env=elsewhere | {"TERRA_MEM_QUIET": "1"}),
            ask(yarn, env=elsewhere),
            ask(outside, cwd=home, env=os.environ | {"CLAUDE_PROJECT_DIR": str(shop.root)}),
            ask(outside | {"session_id": "another"}, cwd=home),
        ]
    assert [denied(reply) for reply, _ in answers] == [False, False, True, True, False]
    assert all(is_served for _, is_served in answers)


def test_git_is_the_hooks_git_and_the_folder_is_the_hooks_folder(shop, server, home):
    spy = shop.write("../bin/git", f'#!/bin/sh\necho "$WHO" >> {home}/asked\nexit 1\n')
    spy.chmod(0o755)
    payload = before("claude", shop.root, "git checkout -- app.py") | {"cwd": ""}
    shop.write("src/app.py", "not committed\n")
    reply, is_served = ask(payload, cwd=shop.root / "src")
    assert (denied(reply), is_served) == (True, True)
    assert ask(payload, cwd=home) == ({}, True)
    ask(payload, cwd=shop.root / "src", env=os.environ | {"PATH": str(spy.parent), "WHO": "hook"})
    assert set((home / "asked").read_text().split()) == {"hook"}


def test_what_changes_meanwhile_is_seen(shop, server):
    def answer(command):
        reply, is_served = ask(before("claude", shop.root, command))
        assert is_served
        return reply

    assert answer("yarn add x") == answer("acme purge") == {}
    shop.ok("learn", "correct", "--avoid", "yarn", "--prefer", "bun")
    assert denied(answer("yarn add x"))
    config = shop.root / ".memory/config.toml"
    rule = '[[guard.rules]]\nid = "acme"\nreason = "erases"\nsafer = "no"\nmatch = ["acme purge"]\n'
    config.write_text(config.read_text() + rule)
    assert denied(ask(before("claude", shop.root, "acme purge")).reply)  # it keeps a copy of them
    assert denied(answer("acme purge"))
    shop.write(".memory/learnings/torn.md", "---\ntitle: [\n---\n")
    assert "torn.md" in answer("ls")["systemMessage"]
    assert answer("ls") == {}
    for path in shop.root.glob(".git/terra-mem/marks/*"):
        path.unlink()
    assert denied(answer("yarn add x"))


def test_a_server_from_anywhere_serves_every_project_and_worktree(repo, home):
    with mcp_server(cwd=home) as server:
        server.listener()
        assert ask(before("claude", repo.root, BLOCKED)) == ({}, True)
        assert not (repo.root / ".git/terra-mem").exists()
        repo.ok("init")
        repo.commit()
        repo.git("worktree", "add", "-q", "../side")
        other = Checkout.create(home / "other")
        other.ok("init")
        for folder in (repo.root / "src", repo.root.parent / "side", other.root):
            reply, is_served = ask(before("claude", folder, "rm -rf ~"), cwd=folder)
            assert (denied(reply), is_served) == (True, True)


@pytest.mark.parametrize("dies", [False, True], ids=["late", "killed"])
def test_a_reply_that_never_reached_its_hook_has_changed_nothing(shop, server, dies):
    shop.after("frobnicate --all", 127, "bash: frobnicate: command not found", session="earlier")
    shop.ok("allow", "git.push-default")
    # Gemini CLI's payloads have no call id.
    payloads = [
        ("gemini", before("gemini", shop.root, "npm i")),
        ("claude", before("claude", shop.root, "frobnicate --all")),
        ("gemini", before("gemini", shop.root, "git push --force origin main")),
        ("gemini", recorded("gemini", "AfterTool", shop.root)),
    ]
    (pid, path), untouched = server.listener(), stored(shop)
    lost = [reply_never_taken(path, payload, host) for host, payload in payloads]
    assert is_denial(lost[0])
    assert "frobnicate" in told(lost[1])
    assert stored(shop) == untouched
    if dies:
        kill(pid)
    paused, advised, allowed, _ = (ask(payload, host).reply for host, payload in payloads)
    assert (paused, advised, is_denial(allowed)) == (lost[0], lost[1], False)
    assert commands_heard(shop) == 2
    assert shop.json("status")["paused"] == 1
    again = [ask(payload, host).reply for host, payload in payloads[:3]]
    assert (again[:2], is_denial(again[2])) == ([{}, {}], True)


@pytest.mark.parametrize("end", ["KILL", "STOP"])
def test_a_server_that_dies_or_hangs_in_the_middle_of_an_event(shop, server, line, end):
    pid, _ = server.listener()
    script = f'#!/bin/sh\n[ $PPID = {pid} ] && mkdir "$HOME/hit" && kill -{end} {pid}\n'
    git = shop.write("../bin/git", f'{script}PATH={os.environ["PATH"]} exec git "$@"\n')
    git.chmod(0o755)
    shop.write("src/app.py", "not committed\n")
    env = os.environ | {"PATH": f"{git.parent}:{os.environ['PATH']}"}
    payload = before("claude", shop.root, "git checkout -- src/app.py && npm i")
    hit, sessions = Path.home() / "hit", iter(range(1000))
    while not hit.exists():  # on a busy machine the hook may not have waited for it
        payload["session_id"] = f"s{next(sessions)}"
        reply = line(payload, env=env)
    assert denied(reply)
    if end == "STOP":
        written = stored(shop)
        os.kill(pid, signal.SIGCONT)
        assert ask(before("claude", Path.home(), "ls")).is_served  # so it has finished
        assert stored(shop) == written


def test_hooks_count_once_while_the_listener_is_killed_among_them(shop, server, line):
    def call(number):
        command = {"tool_use_id": str(number), "tool_input": {"command": f"npm run t{number}"}}
        first, second = (recorded("claude", "PreToolUse", shop.root, **command) for _ in range(2))
        verdicts = denied(line(first)), denied(line(second))
        line(recorded("claude", "PostToolUse", shop.root, **command))
        return verdicts

    with ThreadPoolExecutor(3) as pool:
        calls = [pool.submit(call, number) for number in range(24)]
        for done in calls[2::8]:
            done.result()
            kill(server.listener()[0])
    assert {done.result() for done in calls} == {(True, False)}
    assert commands_heard(shop) == 24


def test_a_stopped_listener_holds_up_neither_hooks_nor_tools(shop, server, line):
    with stopped(server.listener()[0]):
        for number in range(sockets.MAX_WAITING_HOOKS + 3):
            payload = before("claude", shop.root, f"npm i p{number}")
            assert denied(line(payload))
        found = server.request("tools/call", name="mem_recall", arguments={"query": "bun"})
        assert "bun" in found["content"][0]["text"]
    assert wait_for(lambda: ask(before("claude", shop.root, "ls")).is_served)
    assert shop.json("status")["paused"] == sockets.MAX_WAITING_HOOKS + 3


def test_a_payload_too_large_to_relay_is_read_to_its_end(shop, server):
    padded = before("claude", shop.root, BLOCKED) | {"padding": "x" * 2 * relay.MAX_RELAYED_BYTES}
    reply, is_served = ask(padded)
    assert (denied(reply), is_served) == (True, False)


def test_bad_input_is_reported_by_the_hook_and_logged_once(shop, server):
    reply, is_served = ask([1])
    assert ("not a JSON object" in reply["systemMessage"], is_served) == (True, False)
    assert len(shop.json("doctor")["faults"]) == 1
    for data in (b"", b"GET / HTTP/1.0\r\n\r\n", b"\0\0\0\1N"):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(server.listener()[1])
            connection.sendall(data)
    assert wait_for(lambda: ask(before("claude", shop.root, "ls")).is_served)


def test_a_hook_that_cannot_append_takes_back_what_it_did(tmp_path):
    (log := tmp_path / "log").write_bytes(b"torn")
    with pytest.raises(OSError):
        relay._append_all({str(log): (b"pause\n", None), "/dev/full": (b"x\n", None)})
    with pytest.raises(OSError, match="another hook was first"):
        relay._append_all({str(tmp_path / "new"): (b"x\n", None), str(log): (b"claim\n", 0)})
    assert (log.read_bytes(), (tmp_path / "new").read_bytes()) == (b"torn", b"")
    relay._append_all({str(log): (b"claim\n", 4)})
    assert log.read_bytes() == b"torn\nclaim\n"


@pytest.mark.parametrize("end", ["stdin", "SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_nothing_outlives_the_server(server, end):
    pid, path = server.listener()
    assert os.stat(os.path.dirname(path)).st_mode & 0o777 == 0o700
    if end == "stdin":
        server.process.stdin.close()
    else:
        server.process.send_signal(getattr(signal, end))
    server.process.wait(30)
    if end in ("SIGHUP", "SIGKILL"):  # the child is left to notice
        wait_for(lambda: not is_running(pid))
    assert (is_running(pid), os.path.exists(path)) == (False, False)


def test_a_stale_socket_is_passed_over_and_later_removed(shop, server):
    payload = before("claude", shop.root, BLOCKED)
    with mcp_server() as survivor:
        survivor.listener()
        (pid, path), first = server.listener(), server.process.pid
        os.kill(first, signal.SIGSTOP)  # so that neither can clear up after the other
        kill(pid)
        kill(first)
        reply, is_served = ask(payload)
        assert (denied(reply), is_served) == (True, True)
    assert (os.path.exists(path), relay.find_sockets()) == (False, [])


def test_a_socket_that_a_cleaner_removed_comes_back(shop, server):
    os.unlink(server.listener()[1])
    server.listener()
    assert ask(before("claude", shop.root, "ls")) == ({}, True)


def test_another_home_has_other_servers(shop, server, tmp_path):
    env = os.environ | {"HOME": str(tmp_path)}
    assert not ask(before("claude", shop.root, "ls"), env=env).is_served


@pytest.fixture
def folder(monkeypatch):
    """Stands in for the shared one. It is relative, since a socket's path must be short."""
    for module in (relay, sockets):
        monkeypatch.setattr(module, "socket_folder", lambda: "sockets")
    return Path("sockets")


@contextmanager
def as_another_user():
    if os.geteuid() != 0:
        pytest.skip("only root can be another user")
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)


@pytest.mark.parametrize("fault", ["open to others", "a link", "another's"])
def test_a_folder_that_is_not_private_is_not_used(folder, fault):
    with sockets.listen()[0]:
        assert len(relay.find_sockets()) == 1
        if fault == "open to others":
            folder.chmod(0o755)
        elif fault == "a link":
            folder.symlink_to(folder.rename("real"))
        elif os.geteuid() == 0:
            os.chown(folder, NOBODY, NOBODY)
        else:
            pytest.skip("only root can give a folder away")
        assert relay.find_sockets() == []
        with pytest.raises(PermissionError, match="not a folder of this user alone"):
            sockets.listen()


def test_a_hook_sends_nothing_to_another_user():
    with socket.socket(socket.AF_UNIX) as theirs:
        theirs.bind("theirs")
        with as_another_user():
            theirs.listen()
        assert relay._ask(["theirs"], ["claude"], b"{}") is None
        with theirs.accept()[0] as connection:
            assert connection.recv(1) == b""


def test_a_server_does_not_answer_another_user():
    with as_another_user():
        ours, theirs = socket.socketpair()
    with ours, theirs:
        here = os.stat(".")
        directory = os.getcwd(), here.st_dev, here.st_ino
        relay.send(theirs, (["claude"], b"{}", dict(os.environb), directory, 0o022))
        listener._serve(ours, HookResponder())
        theirs.setblocking(False)
        with pytest.raises(BlockingIOError):
            theirs.recv(1)


def test_the_line_of_an_earlier_release_is_served_too(shop, server):
    old_line = f"{PROGRAM} hook claude 2>/dev/null || echo '{{}}'"
    served = shop.root / ".git/terra-mem/heard/claude.served"
    payload = before("claude", shop.root, BLOCKED)
    wait_for(lambda: denied(through_sh(old_line, payload)) and served.exists())


def test_doctor_says_whether_a_server_answers(shop, line):
    def is_served():
        return json.loads(shop.spawn("doctor", "--json").stdout)["hosts"][0]["probes"][0]["served"]

    assert not is_served()
    assert "no MCP server answers" in shop.ok("doctor")
    with mcp_server():
        wait_for(is_served)
        wait_for(lambda: "a running MCP server answers" in shop.ok("doctor"))
