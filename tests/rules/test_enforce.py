"""Each sentence of docs/rules.md, through the handler table. Commands are only ever text."""

import json
import time

import pytest

from terra_mem.commands.command import Command
from terra_mem.engine.handlers import handle_event
from terra_mem.rules.enforce import check_rules
from terra_mem.store.events import Event
from terra_mem.store.file_change import FileChange


def add_card(project, *rules, name="rule", scope="team", more=""):
    text = f"---\ntype: preference\ntitle: Mind the rule\n{more}rules: {json.dumps(rules)}\n---\n"
    folder = ".memory" if scope == "team" else ".git/terra-mem"
    return project.write(f"{folder}/learnings/{name}.md", text)


class Agent:
    def __init__(self, project, session="s1"):
        self.project, self.session = project, session
        self.memory = project.memory(for_agent=True)
        self.started = self.send("started", source="startup")

    def send(self, kind, text="", **fields):
        root = str(self.project.root)
        event = Event(kind, self.session, "claude", root, time.time(), text, **fields)
        return handle_event(self.memory.refresh(), event)

    def propose(self, command):
        return self.send("proposed", command)

    def is_stopped(self, command):
        return "Mind the rule" in self.propose(command).to_model

    def ran(self, command, code=0, output="", rewrites=None):
        self.propose(command)
        if rewrites:
            time.sleep(0.02)  # no real command starts within a tick of the file system's clock
            self.project.write(*rewrites)
        self.send("finished", command, exit_code=code, output=output)

    def edit(self, name, text):
        change = FileChange(str(self.project.root / name), lambda _: text)
        reply = self.send("editing", name, changes=(change,))
        if reply.verdict in ("allow", "warn"):
            self.project.write(name, text)
            self.send("edited", name)
        return reply

    def is_sent_back(self):
        return self.send("stopping").verdict == "pause"


@pytest.fixture
def shop(project):
    for name in ("api/cart.proto", "web/client/cart.ts", "src/app.py", "docs/guide.md"):
        project.write(name, "old\n")
    project.write(".gitignore", "*.log\n.env\n")
    project.commit()
    project.git("checkout", "-qB", "work")
    return project


HEREDOC = "\"$(cat <<'EOF'\n{}\nEOF\n)\""
COMMANDS = [
    (
        {"when": "run", "command": ["git commit --no-verify", "rm -rf", "git push -f"]},
        ["git commit -nm x", "rm -f -R build", "sudo rm -fr build", "git push origin a --force"],
        ["git commit -m 'no -n here'", "rm -r build", "git push --force-with-lease", "git log -n1"],
    ),
    (
        {"when": "run", "command": ["npm run test", "pnpm lint", "bun test", "npm install"]},
        ["npm test", "pnpm run lint", "bun test a", "npm i", "bash -c 'cd web; npm run test'"],
        ["npm run test:unit", "bun run test", "npm run install", "ssh ci npm test"],
    ),
    (
        {"when": "run", "command": ["./scripts/ship.sh", "rails db:reset", "CI=1 tox"]},
        ["bash scripts/ship.sh", "cd scripts && ./ship.sh", "bin/rails db:reset", "CI=1 tox -q"],
        ["cat scripts/ship.sh", "other/ship.sh", "rails db:migrate", "tox"],
    ),
    (
        {"when": "run", "command": ["cargo clippy -- -D warnings", "acme up --env=prod"]},
        ["cargo clippy --all-targets -- -D warnings", "acme up --env prod"],
        ["cargo clippy", "acme up --env dev"],
    ),
    (
        {"when": "run", "command": "npm", "paths": "web/", "except_paths": "web/legacy/"},
        ["cd web && npm ci", "(cd web/client; npm ci)"],
        ["npm ci", "cd web/legacy && npm ci", "cd /tmp/web && npm ci"],
    ),
    (
        {"when": "run", "command": "psql", "matches": "(?i)truncate", "unless_matches": "^LOCAL=1"},
        ["psql -c 'TRUNCATE a'", "env A=1 psql <<EOF\ntruncate a;\nEOF"],
        ["LOCAL=1 psql -c 'truncate a'", "echo truncate; psql -l"],
    ),
    (
        {"when": "edit", "paths": ["web/client/"]},
        [
            *("echo a >> web/client/cart.ts", "cd web && date | tee client/b.ts"),
            *(
                "sed -i '' -e s/a/b/ web/client/*.ts",
                "touch web/client/x",
                "cp src/app.py web/client",
            ),
            *("git mv src/app.py web/client/", "perl -pi -e s/a/b/ web/client/cart.ts"),
        ],
        [
            *("cat web/client/cart.ts > /tmp/a", "sed -n 1p web/client/cart.ts 2>&1"),
            *("cp web/client/cart.ts src/", "rm web/client/cart.ts", "echo '> web/client/a'"),
        ],
    ),
    (
        {"when": "edit", "paths": "*.py", "matches": r"^\s*print\(", "skip_comments": True},
        ["cat > b.py <<'E'\nx = 1\nprint(x)\nE", "sed -i 's/old/print(1)/' src/app.py"],
        ["echo '# print(x)' >> b.py", "echo 'print(x)' > b.md", "sed -i 's/print(/log(/' b.py"],
    ),
    (
        {"when": "edit", "paths": "docs/", "new": True},
        ["touch docs/new.md", "cp docs/guide.md docs/copy.md"],
        ["echo a > docs/guide.md"],
    ),
    (
        {"when": "delete", "paths": "api/*.proto"},
        ["rm api/cart.proto", "rm -r api", "mv api old", "git rm -q api/cart.proto", "rm api/*"],
        ["git rm --cached api/cart.proto", "cp -r api old", "rm src/app.py"],
    ),
    (
        {"when": "commit", "matches": "(?im)^co-authored-by:"},
        [
            "git commit -m " + HEREDOC.format("Fix\n\nCo-Authored-By: A <a@b.c>"),
            "git commit -am Fix -m 'Co-authored-by: A'",
            "git commit -m Fix --trailer Co-authored-by=A",
            "git commit -F - <<E\nFix\n\nCo-authored-by: A\nE",
            "printf 'Fix\\n\\nCo-authored-by: A' > /tmp/m && git -C src commit -F /tmp/m",
        ],
        ["git commit -m 'Drop co-authored-by: lines'", "git log --grep Co-authored-by: commit"],
    ),
    (
        {"when": "commit", "unless_matches": "^(feat|fix): "},
        ["git commit -m Stuff", 'git commit -am"Stuff"', "git commit --message=Stuff"],
        [
            *("git commit -m 'fix: a'", "git commit --amend --no-edit", 'git commit -m "$TEXT"'),
            "git commit -m " + HEREDOC.format("feat: a\n\nb"),
        ],
    ),
    (
        {"when": "commit"},
        ["git commit", "git -c a=b commit --amend"],
        ["git commit --dry-run", "git show commit", "cd /tmp/other && git commit -m a"],
    ),
    (
        {"when": ["commit", "push"], "branches": ["main", "release/*"]},
        [
            *("git push origin main", "git push origin HEAD:refs/heads/release/1"),
            *("git switch main && git commit -m a", "git checkout main; git push -u origin HEAD"),
        ],
        ["git push", "git push origin main:work", "git commit -m main", "git push -n origin main"],
    ),
    (
        {"when": "branch", "unless_matches": "^(feat|fix)/"},
        ["git checkout -b a", "git switch -c a", "git branch a", "git worktree add -b a ../a"],
        ["git switch -c fix/a", "git branch -d a", "git branch --list a", "git checkout a"],
    ),
]


@pytest.mark.parametrize(("rule", "breaking", "keeping"), COMMANDS)
def test_a_command_is_stopped_only_if_every_key_agrees(shop, rule, breaking, keeping):
    add_card(shop, rule)
    memory = shop.memory()
    stopped = [c for c in breaking + keeping if check_rules(memory, Command(c, str(shop.root)))]
    assert stopped == breaking


def test_a_commit_takes_what_is_staged_and_what_the_line_adds(shop):
    add_card(shop, {"when": "commit", "paths": ["docs/", ".env"]})
    agent = Agent(shop)
    for name in ("docs/guide.md", "src/app.py", ".env"):
        shop.write(name, "new\n")
    for line in ("git add . &&", "git add -u;", "cd docs && git add '*.md' &&", "git add -f .env;"):
        assert agent.is_stopped(f"{line} git commit -m a"), line
    for line in ("", "git add src &&", "cd src && git add . &&", "git add . ':!docs' &&"):
        assert not agent.is_stopped(f"{line} git commit -m a"), line
    assert agent.is_stopped("git commit -am a") and agent.is_stopped("git commit -m a docs")
    assert agent.is_stopped("make docs && git add docs/made.html && git commit -m a")
    shop.git("add", "docs")
    assert agent.is_stopped("git commit -m b")
    assert not agent.is_stopped("git commit -m b -- src/app.py")


def test_only_added_lines_outside_comments_count(shop):
    add_card(shop, {"when": "edit", "matches": r":\s*any\b", "skip_comments": True})
    shop.write("a.ts", "let a: any\n/*\nnote\n*/\n")
    agent = Agent(shop)
    assert agent.edit("a.ts", "let a: any\n/*\nnote: any\n*/\nf() // b: any\n").verdict == "allow"
    reply = agent.edit("a.ts", 'let a: any\r\nlet u = "http://a"; let b: any\r\n')
    assert reply.verdict == "pause" and "Line 2 of `a.ts`" in reply.to_model


def test_a_new_file_must_have_its_header_on_some_line(shop):
    add_card(shop, {"when": "edit", "new": True, "unless_matches": "^# SPDX"})
    agent = Agent(shop)
    assert agent.edit("a.py", "x = 1\n").verdict == "pause"
    assert agent.edit("b.py", "#!/bin/python\n# SPDX: MIT\nx = 1\n").verdict == "allow"


def test_a_link_does_not_hide_a_file_and_other_folders_are_not_ours(shop):
    add_card(shop, {"when": "edit", "paths": "cart.ts"})
    (shop.root / "link").symlink_to("web/client/cart.ts")
    agent = Agent(shop)
    assert agent.edit("link", "a").verdict == "pause"
    assert agent.edit("../elsewhere/cart.ts", "a").verdict == "allow"


def test_the_three_verdicts(shop):
    for verdict in ("warn", "pause", "block"):
        add_card(shop, {"when": "edit", "paths": verdict, "verdict": verdict}, name=verdict.title())
    agent = Agent(shop)
    assert [agent.edit("warn", "a").verdict for _ in "12"] == ["warn", "allow"]
    assert [agent.edit("pause", "a").verdict for _ in "12"] == ["pause", "allow"]
    assert [agent.edit("block", "a").verdict for _ in "12"] == ["block", "block"]
    assert "terra-mem allow Block" in agent.edit("block", "a").to_model
    shop.ok("allow", "Block")
    assert [agent.edit("block", "a").verdict for _ in "12"] == ["allow", "block"]
    assert "never blocks" in shop.run("allow", "Pause").stderr
    assert shop.memory().index.tally("Pause", "fired").times == 1


def test_a_draft_can_at_most_pause(shop):
    add_card(shop, {"when": "push", "verdict": "block"}, scope="local", more="status: draft\n")
    assert Agent(shop).propose("git push").verdict == "pause"


def test_a_rule_edited_in_place_stops_nothing_more(shop):
    add_card(shop, {"when": "edit", "paths": "src/"})
    agent = Agent(shop)
    add_card(shop, {"when": "edit", "paths": "docs/"})
    assert agent.edit("src/app.py", "a").verdict == "allow"


def test_a_check_must_pass_after_the_last_change(shop):
    add_card(shop, {"when": "commit", "paths": "*.py", "unless_ran": [["pytest", "make test"]]})
    agent = Agent(shop)
    agent.ran("pytest")
    agent.edit("src/app.py", "a")
    assert "Fix: run `pytest`" in agent.propose("git commit -am 1").to_model
    agent.ran("pytest", code=1)
    agent.ran("pytest --version")
    agent.ran("pytest | tail -1", output="1 failed, 2 passed in 0.1s")
    for line in ("", "pytest;", "pytest | tail &&", "pytest && touch b.py &&", "pytest ||"):
        assert agent.is_stopped(f"{line} git commit -am 2"), line
    for line in ("make test &&", "bash -c 'uv run pytest' && git add . &&", "set -e; pytest;"):
        assert not agent.is_stopped(f"{line} git commit -am 3"), line
    assert not agent.is_stopped("pytest && git commit -am " + HEREDOC.format("a"))
    agent.ran("python -m pytest -q 2>&1 | tail -1", output="3 passed in 0.1s")
    agent.edit("docs/guide.md", "a")
    assert not agent.is_stopped("git commit -am 4")


def test_insisting_on_one_push_does_not_excuse_the_next(shop):
    add_card(shop, {"when": "push", "unless_ran": "pytest"})
    agent = Agent(shop)
    assert not agent.is_stopped("git push origin")
    agent.edit("src/app.py", "a")
    assert agent.is_stopped("git push") and not agent.is_stopped("git push")
    agent.ran("git push")
    agent.edit("src/app.py", "b")
    assert agent.is_stopped("git push")


def test_what_the_commands_rewrite_is_no_later_change(shop):
    add_card(shop, {"when": "finish", "unless_ran": ["pytest", "black"]})
    agent = Agent(shop)
    agent.edit("src/app.py", "a")
    agent.ran("pytest | tee out.txt", output="3 passed")
    agent.ran("black .", rewrites=("src/app.py", "b"))
    assert not agent.is_sent_back()
    agent.ran("python generate.py", rewrites=("src/app.py", "c"))
    assert agent.is_sent_back()


@pytest.mark.parametrize("how", ["change", "create", "delete", "commit"])
def test_a_scripts_work_is_seen_at_the_end_of_the_turn(shop, how):
    add_card(shop, {"when": "finish", "paths": "api/", "unless_changed": "web/client/"})
    agent = Agent(shop)
    if how == "delete":
        (shop.root / "api/cart.proto").unlink()
    else:
        shop.write("api/new dir/é.proto" if how == "create" else "api/cart.proto", "new\n")
    if how == "commit":
        shop.commit()
    assert agent.is_sent_back()
    shop.write("api/other.proto", "new\n")
    shop.write("web/client/cart.ts", "new\n")
    assert not agent.is_sent_back() and not agent.is_sent_back()


def test_what_the_session_did_not_change_breaks_nothing(shop):
    add_card(shop, {"when": "finish"})
    shop.write("src/app.py", "dirty\n")
    (shop.root / "docs/guide.md").unlink()
    agent = Agent(shop)
    shop.write("src/app.py", "dirty\n")
    shop.write("docs/build.log", "ignored\n")
    agent.edit("api/cart.proto", "new\n")
    agent.edit("api/cart.proto", "old\n")
    assert not agent.is_sent_back()
    time.sleep(0.02)
    shop.write("by-hand.txt", "between two turns\n")
    agent.send("prompt", "What does this do?")
    assert not agent.is_sent_back()
    shop.write("src/app.py", "dirtier\n")
    assert agent.is_sent_back()


def test_a_pull_is_not_the_sessions_work(shop):
    add_card(shop, {"when": "finish"})
    shop.commit()
    theirs = shop.clone("theirs")
    agent = Agent(shop)
    theirs.write("src/app.py", "theirs\n")
    theirs.commit()
    shop.git("pull", "-q", "--ff-only", str(theirs.root), "work")
    assert not agent.is_sent_back()


def test_the_agent_is_sent_back_once_a_turn_and_only_for_new_work(shop):
    add_card(shop, {"when": "finish", "unless_ran": "make test", "verdict": "block"})
    agent = Agent(shop)
    agent.edit("src/app.py", "a")
    assert agent.is_sent_back()
    agent.edit("src/app.py", "b")
    assert not agent.is_sent_back()
    agent.send("prompt", "Why?")
    assert not agent.is_sent_back()
    agent.edit("src/app.py", "c")
    assert agent.is_sent_back()


def test_without_git_the_edits_that_we_saw_count(home, project):
    plain = type(project)(home / "plain")
    plain.root.mkdir()
    plain.ok("init")
    add_card(plain, {"when": "finish", "unless_ran": "make"})
    agent = Agent(plain)
    agent.ran("echo a > b.c", rewrites=("b.c", "a"))
    assert agent.is_sent_back()


def test_a_project_below_the_top_of_its_repository(shop):
    web = type(shop)(shop.root / "web")
    web.write(".memory/config.toml", "format = 1\n")
    web.ok("trust", "--yes")
    add_card(web, {"when": ["commit", "finish"], "paths": "/client/"})
    agent = Agent(web)
    web.write("client/cart.ts", "new\n")
    assert agent.is_stopped("cd .. && git commit -am a")
    shop.commit()
    assert agent.is_sent_back()


def test_a_procedure_is_valid_and_does_not_fire(shop):
    add_card(shop, {"when": "commit", "procedure": "lint"})
    agent = Agent(shop)
    assert not agent.started.to_user and not agent.is_stopped("git commit -m a")


def test_an_invalid_rule_is_named_and_the_others_hold(shop):
    bad = [{"when": "edit", "path": "a"}, {"when": "push", "matches": "(?=a)"}, "no commits"]
    add_card(shop, *bad, {"when": "commit"})
    agent = Agent(shop)
    assert "rule.md" in agent.started.to_user
    assert agent.is_stopped("git commit") and not agent.is_stopped("git push a")
    assert agent.edit("b", "a").verdict == "allow"


@pytest.mark.parametrize("pattern", ["(a+)+$", "[ab]*a[ab]{999}c", r"(\w*){200}!"])
def test_a_hostile_pattern_ends_on_a_huge_write(shop, pattern):
    add_card(shop, {"when": "edit", "matches": pattern, "paths": "*a*a*a*a*a*a*a*a*a*a*b"})
    agent = Agent(shop)
    text = "".join(f"{n:b}" for n in range(800_000)).replace("0", "a").replace("1", "b") + "b."
    assert agent.edit("a" * 200 + "b", text).verdict == "allow"
    assert agent.edit("b" + "a" * 200, "aaa").verdict == "allow"


NO_SECRET = {"when": "edit", "matches": "SECRET", "verdict": "block"}


def test_a_block_finds_its_line_after_millions_of_blank_ones(shop):
    add_card(shop, NO_SECRET)
    reply = Agent(shop).edit("big.txt", "\n" * 7_000_000 + "SECRET\n")
    assert reply.verdict == "block"
    assert "Line 7000001 of `big.txt`" in reply.to_model


def test_what_is_too_large_to_check_against_a_block_is_paused_and_named_each_time(shop):
    add_card(shop, NO_SECRET)
    agent = Agent(shop)
    for name in ("a.txt", "b.txt"):
        command = f"cat > {name} <<EOF\n{'x' * 1_200_000}\nSECRET\nEOF"
        reply = agent.propose(command)
        assert (reply.verdict, "smaller parts" in reply.to_model) == ("pause", True)
        again = agent.propose(command)
        assert (again.verdict, "was not checked" in again.to_user) == ("allow", True)


def test_a_search_that_runs_out_of_time_pauses_only_for_a_block(shop, monkeypatch):
    monkeypatch.setattr("terra_mem.rules.judge.SEARCH_SECONDS", -1)
    add_card(shop, NO_SECRET | {"paths": "src/"}, {"when": "edit", "matches": "TODO"})
    agent = Agent(shop)
    assert agent.edit("src/app.py", "new\n").verdict == "pause"
    reply = agent.edit("docs/guide.md", "new\n")
    assert (reply.verdict, "was not checked" in reply.to_user) == ("allow", True)


def test_a_command_in_a_linked_worktree_is_held_to_the_rules(shop, tmp_path):
    rules = {"when": "edit", "paths": "web/client/"}, {"when": "run", "paths": "api/"}
    add_card(shop, *rules)
    other = tmp_path / "other"
    shop.git("worktree", "add", "-q", "-b", "other", str(other))
    agent = Agent(shop)
    assert agent.is_stopped(f"touch {other}/web/client/a.ts")
    assert agent.is_stopped(f"cd {other}/api && make")
    assert not agent.is_stopped(f"touch {other}/src/a.py")


def test_a_commit_does_not_take_what_the_line_unstages(shop):
    add_card(shop, {"when": "commit", "paths": "api/"})
    shop.write("api/cart.proto", "new\n")
    agent = Agent(shop)
    assert not agent.is_stopped("git add -A && git reset HEAD api && git commit -m a")
    assert not agent.is_stopped("git add . && git restore --staged api/ && git commit -m a")
    assert agent.is_stopped("git add -A && git reset src && git commit -m a")
    assert agent.is_stopped("git reset api && git add -A && git commit -m a")


def test_a_message_is_read_from_the_file_that_cat_prints(shop):
    add_card(shop, {"when": "commit", "unless_matches": "^fix: "})
    shop.write("bad.txt", "Stuff\n")
    shop.write("good.txt", "fix: the cart\n")
    agent = Agent(shop)
    assert "must match `^fix: `" in agent.propose('git commit -m "$(cat bad.txt)"').to_model
    assert not agent.is_stopped('git commit -m "$(cat good.txt)"')
    assert not agent.is_stopped('git commit -m "$(cat missing.txt)"')


def test_a_trial_run_counts_only_where_the_rule_asks_for_it(shop):
    add_card(shop, {"when": "commit", "unless_ran": ["pytest", "npm publish --dry-run"]})
    agent = Agent(shop)
    agent.edit("src/app.py", "new\n")
    assert not agent.is_stopped("pytest && npm publish --dry-run && git commit -am a")
    agent.ran("npm publish --dry-run")
    agent.ran("pytest --collect-only")
    assert "run `pytest` first" in agent.propose("git commit -am b").to_model
    agent.ran("pytest")
    assert not agent.is_stopped("git commit -am c")


def test_a_resumed_session_answers_for_its_earlier_edits(shop):
    add_card(shop, {"when": "commit", "paths": "src/", "unless_ran": "pytest"})
    agent = Agent(shop)
    agent.edit("src/app.py", "new\n")
    agent.send("ended")
    agent.send("started", source="resume")
    assert agent.is_stopped("git commit -am a")
    agent.ran("pytest")
    assert not agent.is_stopped("git commit -am b")
