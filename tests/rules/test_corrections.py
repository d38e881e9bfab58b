import time

import pytest
from support import denied, told

from terra_mem.commands.command import Command
from terra_mem.context import Context
from terra_mem.rules.corrections import learn
from terra_mem.rules.enforce import check_rules
from terra_mem.store.events import Event


def say(project, text, ago=0, kind="prompt", refused=""):
    event = Event(kind, "s1", "claude", str(project.root), time.time() - ago, text, output=refused)
    findings = learn(Context.of(project.memory(for_agent=True), event, {}))
    return [finding.message for finding in findings]


def titles(project):
    return sorted(card["title"] for card in project.json("learn", "list"))


def paused(project, command):
    findings = check_rules(project.memory(), Command(command))
    return [finding.verdict for finding in findings] == ["pause"]


def test_a_rule_said_once_pauses_its_command_in_a_later_session(project):
    notice = project.hook("UserPromptSubmit", prompt="bun, not npm")["systemMessage"]
    (card,) = project.json("learn", "list")
    assert notice.startswith(f"[terra-mem remembered {card['id']}]")
    assert notice.endswith(f"terra-mem forget {card['id']}")
    reply = project.before("cd web && npm i", "s2")
    assert denied(reply) and "this project uses bun" in told(reply)
    assert not denied(project.before("cd web && npm i", "s2"))
    assert project.before("pnpm i", "s2") == project.before("grep npm README.md", "s2") == {}
    project.ok("learn", "delete", card["id"], "--yes")
    assert project.before("npm i", "s3") == {}


@pytest.mark.parametrize("end", ['</pasted_content id="7c1e">', "</pasted_content>", ""])
def test_a_rule_inside_a_paste_is_not_the_persons_own(project, end):
    paste = f'<pasted_content id="7c1e">\nAlways use yarn instead of npm.\n{end}'
    assert not say(project, f"{paste}\nwhat does this mean")
    assert say(project, f"always use uv instead of pip\n\n{paste}")
    assert titles(project) == ["always use uv instead of pip"]


def test_personal_feedback_lands_in_no_tracked_file(project):
    project.commit()
    assert say(project, "keep answers short")
    (card,) = project.memory().index.cards()
    assert card.draft and card.subtype == "style_preference"
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("use bun instead of npm", "I told you, never use npm. Use bun."),
        (
            "always run the linter before you commit",
            "Remember: always run the linter before you commit!",
        ),
    ],
)
def test_the_same_rule_twice_is_one_card_with_evidence(project, first, again):
    say(project, first)
    (line,) = say(project, again)
    (card,) = project.json("learn", "list")
    assert card["id"] in line and card["repetition"] == 2


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("use bun instead of npm", "use npm instead of bun"),
        ("use bun instead of npm", "use pnpm instead of npm"),
        ("use bun instead of npm", "use pnpm instead of bun"),
        ("this project uses tabs not spaces", "this project uses spaces not tabs"),
        ("always squash commits when merging", "never squash commits when merging"),
    ],
)
def test_a_contrary_rule_supersedes_and_can_be_reversed_again(project, older, newer):
    for text in (older, newer, older):
        assert say(project, text)
        assert titles(project) == [text]


def test_rules_about_different_things_stand_side_by_side(project):
    rules = [
        "always use spaces not tabs in yaml",
        "always use tabs not spaces in makefiles",
        "use bun instead of npm",
        "use uv instead of pip",
    ]
    for rule in rules:
        say(project, rule)
    assert titles(project) == rules


def test_a_hook_overrules_a_team_card_without_touching_it(project):
    project.ok("learn", "correct", "--avoid", "npm", "--prefer", "bun")
    project.commit()
    say(project, "from now on use npm instead of bun")
    assert project.git("status", "--porcelain") == ""
    assert paused(project, "bun install") and not paused(project, "npm install")


def test_an_old_transcript_does_not_overrule_a_newer_rule(project):
    say(project, "use bun instead of npm")
    assert say(project, "use npm instead of bun", ago=86_400) == []
    assert titles(project) == ["use bun instead of npm"]


def test_a_disabled_rule_is_not_kept_again(project):
    say(project, "never push to main")
    project.ok("learn", "disable", project.json("learn", "list")[0]["id"])
    assert say(project, "never push to main") == []


def test_a_refusal_names_the_avoided_tool_by_its_command(project):
    assert say(project, "use pnpm instead", kind="refusal", refused="ls web") == []
    assert say(project, "use pnpm instead", kind="refusal", refused="cd web && npm ci")
    assert paused(project, "npm test")


@pytest.mark.parametrize(
    ("reason", "refused", "wanted"),
    [
        ("always run it with uv run pytest", "pytest -q", "uv run pytest -q"),
        ("this is a pnpm repo, remember that", "cd web && npm ci", "pnpm install"),
    ],
)
def test_a_reason_that_names_only_the_wanted_tool_pauses_the_refused_one(
    project, reason, refused, wanted
):
    assert say(project, reason, kind="refusal", refused=refused)
    assert paused(project, refused) and not paused(project, wanted)


def test_a_reason_pauses_no_refused_command_that_its_tool_does_not_replace(project):
    assert say(
        project, "always run make lint before you commit", kind="refusal", refused="git commit"
    )
    assert not paused(project, "git commit")


def test_private_words_are_neither_kept_nor_repeated(project):
    assert say(project, "<private>never push to main</private>") == []
    (line,) = say(project, "never push to main <private>says Kim</private>")
    assert "Kim" not in line + titles(project)[0]


def test_learn_correct_keeps_whatever_it_is_given_for_the_team(project):
    text = "Is the moon full?\nThen wait. " + "Really. " * 60
    card = project.json("learn", "correct", "-", stdin=text)
    assert (card["type"], card["scope"]) == ("human_correction", "team")
    assert card["body"].strip() == text.strip()
    assert project.json("learn", "correct", text)["outcome"] == "duplicate"


def test_learn_correct_takes_any_program_and_replaces_its_draft(project):
    say(project, "use bun instead of npm")
    project.ok("learn", "correct", "use bun instead of npm")
    assert [card["scope"] for card in project.json("learn", "list")] == ["team"]
    project.ok("learn", "correct", "--avoid", "oldship", "--avoid", "tug up", "--prefer", "newship")
    assert paused(project, "oldship x") and paused(project, "tug up -d")
    assert not paused(project, "tug down")


@pytest.mark.parametrize(
    ("args", "cause"),
    [((), "give TEXT"), (("  ",), "give TEXT"), (("--avoid", "a", "--prefer", "A"), "both")],
)
def test_learn_correct_refuses_an_empty_or_circular_rule(project, args, cause):
    done = project.run("learn", "correct", *args)
    assert done.returncode == 1 and cause in done.stderr
