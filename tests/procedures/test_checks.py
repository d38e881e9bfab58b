import json
import secrets

from terra_mem.procedures.checks import check_procedures


def checked(book):
    return [[(bad.line, bad.cause) for bad in found] for found in check_procedures(book.memory())]


def write(book, *records):
    book.write(book.file, "".join(json.dumps(record) + "\n" for record in records))


def test_every_blocked_command_is_a_problem_at_its_line_and_nothing_runs(book):
    header = {"params": {"FOLDER": "src"}, "rollback": "rm -rf src"}
    write(
        book, header, {"command": "touch ran", "pre": "rm -rf src"}, {"command": "rm -rf $FOLDER"}
    )
    problems, warnings = checked(book)
    assert [(line, cause.split(" [")[0]) for line, cause in problems] == [
        (2, "the guard blocks the pre check of step 1"),
        (3, "the guard blocks step 2"),
        (1, "the guard blocks the rollback"),
    ]
    assert (warnings, book.has("ran")) == ([], False)


def test_an_acknowledged_step_passes_the_check_but_does_not_run(book):
    book.record()
    book.add("rm -rf src", "--acknowledge", "The next step generates it again")
    assert checked(book) == [[], []]
    assert (book.outcome("--yes"), book.has("src")) == ("blocked", True)


def test_a_disabled_procedure_is_not_vetted(book):
    write(book, {"enabled": False}, {"command": "rm -rf src"})
    assert checked(book) == [[], []]


def test_a_pause_and_a_misspelt_key_are_warnings(book):
    book.ok("kg", "add", "bun", "--synonym", "npm")
    write(book, {"timeout": 5}, {"command": "npm ci", "privleged": True, "ticket": "A-1"})
    problems, warnings = checked(book)
    assert problems == []
    assert warnings[:2] == [
        (1, '"timeout" has no effect; it belongs in a step\'s line'),
        (2, '"privleged" has no effect; did you mean "privileged"?'),
    ]
    assert [cause.split(" [")[0] for _, cause in warnings[2:]] == ["the guard pauses step 1"]


def test_bad_run_files_and_secret_defaults_are_problems(book):
    write(book, {"params": {"DB_PASSWORD": "k" + secrets.token_hex(6)}}, {"command": "true"})
    run = {"id": "a", "at": "2026-01-05", "outcome": "won", "version": "1"}
    book.write(".memory/runs/gone/a.jsonl", "\n" + json.dumps(run))
    (first, second), _ = checked(book)
    assert (first[0], first[1].startswith("the outcome 'won' is none of")) == (2, True)
    assert second[1].startswith("the default of DB_PASSWORD is a secret")


def test_a_link_out_of_the_store_is_not_followed(book, home):
    (home / "outside.jsonl").write_text('{"command": "true"}')
    book.file.symlink_to(home / "outside.jsonl")
    (book.root / ".memory/runs").symlink_to(home)
    assert [cause for _, cause in checked(book)[0]] == [
        "a link leads outside .memory/, and is not followed"
    ] * 2


def test_a_blocked_step_names_the_way_out_that_works_in_ci(project):
    project.ok("procedure", "record", "wipe", "--step", "rm -rf src")
    [problem] = project.json("check")
    assert '"acknowledged"' in problem["cause"]
    assert "terra-mem allow" not in problem["cause"]
