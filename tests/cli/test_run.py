import signal
import subprocess
from functools import partial

import pytest
from support import PROGRAM
from terminal import Terminal

IMPORT = ("run", "--", "python", "-c", "import pearlib")


def test_streams_input_and_status_are_the_commands_own(project):
    done = project.spawn("run", "--", "sh", "-c", "cat; echo oops >&2; exit 42", stdin="given\n")
    assert (done.returncode, done.stdout, done.stderr) == (42, "given\n", "oops\n")


def test_arguments_stay_arguments(project):
    words = ["two words", "$HOME", "; touch made", "*", "--yes", "--help", "", "--"]
    for separator in (["--"], []):
        done = project.spawn("run", *separator, "printf", "%s\\n", *words)
        assert done.stdout.splitlines() == words
    assert not (project.root / "made").exists()


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["pearlint"], 127, "pearlint: command not found"),
        (["echo one"], 127, "bash -c LINE"),
        (["./README.md"], 126, "Permission denied"),
        (["sh", "-c", "kill -TERM $$"], 143, ""),
        ([], 2, "Missing argument"),
    ],
)
def test_a_command_that_cannot_start_or_is_killed(project, words, status, said):
    done = project.spawn("run", "--", *words)
    assert done.returncode == status
    assert said in done.stderr


def test_output_is_live_and_an_interruption_is_no_lesson(project):
    argv = [PROGRAM, "run", "--", "sh", "-c", "echo pearlint: command not found; sleep 60"]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with subprocess.Popen(argv, stdout=subprocess.PIPE, preexec_fn=heed) as process:
        assert b"pearlint" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert project.json("learn", "list") == []


def test_a_reader_that_leaves_ends_the_command(project):
    line = f"'{PROGRAM}' run -- yes | head -1; echo ${{PIPESTATUS[0]}}"
    done = subprocess.run(["bash", "-c", line], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("y\n141\n", "")


def test_a_failure_is_captured_fixed_and_advised_each_time(project):
    project.write("pip", "#!/bin/sh\ntouch pearlib.py\n").chmod(0o755)
    assert "terra-mem" not in project.spawn(*IMPORT).stderr
    for _ in range(2):
        assert project.spawn(*IMPORT).stderr.count("[terra-mem memory") == 1
    project.spawn("run", "--", "./pip", "install", "pearlib")
    assert project.spawn(*IMPORT).returncode == 0
    (project.root / "pearlib.py").unlink()
    assert "Fix: `./pip install pearlib && python -c" in project.spawn(*IMPORT).stderr
    [card] = project.json("learn", "list")
    assert (card["type"], card["scope"]) == ("error_resolution", "local")


def test_a_secret_is_shown_but_never_stored(project):
    token = "ghp_" + "a1B2" * 9
    done = project.spawn("run", "--", "sh", "-c", f"echo {token}; pearlint --token {token}")
    assert token in done.stdout
    stored = [path for path in (project.root / ".git/terra-mem").rglob("*") if path.is_file()]
    assert stored
    assert not [path for path in stored if token.encode() in path.read_bytes()]


def test_a_pause_is_a_question(project):
    project.ok("kg", "add", "printf", "--synonym", "touch")
    for _ in range(2):  # sending it again is an agent's way, not a person's
        done = project.spawn("run", "--", "touch", "made")
        assert (done.returncode, "--yes" in done.stderr) == (1, True)
    for answer, status in (("n", 1), ("y", 0)):
        assert not (project.root / "made").exists()
        with Terminal([PROGRAM, "run", "--", "touch", "made"], project.root) as terminal:
            assert "printf" in terminal.until(r"Run it\?")
            terminal.type(answer + "\r")
            assert terminal.process.wait(60) == status
    assert project.spawn("run", "--yes", "--", "touch", "also").returncode == 0
    assert (project.root / "made").exists() and (project.root / "also").exists()


def test_a_block_yields_to_allow_once_and_never_to_yes(project):
    def reset():
        app = project.write("src/app.py", "print('unsaved')\n")
        done = project.spawn("run", "--yes", "--", "git", "reset", "--hard")
        return done.returncode, "unsaved" in app.read_text()

    assert reset() == (1, True)
    project.write("src/app.py", "print('unsaved')\n")
    project.ok("allow", project.json("guard", "git reset --hard")["findings"][0]["rule"])
    assert reset() == (0, False)
    assert reset() == (1, True)


def test_outside_a_project_it_guards_and_writes_nothing(repo, home):
    before = set(home.rglob("*"))
    assert repo.spawn("run", "--", "pearlint").returncode == 127
    assert repo.spawn("run", "--", "bash", "-c", "rm -rf src").returncode == 1
    assert set(home.rglob("*")) == before


def test_a_memory_that_cannot_be_used_changes_no_status(project):
    project.write(".memory/config.toml", "format = 99\n")
    done = project.spawn("run", "--", "sh", "-c", "exit 5")
    assert (done.returncode, "format 99 is newer" in done.stderr) == (5, True)
