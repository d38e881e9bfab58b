import os
import re
import subprocess

import pytest
from ruamel.yaml import YAML
from support import PROGRAM, REPOSITORY, Checkout

NO_PRINT = r"{when: edit, paths: ['*.py'], matches: 'print\('}"


def add_rule(project, rule, title="Keep to the rule", *options):
    card = project.json("rules", "add", title, "--rule", rule, *options)
    project.commit("Add a rule")
    project.git("tag", "-f", "base")
    return card["id"]


def breaches(project, *options, ref="base"):
    done = project.run("check", "--since", ref, *options)
    places = re.findall(r"(?m)^(.*:\d+): (?!not checked|warning)", done.stdout)
    assert done.returncode == bool(places), done.stdout + done.stderr
    return places


def test_added_lines_are_named_whether_committed_staged_unstaged_or_untracked(project):
    project.write("old.py", "print(0)\n")
    add_rule(project, NO_PRINT)
    assert breaches(project) == []
    project.write("old.py", "a = 1\nprint(0)\nb = 2\nprint(1)\n")
    project.commit()
    project.write("staged.py", "\nprint(2)\n")
    project.git("add", "staged.py")
    project.write("src/app.py", "print('shop')\nprint(3)\nprint(4)\n")
    project.write("new.py", "\n\nprint(5)")
    project.write("notes.md", "print(6)\n")
    expected = ["new.py:3", "old.py:4", "src/app.py:2", "src/app.py:3", "staged.py:2"]
    assert breaches(project) == expected
    assert breaches(project, "--staged", ref="HEAD") == ["staged.py:2"]


def test_a_later_commit_mends_a_line_but_an_unstaged_change_does_not(project):
    add_rule(project, NO_PRINT)
    for text in ("print(1)\n", "pass\n"):
        project.write("a.py", text)
        project.commit()
    assert breaches(project) == []
    project.write("a.py", "print(2)\n")
    project.git("add", "a.py")
    project.write("a.py", "pass\n")
    assert breaches(project) == ["a.py:1"]


def test_moved_lines_and_files_and_new_line_ends_add_nothing(project):
    text = "print(1)\n" + "".join(f"x{n} = {n}\n" for n in range(20))
    for name in ("a.py", "b.py", "c.py"):
        project.write(name, f"# {name}\n{text}")
    add_rule(project, NO_PRINT)
    project.git("mv", "a.py", "renamed.py")
    project.write("b.py", f"\ufeff# b.py\n{text}".replace("\n", "\r\n"))
    project.write("c.py", "# c.py\n" + text.removeprefix("print(1)\n") + "print(1)\n")
    assert breaches(project) == []


def test_an_added_line_inside_an_old_comment_is_a_comment(project):
    project.write("a.js", "/*\n old\n*/\nrun()\n")
    add_rule(project, "{when: edit, matches: 'debugger', skip_comments: true}")
    project.write("a.js", "/*\n old\n debugger\n*/\nrun()\ndebugger\n")
    assert breaches(project) == ["a.js:6"]
    project.commit()
    assert breaches(project, "--staged") == ["a.js:6"]


def test_new_deleted_and_renamed_files(project):
    for name in ("kept", "edited", "gone", "moved"):
        project.write(f"db/{name}.sql", f"-- {name}\n")
    rules = "[{when: [edit, delete], paths: [db/]}, {when: edit, new: true, paths: ['*.md']}]"
    add_rule(project, rules)
    project.write("db/edited.sql", "-- edited\nmore\n")
    project.git("rm", "-q", "db/gone.sql")
    project.git("mv", "db/moved.sql", "moved.sql")
    project.write("README.md", "changed\n")
    project.write("PLAN.md", "")
    project.ok("learn", "add", "A card is markdown too", "--type", "reference_doc")
    assert breaches(project) == ["PLAN.md:1", "db/edited.sql:2", "db/gone.sql:1", "db/moved.sql:1"]


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize(
    "name", ["a b.py", "é ü.py", 'q"uo\\te.py', "tab\t.py", "new\nline.py", "-x.py", "\udcff.py"]
)
def test_odd_file_names(project, name, committed):
    add_rule(project, NO_PRINT)
    project.write(name, b"++ b/x\ndiff --git a b\nx\ry = '\xff'\nprint(1)\n")
    if committed:
        project.commit()
    [found] = project.json("check", "--since", "base")
    assert (found["file"], found["line"]) == (name, 4)
    assert project.spawn("check", "--since", "base").stdout.count("\n") == 1


def test_git_settings_and_attributes_hide_nothing(project):
    add_rule(project, NO_PRINT)
    for key, value in (("color.ui", "always"), ("diff.external", "false"), ("diff.context", "9")):
        project.git("config", key, value)
    project.write(".gitattributes", "*.py -diff\n")
    project.write("src/app.py", "print('shop')\nprint(1)\n")
    project.write("blob.py", b"\0\nprint(1)\n")
    project.commit()
    assert breaches(project) == ["src/app.py:2"]


def test_each_commit_message_but_not_a_merges(project):
    rule = add_rule(project, "{when: commit, unless_matches: '^(feat|fix): '}")
    project.git("switch", "-qc", "topic")
    project.commit("feat: good")
    project.commit("wip\n\nfix: not at the start")
    bad = project.git("rev-parse", "HEAD").strip()
    project.commit("oops")
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--no-ff", "-m", "Merge topic", "topic")
    project.write("uncommitted.txt", "has no message yet")
    found = project.json("check", "--since", "base")
    assert [(item["level"], item["rule"]) for item in found] == [("error", rule)] * 2
    assert found[0]["commit"] == bad


@pytest.mark.parametrize("moment", ["commit", "finish", "edit", "push"])
def test_a_companion_change_may_come_in_any_commit(project, moment):
    add_rule(project, f"{{when: {moment}, paths: [src/], unless_changed: [CHANGES.md]}}")
    project.write("src/app.py", "print('shop')\npass\n")
    assert breaches(project) == ["src/app.py:2"]
    project.commit()
    assert breaches(project) == ["src/app.py:2"]
    project.write("CHANGES.md", "- pass\n")
    project.commit()
    assert breaches(project) == []


def test_a_file_that_must_not_be_committed_counts_from_its_staging_on(project):
    add_rule(project, "{when: commit, paths: [.env]}")
    project.write(".env", "A=1\n")
    assert breaches(project) == []
    project.git("add", ".env")
    assert breaches(project) == [".env:1"]
    project.commit()
    project.git("rm", "-q", ".env")
    project.commit()
    assert breaches(project) == [".env:1"]


@pytest.mark.parametrize(
    "rule",
    [
        "{when: run, command: [pip]}",
        "{when: commit}",
        "{when: commit, branches: [main]}",
        "{when: finish, paths: [src/], unless_ran: [make]}",
        "{when: branch, unless_matches: '^feat/'}",
    ],
)
def test_what_a_diff_cannot_show_is_reported_and_passes(project, rule):
    add_rule(project, rule)
    project.write("src/app.py", "pass\n")
    project.commit()
    assert breaches(project) == []
    assert [item["level"] for item in project.json("check", "--since", "base")] == ["not_checked"]


def test_warnings_personal_rules_and_intended_breaches_pass(project):
    add_rule(project, "{when: edit, paths: [a], verdict: warn}", "One")
    add_rule(project, "{when: edit, paths: [b]}", "Two", "--scope", "local")
    pause = add_rule(project, "{when: edit, paths: [c]}", "Three")
    block = add_rule(project, "{when: edit, paths: [d], verdict: block}", "Four")
    for name in "abcd":
        project.write(name, "x\n")
    project.commit(f"Regenerate\n\nAllow-Rule: {pause}\nAllow-Rule: {block}")
    assert breaches(project) == ["d:1"]
    assert breaches(project, "--allow", block[:5]) == []
    assert project.run("check", "--since", "base", "--allow", block).stdout.count("warning:") == 3


def test_the_documented_workflow_in_a_fresh_untrusted_clone(project):
    add_rule(project, NO_PRINT)
    project.git("switch", "-qc", "topic")
    project.write("mine.py", "print(1)\n")
    project.commit()
    project.git("switch", "-q", "main")
    project.write("theirs.py", "print(2)\n")
    project.commit()
    runner = project.clone("runner")
    runner.git("switch", "-q", "--detach")
    runner.git("merge", "-q", "--no-ff", "-m", "Merge", "origin/topic")
    page = (REPOSITORY / "docs/teams.md").read_text()
    workflow = YAML().load(re.search(r"(?s)```yaml\n(# .github.*?)```", page)[1])
    env = {"GITHUB_ACTIONS": "true", "GITHUB_BASE_REF": "main"}
    env["PATH"] = f"{os.path.dirname(PROGRAM)}:{os.environ['PATH']}"
    step = ["bash", "-ec", workflow["jobs"]["memory"]["steps"][-1]["run"]]
    done = subprocess.run(
        step, cwd=runner.root, env=os.environ | env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 1
    assert re.findall(r"::error file=(\S+?)::", done.stdout) == ["mine.py,line=1"]
    assert runner.git("status", "--porcelain") == ""


def test_as_a_git_hook_it_sees_what_commit_all_takes(project):
    add_rule(project, NO_PRINT)
    project.write(".git/hooks/pre-commit", f"#!/bin/sh\nexec {PROGRAM} check --staged\n").chmod(
        0o755
    )
    project.write("src/app.py", "print('shop')\nprint(1)\n")
    project.git("commit", "-q", "--allow-empty", "-m", "Nothing is staged")
    with pytest.raises(AssertionError, match=r"src/app\.py:2"):
        project.git("commit", "-qam", "All")


def test_what_a_merge_brings_in_does_not_stop_its_commit(project):
    add_rule(project, NO_PRINT)
    project.git("switch", "-qc", "theirs")
    project.write("theirs.py", "print(1)\n")
    project.commit()
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--no-ff", "--no-commit", "theirs")
    project.write("ours.py", "print(2)\n")
    project.git("add", "ours.py")
    assert breaches(project, "--staged", ref="HEAD") == ["ours.py:1"]


def test_a_project_in_a_subfolder_and_a_repository_without_commits(tmp_path):
    outer = Checkout(tmp_path / "mono")
    outer.write("other/a.py", "print(1)\n")
    outer.write("shop/a.py", "print(1)\n")
    outer.git("init", "-q")
    shop = Checkout(outer.root / "shop")
    shop.write(".memory/config.toml", "format = 1\n")
    shop.write(".memory/learnings/a.md", f"---\ntype: preference\nrules: {NO_PRINT}\n---\n# No\n")
    outer.git("add", "-A")
    assert breaches(shop, "--staged", ref="HEAD") == ["a.py:1"]


@pytest.mark.parametrize("ref", ["nonsense", "--output=x", "", "0" * 40, "HEAD:README.md"])
def test_a_bad_ref_is_named(project, ref):
    done = project.run("check", f"--since={ref}")
    assert done.returncode == 1
    assert f"git knows no commit {ref!r}" in done.stderr


def test_a_shallow_clone_is_told_what_to_fetch(project):
    add_rule(project, NO_PRINT)
    project.git("switch", "-qc", "topic")
    project.commit()
    target = project.root.parent / "shallow"
    project.git("clone", "-q", "--depth=1", "--no-single-branch", project.root.as_uri(), target)
    for ref in ("origin/main", "HEAD~1"):
        done = Checkout(target).run("check", "--since", ref)
        assert done.returncode == 1
        assert "fetch-depth: 0" in done.stderr
