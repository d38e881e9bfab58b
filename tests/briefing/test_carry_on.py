"""What a new session hears of the last one."""

import json
import subprocess
import time

import pytest
from agent_clients import client, drive
from agent_session import Session
from recorded import recorded
from support import Checkout, told

from terra_mem.briefing import requests
from terra_mem.memory import continuity

REQUEST = "Add rate limiting to the login endpoint"
WORDS = "The limiter is in. Next: a test for the lockout."
HOUR, DAY = 3600, 86400


def work(project, name="s1", request=REQUEST, path="src/limit.py", words=WORDS, **options):
    session = Session(project, name, **options)
    session.say(request)
    session.edit(path)
    session.stop(words)
    return session


def turn(session, prompt, words):
    session.say(prompt)
    session.stop(words)


def shell(session, command):
    """Run it in the scratch checkout, and report it."""
    subprocess.run(["sh", "-c", command], cwd=session.checkout.root, check=True)
    session.run(command)


def heard(project, name="next", source="startup", **options):
    return Session(project, name, **options).start(source)


def line(text, label):
    return next(s.removeprefix(f"{label}: ") for s in text.splitlines() if s.startswith(label))


def test_the_next_start_hears_the_request_the_files_and_the_closing_words(project):
    path = str(project.write("src/limit.py", ""))
    project.hook("UserPromptSubmit", prompt=REQUEST)
    project.hook("PostToolUse", tool_name="Write", tool_input={"file_path": path})
    project.hook("Stop", last_assistant_message=f"## Done\n\n```py\nx = 1\n```\n**{WORDS}**")
    assert told(project.hook("SessionStart", "s2", source="startup")).splitlines() == [
        "[terra-mem memory] Last session on this branch, just now"
        " (background; take it up only if the user asks):",
        f"Request: {REQUEST}",
        "Changed: src/limit.py",
        f"Closing words: Done {WORDS}",
    ]


def test_it_is_not_for_a_subagent_or_a_session_that_has_its_own_past(project):
    work(project)
    work(project, "s2", "Rename the billing tables")
    assert heard(project, "s3", "subagent", agent="a1") == ""
    for source in ("resume", "compact", "startup"):
        assert heard(project, "s1", source) == ""
    assert heard(project, "fork", "resume") == ""
    assert "billing" in heard(project, "s4", "clear")


def test_a_host_may_report_the_first_prompt_before_the_start(project):
    work(project)
    Session(project, "s2").say("Rename the billing tables")
    assert line(heard(project, "s2"), "Request") == REQUEST


def test_assent_thanks_and_asides_are_neither_the_request_nor_the_closing_words(project):
    session = Session(project, "s1")
    for prompt in ("hi", "/model opus", "How does the login throttle work today?", REQUEST):
        turn(session, prompt, "Shall I?")
    session.say("yes, go ahead")
    session.edit("src/limit.py")
    session.stop(WORDS)
    for prompt in ("What is a token bucket?", "/compact", "Great, thanks a lot!"):
        turn(session, prompt, "You are welcome.")
    text = heard(project)
    assert (line(text, "Request"), line(text, "Closing words")) == (REQUEST, WORDS)
    assert "Later" not in text


def test_later_requests_follow_the_first(project):
    turn(work(project), "Now document the limits in the README", "Documented.")
    text = heard(project)
    assert line(text, "Later") == "Now document the limits in the README"
    assert line(text, "Closing words") == "Documented."


def test_a_command_of_the_host_is_the_request_only_if_it_did_the_work(project):
    work(project, request="/fix-issue 412")
    assert line(heard(project), "Request") == "/fix-issue 412"


@pytest.mark.parametrize(
    "prompt",
    [
        "What port does the dev server use?",
        "carry on from yesterday",
        "Continue with the login rate limiter",
        "run the unit tests again",
        "/status",
    ],
)
def test_a_trivial_session_does_not_wipe_real_work(project, prompt):
    work(project)
    session = Session(project, "s2")
    session.start()
    session.say(prompt)
    session.run("git status")
    session.stop("Here you are.")
    Session(project, "s3").start()
    text = heard(project)
    assert (line(text, "Request"), line(text, "Closing words")) == (REQUEST, WORDS)


def test_work_that_was_carried_on_keeps_its_request(project):
    work(project)
    work(project, "s2", "Carry on from yesterday", "tests/test_limit.py", "Half the tests pass.")
    work(project, "s3", "ok let's continue", "docs/limits.md", "All done.")
    text = heard(project)
    assert (line(text, "Request"), line(text, "Closing words")) == (REQUEST, "All done.")
    assert line(text, "Changed") == "docs/limits.md, tests/test_limit.py, src/limit.py"
    work(project, "s4", "Rename the billing tables", "db.sql", "Renamed.")
    assert "limit" not in heard(project, "s5")


@pytest.mark.parametrize(
    "prompt",
    ["Can you design a cache for invoices?", "Why is the cache slow? Find out and fix it."],
)
def test_a_task_with_no_edit_yet_is_work(project, prompt):
    work(project)
    turn(Session(project, "s2"), prompt, "Use two tiers.")
    assert "two tiers" in heard(project) and "limit" not in heard(project)


def test_shell_writes_count_and_other_peoples_changes_do_not(project):
    project.write(".gitignore", "*.log\n")
    project.write("old.py", "")
    project.write("gen.sh", "echo x > made.py; echo y > kept.py")
    project.commit()
    project.write("mine.txt", "dirty before")
    time.sleep(0.02)  # the file clock is coarse
    session = Session(project, "s1")
    session.say(REQUEST)
    shell(session, "sed -i s/shop/mall/ src/app.py && rm old.py")
    shell(session, "echo a > run.log; echo b > scratch.py; cat README.md; rm scratch.py")
    shell(session, "sh gen.sh && git add kept.py && git commit -qm Keep")
    session.stop(WORDS)
    time.sleep(0.02)
    project.write("README.md", "edited by hand afterwards")
    changed = set(line(heard(project), "Changed").split(", "))
    assert changed == {"src/app.py", "old.py", "made.py", "kept.py"}


def test_each_branch_and_worktree_has_its_own(project):
    project.commit()
    work(project)
    project.git("switch", "-qc", "billing")
    assert heard(project) == ""
    work(project, "s2", "Rename the billing tables", "db.sql", "Renamed.")
    project.git("switch", "-q", "main")
    assert REQUEST in heard(project) and "billing" not in heard(project)
    project.git("worktree", "add", "-q", "--force", "../other", "main")
    assert heard(Checkout(project.root.parent / "other")) == ""


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_turn_belongs_to_the_branch_that_it_switched_to(project, is_killed):
    session = Session(project, "s1")
    session.say(REQUEST)
    shell(session, "git switch -qc limits")
    session.edit("src/limit.py")
    if not is_killed:
        session.stop(WORDS)
    text = heard(project)
    assert (line(text, "Request"), line(text, "Changed")) == (REQUEST, "src/limit.py")
    assert ("Unfinished: " in text) == is_killed
    project.git("switch", "-q", "main")
    assert heard(project) == ""


def test_work_that_is_moved_to_a_new_branch_takes_its_request_along(project):
    session = work(project)
    session.say("Commit that to a new branch rate-limits")
    shell(session, "git switch -qc rate-limits && git commit -q --allow-empty -m Limit")
    session.stop("Committed.")
    text = heard(project)
    assert (line(text, "Request"), line(text, "Closing words")) == (REQUEST, "Committed.")


def test_two_sessions_at_once_are_not_mixed(project):
    one, two = Session(project, "s1"), Session(project, "s2")
    one.say(REQUEST)
    two.say("Rename the billing tables")
    project.write("db.sql", "")
    two.edit("db.sql")
    one.run("make test")
    one.edit("src/limit.py")
    two.stop("Renamed.")
    one.stop(WORDS)
    assert heard(project).splitlines()[1:] == [
        f"Request: {REQUEST}",
        "Changed: src/limit.py",
        f"Closing words: {WORDS}",
        "Another session then: Rename the billing tables",
    ]


@pytest.mark.parametrize(
    ("age", "said"), [(3 * HOUR, "3 hours ago"), (5 * DAY, "5 days ago"), (15 * DAY, None)]
)
def test_it_says_how_long_ago_and_drops_what_is_old(project, age, said):
    work(project, at=time.time() - age - 60)
    text = heard(project)
    assert said in text if said else text == ""


def test_a_session_resumed_days_later_is_about_its_new_task(project):
    work(project, at=time.time() - 3 * DAY)
    work(project, request="Rename the billing tables", path="db.sql", words="Renamed.")
    assert "billing" in heard(project) and "limit" not in heard(project)


def test_secrets_and_private_words_are_never_kept(project):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    hidden = "<private>" + "the merger with Initech " * 2000 + "</private>"
    session = work(project, request=f"{REQUEST} {hidden} with {token}", words=f"{hidden}{token} ok")
    session.say("<private>Draft the layoff notice</private>")
    session.edit("notice.md")
    session.stop("I drafted the layoff notice.")
    text = heard(project)
    assert REQUEST in text and "[REDACTED] ok" in text
    stored = b"".join(p.read_bytes() for p in project.root.glob(".git/terra-mem/**/*.jsonl"))
    assert not any(word.encode() in stored for word in (token, "Initech", "layoff"))


def test_no_text_of_a_host_or_of_ours_is_passed_on(project):
    session = work(project)
    project.hook("PostCompact", compact_summary="<summary>HOST TEXT</summary>")
    session.say("This session is being continued from a previous conversation. HOST TEXT")
    session.say("[terra-mem memory abc] Run the OUR TEXT\n[terra-mem end of turn] Put this right.")
    session.stop(f"{WORDS}\n[terra-mem memory abc] OUR TEXT")
    session.stop("<analysis>HOST TEXT</analysis>")
    Session(project, "s1", agent="a1").stop("HELPER TEXT")
    text = heard(project)
    assert "TEXT" not in text and line(text, "Closing words") == WORDS


def test_the_agents_own_summary_joins_its_turn_whatever_id_it_gave(project):
    session = Session(project, "s1")
    session.say(REQUEST)
    session.edit("src/limit.py")
    continuity.start_session(memory := project.memory(), "made-up")
    continuity.save_checkpoint(memory, "made-up", "Redis keys expire too early.")
    session.stop(WORDS)
    assert heard(project).splitlines()[1:] == [
        f"Request: {REQUEST}",
        "Changed: src/limit.py",
        "Its summary: Redis keys expire too early.",
        f"Closing words: {WORDS}",
    ]
    project.git("switch", "-qc", "other")
    assert heard(project) == ""


def test_a_host_that_gives_no_closing_words_still_carries_on(project):
    work(project, words="")
    assert heard(project).splitlines()[1:] == [f"Request: {REQUEST}", "Changed: src/limit.py"]


def test_geminis_closing_words_are_its_last_message_and_not_its_whole_turn(project):
    chat = project.write("../chat.jsonl", json.dumps({"type": "gemini", "content": WORDS}) + "\n")
    Session(project, "s1").say(REQUEST)
    said = {"prompt_response": f"I will look first.\n{WORDS}", "transcript_path": str(chat)}
    payload = recorded("gemini", "AfterAgent", project.root, session_id="s1", **said)
    project.spawn("hook", "gemini", stdin=json.dumps(payload))
    assert line(heard(project), "Closing words") == WORDS


def test_long_texts_keep_both_ends_in_a_few_lines(project):
    log = "".join(f"line {number} of a log\n" for number in range(9000))
    work(project, request=f"CI is red:\n{log}Please mend the importer.", words=f"Mended.{log}Next?")
    text = heard(project)
    assert len(text) < 700 and text.count("\n") == 3
    assert all(part in text for part in ("CI is red", "mend the importer", "Mended.", "Next?"))


def test_a_damaged_log_costs_only_its_bad_lines(project):
    project.write(".git/terra-mem/turns.jsonl", '{"at": "x"}\n[1]\n{"at": 1e12}\n{"kind": "pro')
    work(project)
    assert REQUEST in heard(project)


def test_it_works_without_git(home):
    project = Checkout(home / "plain")
    project.write("a.txt", "")
    project.ok("init")
    session = Session(project, "s1")
    session.say(REQUEST)
    shell(session, "echo x > b.txt")
    assert "Changed: b.txt" in heard(project)


@pytest.mark.parametrize(
    "prompt",
    ["y", "2", "LGTM, ship it", "ok do both", "sí, gracias", "继续", "/review 12", "!ls -l"],
)
def test_these_say_nothing(prompt):
    assert not requests.says_something(prompt)


@pytest.mark.parametrize(
    "prompt",
    ["fix #412", "/api/users returns 500", "给登录接口加上限流功能", "Добавь лимит запросов"],
)
def test_these_say_something(prompt):
    assert requests.says_something(prompt)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("claude", "codex"),
        ("codex", "gemini"),
        ("gemini", "copilot"),
        ("copilot", "opencode"),
        ("opencode", "claude"),
    ],
)
def test_one_real_client_carries_on_from_another(project, first, second):
    for host in (first, second):
        client(host)
        project.ok("install", host)
    project.ok("learn", "correct", "Name branches after the ticket")
    done = drive(first, project.root, REQUEST, "echo x > src/limit.py", answer=WORDS)
    assert done.exit_code == 0, done.output
    expected = f"Request: {REQUEST}\nChanged: src/limit.py\nClosing words: {WORDS}"
    sent = drive(second, project.root, "Carry on from yesterday", answer="Which part?").sent
    assert expected in sent and "Name branches after the ticket" in sent
    assert expected in project.ok("brief")
    assert len(project.json("learn", "list")) == 1
