import json

import pytest
from transcript_writers import START, Claude


@pytest.fixture
def steps_from(project, home):
    def make(log, *flags):
        project.ok("session", "import", log.save(home / "a.jsonl"))
        made = project.json("procedure", "from-session", log.common["sessionId"], *flags)
        return [(step["command"], step["cwd"]) for step in made["steps"]]

    return make


def setting_up(session="s1", start=START):
    log = Claude(session, start=start).says("Set the shop up").runs("ls -la").runs("git status")
    log.runs("pnpm instal", 1, "unknown command").runs("pnpm install").runs("pnpm install")
    log.runs("cat package.json | grep build").runs(
        "cd web && pnpm build 2>&1 | tail -5", 0, "built"
    )
    return log.runs("make docs", cwd="/srv/shop/docs").runs("make seed")


def test_what_worked_is_kept_with_its_directory(steps_from, project):
    assert steps_from(setting_up()) == [
        ("pnpm install", ""),
        ("pnpm build", "web"),
        ("make docs", "docs"),
        ("make seed", ""),
    ]
    assert project.json("procedure", "show", "set-the-shop-up")["source"] == "session:s1"


def test_a_failure_behind_a_pipe_and_a_background_job_are_no_steps(steps_from):
    log = Claude().runs("pyest | tail", 0, "bash: pyest: command not found").runs("make")
    log.calls("make serve", "Command running in background", backgroundTaskId="b")
    assert steps_from(log) == [("make", "")]


def test_a_repeated_check_keeps_its_last_place_and_a_repeated_change_both(steps_from):
    log = Claude()
    for command in ("make test", "git add -A", "git commit -m a", "git add -A", "make test"):
        log.runs(command)
    kept = [command for command, _ in steps_from(log)]
    assert kept == ["git add -A", "git commit -m a", "git add -A", "make test"]


def test_another_machines_paths_and_settings_are_carried_over(steps_from):
    log = Claude().runs("cd /srv/shop/web && cp /srv/shop/a.env .env").runs("export MODE=dev")
    assert steps_from(log.runs("make")) == [
        ("cp ../a.env .env", "web"),
        ("export MODE=dev && make", ""),
    ]


def test_the_procedure_replays(steps_from, project):
    steps_from(Claude().runs("cd src && touch built"), "--name", "build")
    assert project.json("procedure", "replay", "build")["outcome"] == "success"
    assert (project.root / "src/built").exists()


def test_a_near_copy_is_pointed_out_and_not_duplicated(steps_from, project):
    steps_from(setting_up(), "--name", "set-up")
    again = setting_up("s2", START + 500).runs("make assets")
    steps_from(again, "--name", "twin")
    assert "near copy of 'set-up'" in project.run("procedure", "from-session", "s2").stderr
    assert [p["name"] for p in project.json("procedure", "list")] == ["set-up"]
    assert len(steps_from(again, "--name", "twin", "--force")) == 5


def test_steps_without_exit_codes_are_marked_unverified(project, home):
    commands = ("ls", "cd /Users/kim/shop && make", "cd /Users/kim/shop/web && make docs")
    blocks = [{"type": "tool_use", "name": "Shell", "input": {"command": c}} for c in commands]
    record = json.dumps({"role": "assistant", "message": {"content": blocks}})
    project.ok("session", "import", project.write(home / "c1/c1.jsonl", record))
    made = project.json("procedure", "from-session", "c1", "--name", "build")
    steps = [(step["command"], step["cwd"], step["unverified"]) for step in made["steps"]]
    assert (steps, made["approved"]) == ([("make", "", True), ("make docs", "web", True)], False)


def test_a_session_that_only_looked_gives_no_procedure(project, home):
    project.ok("session", "import", Claude().runs("ls").runs("make", 2).save(home / "a.jsonl"))
    done = project.run("procedure", "from-session", "s1")
    assert (done.returncode, project.json("procedure", "list")) == (1, [])
    assert "no command of s1 both worked" in done.stderr


def test_a_session_too_long_for_one_procedure_is_recorded_in_parts(project, home):
    log = Claude()
    for number in range(1, 502):
        log.runs(f"touch f{number}")
    project.ok("session", "import", log.save(home / "a.jsonl"))
    words = ("procedure", "from-session", "s1")
    assert "--steps 1-500" in project.run(*words).stderr
    assert project.ok(*words, "--dry-run").endswith("501. touch f501\n")
    for wrong in ("0-3", "5-2", "502", "502-", "x"):
        assert project.run(*words, "--steps", wrong).returncode == 2
    assert project.json("procedure", "list") == []
    assert len(project.json(*words, "--steps", "1-500")["steps"]) == 500
    assert [s["command"] for s in project.json(*words, "--steps", "501-")["steps"]] == [
        "touch f501"
    ]


def test_a_variable_has_its_latest_value_and_steps_do_not_grow(steps_from):
    log = Claude()
    for value in "aba":
        log.runs(f"export MODE={value}").runs("make")
    log.runs("export OUT=$MODE").runs("export MODE=c").runs("make")
    assert [command for command, _ in steps_from(log)] == [
        *(f"export MODE={value} && make" for value in "aba"),
        "export MODE=a && export OUT=$MODE && export MODE=c && make",
    ]
