import shutil

import pytest
from support import REPOSITORY

CARD = "---\ntype: preference\n{}---\n"


def test_the_example_passes_without_trust(repo):
    shutil.copytree(REPOSITORY / ".memory-example", repo.root / ".memory")
    done = repo.run("check")
    assert (done.returncode, done.stderr) == (0, "0 problems, 1 warning\n")
    assert done.stdout.startswith(".memory/procedures/old-deploy.jsonl:1: warning: Critical")


@pytest.mark.parametrize(
    ("name", "text", "start"),
    [
        ("learnings/a.md", CARD.format("severity: huge\n"), "learnings/a.md:3: severity: 'huge'"),
        (
            "learnings/z.md",
            CARD.format("id: good\n"),
            "learnings/z.md:3: .memory/learnings/good.md has",
        ),
        (
            "learnings/a.md",
            "---\ntype: environment_fact\n---\nIt crashed.\n",
            "learnings/a.md:2: this reports a crash",
        ),
        ("learnings/log.md", CARD.format(""), "learnings/log.md:1: OKF reserves"),
        ("kg/a.md", "# a\n<<<<<<< a\n=======\n>>>>>>> b\n", "kg/a.md:2: unresolved merge"),
        ("config.toml", "format = 1\nshare = \n", "config.toml:2: not valid TOML"),
        ("config.toml", "format = 1\n[guard]\nnonsense = 3\n", "config.toml:3: "),
        ("procedures/a.jsonl", '{"format": 1}\n{"command": \n', "procedures/a.jsonl:2: "),
        (
            "procedures/a.jsonl",
            '{"format": 1}\n{"command": "git push -f origin main"}\n',
            "procedures/a.jsonl:2: ",
        ),
    ],
)
def test_a_problem_has_its_file_line_and_cause(project, name, text, start):
    project.write(".memory/learnings/good.md", CARD.format(""))
    project.write(f".memory/{name}", text)
    done = project.run("check")
    assert (done.returncode, done.stdout.startswith(f".memory/{start}")) == (1, True), done.stdout
    assert "good" in [card["id"] for card in project.json("learn", "list", "--all")]


def test_a_secret_is_found_in_any_file_and_not_printed(project):
    secret = "ghp_" + "a1B2c3D4e5" * 4
    project.write(".memory/notes.txt", f"first\nuse {secret}\n")
    [problem] = project.json("check")
    assert (problem["file"], problem["line"], problem["level"]) == (".memory/notes.txt", 2, "error")
    assert secret not in problem["cause"]


def test_cards_that_supersede_each_other_are_a_problem(project):
    project.write(".memory/learnings/a.md", CARD.format("supersedes: b\n"))
    project.write(".memory/learnings/b.md", CARD.format("supersedes: a\n"))
    assert [problem["line"] for problem in project.json("check")] == [3, 3]


def test_warnings_do_not_fail_and_nothing_runs(project):
    project.ok("kg", "add", "bun", "--synonym", "npm")
    project.ok("procedure", "record", "build", "--step", "touch ran", "--step", "npm test")
    project.write(".memory/learnings/a.md", "---\ntype: preferance\n---\n")
    project.write(".memory/config.toml", 'format = 1\nshar = "auto"\n')
    output = project.ok("check")
    assert output.count("warning:") == 3
    assert "did you mean preference?" in output
    assert not (project.root / "ran").exists()


def test_github_gets_annotations(project, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    project.write(".memory/learnings/a,b.md", CARD.format("severity: 5%\n"))
    assert project.run("check").stdout.splitlines()[1] == (
        "::error file=.memory/learnings/a%2Cb.md,line=3::"
        "severity: '5%25' is not one of low, medium, high, critical"
    )
