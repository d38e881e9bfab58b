"""Nothing acknowledged is lost, whatever happens to the processes or the disk."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from recorded import before, recorded
from support import PROGRAM, denied, told

WRITER = """
import itertools, os, sys
from terra_mem.cli.main import run
for number in itertools.count():
    add = ["learn", "add", "--type", "preference"]
    run([*add, f"Card {sys.argv[1]} {number}", "--body", "x " * 2000])
    run([*add, f"Topic {sys.argv[1]} {number}", "--topic-key", "t"])
    run(["procedure", "success", "build"])
    print("done", flush=True)
"""


def titles(project):
    return {card["title"] for card in project.json("learn", "list")}


def at_once(project, commands):
    with ThreadPoolExecutor(len(commands)) as pool:
        results = list(pool.map(lambda arguments: project.spawn(*arguments), commands))
    assert [done.stderr for done in results if done.returncode] == []


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def in_mount_namespace(project, script):
    """Run a shell script with mounts of its own, which unlike permissions also bind root."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("needs mount namespaces")
    argv = [*unshare, "bash", "-c", script]
    return subprocess.run(argv, cwd=project.root, capture_output=True, text=True, check=False)


def test_sixteen_writers_lose_no_card(project):
    shutil.rmtree(project.root / ".git/terra-mem/index", ignore_errors=True)
    at_once(project, [("learn", "add", f"Card {n}", "--type", "preference") for n in range(16)])
    assert titles(project) == {f"Card {n}" for n in range(16)}


def test_sixteen_writers_of_one_topic_make_one_card_with_every_change(project):
    add = ("learn", "add", "Pool", "--type", "preference", "--topic-key", "pool", "--tag")
    at_once(project, [(*add, f"tag{n}") for n in range(16)])
    [card] = project.json("learn", "list")
    assert sorted(card["tags"]) == sorted(f"tag{n}" for n in range(16))


def test_sixteen_writers_lose_no_step_run_or_repetition(project):
    project.ok("procedure", "record", "build", "--step", "true")
    at_once(project, [("procedure", "add-step", "build", f"echo {n}") for n in range(16)])
    assert len(project.json("procedure", "show", "build")["steps"]) == 17
    capture = ("learn", "capture", "jq .", "--error", "bash: jq: command not found")
    at_once(project, [("procedure", "success", "build"), capture] * 8)
    assert project.json("procedure", "health")[0]["runs"] == 8
    assert [card["repetition"] for card in project.json("learn", "list")] == [8]


def test_a_kill_at_any_moment_loses_nothing_acknowledged(project):
    project.ok("procedure", "record", "build", "--step", "true")
    rng, acknowledged, rounds = random.Random(0), set(), 0
    for writer in range(8):
        argv = [sys.executable, "-u", "-c", WRITER, str(writer)]
        with subprocess.Popen(argv, cwd=project.root, stdout=subprocess.PIPE, text=True) as process:
            lines = [process.stdout.readline()]
            time.sleep(rng.uniform(0, 0.15))
            process.send_signal(signal.SIGKILL)
            lines += process.stdout.readlines()
        acknowledged |= {line.split(": ")[1].split(" (")[0] for line in lines if ": Card " in line}
        rounds += lines.count("done\n")
    kept = titles(project)
    assert len(acknowledged) >= 8
    assert acknowledged <= kept
    assert sum(title.startswith("Topic") for title in kept) <= 1
    assert project.json("procedure", "health")[0]["runs"] >= min(rounds, 20)
    assert project.run("check").returncode == 0


def test_a_full_disk_is_named_and_harms_nothing(project):
    project.ok("learn", "add", "Pool is 10", "--type", "preference", "--topic-key", "pool")
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash"}
    payload["tool_input"] = {"command": "git push --force origin main"}
    project.write("payload.json", json.dumps(payload))
    done = in_mount_namespace(
        project,
        f"""
        mkdir ../small && mount -t tmpfs -o size=2m none ../small || exit
        cp -a . ../small && cd ../small || exit
        cat /dev/zero > filler 2>/dev/null
        {PROGRAM} learn add 'Pool is 20' --type preference --topic-key pool; echo "status $?"
        {PROGRAM} hook claude < payload.json
        {PROGRAM} recall pool
        rm filler && {PROGRAM} check && ls -A .memory/learnings
        """,
    )
    status, reply, *recalled, files = done.stdout.splitlines()
    assert (status, "No space left on device" in done.stderr) == ("status 1", True), done.stderr
    assert denied(json.loads(reply))
    assert "Pool is 10" in recalled[0]
    assert files.startswith("pool-is-10-")


@pytest.mark.parametrize("cached", [True, False])
def test_reading_and_team_writes_work_when_git_is_read_only(project, cached):
    project.ok("learn", "add", "Pool is 10", "--type", "preference", "--scope", "local")
    if not cached:
        shutil.rmtree(project.root / ".git/terra-mem/index")
    done = in_mount_namespace(
        project,
        f"""
        set -e; mount --bind .git .git; mount -o remount,bind,ro .git
        {PROGRAM} learn add 'Pool has a queue' --type preference > /dev/null
        {PROGRAM} check; {PROGRAM} procedure health
        {PROGRAM} recall pool --json
        {PROGRAM} learn add Mine --type preference --scope local
        """,
    )
    assert {card["title"] for card in json.loads(done.stdout)} == {"Pool is 10", "Pool has a queue"}
    assert (done.returncode, "Read-only file system" in done.stderr) == (1, True)


def test_hooks_exit_0_and_guard_when_the_store_is_read_only(project):
    project.ok("learn", "correct", "--avoid", "npm", "--prefer", "bun")
    names = ("SessionStart", "UserPromptSubmit", "PostToolUseFailure.not-found", "SessionEnd")
    payloads = [recorded("claude", name, project.root) for name in names]
    payloads += [before("claude", project.root, command) for command in ("npm i", "rm -rf src")]
    for number, payload in enumerate(payloads):
        project.write(f"payloads/{number}", json.dumps(payload))
    done = in_mount_namespace(
        project,
        f"""
        set -e; for store in .git .memory; do mount --bind -o ro $store $store; done
        for payload in payloads/*; do {PROGRAM} hook claude < $payload; done
        """,
    )
    assert (done.returncode, done.stderr) == (0, "")
    *_, rule, block = map(json.loads, done.stdout.splitlines())
    assert ("bun" in told(rule), denied(rule), denied(block)) == (True, False, True)


def test_a_read_only_team_folder_is_named(project):
    done = in_mount_namespace(
        project,
        f"mount --bind -o ro .memory .memory && {PROGRAM} learn correct 'Use tabs'",
    )
    assert (done.returncode, "Read-only file system" in done.stderr) == (1, True)


def test_a_torn_last_line_costs_only_itself(project):
    project.ok("procedure", "record", "build", "--step", "true")

    def work():
        project.ok("procedure", "success", "build")
        project.after("jq .", 127, "bash: jq: command not found", session=os.urandom(4).hex())
        project.after("make", 0)

    work()
    for log in (project.root / ".git/terra-mem").rglob("*.jsonl"):
        with log.open("ab") as file:
            file.write(b'{"id": "caf\xc3')
    work()
    assert project.json("procedure", "health")[0]["runs"] == 2
    assert [card["repetition"] for card in project.json("learn", "list")] == [2]
    assert next(s for s in project.json("session", "list") if s["id"] == "s1")["commands"] == 2


def test_deleting_the_cache_loses_nothing(project):
    for session in ("a", "b"):
        project.after("jq .", 127, "bash: jq: command not found", session=session)
    before = project.json("learn", "list")
    shutil.rmtree(project.root / ".git/terra-mem/index")
    assert project.json("learn", "list") == before
    assert before[0]["repetition"] == 2


@pytest.mark.parametrize(
    "command",
    [
        "init",
        "check",
        "trust --yes",
        "recall pool",
        "learn add x --type preference",
        "learn disable pool",
        "kg add bun",
        "procedure record other --step true",
        "procedure replay build",
    ],
)
def test_a_newer_format_is_refused_and_nothing_is_rewritten(project, command):
    project.write(".memory/learnings/pool.md", "---\ntype: preference\n---\n")
    project.ok("procedure", "record", "build", "--step", "touch ran")
    project.write(".memory/config.toml", "format = 2\n")
    before = snapshot(project.root / ".memory")
    done = project.run(*command.split())
    assert (done.returncode, "upgrade terra-mem" in done.stdout + done.stderr) == (1, True)
    assert snapshot(project.root / ".memory") == before
    assert not (project.root / "ran").exists()


def test_the_guard_still_answers_under_a_newer_format(project):
    project.write(".memory/config.toml", "format = 2\n")
    assert denied(project.before("git push --force origin main"))
