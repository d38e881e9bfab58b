import pytest

from terra_mem.procedures.earned_trust import CONFIRM_AT, UNASKED_AT

RESTORE = "cp -R ../spare/. . && test ! -e fail"


@pytest.fixture
def book(book):
    """Its first step removes a tracked folder of the scratch repository; the second restores it."""
    for folder in ("src", "lib"):
        book.write(f"{folder}/app.py", "pass\n")
        book.write(f"../spare/{folder}/app.py", "pass\n")
    book.record('rm -rf "./$FOLDER"', RESTORE, options=["--param", "FOLDER=src"])
    book.commit()
    return book


def level(book, *options):
    return book.replay("--dry-run", *options)["steps"][0]["status"]


def allow(book, times):
    for _ in range(times):
        assert book.outcome("--allow-step", 1) == "success"


def test_a_step_climbs_from_blocked_to_confirmed_to_unasked_and_failures_move_it_back(book):
    allow(book, CONFIRM_AT - 1)
    assert book.outcome("--yes") == "blocked"
    allow(book, 1)
    assert (level(book), book.outcome()) == ("would_ask", "blocked")
    for _ in range(UNASKED_AT - CONFIRM_AT):
        assert level(book) == "would_ask"
        assert book.outcome("--yes") == "success"
    assert book.outcome() == "success"
    book.write("fail", "")
    assert (book.outcome(), level(book)) == ("failed", "would_ask")
    assert (book.outcome("--yes"), level(book)) == ("failed", "blocked")


def test_trust_is_for_that_exact_step(book):
    allow(book, CONFIRM_AT)
    assert (level(book), level(book, "--set", "FOLDER=lib")) == ("would_ask", "blocked")
    book.add("true")
    assert level(book) == "blocked"


def test_only_replays_in_this_clone_count(book):
    book.count("+" * UNASKED_AT)
    assert level(book) == "blocked"
    allow(book, CONFIRM_AT)
    log = (book.root / ".git/terra-mem/runs/job.jsonl").read_text()
    book.write(".memory/runs/job/forged.jsonl", log.replace('{"id"', '{"local": true, "id"'))
    book.commit()
    other = book.clone("other")
    assert (other.health("status"), level(other)) == (("healthy",), "blocked")


def test_allowing_one_step_allows_no_other(book):
    book.add("rm -rf lib")
    assert (book.outcome("--allow-step", 1, "--yes"), book.has("lib")) == ("blocked", True)
    assert book.run("procedure", "replay", "job", "--allow-step", 4).returncode == 2


def test_a_catastrophic_step_never_graduates(book, tools):
    tools.script("mkfs.made-up", "exit 0")
    book.ok("procedure", "delete", "job", "--yes")
    book.record("mkfs.made-up /dev/sdzz9")
    allow(book, UNASKED_AT)
    assert book.outcome("--yes") == "blocked"


def test_a_grant_lets_one_replay_through(book):
    book.ok("allow", book.replay()["findings"][0]["rule"])
    assert level(book) == "would_run"
    assert [book.outcome(), book.outcome()] == ["success", "blocked"]


def test_a_step_cannot_do_the_approving_for_an_agent(book):
    book.ok("procedure", "record", "outer", "--step=terra-mem procedure replay job --allow-step 1")
    assert book.json("procedure", "replay", "outer")["outcome"] == "blocked"
