import json
import os
import subprocess
from pathlib import Path

import pytest
from support import PROGRAM, Checkout, told
from terminal import Terminal


def add(project, title, *options, kind="reference_doc"):
    return project.json("learn", "add", title, "--type", kind, *options)


def titles(project, *options):
    return sorted(card["title"] for card in project.json("learn", "list", *options))


def test_a_card_is_one_file_in_the_scope_asked_for(project, home):
    team = add(project, "Prices are in cents", "--body", "Never floats.", "--tag", "money")
    local = add(project, "My staging login", "--scope", "local")
    everywhere = add(project, "I like short answers", "--scope", "global", kind="preference")
    assert team["path"] == str(
        project.root / f".memory/learnings/prices-are-in-cents-{team['id']}.md"
    )
    assert (team["scope"], team["body"], team["tags"]) == ("team", "Never floats.", ["money"])
    assert Path(local["path"]).parent == project.root / ".git/terra-mem/learnings"
    assert Path(everywhere["path"]).parent == home / ".local/share/terra-mem/learnings"
    assert titles(project, "--scope", "local") == ["My staging login"]
    assert titles(project, "--type", "Preference") == ["I like short answers"]


def test_global_cards_reach_other_projects(project, home):
    add(project, "I like short answers", "--scope", "global", kind="preference")
    other = Checkout.create(home / "other")
    other.ok("init")
    assert titles(other) == ["I like short answers"]


def test_the_body_can_come_from_stdin(project):
    card = project.json(
        "learn", "add", "Notes", "--type", "reference_doc", "--body", "-", stdin="a\r\nb\n"
    )
    assert card["body"] == "a\nb"


def test_the_same_card_twice_is_one_card(project):
    first, second = add(project, "Prices are in cents"), add(project, "prices  are in cents")
    assert (second["id"], second["outcome"], second["repetition"]) == (first["id"], "duplicate", 2)


def test_a_topic_key_updates_its_card_and_keeps_what_is_left_out(project):
    first = add(project, "Pool is 10", "--topic-key", "db/pool", "--body", "Why.", "--tag", "db")
    second = add(project, "Pool is 20", "--topic-key", "db/pool")
    assert (second["id"], second["outcome"]) == (first["id"], "updated")
    assert (second["body"], second["tags"]) == ("Why.", ["db"])
    assert titles(project) == ["Pool is 20"]


def test_a_local_save_shadows_a_team_topic_without_touching_its_file(project):
    add(project, "Pool is 10", "--topic-key", "db/pool")
    project.commit()
    add(project, "Pool is 20", "--topic-key", "db/pool", "--scope", "local")
    assert titles(project) == ["Pool is 20"]
    assert project.git("status", "--porcelain") == ""


def test_superseding_keeps_a_chain(project):
    first = add(project, "Node 18")
    second = add(project, "Node 20", "--supersedes", first["id"][:6])
    third = add(project, "Node 22", "--supersedes", second["id"])
    assert titles(project) == ["Node 22"]
    chain = project.json("learn", "show", second["id"])["chain"]
    assert [link["id"] for link in chain] == [first["id"], second["id"], third["id"]]
    assert "Node 18 (superseded)" in project.ok("learn", "show", third["id"])
    assert "status: deprecated" in Path(first["path"]).read_text()
    assert third["id"] in project.run("learn", "enable", second["id"]).stderr


def test_disable_and_enable_restore_the_file(project):
    header = "# ours\ntype: preference\nwhen: 2026-01-02T03:04:05.5+01:00\nanswer: no\n"
    text = f"---\n{header}---\n\n# Tabs\n"
    path = project.write(".memory/learnings/tabs.md", text)
    assert project.json("learn", "disable", "tabs")["state"] == "disabled"
    assert (titles(project), titles(project, "--all")) == ([], ["Tabs"])
    project.ok("learn", "enable", "tabs")
    assert path.read_text() == text


def test_a_card_past_its_date_is_not_active(project):
    project.write(".memory/learnings/a.md", "---\ntype: preference\nstale_after: 3 Jan 2020\n---\n")
    assert titles(project) == []
    assert project.json("learn", "show", "a")["state"] == "stale"


def test_deleting_needs_a_yes(project):
    card = add(project, "Old")
    refused = project.run("learn", "delete", card["id"])
    assert (refused.returncode, "--yes" in refused.stderr) == (1, True)
    project.ok("learn", "delete", card["id"], "--yes")
    assert not Path(card["path"]).exists()
    assert add(project, "Old")["outcome"] == "created"


def test_an_ambiguous_or_unknown_id_is_refused(project):
    for name in ("note", "note-1", "note-2"):
        project.write(f".memory/learnings/{name}.md", "---\ntype: preference\n---\n")
    assert project.json("learn", "show", "note")["id"] == "note"
    assert "more than one card" in project.run("learn", "show", "note-").stderr
    assert project.run("learn", "show", "%").returncode == 1


def test_pages_cover_the_list_once(project):
    for number in range(5):
        add(project, f"Card {number}")
    pages = [titles(project, "--page", page, "--per-page", 2) for page in (1, 2, 3, 4)]
    assert [len(page) for page in pages] == [2, 2, 1, 0]
    assert sorted(title for page in pages for title in page) == titles(project)


def test_a_fault_is_no_environment_fact(project):
    done = project.run("learn", "add", "The worker was OOMKilled", "--type", "environment_fact")
    assert (done.returncode, "failure_scenario" in done.stderr) == (1, True)
    assert titles(project) == []


def test_editing_is_checked_and_a_refused_edit_is_kept(project, monkeypatch):
    card = add(project, "Pool is 10")
    monkeypatch.setenv("EDITOR", "sed -i.bak s/10/20/")
    assert project.json("learn", "edit", card["id"])["title"] == "Pool is 20"
    monkeypatch.setenv("EDITOR", "sed -i.bak s/^type:/kind:/")
    done = project.run("learn", "edit", card["id"])
    assert (done.returncode, "no `type`" in done.stderr) == (1, True)
    assert "kind: reference_doc" in Path(done.stderr.split()[-1]).read_text()
    assert titles(project) == ["Pool is 20"]


def test_stored_text_stays_text_in_the_terminal(project):
    card = add(project, "[red]x[/red] \x1b[31mRED ../../up", "--body", "\x1b]0;title\x07body")
    shown = project.ok("learn", "show", card["id"]) + project.ok("learn", "list")
    assert "[red]x[/red]" in shown
    assert "\x1b" not in shown
    assert Path(card["path"]).parent == project.root / ".memory/learnings"


def test_secrets_reach_no_file_and_no_file_name(project):
    secret = "ghp_" + "a1B2c3D4e5" * 4
    add(
        project,
        f"Token {secret}",
        "--body",
        f"{secret} <private>hidden words</private>",
        "--tag",
        secret,
    )
    add(project, "x" * 290 + " " + secret)
    for path in project.root.rglob("*"):
        stored = path.name.encode() + (path.read_bytes() if path.is_file() else b"")
        assert secret[:12].lower().encode() not in stored.lower(), path
        assert b"hidden words" not in stored


def test_cards_are_tagged_with_their_concepts(project):
    project.ok("kg", "add", "billing", "--related", "invoice")
    assert add(project, "An invoice is immutable")["entities"] == ["billing"]


def test_the_cards_are_an_okf_bundle(project):
    first = add(project, "Title: with # marks", "--tag", "a", "--body", "Text.")
    add(project, "yes", "--supersedes", first["id"])
    project.ok("learn", "capture", "make", "--error", "make: command not found", "--fix", "just")
    project.ok("learn", "correct", "--avoid", "npm", "--prefer", "bun")
    done = subprocess.run(
        ["vault2okf", "validate", ".memory/learnings"], capture_output=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["learn", "add", " ", "--type", "preference"], 1, "needs a title"),
        (["learn", "add", "x", "--type", "note"], 2, "failure_scenario"),
        (["learn", "add", "x", "--type", "preference", "--supersedes", "zz"], 1, "no card"),
        (["learn", "add", "x", "--type", "preference", "--body", "y" * 1_000_001], 1, "at most"),
        (["lern"], 2, "Did you mean 'learn'?"),
    ],
    ids=["title", "type", "supersedes", "size", "command"],
)
def test_bad_input_names_its_cause(project, arguments, status, words):
    done = project.run(*arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert words in done.stderr


def test_outside_a_project_the_way_in_is_named(repo):
    done = repo.spawn("learn", "list")
    assert (done.returncode, "terra-mem init" in done.stderr) == (1, True)


def test_a_bad_file_is_skipped_and_named(project):
    add(project, "Good")
    project.write(".memory/learnings/bad.md", "---\ntype: preference\ntitle: a: b\n---\n")
    done = project.run("learn", "list", "--json")
    assert [card["title"] for card in json.loads(done.stdout)] == ["Good"]
    assert done.stderr == (
        "skipped .memory/learnings/bad.md:3: not valid YAML: a value that holds `: ` needs quotes\n"
    )


def test_concepts_follow_the_text(project, monkeypatch):
    project.write(
        ".memory/learnings/cache.md",
        "---\ntype: reference_doc\ntopic_key: cache\nentities: [billing, redis]\n---\nUse redis.",
    )
    updated = add(project, "Cache", "--topic-key", "cache", "--body", "Use nginx.")
    assert updated["entities"] == ["billing", "nginx"]
    assert project.json("recall", "redis") == []
    monkeypatch.setenv("EDITOR", "sed -i.bak /^Use/s/nginx/docker/")
    assert project.json("learn", "edit", "cache")["entities"] == ["billing", "docker"]


def test_a_card_older_than_its_concept_is_tagged_with_it(project):
    card = add(project, "Invoices are sent nightly")
    project.ok("kg", "add", "billing", "--related", "invoices")
    assert project.json("learn", "show", card["id"])["entities"] == ["billing"]


def test_saving_a_card_again_keeps_its_new_tags(project):
    add(project, "Pool is 10", "--tag", "db")
    again = add(project, "Pool is 10", "--tag", "limits")
    assert (again["outcome"], again["tags"]) == ("duplicate", ["db", "limits"])


def test_a_rule_added_as_prose_pauses_until_its_text_changes(project):
    def verdicts():
        return [project.json("guard", line)["verdict"] for line in ("yarn add x", "npm i")]

    add(project, "Use pnpm instead of yarn", "--topic-key", "pm", kind="preference")
    assert verdicts() == ["pause", "allow"]
    add(project, "Use pnpm instead of npm", "--topic-key", "pm", kind="preference")
    assert verdicts() == ["allow", "pause"]
    add(project, "Any package manager will do", "--topic-key", "pm", kind="preference")
    assert verdicts() == ["allow", "allow"]


def test_a_pitfall_added_as_prose_is_found_by_its_error(project):
    body = "On new laptops the suite stops with ModuleNotFoundError: No module named 'yaml', sadly."
    card = add(project, "Missing dev extras", "--body", body, kind="error_resolution")
    assert card["error"] == "No module named 'yaml'"
    reply = project.after("pytest", 1, "ModuleNotFoundError: No module named 'yaml'")
    assert f"[terra-mem memory {card['id']}]" in told(reply)


def test_an_update_leaves_one_card_of_a_topic_that_two_branches_added(project):
    for name in ("ours", "theirs"):
        project.write(f".memory/learnings/{name}.md", "---\ntype: preference\ntopic_key: k\n---\n")
    add(project, "Agreed", "--topic-key", "k")
    assert titles(project) == ["Agreed"]
    assert len(titles(project, "--all")) == 2


@pytest.mark.parametrize(("env", "styled"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_table_on_a_terminal_honours_no_color(project, env, styled):
    add(project, "Pool is 10")
    with Terminal([PROGRAM, "learn", "list"], project.root, env) as terminal:
        terminal.process.wait()
        shown = os.read(terminal.fd, 65536)
    assert (b"title" in shown, b"\x1b[" in shown) == (True, styled)
