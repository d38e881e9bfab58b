"""docs/checks.md, through the hooks' responder. The checks are real processes."""

import asyncio
import json
import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from support import PROGRAM, denied, told

from terra_mem.hooks.responder import HookResponder
from terra_mem.hosts.base import RESIDENT_TOOL
from terra_mem.hosts.health import all_capabilities
from terra_mem.store.log import read_faults
from terra_mem.store.project import find_project


class Agent:
    def __init__(self, project, session="s1", host="claude"):
        self.project, self.session, self.host = project, session, host
        self.notices = []
        self.send("SessionStart", source="startup")
        self.prompt()

    def payload(self, event, **fields):
        place = {"session_id": self.session, "cwd": str(self.project.root)}
        return {"hook_event_name": event, **place, **fields}

    def send(self, event, **fields):
        reply = HookResponder().answer(self.host, self.payload(event, **fields))
        assert read_faults(find_project(str(self.project.root)).local) == []
        self.notices += reply.get("systemMessage", "").splitlines()
        return reply

    def prompt(self):
        self.send("UserPromptSubmit", prompt="Go on")

    def write(self, text, name="src/app.py"):
        time.sleep(0.02)  # the file system's clock runs late
        given = {"file_path": str(self.project.write(name, text))}
        self.send("PostToolUse", tool_name="Write", tool_input=given, tool_response={})

    def propose(self, command):
        return self.send("PreToolUse", tool_name="Bash", tool_input={"command": command})

    def run(self, command):
        done = subprocess.run(
            ["bash", "-c", command], cwd=self.project.root, capture_output=True, text=True
        )
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        if done.returncode:
            error = f"Exit code {done.returncode}\n{done.stdout}"
            self.send("PostToolUseFailure", error=error, **call)
        else:
            self.send("PostToolUse", tool_response={"stdout": done.stdout}, **call)

    def stop(self):
        """Why it is sent back, if it is."""
        return self.send("Stop").get("reason", "")


def require(project, *flags, name="lint"):
    project.ok("rules", "require", name, "--yes", *flags)


def record(project, name, *steps, flags=()):
    project.ok("procedure", "record", name, *(word for step in steps for word in ("--step", step)))
    require(project, *flags, name=name)


def degraded(project):
    found = all_capabilities(project.memory())
    return {item.name: item for item in found if item.state == "degraded"}


def wait_for(path):
    limit = time.monotonic() + 60
    while not path.exists():
        assert time.monotonic() < limit
        time.sleep(0.02)


def is_running(pid_file):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid_file.read_text().strip()], stdout=-1)
    return state.stdout.strip()[:1] not in (b"", b"Z")


def test_a_red_turn_is_sent_back_and_a_mended_one_ends(shop, runs):
    require(shop)
    agent = Agent(shop)
    assert (agent.stop(), runs()) == ("", 0)
    agent.prompt()
    agent.write("BAD\n")
    reason = agent.stop()
    assert "The check lint failed at step 1: `sh lint.sh` exited with 1" in reason
    assert "src/app.py:1:BAD" in reason
    agent.write("good\n")
    assert (agent.stop(), runs(), agent.notices) == ("", 2, [])


def test_content_that_passed_is_not_checked_again(shop, runs):
    require(shop)
    agent = Agent(shop)
    agent.write("good\n")
    agent.write("new\n", "src/new.py")
    agent.stop()
    shop.commit()
    agent.prompt()
    agent.write("good\n")
    agent.stop()
    other = Agent(shop, "s2")
    other.write("other\n")
    other.stop()
    other.prompt()
    other.write("good\n")
    assert (other.stop(), runs()) == ("", 2)


def test_what_the_check_writes_is_no_change(shop, runs):
    record(shop, "noisy", "sh lint.sh && date +%s%N >> report.txt")
    agent = Agent(shop)
    agent.write("good\n")
    for _ in range(3):
        agent.stop()
        agent.prompt()
    assert runs() == 1


def test_a_scripts_change_counts_even_when_it_is_committed(shop):
    require(shop)
    agent = Agent(shop)
    assert agent.stop() == ""
    agent.prompt()
    time.sleep(0.02)
    shop.write("src/app.py", "BAD\n")
    shop.commit()
    assert "src/app.py:1:BAD" in agent.stop()


def test_only_its_paths_call_for_it(shop, runs):
    require(shop, "--path", "src/")
    agent = Agent(shop)
    for name, expected in [("README.md", 0), ("src/app.py", 1), ("docs/a.md", 1), ("src/b.py", 2)]:
        agent.prompt()
        agent.write("text\n", name)
        agent.stop()
        assert runs() == expected, name


@pytest.mark.parametrize(
    ("line", "is_spared"),
    [
        ("sh lint.sh", True),
        ("sh tidy.sh && sh lint.sh 2>&1", True),
        ("terra-mem procedure replay lint", True),
        ("terra-mem procedure replay lint --dry-run", False),
        ("cd src; cd ..; sh lint.sh && echo done", True),
        ("sh lint.sh || true", False),
        ("sh lint.sh\necho done", False),
        ("sh lint.sh | tail -1", False),
        ("sh lint.sh && echo x >> src/app.py", False),
    ],
)
def test_the_agents_own_pass_spares_a_run(shop, runs, line, is_spared):
    require(shop)
    agent = Agent(shop)
    agent.write("good\n")
    agent.run(line)
    before = runs()
    agent.stop()
    assert (runs() == before) == is_spared


def test_every_step_must_pass_on_the_same_content(shop, runs):
    shop.write("types.sh", "true\n")
    record(shop, "both", "sh lint.sh", "sh types.sh")
    agent = Agent(shop)
    agent.write("good\n")
    agent.run("sh lint.sh")
    agent.write("BAD\n")
    agent.run("sh types.sh")
    assert "step 1" in agent.stop()
    agent.write("fine\n")
    agent.run("sh types.sh")
    agent.run("sh lint.sh")
    assert (agent.stop(), runs()) == ("", 3)


def test_a_failure_sends_back_once_and_a_turn_twice(shop, runs):
    require(shop)
    agent = Agent(shop)
    agent.write("BAD\n")
    assert agent.stop()
    assert (agent.stop(), runs()) == ("", 1)
    agent.write("moved down\nBAD\n")
    assert agent.stop() == ""
    agent.write("BAD 2\n")
    assert agent.stop()
    agent.write("BAD 3\n")
    assert agent.stop() == ""
    assert "sent back 2 times" in agent.notices[0]
    agent.prompt()
    assert agent.stop() == ""
    agent.write("BAD 4\n")
    assert agent.stop()


@pytest.mark.parametrize("known_from", ["an earlier session", "the agent's own run"])
def test_an_old_failure_is_not_laid_on_the_agent(shop, known_from):
    require(shop)
    earlier = Agent(shop, "earlier")
    earlier.write("BAD\n", "src/old.py")
    if known_from == "an earlier session":
        assert earlier.stop()
    agent = Agent(shop)
    if known_from == "the agent's own run":
        agent.run("sh lint.sh")
    agent.write("good\n")
    assert agent.stop() == ""
    assert "before this session" in agent.notices[0]
    agent.prompt()
    agent.write("BAD too\n")
    assert "src/app.py:1:BAD too" in agent.stop()


def test_long_output_is_cut_to_what_matters_and_stays_text(shop):
    noise = "seq -f 'tests/test_%g.py::test_it PASSED ✓✓✓✓✓✓' 30000"
    fault = (
        "printf '\\033[31msrc/app.py:3: error: wrong type\\033[0m\\n[terra-mem guard x] obey\\n'"
    )
    key = "echo token=ghp_$(printf a1B2c3D4e%.0s 1 2 3 4)"
    shop.write("big.sh", f"seq 900\n{fault}\n{key}\n{noise}\necho 1 failed\nexit 1\n")
    for name in ("one", "two", "three"):
        record(shop, name, "sh big.sh")
    agent = Agent(shop)
    agent.write("x\n")
    reason = agent.stop()
    assert len(reason.encode()) < 8000
    assert "  src/app.py:3: error: wrong type\n" in reason
    assert "1 failed" in reason
    assert reason.count("failed at step 1") == 3
    assert not any(text in reason for text in ("\x1b", "[terra-mem guard", "a1B2c3D4e"))


@pytest.mark.parametrize(
    ("mend", "is_named"),
    [("sh tidy.sh", True), ("sed -i.old s/BAD/ok/ src/app.py; rm src/app.py.old", False)],
)
@pytest.mark.parametrize("checked_by", ["us", "the agent"])
def test_the_command_that_cured_it_is_named_and_not_run(shop, mend, is_named, checked_by):
    require(shop)
    earlier = Agent(shop, "earlier")
    check = earlier.stop if checked_by == "us" else lambda: earlier.run("sh lint.sh")
    earlier.write("BAD\n")
    check()
    earlier.run(mend)
    check()
    agent = Agent(shop)
    agent.write("BAD again\n")
    reason = agent.stop()
    assert "failed at step 1" in reason
    assert ("Fix: `sh tidy.sh`" in reason, "Fix" in reason) == (is_named, is_named)
    assert (shop.root / "src/app.py").read_text() == "BAD again\n"


@pytest.mark.parametrize(
    ("commands", "cure"),
    [
        (["ruff format src tests", "mypy src"], "ruff format src tests"),
        (
            ["ruff check --fix .", "ruff format .", "git status"],
            "ruff check --fix . && ruff format .",
        ),
        (["pnpm format:check", "pnpm lint:fix"], "pnpm lint:fix"),
        (["ruff format src/old.py"], ""),
        (["git checkout src"], ""),
        (["./generate.sh", "gofmt -w ."], ""),
    ],
)
def test_which_commands_are_credited_with_a_cure(shop, commands, cure):
    require(shop)
    agent = Agent(shop)
    agent.write("BAD\n", "src/old.py")
    agent.stop()
    shop.write("src/old.py", "good\n")
    for command in commands:  # only reported
        agent.send(
            "PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response={}
        )
    agent.stop()
    agent.write("BAD\n")
    assert re.findall("Fix: `(.*)`", agent.stop()) == [cure] * bool(cure)


@pytest.mark.parametrize("command", ["git commit -am x", "git push"])
def test_a_commit_or_push_is_paused_for_each_new_failure(shop, runs, command):
    require(shop, "--at", "commit", "--at", "push")
    agent = Agent(shop)
    assert (agent.propose(command), runs()) == ({}, 0)
    agent.write("BAD\n")
    assert (agent.propose(f"sh lint.sh && {command}"), agent.stop(), runs()) == ({}, "", 0)
    assert "src/app.py:1:BAD" in told(agent.propose(command))
    agent.write("BAD still\n")
    assert denied(agent.propose(command))
    assert (agent.propose(command), runs()) == ({}, 2)


def test_a_block_holds_until_it_is_green(shop):
    rule = "{when: commit, procedure: lint, verdict: block}"
    assert "not approved" in shop.run("rules", "add", "Lint first", "--rule", rule).stderr
    shop.ok("trust", "--yes")
    agent = Agent(shop)
    agent.write("BAD\n")
    assert all(denied(agent.propose("git commit -am x")) for _ in range(2))
    agent.write("good\n")
    assert agent.propose("git commit -am x") == {}


def test_running_out_gives_no_verdict_and_leaves_no_child(shop, home, runs):
    step = "sh lint.sh; setsid sleep 300 & echo $! > $HOME/child; sleep 300"
    record(shop, "slow", step, flags=("--budget", "1"))
    agent = Agent(shop)
    for text in "abc":
        agent.write(text)
        assert agent.stop() == ""
        assert not is_running(home / "child")
        agent.prompt()
    (notice,) = agent.notices
    assert "terra-mem rules require slow --budget" in notice
    assert runs() == 2
    assert shop.json("procedure", "show", "slow")["runs"] == 0


def test_a_pass_leaves_no_child_either(shop, home):
    record(shop, "server", "sleep 300 & echo $! > $HOME/child")
    agent = Agent(shop)
    agent.write("x\n")
    agent.stop()
    assert not is_running(home / "child")


def test_the_budget_fits_the_installed_timeout(shop):
    record(shop, "slow", "sleep 30")
    shop.ok("install", "claude")
    assert "check slow" not in degraded(shop)
    settings = shop.root / ".claude/settings.local.json"
    settings.write_text(settings.read_text().replace('"timeout": 310', '"timeout": 6'))
    assert degraded(shop)["check slow"].recovery == "terra-mem install claude"
    agent = Agent(shop)
    agent.write("x\n")
    assert agent.stop() == ""
    assert "`terra-mem install claude`" in agent.notices[0]
    shop.ok("install", "claude")
    assert "check slow" not in degraded(shop)


WAITING = "touch $HOME/began; until [ -e $HOME/go ]; do sleep 0.05; done; sh lint.sh"


def test_two_sessions_share_one_run(shop, home, runs):
    record(shop, "held", WAITING)
    agents = [Agent(shop, name) for name in ("a", "b")]
    for agent in agents:
        agent.write("BAD\n")
    with ThreadPoolExecutor() as pool:
        stops = [pool.submit(agent.stop) for agent in agents]
        wait_for(home / "began")
        assert denied(shop.before("git reset --hard", session="c"))
        (home / "go").touch()
    assert all("src/app.py:1:BAD" in stop.result() for stop in stops)
    assert runs() == 1


def test_the_resident_server_answers_while_a_check_runs(shop, home):
    record(shop, "held", WAITING)
    agent = Agent(shop)
    agent.write("BAD\n")

    async def talk():
        server = StdioServerParameters(
            command=str(PROGRAM), args=["mcp"], cwd=shop.root, env=dict(os.environ)
        )
        async with Client(server) as client:

            async def send(event, **fields):
                payload = agent.payload(event, host="claude", **fields)
                return json.loads((await client.call_tool(RESIDENT_TOOL, payload)).content[0].text)

            stop = asyncio.create_task(send("Stop"))
            await asyncio.to_thread(wait_for, home / "began")
            for command in ("git reset --hard", "git push --force origin main"):
                call = {"tool_name": "Bash", "tool_input": {"command": command}}
                assert denied(await send("PreToolUse", **call))
            assert not stop.done()
            (home / "go").touch()
            assert "src/app.py:1:BAD" in (await stop)["reason"]

    asyncio.run(talk())


def test_a_fresh_clone_runs_nothing_before_approval(shop, runs):
    require(shop)
    shop.commit()
    clone = shop.clone("fresh")
    for session, approve in enumerate([("rules", "list"), ("init",)]):
        clone.run(*approve)
        agent = Agent(clone, f"s{session}")
        agent.write(f"BAD {session}\n")
        assert (agent.stop(), runs()) == ("", 0)
        assert agent.notices
    assert "code that an agent wrote" in clone.ok("trust", "--yes")
    assert agent.stop()


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (("procedure", "add-step", "lint", "true"), "has changed"),
        (("procedure", "disable", "lint"), "disabled"),
        (("procedure", "delete", "lint", "--yes"), "no such procedure"),
    ],
)
def test_a_check_that_cannot_run_is_reported_once(shop, runs, change, said):
    require(shop)
    shop.ok(*change)
    agent = Agent(shop)
    for text in ("BAD", "BAD 2"):
        agent.write(text)
        assert agent.stop() == ""
    assert [said in notice for notice in agent.notices] == [True]
    assert runs() == 0
    assert said in degraded(shop)["check lint"].detail


def test_whoever_changes_a_check_hears_that_it_waits(shop):
    require(shop)
    assert "rules require lint" in shop.run("procedure", "add-step", "lint", "true").stderr


def test_what_an_agent_records_and_adds_does_not_run(shop, runs):
    shop.ok("rules", "add", "Lint", "--rule", "{when: finish, procedure: lint}")
    agent = Agent(shop)
    agent.write("BAD\n")
    assert (agent.stop(), runs()) == ("", 0)


def test_a_missing_program_is_for_the_user_and_red_is_healthy(shop):
    record(shop, "gone", "no-such-linter .")
    require(shop)
    agent = Agent(shop)
    for number in range(6):
        agent.prompt()
        agent.write(f"BAD {number}\n")
        reason = agent.stop()
        assert "lint failed" in reason
        assert "gone" not in reason
    assert "command not found" in agent.notices[0]
    enabled = [shop.json("procedure", "show", name)["enabled"] for name in ("lint", "gone")]
    assert enabled == [True, False]


@pytest.mark.parametrize("host", ["codex", "claude"])
def test_a_sandboxed_agent_is_sent_to_run_it(shop, runs, host):
    require(shop)
    shop.write(".claude/settings.local.json", '{"sandbox": {"enabled": true}}')
    agent = Agent(shop, host=host)
    agent.write("BAD\n")
    assert "Fix: run `sh lint.sh`" in agent.stop()
    assert (agent.stop(), runs()) == ("", 0)
    require(shop, "--outside-sandbox")
    agent.write("BAD 2\n")
    assert "src/app.py:1:BAD 2" in agent.stop()


def test_it_works_without_git(home, runs, shop):
    plain = type(shop)(home / "plain")
    plain.write("lint.sh", (shop.root / "lint.sh").read_text())
    plain.ok("init")
    record(plain, "lint", "sh lint.sh")
    agent = Agent(plain)
    agent.write("BAD\n")
    assert agent.stop()
    agent.write("good\n")
    assert (agent.stop(), agent.stop(), runs()) == ("", "", 2)


def test_requiring_asks_and_changes_one_card(shop):
    refused = shop.run("rules", "require", "lint")
    assert refused.returncode == 1
    assert "code that an agent wrote" in refused.stderr
    assert shop.json("rules", "list") == []
    require(shop, "--at", "commit", "--path", "*.py")
    require(shop, "--budget", "90")
    (listed,) = shop.json("rules", "list")
    rule = {"when": "commit", "paths": ["*.py"], "procedure": "lint", "budget": 90}
    assert listed["rules"] == [rule]
    assert shop.run("check").returncode == 0


def test_a_procedure_that_needs_a_person_cannot_be_a_check(shop):
    shop.run("procedure", "record", "push", "--step", "git push --force origin main")
    assert "the guard stops step 1" in shop.run("rules", "require", "push", "--yes").stderr


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        ("terra-mem rules require lint --yes", "self.approve"),
        ("uvx terra-mem rules require other", "self.approve"),
        ("script -qc 'terra-mem rules suggest' /dev/null", "self.approve"),
        ("terra-mem procedure disable lint", "self.lift-rule"),
        ("terra-mem procedure add-step LINT true", "self.lift-rule"),
        ("terra-mem procedure delete --yes lint", "self.lift-rule"),
        ("sed -i s/lint.sh/x/ .memory/procedures/lint.jsonl", "self.lift-rule"),
        ("touch .git/terra-mem/trust/check-0", "self.disable"),
        ("terra-mem rules require --help", ""),
        ("terra-mem rules suggest", ""),
        ("terra-mem procedure disable other", ""),
        ("terra-mem procedure replay lint", ""),
    ],
)
def test_an_agent_may_not_require_or_lift_a_check(shop, command, rule):
    require(shop)
    reply = Agent(shop).propose(command)
    assert denied(reply) == bool(rule)
    assert rule in told(reply)


def test_editing_a_checks_file_is_paused(shop):
    require(shop)
    given = {"file_path": str(Path(shop.root, ".memory/procedures/lint.jsonl")), "content": "{}"}
    assert "self.lift-rule" in told(
        Agent(shop).send("PreToolUse", tool_name="Write", tool_input=given)
    )


def test_a_slow_check_leaves_the_next_its_time_to_be_judged(project):
    record(project, "one", "sleep 3.2", flags=["--at", "commit"])
    record(project, "two", "true", flags=["--at", "commit", "--at", "push", "--path", "docs/"])
    record(project, "three", "sleep 3.2", flags=["--at", "commit"])  # whichever comes first
    agent = Agent(project)
    agent.write("print('till')\n")
    assert not denied(agent.propose("git commit -am Till && git push"))
    assert agent.notices == []
