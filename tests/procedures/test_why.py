import json

import pytest


def why(book):
    return book.ok("procedure", "why", "job")


def commit(book, message):
    book.commit(message)
    return book.git("rev-parse", "--short", "HEAD").strip()


def test_it_names_the_step_the_cause_and_only_the_commits_that_matter(book):
    book.script("scripts/pack.sh", "exit 0")
    book.write("uv.lock", "one")
    book.record("true", "scripts/pack.sh --fast")
    book.commit()
    book.replay()
    book.write("README.md", "More words")
    unrelated = commit(book, "Reword")
    book.script("scripts/pack.sh", "echo 'error: no manifest'; echo bye; exit 3")
    guilty = commit(book, "Need a manifest")
    book.write("uv.lock", "two")
    book.replay()
    later = commit(book, "Lock")
    book.replay()
    said = why(book)
    assert "Step 2 failed with exit code 3: scripts/pack.sh --fast" in said
    assert "Cause: error: no manifest" in said
    assert f"  {guilty} Need a manifest (scripts/pack.sh)\n" in said
    assert "File changed: uv.lock" in said
    assert unrelated not in said
    assert later not in said


@pytest.mark.parametrize(
    ("step", "file"),
    [
        ("grep -rq good conf", "conf/a.txt"),
        ("cd conf && grep -q good *.txt", "conf/a.txt"),
        ('grep -q good "$FILE"', "conf/a.txt"),
        ("grep -q good < 'conf/a b.txt'", "conf/a b.txt"),
        ("sh hidden.sh", "conf/a.txt"),
    ],
)
def test_the_ways_in_which_a_step_or_its_error_names_a_file(book, step, file):
    book.write(file, "good")
    book.write("hidden.sh", "grep -q good conf/a.txt || { echo 'conf/a.txt is invalid'; exit 1; }")
    book.record(step, options=["--param", f"FILE={file}"])
    book.commit()
    assert book.outcome() == "success"
    book.write(file, "bad")
    guilty = commit(book, "Spoil it")
    book.replay()
    assert [found["hash"] for found in book.json("procedure", "why", "job")["commits"]] == [guilty]


@pytest.mark.parametrize("name", ["terraform", "in-house"])
def test_a_changed_version_is_named(book, tools, name):
    book.record(f"{name} plan")
    for version, code in (("1.4.2", 0), ("2.0.0", 1)):
        tools.script(name, f'if [ "$1" = --version ]; then echo v{version}; else exit {code}; fi')
        book.replay()
    assert f"Version changed: {name} 1.4.2 -> 2.0.0" in why(book)


def test_an_unknown_program_is_never_started_to_ask_its_version(book, tools):
    book.record("rollout now")
    for code in (0, 1):
        tools.script("rollout", f'v=$(git --version); echo "$@" >> calls; exit {code}')
        book.replay()
    assert (book.root / "calls").read_text() == "now\nnow\n"
    assert "Version changed: rollout build " in why(book)


def test_a_removed_file_and_a_changed_parameter_are_named(book):
    book.record('cat src/app.py && echo "$SIZE"', options=["--param", "SIZE=1"])
    book.replay()
    (book.root / "src/app.py").unlink()
    book.replay("--set", "SIZE=2")
    assert "File removed: src/app.py\nParameter changed: SIZE 1 -> 2\n" in why(book)


def test_a_card_with_a_fix_is_offered_and_an_unrelated_one_is_not(book):
    error = "ledger schema is out of date"
    book.ok("learn", "capture", "./post", "--error", error, "--fix", "./migrate --all")
    book.ok("learn", "add", "The ledger page is slow", "--type", "failure_scenario")
    book.record(f"echo '{error}' >&2; false")
    book.replay()
    said = why(book)
    assert "./migrate --all" in said
    assert "slow" not in said


def test_it_says_so_when_there_is_nothing_to_compare(book):
    book.record("test -e ok")
    assert "no runs that count" in why(book)
    book.replay()
    assert "never succeeded" in why(book)
    book.write("ok", "")
    book.replay()
    assert "Its latest run succeeded" in why(book)


def test_a_published_commit_is_never_an_option_of_git(book):
    book.record("cat README.md")
    book.count("+")
    run = json.loads((book.root / ".git/terra-mem/runs/job.jsonl").read_text())
    forged = run | {"id": "x", "at": "2020-01-01", "commit": "--output=written"}
    (book.root / ".git/terra-mem/runs/job.jsonl").unlink()
    book.write(".memory/runs/job/a.jsonl", json.dumps(forged))
    book.count("-")
    assert "lacks one of those commits" in why(book)
    assert list(book.root.glob("written*")) == []


def test_a_python_script_that_tests_for_the_flag_is_asked(book, tools):
    book.record("rollout now")
    for version, code in (("1.0", 0), ("2.0", 1)):
        script = f'import sys; print({version}) if "--version" in sys.argv else sys.exit({code})'
        tools.script("rollout", f"exec python -c '{script}' \"$@\"")
        book.replay()
    assert "Version changed: rollout 1.0 -> 2.0" in why(book)


def test_ordinary_output_is_not_called_a_cause(project):
    project.ok("procedure", "record", "job", "--step", "echo ok; exit 3")
    project.run("procedure", "replay", "job")
    assert "Last output: ok" in project.ok("procedure", "why", "job")


@pytest.mark.parametrize("fix", ["sh post.sh", "sh  'post.sh' 2>&1 && echo done"])
def test_the_step_that_failed_is_never_recommended(book, fix):
    error = "ledger schema is out of date"
    book.write("post.sh", f"echo '{error}'; exit 1")
    book.ok("learn", "capture", "./post", "--error", error, "--fix", fix)
    book.record("sh post.sh")
    book.replay()
    assert f"`{fix}`" not in why(book)
    assert "Its fix is the step that failed" in why(book)
    assert [card["fix"] for card in book.json("procedure", "why", "job")["cards"]] == [""]
