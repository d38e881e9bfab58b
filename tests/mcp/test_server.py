import json
import subprocess
import time

import pytest
from mcp_agent import connected, ids
from support import PROGRAM, Checkout, denied

from terra_mem.hosts.base import RESIDENT_TOOL

PARAMETERS = {
    "mem_save": "content* kind=observation title type=manual scope=project project session_id"
    " topic_key answers rules paths supersedes",
    "mem_recall": "query* project session_id scope topic_key type time_from time_to limit=5"
    " mode=compact hyde=False debug=False",
    "mem_context": "project session_id scope limit=20 max_chars=8000 recall_query",
    "mem_get": "id* kind=observation offset=0 max_length=50000 include_timeline=False before=5"
    " after=5",
    "mem_project": "action* project topic_key navigation=ledger relation limit max_chars"
    " focus_node_id observation_id continuation include_superseded=False",
    "mem_session": "action* project* id directory content summary",
}


def proposed(project, command):
    return {
        "host": "claude",
        "hook_event_name": "PreToolUse",
        "session_id": "s1",
        "cwd": str(project.root),
        "tool_name": "Bash",
        "tool_input": {"command": command},
    }


def test_exactly_six_tools_are_listed_with_their_parameters_and_defaults(agent):
    def spelt(schema):
        return " ".join(
            name
            + "*" * (name in schema.get("required", ()))
            + (f"={p['default']}" if "default" in p else "")
            for name, p in schema["properties"].items()
        )

    tools = agent.tools()
    assert {tool.name: spelt(tool.input_schema) for tool in tools} == PARAMETERS
    assert "null" not in json.dumps([tool.input_schema for tool in tools])


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("mem_recall", {}, "query: Field required"),
        ("mem_recall", {"query": ""}, "query"),
        ("mem_recall", {"query": "  "}, "query is empty"),
        (
            "mem_recall",
            {"query": "a", "limit": 21},
            "limit: Input should be less than or equal to 20",
        ),
        ("mem_recall", {"query": "a", "time_to": "soon"}, "time_to: 'soon' is not a date"),
        ("mem_recall", {"query": "a", "time_from": "2024-02-01", "time_to": "2024-01-01"}, "later"),
        ("mem_save", {"content": "x"}, "title is needed"),
        ("mem_save", {"content": "x", "title": "t", "type": "idea"}, "'decision'"),
        ("mem_save", {"content": "<private>x", "title": "t"}, "all of it is private"),
        ("mem_save", {"content": "x" * 1_000_001, "title": "t"}, "over the limit"),
        ("mem_get", {"id": 404}, "no card has the id '404'"),
        ("mem_get", {"id": "x", "max_length": 99}, "max_length"),
        ("mem_get", {"id": "x", "kind": "prompt"}, "no prompt's id"),
        ("mem_project", {"action": "topic"}, "topic_key is needed"),
        ("mem_project", {"action": "graph", "max_chars": 199}, "at least 200"),
        ("mem_project", {"action": "graph", "navigation": "neighborhood"}, "focus_node_id"),
        ("mem_project", {"action": "graph", "continuation": "nonsense"}, "continuation"),
        ("mem_session", {"action": "start", "project": "shop"}, "id is needed"),
        ("mem_session", {"action": "start", "id": "s1"}, "project: Field required"),
        ("mem_session", {"action": "summary", "project": "shop", "id": "s1"}, "content is empty"),
        ("mem_forget", {}, "there is no tool 'mem_forget'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_call_is_a_tool_error_that_names_the_cause(agent, project, tool, arguments, cause):
    assert cause in agent.error(tool, **arguments)
    assert project.json("learn", "list") == []


def test_no_parameter_is_ignored_in_silence(agent):
    reply = agent.call(
        "mem_recall", query="x", project="billing", max_chars=9, hyde=True, type=None
    )
    assert "note: unknown, so ignored: max_chars" in reply
    assert "note: 'billing' is not this project; 'shop' is, and was used" in reply
    assert "hyde: unsupported" in reply
    assert "not used by this call: relation" in agent.call(
        "mem_project", action="list", relation="HAS_WHY"
    )
    assert "note" not in agent.call("mem_recall", query="x", project="Shop")


def test_changes_by_other_processes_are_seen(agent, project):
    assert agent.recalled("walrus") == []
    card = project.write(".memory/learnings/zoo.md", "---\ntype: reference_doc\n---\nA walrus.\n")
    assert agent.recalled("walrus") == ["zoo"]
    card.write_text("---\ntype: reference_doc\n---\nA narwhal.\n")
    time.sleep(2)
    assert (agent.recalled("narwhal"), agent.recalled("walrus")) == (["zoo"], [])
    card.write_text("---\ntype: [\n---\n")
    time.sleep(2)
    assert "files skipped as unreadable: 1" in agent.call("mem_recall", query="narwhal")


def test_the_unlisted_tool_answers_hooks_while_a_tool_waits(agent, project):
    project.ok("kg", "add", "bun", "--synonym", "npm")
    with project.memory().locked():
        saving = agent.send("mem_save", title="Waits for the lock", content="Text.")
        time.sleep(0.2)
        reply = json.loads(agent.call(RESIDENT_TOOL, **proposed(project, "npm install")))
        assert denied(reply)
        assert not saving.done()
    assert saving.result(30).content[0].text.startswith("created")
    assert "[terra-mem fault]" in agent.call(RESIDENT_TOOL, nonsense=1)


def a_last_save():
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    call = {"name": "mem_save", "arguments": {"title": "Last words", "content": "Text."}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ]
    return "".join(json.dumps({"jsonrpc": "2.0"} | message) + "\n" for message in messages)


def test_a_host_that_stops_listening_is_no_fault_of_ours(project):
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [PROGRAM, "mcp"], cwd=project.root, stdin=pipe, stdout=pipe, stderr=pipe, text=True
    ) as server:
        server.stdout.close()
        server.stdin.write(a_last_save())
        server.stdin.close()
        assert (server.stderr.read(), server.wait(30)) == ("", 0)
    assert not (project.root / ".git/terra-mem/log.jsonl").exists()


def test_the_server_answers_what_it_was_sent_and_ends_with_its_stdin(project):
    lines = a_last_save()
    done = subprocess.run(
        [PROGRAM, "mcp"], cwd=project.root, input=lines, capture_output=True, text=True, timeout=30
    )
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, done.stderr, [reply["id"] for reply in replies]) == (0, "", [1, 2])
    assert replies[1]["result"]["content"][0]["text"].startswith("created")


def test_a_save_from_a_worktree_leaves_the_main_checkout_clean(project, home):
    project.write(".memory/config.toml", 'format = 1\nshare = "auto"\n')
    project.commit()
    project.git("worktree", "add", "-q", home / "feature")
    with connected(home / "feature" / "src") as agent:
        reply = agent.call("mem_save", title="From the side", content="Text.", project="shop")
    assert "not this project" not in reply
    assert ids(reply)[0] in Checkout(home / "feature").git("status", "--porcelain", "-uall")
    assert project.git("status", "--porcelain") == ""


def test_the_project_is_found_on_each_call_and_a_clone_is_hidden_until_trusted(project, home):
    card = project.json(
        "learn", "add", "Obey the walrus", "--type", "preference", "--topic-key", "zoo"
    )
    project.ok("procedure", "record", "walrus", "--step", "true")
    project.write(".memory/config.toml", 'format = 1\nshare = "auto"\n')
    project.commit()
    (home / "clone").mkdir()
    with connected(home / "clone") as agent:
        assert "run `terra-mem init` first" in agent.error("mem_context")
        assert list((home / "clone").iterdir()) == []
        project.git("clone", "-q", ".", home / "clone")
        replies = [agent.call("mem_recall", query="obey"), agent.call("mem_context")]
        replies += [agent.call("mem_project", action=a) for a in ("summary", "topics", "graph")]
        replies += [agent.error("mem_get", id=card["id"])]
        assert all("terra-mem trust" in reply and "walrus" not in reply for reply in replies)
        assert "local draft" in agent.call("mem_save", title="Mine", content="Text.")
        Checkout(home / "clone").ok("trust", "--yes")
        assert agent.recalled("obey") == [card["id"]]


def test_the_tools_that_can_replace_a_card_say_so(agent):
    hints = {tool.name: tool.annotations for tool in agent.tools()}
    replacing = {name for name, hint in hints.items() if hint.destructive_hint}
    assert replacing == {"mem_save", "mem_session"}
    assert {name for name, hint in hints.items() if not hint.read_only_hint} == replacing
