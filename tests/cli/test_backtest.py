import pytest
from transcript_writers import START, Claude

from terra_mem.curation.history.red_turns import RedTurns
from terra_mem.curation.history.repeats import error_key, error_line
from terra_mem.store.events import Event

MISSING = "bash: python: command not found"


def files_of(project):
    found = (path for path in project.root.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in found if "terra-mem/index" not in str(path)}


def test_repeats_catches_needless_warnings_and_top_causes(project, home):
    for number in range(3):
        log = Claude(f"s{number}", start=START + 100 * number).runs("make test", 2, "1 failed")
        log.runs("python app.py", 127, MISSING).runs("python app.py", 127, MISSING)
        log.runs("python3 app.py").save(home / f"in/{9 - number}")
    Claude("s3", start=START + 900).runs("python app.py").save(home / "in/0")
    project.ok("session", "import", home / "in")
    before = files_of(project)
    result = project.json("backtest")
    [cause] = result.pop("top_causes")
    assert result == {
        "sessions": 4,
        "commands": 13,
        "failures": 9,
        "successes": 4,
        **dict.fromkeys(("corrections", "editing_turns", "red_turns"), 0),
        **dict.fromkeys(("repeats", "caught", "briefed", "warned", "recognised"), 2),
        "remedied": 2,
        "remedied_in_time": 2,
        "needless_warnings": 1,
    }
    assert (cause["times"], cause["sessions"], cause["fix"]) == (6, 3, "python3 app.py")
    assert "Fix: use `python3`, not `python`" in project.ok("backtest")
    assert files_of(project) == before


def test_the_projects_own_cards_do_not_flatter_the_result(project, home):
    project.ok("learn", "capture", "python app.py", "--error", MISSING)
    project.ok("session", "import", Claude().runs("python app.py").save(home / "a.jsonl"))
    assert project.json("backtest")["needless_warnings"] == 0


def test_with_no_history_it_says_how_to_get_some(project):
    done = project.run("backtest")
    assert (done.returncode, done.stdout) == (0, "")
    assert "session import" in done.stderr


def played(project, home, *sessions):
    for number, commands in enumerate(sessions):
        log = Claude(f"s{number}", start=START + 100 * number)
        for command in commands:
            log.runs(*command)
        log.save(home / f"in/{number}")
    project.ok("session", "import", home / "in")
    return project.json("backtest")


def test_an_error_that_the_learner_cannot_name_counts_against_it(project, home):
    odd = "acme sync", 1, "acme: the ledger cannot be reconciled this quarter"
    result = played(project, home, [odd], [odd, odd], [odd])
    assert (result["repeats"], result["remedied"], result["caught"]) == (2, 0, 0)
    assert result["top_causes"][0]["signature"] == ""


def test_naming_an_error_is_no_remedy_and_nor_is_the_fix_for_another(project, home):
    fixed = [("python app.py", 127, MISSING), ("python3 app.py",)]
    unfixed = "jq . a.json", 127, "bash: jq: command not found"
    result = played(project, home, [*fixed, unfixed], [unfixed], [unfixed])
    assert (result["repeats"], result["caught"], result["remedied"]) == (2, 2, 0)


def test_a_fix_that_was_learned_without_a_pattern_counts(project, home):
    odd = "acme sync", 1, "acme: the ledger cannot be reconciled this quarter"
    result = played(project, home, [odd, ("acme sync --carry-over",)], [odd])
    assert (result["repeats"], result["remedied"]) == (1, 1)


def error_of(output, exit_code=1, command="make"):
    return error_key(
        error_line(Event("finished", "s", "claude", "", 0, command, exit_code, output))
    )


@pytest.mark.parametrize(
    "output",
    [
        "FAILED tests/test_a.py::test_b - ValueError: no such user\n1 failed, 3 passed",
        "src/a.ts(3,1): error TS2304: Cannot find name 'x'.",
        "main.go:4:2: missing return at the end",
        "Traceback (most recent call last):\n  File 'a.py'\nKeyError: 'no such key here'",
        "ls: cannot access 'docs': No such file or directory",
        "make: *** [Makefile:3: all] Error 1",
    ],
)
def test_ordinary_work_is_no_error(output):
    assert error_of(output) == ""


def test_an_error_behind_a_pipe_counts_and_a_quoted_one_does_not():
    assert error_of(MISSING, 0, "python app.py | tail") == error_of(MISSING) != ""
    assert error_of(MISSING, 0, "cat build.log") == ""


def test_a_traceback_that_the_journal_has_cut_counts_by_its_last_line():
    cut = '[...]\n  File "db.py", line 3\n    run()\ndb.OperationalError: no such table: book'
    assert error_of(cut) == "db.OperationalError: no such table: book"


def test_folders_and_numbers_do_not_tell_errors_apart_but_names_do():
    lock = "fatal: Unable to create '{}/.git/index.lock': File exists (pid {})"
    assert error_of(lock.format("/srv/a", 12)) == error_of(lock.format("/home/b/c", 345)) != ""
    assert error_of("bash: jq: command not found") != error_of(MISSING)


ACTS = {
    "say": {"kind": "prompt", "text": "go on"},
    "edit": {"kind": "edited", "text": "src/cart.py"},
    "other": {"kind": "edited", "text": "src/till.py"},
    "green": {"text": "uv run ruff check .", "exit_code": 0},
    "tests": {"text": "uv run pytest", "exit_code": 0},
    "red": {"text": "make lint", "exit_code": 2, "output": "src/cart.py:1:8: F401 `os` unused"},
    "vague": {"text": "make lint", "exit_code": 2, "output": "Found 1 error."},
    "missing": {"text": "ruff check", "exit_code": 127, "output": "bash: ruff: command not found"},
    "hook": {"text": "git commit -m x", "exit_code": 1, "output": "- hook id: ruff"},
}


@pytest.mark.parametrize(
    ("story", "red"),
    [
        ("say edit say red", 1),
        ("say edit say red red say red", 1),
        ("say edit 2:say 2:vague", 1),
        ("say edit say hook", 1),
        ("say edit tests say red", 1),
        ("say green edit say red", 1),
        ("say edit say other red", 1),
        ("say edit red", 0),
        ("say edit green say red", 0),
        ("say edit say green say red", 0),
        ("say edit say other vague", 0),
        ("say edit say edit red", 0),
        ("say edit say missing", 0),
        ("say edit 2:say 2:red green", 0),
    ],
)
def test_which_turns_handed_over_red_work(story, red):
    turns = RedTurns()
    for at, step in enumerate(story.split()):
        session, _, act = step.rpartition(":")
        turns.take(Event("finished", session, "claude", "", at)._replace(**ACTS[act]))
    assert turns.red == red


def test_red_turns_are_shown(project):
    project.hook("UserPromptSubmit", prompt="add a total")
    edit = {"file_path": str(project.root / "src/app.py")}
    project.hook("PostToolUse", tool_name="Edit", tool_input=edit, tool_response={})
    project.hook("UserPromptSubmit", prompt="now lint")
    project.after("ruff check .", 1, "Found 1 error.")
    assert "a later run found red: 1 of 1 that changed files" in project.ok("backtest")
