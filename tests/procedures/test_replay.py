import json
import os
import pty
import signal
import subprocess
import time

import pytest
from support import PROGRAM


def statuses(report):
    return [step["status"] for step in report["steps"]]


def test_steps_and_checks_run_in_order_from_the_root(book):
    book.record("echo one >> log", options=["--validate", "echo validate >> log"])
    book.add("echo two >> ../log", "--cwd=src", "--pre=echo pre >> ../log", "--post=ls app.py")
    done = type(book)(book.root / "src").run("procedure", "replay", "job", "--json")
    assert (done.returncode, json.loads(done.stdout)["outcome"]) == (0, "success")
    assert (book.root / "log").read_text().split() == ["one", "pre", "two", "validate"]
    assert "app.py\n" in done.stderr


def test_a_failure_stops_the_later_steps_and_counts(book):
    book.record("true", "false | cat", "touch later")
    done = book.run("procedure", "replay", "job", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["outcome"]) == (1, "failed")
    assert statuses(report) == ["success", "failed", "not_run"]
    assert not book.has("later")
    assert book.health("successes", "runs") == (0, 1)


@pytest.mark.parametrize(
    ("option", "outcome", "ran", "runs"),
    [("--pre", "precondition_failed", False, 0), ("--post", "failed", True, 1)],
)
def test_a_check_that_does_not_hold(book, option, outcome, ran, runs):
    book.record()
    book.add("touch ran", option, "test -e absent")
    report = book.replay()
    assert (report["outcome"], statuses(report)) == (outcome, [outcome])
    assert (book.has("ran"), book.health("runs")) == (ran, (runs,))


def test_a_failed_validation_fails_the_run(book):
    book.record("true", options=["--validate", "exit 4"])
    report = book.replay()
    assert (report["outcome"], report["reason"]) == ("failed", "the validation exited with 4")


def test_a_missing_directory_is_named(book):
    book.record()
    book.add("true", "--cwd", "absent")
    assert "absent: No such directory" in book.run("procedure", "replay", "job").stderr


def test_privileged_steps_are_skipped_and_said_so(book):
    book.record()
    book.add("touch root-only", "--privileged")
    assert book.outcome() == "refused"
    book.add("true")
    assert "Skipped as privileged: step 1" in book.ok("procedure", "replay", "job")
    assert (book.outcome(), book.has("root-only")) == ("partial", False)
    assert (book.outcome("--allow-step", 1), book.has("root-only")) == ("success", True)
    assert book.health() == ("healthy", 3, 3, True)


def test_parameters_are_variables_and_never_code(book):
    book.record('printf %s "$A|$B" > out', options=["--param", "A=one=1", "--param", "B"])
    assert book.outcome("--set", 'B="; touch pwned; $(touch pwned)') == "success"
    assert (book.root / "out").read_text() == 'one=1|"; touch pwned; $(touch pwned)'
    assert not book.has("pwned")


def test_a_missing_or_unknown_parameter_is_refused(book, monkeypatch):
    book.record('test "$STAGE" = qa', options=["--param", "STAGE"])
    assert book.replay()["reason"] == "job needs a value for STAGE; pass --set STAGE=..."
    assert book.replay("--set", "STAG=x")["reason"] == "job has no parameter 'STAG'; it has STAGE"
    assert book.run("procedure", "replay", "job", "--set", "STAGE").returncode == 2
    monkeypatch.setenv("STAGE", "qa")
    assert book.outcome() == "success"


def test_a_dry_run_runs_nothing_at_all(book, tools):
    tools.script("node", f"touch {book.root}/ran")
    book.record("node app.js", options=["--validate=touch ran", "--rollback=touch ran"])
    book.add("touch ran", "--pre=touch ran", "--post=touch ran")
    done = book.run("procedure", "replay", "job", "--dry-run", "--yes", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["outcome"]) == (0, "dry_run")
    assert (statuses(report), book.has("ran")) == (["would_run"] * 2, False)


@pytest.mark.parametrize("options", [[], ["--yes"], ["--dry-run"]])
def test_a_blocked_step_stops_the_run_before_the_first(book, options):
    book.record("touch first", "rm -rf src")
    done = book.run("procedure", "replay", "job", "--json", *options)
    report = json.loads(done.stdout)
    assert (done.returncode, report["outcome"], statuses(report)[1]) == (1, "blocked", "blocked")
    assert "--allow-step 2" in report["reason"]
    assert (book.has("first"), book.has("src")) == (False, True)


@pytest.mark.parametrize("option", ["--pre", "--post"])
def test_checks_are_vetted_too(book, option):
    book.record()
    book.add("touch ran", option, "rm -rf src")
    assert (book.outcome("--yes"), book.has("ran"), book.has("src")) == ("blocked", False, True)


def test_the_guard_sees_the_values_of_parameters(book):
    book.record('rm -rf "$FOLDER"', options=["--param", "FOLDER=absent"])
    assert book.outcome() == "success"
    assert (book.outcome("--set", "FOLDER=src", "--yes"), book.has("src")) == ("blocked", True)


def test_a_step_is_vetted_again_at_its_turn(book):
    book.record("git mv src moved && git commit -qm Move", "rm -rf moved")
    report = book.replay("--yes")
    assert (report["outcome"], statuses(report)) == ("blocked", ["success", "blocked"])
    assert book.has("moved/app.py")


def test_a_step_may_remove_what_an_earlier_step_made(book):
    book.record("mkdir staging && echo x > staging/a", "rm -rf staging")
    assert book.outcome() == "success"


def test_a_pause_is_a_question_that_yes_answers(book):
    book.ok("kg", "add", "printf", "--synonym", "echo")
    book.record("touch first", "echo hello")
    assert statuses(book.replay("--dry-run")) == ["would_run", "would_ask"]
    assert (book.outcome(), book.has("first")) == ("blocked", False)
    assert book.outcome("--yes") == "success"


@pytest.mark.parametrize(("key", "outcome"), [("y", "success"), ("n", "cancelled")])
def test_a_person_at_a_terminal_is_asked(book, key, outcome):
    book.ok("kg", "add", "printf", "--synonym", "echo")
    book.record("echo hello")
    terminal, theirs = pty.openpty()
    os.write(terminal, f"{key}\n".encode())
    argv = [PROGRAM, "procedure", "replay", "job", "--json"]
    done = subprocess.run(argv, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, timeout=60)
    assert "Run step 1?" in os.read(terminal, 10_000).decode()
    os.close(terminal)
    os.close(theirs)
    assert json.loads(done.stdout)["outcome"] == outcome


def test_the_rollback_is_printed_and_runs_only_when_accepted(book):
    book.record("false", options=["--rollback", "touch undone"])
    assert "To roll back: touch undone" in book.run("procedure", "replay", "job").stderr
    assert not book.has("undone")
    report = book.replay("--yes")
    assert (report["outcome"], report["rollback"]["status"]) == ("failed", "success")
    assert book.has("undone")


def test_the_rollback_is_behind_the_guard(book):
    book.record("test -e ok", options=["--rollback", "rm -rf src"])
    assert (book.replay("--yes")["rollback"]["status"], book.has("src")) == ("blocked", True)
    book.write("ok", "")
    assert book.outcome() == "success"


def beating(book):
    """Whether something still writes to the file `beat`."""
    size = (book.root / "beat").stat().st_size
    time.sleep(0.3)
    return (book.root / "beat").stat().st_size > size


HEART = "(for n in $(seq 400); do echo . >> beat; sleep 0.05; done) &"


def test_a_timeout_fails_the_run_and_leaves_no_process(book):
    book.record(HEART)
    book.add(f"{HEART} wait", "--timeout", "0.5")
    report = book.replay()
    assert (report["outcome"], statuses(report)) == ("failed", ["success", "timeout"])
    assert report["reason"] == "step 2 timed out after 0.5 s"
    assert not beating(book)


def test_ctrl_c_cancels_the_run_and_leaves_no_process(book):
    book.record(f"{HEART} sleep 0.1; echo started; wait", "touch later")
    with subprocess.Popen(
        [PROGRAM, "procedure", "replay", "job", "--json"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as replay:
        assert "started\n" in iter(replay.stderr.readline, "")
        replay.send_signal(signal.SIGINT)
        report = json.loads(replay.communicate(timeout=60)[0])
    assert (replay.returncode, report["outcome"]) == (130, "cancelled")
    assert (beating(book), book.has("later"), book.health("runs")) == (False, False, (0,))


def test_a_procedure_cannot_replay_itself(book):
    book.record("test $((SHLVL)) -lt 9 && terra-mem procedure replay job")
    assert "would replay itself" in book.run("procedure", "replay", "job").stderr


def test_replays_leave_git_status_clean_even_when_they_disable(book):
    book.record("false")
    book.commit()
    assert [book.outcome() for _ in range(6)] == ["failed"] * 5 + ["refused"]
    assert book.git("status", "--porcelain") == ""


@pytest.mark.parametrize("reader", ["2>&1 | head -2", "2>&1 | true", "--json 2>&1 | head -c1"])
def test_a_replay_ends_and_is_recorded_though_nobody_reads_its_output(book, reader):
    book.record("seq 200000", "touch two")
    line = f"terra-mem procedure replay job {reader}"
    done = subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, check=False)
    assert (done.returncode, book.has("two"), book.health("successes", "runs")) == (0, True, (1, 1))


def test_a_procedure_may_rewrite_its_output_but_not_a_file_of_secrets(project):
    project.ok("procedure", "record", "report", "--step", "date > report.txt")
    project.ok("procedure", "record", "settings", "--step", "date > .env")
    project.write("report.txt", "yesterday\n")
    project.write(".env", "PORT=1\n")
    project.ok("procedure", "replay", "report")
    assert "fs.overwrite" in project.run("procedure", "replay", "settings").stderr
    assert (project.root / ".env").read_text() == "PORT=1\n"
