import os
import pty
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from terra_mem.commands.runner import TAIL_BYTES, run_process

DRIVER = """
import sys
from terra_mem.commands.runner import run_process
def show(data):
    sys.stdout.buffer.write(data)
    sys.stdout.flush()
ended = run_process(sys.argv[1], ".", stdin=None, out=show)
print(f"ended {ended.exit_code} {ended.status}.")
"""


def eventually(condition):
    limit = time.monotonic() + 20
    while not condition() and time.monotonic() < limit:
        time.sleep(0.02)
    return condition()


def gone(pid_file):
    def ended():
        try:
            return Path(f"/proc/{int(pid_file.read_text())}/stat").read_text().split()[2] == "Z"
        except (FileNotFoundError, ProcessLookupError):
            return True

    return eventually(ended)


needs_proc = pytest.mark.skipif(not os.path.isdir("/proc/self"), reason="reads /proc")


def test_a_failure_early_in_a_pipeline_is_the_result(home):
    ended = run_process("(echo oops >&2; exit 3) | cat", str(home))
    assert (ended.exit_code, ended.tail, ended.status, ended.ok) == (3, "oops\n", "", False)


def test_an_argv_is_not_read_by_a_shell(home):
    assert run_process(["echo", "$HOME; *"], str(home)).tail == "$HOME; *\n"


def test_streams_can_be_kept_apart_and_input_can_be_large(home):
    out, err = [], []
    ended = run_process(
        "wc -c; echo note >&2", str(home), stdin="x" * 500_000, out=out.append, err=err.append
    )
    assert (b"".join(out).strip(), b"".join(err), ended.ok) == (b"500000", b"note\n", True)


def test_output_arrives_while_the_process_runs(home):
    waits = "echo ready; until [ -e go ]; do sleep 0.02; done"
    assert run_process(waits, str(home), timeout=20, out=lambda _: (home / "go").touch()).ok


def test_the_tail_is_bounded_starts_at_a_line_and_survives_bad_bytes(home):
    tail = run_process(r"seq 100000 300000; printf '\377end'", str(home)).tail
    assert len(tail) <= TAIL_BYTES
    assert len(tail.split()[0]) == 6
    assert tail.endswith("300000\n\ufffdend")


def test_what_cannot_start_says_why(home):
    assert run_process(["no-such-tool"], str(home))[:2] == (
        127,
        "no-such-tool: command not found\n",
    )
    assert "No such directory" in run_process("true", str(home / "absent")).tail


def test_death_by_a_signal_reads_as_in_a_shell(home):
    assert run_process("kill -KILL $$", str(home)).exit_code == 137


@needs_proc
@pytest.mark.parametrize("start", ["", "setsid", "timeout 300", "nohup"])
def test_a_timeout_ends_the_children_too(home, start):
    command = f"{start} sh -c 'echo $$ > pid; exec sleep 300' & wait"
    ended = run_process(command, str(home), timeout=0.7)
    assert (ended.exit_code, ended.status) == (124, "timeout")
    assert gone(home / "pid")


@needs_proc
def test_what_ignores_the_request_to_end_is_killed(home):
    ended = run_process("trap '' TERM; sleep 300 & echo $! > pid; wait", str(home), timeout=0.5)
    assert ended.status == "timeout"
    assert gone(home / "pid")


@needs_proc
def test_a_background_child_that_holds_the_pipe_is_not_waited_for(home):
    ended = run_process("sleep 300 & echo $! > pid; echo done", str(home))
    assert (ended.ok, ended.tail, ended.background) == (True, "done\n", 0)
    assert gone(home / "pid")


def test_a_background_child_can_be_left_running_and_can_still_write(home):
    command = "(for n in $(seq 500); do [ -e go ] && break; sleep 0.05; done; echo hi; >alive) &"
    assert run_process(command, str(home), leave_background=True).background
    (home / "go").touch()
    assert eventually((home / "alive").exists)


@needs_proc
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_ending_us_ends_the_group(home, number):
    command = "sleep 300 >/dev/null 2>&1 & echo $! > pid; echo started; wait"
    with subprocess.Popen(
        [sys.executable, "-c", DRIVER, command],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as driver:
        assert driver.stdout.readline() == "started\n"
        driver.send_signal(number)
        said = driver.stdout.read()
    assert said == ("" if number == signal.SIGKILL else f"ended {128 + number} interrupted.\n")
    assert gone(home / "pid")


def at_a_terminal(command, prompt, keys):
    terminal, theirs = pty.openpty()
    login = "import os, signal; os.login_tty(0); signal.signal(2, signal.SIG_DFL)"
    argv = [sys.executable, "-c", login + DRIVER, command]
    with subprocess.Popen(argv, stdin=theirs, stdout=theirs, stderr=theirs) as driver:
        screen = ""
        while "ended" not in screen or not screen.endswith("\n"):
            if not select.select([terminal], [], [], 20)[0]:
                driver.kill()
                break
            screen += os.read(terminal, 4096).decode()
            if keys and prompt in screen:
                keys = keys[os.write(terminal, keys) :]
    os.close(terminal)
    os.close(theirs)
    return screen


def test_a_command_can_ask_at_the_terminal():
    screen = at_a_terminal("echo name?; read name </dev/tty; echo hello $name", "name?", b"dev\n")
    assert "hello dev" in screen
    assert "ended 0 ." in screen


def test_ctrl_c_is_an_interruption_even_when_the_command_turns_it_into_a_failure():
    screen = at_a_terminal("trap 'exit 2' INT; echo busy; read line", "busy", b"\x03")
    assert "ended 130 interrupted." in screen


def test_ctrl_c_is_noticed_when_the_command_ends_before_the_groups_leader_has_run():
    leader = "import os, signal; os.kill(os.getpgrp(), signal.SIGSTOP)"
    command = f"trap 'exit 2' INT; {sys.executable} -c '{leader}'; kill -INT 0"
    done = subprocess.run(
        [sys.executable, "-c", "import signal; signal.signal(2, signal.SIG_DFL)" + DRIVER, command],
        capture_output=True,
        start_new_session=True,
        timeout=60,
        check=False,
    )
    assert done.stdout == b"ended 130 interrupted.\n"
