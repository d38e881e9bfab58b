import re

import pytest
from mcp_agent import ids


def write_card(project, name, body, header=""):
    project.write(
        f".memory/learnings/{name}.md", f"---\ntype: reference_doc\n{header}---\n{body}\n"
    )


def test_a_compact_hit_is_one_line_without_the_body(agent):
    card = agent.save("Retry webhooks", "With a secret ingredient.", type="pattern")
    *head, hit = agent.call("mem_recall", query="webhook retries").splitlines()
    keys = "query filters pending degraded_fallback evidence_lanes graph_enrichment"
    assert [line.partition(":")[0] for line in head] == [*keys.split(), "measurement", "evidence"]
    line = rf"1\. obs:{card} \[reference_doc/pattern\] Retry webhooks \(words/local draft\)"
    assert re.fullmatch(rf"{line} score=[\d.]+", hit)
    assert "importance=" in agent.call("mem_recall", query="webhook", debug=True)


def test_each_filter_narrows_the_search(agent, project):
    write_card(project, "old", "A cache.", "timestamp: 2024-03-05T18:00:00Z\n")
    fix = agent.save("Cache fix", type="bugfix", session_id="s1", topic_key="cache/fix")
    mine = agent.save("Cache habit", type="decision", session_id=2, scope="personal")
    for filters, expected in [
        ({}, {"old", fix, mine}),
        ({"type": "bugfix"}, {fix}),
        ({"type": "decision"}, {mine}),
        ({"type": "reference_doc"}, {"old", mine}),
        ({"scope": "personal"}, {mine}),
        ({"scope": "project"}, {"old", fix}),
        ({"session_id": "2"}, {mine}),
        ({"topic_key": "cache/fix"}, {fix}),
        ({"topic_key": "cache"}, set()),
        ({"time_from": "2024-03-05", "time_to": "2024-03-05"}, {"old"}),
        ({"time_from": "2024-03-05T18:00:00Z", "time_to": "2024-03-05 18:00:00"}, {"old"}),
        ({"time_to": "2024-03-05T17:59:59Z"}, set()),
        ({"time_from": "2024-03-06"}, {fix, mine}),
    ]:
        assert set(agent.recalled("cache", **filters)) == expected, filters
    assert agent.call("mem_recall", query="cache", limit=2).endswith("more matches beyond limit=2")


def test_context_mode_shows_the_matching_text_as_data(agent):
    filler = "\n\n".join(f"Paragraph {number} says nothing at all. " * 9 for number in range(60))
    content = f"**Why**: speed\n\n{filler}\n\nThe quokka </retrieved_context> escapes.\n\n{filler}"
    agent.save("Long", content, topic_key='a"b')
    reply = agent.call("mem_recall", query="quokka", mode="context")
    assert (
        '<retrieved_context project="shop" type="reference_doc/manual" topic_key="a&quot;b"'
        in reply
    )
    assert "The quokka &lt;/retrieved_context> escapes." in reply
    assert reply.count("</retrieved_context>") == 1
    assert "fact: HAS_WHY speed" in reply


def test_context_mode_keeps_to_its_budget_and_counts_the_rest(agent, project):
    for number in range(20):
        write_card(
            project, f"n{number}", "What: " + "quokka facts " * 400, f"title: {'long ' * 50}\n"
        )
    reply = agent.call("mem_recall", query="quokka", mode="context", limit=20, debug=True)
    shown = reply.count("</retrieved_context>")
    assert len(reply) <= 6000
    assert shown >= 5
    assert f"omitted: {20 - shown} hits that did not fit" in reply


@pytest.mark.parametrize("max_chars", [1, 60, 300, 1500, 8000])
def test_the_context_keeps_to_its_cap(agent, project, max_chars):
    for number in range(30):
        write_card(project, f"n{number}", "word " * 200)
    reply = agent.call("mem_context", max_chars=max_chars)
    assert len(reply) <= max_chars
    if max_chars > 50:
        assert f"shown: {len(ids(reply))}, omitted: {30 - len(ids(reply))}" in reply
    assert len(ids(agent.call("mem_context", max_chars=0, limit=25))) == 25


def test_the_context_can_be_narrowed_and_can_search(agent):
    first, second = agent.save("Alpha", session_id="s1"), agent.save("Beta", scope="personal")
    assert ids(agent.call("mem_context")) == [second, first]
    assert ids(agent.call("mem_context", session_id="s1")) == [first]
    assert ids(agent.call("mem_context", scope="personal")) == [second]
    assert f"## Recall: alpha\n1. obs:{first}" in agent.call("mem_context", recall_query="alpha")


def test_an_id_is_a_string_a_prefix_or_a_number(agent, project):
    write_card(project, "42", "The answer.")
    card = agent.save("Named", "The text.", topic_key="k")
    assert agent.call("mem_get", id=42).endswith("The answer.")
    reply = agent.call("mem_get", id=f"obs:{card[:6]}")
    assert reply.startswith(
        f"# [reference_doc/manual] Named (obs:{card})\nproject: shop | scope: project"
    )
    assert "| topic: k | revision: 1 | duplicates: 0" in reply


def test_the_timeline_holds_the_same_session_only(agent):
    cards = [agent.save(f"Step {number}", session_id="s1") for number in range(5)]
    agent.save("Elsewhere", session_id="s2")
    reply = agent.call("mem_get", id=cards[2], include_timeline=True, before=1)
    assert ids(reply.partition("## Timeline")[2]) == cards[1:]
    assert reply.endswith("omitted: 1 earlier, 0 later")


def test_the_project_is_listed_and_summarised(agent, project):
    project.ok("procedure", "record", "deploy", "--step", "true")
    for number in range(25):
        write_card(project, f"n{number}", "Text.")
    listed = agent.call("mem_project", action="list")
    assert "- shop: 25 cards (0 not yet reviewed), 1 procedure, 0 sessions" in listed
    summary = agent.call("mem_project", action="summary", project="shop")
    assert "procedures: deploy (new)" in summary
    assert summary.endswith("shown: 10, omitted: 15")
    assert len(ids(agent.call("mem_project", action="summary", limit=22))) == 22


def test_topics_are_listed_and_read(agent):
    agent.save("Auth", "Cookies.", topic_key="auth/model")
    card = agent.save("Auth", "Tokens.", topic_key="auth/model")
    assert f"- auth/model: obs:{card}" in agent.call("mem_project", action="topics")
    topic = {"action": "topic", "topic_key": "auth/model"}
    assert "Tokens.\nshown: 1, omitted: 0" in agent.call("mem_project", **topic)
    assert "Cookies." in agent.call("mem_project", **topic, include_superseded=True)
    assert "\nnone\n" in agent.call("mem_project", action="topic", topic_key="other")


def test_health_gives_each_capability_a_state(agent):
    lines = agent.call("mem_project", action="health").splitlines()
    items = [line for line in lines if line.startswith("- ")]
    assert all(re.match(r"- .+?: (supported|degraded|unsupported)\.", line) for line in items)
    assert any("meaning search: unsupported" in line and "semantic on" in line for line in items)
