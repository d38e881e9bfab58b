import re

import pytest
from support import denied
from transcript_writers import START, Claude

NO_PUSH = "{when: run, command: [git push]}"
GUARD_RULE = '\n[[guard.rules]]\nid = "acme.ship"\nmatch = "acme ship"\nreason = "CI ships"\n'


def add(project, title, *rules):
    return project.json("rules", "add", title, *(x for r in rules for x in ("--rule", r)))["id"]


def write_card(project, name, header, scope=".memory"):
    return project.write(f"{scope}/learnings/{name}.md", f"---\ntype: preference\n{header}\n---\n")


def add_guard_rule(project):
    with (project.root / ".memory/config.toml").open("a") as file:
        file.write(GUARD_RULE)


@pytest.mark.parametrize(
    "text",
    [
        NO_PUSH,
        "when: run, command: git push",
        "when: run\ncommand:\n  - git push\n",
        '{"when": "run", "command": ["git push"]}',
        f"- {NO_PUSH}",
        f"\ufeffrules:\r\n  - {NO_PUSH}\r\n",
    ],
)
def test_a_rule_may_be_written_in_any_form_of_yaml(project, text):
    done = project.run("rules", "add", "Ask first", "--rule", "-", stdin=text)
    assert "Pauses `git push`." in done.stderr
    [item] = project.json("rules", "list")
    assert item["rules"] == [{"when": "run", "command": ["git push"]}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{when: edit, paths: [*.py]}", "single quotes"),
        ("{when: save}", "use one of"),
        ("{when: edit, matches: '(?<!a)b'}", "look-around"),
        ("never push", "a set of keys"),
        ("", "empty"),
        ("[" * 5000, "nest"),
    ],
)
def test_an_invalid_rule_is_refused_and_nothing_is_saved(project, text, cause):
    done = project.run("rules", "add", "Title", "--rule", NO_PUSH, "--rule", text)
    assert (done.returncode, cause in done.stderr) == (1, True), done.stderr
    assert project.json("learn", "list") == []


def test_the_title_adds_nothing_to_the_rule(project):
    add(project, "Use uv, not pip", "{when: run, command: [pip install]}")
    assert project.json("guard", "pip list")["verdict"] == "allow"
    assert project.json("check") == []


def test_the_list_has_every_kind_of_rule_and_when_it_last_fired(project):
    written = add(project, "Ask first", NO_PUSH)
    avoiding = project.json("learn", "correct", "--avoid", "pip", "--prefer", "uv")["id"]
    project.ok("kg", "add", "bun", "--synonym", "npm", "--synonym", "yarn")
    project.ok("learn", "add", "Keep functions small", "--type", "preference")
    add_guard_rule(project)
    listed = {item["id"]: item for item in project.json("rules", "list")}
    assert {name: item["last_fired"] for name, item in listed.items()} == dict.fromkeys(
        (written, avoiding, "bun", "acme.ship")
    )
    assert listed["bun"]["effects"] == ["Pauses `npm` or `yarn`."]
    assert listed["acme.ship"]["source"] == ".memory/config.toml"
    for command in ("git push", "pip install x", "npm ci", "acme ship"):
        assert denied(project.before(command))
    assert [item["fired"] for item in project.json("rules", "list")] == [1] * 4
    assert project.ok("rules", "list").count("fired 1 time, last on 20") == 4


def test_an_untrusted_clone_is_told_that_the_rules_do_not_hold(project):
    add(project, "Ask first", NO_PUSH)
    project.commit()
    assert "terra-mem trust" in project.clone("other").run("rules", "list").stderr


@pytest.fixture
def past(project, home):
    log = Claude("one", cwd=project.root).says("Change it").runs("echo 'x = 1' >> src/app.py")
    log.runs("git commit -am wip").runs("echo git push").runs("ssh ci acme ship")
    log.save(home / "in/1")
    log = Claude("two", cwd=project.root, start=START + 100).runs("touch src/b.py")
    log.runs("make lint").runs("git commit -m 'Add b' && git push").save(home / "in/2")
    project.ok("session", "import", home / "in")
    project.write("src/app.py", "print('shop')\nx = 1\n")
    project.commit("wip")
    return project


@pytest.mark.parametrize(
    ("rule", "sessions", "commits"),
    [
        (NO_PUSH, ["two"], 0),
        ("{when: commit, matches: '^wip'}", ["one"], 1),
        ("{when: commit, unless_ran: [make lint]}", ["one"], 0),
        ("{when: finish, paths: [src/], unless_ran: [make lint]}", ["one"], 0),
        ("{when: edit, matches: 'x = '}", ["one"], 1),
        ("{when: edit, paths: [docs/]}", [], 0),
    ],
)
def test_an_unsaved_rule_is_tried_on_sessions_and_commits(past, rule, sessions, commits):
    [result] = past.json("rules", "test", "--rule", rule)
    assert [hit["session"] for hit in result["hits"] if hit["session"]] == sessions
    assert len([hit for hit in result["hits"] if hit["commit"]]) == commits
    assert past.json("rules", "list") == []


def test_saved_rules_are_tried_by_id_or_all_together_and_do_not_fire(past):
    rule = add(past, "Ask first", NO_PUSH)
    add_guard_rule(past)
    assert [len(result["hits"]) for result in past.json("rules", "test")] == [1, 1]
    said = past.ok("rules", "test", rule[:4])
    assert "1 of 2 sessions" in said and "&& git push" in said
    assert "ssh ci acme ship" in past.ok("rules", "test", "acme")
    assert not any(item["last_fired"] for item in past.json("rules", "list"))
    assert past.run("rules", "test", "zzzz").returncode == 1


def test_review_shows_what_accepting_a_rule_would_stop(project):
    header = "title: Not there\nstatus: draft\nrules: {when: edit, paths: [db/], verdict: block}"
    write_card(project, "draft", header, scope=".git/terra-mem")
    effect = "Blocks an edit in `db/`. Until it is reviewed, it only pauses."
    [item] = project.json("review")
    assert item["effects"] == [effect]
    assert effect in project.ok("review")
    assert effect in project.ok("learn", "show", item["id"])


@pytest.mark.parametrize(("start", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
def test_check_names_the_line_of_an_invalid_rule_and_the_others_hold(project, start, ending):
    rules = f"  - {NO_PUSH}\n  - when: edit\n    matches: '('\n  # note\n  - {{when: save}}"
    path = write_card(project, "mixed", f"title: Mixed\nrules:\n{rules}")
    project.write(path, start + path.read_text().replace("\n", ending))
    found = project.json("check")
    assert [(item["level"], item["line"]) for item in found] == [("error", 6), ("error", 9)]
    assert project.run("check").returncode == 1
    assert project.json("guard", "git push")["verdict"] == "pause"
    assert "mixed.md:9: rule 3" in project.run("rules", "list").stderr


@pytest.mark.parametrize(
    ("first", "second", "contradict"),
    [
        ("{when: commit, unless_ran: [npm test]}", "{when: run, command: [npm]}", True),
        ("{when: commit, unless_ran: [[npm test, bun test]]}", "{when: run, command: npm}", False),
        ("{when: commit, unless_ran: [npm test]}", "{when: run, command: [npm ci]}", False),
        ("{when: finish, unless_changed: [NEWS]}", "{when: edit, paths: [NEWS]}", True),
        ("{when: finish, unless_changed: [NEWS]}", "{when: edit, matches: TODO}", False),
        (
            "{when: commit, unless_matches: 'Signed-off'}",
            "{when: commit, matches: (?i)signed}",
            True,
        ),
        ("{when: commit, unless_matches: '^fix'}", "{when: commit, matches: wip}", False),
    ],
)
def test_check_names_both_of_two_rules_that_contradict(project, first, second, contradict):
    one = add(project, "One", first)
    done = project.run("rules", "add", "Two", "--rule", second)
    assert ("contradict" in done.stderr) == contradict
    causes = [item["cause"] for item in project.json("check")]
    assert len(causes) == contradict
    assert all(one in cause and done.stdout.split()[1].rstrip(":") in cause for cause in causes)


def test_opposite_choices_of_a_tool_are_named_once(project):
    write_card(project, "a", "title: Use pnpm, not npm\navoid: npm\nprefer: pnpm")
    write_card(project, "b", "title: Use npm, not pnpm\nrules: {when: run, command: pnpm}")
    [found] = project.json("check")
    assert "a.md" in str(found) and "b.md" in str(found)


def test_a_title_in_a_plain_form_needs_no_rule(project):
    assert (
        "Pauses a push to branch `main`."
        in project.run("rules", "add", "Never push to main").stderr
    )
    add(project, "Use pnpm instead of npm")
    assert project.json("guard", "npm install")["verdict"] == "pause"
    done = project.run("rules", "add", "Keep functions small")
    assert (done.returncode, "--rule" in done.stderr) == (1, True)


def test_a_path_from_the_root_of_the_disk_is_refused_with_what_to_write(project):
    rule = f"{{when: edit, paths: ['{project.root}/web/']}}"
    done = project.run("rules", "add", "Leave web alone", "--rule", rule)
    assert (done.returncode, "write `/web/`" in done.stderr) == (1, True)


@pytest.mark.parametrize("command", ["list", "test"])
def test_a_bad_pattern_is_named_and_the_other_rules_are_shown(project, command):
    write_card(project, "two", f"title: Two\nrules: [{{when: edit, matches: '(?!a)'}}, {NO_PUSH}]")
    project.commit()
    done = project.run("rules", command)
    assert (done.returncode, "look-around" in done.stderr) == (0, True)
    assert "Pauses `git push`." in done.stdout
    assert "(?!a)" not in done.stdout


def test_a_rule_that_the_installed_hooks_cannot_keep_says_so(project):
    project.ok("install", "claude")
    adding = ("rules", "add", "Leave web alone", "--rule", "{when: edit, paths: [web/]}")
    assert "warning" not in project.run(*adding).stderr
    settings = project.root / ".claude/settings.local.json"
    settings.write_text(
        re.sub(r'"matcher": "[^"]*Write[^"]*"', '"matcher": "Bash"', settings.read_text())
    )
    for args in (adding, ("rules", "list")):
        assert "run `terra-mem install claude`" in project.run(*args).stderr
