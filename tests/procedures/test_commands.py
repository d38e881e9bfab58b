import json
import subprocess

from support import PROGRAM


def test_the_file_is_a_header_and_one_line_a_step(book):
    book.record("docker build .", options=["--title", "Build", "--param", "TAG=dev"])
    book.add("make push", "--post", "make verify", "--cwd", book.root / "src", "--timeout", 30)
    header, *steps = map(json.loads, book.file.read_text().splitlines())
    assert (header["format"], header["title"], header["params"]) == (1, "Build", {"TAG": "dev"})
    assert "docker" in map(str.lower, header["entities"])
    assert steps == [
        {"command": "docker build ."},
        {"command": "make push", "post": "make verify", "cwd": "src", "timeout": 30},
    ]


def test_a_name_is_taken_in_any_letter_case_and_a_near_miss_is_suggested(book):
    book.record("true")
    assert "'job' exists" in book.run("procedure", "record", "JOB").stderr
    assert book.json("procedure", "show", "JOB")["name"] == "job"
    assert "did you mean 'job'?" in book.run("procedure", "replay", "jo").stderr


def test_bad_input_writes_nothing(book):
    for arguments in (["../job"], ["job", "--step", " "], ["job", "--param", "1x"]):
        assert book.run("procedure", "record", *arguments).returncode == 1
    assert list(book.root.rglob("job*")) == []


def test_listing_skips_and_names_a_bad_file(book):
    book.record("true", options=["--title", "[red]A\x1b[31m job"])
    book.write(".memory/procedures/bad.jsonl", "{}\nmake\n")
    done = book.run("procedure", "list")
    assert done.stdout == "job\t1\tNew (no runs yet)\t[red]A job\n"
    assert "skipped .memory/procedures/bad.jsonl:2: not valid JSON" in done.stderr


def test_a_bad_edit_changes_nothing_and_a_bad_file_can_be_mended(book, monkeypatch):
    book.record("true")
    good = book.file.read_text()
    monkeypatch.setenv("EDITOR", "sed -i.old s/command/comand/")
    assert book.run("procedure", "edit", "job").returncode == 1
    assert book.file.read_text() == good
    book.write(book.file, good.replace("command", "comand"))
    monkeypatch.setenv("EDITOR", "sed -i.old s/comand/command/")
    book.ok("procedure", "edit", "job")
    assert book.file.read_text() == good


def test_deleting_needs_agreement(book):
    book.record("true")
    assert (book.run("procedure", "delete", "job").returncode, book.file.exists()) == (1, True)


def test_prose_conditions_are_shown_and_never_run(book):
    book.write(book.file, '{"command": "true", "requires": "touch ran", "expects": "touch ran"}')
    assert (
        "requires (not checked): touch ran" in book.run("procedure", "replay", "job", "-y").stderr
    )
    assert not book.has("ran")


def test_writers_at_once_lose_no_step_and_no_run(book):
    book.record()
    for calls in ([["add-step", "job", f"echo {n}"] for n in range(4)], [["success", "job"]] * 4):
        writers = [subprocess.Popen([PROGRAM, "procedure", *call]) for call in calls]
        assert [writer.wait(120) for writer in writers] == [0] * 4
    shown = book.json("procedure", "show", "job")
    assert (len(shown["steps"]), shown["runs"]) == (4, 4)


def test_a_folder_without_git_replays_and_explains(book, home):
    plain = type(book)(home / "plain")
    plain.write("input.txt", "good")
    plain.ok("init")
    plain.record("grep -q good input.txt")
    assert plain.outcome() == "success"
    plain.write("input.txt", "bad")
    assert plain.outcome() == "failed"
    assert "File changed: input.txt" in plain.ok("procedure", "why", "job")


def test_a_worktree_runs_in_its_own_folder_and_shares_approval_and_runs(book):
    book.record("touch here")
    book.commit()
    book.git("worktree", "add", "-q", "../second")
    second = type(book)(book.root.parent / "second")
    assert second.outcome() == "success"
    assert (second.has("here"), book.has("here"), book.health("runs")) == (True, False, (1,))


def test_a_run_that_cannot_be_recorded_says_so_and_keeps_its_outcome(book):
    book.record("true")
    book.write(".git/terra-mem/runs", "in the way")
    done = book.run("procedure", "replay", "job")
    assert (done.returncode, "This run was not recorded" in done.stderr) == (0, True)
