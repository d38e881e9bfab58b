import json
import shutil

import pytest

from terra_mem.procedures import library
from terra_mem.procedures.catalogue import healthy_procedures
from terra_mem.procedures.health import health_history
from terra_mem.procedures.imported_counts import import_counts


@pytest.mark.parametrize(
    ("outcomes", "status", "enabled"),
    [
        ("", "insufficient", True),
        ("--", "insufficient", True),
        ("+++", "healthy", True),
        ("+++++++---", "healthy", True),
        ("++-", "degraded", True),
        ("+++-------", "degraded", True),
        ("----", "critical", True),
        ("+----", "critical", False),
    ],
)
def test_the_thresholds(book, outcomes, status, enabled):
    book.record("true")
    book.count(outcomes)
    assert book.health() == (status, outcomes.count("+"), len(outcomes), enabled)


def test_health_reads_at_a_glance_and_counts_the_last_twenty(book):
    book.record("true", options=["--title", "Deploy staging"])
    book.count("--" + "+" * 17 + "---")
    line = 'job "Deploy staging" Healthy (0.85, 17/20)  ' + "✓" * 17 + "✗✗✗\n"
    assert book.ok("procedure", "health") == line
    book.count("-" * 12)
    assert "Critical (0.25, 5/20) [AUTO-DISABLED]" in book.ok("procedure", "health")


def test_runs_that_did_not_run_leave_health_unchanged(book):
    book.record(options=["--param", "FOLDER=absent"])
    book.add('rm -rf "$FOLDER"', "--pre", "test -e ready")
    book.count("+++")
    for _ in range(5):
        assert book.outcome() == "precondition_failed"
        assert book.outcome("--dry-run") == "dry_run"
        assert book.outcome("--set", "FOLDER=src") == "blocked"
    assert book.health() == ("healthy", 3, 3, True)


def test_changing_the_steps_of_a_disabled_procedure_gives_it_a_way_back(book):
    book.record("false")
    book.count("-----")
    book.write(book.file, book.file.read_text().replace('"id"', '"title": "New", "id"'))
    assert book.health("enabled") == (False,)
    book.write(book.file, book.file.read_text().replace("false", "true"))
    assert book.health() == ("insufficient", 0, 0, True)


def test_steps_that_are_edited_back_start_afresh(book, monkeypatch):
    book.record("echo one")
    book.count("+++")
    for change in ("s/one/two/", "s/two/one/"):
        monkeypatch.setenv("EDITOR", f"sed -i.old {change}")
        book.ok("procedure", "edit", "job")
    assert book.health("runs") == (0,)


def test_enabling_starts_afresh_only_what_was_disabled(book):
    book.record("true")
    book.count("+++")
    book.ok("procedure", "enable", "job")
    book.ok("procedure", "disable", "job")
    assert (book.health(), book.outcome()) == (("healthy", 3, 3, False), "refused")
    book.ok("procedure", "enable", "job")
    book.count("-----")
    assert book.health() == ("critical", 0, 5, False)
    book.ok("procedure", "enable", "job")
    assert book.health() == ("insufficient", 0, 0, True)


def test_a_recreated_name_inherits_nothing(book):
    book.record("true")
    book.count("-----")
    book.ok("procedure", "publish")
    book.ok("procedure", "delete", "job", "--yes")
    assert not book.has(".memory/runs/job")
    book.record("true")
    assert book.health() == ("insufficient", 0, 0, True)


def test_two_clones_publish_and_merge_without_conflict_or_double_counting(book):
    book.record("true")
    book.commit()
    other = book.clone("other")
    for clone, outcomes in ((book, "++"), (other, "+-"), (book, "+")):
        clone.count(outcomes)
        clone.ok("procedure", "publish")
        assert clone.git("status", "--porcelain", "-uall").startswith("?? .memory/runs/job/")
        assert clone.git("diff") == ""
        clone.commit()
    other.git("pull", "-q", "--no-rebase", "--no-edit")
    book.git("pull", "-q", "--no-rebase", other.root, "main")
    folder = book.root / ".memory/runs/job"
    shutil.copy(next(folder.iterdir()), folder / "copy.jsonl")
    assert book.health() == other.health() == ("healthy", 4, 5, True)
    assert book.json("procedure", "publish") == other.json("procedure", "publish") == []


def test_published_failures_disable_it_for_the_team_until_someone_enables_it(book):
    book.record("true")
    book.count("-----")
    book.ok("procedure", "publish", "job")
    book.commit()
    assert book.clone("second").health("enabled") == (False,)
    book.ok("procedure", "enable", "job")
    book.commit()
    assert book.clone("third").health() == ("insufficient", 0, 0, True)


def test_published_runs_hold_no_output_or_values(book):
    book.record('echo "at $PLACE"; echo it failed; false', options=["--param", "PLACE"])
    book.replay("--set", "PLACE=attic")
    with open(book.json("procedure", "publish")[0]["path"]) as file:
        assert "attic" not in file.read()


def test_a_torn_log_and_a_bad_published_file_lose_no_other_run(book):
    book.record("true")
    book.count("+")
    with open(book.root / ".git/terra-mem/runs/job.jsonl", "a") as log:
        log.write('{"id": "to')
    book.count("+")
    lines = (book.root / ".git/terra-mem/runs/job.jsonl").read_text().splitlines()
    theirs = json.dumps(json.loads(lines[0]) | {"id": "y", "seconds": "n/a"})
    book.write(".memory/runs/job/bad.jsonl", f'{{"id": "x"}}\r\n{theirs}')
    assert book.health("runs") == (3,)
    assert "skipped .memory/runs/job/bad.jsonl:1" in book.run("procedure", "health").stderr


@pytest.mark.parametrize(("counts", "expected"), [((2, 8), (2, 10)), ((170, 30), (17, 20))])
def test_imported_counts_keep_their_score_and_can_be_repeated(book, counts, expected):
    book.record("true")
    memory = book.memory()
    procedure = library.find(memory.project, "job")
    added = [import_counts(memory.project, procedure, *counts, 1_700_000_000) for _ in range(2)]
    assert (added, book.health("successes", "runs")) == ([expected[1], 0], expected)


def test_health_over_time(book):
    book.record("true")
    book.count("+-")
    book.add("true")
    book.count("+")
    project = book.memory().project
    assert [h.score for _, h in health_history(project, library.find(project, "job"))] == [
        1,
        0.5,
        1,
    ]


def test_the_catalogue_follows_runs_and_hides_an_untrusted_clone(book):
    book.record("true", options=["--param", "TAG"])
    memory = book.memory(for_agent=True)
    assert healthy_procedures(memory) == []
    book.count("+++")
    commands = [entry.replay_command for entry in healthy_procedures(memory)]
    assert commands == ["terra-mem procedure replay job --set TAG=..."]
    book.ok("procedure", "publish")
    book.commit()
    assert healthy_procedures(book.clone("other").memory(for_agent=True)) == []
