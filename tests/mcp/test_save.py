import re
from pathlib import Path

import pytest
from mcp_agent import ids
from support import denied, told


def shown(project, card_id, *keys):
    card = project.json("learn", "show", card_id)
    return tuple(card[key] for key in keys)


def share_at_once(project):
    project.write(".memory/config.toml", 'format = 1\nshare = "auto"\n')
    project.commit()


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        (None, ("reference_doc", "manual")),
        ("decision", ("reference_doc", "decision")),
        ("bugfix", ("error_resolution", "bugfix")),
        ("preference", ("preference", None)),
    ],
)
def test_a_save_is_a_local_draft_that_the_cli_shows(agent, project, given, stored):
    card = agent.save("Queues use Redis", type=given)
    assert shown(project, card, "type", "subtype", "scope", "draft") == (*stored, "local", True)
    assert project.git("status", "--porcelain") == ""


def test_the_reply_is_one_line_with_one_of_three_outcomes(agent):
    def save(content):
        return agent.call(
            "mem_save", title="Cache", content=content, topic_key="cache", session_id="s"
        )

    first, again, changed = save("Ten minutes."), save("Ten minutes."), save("One hour.")
    start = f"obs:{ids(first)[0]} [reference_doc/manual] Cache ("
    end = "local draft, shared after `terra-mem review`)"
    assert (first, again) == (f"created {start}{end}", f"duplicate {start}{end}")
    assert changed == f"updated {start}revision 2, {end}"
    assert "Ten minutes." in agent.graph("superseded")


def test_an_identical_observation_is_counted_not_stored(agent):
    card = agent.save("Same")
    reply = agent.call("mem_save", title="Same", content="Some text.")
    assert reply.startswith(f"duplicate obs:{card}")
    assert "warning: no session id was given, so this is filed under manual-save-shop" in reply
    assert "duplicates: 1" in agent.call("mem_get", id=card)


def test_an_update_keeps_what_it_leaves_out_and_changes_what_it_names(agent, project):
    card = agent.save("Editor", topic_key="editor", type="decision", scope="personal")
    assert agent.save("Editor", "Other text.", topic_key="editor") == card
    assert shown(project, card, "subtype", "draft", "body") == ("decision", False, "Other text.")
    agent.save("Editor", "Other text.", topic_key="editor", type="preference", scope="project")
    assert shown(project, card, "type", "subtype", "draft") == ("preference", None, True)


def test_an_update_of_a_team_card_stands_in_for_it_until_reviewed(agent, project):
    add = ("learn", "add", "Port", "--type", "environment_fact", "--topic-key", "port")
    team = project.json(*add, "--body", "It is 80.", "--tag", "web")["id"]
    project.commit()
    assert agent.save("Port", "It is 80.", topic_key="port") == team
    reply = agent.call("mem_save", title="Port", content="It is 81.", topic_key="port")
    assert re.match(r"updated obs:\w+ \[environment_fact\] Port \(revision 2, local draft", reply)
    assert shown(project, ids(reply)[0], "tags", "supersedes") == (["web"], [team])
    assert agent.recalled("port") == ids(reply)
    assert project.git("status", "--porcelain") == ""


def test_sharing_at_once_spares_whatever_is_personal(agent, project):
    share_at_once(project)
    agent.save("Short answers", scope="personal", topic_key="style")
    agent.save("Shorter answers", topic_key="style")
    agent.save("Friday", type="session_summary")
    agent.call("mem_save", kind="session_summary", content="Did things.", session_id="s1")
    agent.call("mem_save", kind="prompt", content="Do things.", session_id="s1")
    assert project.git("status", "--porcelain") == ""
    card = agent.save("For everyone", topic_key="all")
    assert agent.save("For everyone", "Changed.", topic_key="all") == card
    assert shown(project, card, "scope", "body") == ("team", "Changed.")


@pytest.mark.parametrize("kind", ["observation", "prompt", "session_summary", "passive_learnings"])
def test_secrets_and_private_text_reach_no_file(agent, project, kind):
    token = "ghp_" + "a1B2" * 9
    content = (
        f"## Key Learnings\n- Push with {token} <private>hush</private> now\n- So <private>sh\n- sh"
    )
    reply = agent.call(
        "mem_save", kind=kind, title=f"With {token}", content=content, session_id="s"
    )
    files = [path for path in (project.root / ".git/terra-mem").rglob("*") if path.is_file()]
    stored = b"".join(map(Path.read_bytes, files)) + reply.encode()
    assert b"Push with" in stored
    assert token.encode() not in stored
    assert b"hush" not in stored


def test_key_learnings_become_one_card_each(agent, project):
    long = "The staging database is restored from a snapshot every night"
    content = f"- no\n## Key Learnings:\n1. {long}\n* Wrapped\n  onto two lines\n## Next\n- no"
    first = agent.call("mem_save", kind="passive_learnings", content=content.replace("\n", "\r\n"))
    assert first.startswith("learnings: 2 found, 2 saved, 0 duplicate: obs:")
    assert [shown(project, card, "title", "subtype", "body") for card in ids(first)] == [
        (long[:50].strip(), "learning", long),
        ("Wrapped onto two lines", "learning", "Wrapped\nonto two lines"),
    ]
    again = agent.call("mem_save", kind="passive_learnings", content=content)
    assert again.startswith("learnings: 2 found, 0 saved, 2 duplicate")
    assert "no list item" in agent.call("mem_save", kind="passive_learnings", content="Nothing.")


def test_long_content_is_saved_with_a_warning_and_read_in_pages(agent):
    content = "".join(f"line {number:06}\n" for number in range(10_000)).strip()
    reply = agent.call("mem_save", title="Long", content=content)
    assert "warning: over 100,000 characters" in reply
    first = agent.call("mem_get", id=ids(reply)[0])
    assert first.endswith(
        f"{content[:50_000]}\n\n[characters 0-50000 of 119999; next offset: 50000]"
    )
    last = agent.call("mem_get", id=ids(reply)[0], offset=119_990, max_length=100)
    assert last.endswith(
        f"\n{content[119_990:]}\n\n[characters 119990-119999 of 119999; this is the end]"
    )
    assert "past the end" in agent.error("mem_get", id=ids(reply)[0], offset=200_000)


def test_hooks_act_on_a_saved_rule_until_it_is_reworded(agent, project):
    rule = {"type": "human_correction", "topic_key": "packages"}
    card = agent.save("Use bun instead of npm", "The user said so.", **rule)
    assert denied(reply := project.before("npm install"))
    assert card in told(reply)
    agent.save("Any package manager will do", "The user said so.", **rule)
    assert not denied(project.before("npm ci", session="s2"))


def test_hooks_bring_up_a_saved_fix_when_its_error_comes_back(agent, project):
    error = "ModuleNotFoundError: No module named 'yaml'"
    content = f"**What**: the app failed with {error}\n**Learned**: pip install pyyaml"
    card = agent.save("The YAML package has another name", content, type="bugfix")
    advice = told(project.after("python app.py", 1, error))
    assert card in advice
    assert "pip install pyyaml" in advice


def test_a_failure_offered_as_a_fact_is_refused(agent):
    reply = agent.error(
        "mem_save", title="The worker crashed", content="x", type="environment_fact"
    )
    assert "failure_scenario" in reply


def test_a_write_that_fails_is_never_claimed(agent, project):
    project.write(".git/terra-mem/learnings", "a file where the folder belongs")
    assert "cannot write" in agent.error("mem_save", title="Lost", content="Text.")
