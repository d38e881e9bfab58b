"""What version 0.3.0 added to format 1 must open in every release. Never change these files.

That version wrote them; only their absolute paths were then changed, to lie in /home/dev.
"""

import shutil

import pytest
from support import DATA, Checkout, denied, told

SAMPLE = DATA / "format-1-0.3.0"


@pytest.fixture
def stored(repo):
    shutil.copytree(SAMPLE / "team", repo.root / ".memory", copy_function=shutil.copy)
    shutil.copytree(SAMPLE / "local", repo.root / ".git/terra-mem", copy_function=shutil.copy)
    repo.write("AGENTS.md", "# Rules\n\n- Never push to main.\n")
    repo.commit()
    yield repo
    assert repo.git("status", "--porcelain", ".memory") == ""


def write(project, name, content):
    given = {"file_path": str(project.root / name), "content": content}
    return project.hook("PreToolUse", tool_name="Write", tool_use_id=name, tool_input=given)


def test_every_card_opens(stored):
    assert sorted(card["scope"] for card in stored.json("learn", "list")) == [
        *["local"] * 7,
        *["team"] * 2,
    ]
    stored.ok("check")


@pytest.mark.parametrize(
    ("command", "fix"),
    [
        ("pytest tests/b.py", "uv run pytest tests/b.py"),
        ("stat -c %s src/app.py", "stat -f %z src/app.py"),
        ("cat src/app/[slug]/page.tsx", "cat 'src/app/[slug]/page.tsx'"),
    ],
)
def test_lessons_still_correct_a_command(stored, command, fix):
    assert f"Fix: `{fix}`" in told(stored.before(command))


def test_an_agents_remedy_is_still_told(stored):
    error = "Error: project key is required for this workspace"
    call = {"tool_name": "mcp__tracker__create_issue", "tool_use_id": "m1", "tool_input": {}}
    assert 'project="SHOP"' in told(stored.hook("PostToolUseFailure", error=error, **call))


def test_rules_still_stop_acts(stored):
    assert [denied(write(stored, "web/client/api.ts", "x")) for _ in range(2)] == [True, True]
    assert denied(write(stored, "src/a.js", "console.log(1)"))
    assert denied(stored.before("git push origin main"))
    fired = {rule["id"]: rule["last_fired"] for rule in stored.json("rules", "list")}
    assert fired["z7ws93yd"] == "2026-12-31T09:45:47Z"


def test_a_check_is_still_approved(stored):
    stored.hook("SessionStart", source="startup")
    stored.write("broken", "y")
    assert "The check lint failed" in stored.hook("Stop")["reason"]


def test_a_notice_that_waited_is_told(stored):
    reply = stored.hook("UserPromptSubmit", prompt="good morning")
    assert "[terra-mem remembered mqkmct9u]" in reply["systemMessage"]


def test_a_deleted_card_is_not_pulled_again(stored, home):
    org = Checkout.create(home / "org")
    org.ok("init")
    for card_id, title in (("faah9dxy", "Old staging host"), ("bbbb2222", "Ports")):
        front = f"type: environment_fact\nid: {card_id}\ntitle: {title}"
        org.write(f".memory/learnings/{card_id}.md", f"---\n{front}\n---\n")
    org.commit()
    stored.ok("remote", "add", "moved", org.root)
    stored.ok("remote", "pull", "moved")
    stored.commit()
    facts = stored.json("learn", "list", "--type", "environment_fact")
    assert [card["title"] for card in facts] == ["Ports"]
