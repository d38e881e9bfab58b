"""Worktrees, subfolders, moves, folders without git, and links."""

import shutil

import pytest
from support import Checkout


def add(checkout, title, *options):
    return checkout.json("learn", "add", title, "--type", "preference", *options)


def titles(checkout):
    return sorted(card["title"] for card in checkout.json("learn", "list"))


def test_init_from_a_subfolder_uses_the_top_and_can_be_repeated(repo):
    assert Checkout(repo.root / "src").json("init")["path"] == str(repo.root / ".memory")
    repo.write(".memory/config.toml", "format = 1 # ours\n")
    assert repo.json("init")["created"] is False
    assert (repo.root / ".memory/config.toml").read_text() == "format = 1 # ours\n"


def test_init_does_not_trust_what_it_found(project):
    project.commit()
    assert project.json("init")["trusted"] is True
    assert project.clone("theirs").json("init")["trusted"] is False


def test_a_worktree_has_its_own_team_files_and_shares_the_local_ones(project):
    project.commit()
    project.git("worktree", "add", "-q", "../sibling")
    inside = Checkout(project.root.parent / "sibling/src")
    add(inside, "Team")
    add(inside, "Local", "--scope", "local")
    assert (titles(inside), titles(project)) == (["Local", "Team"], ["Local"])
    assert project.git("status", "--porcelain") == ""
    assert inside.memory().trusted


@pytest.mark.parametrize("with_git", [True, False])
def test_a_moved_project_keeps_everything(home, with_git):
    before = Checkout.create(home / "before")
    if not with_git:
        shutil.rmtree(before.root / ".git")
    before.ok("init")
    add(before, "Team")
    add(before, "Local", "--scope", "local")
    after = Checkout(before.root.rename(home / "after"))
    assert titles(after) == ["Local", "Team"]
    assert after.memory().trusted


def test_a_copy_of_a_folder_without_git_is_not_trusted(home):
    (home / "plain").mkdir()
    Checkout(home / "plain").ok("init")
    assert not Checkout(shutil.copytree(home / "plain", home / "copy")).memory().trusted


def test_an_empty_git_folder_above_is_no_repository(home):
    (home / "above/.git").mkdir(parents=True)
    (home / "above/plain").mkdir()
    Checkout(home / "above/plain").ok("init")
    assert (home / "above/plain/.memory/config.toml").exists()
    assert sorted(path.name for path in (home / "above").iterdir()) == [".git", "plain"]
    assert not any((home / "above/.git").iterdir())


def test_local_memory_stays_in_a_git_folder_that_holds_nothing_else(project):
    add(project, "Local", "--scope", "local")
    (project.root / ".git/HEAD").unlink()
    assert titles(project) == ["Local"]


def test_local_memory_survives_a_later_git_init(home):
    (home / "plain").mkdir()
    folder = Checkout(home / "plain")
    folder.ok("init")
    add(folder, "Local", "--scope", "local")
    folder.git("init", "-q")
    assert titles(folder) == ["Local"]
    assert folder.json("init")["trusted"] is True
    assert folder.json("learn", "list")[0]["path"].startswith(str(folder.root / ".git"))


def test_two_projects_in_one_repository_keep_apart(project):
    project.write("src/.memory/config.toml", "format = 1\n")
    inner = Checkout(project.root / "src")
    add(inner, "Inner", "--scope", "local")
    assert (titles(inner), titles(project), inner.memory().trusted) == (["Inner"], [], False)


def test_a_link_is_not_read_through(project, home):
    (home / "private.md").write_text("---\ntype: preference\ntitle: Private\n---\nsynonyms:: x\n")
    for folder in ("learnings", "kg"):
        (project.root / ".memory" / folder / "link.md").symlink_to(home / "private.md")
        (project.root / ".memory" / folder / "folder").symlink_to(home)
    done = project.run("learn", "list")
    assert (done.stdout, done.stderr.count("a link leads outside")) == ("", 2)


def test_a_link_is_not_written_through(project, home):
    (home / "elsewhere").mkdir()
    (project.root / ".memory/learnings").rmdir()
    (project.root / ".memory/learnings").symlink_to(home / "elsewhere")
    done = project.run("learn", "add", "x", "--type", "preference")
    assert (done.returncode, "a link leads outside" in done.stderr) == (1, True)
    assert list((home / "elsewhere").iterdir()) == []


def test_global_cards_need_no_project(home):
    nowhere = Checkout(home)
    card = add(nowhere, "Tabs", "--scope", "global")
    nowhere.ok("learn", "correct", "--avoid", "npm", "--prefer", "bun", "--scope", "global")
    assert len(nowhere.json("learn", "list", "--scope", "global")) == 2
    assert nowhere.json("recall", "tabs", "--scope", "global")[0]["id"] == card["id"]
    for command in ("show", "disable", "enable"):
        nowhere.ok("learn", command, card["id"])
    nowhere.ok("learn", "delete", card["id"], "--yes")
    for command in (["show", card["id"]], ["add", "Team", "--type", "preference"]):
        assert "terra-mem init" in nowhere.run("learn", *command).stderr
    assert not (home / ".memory").exists()


def test_the_index_is_kept_on_a_disk_without_hard_links(project, monkeypatch):
    def refuse(*_):
        raise PermissionError("no hard links")

    monkeypatch.setattr("os.link", refuse)
    add(project, "Team")
    assert list((project.root / ".git/terra-mem/index").glob("*.sqlite"))
