"""Losses that depend on more than the checkout of guard_cases.py holds."""

import os
import tarfile

import pytest

from terra_mem.guard import environment


@pytest.fixture
def no_git(monkeypatch):
    return lambda: monkeypatch.setattr(environment, "git", lambda *_, **__: pytest.fail("ran git"))


def test_an_everyday_redirection_or_copy_does_not_ask_git(shop, rules, session, no_git):
    shop.write("report.txt", "from this session")
    shop.write("src/app.py", "edited in this session")
    no_git()
    for command in ("ls > new.txt", "ls > report.txt", "ls > debug.log", "cp /tmp/a src/app.py"):
        assert rules(command, session=session) == []


def test_writing_to_a_file_does_not_always_make_it_the_sessions_own(shop, rules, session):
    for name in (".env", "src/app.py"):
        with open(shop.root / name, "a") as file:
            file.write("more")
    assert rules("cp .env.example .env", session=session) == ["fs.overwrite"]
    assert rules("git show HEAD:src/app.py > src/app.py", session=session) == ["fs.overwrite"]


def test_a_folder_or_archive_replaces_only_the_files_that_it_holds(shop, rules, tmp_path):
    other = tmp_path / "other"
    (other / "src").mkdir(parents=True)
    for name, expected in (("app.ts", []), ("app.py", ["fs.overwrite"])):
        (other / "src" / name).write_text("older")
        with tarfile.open(tmp_path / "a.tgz", "w:gz") as archive:
            archive.add(other / "src", "src")
        assert rules(f"tar xzf {tmp_path}/a.tgz") == expected
        assert rules(f"cp -r {other}/. .") == expected
        assert rules(f"cp {other}/src/* src") == expected
        assert rules(f"rsync -a {other}/src/ src") == expected


def test_ignored_data_is_no_build_output(shop, rules):
    shop.write(".git/info/exclude", "results/\n*.pt\nvendor/\nscratch/\nshop\n")
    for name in ("results/run1/a.json", "best.pt", "vendor/a.go", "scratch/CACHEDIR.TAG", "shop"):
        shop.write(name, "x")
    os.chmod(shop.root / "shop", 0o755)
    for command in ("rm -r results/run1", "rm *.pt", "git clean -fdX results", "ls > best.pt"):
        assert rules(command) in (["fs.untracked"], ["fs.overwrite"]), command
    assert rules("rm -rf vendor scratch shop") == []


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_changes_that_git_status_hides_still_count(shop, rules, mark):
    shop.git("update-index", mark, "docs/guide.md")
    assert rules("rm docs/guide.md") == []
    shop.write("docs/guide.md", "mine")
    assert rules("rm docs/guide.md") == ["fs.uncommitted"]
    assert rules("git checkout -- docs/guide.md") == ["git.discard-file"]


def test_a_disk_that_ignores_case_is_judged_by_its_files(shop, rules, monkeypatch):
    lexists, top = os.path.lexists, str(shop.root)
    monkeypatch.setattr(
        os.path, "lexists", lambda p: lexists(p) or lexists(top + str(p)[len(top) :].lower())
    )
    assert rules("rm -rf .Git") == ["fs.git"]
    assert rules("rm -rf SRC") == ["fs.tracked"]
    assert "self.disable" in rules("rm .Memory/Config.toml")


def test_emptying_a_file_is_called_that(findings):
    assert "wipes out the content of a tracked file" in findings(": > README.md")[0].message


@pytest.mark.parametrize("name", [".mcp.json", ".cursor/mcp.json"])
def test_the_list_of_servers_may_be_edited_but_not_replaced(shop, rules, name):
    shop.write(name, '{"mcpServers": {"terra-mem": {}}}')
    shop.commit()
    for command in ("rm {}", "mv {} /tmp/", "echo 1 > {}", "cp /tmp/a {}", "git rm {}"):
        assert rules(command.format(name)) == ["self.disable"], command
    for command in ("jq .a=1 {0} > t && mv t {0}", "sed -i s/a/b/ {}", "echo terra-mem > {}"):
        assert rules(command.format(name)) == [], command
    shop.write(name, "{}")
    shop.commit()
    assert rules(f"rm {name}") == []
