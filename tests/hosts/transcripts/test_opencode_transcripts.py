import json
import re
import sqlite3
from contextlib import closing

import pytest
from support import DATA

DUMP = (DATA / "transcripts/opencode.sql").read_text()
ROWS = "\n".join(line for line in DUMP.split("\n") if line.startswith("INSERT"))
EVENTS = [
    ("prompt", "No, use pnpm instead of npm.", None),
    ("finished", "echo oops; exit 3", 3),
    ("tool_failed", "read", None),
    ("edited", "a.txt", None),
    ("finished", "sleep 5", None),
    ("finished", "echo helping", 0),
]


@pytest.fixture
def path(home):
    folder = home / ".local/share/opencode"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / "opencode.db"


@pytest.fixture
def database(project, path):
    """Open, as while opencode runs, so that what is written stays in the log."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.executescript(DUMP.replace("/home/dev/project", str(project.root)))
        yield connection


def copy_sessions(database, directory):
    rows = re.sub(r"\b(ses|msg|prt)_", r"\1_z", ROWS)
    database.executescript(rows.replace("/home/dev/project", str(directory)))


def only_session(project):
    (session,) = project.json("session", "list")
    events = project.json("session", "show", session["id"])["events"]
    return [(event["kind"], event["text"], event.get("exit_code")) for event in events]


def test_a_database_that_nobody_has_open_is_read_and_left_as_it_was(project, database, path):
    database.close()
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    assert project.json("session", "import")["broken_lines"] == 0
    assert only_session(project) == EVENTS
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before
    assert project.json("session", "import")["unchanged_files"] == 1


def test_what_is_only_in_the_log_is_read_while_opencode_writes(project, database):
    database.execute("BEGIN IMMEDIATE")
    copy = "INSERT INTO part SELECT id || 'z', message_id, session_id, 0, 0, replace(data, ?, ?)"
    database.execute(f"{copy} FROM part WHERE data LIKE '%oops%'", ("call_0", "call_9"))
    assert project.json("session", "import")["failures"] == 1
    database.execute("COMMIT")
    assert project.json("session", "import")["failures"] == 1


def test_other_projects_are_read_only_when_the_file_is_named(project, database, path, home):
    copy_sessions(database, home / "work/other")
    project.ok("session", "import")
    assert only_session(project) == EVENTS
    assert project.json("session", "import", path)["sessions"] == 1


def test_a_fork_does_not_repeat_what_it_copied(project, database):
    copy_sessions(database, project.root)
    forked = "title = 'Work (fork #1)', time_created = time_created + 1000000"
    database.execute(f"UPDATE session SET {forked} WHERE id LIKE 'ses_z%'")
    project.ok("session", "import")
    assert only_session(project) == EVENTS


def test_a_broken_row_costs_only_itself(project, database):
    database.execute("UPDATE part SET data = '{\"type\": ' WHERE data LIKE '%File not found%'")
    assert project.json("session", "import")["broken_lines"] == 1
    assert only_session(project) == [event for event in EVENTS if event[0] != "tool_failed"]


def test_a_damaged_database_is_named(project, database, path):
    database.close()
    path.write_bytes(path.read_bytes()[:5000])
    done = project.run("session", "import", "--json")
    assert done.returncode == 1
    assert "opencode.db cannot be read" in json.loads(done.stdout)["problems"][0]


def test_another_programs_database_is_no_transcript(project, home):
    with closing(sqlite3.connect(home / "notes.db")) as other:
        other.execute("CREATE TABLE session (id)")
    assert "is not a" in project.run("session", "import", home / "notes.db").stderr
