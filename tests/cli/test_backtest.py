from transcript_writers import START, Claude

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
        "corrections": 0,
        **dict.fromkeys(("repeats", "caught", "briefed", "warned", "recognised"), 2),
        "needless_warnings": 1,
    }
    assert (cause["times"], cause["sessions"], cause["fix"]) == (6, 3, "python3 app.py")
    assert "fix: python3 app.py" in project.ok("backtest")
    assert files_of(project) == before


def test_the_projects_own_cards_do_not_flatter_the_result(project, home):
    project.ok("learn", "capture", "python app.py", "--error", MISSING)
    project.ok("session", "import", Claude().runs("python app.py").save(home / "a.jsonl"))
    assert project.json("backtest")["needless_warnings"] == 0


def test_with_no_history_it_says_how_to_get_some(project):
    done = project.run("backtest")
    assert (done.returncode, done.stdout) == (0, "")
    assert "session import" in done.stderr
