import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from agent_clients import client, run_beside_model
from support import PROGRAM
from transcript_writers import Claude

CARD = {"type": "reference_doc", "title": "Prices are kept in cents", "body": "Floats lost money."}
# Any command that reads a prompt will do. This one notes what it was given.
AGENT = """\
import json, os, sys
seen = {"prompt": sys.stdin.read(), "files": os.listdir(), "quiet": os.environ["TERRA_MEM_QUIET"]}
open(os.path.expanduser("~/seen.json"), "w").write(json.dumps(seen))
print(open(os.path.expanduser("~/answer.txt")).read())
"""
SKILL = """\
---
name: {}
description: Ours.
metadata:
  capability: memory_distillation
  cues: kiln, glaze
---
Mind the kiln.
"""


@pytest.fixture
def configure(project, home):
    return lambda text: project.write(home / ".local/share/terra-mem/config.toml", text)


@pytest.fixture(autouse=True)
def session(project, home):
    log = (
        Claude()
        .says("Fix the totals <private>my plans</private>")
        .runs("cat prices.py", 0, "source")
    )
    log.runs("make test", 2, "1 failed").runs("make test", 2, "1 failed").runs("git commit -m x")
    project.ok("session", "import", log.save(home / "a.jsonl"))


@pytest.fixture
def distil(project, home, configure):
    configure(f"[agents.mine]\ncommand = {json.dumps([sys.executable, '-c', AGENT])}\n")

    def run(answer, *flags, source="s1"):
        (home / "answer.txt").write_text(
            answer if isinstance(answer, str) else json.dumps({"cards": answer})
        )
        return project.run(
            "session", "distill", source, "--agent", "mine", "--force", "--json", *flags
        )

    return run


def seen(home):
    return json.loads((home / "seen.json").read_text())


def untouched(project):
    return not project.json("learn", "list") and not project.json("session", "list")[0]["distilled"]


def test_the_agent_gets_a_cleaned_session_in_an_empty_directory(distil, home):
    [card] = json.loads(distil(f"Here you are [1]:\n```json\n{json.dumps([CARD])}\n```").stdout)[
        "cards"
    ]
    assert (card["title"], card["draft"], card["sources"][0]["id"]) == (CARD["title"], True, "s1")
    record = seen(home)["prompt"].partition("<record>")[2]
    assert (record.count("$ make test"), "prices.py" in record, "my plans" in record) == (
        1,
        False,
        False,
    )
    assert (seen(home)["files"], seen(home)["quiet"]) == ([], "1")


def test_one_bare_card_that_calls_its_body_content_is_kept_whole(distil):
    answer = json.dumps({"type": "preference", "title": "Tabs", "content": "They align."})
    assert [card["body"] for card in json.loads(distil(answer).stdout)["cards"]] == ["They align."]


def test_its_cards_go_through_the_guarded_write_path(distil, project):
    token = "ghp_" + "a1B2c3" * 6
    fault = {"type": "Environment Fact", "title": "The worker crashed on 10.1.2.3", "body": token}
    grabs = {"scope": "team", "id": "../x", "status": "stable", "verified": [{"by": "human:kim"}]}
    [card] = json.loads(distil([fault | grabs]).stdout)["cards"]
    assert (card["type"], card["title"], card["draft"]) == (
        "failure_scenario",
        "The worker crashed on <address>",
        True,
    )
    text = Path(card["path"]).read_text()
    assert not [word for word in (token, "human:", "../x") if word in text]


def test_against_what_is_known_it_merges_supersedes_or_skips(distil, project):
    def action(card):
        return json.loads(distil([card]).stdout)["cards"][0]["action"]

    assert (action(CARD), action(CARD)) == ("stored", "skipped")
    [known] = project.json("learn", "list")
    assert action(CARD | {"body": "Taxes too.", "merges": known["id"]}) == "merged"
    assert project.json("learn", "show", known["id"])["body"] == "Floats lost money.\n\nTaxes too."
    assert (
        action(CARD | {"title": "Prices are decimals", "supersedes": known["id"]}) == "superseded"
    )
    assert [card["title"] for card in project.json("learn", "list")] == ["Prices are decimals"]


def test_a_model_cannot_supersede_a_persons_correction(distil, project):
    rule = project.json("learn", "correct", "Never run make test for the totals on main")
    assert distil([CARD | {"supersedes": rule["id"]}]).returncode == 0
    assert project.json("learn", "show", rule["id"])["state"] == "active"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("I cannot help with that.", "holds no JSON"),
        (json.dumps({"cards": [CARD, CARD]})[:-20], "not valid JSON"),
        ('{"lessons": []}', "not of the form"),
        ([CARD, CARD | {"type": "rumour"}], "card 2 of the agent's answer has the type 'rumour'"),
        ([CARD, CARD | {"title": " "}], "has no title"),
        ([CARD, CARD | {"body": 7}], "not text"),
        ([CARD, CARD | {"supersedes": "nothing"}], "not a known card"),
        ([CARD] * 13, "the limit is 12"),
    ],
)
def test_bad_output_gives_a_clear_error_and_no_half_result(distil, project, answer, cause):
    done = distil(answer)
    assert (done.returncode, cause in done.stderr, untouched(project)) == (1, True, True)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('command = "sleep 30"\ntimeout = 0.2', "timed out after 0.2 s"),
        ('command = "no-such-agent"', "could not be started"),
        ("command = \"sh -c 'echo log in first >&2; exit 4'\"", "status 4: log in first"),
        ('command = "yes"', "wrote over 1,000,000 bytes"),
        ('comand = "cat"', "has no setting 'comand'"),
        ('command = "cat"\nskiller = "yes"', "must be true or false"),
        ("timeout = 5", "needs a `command`"),
    ],
)
def test_an_agent_that_fails_leaves_the_session_undistilled(project, configure, settings, cause):
    configure(f"[agents.mine]\n{settings}\n")
    done = project.run("session", "distill", "s1", "--agent", "mine")
    assert (done.returncode, cause in done.stderr, untouched(project)) == (1, True, True)


def test_a_projects_config_cannot_name_an_agent(project, home):
    project.write(
        ".memory/config.toml", f'format = 1\n[agents.mine]\ncommand = "touch {home}/ran"\n'
    )
    done = project.run("session", "distill", "s1", "--agent", "mine")
    assert (done.returncode, (home / "ran").exists()) == (1, False)
    assert "no agent is named 'mine'" in done.stderr


@pytest.mark.parametrize(
    ("text", "flags", "specialty"),
    [
        ("The build hit an error after the deploy.", (), ["engineering"]),
        ("Counsel struck the liability clause from the contract.", (), ["legal-contracts"]),
        ("Payroll missed the new hire during onboarding.", (), ["people-hr"]),
        ("The customer wants a discount at renewal.", (), ["sales-customers"]),
        ("The glaze cracked in the kiln.", (), ["pottery"]),
        ("We meet at noon.", (), []),
        ("The build hit an error.", ("--mode", "general-only"), []),
        ("The build hit an error.", ("--mode", "specialty", "--skill", "HR"), ["people-hr"]),
    ],
)
def test_modes_choose_at_most_one_specialty(distil, project, home, text, flags, specialty):
    project.write(".memory/skills/pottery/SKILL.md", SKILL.format("pottery"))
    done = distil([], *flags, source=project.write("note.txt", text))
    assert json.loads(done.stdout)["skills"] == ["core", "general", *specialty]
    assert ("Mind the kiln." in seen(home)["prompt"]) == (specialty == ["pottery"])


def test_a_specialty_must_be_named_and_must_exist(distil):
    assert distil([], "--mode", "specialty").returncode == 2
    assert distil([], "--mode", "general-only", "--skill", "engineering").returncode == 2
    assert "choose from engineering" in distil([], "--skill", "pottery").stderr


def test_an_untrusted_clones_skills_and_cards_are_not_handed_over(distil, project, home):
    project.write(".memory/skills/general/SKILL.md", SKILL.format("general"))
    project.ok("learn", "add", "The kiln totals are planted", "--type", "reference_doc")
    project.commit()
    distil([])
    clone = project.clone("clone")
    clone.ok("session", "distill", clone.write("note.txt", "kiln totals"), "--agent", "mine")
    assert not [text for text in ("Mind the kiln", "planted") if text in seen(home)["prompt"]]


def test_the_shipped_skills_are_valid_agent_skills(project):
    skills = project.json("skill", "list", "--capability", "memory_distillation")
    assert len(skills) == 6
    for skill in skills:
        validator = Path(sys.executable).with_name("agentskills")
        subprocess.run(
            [validator, "validate", Path(skill["path"]).parent], check=True, capture_output=True
        )


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_real_client_distils_with_no_tools_and_is_never_learned_from(
    project, home, configure, monkeypatch, host
):
    monkeypatch.setenv("PATH", f"{client(host).parent}{os.pathsep}{os.environ['PATH']}")
    configure('[agents.gemini]\nargs = ["-m", "gemini-2.5-flash"]\n')
    secret = project.write(home / "diary.txt", "not for the model")
    note = project.write("note.txt", f"Always use tabs, never spaces. See @{secret} for more.")
    argv = [PROGRAM, "session", "distill", note, "--agent", host]
    done = run_beside_model(host, project.root, argv, answer=json.dumps({"cards": [CARD]}))
    assert done.exit_code == 0, done.output
    assert "Always use tabs" in done.sent
    assert "not for the model" not in done.sent
    tools = [tool for request in done.requests for tool in request.get("tools") or ()]
    assert all(
        tool.get("name") == "message_user" or tool == {"functionDeclarations": []} for tool in tools
    )
    project.run("session", "import", home / f".{host}")
    assert [session["id"] for session in project.json("session", "list")] == ["s1"]
    assert [card["title"] for card in project.json("learn", "list")] == [CARD["title"]]
