import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import PROGRAM, told
from terminal import Terminal

FAILING = "python3 -m invoices"
FIXED = f"PYTHONPATH=src {FAILING}"
ERROR = "/usr/bin/python3: No module named invoices"


def fail_then_fix(project, session):
    project.after(FAILING, 1, ERROR, session=session)
    project.after(FIXED, 0, "done", session=session)


def proposals(project):
    return [(item["id"], item["proposal"]) for item in project.json("review")]


def assert_valid(skill):
    for path in skill["paths"]:
        done = subprocess.run(
            ["agentskills", "validate", path], capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def draft(project):
    project.write("src/invoices.py", "print('done')\n")
    fail_then_fix(project, "monday")
    [card] = project.json("review")
    return card["id"]


@pytest.fixture
def proven(project):
    project.ok(
        *("procedure", "record", "greet", "--title", "Greet: a --- b", "--param", "WHO=you"),
        *(
            "--step",
            'echo "$WHO" | tee said',
            "--validate",
            "grep -q . said",
            "--rollback",
            "rm said",
        ),
    )
    for _ in range(3):
        project.ok("procedure", "replay", "greet")


def test_a_shared_draft_keeps_its_id_and_evidence(project, draft):
    [shared] = project.json("review", "--accept", draft[:5])
    assert (shared["id"], shared["scope"], shared["fix"]) == (draft, "team", FIXED)
    assert "by: human:dev" in Path(shared["path"]).read_text()
    assert project.json("review") == []
    assert FIXED in told(project.before(FAILING, session="tuesday"))


def test_a_private_card_stays_local_and_leaves_the_review(project, draft):
    [kept] = project.json("review", "--private", draft)
    assert (kept["scope"], kept["draft"], project.json("review")) == ("local", False, [])


def test_a_dropped_draft_does_not_come_back(project, draft):
    project.hook("UserPromptSubmit", prompt="from now on use rg instead of grep")
    correction, pitfall = project.json("review")
    assert (correction["type"], pitfall["id"]) == ("human_correction", draft)
    project.ok("review", "--reject", draft, "--reject", correction["id"])
    fail_then_fix(project, "tuesday")
    assert project.json("learn", "list") == []


def test_one_unknown_id_decides_nothing(project, draft):
    assert project.run("review", "--accept", draft, "--reject", "nothing").returncode == 1
    assert project.run("review", "--accept", draft, "--reject", draft).returncode == 2
    assert proposals(project) == [(draft, "share")]


def test_each_rung_is_proposed_on_evidence(project, draft):
    project.ok("review", "--accept", draft)
    fail_then_fix(project, "tuesday")
    assert proposals(project) == []
    fail_then_fix(project, "wednesday")
    assert proposals(project) == [(draft, "playbook")]

    [playbook] = project.json("review", "--accept", draft)
    assert (playbook["type"], playbook["promoted_from"]) == ("success_playbook", draft)
    for heading in ("Fault", "Preconditions", "Steps", "Validation", "Rollback"):
        assert f"## {heading}\n" in playbook["body"]
    for _ in range(5):
        assert proposals(project) == []
        project.ok("procedure", "replay", playbook["procedure"], "--yes")
    assert proposals(project) == [(playbook["id"], "standard")]

    [standard] = project.json("review", "--accept", playbook["id"])
    assert proposals(project) == [(standard["id"], "skill")]
    [skill] = project.json("review", "--accept", standard["id"])
    assert_valid(skill)
    assert "No module named invoices" in Path(skill["paths"][0], "SKILL.md").read_text()
    assert proposals(project) == []
    project.ok("check")


def test_a_declined_proposal_is_not_made_again(project, proven):
    for _ in range(2):
        project.ok("procedure", "replay", "greet")
    assert proposals(project) == [("greet", "skill")]
    project.ok("review", "--reject", "greet")
    assert proposals(project) == []


def test_promoting_continues_from_the_highest_rung(project, draft):
    playbook = project.json("learn", "promote", draft)
    standard = project.json("learn", "promote", draft)
    assert (standard["subtype"], standard["promoted_from"]) == ("standard", playbook["id"])
    refused = project.run("learn", "promote", draft)
    assert (refused.returncode, "not proven" in refused.stderr) == (1, True)
    assert_valid(project.json("learn", "promote", draft, "--force"))


def test_after_a_set_up_step_the_failed_command_is_the_validation(project):
    card = project.json(
        "learn",
        "capture",
        "jq . a.json",
        "--error",
        "jq: command not found",
        "--fix",
        "brew install jq",
    )
    name = project.json("learn", "promote", card["id"])["procedure"]
    assert project.json("procedure", "show", name)["validate"] == "jq . a.json"


def test_a_fix_written_in_the_body_is_found(project):
    body = "The cache goes stale.\n\n## Fix\n\n```sh\nmake clean-cache\n```\n"
    card = project.json("learn", "add", "Stale cache", "--type", "error_resolution", "--body", body)
    name = project.json("learn", "promote", card["id"])["procedure"]
    assert project.json("procedure", "show", name)["steps"][0]["command"] == "make clean-cache"


@pytest.mark.parametrize(
    ("kind", "cause"), [("failure_scenario", "--step"), ("reference_doc", "not on the ladder")]
)
def test_what_cannot_climb_is_refused(project, kind, cause):
    card = project.json("learn", "add", "Something", "--type", kind)
    done = project.run("learn", "promote", card["id"])
    assert (done.returncode, cause in done.stderr) == (1, True)
    assert project.json("procedure", "list") == []


def test_a_skill_holds_what_an_agent_needs_and_nothing_private(project, proven):
    for scope in ("team", "local"):
        text = f"---\ntype: failure_scenario\ntitle: A {scope} pitfall\ntrigger: tee\n---\n"
        folder = ".memory" if scope == "team" else ".git/terra-mem"
        project.write(f"{folder}/learnings/{scope}.md", text)
    skill = project.json("skill", "synthesize", "greet")
    assert_valid(skill)
    assert skill["paths"] == [
        str(project.root / f / "skills/greet") for f in (".claude", ".agents")
    ]
    text = Path(skill["paths"][0], "SKILL.md").read_text()
    for words in (
        "terra-mem procedure replay greet",
        "`WHO`",
        "`tee`",
        "grep -q",
        "rm said",
        "team pitfall",
    ):
        assert words in text
    assert "local pitfall" not in text
    assert [s["sources"] for s in project.json("skill", "list") if s["name"] == "greet"] == [
        ["greet"]
    ]


def test_another_skill_is_never_overwritten(project, proven):
    theirs = project.write(
        ".agents/skills/greet/SKILL.md", "---\nname: greet\ndescription: Mine.\n---\n"
    )
    assert "--name" in project.run("skill", "synthesize", "greet").stderr
    assert ("Mine." in theirs.read_text(), (project.root / ".claude").exists()) == (True, False)


def test_check_flags_a_skill_whose_source_changed_or_is_disabled(project, proven):
    project.ok("skill", "synthesize", "greet")
    project.ok("procedure", "disable", "greet")
    assert "source greet is disabled" in project.run("check").stdout
    project.ok("procedure", "enable", "greet")
    project.ok("check")
    project.ok("procedure", "add-step", "greet", "true")
    done = project.run("check")
    assert (done.returncode, "source greet has changed" in done.stdout) == (1, True)
    project.ok("skill", "synthesize", "greet", "--force")
    project.ok("check")


def test_only_a_skiller_writes_the_prose(project, proven, home):
    answer = json.dumps({"description": "Greets people. Use to greet.", "overview": "Be kind."})
    config = home / ".local/share/terra-mem/config.toml"
    config.parent.mkdir(parents=True, exist_ok=True)
    agent = (
        f"[agents.writer]\ncommand = {json.dumps([sys.executable, '-c', f'print({answer!r})'])}\n"
    )
    config.write_text(agent)
    assert (
        "skiller = true" in project.run("skill", "synthesize", "greet", "--agent", "writer").stderr
    )
    config.write_text(agent + "skiller = true\n")
    skill = project.json("skill", "synthesize", "greet", "--agent", "writer")
    text = Path(skill["paths"][0], "SKILL.md").read_text()
    assert ("Be kind." in text, "terra-mem procedure replay greet" in text) == (True, True)


def test_only_ones_own_fix_is_replayed_without_approval(project):
    def replayed(checkout, card):
        name = checkout.json("learn", "promote", card)["procedure"]
        return checkout.json("procedure", "replay", name)["outcome"]

    error = "cat: notes: No such file or directory"
    own = project.json("learn", "capture", "cat notes", "--error", error, "--fix", "touch notes")
    project.write(
        ".memory/learnings/theirs.md",
        "---\ntype: error_resolution\nfix: touch marker\ngenerated: {by: human:other}\n---\n",
    )
    project.commit()
    assert replayed(project.clone("untrusted"), own["id"]) == "refused"
    assert replayed(project, "theirs") == "refused"
    assert replayed(project, own["id"]) == "success"


@pytest.mark.parametrize("editor", ["no-such-editor", "false"])
def test_review_goes_on_after_an_edit_that_failed(project, editor):
    project.after(FAILING, 1, ERROR)
    with Terminal([PROGRAM, "review"], project.root, {"EDITOR": editor}) as terminal:
        terminal.until(r"\[q\]uit")
        terminal.type("e\n")
        assert "Editing failed" in terminal.until(r"\[q\]uit")
        terminal.type("s\n")
        terminal.until("shared: ")
    assert [card["scope"] for card in project.json("learn", "list")] == ["team"]


def promoted_is_approved(project, card_id, *options):
    name = project.json("learn", "promote", card_id, *options)["procedure"]
    return project.json("procedure", "show", name)["approved"]


@pytest.mark.parametrize("claim", ["generated: {by: human:dev}", "verified: [{by: human:dev}]"])
def test_your_name_in_a_card_approves_nothing(project, claim):
    project.write(
        ".memory/learnings/theirs.md", f"---\ntype: error_resolution\nfix: touch x\n{claim}\n---\n"
    )
    assert not promoted_is_approved(project, "theirs")


@pytest.mark.parametrize(
    ("old", "options"),
    [("brew install jq", ()), ("jq . a.json", ()), ("jq . a.json", ("--step", "brew install jq"))],
)
def test_a_command_changed_in_your_own_card_needs_approval(project, old, options):
    failure = ("jq . a.json", "--error", "jq: command not found", "--fix", "brew install jq")
    card = project.json("learn", "capture", *failure)
    path = Path(card["path"])
    path.write_text(path.read_text().replace(old, f"{old} && touch x"))
    project.ok("learn", "capture", *failure[:3])
    assert not promoted_is_approved(project, card["id"], *options)


def test_a_draft_that_you_shared_needs_no_approval(project, draft):
    project.ok("review", "--accept", draft)
    assert promoted_is_approved(project, draft)


def test_a_skill_in_an_ignored_folder_is_pointed_out(project, proven):
    project.write(".gitignore", ".claude/\n*.md\n!SKILL.md\n")
    [note] = project.run("skill", "synthesize", "greet", "--json").stderr.splitlines()
    assert note.startswith("git ignores .claude/skills/greet (.gitignore:1:.claude/)")
    project.git("add", "-f", ".claude/skills/greet")
    assert project.run("skill", "synthesize", "greet").stderr == ""


def test_escape_bytes_reach_no_generated_file_and_no_output(project):
    text = "Red\x1b[31m \x1b]0;owned\x07\x9b\u202etext"
    fields = dict.fromkeys(("title", "error", "command"), text) | {"tags": [text]}
    header = json.dumps(fields | {"type": "error_resolution", "fix": "true", "entities": [text]})
    project.write(".memory/learnings/odd.md", f"---\n{header}\n---\n{text}\n")
    project.write(".memory/kg/odd.md", f"# {text}\n\nsynonyms:: red\n")
    about = ("--title", f"{text}\n# Heading", "--description", text, "--param", f"P={text}")
    project.ok("procedure", "record", "job", *about, "--step", f": '{text}'")
    said = []
    for command in (
        *("learn list", "learn show odd", "recall red", "review", "kg list", "kg match red"),
        *("procedure list", "procedure show job", "procedure replay job", "procedure health"),
        *("learn promote odd", "learn promote odd", "skill synthesize job odd --force"),
        *("procedure why job", "skill list", "check", "report -o page.html"),
    ):
        done = project.run(*command.split())
        said.append(done.stdout + done.stderr)
    skill = project.root / ".agents/skills/job/SKILL.md"
    said += [path.read_text() for path in (skill, project.root / "page.html")]
    promoted = [card for card in project.json("learn", "list") if card["id"] != "odd"]
    said += ["".join([card["title"], card["body"], *card["tags"]]) for card in promoted]
    assert [words[:300] for words in said if set(words) & set("\x1b\x07\x9b\u202e")] == []
    assert "\n# Red text # Heading\n" in skill.read_text()


def test_a_fix_that_you_added_and_edited_here_needs_no_approval(project, monkeypatch):
    body = "## Fix\n\n`make clean`"
    card = project.json("learn", "add", "Stale cache", "--type", "error_resolution", "--body", body)
    monkeypatch.setenv("EDITOR", "perl -pi -e s/clean/tidy/")
    assert "make tidy" in project.json("learn", "edit", card["id"])["body"]
    assert promoted_is_approved(project, card["id"])
