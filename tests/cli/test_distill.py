import pytest
from transcript_writers import START, Claude

from terra_mem.curation.distilling import draft_writer
from terra_mem.curation.distilling.lessons import Lesson
from terra_mem.curation.distilling.transients import strip_transients

NO_YAML = "ModuleNotFoundError: No module named 'yaml'"
POST_MORTEM = """\
# Post-mortem: Checkout timed out under load (OPS-412)

Labels: payments, Data Base
Severity: SEV-1

## Summary
Checkout requests timed out on 10.2.3.4, pod checkout-7d9f8c6b5d-x2k4p.
The dump is /tmp/dump-8841.log.

## Timeline
- 14:02 paged
- 14:20 restarted the pods

## Root cause
The pool allowed 10 connections, and each worker holds one.

## Resolution
We tried doubling the pods, which did not help. We raised the pool with `shopctl pool --size 50`.

## Lessons learned
- Always load-test a change to the worker count.
- [ ] Add a dashboard (owner: platform)
"""


@pytest.fixture
def distil(project, home):
    def run(log, *flags):
        project.ok("session", "import", log.save(home / "a.jsonl"))
        return project.json("session", "distill", log.common["sessionId"], *flags)["cards"]

    return run


@pytest.fixture
def distil_text(project):
    def run(text, name="ticket.md"):
        return project.json("session", "distill", project.write(name, text))["cards"]

    return run


def fixing(session="s1", start=START):
    log = Claude(session, start=start).says("Get SHOP-7 going. It is UTF-8.")
    log.runs("python manage.py check --log /tmp/run-4411/out", 1, NO_YAML).runs(
        "git lgo", 1, "git: 'lgo' is not a git command."
    )
    return log.runs("pip install pyyaml").runs("python manage.py check --log /tmp/run-4411/out")


def test_a_session_gives_its_fix_without_its_dead_ends(distil, project):
    [card] = distil(fixing())
    assert (card["type"], card["fix"], card["tags"]) == (
        "error_resolution",
        "pip install pyyaml",
        ["SHOP-7"],
    )
    assert (card["draft"], [source["id"] for source in card["sources"]]) == (True, ["s1"])
    assert "run-4411" not in card["body"] + card["command"]
    assert project.json("session", "show", "s1")["cards"] == [card["id"]]


def test_a_second_session_is_merged_into_the_same_card(distil):
    [first], [second] = distil(fixing()), distil(fixing("s2", START + 900))
    assert (second["id"], second["action"]) == (first["id"], "merged")
    assert [source["id"] for source in second["sources"]] == ["s1", "s2"]


@pytest.mark.parametrize(
    ("verdict", "reason"), [("--accept", "already known"), ("--reject", "it was dropped in review")]
)
def test_what_was_reviewed_is_skipped(distil, project, verdict, reason):
    project.ok("review", verdict, distil(fixing())[0]["id"])
    project.commit()
    [card] = distil(fixing("s2", START + 900))
    assert (card["action"], card["reason"], project.git("status", "--short")) == (
        "skipped",
        reason,
        "",
    )


def test_an_obstacle_is_kept_and_a_throwaway_scripts_error_is_not(distil):
    log = Claude().runs("make test", 2, "bash: shellcheck: command not found")
    log.runs("cat > probe.py <<E\nimport yaml\nE").runs("python probe.py", 1, NO_YAML)
    [card] = distil(log)
    assert (card["type"], "shellcheck" in card["title"]) == ("failure_scenario", True)


def test_a_persons_overruling_is_a_correction_and_an_old_one_never_comes_back(distil):
    old = Claude().says("From now on use pnpm, not npm.")
    assert [card["type"] for card in distil(old)] == ["human_correction"]
    distil(Claude("s2", start=START + 900).says("From now on use npm, not pnpm."))
    assert [card["action"] for card in distil(old, "--force")] == ["skipped"]


def test_the_verified_sequence_is_a_playbook_but_everyday_work_is_not(distil):
    log = Claude().runs("make test", 2, "1 failed").runs("make db-reset", 2, "no").runs("ls")
    log.runs("docker compose up -d db").runs("make migrate").runs("make test")
    [card] = distil(log)
    assert card["title"] == "Getting `make test` to pass: docker compose up, make migrate"
    assert (
        "    docker compose up -d db\n    make migrate\n\n## Validation\n\n    make test"
        in card["body"]
    )
    assert (
        distil(Claude("s2", start=START + 900).runs("go build ./...").runs("go test ./...")) == []
    )


def test_the_work_is_tracked(distil, project, home):
    def waiting():
        return [session["id"] for session in project.json("session", "list", "--undistilled")]

    project.ok("session", "import", Claude("s2", start=START + 900).runs("ls").save(home / "b"))
    distil(log := fixing())
    assert waiting() == ["s2"]
    again = project.run("session", "distill", "s1")
    assert (again.returncode, "--force" in again.stderr) == (1, True)
    forced = project.run("session", "distill", "s1", "--force")
    assert (forced.stdout[:7], "No model was used" in forced.stderr) == ("skipped", True)
    marked = project.json("session", "mark-distilled", "s2", "--skipped-reason", "only looked")
    assert (marked["distilled"], marked["skipped_reason"], waiting()) == (True, "only looked", [])
    project.ok("session", "import", log.runs("make").save(home / "a.jsonl"))
    assert waiting() == ["s1"]


def test_a_session_from_hooks_and_one_given_as_its_transcript(project, home):
    project.after("python app.py", 127, "bash: python: command not found", session="live")
    project.after("python3 app.py", session="live")
    assert project.json("session", "distill", "live")["cards"][0]["fix"] == "python3 app.py"
    assert project.json("session", "distill", fixing().save(home / "a.jsonl"))["source"] == "s1"


@pytest.mark.parametrize(
    "saved",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "\xa0"),
    ],
)
def test_a_post_mortem(distil_text, saved):
    fault, rule = distil_text(saved(POST_MORTEM))
    assert (fault["type"], fault["title"]) == ("error_resolution", "Checkout timed out under load")
    assert (fault["tags"], fault["severity"]) == (["OPS-412", "payments", "data-base"], "critical")
    assert (fault["fix"], fault["sources"]) == (
        "shopctl pool --size 50",
        [{"id": "OPS-412", "resource": "ticket.md"}],
    )
    assert "each worker holds one" in fault["body"]
    assert not [
        text for text in ("10.2.3.4", "x2k4p", "8841", "paged", "doubling") if text in fault["body"]
    ]
    assert (rule["type"], rule["title"]) == (
        "preference",
        "Always load-test a change to the worker count",
    )
    assert [card["action"] for card in distil_text(POST_MORTEM)] == ["skipped", "skipped"]


@pytest.mark.parametrize(
    "text",
    [
        "ID: OPS-9\nTitle: The export crashes\nLabels: csv\n"
        "Root cause: an empty row\nFix: skip empty rows",
        "---\nid: OPS-9\ntitle: The export crashes\nlabels:\n  - csv\n---\n"
        "**Cause:** an empty row\n\n**Solution**\nskip empty rows",
        "[OPS-9] The export crashes\n=====\nTAGS: CSV\n\n"
        "CAUSE\n-----\nan empty row\n\nh2. Resolution\nskip empty rows",
        "OPS-9: The export crashes\nLabels: csv\n\n"
        "It was caused by an empty row. We fixed it by making it skip empty rows.",
        "# The export crashes\n\n| Ticket | OPS-9 |\n|---|---|\n| Labels | csv |\n\n"
        "### Why it happened\nan empty row\n### The fix\nskip empty rows",
    ],
)
def test_one_ticket_in_five_layouts(distil_text, text):
    [card] = distil_text(text)
    assert (card["type"], card["title"], card["tags"]) == (
        "error_resolution",
        "The export crashes",
        ["OPS-9", "csv"],
    )
    assert "an empty row" in card["body"]
    assert "skip empty rows" in card["body"]


def test_an_open_ticket_is_a_failure_until_its_fix_is_merged_in(distil_text):
    ticket = "Title: The export crashes\nStatus: {}\nDescription: It crashed on big files.\nFix: {}"
    [unsolved] = distil_text(ticket.format("Open", "TBD"))
    [solved] = distil_text(ticket.format("Done", "Stream the rows."))
    assert (unsolved["type"], solved["type"]) == ("failure_scenario", "error_resolution")
    assert (solved["id"], solved["action"]) == (unsolved["id"], "merged")


def test_an_overruling_in_a_thread_and_a_decision(distil_text):
    thread = "## Comments\nAgent: I will use npm.\nLead: No, never use npm here, always use pnpm.\n"
    cards = distil_text(f"# Tooling\n{thread}## Decision\nWe keep one lock file. It is simpler.")
    assert [(card["type"], card["title"]) for card in cards] == [
        ("human_correction", "No, never use npm here, always use pnpm."),
        ("reference_doc", "We keep one lock file"),
    ]


def test_loose_prose_gives_a_fault_and_a_steady_fact_apart(distil_text):
    fault, fact = distil_text(
        "Ticket DB-77 [postgres]\nThe migration timed out (pid 4411). A bigger host did not help.\n"
        "Moving the backup fixed it. Staging runs Postgres on port 5433."
    )
    assert (fault["title"], fault["tags"]) == ("The migration timed out", ["DB-77", "postgres"])
    assert (fault["type"], "bigger" in fault["body"]) == ("error_resolution", False)
    assert (fact["type"], fact["title"]) == (
        "environment_fact",
        "Staging runs Postgres on port 5433",
    )


@pytest.mark.parametrize(
    ("text", "title", "said"),
    [
        (
            "The API returned 502 (ticket OPS-8). The cause was an old certificate. "
            "Renewing it restored service.",
            "The API returned 502",
            ["an old certificate", "Renewing it"],
        ),
        (
            "OPS-8 Double charges (labels: billing)\n\nWith request keys, the errors stopped.",
            "Double charges",
            ["request keys", "billing"],
        ),
        (
            "# JIRA OPS-8: Deploys fail\n\nIt failed:\n```\nError: the state is locked\n```\n\n"
            "We ran `shopctl unlock` and then it worked.",
            "Deploys fail",
            ["the state is locked", "shopctl unlock"],
        ),
    ],
)
def test_a_ticket_without_headings(distil_text, text, title, said):
    [card] = distil_text(text)
    assert (card["type"], card["title"], card["tags"][0]) == ("error_resolution", title, "OPS-8")
    assert [words for words in said if words not in f"{card['body']} {card['tags']}"] == []


@pytest.mark.parametrize("fence", ["", "```\n"])
def test_a_pasted_terminal_gives_the_step_after_which_the_command_passed(distil_text, fence):
    failure = "$ make deploy\nbash: helm: command not found\n"
    pasted = (
        f"{failure}$ hash -r\n{failure}$ which brew\n$ brew install helm\n$ make deploy\nDone\n"
    )
    [card] = distil_text(f"# OPS-8\n\n{fence}{pasted}{fence}")
    assert (card["title"], card["fix"]) == ("bash: helm: command not found", "brew install helm")
    assert "hash" not in card["body"]


def test_a_probe_and_one_lost_connection_are_not_obstacles(distil):
    log = Claude().runs("jq --version", 127, "bash: jq: command not found")
    assert distil(log.runs("git push", 128, "ssh: Could not resolve hostname example.com")) == []


def test_leaving_out_a_made_up_flag_is_no_lesson(distil, project):
    log = Claude().runs("git log main --tiny", 128, "fatal: unrecognized argument: --tiny")
    assert distil(log.runs("git log main")) == []
    assert [card["fix"] for card in project.json("learn", "list")] == ["git log main"]


def test_a_note_with_nothing_lasting_gives_no_card(distil_text):
    assert distil_text("Lunch\n\nWe meet at noon. Thanks, everyone!") == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        ("é".encode("utf-16"), "UTF-8"),
        (b"word " * 50_000, "larger than the limit"),
    ],
    ids=["empty", "utf-16", "large"],
)
def test_a_bad_file_is_refused_with_its_cause(project, content, cause):
    done = project.run("session", "distill", project.write("ticket.txt", content))
    assert (done.returncode, cause in done.stderr) == (1, True)


def test_a_write_that_fails_midway_leaves_nothing(memory):
    def place(*lessons):
        with draft_writer.draft_transaction(
            memory, draft_writer.LessonOrigin({"id": "s1"}, "test/1", START)
        ) as drafts:
            return [drafts.place(lesson) for lesson in lessons]

    [first] = place(Lesson("preference", "Tabs", "Use them.", {}))
    with pytest.raises(Exception, match="not a card type"):
        place(
            Lesson("preference", "More", "And align.", {}, merges=first.card.id),
            Lesson("preference", "Spaces", "", {}),
            Lesson("rumour", "Bad", "", {}),
        )
    assert [(card.title, card.body) for card in memory.index.cards()] == [("Tabs", "Use them.")]


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("see /var/folders/ab/c_d/T/x1/log.", "see <temporary path>."),
        ("in /Users/kim/shop at 192.168.1.20:5432", "in ~/shop at <address>:5432"),
        (
            "request_id=9f2a77c1 pid 4411 since 2026-03-01T10:00:02Z",
            "request_id=<id> pid <pid> since <time>",
        ),
        ("run 123e4567-e89b-12d3-a456-426614174000", "run <id>"),
        *(
            (same, same)
            for same in (
                "127.0.0.1:5433",
                "version 1.2.3.4",
                "CACHE=/tmp/cache make",
                "10.0.0.0/8",
                "app/tmp/x",
            )
        ),
    ],
)
def test_only_what_is_transient_is_stripped(text, cleaned):
    assert strip_transients(text) == cleaned
