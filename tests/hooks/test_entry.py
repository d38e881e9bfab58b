import fcntl
import json
import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock
from recorded import before, recorded
from support import PROGRAM, denied, told

from terra_mem.hooks.entry import MAX_PAYLOAD_BYTES
from terra_mem.store import lock
from terra_mem.store.log import read_faults

BLOCKED = "rm -rf src"
# Beside what these bring with them, an ordinary command's hook may import only our own modules.
LIGHT = "collections.abc, contextlib, gc, io, json, re, _sqlite3, typing, zlib"


def hook(project, data, *args, env=None):
    done = subprocess.run(
        [PROGRAM, "hook", *args],
        input=data if isinstance(data, bytes) else json.dumps(data).encode(),
        cwd=project.root,
        env=os.environ | (env or {}),
        capture_output=True,
        timeout=20,  # less than a patient wait for a lock
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return [json.loads(line) for line in done.stdout.splitlines()]


def faults(project):
    return [fault["error"] for fault in read_faults(str(project.root / ".git/terra-mem"))]


@pytest.mark.parametrize(
    ("data", "args", "cause"),
    [
        (b"", ["claude"], "Expecting value"),
        (b'{"cwd": ', ["claude"], "Expecting value"),
        (b"\xff\xfe\x00", ["codex"], "Expecting value"),
        (b"[1]", ["gemini"], "not a JSON object"),
        (b"[" * 100_000, ["cursor"], "RecursionError"),
        (b"{}", ["emacs"], "unknown host 'emacs'"),
        (b"{}", [], "unknown host"),
        (b" " * (MAX_PAYLOAD_BYTES + 3_000_000), ["claude"], "limit of 16,000,000 bytes"),
    ],
    ids=range(8),
)
def test_bad_input_is_told_once_and_logged(project, data, args, cause):
    (reply,) = hook(project, data, *args)
    (notice,) = reply.values()
    (fault,) = faults(project)
    assert (cause in notice, cause in fault) == (True, True)
    assert hook(project, data, *args) == [{}]


def test_an_unknown_event_is_passed_over(project):
    assert hook(project, {"hook_event_name": "Later", "cwd": str(project.root)}, "claude") == [{}]
    assert faults(project) == []


def test_an_unknown_flag_does_not_turn_the_guard_off(project):
    (reply,) = hook(project, before("claude", project.root, BLOCKED), "claude", "--later")
    assert denied(reply)
    assert faults(project) == ["ValueError: unknown argument '--later'"]


def test_a_stream_gives_one_reply_for_each_line_whatever_it_holds(project):
    good = json.dumps(before("claude", project.root, BLOCKED)).encode()
    lines = [b"\xef\xbb\xbf" + good + b"\r", b"", b"nonsense", b"x" * (MAX_PAYLOAD_BYTES + 9), good]
    replies = hook(project, b"\n".join(lines), "claude", "--stream")
    assert list(map(denied, replies)) == [True, False, False, False, True]


def test_a_stream_answers_at_once_and_sees_a_new_rule(project):
    argv, pipe = [PROGRAM, "hook", "claude", "--stream"], subprocess.PIPE
    with subprocess.Popen(argv, stdin=pipe, stdout=pipe, text=True) as stream:

        def ask():
            print(
                json.dumps(before("claude", project.root, "npm i")), file=stream.stdin, flush=True
            )
            return json.loads(stream.stdout.readline())

        assert ask() == {}
        project.write(".memory/kg/bun.md", "synonyms:: npm\n")
        assert denied(ask())
    assert stream.returncode == 0


def test_a_corrupt_index_is_rebuilt(project):
    project.ok("learn", "correct", "--avoid", "npm", "--prefer", "bun")
    for path in (project.root / ".git/terra-mem/index").iterdir():
        path.write_bytes(b"not a database" * 500)
    assert denied(project.before("npm install"))


def test_a_hook_does_not_wait_for_a_held_lock(project):
    project.before("ls")
    local = project.root / ".git/terra-mem"
    (index,) = local.glob("index/*.sqlite")
    with FileLock(local / "lock"), closing(sqlite3.connect(index, isolation_level=None)) as db:
        db.execute("BEGIN EXCLUSIVE")
        (kept,) = hook(project, recorded("claude", "UserPromptSubmit", project.root), "claude")
        (guarded,) = hook(project, before("claude", project.root, BLOCKED), "claude")
    assert kept["systemMessage"].startswith("[terra-mem remembered ")
    assert denied(guarded)


def test_a_hook_waits_for_the_lock_once_however_often_it_needs_it(memory, monkeypatch):
    def is_taken():
        with open(path) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    path = memory.project.folder("local", "lock")
    with open(path, "a") as holder:
        fcntl.flock(holder, fcntl.LOCK_EX)
        with lock.locked(memory.project, nonblocking=True):
            monkeypatch.setattr(lock, "NONBLOCKING_TIMEOUT", 60)
        release = threading.Timer(5, holder.close)
        release.start()
        with lock.locked(memory.project, nonblocking=True):
            assert not holder.closed
        release.cancel()
    with lock.locked(memory.project, nonblocking=True):
        assert is_taken()


def test_a_broken_installation_still_replies(project):
    project.write("../broken/_sqlite3.py", "raise ImportError('no _sqlite3')\n")
    env = {"PYTHONPATH": str(project.root.parent / "broken")}
    payload = before("cursor", project.root, "ls")
    assert "no _sqlite3" in hook(project, payload, "cursor", env=env)[0]["user_message"]
    assert hook(project, payload, "cursor", env=env) == [{}]


def test_text_is_utf8_whatever_the_locale(project):
    project.write(".memory/kg/bun.md", "# Bün 包\r\nsynonyms:: npm\r\n")
    data = json.dumps(before("claude", project.root, "npm i zoë"), ensure_ascii=False).encode()
    env = {"LC_ALL": "C", "PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0"}
    assert "Bün 包" in told(hook(project, data, "claude", env=env)[0])


@pytest.mark.skipif(not Path("/proc/self/environ").exists(), reason="needs /proc")
def test_hooks_leave_no_process_behind(project):
    mark = {"LEFT_BY": str(project.root)}
    names = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUseFailure", "SessionEnd"]
    payloads = [recorded("claude", name, project.root) for name in names]
    for payload in payloads:
        hook(project, payload, "claude", env=mark)
    lines = "\n".join(map(json.dumps, payloads * 40)).encode()
    assert len(hook(project, lines, "claude", "--stream", env=mark)) == 200
    environments = subprocess.run("cat /proc/[0-9]*/environ", shell=True, capture_output=True)
    assert f"LEFT_BY={project.root}\0".encode() not in environments.stdout


def imported(project, payload, *argv):
    argv = [sys.executable, "-X", "importtime", *argv]
    done = subprocess.run(argv, input=json.dumps(payload), capture_output=True, text=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize(
    ("host", "name"),
    [
        ("claude", "PreToolUse"),
        ("claude", "PostToolUse"),
        ("codex", "PostToolUse"),
        ("gemini", "BeforeTool"),
        ("gemini", "AfterTool"),
    ],
)
def test_an_ordinary_command_imports_nothing_heavy(project, host, name):
    project.ok("learn", "correct", "--avoid", "npm", "--prefer", "bun")
    payload = recorded(host, name, project.root)
    hook(project, payload, host)
    modules = imported(project, payload, PROGRAM, "hook", host)
    ours = {module for module in modules if module.startswith("terra_mem")}
    # From Python 3.14 on, making a NamedTuple imports modules of its own.
    baseline = f"import {LIGHT}\nclass Record(typing.NamedTuple): field: int"
    assert modules - ours - imported(project, {}, "-c", baseline) == set()
    assert "terra_mem.engine.handlers" in ours
    heavy = ("terra_mem.cli", "terra_mem.commands.parse")
    assert [module for module in ours if module.startswith(heavy)] == []
    of_hosts = {name.split(".")[2] for name in ours if name.startswith("terra_mem.hosts.")}
    assert of_hosts <= {host, "base", "installed", "payloads"}
