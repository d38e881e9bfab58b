"""After some sessions of history, a new one is told the right thing and nothing wrong."""

import json

import pytest
from agent_session import Session
from support import DATA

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
