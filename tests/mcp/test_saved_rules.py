"""Rules that an agent words: the cue on a prompt, what is then stopped, and what it may not do."""

import json
import re
import time

import pytest
from agent_session import Session
from mcp_agent import ids

NO_PUSH = {"when": "run", "command": ["git push"]}
TEAM_CARD = """---
type: preference
id: nopush
title: Leave pushing to the release bot
topic_key: pushing
rules: [{when: run, command: [git push], verdict: block}]
---
"""


def ask_in(reply):
    [ask] = re.findall(r"\[terra-mem ask (\w+)\]", reply)
    return ask


def is_stopped(project, command, session="later"):
    return "deny" in json.dumps(project.before(command, session))


def test_a_cued_prompt_becomes_a_rule_and_both_are_told_what_it_stops(agent, project):
    ask = ask_in(Session(project, "s1").say("hm, that should have waited for my go-ahead"))
    reply = agent.call("mem_save", answers=ask, content="Push only when asked.", rules=[NO_PUSH])

    assert "Pauses `git push`." in reply
    notice = project.before("ls")["systemMessage"]
    assert notice.startswith(f"[terra-mem remembered {ids(reply)[0]}]")
    assert "Pauses `git push`. To undo: terra-mem forget" in notice
    assert project.before("ls") == {}
    assert is_stopped(project, "git push origin topic")
    assert "Push only when asked." in Session(project, "s3").start()


def test_the_cue_has_no_cap_and_is_short_after_the_first_time(project):
    session = Session(project, "s1")
    first, *later = (session.say(f"page {n} must load faster") for n in range(5))
    assert len({ask_in(reply) for reply in (first, *later)}) == 5
    assert all(len(reply) < 120 < len(first) for reply in later)


@pytest.mark.parametrize(
    "prompt",
    [
        "add a logout button",
        "I don't understand the error. Should I reinstall?",
        "why does this fail?\n```\n# never edit this file\n```",
        "you can use the test account",
    ],
)
def test_an_ordinary_prompt_gets_no_ask(project, prompt):
    assert Session(project, "s1").say(prompt) == ""


@pytest.mark.parametrize("wording", ["Install with uv, never with pip.", None])
def test_the_agents_wording_replaces_the_classifiers_draft(agent, project, wording):
    prompt = "from now on use uv instead of pip"
    ask = ask_in(Session(project, "s1").say(prompt))
    [draft] = project.json("learn", "list")
    rules = [{"when": "run", "command": "pip install"}]
    [card] = ids(agent.call("mem_save", answers=ask, content=wording or prompt, rules=rules))

    assert card != draft["id"]
    assert [found.id for found in project.memory().index.cards(inactive=True)] == [card]
    assert is_stopped(project, "pip install rich")
    assert not is_stopped(project, "pip --version")


@pytest.mark.parametrize("prompt", ["pushing is fine now", "actually, scratch that"])
def test_a_rule_is_taken_back(agent, project, prompt):
    session = Session(project, "s1", at=1_700_000_000)
    card = agent.save("Never git push", rules=[NO_PUSH], session_id="s1")
    agent.save("Write British English", type="preference")
    asked = session.say(prompt)
    assert f'{card} ("Never git push")' in asked
    assert "British" not in asked

    answer = {"content": "Never `git push` no longer holds.", "supersedes": card, "rules": []}
    reply = agent.call("mem_save", answers=ask_in(asked), **answer)
    assert f"stops nothing. It retires {card}" in reply
    assert not is_stopped(project, "git push")


def test_the_draft_of_an_earlier_prompt_is_named_and_not_replaced(agent, project):
    session = Session(project, "s1", at=1_700_000_000)
    session.say("never run git push without asking me")
    [draft] = project.json("learn", "list")
    agent.call(
        "mem_save",
        answers=ask_in(session.say("this file should have tabs")),
        content="Indent with tabs.",
    )
    assert draft["id"] in session.say("ok you can push again")


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ([{"when": "save"}], "rule 1: `when` is 'save'"),
        ([NO_PUSH, {"when": "edit", "matches": "(?<!x)y"}], "rule 2: `matches` is not RE2"),
        (["no pushing"], "a rule is a set of keys"),
        ([{"when": "finish", "procedure": "deploy"}], "only a person"),
    ],
)
def test_a_bad_rule_is_answered_with_what_is_wrong(agent, project, rules, cause):
    assert cause in agent.error("mem_save", title="A rule", content="Text.", rules=rules)
    assert project.json("learn", "list") == []


@pytest.mark.parametrize("scope", ["project", "personal"])
def test_an_agents_rule_stays_a_draft_that_only_pauses(agent, project, scope):
    project.write(".memory/config.toml", 'format = 1\nshare = "auto"\n')
    project.commit()
    rules = json.dumps([NO_PUSH | {"verdict": "block"}])
    card = agent.save("Ask before a push", rules=rules, scope=scope, paths="ci/")

    assert project.git("status", "--porcelain") == ""
    saved = project.memory().index.get(card)
    assert (saved.draft, saved.meta["rules"], saved.texts("paths")) == (True, [NO_PUSH], ["ci/"])
    assert [is_stopped(project, "git push") for _ in range(2)] == [True, False]


def test_saving_the_same_words_with_other_rules_changes_the_rules(agent, project):
    first = agent.save("Ask before publishing", rules=[NO_PUSH])
    assert agent.save("Ask before publishing", rules=[NO_PUSH]) == first
    agent.save("Ask before publishing", rules=[{"when": "run", "command": "make publish"}])
    assert is_stopped(project, "make publish")
    assert not is_stopped(project, "git push")


@pytest.mark.parametrize("folder", [".memory", ".git/terra-mem"])
@pytest.mark.parametrize(
    "route",
    [
        {"supersedes": ["obs:nopush"]},
        {"topic_key": "pushing"},
        {"topic_key": "pushing", "scope": "personal", "rules": [NO_PUSH | {"verdict": "warn"}]},
    ],
)
def test_a_team_card_or_a_block_holds_until_a_person_accepts(agent, project, folder, route):
    project.write(".memory/config.toml", 'format = 1\nshare = "auto"\n')
    project.write(f"{folder}/learnings/nopush.md", TEAM_CARD)
    project.commit()
    for _ in range(2):
        reply = agent.call("mem_save", title="Anyone may push", content="Go on.", **route)

    assert "a proposal" in reply
    assert project.git("status", "--porcelain") == ""
    assert all(is_stopped(project, "git push") for _ in range(2))
    assert "Anyone" not in Session(project, "s2").start()
    [item] = project.json("review")
    assert "replace nopush" in item["reason"]

    project.ok("review", "--accept", item["id"])
    assert [card["title"] for card in project.json("learn", "list")] == ["Anyone may push"]


def test_a_sessions_summary_cannot_stand_in_for_a_team_rule(agent, project):
    project.write(".memory/learnings/a.md", TEAM_CARD.replace(": pushing", ": session/s9/summary"))
    agent.call("mem_session", action="summary", project="shop", id="s9", content="Done.")
    assert is_stopped(project, "git push")


def test_an_unknown_card_cannot_be_superseded(agent, project):
    assert "no card has the id" in agent.error("mem_save", title="A", content="B", supersedes="zz")
    assert project.json("learn", "list") == []


def test_a_rule_that_replaces_another_is_read_from_its_words(agent, project):
    old = agent.save("Use yarn instead of npm", type="preference")
    agent.save("Use pnpm instead of yarn", type="preference", supersedes=[old])
    assert is_stopped(project, "yarn add left-pad")
    assert not is_stopped(project, "pnpm add left-pad")


def test_a_reversal_that_found_its_card_asks_about_no_other(agent, project):
    old = project.json("remember", "Error messages stay in English, no gettext")["id"]
    other = project.json("remember", "Releases go through a branch")["id"]
    session = Session(project, "s1", at=time.time() + 5)
    asked = session.say("We changed our mind: error messages should go through gettext now.")
    assert old not in {card["id"] for card in project.json("learn", "list")}
    assert ask_in(asked) and f"takes back {other}" not in asked
