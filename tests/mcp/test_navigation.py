import re

import pytest
from mcp_agent import ids


def add(project, title, body="", *options):
    return project.json("learn", "add", title, "--type", "reference_doc", "--body", body, *options)[
        "id"
    ]


def items(reply):
    return [line for line in reply.splitlines() if line.startswith("- ")]


@pytest.mark.parametrize("navigation", ["ledger", "lineage", "community", "superseded"])
def test_none_is_an_answer(agent, navigation):
    assert agent.graph(navigation).endswith("\nnone\nshown: 0, omitted: 0")


def test_the_ledger_states_each_fact_of_a_card(agent):
    content = "**What**: Pool size 20\nWhy: spikes\n- **Where:** db.py\n"
    content += "## Learned\nRedis\nhelps\n## Other\nx"
    card = agent.save("Pool", content, type="config", topic_key="db/pool")
    agent.save("Unrelated", "What a day")
    assert [
        line.removeprefix(f'- obs:{card} "Pool" ')
        for line in items(agent.graph("ledger", topic_key="db/pool"))
    ] == [
        "HAS_TYPE reference_doc/config",
        "IN_PROJECT shop",
        "HAS_TOPIC_KEY topic:db/pool",
        "HAS_WHAT Pool size 20",
        "HAS_WHY spikes",
        "HAS_WHERE db.py",
        "HAS_LEARNED Redis helps",
        "MENTIONS concept:redis",
    ]
    assert ids(agent.graph("ledger", relation="HAS_WHAT")) == [card]


def test_the_neighborhood_follows_concepts_links_and_procedures(agent, project):
    project.ok("procedure", "record", "flush", "--step", "redis-cli ping")
    focus, sibling = add(project, "Redis eviction"), add(project, "Redis backups")
    project.write(
        ".memory/learnings/guide.md",
        "---\ntype: reference_doc\n---\n[[Redis eviction]] [a](far.md)\n",
    )
    project.write(".memory/learnings/far.md", "---\ntype: reference_doc\n---\nFar.\n")
    add(project, "Holidays")
    reply = agent.graph("neighborhood", focus_node_id=f"obs:{focus}")
    assert set(ids(reply)) == {focus, sibling, "guide", "far"}
    assert '- obs:guide "guide" LINKS_TO obs:far "far" (depth 2)' in reply
    assert '- proc:flush "flush" MENTIONS concept:redis (depth 2)' in reply
    assert sibling in ids(agent.graph("neighborhood", focus_node_id="concept:redis"))
    missing = {"action": "graph", "navigation": "neighborhood", "focus_node_id": "concept:x"}
    assert "no node 'concept:x'" in agent.error("mem_project", **missing)


def test_lineage_and_superseded_tell_what_was_replaced(agent, project):
    first = add(project, "Deploy by hand", "With scp.")
    second = add(project, "Deploy by script", "", "--supersedes", first)
    third = add(project, "Deploy from CI", "", "--supersedes", second)
    other = add(project, "Holidays")
    assert ids(agent.graph("lineage", observation_id=second)) == [first, second, third]
    assert ids(agent.graph("lineage")) == [first, second, third, other]
    replaced = items(agent.graph("superseded", observation_id=f"obs:{third}"))
    assert [ids(line) for line in replaced] == [[second, third], [first, second]]
    assert first not in ids(agent.graph("ledger"))
    assert first in ids(agent.graph("ledger", include_superseded=True))


@pytest.mark.parametrize("bounds", [{"limit": 4}, {"max_chars": 200}])
def test_continuations_give_every_item_once(agent, project, bounds):
    cards = [add(project, f"Note {number}") for number in range(9)]
    seen, token = [], ""
    while token is not None:
        reply = agent.graph("lineage", continuation=token, **bounds)
        assert len(reply) <= bounds.get("max_chars", 6000)
        seen += ids(reply)
        last, token = token, next(iter(re.findall(r"continuation: (\S+)", reply)), None)
    assert seen == cards
    assert "another query" in agent.error("mem_project", action="graph", continuation=last)


def test_communities_group_cards_by_what_they_share(agent, project):
    data = {add(project, f"Postgres and Redis, part {number}") for number in range(3)}
    web = {add(project, f"Vite with TypeScript, part {number}") for number in range(2)}
    add(project, "Holidays")
    reply = agent.graph("community")
    lines = [line for line in reply.splitlines() if line.startswith("community=")]
    assert [set(ids(line)) for line in lines] == [data, web]
    assert "state: fresh\ncoverage: 5/6 cards and procedures" in reply
    assert "confidence=1.00 degraded=false summary=3 items about postgres, redis: " in lines[0]
    assert agent.graph("community") == reply
    assert "shown: 1, omitted: 1" in agent.graph("community", limit=1)
