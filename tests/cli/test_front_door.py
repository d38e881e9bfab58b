"""`remember`, `forget`, the undo that each way in prints, and `--help`."""

import json
import re
import subprocess

import pytest
from mcp_agent import connected
from support import PROGRAM, denied, told
from terminal import Terminal

TITLES = [
    "use uv, not pip",
    "Never run migrations against production",
    "Staging is reset every night",
    "Deploy to staging with make ship",
    "Run all tests before a release",
    "never use git push --force",
    "Always pass --dry-run when trying the new importer",
]


@pytest.fixture
def cards(project):
    return {title: project.json("remember", title)["id"] for title in TITLES}


def active(project):
    return {card["title"] for card in project.json("learn", "list")}


def undo(project, said):
    """Run what was printed, as it stands, in a shell with no terminal."""
    [command] = re.findall(r"To undo: (.*)", said)
    done = subprocess.run(
        command, shell=True, cwd=project.root, input="", capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_six_commands_lead_the_help_and_those_for_hosts_are_hidden(project):
    listed = re.findall(r"(?m)^  ([a-z][a-z-]+)  ", project.ok("--help"))
    assert listed[:6] == ["remember", "forget", "recall", "status", "review", "init"]
    assert not {"hook", "mcp"} & set(listed)
    assert "Usage: terra-mem mcp" in project.ok("mcp", "--help")


@pytest.mark.parametrize(
    ("typed", "title", "scope"),
    [
        ("use uv, not pip", "use uv, not pip", "team"),
        ("never use git push --force", "never use git push --force", "team"),
        ("check space with df -h", "check space with df -h", "team"),
        ("pass --json to gh --scope local", "pass --json to gh", "local"),
        ("--scope=local run git log -- docs", "run git log -- docs", "local"),
    ],
)
def test_remember_takes_unquoted_words(project, typed, title, scope):
    card = project.json("remember", *typed.split())
    assert (card["title"], card["scope"], card["type"]) == (title, scope, "human_correction")


def test_a_mistyped_option_beside_a_quoted_sentence_saves_nothing(project):
    assert project.run("remember", "my own note", "--scpoe", "local").returncode == 2
    assert active(project) == set()


@pytest.mark.parametrize(
    ("said", "command", "is_paused"),
    [
        ("The project uses uv instead of pip", "pip install x", True),
        ("Production runs podman instead of docker", "docker ps", False),
        ("Our customers don't use docker", "docker ps", False),
        ("We chose Postgres over MongoDB for its transactions", "psql", False),
        ("We chose Postgres over Mongo", "Mongo", False),
        ("We chose Podman over Docker", "docker ps", True),
    ],
)
def test_a_fact_pauses_nothing(project, said, command, is_paused):
    assert ("is now paused" in project.run("remember", said).stderr) == is_paused
    assert denied(project.before(command)) == is_paused
    assert said in told(project.hook("SessionStart", source="startup"))


def test_giving_up_a_tool_does_not_overrule_its_ban(project):
    project.ok("remember", "never use yarn")
    project.ok("remember", "we no longer use yarn")
    assert denied(project.before("yarn add x"))


@pytest.mark.parametrize(
    ("said", "older"),
    [("Staging is reset every week", TITLES[2]), ("pip is fine now", TITLES[0])],
)
def test_remember_names_the_card_that_it_may_outdate(project, cards, said, older):
    assert f"should not: terra-mem forget {cards[older]}" in project.run("remember", said).stderr


def test_a_rule_about_code_is_not_listed_as_a_pause(project):
    project.ok("remember", "don't use console.log, use the logger")
    project.ok("remember", "Prefer fetch over axios")
    earlier = "---\ntype: human_correction\nsubtype: tool_preference\navoid: window.alert\n---\n"
    assert "warning" not in project.ok("check")
    project.write(".memory/learnings/old.md", earlier + "# No alerts")
    assert [item["effects"] for item in project.json("rules", "list")] == [
        ["Pauses `axios` only when run as a command, not in code."]
    ]


@pytest.mark.parametrize(
    ("typed", "title"),
    [
        ("Use uv, not pip.", TITLES[0]),
        ("pip", TITLES[0]),
        ("the rule about migration", TITLES[1]),
        ("staging reset", TITLES[2]),
        ("git push --force", TITLES[5]),
    ],
)
def test_forget_takes_words_that_only_one_card_has(project, cards, typed, title):
    done = project.run("forget", *typed.split())
    assert active(project) == set(TITLES) - {title}
    undo(project, done.stderr)
    assert active(project) == set(TITLES)


@pytest.mark.parametrize(
    ("typed", "listed"),
    [
        ("staging", TITLES[2:4]),
        ("use pip", TITLES[:1]),
        ("use pip, not uv", TITLES[:1]),
        ("always run migrations against production", TITLES[1:2]),
        ("production backups", TITLES[1:2]),
        ("migratons", TITLES[1:2]),
        ("importer", TITLES[6:]),
        ("all", []),
        ("that", []),
        ("zebra", []),
    ],
)
def test_forget_changes_nothing_when_in_doubt(project, cards, typed, listed):
    done = project.run("forget", typed)
    assert (done.returncode, active(project)) == (1, set(TITLES))
    assert [title for title in listed if f"{cards[title]}  {title}" not in done.stderr] == []


def test_a_word_is_not_taken_for_the_start_of_an_id(project):
    project.write(".memory/learnings/a.md", "---\ntype: preference\nid: uvk3x9aa\n---\n# Be brief")
    assert project.run("forget", "uv").returncode == 1
    assert project.json("forget", "uvk3")["state"] == "disabled"


def test_forgetting_twice_does_not_take_the_next_best_card(project):
    project.ok("remember", "Staging is reset")
    project.ok("remember", "Staging is reset by a job that Ops owns")
    project.ok("forget", "Staging is reset")
    assert "forgotten already" in project.run("forget", "Staging is reset").stderr
    assert active(project) == {"Staging is reset by a job that Ops owns"}


def test_a_word_in_the_body_of_another_card_is_doubt(project, cards):
    project.ok(
        "learn", "add", "Mirror", "--type", "reference_doc", "--body", "pip needs the office proxy."
    )
    assert project.run("forget", "pip").returncode == 1
    assert project.json("forget", "pip needs the office proxy")["title"] == "Mirror"


@pytest.mark.parametrize(
    "command",
    [
        "terra-mem forget pip",
        "terra-mem forget use uv, not pip",
        "terra-mem forget 'use uv,' --json not pip",
        "sh -c 'uvx terra-mem forget \"the rule about uv\"'",
        "terra-mem run -- terra-mem forget git push --force",
        "terra-mem remember use pip, not uv",
        "terra-mem remember --avoid uv --prefer pip",
        "terra-mem learn correct 'Use pip instead of uv' --scope local",
        "echo 'use pip, not uv' | terra-mem remember -",
    ],
)
def test_an_agent_is_paused_before_it_ends_a_rule_by_words(project, cards, command):
    assert "self.lift-rule" in told(project.before(command))


def test_an_agent_may_forget_what_it_may_disable(project, cards):
    for words in ("forget staging reset", "forget --help", "remember Invoices are in cents"):
        assert not denied(project.before(f"terra-mem {words}")), words


def test_an_option_among_the_words_does_not_hide_them_from_the_guard(project):
    rule = "{when: run, command: [importer], verdict: block}"
    project.ok("rules", "add", "Pass --dry-run to it", "--rule", rule)
    assert "self.lift-block" in told(project.before("terra-mem forget pass --dry-run to it"))


def saved_by_hand(project, said):
    return project.run("remember", said).stderr


def saved_from_a_prompt(project, said):
    return project.hook("UserPromptSubmit", prompt=f"From now on {said}")["systemMessage"]


def saved_by_an_agent(project, said):
    older = [card["id"] for card in project.json("learn", "list")]
    rules = [{"when": "run", "command": said.split()[-1:]}]
    with connected(project.root) as agent:
        agent.save(said, said, type="preference", supersedes=older, rules=rules)
    return project.before("ls")["systemMessage"]


@pytest.mark.parametrize("save", [saved_by_hand, saved_from_a_prompt, saved_by_an_agent])
def test_a_printed_undo_puts_things_back(project, save):
    first = save(project, "use bun, not npm")
    second = save(project, "use npm, not bun")
    assert denied(project.before("bun i", "a")) and not denied(project.before("npm i", "a"))
    undone = undo(project, second)
    assert denied(project.before("npm i", "b")) and not denied(project.before("bun i", "b"))
    undo(project, first)
    assert active(project) == set()
    undo(project, undone)
    assert denied(project.before("bun i", "c")) and not denied(project.before("npm i", "c"))


def test_no_undo_of_a_local_card_changes_the_teams(project):
    old = project.json("remember", "Ports start at 3000")["id"]
    project.commit()
    replacing = ("--type", "preference", "--scope", "local", "--supersedes", old)
    new = project.json("learn", "add", "Ports start at 4000", *replacing)["id"]
    said = project.run("forget", new, "--restore").stderr
    undo(project, said)
    assert f"leaves {old} in force" in said
    assert project.git("status", "--porcelain") == ""


def test_the_undo_of_a_suggested_check_works(project):
    project.write("Makefile", "lint:\n\truff check .\n")
    with Terminal([PROGRAM, "rules", "suggest"], project.root) as terminal:
        terminal.until("Enter to go on")
        terminal.type("1")
        said = terminal.until(r"To undo: .*\n")
    undo(project, said)
    assert project.json("rules", "list") == []


def test_the_undo_of_a_global_card_works_outside_a_project(repo):
    said = repo.run("remember", "Be brief", "--scope", "global").stderr
    undo(repo, undo(repo, said))
    assert json.loads(repo.ok("learn", "list", "--scope", "global", "--json"))[0]["enabled"]


def test_a_first_pass_reads_as_new(project):
    project.ok("procedure", "record", "smoke", "--step", "true")
    for words in ("replay smoke", "list", "health", "show smoke"):
        assert "New (1 of 1 run worked)" in project.ok("procedure", *words.split())
    assert project.json("procedure", "health")[0]["status"] == "insufficient"


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ("## Why\n\nIt is **very** _slow_, ~~not~~ *at all*.", "Why: It is very slow, not at all."),
        ("See [the docs](https://example.com/a_b).", "See the docs (https://example.com/a_b)."),
        ("| k | v |\n|---|---|\n| `a` | **1** |", "k, v; a, 1"),
        ("```sh\n# list them\nls **/*.py\n```", "# list them; ls **/*.py"),
        ("> - [x] one\n> - two\n\n---\n\n**.env** too", "one; two; .env too"),
        ("__init__ and *.py, src/**/*.ts or lib/**/x", ""),
        ("a*b*c, f(*args, **kwargs), count(*) or count(*)", ""),
        (r"test_* and *_test, h[0](x), List<T>, \.py, obj.__dict__", ""),
        ("**/dist and build/** or '*' and '*'", ""),
    ],
)
def test_recall_shows_words_and_code_but_no_markup(project, body, shown):
    project.ok("learn", "add", "The **walrus** `__eq__`", "--type", "reference_doc", "--body", body)
    title, gist = project.ok("recall", "walrus").splitlines()
    assert "  The walrus __eq__  " in title
    assert gist.strip() == (shown or body)
    assert project.json("recall", "walrus")[0]["body"] == body


def test_recall_knows_that_a_passage_lies_in_code_or_a_table(project):
    rows = "".join(f"| row{number} | x |\n" for number in range(9))
    code = "".join(f"# step{number} **x**\n" for number in range(9))
    body = f"| a | b |\n|---|---|\n{rows}\n```\n{code}```"
    project.ok("learn", "add", "Long", "--type", "reference_doc", "--body", body)
    assert "row7, x; " in project.ok("recall", "row7")
    assert "# step7 **x**" in (shown := project.ok("recall", "step7")) and "row1" not in shown


def next_step(checkout, *options):
    return checkout.run("init", *options).stderr.splitlines()[-1]


def test_init_ends_with_the_step_that_fits(repo):
    assert next_step(repo).startswith("Next: wire up your agent with `terra-mem install ")
    assert "start a new Claude Code session" in next_step(repo, "--host", "claude")
    repo.write("AGENTS.md", "Never push to main.\n")
    assert next_step(repo).startswith("Next: run `terra-mem rules import`")
    repo.ok("rules", "import")
    assert "rules import" not in next_step(repo)
    assert "approve the hooks in /hooks" in next_step(repo, "--host", "codex")
    repo.commit()
    theirs = repo.clone("theirs")
    assert next_step(theirs, "--host", "claude").startswith("Next: run `terra-mem trust`")
    assert "terra-mem trust" in theirs.json("init")["next"][0]


def test_init_writes_what_prettier_leaves_alone(repo):
    repo.ok("init", "--host", "claude")
    assert '"args": ["mcp"]' in (repo.root / ".mcp.json").read_text()
    assert "\nrequirePragma: true\n" in (repo.root / ".memory/.prettierrc").read_text()


def test_init_offers_no_file_that_was_imported_and_nothing_to_an_untrusted_clone(repo):
    repo.write("AGENTS.md", "Never push to main.\n")
    assert "holds agents to its rules" in repo.run("init").stderr
    repo.ok("rules", "import")
    assert "rules import" not in repo.run("init").stderr
    repo.write("CLAUDE.md", "Never edit dist/.\n")
    assert "Found CLAUDE.md." in repo.run("init").stderr
    repo.commit()
    assert "rules import" not in repo.clone("theirs").run("init").stderr


def test_codex_is_to_be_started_once_and_is_named_once(repo):
    assert next_step(repo, "--host", "codex").count("start Codex") == 1
    assert "  Codex silently skips" in repo.ok("status")


def test_trust_shows_what_a_card_will_pause(repo):
    repo.ok("init")
    repo.ok("remember", "use uv, not pip")
    repo.commit()
    assert "Pauses `pip`" in repo.clone("theirs").ok("trust", "--yes")


def test_a_ban_on_a_name_is_described_without_its_pattern(project):
    said = project.run("remember", "Don't use `print` in src/").stderr
    assert "where an added line uses `print` outside comments" in said


def test_enabling_a_replaced_card_names_the_way_back(project):
    old = project.json("remember", "use uv, not pip")["id"]
    project.ok("remember", "use pip, not uv")
    [way] = re.findall(r"`terra-mem (.*)`", project.run("learn", "enable", old).stderr)
    project.ok(*way.split())
    assert active(project) == {"use uv, not pip"}


def test_recall_says_that_a_failure_has_no_fix(project):
    card = (
        "type: failure_scenario\ntitle: No coverage\nsignature: flag/--cov\ncommand: pytest --cov"
    )
    project.write(".memory/learnings/cov.md", f"---\n{card}\n---\n## Command\n\n    pytest --cov\n")
    assert "    no fix yet for: pytest --cov\n" in project.ok("recall", "coverage")
