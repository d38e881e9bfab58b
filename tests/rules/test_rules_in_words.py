import pytest
from support import denied


def edit(project, path, session="later"):
    fields = {"file_path": str(project.root / path), "content": "new\n"}
    return project.hook("PreToolUse", session, tool_name="Write", tool_input=fields)


def say(project, prompt):
    return project.hook("UserPromptSubmit", prompt=prompt).get("systemMessage", "")


@pytest.mark.parametrize(
    ("prompt", "stopped", "allowed"),
    [
        ("Never run `git push` without asking me first", "git push", "git fetch"),
        ("No, don't pip install into the system python, we use uv", "pip install a", "python a.py"),
        ("Never push directly to main. Always open a PR.", "git push origin main", "git push o a"),
        ("NEVER execute Git commands.", "git log", "ls"),
    ],
)
def test_a_typed_ban_holds_in_a_later_session(project, prompt, stopped, allowed):
    assert "pause" in say(project, prompt).lower()
    assert denied(project.before(stopped, "later"))
    assert not denied(project.before(allowed, "later"))


def test_a_typed_rule_protects_a_file(project):
    assert "Pauses an edit or a deletion" in say(project, "don't touch docs/changelog.rst")
    assert denied(edit(project, "docs/changelog.rst"))
    assert not denied(edit(project, "docs/index.rst"))


def test_a_typed_step_is_due_at_a_commit(project):
    assert "unless `black` has passed" in say(project, "Run black before you commit")
    project.hook("SessionStart", "later", source="startup")
    fields = {"file_path": str(project.write("src/app.py", "new\n")), "content": "new\n"}
    project.hook("PostToolUse", "later", tool_name="Write", tool_input=fields, tool_response={})
    assert denied(project.before("git commit -am 'Add a cart'", "later"))
    assert not denied(project.before("black . && git commit -am 'Add it'", "later"))


def test_a_rule_with_a_condition_is_only_advice(project):
    assert "advice" in say(project, "Use uv instead of pip for big installs")
    project.ok("learn", "correct", "Use uv instead of pip for big installs")
    project.ok("learn", "add", "Use uv instead of pip for big installs", "--type", "preference")
    assert not denied(project.before("pip install a", "later"))


@pytest.mark.parametrize(
    "prompt", ["never do that again", "always do it this way from now on", "never touch that file"]
)
def test_words_that_mean_nothing_alone_are_not_kept(project, prompt):
    say(project, prompt)
    assert project.json("learn", "list") == []


def test_a_card_stops_what_its_title_now_says(project):
    card = ".memory/learnings/generated.md"
    project.write(card, "---\ntype: preference\n---\n# Never edit `gen/`\n")
    project.ok("check")
    assert denied(edit(project, "gen/a.py"))
    project.write(card, "---\ntype: preference\navoid: []\n---\n# Never edit `gen/`\n")
    project.ok("check")
    assert not denied(edit(project, "gen/b.py"))
