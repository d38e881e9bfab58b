import os
import time

from support import denied, told

from terra_mem.guard.check import check_command


def test_what_the_session_made_is_its_own_to_remove(shop, rules, session, home):
    shop.write("repro/case.py", "x")
    (home / "try").mkdir()
    assert rules("rm -rf repro ~/try", session=session) == []
    assert rules("rm -rf repro") == ["fs.untracked"]
    assert rules("rm ideas.txt", session=session) == ["fs.untracked"]


def test_older_work_keeps_its_worth_when_moved_or_added_to(shop, rules, session):
    shop.write("repro/case.py", "x")
    os.rename(shop.root / "ideas.txt", shop.root / "repro" / "ideas.txt")
    with open(shop.root / "drafts" / "plan.md", "a") as file:
        file.write("more")
    assert rules("rm -rf repro", session=session) == ["fs.untracked"]
    assert rules("rm -rf drafts", session=session) == ["fs.untracked"]


def test_a_hook_knows_the_session_until_it_is_resumed(shop, session):
    shop.hook("SessionStart", source="startup")
    shop.write("repro/case.py", "x")
    time.sleep(0.05)
    shop.hook("SessionStart", source="compact")
    assert not denied(shop.before("rm -rf repro"))
    shop.hook("SessionStart", source="resume")
    assert denied(shop.before("rm -rf repro"))


def test_a_pause_ends_at_the_second_try_and_a_block_does_not(shop):
    assert [denied(shop.before("git restore src/app.py")) for _ in range(2)] == [True, False]
    replies = [shop.before("rm -rf src") for _ in range(2)]
    assert all(map(denied, replies))
    assert told(replies[1]).startswith("[terra-mem guard fs.tracked] `rm -rf src` destroys")


def test_a_link_is_followed_only_where_rm_would(shop, rules, tmp_path):
    link = tmp_path / "link"
    link.symlink_to(shop.root)
    assert rules(f"rm -rf {link}") == []
    assert rules(f"rm -rf {link}/") == ["fs.project"]
    assert rules(f"rm -rf {link}/src") == ["fs.tracked"]


def test_the_temporary_folder_around_the_home_directory_is_not_temporary(rules, tmp_path):
    assert rules(f"rm -rf {tmp_path}") == ["fs.home"]
    assert rules(f"rm -rf {tmp_path}/*") == ["fs.home"]
    assert rules(f"rm -rf {tmp_path}/other") == []


def test_a_tracked_folder_is_no_build_output_whatever_its_name(shop, rules):
    assert rules("rm -rf target") == []
    shop.write("target/rules.txt", "x")
    shop.git("add", "target")
    assert rules("rm -rf target") == ["fs.tracked"]


def test_a_push_without_a_branch_is_judged_by_the_current_one(shop, rules):
    assert rules("git push --force-with-lease") == ["git.push-default"]
    shop.git("switch", "-qc", "feature")
    assert rules("git push --force-with-lease") == []
    assert rules("git checkout main && git push --force-with-lease") == ["git.push-default"]


def test_the_remote_names_its_own_default_branch(shop, rules):
    assert rules("git push --force-with-lease origin live") == []
    shop.git("update-ref", "refs/remotes/origin/live", "HEAD")
    shop.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/live")
    assert rules("git push --force-with-lease origin live") == ["git.push-default"]


def test_only_a_worktree_with_changes_is_paused(shop, rules):
    shop.git("worktree", "add", "-q", "../second", "merged")
    assert rules("git worktree remove --force ../second") == []
    shop.write("../second/README.md", "changed")
    assert rules("git worktree remove --force ../second") == ["git.worktree-force"]


def test_a_removal_is_paused_when_git_cannot_answer(shop, rules):
    shop.write(".git/index", "broken")
    assert rules("rm -rf src") == ["fs.unresolved"]


def test_parameters_are_judged_by_their_values(rules):
    assert rules('rm -rf "$DIR"', env={"DIR": "dist"}) == []
    assert rules('rm -rf "$DIR"', env={"DIR": "src"}) == ["fs.tracked"]
    assert rules("$TOOL reset --hard", env={"TOOL": "git"}) == ["git.reset-hard"]


def test_only_root_home_and_disks_are_catastrophic(findings):
    commands = ["rm -rf /", "rm -rf ~", "mkfs.xfs /dev/sdb", "rm -rf src", "git reset --hard"]
    assert [findings(c)[0].catastrophic for c in commands] == [True, True, True, False, False]


def test_a_person_may_approve(shop):
    assert check_command(shop.memory(), "terra-mem allow fs.tracked", str(shop.root)) == []


def test_a_finding_repeats_no_secret(findings):
    password = "hunter2" + "x9Qz"
    (finding,) = findings(f"psql postgres://app:{password}@db/shop -c 'DROP TABLE users'")
    assert password not in finding.message + finding.part


def test_a_folder_is_the_sessions_if_its_mkdir_succeeded(shop, session):
    shop.write("repro/case.py", "x")
    time.sleep(0.05)
    shop.hook("SessionStart", source="resume")
    for command in ("mkdir -p repro", "mkdir repro; ls", "echo mkdir repro"):
        shop.after(command)
    assert denied(shop.before("rm -r repro"))
    shop.after("mkdir repro && cd repro")
    assert not denied(shop.before("rm -rf repro"))
    os.rename(shop.root / "ideas.txt", shop.root / "repro" / "ideas.txt")
    assert denied(shop.before("rm -fr repro"))


def test_an_old_folder_stays_old_when_an_editor_replaces_its_files(shop, rules, session):
    os.replace(shop.write("new", "edited"), shop.root / "drafts" / "plan.md")
    assert rules("rm -rf drafts", session=session) == ["fs.untracked"]


def test_a_remote_without_a_head_has_its_only_branch_as_default(shop, rules):
    shop.git("update-ref", "refs/remotes/origin/live", "HEAD")
    assert rules("git push origin :live") == []
    shop.git("branch", "-m", "main", "live")
    assert rules("git push origin :live") == ["git.push-default"]
    assert rules("git push --force-with-lease origin merged") == []


def test_a_push_is_judged_by_the_branch_that_it_lands_on(shop, rules):
    shop.git("remote", "add", "origin", "../origin.git")
    shop.git("update-ref", "refs/remotes/origin/main", "HEAD")
    shop.git("switch", "-qc", "feature", "--track", "origin/main")
    assert rules("git push --force-with-lease") == []
    shop.git("config", "push.default", "upstream")
    assert rules("git push --force-with-lease") == ["git.push-default"]
