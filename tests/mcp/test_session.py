import re

from mcp_agent import ids
from support import told


def session(agent, action, session_id="s1", **arguments):
    return agent.call("mem_session", action=action, project="shop", id=session_id, **arguments)


def briefing(project, session_id="next", source="startup"):
    return told(project.hook("SessionStart", session_id, source=source))


def test_start_checkpoint_and_summary_are_safe_to_retry(agent, project):
    content = "## Goal\nShip the invoice export.\n## Next\nAdd paging."
    replies = [session(agent, "start", directory="src") for _ in range(2)]
    replies += [session(agent, "checkpoint", summary="Halfway") for _ in range(2)]
    assert replies == [
        "session s1 started",
        "session s1 was already started",
        "session s1: checkpoint saved",
        "session s1: checkpoint was already saved",
    ]
    first, again = (session(agent, "summary", content=content) for _ in range(2))
    assert first.startswith("session s1: summary created")
    assert again.startswith(f"session s1: summary duplicate obs:{ids(first)[0]}")
    (card,) = project.json("learn", "list")
    assert (card["topic_key"], card["scope"], card["draft"]) == (
        "session/s1/summary",
        "local",
        False,
    )
    assert "2 checkpoints" in agent.call("mem_context", scope="project")


def test_a_checkpoint_needs_a_known_session_and_erases_nothing(agent):
    unknown = {"action": "checkpoint", "project": "shop", "id": "nobody"}
    assert "no session has the id 'nobody'" in agent.error("mem_session", **unknown)
    session(agent, "summary", content="Export is done.")
    session(agent, "checkpoint", summary="Now paging.")
    session(agent, "checkpoint")
    assert re.search(
        "summary obs:.*: Export is done.\n  checkpoint: Now paging.", agent.call("mem_context")
    )


def test_the_last_summary_opens_the_next_session(agent, project):
    session(agent, "summary", content="Export is half done.")
    session(agent, "summary", "s2", content="Export is done; paging is next.")
    text = briefing(project)
    assert "paging is next" in text
    assert "half done" not in text
    assert "half done" in briefing(project, "s1", "compact")


def test_hooks_enrol_a_session_and_keep_its_prompts_and_compactions(agent, project):
    briefing(project, "root")
    project.hook("UserPromptSubmit", "root", prompt="Add an invoice export <private>hush</private>")
    project.hook("Stop", "root", last_assistant_message="End of a turn.")
    project.hook("PostCompact", "root", compact_summary="Export needs paging.")
    project.hook(
        "PostCompact", "root", compact_summary="Helper's view.", agent_id="a1", agent_type="Explore"
    )
    assert session(agent, "start", "root") == "session root was already started"
    context = agent.call("mem_context", session_id="root")
    assert re.search(
        r"- root \(claude, \S+, 1 prompt, 1 checkpoint\)\n  checkpoint: Export needs paging.",
        context,
    )
    assert "hush" not in context
    prompt = re.search(r"prompt:(\w+)", context)[1]
    assert "Add an invoice export" in agent.call("mem_get", id=prompt, kind="prompt")
    assert "Export needs paging." not in briefing(project)
    assert "Export needs paging." not in briefing(project, "root", "compact")


def test_a_repeated_prompt_is_one_prompt_and_teaches_no_rule(agent, project):
    prompt = {"kind": "prompt", "content": "Always use bun instead of npm.", "session_id": "s1"}
    first, again = (agent.call("mem_save", **prompt) for _ in range(2))
    assert (first[:15], again) == ("created prompt:", first.replace("created", "duplicate"))
    assert agent.call("mem_save", **prompt | {"session_id": "s2"}).startswith("created")
    assert project.json("learn", "list") == []
    timeline = {"id": first.split()[1], "include_timeline": True}
    assert "a prompt has no timeline" in agent.error("mem_get", **timeline)


def test_the_context_holds_five_sessions_and_ten_prompts(agent):
    for number in range(12):
        agent.call("mem_save", kind="prompt", content=f"Task {number}.", session_id=f"s{number}")
    context = agent.call("mem_context")
    assert re.findall(r"^- s(\d+) ", context, re.MULTILINE) == ["11", "10", "9", "8", "7"]
    assert re.findall(r"Task (\d+)", context) == [str(number) for number in range(11, 1, -1)]
    assert context.endswith("totals: 0 observations, 12 sessions")


def test_the_context_has_the_rules_and_the_last_session_unless_it_is_filtered(agent, project):
    project.ok("learn", "correct", "Never run migrations against production")
    project.hook("UserPromptSubmit", prompt="Add an invoice export")
    project.hook("Stop", last_assistant_message="Paging is next.")
    rules, last = agent.call("mem_context", limit=1).split("## Rules\n")[1].split("## Where")
    assert "Never run migrations" in rules and "Closing words: Paging is next." in last
    assert "## Rules" not in agent.call("mem_context", session_id="s1")
