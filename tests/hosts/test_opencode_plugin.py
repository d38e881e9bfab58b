"""opencode's plugin, run by Node as the full-screen client would run it."""

import json
import os
import shutil
import signal
import subprocess
import time

import pytest
from recorded import recorded
from support import DATA

SESSION = "ses_d4dc58193ffeBaHg55vPoFt5k7"
HANGS = "sleep 600 & echo $$ > group; sleep 600"

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")


@pytest.fixture
def installed(project):
    project.ok("install", "opencode")
    project.write(".opencode/package.json", '{"type": "module"}')
    return project


def argv(project, steps):
    plugin = project.root / ".opencode/plugins/terra-mem.js"
    return ["node", DATA / "hosts/opencode/client.mjs", plugin, json.dumps(steps)]


def play(project, *steps):
    done = subprocess.run(argv(project, steps), capture_output=True, text=True, timeout=100)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def command(text):
    return [
        "tool.execute.before",
        {"tool": "bash", "sessionID": SESSION},
        {"args": {"command": text}},
    ]


def prompt(text="Go on.", **message):
    output = {"message": {"id": "msg_1", **message}, "parts": [{"type": "text", "text": text}]}
    return ["chat.message", {"sessionID": SESSION}, output]


def event(kind, **properties):
    return ["event", {"event": {"type": kind, "properties": {"sessionID": SESSION, **properties}}}]


def set_hooks(project, line, **fields):
    path = project.root / ".opencode/terra-mem.json"
    settings = json.loads(path.read_text())
    for groups in settings["hooks"].values():
        for group in groups:
            group["hooks"][0] |= {"command": f"{line} 2>/dev/null || echo '{{}}'", **fields}
    path.write_text(json.dumps(settings))


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def processes_of(project):
    """Those that still live in the process group of the last hook that ran `HANGS`."""
    group = (project.root / "group").read_text().strip()
    rows = subprocess.check_output(["ps", "-A", "-o", "pgid=,stat="], text=True).splitlines()
    return [row for row in map(str.split, rows) if row[0] == group and row[1][0] != "Z"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("/no/such/terra-mem hook opencode", "the program is missing"),
        ("exit 3", "it ended with 3"),
        ("kill -SEGV $$", "it ended with SIGSEGV"),
        ("echo Traceback", "not a JSON object"),
        ("echo null", "not a JSON object"),
        ("echo '{\"decision'", "JSON"),
        ("true", "not a JSON object"),
        ("yes", "too long"),
    ],
)
def test_a_broken_hook_lets_the_agent_go_on_and_the_user_is_told_once(installed, line, cause):
    set_hooks(installed, line)
    steps = [prompt(), command("ls"), command("x" * 100_000)]
    seen = play(installed, *steps)
    assert seen["results"] == [step[2] for step in steps]
    (toast,) = seen["toasts"]
    assert cause in toast
    assert "may run unchecked" in toast


@pytest.mark.parametrize("text", [None, "{ not JSON", "null", '{"hooks": {"chat.message": 3}}'])
def test_broken_settings_do_not_stop_the_agent(installed, text):
    path = installed.root / ".opencode/terra-mem.json"
    path.unlink() if text is None else path.write_text(text)
    seen = play(installed, ["config", {}], prompt(), command("ls"))
    assert seen["results"][1:] == [prompt()[2], command("ls")[2]]
    assert len(seen["toasts"]) == 1


def test_a_hook_that_hangs_is_ended_with_all_that_it_started(installed):
    set_hooks(installed, HANGS, timeout=1)
    seen = play(installed, command("git commit"))
    assert seen["results"] == [command("git commit")[2]]
    assert ["no answer within 1 s" in toast for toast in seen["toasts"]] == [True]
    wait_until(lambda: not processes_of(installed))


def test_what_a_hook_leaves_running_ends_with_it(installed):
    set_hooks(installed, "sleep 600 & echo $$ > group; echo '{}'")
    assert play(installed, command("ls"))["toasts"] == []
    wait_until(lambda: not processes_of(installed))


def test_no_process_outlives_a_client_that_is_killed(installed):
    set_hooks(installed, HANGS)
    with subprocess.Popen(argv(installed, [command("ls")])) as client:
        group = installed.root / "group"
        wait_until(lambda: group.exists() and len(processes_of(installed)) >= 3)
        os.kill(client.pid, signal.SIGKILL)
    wait_until(lambda: not processes_of(installed))


def test_a_resumed_session_is_briefed_once_and_again_after_a_compaction(installed):
    installed.ok("learn", "correct", "--avoid", "npm", "--prefer", "pnpm")
    seen = play(installed, prompt(), prompt(), event("session.compacted"), "settle", prompt())
    added = [result["parts"][1:] for result in seen["results"] if result]
    assert [["pnpm" in part["text"] for part in parts] for parts in added] == [[True], [], [True]]
    assert added[0][0]["synthetic"]


def test_the_task_of_a_resumed_subagent_is_not_the_users_word(installed):
    name, _, output = prompt("No, use pnpm instead of npm.")
    play(installed, [name, {"sessionID": "subagent"}, output])
    assert installed.json("learn", "list") == []
    play(installed, [name, {"sessionID": "root"}, output])
    assert len(installed.json("learn", "list")) == 1


@pytest.mark.parametrize("answered", [True, False])
def test_a_turn_is_sent_back_to_the_same_agent_unless_the_user_stopped_it(installed, answered):
    set_hooks(installed, """echo '{"decision": "block", "reason": "Run make lint."}'""")
    step = {"type": "step-finish", "reason": "stop" if answered else "tool-calls"}
    ending = [event("message.part.updated", part=step), event("session.idle"), "settle"]
    seen = play(installed, prompt(agent="plan"), *ending)
    sent = [(body["agent"], "make lint" in body["parts"][0]["text"]) for body in seen["prompts"]]
    assert sent == [("plan", True)] * answered


def test_advice_on_a_tools_error_reaches_the_next_request_once(installed):
    set_hooks(installed, """echo '{"additionalContext": "Read it first."}'""")
    failure = recorded("opencode", "event.message.part.updated.tool-error")
    history = {"messages": [{"parts": [failure["event"]["properties"]["part"]]}]}
    transform = ["experimental.chat.messages.transform", {}, history]
    seen = play(installed, prompt(), ["event", failure], ["event", failure], transform)
    error = seen["results"][-1]["messages"][0]["parts"][0]["state"]["error"]
    assert error.endswith("line endings.\n\nRead it first.")
