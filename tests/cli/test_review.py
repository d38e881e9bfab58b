"""`review`: groups, like drafts, batches at a real terminal, and stale cards."""

from pathlib import Path

import pytest
from agent_session import Session
from support import PROGRAM, denied, told
from terminal import Terminal

from terra_mem.memory.card_writes import create_card

QUESTION = r"\[q\]uit: "


def draft(project, title, body="", **fields):
    fields = {"type": "reference_doc", "title": title, "status": "draft"} | fields
    return create_card(project.memory(), "local", fields, body).id


def titles(project, scope):
    return {card["title"] for card in project.json("learn", "list", "--scope", scope)}


def answer(project, keys, env=None):
    """What was shown before each key, and after the last. No question may be left."""
    with Terminal([PROGRAM, "review"], project.root, env) as terminal:
        shown = []
        for key in keys:
            shown.append(terminal.until(rf"{QUESTION}|\[n\]o: "))
            terminal.type(key)
        shown.append(terminal.until(r"\n\n(\d+ \w+.*|Nothing was changed)\.\n"))
        assert terminal.process.wait(60) == 0
    return shown


@pytest.fixture
def worked(project):
    """Three short sessions."""
    one, two, three = (Session(project, name) for name in ("one", "two", "three"))
    one.say("Use uv, not pip, in this project.")
    one.say("never commit directly to main")
    one.run("python -m pytest", 127, "bash: python: command not found")
    one.run("python3 -m pytest", 0, "4 passed")
    two.say("Do not ever commit straight to main, make a branch")
    two.run("docker-compose up -d", 127, "bash: docker-compose: command not found")
    two.run("docker compose up -d")
    three.run("make docs", 2, "make: *** No rule to make target 'docs'.  Stop.")
    three.run("rg TODO", 127, "bash: rg: command not found")
    draft(project, "Discounts are stored in cents", "Floats rounded badly.", tags=["money"])
    draft(project, "The discount is stored in cents", "See the invoice tests.", tags=["orders"])
    draft(project, "Staging is reset every night")
    return project


def test_a_key_answers_for_each_group(worked):
    assert len(worked.json("review")) == 10
    rules, fixes, notes, failures, end = answer(worked, "sspl")
    assert "Rules (2)" in rules and "Pauses `pip`" in rules
    assert "fix: docker compose up -d" in fixes and "fix: python3 -m pytest" in fixes
    assert "Floats rounded badly." in notes and "See the invoice tests." in notes
    assert "rg: command not found" in failures
    assert "4 shared, 2 kept private. Commit .memory/" in end
    assert [item["group"] for item in worked.json("review")] == ["failures"] * 2
    assert worked.run("check").returncode == 0


def test_merging_loses_no_word_source_or_effect(worked):
    merged = {card["type"]: card for card in worked.json("review", "--merge")}
    note, rule = merged["reference_doc"], merged["human_correction"]
    for words in ("Discounts are", "discount is", "Floats rounded", "See the invoice"):
        assert words in Path(note["path"]).read_text()
    assert set(note["tags"]) == {"money", "orders"}
    assert {source["id"] for source in rule["sources"]} == {"one", "two"}
    assert denied(worked.before("git commit -m x"))
    for said in ("never commit directly to main", rule["title"]):
        assert "Already known" in worked.hook("UserPromptSubmit", prompt=said)["systemMessage"]
    assert len(worked.json("review")) == 8


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("Postgres listens on port 5432",), ("Postgres listens on port 5433",)),
        (("Deploys go through staging",), ("Deploys do not go through staging",)),
        (("Postgres port", "It is 5432."), ("Postgres port", "It is 5433.")),
        (("Orders call the billing service",), ("The billing service calls orders",)),
        (
            ("Cart tests are slow", "Run them with -n auto"),
            ("Mail tests hang", "Run them with -n auto"),
        ),
    ],
)
def test_drafts_that_differ_stay_apart(project, one, other):
    draft(project, *one)
    draft(project, *other)
    assert project.json("review", "--merge") == []


def test_a_flag_decides_on_the_draft_that_it_names_and_no_other(worked):
    twin = next(item for item in worked.json("review") if item["like"])
    worked.ok("review", "--reject", twin["id"], "--accept", twin["like"])
    assert len(worked.json("review")) == 8
    assert twin["title"] not in str(worked.json("learn", "list"))


@pytest.mark.parametrize(
    ("fields", "caution"),
    [
        ({"body": "Use psql postgres://shop:hunter2secret@db/shop"}, "secret"),
        ({"body": "The admin passphrase rhymes with lunar"}, "secret"),
        ({"body": "It is in /home/ann/notes"}, "home folder"),
        ({"body": "Be brief\U000e0041\u200b"}, "cannot be seen"),
        ({"note": "the secret is in an odd key"}, "secret"),
        ({"body": "One more line.\n" * 30}, "too long"),
        ({"type": "error_resolution", "fix": "git reset --hard && git push --force"}, "its fix"),
        ({"rules": [{"when": "run", "command": ["make"], "verdict": "block"}]}, "blocks"),
        ({"rules": [{"when": "finish", "procedure": "lint"}]}, "procedure"),
    ],
)
def test_what_needs_a_look_is_in_no_batch(project, fields, caution):
    kind = {"type": "preference"} if "rules" in fields else {}
    draft(project, "Invoices are monthly", **kind)
    draft(project, "Refunds take a week", **kind)
    draft(project, "Odd one", **kind, **fields)
    batch, alone, _ = answer(project, "sl")
    assert "Odd one" not in batch and caution in alone
    assert titles(project, "team") == {"Invoices are monthly", "Refunds take a week"}


def test_a_batch_fits_a_screen_and_can_be_entered(project):
    for number in range(11):
        draft(project, f"Shard {number}")
    first, picked, rest, *_ = answer(project, "3dsops")
    assert "(1 to 9 of 11)" in first and "The other 8" in rest
    assert first.split("  3. ")[1].split("\n")[0] in picked
    assert (len(titles(project, "team")), len(titles(project, "local"))) == (9, 1)


def test_like_drafts_can_be_taken_apart(project):
    draft(project, "Discounts are stored in cents", "The longer of the two.")
    draft(project, "Discount is stored in cents")
    answer(project, "asd")
    [card] = project.json("learn", "list")
    assert (card["scope"], card["body"]) == ("team", "The longer of the two.")


def test_dropping_a_batch_asks_once_more(worked):
    answer(worked, "dnq")
    assert len(worked.json("review")) == 10
    answer(worked, "dyq")
    assert "rules" not in {item["group"] for item in worked.json("review")}


def test_stray_keys_answer_nothing(worked):
    answer(worked, ["\nxDsss", "\x04"])
    assert len(titles(worked, "team")) == 2


def test_a_draft_that_changed_after_it_was_shown_is_not_shared(project):
    draft(project, "Invoices are monthly")
    path = Path(project.json("learn", "show", draft(project, "Refunds take a week"))["path"])
    with Terminal([PROGRAM, "review"], project.root) as terminal:
        terminal.until(QUESTION)
        path.write_text(path.read_text() + "\nAnd something unseen.\n")
        terminal.type("s")
        assert "changed after it was shown" in terminal.until("1 shared")
    assert titles(project, "team") == {"Invoices are monthly"}


def test_an_agent_is_paused_before_it_answers_at_a_terminal_of_its_own(project):
    assert "self.confirm" in told(
        project.before("echo s | script -qc 'terra-mem review' /dev/null")
    )
    assert not denied(project.before("terra-mem review --json"))


@pytest.fixture
def stale(project):
    """Three team cards and a draft, about a file that was then removed."""
    project.write("src/legacy.py", "RATE = 3\n")
    project.commit()
    about = {"paths": ["src/legacy.py"]}
    for title in ("Rates are yearly", "Rates are rounded", "Rates are cached"):
        create_card(project.memory(), "team", {"type": "reference_doc", "title": title} | about, "")
    draft(project, "Rates come from a table", **about)
    project.commit()
    project.git("rm", "-q", "src/legacy.py")
    project.commit("Drop the old rates")
    return project


def test_a_stale_card_is_confirmed_edited_or_forgotten(stale):
    assert stale.json("status")["to_review"] == 4
    shown = answer(stale, "lcfec", {"EDITOR": "sed -i s/Rates/Fees/"})
    assert all("src/legacy.py removed in" in text for text in shown[:4])
    assert "To undo: terra-mem learn enable" in shown[3]
    assert sorted(title.split()[0] for title in titles(stale, "team")) == ["Fees", "Rates"]
    assert [item["proposal"] for item in stale.json("review")] == ["share"]


def test_flags_confirm_or_forget_a_stale_card(stale):
    one, other, _ = (item["id"] for item in stale.json("review") if item["group"] == "stale")
    done = stale.json("review", "--accept", one, "--reject", other)
    assert [(d["outcome"], d["enabled"]) for d in done] == [
        ("confirmed", True),
        ("disabled", False),
    ]
    assert len(stale.json("review")) == 2
    assert "Drop the old rates" in stale.ok("recall", "table")


def test_nothing_is_asked_about_drafts_that_go_into_a_pipe(worked):
    with Terminal(["sh", "-c", f"{PROGRAM} review >/dev/null"], worked.root) as terminal:
        terminal.until("Answer with --accept")
        assert terminal.process.wait(60) == 0
