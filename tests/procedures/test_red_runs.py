"""Health tells a fault of the code from a fault of the procedure."""

import json
import time

import pytest

from terra_mem.engine.handlers import handle_event
from terra_mem.procedures.run_failure import failure_details
from terra_mem.store.events import Event
from terra_mem.store.procedures import ProcedureCommand, Step

RED_TESTS = "FAILED tests/test_cart.py::test_total - assert 1 == 2\n1 failed in 0.1s"


def by_hand(book, command, exit_code, output, sessions="abcde"):
    for session in sessions:
        event = Event("finished", session, "claude", str(book.root), time.time(), command)
        handle_event(
            book.memory(for_agent=True), event._replace(exit_code=exit_code, output=output)
        )


def test_a_red_check_is_a_healthy_procedure(book):
    book.script("judge.sh", "echo 'two tabs too many'; exit 1")
    book.record("./judge.sh", options=["--check"])
    assert [book.outcome() for _ in range(6)] == ["failed"] * 6
    assert book.health() == ("healthy", 6, 6, True)
    assert "!!!!!!" in book.ok("procedure", "health")

    book.ok("procedure", "publish")
    book.commit()
    teammate = book.clone("teammate")
    assert teammate.health() == ("healthy", 6, 6, True)
    assert teammate.run("check").returncode == 0


def test_a_rule_makes_a_check_of_it_and_its_earlier_red_runs_are_forgiven(book):
    book.script("judge.sh", "exit 1")
    book.record("./judge.sh")
    for _ in range(4):
        book.replay()
    assert book.health("status") == ("critical",)
    book.ok("rules", "add", "Keep it green", "--rule", "{when: finish, procedure: job}")
    book.replay()
    assert book.health() == ("healthy", 5, 5, True)


@pytest.mark.parametrize("step", ["./gone.sh", "sh gone.sh", "no-such-linter ."])
def test_a_check_that_cannot_start_is_disabled(book, step):
    book.record(step, options=["--check"])
    for _ in range(5):
        book.replay()
    assert book.health() == ("critical", 0, 5, False)


def test_a_check_that_runs_out_of_time_gives_no_verdict(book):
    book.record(options=["--check"])
    book.add("sleep 30", "--timeout", "0.1")
    assert (book.outcome(), book.health("runs")) == ("failed", (0,))


def test_replays_of_any_other_procedure_count_as_they_end(book):
    book.script("ship.sh", f"echo '{RED_TESTS}'; exit 1")
    book.record("./ship.sh")
    for _ in range(5):
        book.replay()
    assert book.health("enabled") == (False,)


@pytest.mark.parametrize(
    ("command", "exit_code", "output", "runs", "enabled"),
    [
        ("uv run pytest", 1, RED_TESTS, 0, True),
        ("./ship.sh", 1, RED_TESTS, 0, True),
        ("pnpm lint", 1, "something is off", 0, True),
        ("uv run pytest", 127, "bash: uv: command not found", 5, False),
        ("pnpm run lint", 1, " ERR_PNPM_NO_SCRIPT  Missing script: lint", 5, False),
        ("./ship.sh", 1, "error: the registry refused the image", 5, False),
    ],
)
def test_red_runs_by_hand_count_for_nothing(book, command, exit_code, output, runs, enabled):
    book.record(command)
    by_hand(book, command, exit_code, output)
    assert book.health("runs", "enabled") == (runs, enabled)


def test_runs_that_kept_no_fault_are_judged_by_what_they_kept(book):
    book.record("uv run pytest")
    by_hand(book, "uv run pytest", 1, RED_TESTS)
    book.ok("procedure", "publish")
    [file] = (book.root / ".memory/runs/job").iterdir()
    runs = [json.loads(line) for line in file.read_text().splitlines()]
    assert [run.pop("fault") for run in runs] == ["code"] * 5
    file.write_text("".join(json.dumps(run) + "\n" for run in runs))
    book.commit()
    assert book.clone("teammate").health("runs", "enabled") == (0, True)


def test_a_key_named_check_that_meant_something_else_is_kept(book):
    book.write(book.file, '{"format": 1, "check": "ask ops"}\n{"command": "true"}\n')
    book.add("true")
    assert '"check": "ask ops"' in book.file.read_text()


@pytest.mark.parametrize(
    ("command", "exit_code", "output", "fault"),
    [
        ("make lint", 2, "make: *** No rule to make target 'lint'.  Stop.", "setup"),
        ("make test", 2, "/usr/bin/python: No module named pytest", "setup"),
        ("pnpm lint", 1, "sh: 1: eslint: not found\n ELIFECYCLE  Command failed.", "setup"),
        ("uv run ruff check", 2, "error: Failed to spawn: `ruff`", "setup"),
        ("node lint.js", 1, "Error: Cannot find module '/a/lint.js'", "setup"),
        ("cargo clippy", 101, "error: no such command: `clippy`", "setup"),
        ("pytest tests/unit", 4, "ERROR: file or directory not found: tests/unit", "setup"),
        ("pytest", 2, "E   ModuleNotFoundError: No module named 'shop.cart'", "code"),
        ("npx tsc --noEmit", 2, "a.ts(1,2): error TS2307: Cannot find module './b'.", "code"),
        ("black --check .", 1, "", "code"),
        ("./ci.sh", 1, "a.py:1:1: F401 `os` imported but unused", "code"),
        ("make test && ./ship.sh", 1, "error: it broke", "other"),
    ],
)
def test_whose_fault_it_is(command, exit_code, output, fault):
    part = ProcedureCommand(1, "command", command, Step(command))
    assert failure_details(part, exit_code, output, {})["fault"] == fault
