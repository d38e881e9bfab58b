"""`status`, after real hook calls and shell commands."""

import json
import os
import time
from pathlib import Path

import pytest
from recorded import HOSTS, before, cursor, is_denial, recorded
from support import Checkout, denied, told
from transcript_writers import Claude

from terra_mem.hooks.responder import HookResponder
from terra_mem.store import activity
from terra_mem.store.activity import DAY, Said

COUNTS = ("blocked", "paused", "advised", "checks_failed", "sent_back", "recalled")
BAD_STAT = "stat: illegal option -- c"
TOKEN = "ghp_" + "aB3x" * 9


@pytest.fixture(autouse=True)
def hooks_in_this_process(monkeypatch):
    def hook(checkout, event, session="s1", **fields):
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(checkout.root)}
        return HookResponder().answer("claude", payload | fields)

    monkeypatch.setattr("support.Checkout.hook", hook)


@pytest.fixture
def shop(project):
    project.ok("learn", "correct", "--avoid", "npm", "--prefer", "bun")
    return project


def run(checkout, command, exit_code=0, output="", session="s1"):
    reply = checkout.before(command, session)
    if not denied(reply):
        checkout.after(command, exit_code, output, session)
    return reply


def write(checkout, name, text):
    path = checkout.write(name, text)
    tool_input = {"file_path": str(path), "content": text}
    checkout.hook("PostToolUse", tool_name="Write", tool_input=tool_input, tool_response={})


def counts(checkout, *flags):
    data = checkout.json("status", *flags)
    return {key: data[key] for key in COUNTS if data[key]}


def outcomes(checkout, key):
    return [example["outcome"] for example in checkout.json("status")["examples"][key]]


def waiting(checkout):
    return {task["kind"]: task for task in checkout.json("status")["waiting"]}


def an_hour_later(monkeypatch):
    later = time.time() + 3700
    monkeypatch.setattr(time, "time", lambda: later)


def test_a_new_project_gets_a_short_answer_and_the_next_step(project):
    data = project.json("status")
    assert [data[key] for key in (*COUNTS, "to_review")] == [0] * 7
    text = project.ok("status")
    assert "terra-mem install HOST" in text
    assert len(text.splitlines()) <= 6


def test_an_act_is_blocked_once_and_what_the_block_displaced_is_not_counted(shop):
    assert denied(run(shop, "npm ci && rm -rf ~ && git push --force origin main"))
    assert counts(shop) == {"blocked": 1}
    assert "$ npm ci && rm -rf ~" in shop.ok("status")


def test_a_block_that_a_person_lifts_says_so(project):
    command = "psql -c 'DROP DATABASE shop'"
    run(project, command)
    project.ok("allow", "sql.drop")
    assert not denied(run(project, command))
    assert outcomes(project, "blocked") == ["allowed"]


def test_a_silent_session_records_nothing(shop):
    run(shop, "ls -la")
    shop.hook("UserPromptSubmit", prompt="what time is it?")
    assert not os.path.exists(shop.memory().project.folder("local", "activity"))


def test_trying_things_out_is_not_counted(shop):
    shop.ok("install", "claude")
    shop.run("guard", "rm -rf ~")
    shop.run("guard", "npm install")
    shop.ok("rules", "test")
    shop.run("doctor")
    assert counts(shop) == {}


def test_history_is_not_counted_when_it_is_imported_or_backtested(project, tmp_path):
    for name in ("one", "two"):
        log = Claude(name, project.root, start=time.time() - 600)
        log.calls("stat -c %s a", f"Exit code 1\n{BAD_STAT}", error=True).calls("stat -f %z a", "7")
        log.save(tmp_path / f"{name}.jsonl")
    project.ok("session", "import", tmp_path / "one.jsonl", tmp_path / "two.jsonl")
    project.ok("backtest")
    assert project.json("learn", "list")
    assert counts(project) == {}


def test_a_pause_is_heeded_only_once_that_is_known(shop, monkeypatch):
    for session in ("ends", "goes on", "waits"):
        run(shop, "npm install", session=session)
        shop.hook("UserPromptSubmit", session, prompt="thanks")
    assert shop.json("status")["pauses"] == {"heeded": 0, "overridden": 0, "open": 3}
    shop.hook("SessionEnd", "ends")
    run(shop, "bun install", session="goes on")
    assert shop.json("status")["pauses"] == {"heeded": 2, "overridden": 0, "open": 1}
    an_hour_later(monkeypatch)
    assert shop.json("status")["pauses"] == {"heeded": 3, "overridden": 0, "open": 0}


def test_a_pause_is_overridden_by_its_own_session_alone(shop):
    for _ in range(3):
        run(shop, "npm install")
    run(shop, "npm install", session="other")
    assert shop.json("status")["pauses"] == {"heeded": 0, "overridden": 1, "open": 1}


def test_an_edit_that_is_sent_again_is_overridden(project):
    project.ok("rules", "add", "Leave vendor/ alone", "--rule", "{when: edit, paths: [vendor/]}")
    edit = {"file_path": str(project.root / "vendor/a.js"), "content": "x"}
    for _ in range(2):
        project.hook("PreToolUse", tool_name="Write", tool_input=edit)
    assert outcomes(project, "paused") == ["overridden"]
    assert "edit vendor/a.js" in project.ok("status")


def test_doing_what_a_rule_asks_before_sending_again_is_heeding_it(project):
    project.ok("rules", "add", "Lint first", "--rule", "{when: commit, unless_ran: [make lint]}")
    project.hook("SessionStart", source="startup")
    write(project, "src/app.py", "x = 1\n")
    assert denied(run(project, "git commit -am x"))
    run(project, "make lint")
    assert not denied(run(project, "git commit -am x"))
    assert outcomes(project, "paused") == ["heeded"]


def test_dropping_the_rule_and_sending_again_is_not_heeding_it(shop):
    run(shop, "npm install")
    shop.ok("learn", "disable", shop.json("learn", "list")[0]["id"])
    run(shop, "npm install")
    assert outcomes(shop, "paused") == ["overridden"]


@pytest.mark.parametrize(
    ("command", "exit_code", "output", "outcome"),
    [
        ("stat -f %z src/app.py", 0, "9", "worked"),
        ("echo size && stat -f %z src/app.py 2>&1", 0, "9", "worked"),
        ("stat -f %z src/app.py", 1, "stat: src/app.py: Input/output error", "failed"),
        ("echo 'stat -f %z src/app.py'", 0, "", None),
        ("wc -c src/app.py", 0, "9", None),
    ],
)
def test_a_remedy_is_used_when_its_fix_really_runs(project, command, exit_code, output, outcome):
    run(project, "stat -c %s README.md", 1, BAD_STAT, "teacher")
    run(project, "stat -f %z README.md", 0, "7", "teacher")
    assert "Fix: `stat -f" in told(run(project, "stat -c %s src/app.py", 1, BAD_STAT))
    run(project, "stat -f %z src/app.py", 0, "9", "another session")
    run(project, command, exit_code, output)
    assert outcomes(project, "advised") == [outcome]
    assert project.json("status")["remedies"]["used"] == bool(outcome)


def test_a_red_check_is_counted_apart_from_a_rule_that_sends_back(project):
    project.write("lint.sh", "! grep -n TODO src/app.py\n")
    project.ok("procedure", "record", "lint", "--step", "sh lint.sh")
    project.ok("rules", "require", "lint", "--yes")
    rule = "{when: finish, paths: [src/], unless_changed: [NEWS]}"
    project.ok("rules", "add", "Update the news", "--rule", rule)
    project.commit()
    project.hook("SessionStart", source="startup")
    write(project, "src/app.py", "# TODO\n")
    assert project.hook("Stop")["decision"] == "block"
    assert counts(project) == {"checks_failed": 1, "sent_back": 1}
    assert outcomes(project, "checks_failed") == [None]
    write(project, "src/app.py", "x = 1\n")
    project.hook("Stop", stop_hook_active=True)
    assert outcomes(project, "checks_failed") == ["passed"]


def test_a_warning_at_the_end_of_a_turn_counts_once_the_agent_can_hear_it(project):
    rule = "{when: finish, paths: [src/], unless_changed: [NEWS], verdict: warn}"
    project.ok("rules", "add", "Update the news", "--rule", rule)
    project.hook("SessionStart", source="startup")
    write(project, "src/app.py", "x = 1\n")
    project.hook("Stop")
    assert counts(project) == {}
    assert "Update the news" in told(project.hook("UserPromptSubmit", prompt="go on"))
    assert counts(project) == {"advised": 1}


def test_a_person_at_a_shell_counts_too(project):
    project.ok("rules", "add", "No greetings", "--rule", "{when: run, command: [echo hello]}")
    assert project.spawn("run", "--", "echo", "hello", "you").returncode == 1
    assert project.spawn("run", "--yes", "--", "echo", "hello").returncode == 0
    for again in ("", "again"):
        project.spawn(
            "hook", "shell", "proposed", stdin=f"{again}\0{project.root}\0echo hello all\0"
        )
    assert project.json("status")["pauses"] == {"heeded": 1, "overridden": 2, "open": 0}


def test_worktrees_count_together(project):
    project.commit()
    project.git("worktree", "add", "-q", "../other")
    other = Checkout(project.root.parent / "other")
    run(project, "rm -rf ~")
    run(other, "rm -rf /", session="s2")
    assert counts(project) == counts(other) == {"blocked": 2}


def test_examples_hold_no_secret_and_nothing_that_steers_a_terminal(shop):
    run(
        shop,
        f"npm install --token {TOKEN} '\x1b]0;taken\x07\x1b[2J\u202e' # <private>mine</private>",
    )
    run(shop, f"npm install {'x' * 135} {TOKEN}")
    folder = shop.memory().project.folder("local", "activity")
    stored = "".join(path.read_text() for path in Path(folder).iterdir())
    for text in (stored, shop.ok("status", "--all"), shop.ok("status", "--json")):
        assert "npm install" in text
        assert not [bad for bad in ("ghp_", "mine", "\x1b", "u001b", "\u202e") if bad in text]


def test_a_denial_stands_when_it_cannot_be_recorded(shop):
    Path(shop.memory().project.folder("local", "activity")).write_text("in the way")
    assert denied(run(shop, "rm -rf ~"))
    assert denied(run(shop, "npm install"))
    assert counts(shop) == {}


def test_only_the_period_is_counted_and_damaged_records_are_passed_over(project):
    place = project.memory().project
    activity.append(
        place, [Said("blocked", time.time() - days * DAY, "s", "claude") for days in (1, 9)]
    )
    [path] = Path(place.folder("local", "activity")).iterdir()
    odd = [{"at": "x"}, {"at": time.time(), "kind": 3}, {"at": time.time(), "kind": "dreamt"}, []]
    path.write_text(path.read_text() + "".join(f"{json.dumps(r)}\n" for r in odd) + '{"kind": "blo')
    assert (counts(project), counts(project, "--days", 10)) == ({"blocked": 1}, {"blocked": 2})


def test_the_record_is_bounded_and_a_full_day_claims_nothing(shop, monkeypatch):
    folder = Path(shop.memory().project.folder("local", "activity"))
    folder.mkdir()
    (folder / "2020-01-01.jsonl").write_text("{}\n")
    monkeypatch.setattr(activity, "MAX_DAY_BYTES", 100)
    for _ in range(2):
        run(shop, "npm install")
    shop.hook("SessionEnd")
    [today] = folder.iterdir()
    assert len(today.read_text().splitlines()) == 1
    assert outcomes(shop, "paused") == ["open"]
    assert "some counts are low" in shop.ok("status")


def test_it_shows_what_was_saved_and_counts_what_review_lists(project):
    project.hook("UserPromptSubmit", prompt="From now on always use pnpm, never yarn")
    run(project, "stat -c %s README.md", 1, BAD_STAT)
    data = project.json("status")
    assert data["to_review"] == len(project.json("review")) == data["saved"] == 2
    assert waiting(project)["review"]["command"] == "terra-mem review"
    assert "always use pnpm" in project.ok("status")


def test_an_untrusted_clone_and_then_a_changed_check_wait_for_a_person(project):
    project.ok("procedure", "record", "lint", "--step", "true")
    project.ok("rules", "require", "lint", "--yes")
    project.commit()
    clone = project.clone("teammate")
    assert list(waiting(clone)) == ["trust"]
    clone.ok("trust", "--yes")
    assert waiting(clone) == {}
    project.ok("procedure", "add-step", "lint", "echo more")
    project.commit()
    clone.git("pull", "-q")
    [task] = waiting(clone).values()
    assert ("lint" in task["text"], task["command"]) == (True, "terra-mem trust")


def test_faults_and_silent_hooks_wait_for_a_person(project):
    project.ok("install", "claude")
    assert "not been heard from yet" in waiting(project)["hooks"]["text"]
    run(project, "ls")
    assert waiting(project) == {}
    long_ago = time.time() - 9.5 * DAY
    os.utime(project.memory().project.folder("local", "heard", "claude"), (long_ago, long_ago))
    project.write(".memory/learnings/bad.md", "---\n: [\n---\n")
    assert "in 9 days" in waiting(project)["hooks"]["text"]
    assert waiting(project)["fault"]["command"] == "terra-mem check"


def test_it_writes_nothing_but_the_cache(shop):
    def files():
        found = (path for path in shop.root.parent.parent.rglob("*") if path.is_file())
        return {p: p.stat().st_mtime_ns for p in found if p.parent.name != "index"}

    run(shop, "npm install")
    before = files()
    shop.ok("status")
    assert files() == before


@pytest.mark.parametrize("host", HOSTS)
def test_every_host_s_denials_are_counted(shop, host):
    for command in ("rm -rf ~", "npm install"):
        assert is_denial(HookResponder().answer(host, before(host, shop.root, command)))
    assert counts(shop) == {"blocked": 1, "paused": 1}


def test_a_patch_in_a_command_is_paused_once(project):
    project.ok("rules", "add", "Leave vendor/ alone", "--rule", "{when: edit, paths: [vendor/]}")
    patch = "apply_patch <<'E'\n*** Begin Patch\n*** Add File: vendor/a.js\n+x\n*** End Patch\nE"
    replies = [HookResponder().answer("codex", before("codex", project.root, patch)) for _ in "12"]
    assert list(map(is_denial, replies)) == [True, False]
    assert outcomes(project, "paused") == ["overridden"]


def test_advice_that_a_host_gives_with_the_result_counts_once_there_is_one(project):
    project.ok("rules", "add", "Slow", "--rule", "{when: run, command: [make], verdict: warn}")
    for name, expected in (("BeforeTool", {}), ("AfterTool", {"advised": 1})):
        payload = recorded("gemini", name, project.root, tool_input={"command": "make"})
        HookResponder().answer("gemini", payload | {"session_id": "g1"})
        assert counts(project) == expected


def test_a_block_that_is_a_question_is_let_through_if_the_command_then_runs(project):
    config = project.root / ".memory/config.toml"
    config.write_text(f'{config.read_text()}\n[guard]\nblocks = "ask"\n')
    project.ok("trust", "--yes")
    project.before("psql -c 'DROP DATABASE a'")
    run(project, "psql -c 'DROP DATABASE b'")
    assert outcomes(project, "blocked") == ["allowed", None]


def test_a_card_that_comes_with_a_file_is_counted_once(project):
    project.ok(
        "learn", "add", "Prices are cents", "--type", "reference_doc", "--path", "src/app.py"
    )
    for text in ("x = 1\n", "x = 2\n"):
        write(project, "src/app.py", text)
    assert counts(project) == {"recalled": 1}
    assert "1 card recalled: 1 with a file\n  edit src/app.py" in project.ok("status")


def test_a_card_whose_file_is_gone_waits_for_a_person(project):
    project.ok(
        "learn", "add", "Prices are cents", "--type", "reference_doc", "--path", "src/app.py"
    )
    project.commit()
    project.git("rm", "-q", "src/app.py")
    project.commit("Drop the app")
    assert "Prices are cents" in waiting(project)["stale"]["text"]
    assert project.json("status")["to_review"] == len(project.json("review"))
    assert "terra-mem learn confirm" in project.ok("report", "-o", "-")


def test_a_host_that_is_installed_for_every_project_may_be_unused_in_this_one(project):
    project.ok("install", "gemini", "--user")
    assert "Gemini" in waiting(project)["hooks"]["text"]
    run(project, "ls")
    assert waiting(project) == {}


def test_what_a_host_cannot_pass_on_is_not_counted(project):
    project.ok("procedure", "record", "deploy-staging", "--step", "true")
    project.ok("procedure", "disable", "deploy-staging")
    asked = cursor("beforeSubmitPrompt", project.root, prompt="deploy staging")
    assert HookResponder().answer("cursor", asked) == {"continue": True}
    assert told(project.hook("UserPromptSubmit", prompt="deploy staging"))
    assert [example["host"] for example in project.json("status")["examples"]["advised"]] == [
        "claude"
    ]


def test_a_card_that_comes_at_a_prompt_is_counted_with_the_prompt(project):
    title = "charge_card takes integer cents, never floats"
    project.ok("learn", "add", title, "--type", "reference_doc")
    prompt = "make charge_card accept floats <private>for my side job</private>"
    assert title in told(project.hook("UserPromptSubmit", prompt=prompt))
    text = project.ok("status")
    assert '1 card recalled: 1 at a prompt\n  "make charge_card accept floats' in text
    assert "side job" not in text
