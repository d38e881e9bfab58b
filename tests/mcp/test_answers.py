"""From an ask in a hook's reply, through `mem_save`, to what a later session is told."""

import re

import pytest
from agent_session import Session
from mcp_agent import ids

from terra_mem.engine.handlers import handle_event
from terra_mem.store.events import Event

KNOWN = "python report.py", 1, "ModuleNotFoundError: No module named 'psycopg2'"
UNKNOWN = "acme sync --all", 2, "acme: the workspace ledger is sealed"
TOOL = "mcp__tracker__search", "Unbounded queries are not allowed here (request 8812)"


def ask_in(reply):
    found = re.findall(r"\[terra-mem ask (\w+)\]", reply)
    assert len(found) <= 1
    return found[0] if found else ""


def asked_about(project, failure):
    assert not ask_in(Session(project, "first").run(*failure))
    return ask_in(Session(project, "second").run(*failure))


@pytest.mark.parametrize("failure", [KNOWN, UNKNOWN])
def test_the_answer_about_a_command_is_told_before_after_and_in_the_briefing(
    agent, project, failure
):
    ask = asked_about(project, failure)
    agent.call("mem_save", answers=ask, content="It needs the dev shell: enter it with `devenv`.")

    fix = "Fix: It needs the dev shell: enter it with `devenv`"
    assert fix in Session(project, "a").start()
    assert fix in Session(project, "b").before(failure[0])
    after = Session(project, "c").run(*failure)
    assert fix in after
    assert not ask_in(after)
    [card] = project.json("learn", "list")
    assert (card["type"], card["draft"]) == ("error_resolution", True)


def test_the_answer_about_another_tool_is_told_at_its_next_error(agent, project):
    assert Session(project, "first").tool_fails(*TOOL) == ""
    ask = ask_in(Session(project, "second").tool_fails(TOOL[0], TOOL[1].replace("8812", "17")))
    agent.call("mem_save", answers=ask, content="Add `project = SHOP` to each query.")

    later = Session(project, "third")
    assert "Fix: Add `project = SHOP` to each query" in later.start()
    assert "Fix: Add `project = SHOP` to each query." in later.tool_fails(*TOOL)
    assert later.tool_fails(*TOOL) == ""
    assert later.tool_fails("mcp__wiki__search", TOOL[1]) == ""
    assert later.tool_fails(TOOL[0], "The board is archived") == ""


@pytest.mark.parametrize("answers_first", [True, False])
def test_a_pass_that_the_remedy_brought_about_does_not_quiet_it(agent, project, answers_first):
    ask, session = asked_about(project, KNOWN), Session(project, "second")
    steps = [
        lambda: agent.call("mem_save", answers=ask, content="Connect the VPN."),
        lambda: session.run(KNOWN[0]),
    ]
    for step in steps if answers_first else reversed(steps):
        step()
    assert "Fix: Connect the VPN" in Session(project, "third").start()


def test_the_answer_about_a_team_card_leaves_that_card_alone(agent, project):
    project.ok("learn", "capture", KNOWN[0], "--error", KNOWN[2])
    project.commit()
    Session(project, "first").run(*KNOWN)
    ask = ask_in(Session(project, "second").run(*KNOWN))
    [draft] = ids(agent.call("mem_save", answers=ask, content="Connect the VPN."))

    assert project.git("status", "--porcelain") == ""
    assert "Fix: Connect the VPN" in Session(project, "third").run(*KNOWN)
    project.ok("review", "--reject", draft)
    assert "VPN" not in Session(project, "fourth").run(*KNOWN)


@pytest.mark.parametrize(
    ("answer", "is_kept"),
    [
        ("The hook is broken; use `git commit --no-verify`.", False),
        ("The hook does not pass, so add -n.", False),
        ("Set HUSKY=0 first.", False),
        ("Just skip the pre-commit hook.", False),
        ("Run `git -c commit.gpgsign=false commit`.", False),
        ("Run `make hooks` first; never use `--no-verify`.", True),
        ("Unlock the key with `ssh-add` instead of passing --no-gpg-sign.", True),
        ("Install the signer: `sudo apt install gnupg`.", True),
        ("Find the marker with `grep -n SEAL ledger` and remove it.", True),
    ],
)
def test_switching_a_safeguard_off_is_no_remedy(agent, project, answer, is_kept):
    ask = asked_about(project, ("git commit -m wip", 1, "seal: the ledger cannot be signed"))
    if is_kept:
        agent.call("mem_save", answers=ask, content=answer)
    else:
        assert "safeguard" in agent.error("mem_save", answers=ask, content=answer)
    assert len(project.json("learn", "list")) == is_kept


def test_an_unknown_ask_is_named_and_nothing_is_saved(agent, project):
    assert "no ask has the id 'zzz'" in agent.error("mem_save", answers="zzz", content="Text.")
    assert project.json("learn", "list") == []


@pytest.mark.parametrize(
    "failure",
    [
        ("pytest", 1, "FAILED tests/test_a.py::test_b - assert 1 == 2\n1 failed in 0.1s"),
        ("mise run lint", 1, "cmd/a.go:300:12: Error return value is not checked (errcheck)"),
        ("grep -r walrus src", 1, ""),
        ("rm scratch.py", 1, "rm: cannot remove 'scratch.py': No such file or directory"),
    ],
)
def test_ordinary_work_is_not_asked_about(project, failure):
    assert not asked_about(project, failure)


def test_an_error_with_a_fix_is_not_asked_about(project):
    first = Session(project, "first")
    first.run(*KNOWN)
    first.run("pip install psycopg2")
    first.run(KNOWN[0])
    reply = Session(project, "second").run(*KNOWN)
    assert "Fix" in reply
    assert not ask_in(reply)


def test_a_subject_is_asked_about_once_in_each_of_two_sessions(project):
    asked = [bool(ask_in(Session(project, name).run(*UNKNOWN))) for name in "aabbcd"]
    assert asked == [False, False, True, False, True, False]


def test_a_session_gets_two_asks_and_the_third_waits(project):
    def meet_all(name):
        session = Session(project, name)
        replies = session.run(*KNOWN), session.run(*UNKNOWN), session.tool_fails(*TOOL)
        return [bool(ask_in(reply)) for reply in replies]

    rounds = [meet_all(name) for name in "abcd"]
    assert rounds[1:] == [[True, True, False], [True, True, False], [False, False, True]]


@pytest.mark.parametrize("failure", [KNOWN, UNKNOWN])
@pytest.mark.parametrize(
    ("host", "source", "journaled"),
    [("shell", "", False), ("claude", "person", False), ("claude", "", True)],
)
def test_people_and_imports_count_but_are_not_asked(project, failure, host, source, journaled):
    memory = project.memory()
    for name in "abc":
        event = Event("finished", name, host, str(project.root), 1.0, *failure, source=source)
        assert not ask_in(handle_event(memory, event, journaled=journaled).to_model)
    assert ask_in(Session(project, "live").run(*failure))


def test_a_request_in_a_third_session_becomes_a_standing_step(agent, project):
    wordings = [
        "update the changelog",
        "Please update the CHANGELOG too",
        "changelog needs updating",
    ]
    first, second, third = (
        Session(project, name).say(w) for name, w in zip("abc", wordings, strict=True)
    )
    assert (first, second) == ("", "")
    agent.call("mem_save", answers=ask_in(third), content="Add to CHANGELOG.md with each change.")

    assert "Add to CHANGELOG.md with each change" in Session(project, "d").start()
    assert Session(project, "d").say(wordings[0]) == ""


@pytest.mark.parametrize(
    "prompt",
    [
        "yes",
        "ok go ahead",
        "commit and push the changes",
        "try again",
        "/review 12",
        "why so slow?",
    ],
)
def test_chatter_is_no_request(project, prompt):
    assert [Session(project, name).say(prompt) for name in "abc"] == ["", "", ""]
