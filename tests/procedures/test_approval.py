import json
import secrets

import pytest


@pytest.fixture
def cloned(book):
    book.record("touch marker")
    book.commit()
    return book.clone("other")


def test_a_cloned_procedure_is_shown_and_runs_only_once_approved(cloned):
    done = cloned.run("procedure", "replay", "job", "--allow-step", 1)
    assert (done.returncode, cloned.has("marker")) == (1, False)
    assert "1. touch marker" in done.stderr
    assert cloned.outcome("--dry-run", "--yes") == "dry_run"
    assert cloned.outcome() == "refused"
    assert cloned.outcome("--yes") == "success"
    assert cloned.outcome() == "success"


def test_a_file_cannot_approve_itself(book):
    book.write(book.file, '{"approved": true, "trusted": true}\n{"command": "touch marker"}\n')
    assert (book.outcome(), book.has("marker")) == ("refused", False)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("true", "touch x"),
        ('"a"', '"b"'),
        (": undo", "touch x"),
        ('"true"', '"true", "cwd": "src"'),
    ],
)
def test_a_change_made_elsewhere_asks_again(book, old, new):
    book.record("true", options=["--param", "P=a", "--rollback", ": undo"])
    book.write(book.file, book.file.read_text().replace(old, new))
    assert book.outcome() == "refused"


def test_other_line_ends_are_no_change(book):
    book.record("true")
    book.write(book.file, book.file.read_text().replace("\n", "\r\n"))
    assert book.outcome() == "success"


def test_changing_an_unapproved_procedure_does_not_approve_it(cloned, monkeypatch):
    monkeypatch.setenv("EDITOR", "sed -i.old s/marker/other/")
    for change in (
        ["add-step", "job", "true"],
        ["edit", "job"],
        ["disable", "job"],
        ["enable", "job"],
    ):
        cloned.ok("procedure", *change)
        assert cloned.outcome() == "refused"


def test_changing_an_approved_procedure_keeps_it_approved(book, monkeypatch):
    book.record("touch marker")
    book.add("true")
    monkeypatch.setenv("EDITOR", "sed -i.old s/marker/other/")
    book.ok("procedure", "edit", "job")
    assert (book.outcome(), book.has("other")) == ("success", True)


def test_what_is_shown_for_approval_hides_nothing(book):
    book.write(book.file, json.dumps({"command": "touch a #\x1b[2K\rtrue\ntouch b\u202e"}))
    shown = book.ok("procedure", "show", "job")
    assert "1. touch a #\\x1b[2K\\rtrue\n     > touch b\\u202e\n" in shown


def stored_anywhere(book, secret):
    folders = (book.root / ".memory", book.root / ".git" / "terra-mem")
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return any(secret.encode() in path.read_bytes() for path in files)


@pytest.mark.parametrize("step", ["echo ghp_{} > ran", "touch ran <private>{}</private>"])
def test_a_step_with_a_secret_is_saved_redacted_and_never_run(book, step):
    secret = secrets.token_hex(18)
    done = book.run("procedure", "record", "job", "--step", step.format(secret))
    assert "step 1 held a secret and was saved redacted" in done.stderr
    assert "a secret was cut out of step 1" in book.replay("--yes")["reason"]
    assert (book.has("ran"), stored_anywhere(book, secret)) == (False, False)


def test_a_secret_parameter_reaches_the_step_and_no_file(book):
    secret = "k" + secrets.token_hex(6)
    step = 'echo "no luck with $DB_PASSWORD"; false'
    done = book.run("procedure", "record", "job", "--step", step, f"--param=DB_PASSWORD={secret}")
    assert "the default of DB_PASSWORD is a secret and was not saved" in done.stderr
    assert secret in book.run("procedure", "replay", "job", f"--set=DB_PASSWORD={secret}").stderr
    book.ok("procedure", "publish")
    assert not stored_anywhere(book, secret)
