"""Protection stays on, and where it cannot, the user is told once a session."""

import json
import os
import shutil
import time

import pytest
from recorded import HOSTS, before, cursor, is_denial, recorded
from support import Checkout, denied, told

from terra_mem.hooks.responder import HookResponder
from terra_mem.memory import sync

BLOCKED = "rm -rf src"
DEPLOY = "make deploy"
CONFIG = ".memory/config.toml"
USER_CONFIG = ".local/share/terra-mem/config.toml"
RULE = f'[[guard.rules]]\nid = "shop.deploy"\nmatch = ["{DEPLOY}"]\nreason = "CI only"\n'
RELAX = '[[guard.relax]]\nrule = "git.reset-hard"\nreason = "we like it"\n'
CONFLICT = "<<<<<<< HEAD\n{}=======\n{}>>>>>>> side\n"


@pytest.fixture(autouse=True)
def temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))


def ask(checkout, command, session="s1"):
    payload = before("claude", checkout.root, command) | {"session_id": session}
    return HookResponder().answer("claude", payload)


def send(checkout, name, session="s1", **fields):
    payload = recorded("claude", name, checkout.root, session_id=session, **fields)
    return HookResponder().answer("claude", payload)


def notices(reply):
    return reply.get("systemMessage", "")


def degraded(checkout):
    found = checkout.json("doctor")["capabilities"]
    return " ".join(item["detail"] for item in found if item["state"] == "degraded")


def prefer_bun(checkout, scope="local"):
    checkout.ok("learn", "correct", "--avoid", "npm", "--prefer", "bun", "--scope", scope)


@pytest.mark.parametrize("way", ["stash", "older branch", "worktree", "deleted"])
def test_an_initialised_clone_stays_guarded_whatever_the_work_tree_holds(project, way):
    project.git("branch", "old")
    project.write(CONFIG, RULE)
    prefer_bun(project)
    here = project
    if way == "stash":
        project.git("stash", "-u")
    elif way == "older branch":
        project.commit()
        project.git("checkout", "-q", "old")
    elif way == "worktree":
        project.git("worktree", "add", "-q", "../side", "old")
        here = Checkout(project.root.parent / "side")
    else:
        shutil.rmtree(project.root / ".memory")
    shutil.rmtree(project.root / ".git/terra-mem/index")
    files = set(here.root.glob(".memory/**/*"))
    start = send(here, "SessionStart")
    assert ("bun" in told(start), "not in this work tree" in notices(start)) == (True, True)
    inside = Checkout(here.root / "src")
    replies = [ask(inside, command) for command in ("rm -rf ~", DEPLOY, "npm install")]
    assert [(denied(reply), notices(reply)) for reply in replies] == [(True, "")] * 3
    assert (here.run("guard", DEPLOY).returncode, "bun" in here.ok("learn", "list")) == (1, True)
    assert "not in this work tree" in degraded(here)
    assert (here.git("status", "--porcelain"), set(here.root.glob(".memory/**/*"))) == ("", files)


def test_a_clone_is_guarded_from_init_on(project):
    project.git("stash", "-u")
    assert denied(ask(project, BLOCKED))
    assert not (project.root / ".memory").exists()


def test_a_clone_that_was_never_initialised_stays_silent(project):
    project.commit()
    theirs = project.clone("theirs")
    theirs.git("checkout", "-q", "HEAD~")
    assert ask(theirs, BLOCKED) == {}
    assert not (theirs.root / ".git/terra-mem").exists()


def test_a_folder_without_git_stays_guarded_and_init_finds_its_cards_again(home):
    folder = Checkout(home / "plain")
    folder.write("a", "")
    folder.ok("init")
    prefer_bun(folder)
    shutil.rmtree(folder.root / ".memory")
    assert denied(ask(folder, "npm install"))
    folder.ok("init")
    assert "bun" in folder.ok("learn", "list")


def subproject(checkout):
    checkout.write(f"svc/a/{CONFIG}", "format = 1\n")
    checkout.write("svc/a/main.py", "")
    inner = Checkout(checkout.root / "svc/a")
    inner.ok("trust", "--yes")
    prefer_bun(inner)
    return inner


@pytest.mark.parametrize("top_is_project", [True, False])
def test_a_subproject_keeps_its_own_cards(repo, top_is_project):
    if top_is_project:
        repo.ok("init")
    inner = subproject(repo)
    shutil.rmtree(inner.root / ".memory")
    assert [denied(ask(place, "npm install")) for place in (inner, repo)] == [True, False]
    assert denied(ask(repo, BLOCKED)) == top_is_project


def test_a_renamed_subproject_keeps_its_memory_under_both_names(repo):
    inner = subproject(repo)
    repo.commit()
    repo.git("mv", "svc/a", "svc/api")
    repo.commit()
    renamed = Checkout(repo.root / "svc/api")
    assert ("bun" in renamed.ok("learn", "list"), renamed.memory().trusted) == (True, True)
    repo.git("checkout", "-q", "HEAD~")
    assert "bun" in inner.ok("learn", "list")


def test_doctor_names_the_old_folder_of_a_subproject_that_a_pull_renamed(repo):
    inner = subproject(repo)
    other = Checkout(shutil.copytree(inner.root, repo.root / "svc/api"))
    assert "svc_a-" not in other.run("doctor").stdout
    shutil.rmtree(inner.root)
    assert "svc_a-" in other.run("doctor").stdout


@pytest.mark.parametrize("scope", ["team", "global"])
@pytest.mark.parametrize(
    "text",
    [
        f'share = "reviews"\n{RULE}',
        f'format = "one"\n{RULE}',
        CONFLICT.format(RULE + 'verdict = "warn"\n', RULE),
        RULE.replace('"CI only"', '"CI only'),
        RULE + 'verdict = "blok"\n',
        RULE + "safer = 3\n",
        RULE.replace("match", "mach"),
        RULE.replace("guard.rules", "guard.rule"),
        RULE.replace("guard.rules", "gaurd.rules"),
        RULE.replace("[[guard.rules]]", "[guard.rules]"),
        RULE.encode("utf-16"),
    ],
    ids=range(11),
)
def test_a_fault_in_the_settings_keeps_the_rules_and_is_told_once(project, home, scope, text):
    path = CONFIG if scope == "team" else home / USER_CONFIG
    project.write(path, RULE)
    assert notices(ask(project, DEPLOY)) == ""
    project.write(path, text)
    shutil.rmtree(project.root / ".git/terra-mem/index")
    replies = [ask(project, DEPLOY, session) for session in ("s1", "s1", "s2")]
    assert all(map(denied, replies))
    assert [notices(reply).count("config.toml:") for reply in replies] == [1, 0, 1]
    project.write(path, "")
    assert ask(project, DEPLOY, "s3") == {}


def test_settings_that_were_never_good_give_the_rules_that_can_be_read(project):
    other = RULE.replace("deploy", "wipe")
    project.write(CONFIG, "share = \n" + CONFLICT.format(RULE, other) + "[broken\n")
    assert [denied(ask(project, command)) for command in (DEPLOY, "make wipe")] == [True, True]
    assert "config.toml" in degraded(project)


@pytest.mark.parametrize(
    ("approved", "text", "relaxed"),
    [
        (True, f"{RELAX}[broken\n", True),
        (False, f"{RELAX}[broken\n", False),
        (True, "[broken\n", False),
        (True, f'{RELAX}to = "pause\n', False),
        (True, None, False),
    ],
)
def test_a_relaxation_needs_to_be_readable_and_approved(project, approved, text, relaxed):
    project.write(CONFIG, RELAX)
    project.ok(*(("trust", "--yes") if approved else ("learn", "list")))
    project.write("README.md", "not committed")
    assert denied(ask(project, "git reset --hard")) != approved
    if text:
        project.write(CONFIG, text)
    else:
        (project.root / CONFIG).unlink()
    assert denied(ask(project, "git reset --hard")) != relaxed


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (CONFIG, "format = 99\n", "upgrade terra-mem"),
        (".memory/learnings/a.md", CONFLICT.format("a\n", "b\n"), "learnings/a.md:1"),
        (".memory/kg/a.md", CONFLICT.format("a\n", "b\n"), "kg/a.md:1"),
        (".git/terra-mem/sessions", "a file where a folder should be", "terra-mem/sessions"),
    ],
)
def test_a_fault_that_arises_in_a_session_is_told_once_and_by_doctor(project, name, text, cause):
    assert ask(project, "ls") == {}
    project.write(name, text)
    replies = [ask(project, "ls"), send(project, "PostToolUse"), send(project, "SessionStart")]
    assert [cause in notices(reply) for reply in replies].count(True) == 1
    assert cause in degraded(project)


def test_an_untrusted_clone_is_told_of_only_when_it_holds_something(project):
    project.commit()
    assert send(project.clone("empty"), "SessionStart") == {}
    project.write(CONFIG, RULE)
    project.commit()
    theirs = project.clone("theirs")
    assert ["terra-mem trust" in notices(ask(theirs, DEPLOY)) for _ in range(2)] == [True, False]


@pytest.mark.parametrize("host", HOSTS)
def test_a_denial_carries_the_notice_or_leaves_it_for_later(project, host):
    project.write(CONFIG, "[broken\n")
    payloads = [before(host, project.root, command) for command in (BLOCKED, "ls", "ls")]
    replies = [HookResponder().answer(host, payload) for payload in payloads]
    assert is_denial(replies[0])
    assert json.dumps(replies).count("[terra-mem fault]") == 1


def fail(*_, **__):
    raise KeyError("boom")


@pytest.mark.parametrize(
    ("handler", "stopped"),
    [
        ("failures.warning.warn", [True, True, True]),
        ("rules.enforce.check_command", [True, True, False]),
        ("guard.check.check", [True, False, True]),
    ],
)
def test_a_handler_that_raises_takes_no_other_with_it(project, monkeypatch, handler, stopped):
    project.write(CONFIG, RULE)
    prefer_bun(project)
    monkeypatch.setattr(f"terra_mem.{handler}", fail)
    replies = [ask(project, command) for command in (BLOCKED, DEPLOY, "npm install")]
    assert list(map(denied, replies)) == stopped
    assert ["boom" in notices(reply) for reply in replies] == [True, False, False]
    assert "boom" in degraded(project)


def test_a_session_that_can_write_nothing_is_briefed_and_told_once(project, monkeypatch):
    monkeypatch.setattr(sync, "MAX_INLINE_CHANGES", 0)
    prefer_bun(project, "team")
    for name in ("index", "marks", "sessions"):
        shutil.rmtree(project.root / ".git/terra-mem" / name, ignore_errors=True)
        project.write(f".git/terra-mem/{name}", "")
    first, second = (send(project, "SessionStart") for _ in range(2))
    assert ("bun" in told(first), "Nothing is learned" in notices(first)) == (True, True)
    assert notices(second) == ""


@pytest.mark.parametrize("cause", ["index behind", "newer format"])
def test_a_start_that_could_not_be_briefed_is_made_up_for_once(project, monkeypatch, cause):
    prefer_bun(project)
    shutil.rmtree(project.root / ".git/terra-mem/index")
    monkeypatch.setattr(sync, "MAX_INLINE_CHANGES", 0)
    monkeypatch.setattr(sync, "start_rebuild", lambda project: None)
    if cause == "newer format":
        project.write(CONFIG, "format = 99\n")
    start, other = send(project, "SessionStart"), HookResponder()
    assert (told(start), "[terra-mem fault]" in notices(start)) == ("", True)
    other.answer("cursor", cursor("sessionStart", project.root))
    project.write(CONFIG, "")
    project.ok("learn", "list")
    monkeypatch.setattr(sync, "MAX_INLINE_CHANGES", 150)
    replies = [ask(project, command) for command in (BLOCKED, "ls", "ls")]
    assert ["bun" in told(reply) for reply in replies] == [False, True, False]
    # Cursor's reply to a prompt has no place for it.
    payloads = [
        cursor("beforeSubmitPrompt", project.root, prompt="go on"),
        cursor("postToolUse", project.root, tool_name="Shell", tool_input={"command": "ls"}),
    ]
    assert ["bun" in str(other.answer("cursor", p)) for p in payloads] == [False, True]


def test_a_shell_is_told_once(project):
    project.write(CONFIG, "format = 99\n")
    stdin = f"\0{project.root}\0{BLOCKED}\0"
    runs = [project.spawn("hook", "shell", "proposed", stdin=stdin) for _ in range(2)]
    assert [run.stdout for run in runs] == ["block\n"] * 2
    assert ["upgrade terra-mem" in run.stderr for run in runs] == [True, False]


def test_a_start_drops_a_removed_worktrees_index_and_abandoned_temporary_files(project):
    project.commit()
    for name in ("gone", "kept"):
        project.git("worktree", "add", "-q", f"../{name}")
        Checkout(project.root.parent / name).memory().index.close()
    project.git("worktree", "remove", "../gone")
    names = (".0123456789ab.tmp", ".mine.tmp", ".ba9876543210.tmp")
    files = [project.write(f".memory/learnings/{name}", "half") for name in names]
    for file in files[:2]:
        os.utime(file, (time.time() - 3600,) * 2)
    send(project, "SessionStart")
    indexes = (project.root / ".git/terra-mem/index").iterdir()
    assert {path.name.partition(".")[0] for path in indexes} == {"main", "worktree-kept"}
    assert [file.exists() for file in files] == [False, True, True]
