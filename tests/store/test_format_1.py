"""A store as format 1 wrote it must open, whole, in every release. Never change its files.

Version 0.2.0 wrote them; only their absolute paths were then changed, to lie in /home/dev.
"""

import json
import shutil
import time

import pytest
from support import DATA, Checkout, denied, told

from terra_mem.curation.history.ledger import ImportLedger
from terra_mem.guard.allow_once import has_allow_once
from terra_mem.store import published_evidence
from terra_mem.store.log import read_faults

SAMPLE = DATA / "format-1"


@pytest.fixture
def stored(repo, home):
    places = {
        "team": repo.root / ".memory",
        "local": repo.root / ".git/terra-mem",
        "global": home / ".local/share/terra-mem",
        "skills": repo.root / ".agents/skills",
    }
    for name, place in places.items():
        shutil.copytree(SAMPLE / name, place, copy_function=shutil.copy)  # old marks are pruned
    marks = places["local"] / "marks/wednesday.jsonl"
    marks.write_text(marks.read_text().replace("/home/dev/shop", str(repo.root)))
    repo.commit()
    yield repo
    assert repo.git("status", "--porcelain", ".memory") == ""


def test_the_cards_and_their_counts(stored):
    cards = {card["title"]: card for card in stored.json("learn", "list", "--all")}
    assert sorted(card["scope"] for card in cards.values()) == [
        "global",
        *["local"] * 4,
        *["team"] * 8,
    ]
    assert {title: card["state"] for title, card in cards.items() if card["state"] != "active"} == {
        "Node 20": "superseded",
        "Tabs": "disabled",
    }
    node, pitfall = cards["Node 22"], cards["jq: command not found"]
    assert (node["body"], node["tags"], node["severity"]) == ("Pinned in .nvmrc.", ["node"], "high")
    assert (pitfall["repetition"], pitfall["draft"]) == (2, True)
    stored.ok("check")


def test_what_was_learned_still_advises(stored):
    assert "brew install jq" in told(stored.before("jq . b.json"))
    assert "brew install jq" in told(stored.after("make", 2, "sh: 1: jq: not found", session="s2"))
    for command in ("npm i", "pip install x", "grep x y"):
        assert denied(stored.before(command))
    assert stored.json("guard", "git push --force origin topic")["verdict"] == "pause"


def test_the_procedures_keep_their_health_and_approval(stored):
    health = {
        item["name"]: (item["successes"], item["runs"])
        for item in stored.json("procedure", "health")
    }
    assert health == {"greet": (0, 1), "make-env": (4, 4)}
    assert stored.json("procedure", "replay", "greet")["outcome"] == "success"
    assert (stored.root / "said").read_text() == "you\n"


def test_the_sessions_and_remotes(stored):
    sessions = stored.json("session", "list")
    assert sorted((s["id"], s["commands"], s["failures"], s["distilled"]) for s in sessions) == [
        ("monday", 3, 1, True),
        ("tuesday", 3, 1, False),
        ("wednesday", 2, 1, False),
    ]
    assert [remote["name"] for remote in stored.json("remote", "list")] == ["org"]


def test_a_remote_can_still_be_pulled(project, home):
    shutil.copytree(SAMPLE / "remote", home / "org")
    Checkout.create(home / "org")
    project.ok("remote", "add", "org", home / "org")
    project.ok("remote", "pull")
    assert len(project.json("learn", "list")) == 6
    assert [(p["name"], p["runs"]) for p in project.json("procedure", "health")] == [
        ("make-env", 4)
    ]
    evidence = published_evidence.read_counts(str(project.root / ".memory/evidence"))[0]
    assert sorted(evidence.values()) == [1, 1, 2]


def test_published_evidence_still_confirms_a_card(stored):
    project = stored.memory().project
    counts, problems = published_evidence.read_counts(project.folder("team", "evidence"))
    assert (sorted(counts.values()), problems) == ([1, 2], [])
    assert published_evidence.clone_name(project) == "b5xbhfqryzqjfw42"
    trust = {card["id"]: card["trust"] for card in stored.json("recall", "cat .env")}
    assert trust["ruebz9q6"] == "confirmed"


def test_what_was_pushed_is_not_pushed_again(stored, home, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    shutil.copytree(SAMPLE / "remote", home / "org")
    Checkout.create(home / "org")
    with open(home / "gitconfig", "w") as config:
        config.write(f'[url "{home / "org"}"]\ninsteadOf = git@example.com:org/memory.git\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", config.name)
    assert "1 unchanged" in stored.ok("remote", "push", "org", "ruebz9q6", "--dry-run")


def test_a_session_goes_on_where_it_was(stored):
    assert not denied(stored.before("npm i", session="wednesday"))  # it was paused once
    assert not told(stored.before("jq . b.json", session="wednesday"))  # it was warned once
    stored.after("yq . a.yml", session="wednesday")  # it failed, and `brew install yq` followed
    assert "brew install yq" in told(stored.before("yq . b.yml", session="thursday"))


def test_the_import_ledger_the_fault_log_and_a_grant(stored, monkeypatch):
    project = stored.memory().project
    ledger = ImportLedger(project)
    assert (len(ledger.events), len(ledger.taught)) == (3, 2)
    assert ledger.has_file("f89b54958e250def")
    assert [fault["where"] for fault in read_faults(project.local)] == ["hook claude"]
    (grant,) = (SAMPLE / "local/trust").glob("allow-*")
    until = json.loads(grant.read_text())["until"]
    with monkeypatch.context() as clock:
        clock.setattr(time, "time", lambda: until - 60)
        assert has_allow_once(project, "git.reset-hard")


@pytest.mark.parametrize("sample", sorted(DATA.glob("format-1*")), ids=lambda path: path.name)
def test_a_personal_install_comes_out_whole(repo, sample):
    shutil.copytree(sample / "team", repo.root / ".memory")
    shutil.copytree(sample / "local", repo.root / ".git/terra-mem")
    places = {
        "exclude": ".git/info/exclude",
        "mcp.json": ".mcp.json",
        "settings.local.json": ".claude/settings.local.json",
        "usage-skill.md": ".claude/skills/terra-mem/SKILL.md",
    }
    for name, place in places.items():
        repo.write(place, (sample / "installed" / name).read_text())
    repo.ok("uninstall", "claude")
    left = [place for place in places.values() if (repo.root / place).exists()]
    assert left == [".git/info/exclude"]
    assert "terra-mem" not in (repo.root / ".git/info/exclude").read_text()


def test_a_project_without_git_finds_its_local_cards(home, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    shutil.copytree(SAMPLE / "without-git/state", home / "state/terra-mem")
    shutil.copytree(SAMPLE / "without-git/team", tmp_path / "notes/.memory")
    cards = Checkout(tmp_path / "notes").json("learn", "list")
    assert [(card["title"], card["scope"]) for card in cards] == [("Kept without git", "local")]
