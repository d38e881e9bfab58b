"""What sessions do for procedures, and procedures for sessions."""

import subprocess
import time

import pytest
from support import told

from terra_mem.curation import routines
from terra_mem.engine.handlers import handle_event
from terra_mem.procedures.requests import is_request_for
from terra_mem.store.events import Event

STEPS = ("make assets", "./pack.sh --fast", "rsync -a dist/ web:/srv/shop")
A, B, C = STEPS


def tell(book, kind, text, session="s1", **fields):
    event = Event(kind, session, "claude", str(book.root), time.time(), text)._replace(**fields)
    return handle_event(book.memory(for_agent=True), event).to_model


def did(book, *commands, session="s1"):
    """Report commands that never run. One that starts with `!` failed."""
    for command in commands:
        failure = {"exit_code": 1, "output": "error: it broke"} if command[0] == "!" else {}
        tell(book, "finished", command.lstrip("!"), session, **{"exit_code": 0, **failure})


@pytest.mark.parametrize(
    ("commands", "recent"),
    [
        ([A, B, C], ["success"]),
        ([f"{A} && {B} && {C}"], ["success"]),
        (["make  'assets' 2>&1 | tail -5", "ls dist", f"timeout 60 {B}", C], ["success"]),
        ([A, B, C, C, A, B, C], ["success", "success"]),
        ([A, f"!{B}", f"!{B}", f"!{B}"], ["failed"]),
        ([f"!{A} && {B} && {C}"], ["failed"]),
        ([A, f"!{B}", "cat pack.sh", B, C], ["success"]),
        ([A, f"!{B}", "./keys.sh", B, C], []),
        ([A, f"!{B}", "./keys.sh", A, B, C], ["success"]),
        ([A, f"!{B}", "./pack.sh --slow", C], ["failed"]),
        ([A, B], []),
        ([C, B, A], []),
        ([f"!{A}"], []),
        ([f"!{B}"], []),
        ([A, f"{B} || true", C], []),
        ([A, f"cd src && {B}", C], []),
        ([A, f"!{B} && ./other.sh"], []),
        ([f"echo '{A}'", f"echo '{B}'", f"echo '{C}'"], []),
    ],
)
def test_steps_run_by_hand_count_toward_health(book, commands, recent):
    book.record(*STEPS)
    did(book, *commands)
    assert book.health("recent") == (recent,)


def test_an_unknown_or_interrupted_end_counts_for_nothing(book):
    book.record(B)
    for fields in ({}, {"exit_code": 130}, {"exit_code": 0, "status": "background"}):
        tell(book, "finished", B, **fields)
    assert book.health("runs") == (0,)


def test_parameters_and_directories_are_recognised(book):
    book.record('./ship.sh "$STAGE" app:$TAG', options=["--param=STAGE", "--param=TAG"])
    book.add("make docs", "--cwd", "src")
    did(book, "./ship.sh --help app:1", "cd src && make docs")
    assert book.health("runs") == (0,)
    did(book, "TAG=2 ./ship.sh qa app:2")
    tell(book, "finished", "cd src && make docs", exit_code=0, cwd=str(book.root / "src"))
    assert book.health("successes") == (1,)


def test_steps_run_by_hand_earn_a_destructive_step_no_trust(book):
    book.record("rm -rf src")
    for session in "abcd":
        did(book, "rm -rf src", session=session)
    assert (book.health("status"), book.outcome("--yes")) == (("healthy",), "blocked")


def steps_after_refining(book):
    book.ok("procedure", "refine", "job", "--yes")
    return [step["command"] for step in book.json("procedure", "show", "job")["steps"]]


@pytest.mark.parametrize(
    ("commands", "steps"),
    [
        ([A, "./pack.sh --slow 2>&1 | tail", C], [A, "./pack.sh --slow", C]),
        ([A, f"!{B}", "cat pack.sh", "!./pack.sh -x", "sh pack.sh", C], [A, "sh pack.sh", C]),
        ([A, B, f"!{C}", f"SSH_PORT=2222 {C}"], [A, B, f"SSH_PORT=2222 {C}"]),
        (["make assets ENV=prod", B, C], ["make assets ENV=prod", B, C]),
        ([A, "ls", "./sign.sh", "git add -A", B, C], [A, "./sign.sh", B, C]),
        ([A, C], [A, C]),
        ([A, f"!{B}", "./keys.sh", B, C], [A, "./keys.sh", B, C]),
        ([f"!{A}", "npm ci", A, B, C], ["npm ci", *STEPS]),
        ([f"{A} && {B} && {C} && ./notify.sh"], [*STEPS, "./notify.sh"]),
        ([A, B, f"!{C}", ". ./env.sh", C], [A, B, f". ./env.sh && {C}"]),
        (["./unrelated.sh", A, B, C, "./unrelated.sh", C], list(STEPS)),
        ([A, "sed -i s/a/b/ pack.sh", "for f in a b; do ./lint.sh $f; done", B, C], list(STEPS)),
        ([A, B], list(STEPS)),
        ([C], list(STEPS)),
        ([A, "./pack.sh --slow", f"!{C}"], list(STEPS)),
    ],
)
def test_refining_follows_the_session_that_got_through(book, commands, steps):
    book.record(*STEPS)
    did(book, *commands)
    assert steps_after_refining(book) == steps
    assert book.json("procedure", "refine", "job")["changes"] == []


def test_a_refinement_is_only_shown_until_it_is_accepted(book):
    book.record(*STEPS)
    before = book.file.read_text()
    did(book, A, "./pack.sh --slow", C)
    diff = book.ok("procedure", "refine", "job")
    assert '-{"command": "./pack.sh --fast"}\n+{"command": "./pack.sh --slow"}\n' in diff
    assert book.file.read_text() == before


def test_a_check_and_a_variable_that_were_needed_become_a_pre_check_and_a_parameter(book):
    book.record(*STEPS)
    did(book, A, f"!{B}", "export REGION=eu", "test -f keys/eu.pem", B, C)
    assert steps_after_refining(book) == list(STEPS)
    shown = book.json("procedure", "show", "job")
    assert (shown["params"], shown["steps"][1]["pre"]) == ({"REGION": "eu"}, "test -f keys/eu.pem")


def test_a_changed_step_keeps_its_parameter(book):
    book.record(A, "./ship.sh $STAGE", options=["--param", "STAGE=qa"])
    did(book, A, "./ship.sh --wait qa")
    assert steps_after_refining(book) == [A, "./ship.sh --wait ${STAGE}"]


def test_a_lone_step_that_fails_in_replay_takes_its_changed_form(book):
    book.record("./pack.sh --fast")
    book.replay()
    did(book, "make lint", "./tools/pack.sh --fast")
    assert steps_after_refining(book) == ["./tools/pack.sh --fast"]


def test_an_old_session_does_not_undo_a_later_edit(book, monkeypatch):
    book.record(*STEPS)
    did(book, *STEPS)
    monkeypatch.setenv("EDITOR", "sed -i.old s/fast/slow/")
    book.ok("procedure", "edit", "job")
    assert steps_after_refining(book) == [A, "./pack.sh --slow", C]


def test_a_sequence_of_three_sessions_is_proposed_once(book):
    for session in ("a", "b", "c"):
        assert routines.propose_routines(book.memory()) == []
        did(book, f"./only-{session}.sh", A, "git status", B, f"!{C}", C, session=session)
    (routine,) = routines.propose_routines(book.memory())
    assert [step.command for step in routine.procedure.steps] == list(STEPS)
    assert sorted(routine.sessions) == ["a", "b", "c"]
    assert [offer["accepted"] for offer in book.json("procedure", "refine")] == [False]
    book.ok("procedure", "refine", routine.procedure.name, "--yes")
    assert [item["name"] for item in book.json("procedure", "list")] == ["make-assets-rsync"]
    assert routines.propose_routines(book.memory()) == []


def test_a_rejected_sequence_is_not_proposed_again_even_in_part(book):
    for session in "abc":
        did(book, *STEPS, session=session)
    routines.reject(book.memory(), routines.propose_routines(book.memory())[0])
    assert routines.propose_routines(book.memory()) == []


@pytest.mark.parametrize(
    "commands",
    [
        ["ls", "cat README.md", "git log"],
        ["git add -A", "git commit -m wip", "git push"],
        ["make assets", "make assets"],
        ["rm -rf src", "make assets"],
        ["mkdir notes", "touch notes/a"],
        ["python try_it.py", "make assets", "rm try_it.py"],
    ],
)
def test_what_is_no_procedure_is_not_proposed(book, commands):
    for session in "abc":
        did(book, *commands, session=session)
    assert routines.propose_routines(book.memory()) == []


def test_an_agent_is_told_once_a_session_of_a_healthy_procedure(book):
    book.record(*STEPS, options=["--title", "Publish the shop"])
    book.count("++")
    assert tell(book, "proposed", A) == ""
    book.count("+")
    assert tell(book, "proposed", "make assets-clean") == tell(book, "proposed", f"echo {A}") == ""
    said = tell(book, "proposed", A)
    assert said.startswith("[terra-mem memory job] `make assets` is part of the recorded procedure")
    assert "`terra-mem procedure replay job`" in said
    assert tell(book, "proposed", B) == tell(book, "prompt", "Publish the shop") == ""
    reply = book.hook("UserPromptSubmit", "s2", prompt="Please publish the shop")
    assert "[terra-mem memory job]" in told(reply)


def test_an_everyday_step_alone_is_no_sign_of_a_procedure(book):
    book.record("git pull", "npm test", B)
    book.count("+++")
    assert tell(book, "proposed", "npm test") == tell(book, "proposed", "git pull") == ""
    did(book, "git pull")
    assert "replay job" in tell(book, "proposed", "npm test")


def test_nothing_is_told_from_an_untrusted_clone(book):
    book.record(*STEPS, options=["--title", "Publish the shop"])
    book.count("-----")
    book.ok("procedure", "publish")
    book.commit()
    assert "that is disabled" in tell(book, "proposed", A)
    other = book.clone("other")
    assert tell(other, "proposed", A) == tell(other, "prompt", "Publish the shop") == ""


@pytest.mark.parametrize(
    ("prompt", "name", "asked"),
    [
        ("deploy to staging", "deploy-staging", True),
        ("Looks good. Can you deploy this branch to staging now?", "deploy-staging", True),
        ("fix the typo and then run the staging deployment", "deploy-staging", True),
        ("How do I deploy staging?", "deploy-staging", True),
        ("run deploy-staging", "deploy-staging", True),
        ("please run the tests", "test", True),
        ("Time to cut a release!", "release", True),
        ("deploy to production", "deploy-staging", False),
        ("don't deploy to staging yet", "deploy-staging", False),
        ("why did the staging deploy fail?", "deploy-staging", False),
        ("staging deploy is slow", "deploy-staging", False),
        ("make the staging deploy log shorter", "deploy-staging", False),
        ("The log says:\n```\ndeploy staging\n```", "deploy-staging", False),
        ("add a test for the parser", "test", False),
        ("test whether the cache is warm", "test", False),
        ("release the lock before returning", "release", False),
    ],
)
def test_a_prompt_must_ask_for_the_job(prompt, name, asked):
    assert is_request_for(prompt, name, "") is asked


def test_a_commit_breaks_a_procedure_and_it_is_disabled_explained_refined_and_healthy(book):
    book.write(".gitignore", "out.txt\n")
    book.script("build.sh", "echo built > out.txt")
    book.record("./build.sh", "grep -q built out.txt")
    book.commit()
    assert book.outcome() == "success"
    book.script(
        "build.sh", '[ "$1" ] || { echo "error: no target" >&2; exit 2; }\necho built >out.txt'
    )
    book.commit("Make the target explicit")
    guilty = book.git("rev-parse", "--short", "HEAD").strip()

    reports = [book.spawn("procedure", "replay", "job").stdout for _ in range(4)]
    assert ["now disabled" in report for report in reports] == [False, False, False, True]
    assert f"{guilty} Make the target explicit (build.sh)" in reports[-1]
    assert "Cause: error: no target" in reports[-1]
    assert book.outcome() == "refused"

    advice = []
    for command in ("./build.sh", "./build.sh web", "grep -q built out.txt"):
        advice.append(told(book.before(command)))
        done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
        book.after(command, done.returncode, done.stderr)
    assert "but that is disabled" in advice[0]

    assert '+{"command": "./build.sh web"}' in book.ok("procedure", "refine", "job", "--yes")
    assert [book.outcome() for _ in range(3)] == ["success"] * 3
    assert book.health() == ("healthy", 3, 3, True)
