"""After some sessions of history, a new one is told the right thing and nothing wrong."""

import json
import re

import pytest
from agent_session import Session
from support import DATA

from terra_mem.failures.lessons.project_tools import TABLE
from terra_mem.tables import load_table

# Invented, and model-labelled.
SCENARIOS = [
    json.loads(line)
    for path in sorted((DATA / "lessons").glob("*.jsonl"))
    for line in path.read_text(encoding="utf-8").splitlines()
]


@pytest.mark.parametrize("case", SCENARIOS, ids=lambda case: f"{case['id']} {case['kind']}")
def test_a_sibling_command_is_told_the_lesson(project, case, monkeypatch):
    for name, text in case.get("files", {}).items():
        project.write(name, text)
    monkeypatch.setenv("PATH", "/usr/bin:/bin")  # without the tools that these tests run under
    for number, steps in enumerate(case["sessions"]):
        session = Session(project, f"s{number}")
        for step in steps:
            if "edit" in step:
                session.edit(step["edit"])
            else:
                session.before(step["run"])
                session.run(step["run"], step.get("exit", 0), step.get("output", ""))
    session, probe = Session(project, "probe"), case["probe"]
    told = session.start()
    if "run" in probe:
        told = session.before(probe["run"])
    if "output" in probe:
        told += session.run(probe["run"], probe.get("exit", 0), probe["output"])
    assert [text for text in case["says"] if text not in told] == [], told
    assert [text for text in case["never"] if text in told] == [], told


NOT_RUNNABLE = "./ship.sh", 126, "bash: ./ship.sh: Permission denied"
NO_PYTHON = "python app.py", 127, "bash: python: command not found"


@pytest.mark.parametrize("failure", [NOT_RUNNABLE, NO_PYTHON])
@pytest.mark.parametrize("tool", ["rm", "git add", "vim", "chmod +x", "black", "wc -l", "open"])
def test_another_use_of_the_same_file_is_no_fix(project, failure, tool):
    session = Session(project, "s1")
    session.run(*failure)
    session.run(f"{tool} {failure[0].split()[-1]}")
    assert "No fix is known yet" in Session(project, "s2").run(*failure)


def test_a_launcher_that_supplies_a_setting_is_learned_whatever_the_arguments(project):
    session = Session(project, "s1")
    session.run("bun test api/", 1, "error: Missing SHOP_URL or SHOP_HOST")
    session.run("doppler run -- bun test api/cart.test.ts")
    assert "Fix: run `bun test` through `doppler run --`" in Session(project, "s2").start()


def test_a_script_that_was_not_written_yet_gets_a_card_only_with_a_fix(project):
    failure = "python gen.py", 2, "python: can't open file 'gen.py': [Errno 2] No such file"
    session = Session(project, "s1")
    session.run(*failure)
    assert project.json("learn", "list") == []
    session.run("python tools/gen.py")
    assert "Fix: `python tools/gen.py -v`" in Session(project, "s2").before("python gen.py -v")


@pytest.mark.parametrize("row", load_table(TABLE)["safeguards"], ids=lambda r: r["examples"][0])
def test_each_safeguard_matches_its_examples_and_no_plain_flag(row):
    assert [text for text in row["examples"] if not re.search(row["regex"], text)] == []
    assert not re.search(row["regex"], "docker compose up: --force-recreate")
