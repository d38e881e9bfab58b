"""A store as format 1 wrote it must open, whole, in every release. Never change its files."""

import shutil

import pytest
from support import DATA, Checkout, denied, told


@pytest.fixture
def stored(repo, home):
    places = {
        "team": repo.root / ".memory",
        "local": repo.root / ".git/terra-mem",
        "global": home / ".local/share/terra-mem",
        "skills": repo.root / ".agents/skills",
    }
    for name, place in places.items():
        shutil.copytree(DATA / "format-1" / name, place)
    repo.commit()
    yield repo
    assert repo.git("status", "--porcelain", ".memory") == ""


def test_the_cards_and_their_counts(stored):
    cards = {card["title"]: card for card in stored.json("learn", "list", "--all")}
    assert sorted(card["scope"] for card in cards.values()) == [
        "global",
        *["local"] * 3,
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
    ]
    assert [remote["name"] for remote in stored.json("remote", "list")] == ["org"]


def test_a_remote_can_still_be_pulled(project, home):
    shutil.copytree(DATA / "format-1/remote", home / "org")
    Checkout.create(home / "org")
    project.ok("remote", "add", "org", home / "org")
    project.ok("remote", "pull")
    assert len(project.json("learn", "list")) == 6
    assert [(p["name"], p["runs"]) for p in project.json("procedure", "health")] == [
        ("make-env", 4)
    ]
