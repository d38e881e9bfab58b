import os
import subprocess
import sys
import time

import pytest
from support import denied, told

from terra_mem.commands.command import Command
from terra_mem.commands.parse import parse
from terra_mem.context import Context
from terra_mem.rules.corrections import learn
from terra_mem.rules.enforce import check_rules
from terra_mem.rules.matching import runs_command
from terra_mem.store.events import Event


def verdicts(project, command):
    findings = check_rules(project.memory(for_agent=True), Command(command))
    return [finding.verdict for finding in findings]


def say(project, text):
    event = Event("prompt", "s1", "claude", str(project.root), time.time(), text)
    learn(Context.of(project.memory(), event, {}))


@pytest.mark.parametrize(
    ("avoid", "prefer", "breaking", "keeping"),
    [
        (
            "npm",
            "bun",
            ["cd web && npm i", "CI=1 sudo /usr/bin/npm ci", "bash -c 'npm t'", "npm exec tsc"],
            ["pnpm i", "grep npm README.md", "echo 'npm i'", "command -v npm", "cat <<E\nnpm i\nE"],
        ),
        (
            "pip install",
            "uv pip install",
            [
                "pip -q install a",
                "python3 -m pip install a",
                "pip3 install a",
                "uv pip list; pip install a",
            ],
            ["uv pip install a", "pip list", "pip show install", "python a.py -m pip install"],
        ),
        (
            "pytest",
            "uv run pytest",
            ["pytest -q", "python -m pytest", "poetry run pytest"],
            ["uv run pytest -q", "uv run --with a pytest", "uv run python -m pytest"],
        ),
        ("pytest", "python -m pytest", ["pytest"], ["python -m pytest -q", "python3 -m pytest"]),
        (
            "pip",
            "uv",
            [
                "python -W ignore -m pip install x",
                "pypy3 -m pip install x",
                "py -m pip install x",
            ],
            ["uv pip install x", "python -m uv pip install x"],
        ),
        (
            "prisma generate",
            "make client",
            ["yarn prisma generate", "pnpm -F db prisma generate", "npx prisma generate"],
            ["yarn add prisma generate", "yarn prisma format"],
        ),
        ("ls", "eza", ["ls -l"], ["pnpm ls"]),
        ("acme deploy", "make deploy", ["acme --env prod deploy"], ["acme status deploy"]),
        ("git push", "", ["git --git-dir a push"], ["git --no-pager stash push"]),
        ("npx", "bunx", ["npx tsc", "timeout 5 npx tsc"], ["bunx tsc"]),
        ("sudo", "", ["sudo ls", "sudo sh -c ls"], ["man sudo"]),
        ("npm install", "npm ci", ["npm --prefix web install", "npm i"], ["npm run install"]),
        ("git add -A", "git add", ["git -C a add -vA"], ["git add a.py"]),
        ("gradle", "./gradlew", ["gradle build"], ["./gradlew build"]),
        ("rails", "bin/rails", ["rails c"], ["./bin/rails c"]),
    ],
)
def test_only_a_command_that_runs_the_avoided_form_is_paused(
    project, avoid, prefer, breaking, keeping
):
    project.ok("learn", "correct", "--avoid", avoid, "--prefer", prefer)
    assert [command for command in breaking if verdicts(project, command) != ["pause"]] == []
    assert [command for command in keeping if verdicts(project, command)] == []


def test_an_empty_phrase_matches_nothing():
    assert not runs_command(parse("A=1").invocations[0], "")


def test_a_synonym_pauses_and_a_related_term_does_not(project):
    project.write(".memory/kg/bun.md", "# bun\n\nsynonyms:: npm, yarn add\nrelated:: node\n")
    (finding,) = check_rules(project.memory(), Command("cd web && npm i && npm test"))
    assert finding.message == "this project uses bun, not npm (.memory/kg/bun.md)"
    assert (finding.verdict, finding.memory, finding.part) == ("pause", "bun", "npm i")
    assert verdicts(project, "yarn --cwd web add a") == ["pause"]
    assert verdicts(project, "node a.js; yarn why a; docker exec web npm i") == []


def test_the_starter_vocabulary_imposes_no_taste(project):
    concepts = project.memory().thesaurus.concepts
    assert len(concepts) >= 40 and all(c.related and not c.synonyms for c in concepts)


def test_only_a_tool_preference_pauses(project):
    project.ok("learn", "correct", "we call it a check, not a test")
    project.ok("learn", "correct", "never run pytest without the coverage flag")
    assert verdicts(project, "test -f a && pytest --cov") == []


def test_an_untrusted_clone_imposes_nothing_on_an_agent_but_answers_a_person(project):
    project.write(".memory/kg/bun.md", "synonyms:: npm\n")
    project.ok("learn", "correct", "--avoid", "pip", "--prefer", "uv")
    project.commit()
    clone = project.clone("theirs")
    assert check_rules(clone.memory(for_agent=True), Command("npm i; pip list")) == []
    assert not denied(clone.before("npm i; pip list"))
    assert len(check_rules(clone.memory(), Command("npm i; pip list"))) == 2
    assert "this project uses bun" in clone.run("guard", "npm i").stdout
    assert verdicts(project, "npm i; pip list") == ["pause", "pause"]


def test_a_draft_overridden_twice_only_warns_until_it_is_said_again(project):
    say(project, "use bun instead of npm")
    for command in ("npm i", "npm test"):
        assert denied(project.before(command)) and not denied(project.before(command))
    reply = project.before("npm ci", "s2")
    assert not denied(reply) and "uses bun" in told(reply)
    say(project, "I told you, use bun instead of npm")
    assert verdicts(project, "npm ci") == ["pause"]


def test_a_reviewed_rule_pauses_however_often_it_is_overridden(project):
    card = project.json("learn", "correct", "use bun instead of npm")
    for _ in range(3):
        project.memory().record_evidence(card["id"], "overridden")
    assert verdicts(project, "npm ci") == ["pause"]


def test_a_correction_and_the_thesaurus_never_pause_each_others_tool(project):
    concept = project.write(".memory/kg/bun.md", "synonyms:: npm, yarn\n")
    say(project, "use npm instead of bun")
    assert (verdicts(project, "npm i"), verdicts(project, "bun i")) == ([], ["pause"])
    assert verdicts(project, "yarn") == []  # it would send the agent to bun
    os.utime(concept, (time.time() + 60,) * 2)
    assert (verdicts(project, "npm i"), verdicts(project, "bun i")) == (["pause"], [])


def test_of_two_merged_cards_that_disagree_the_later_speaks(project):
    for year, avoid, prefer in ((2024, "npm", "bun"), (2025, "bun", "npm")):
        header = f"type: human_correction\navoid: {avoid}\nprefer: {prefer}"
        made = f"generated:\n  by: someone\n  at: {year}-01-01T00:00:00Z"
        project.write(f".memory/learnings/{prefer}.md", f"---\n{header}\n{made}\n---\n# {prefer}\n")
    assert (verdicts(project, "npm i"), verdicts(project, "bun i")) == ([], ["pause"])


def test_a_command_with_no_rule_is_not_parsed(project):
    project.ok("learn", "correct", "--avoid", "npm", "--prefer", "bun")
    project.write(".memory/kg/uv.md", "synonyms:: pip\n")
    script = """if True:
        import sys
        from terra_mem.commands.command import Command
        from terra_mem.rules.enforce import check_rules
        from terra_mem.memory.memory import Memory
        from terra_mem.store.project import require_project
        check_rules(Memory(require_project(".")).refresh(), Command("pnpm i && pipx list"))
        print("terra_mem.commands.parse" in sys.modules)
    """
    assert subprocess.check_output([sys.executable, "-c", script], cwd=project.root) == b"False\n"
