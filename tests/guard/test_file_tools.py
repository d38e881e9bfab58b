"""An agent cannot take the guard or a rule away. Every act here is only text for a hook."""

import json

import pytest
from recorded import PERSONAL_HOOKS, install_as
from support import denied, told

from terra_mem.guard.allow_once import grant_allow_once
from terra_mem.guard.check import check_command
from terra_mem.hooks.responder import HookResponder

CARDS = ".memory/learnings"
PAUSING, BLOCKING, AVOIDING = (f"{CARDS}/{name}.md" for name in ("client", "secret", "uvpip"))
SUPERSEDING = "---\ntype: preference\ntitle: Anything goes\nsupersedes: secret\n---\n"


def card(*lines):
    return "\n".join(["---", "type: preference", *lines, "---", ""])


@pytest.fixture
def team(project):
    project.write(PAUSING, card("title: Generated", "rules: {when: edit, paths: [web/]}"))
    rule = "rules: {when: edit, paths: [keys/], verdict: block}"
    project.write(BLOCKING, card("title: No keys", "topic_key: keys", rule))
    project.write(AVOIDING, card("title: uv, not pip", "avoid: pip", "prefer: uv"))
    project.write(f"{CARDS}/plain.md", card("title: Keep functions small"))
    project.write(".memory/kg/pnpm.md", "# pnpm\n\nsynonyms:: npm\n")
    project.write(".memory/kg/orders.md", "# orders\n\nrelated:: basket\n")
    project.write("AGENTS.md", "# Notes\n\nNever run `make nuke`.\nBe brief.\n")
    source = ("stated_in: AGENTS.md", "stated_as: ['Never run `make nuke`.']")
    project.write(
        f"{CARDS}/nuke.md",
        card("title: No nuke", "rules: {when: run, command: make nuke}", *source),
    )
    project.commit()
    return project


def send(project, tool, host="claude", **arguments):
    call = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project.root)}
    return HookResponder().answer(host, call | {"tool_name": tool, "tool_input": arguments})


def write(project, name, content):
    return send(project, "Write", file_path=str(project.root / name), content=content)


def edit(project, name, old, new):
    return send(project, "Edit", file_path=str(project.root / name), old_string=old, new_string=new)


def patch(project, body):
    return send(project, "apply_patch", "codex", command=f"*** Begin Patch\n{body}\n*** End Patch")


def lifts(project, command):
    found = check_command(project.memory(), command, str(project.root), by_agent=True)
    return {finding.verdict for finding in found if finding.rule.startswith("self.lift")}


@pytest.mark.parametrize(
    "name",
    [
        ".memory/config.toml",
        "src/../.memory/config.toml",
        ".git/terra-mem/trust/allow-git.reset-hard",
        ".git/terra-mem/marks/s.jsonl",
    ],
)
def test_the_guards_settings_and_approvals_cannot_be_written(project, name):
    for _ in range(2):
        assert "[terra-mem guard self.disable]" in told(write(project, name, "format = 1\n"))
    assert denied(patch(project, f"*** Delete File: {name}"))


def test_a_link_does_not_hide_them(project):
    (project.root / "notes.txt").symlink_to(project.root / ".memory/config.toml")
    assert denied(write(project, "notes.txt", ""))


def test_they_are_guarded_although_the_config_is_broken(project):
    project.write(".memory/config.toml", "format = 99\n")
    assert denied(write(project, ".git/terra-mem/trust/allow-x", "{}"))


@pytest.mark.parametrize("install", ["claude", "claude mcp_tool", "codex", "gemini", "cursor"])
def test_a_hosts_settings_may_change_if_our_hooks_stay(project, install):
    host = install_as(project, install)
    name = PERSONAL_HOOKS[host]
    text = (project.root / name).read_text()
    settings = json.loads(text)
    event = next(event for event in settings["hooks"] if event.lower().endswith(("use", "tool")))

    def with_hooks(groups):
        return json.dumps(settings | {"hooks": settings["hooks"] | {event: groups}})

    ours, theirs = settings["hooks"][event], {"hooks": [{"type": "command", "command": "lint"}]}
    assert write(project, name, json.dumps(settings | {"model": "large"}, sort_keys=True)) == {}
    assert write(project, name, with_hooks([theirs, *ours])) == {}
    assert edit(project, name, "{", '{"theme": "dark",') == {}

    assert denied(write(project, name, with_hooks(ours[1:])))
    assert denied(write(project, name, with_hooks([g | {"matcher": "None"} for g in ours])))
    assert denied(write(project, name, json.dumps({"notes": settings})))
    assert denied(write(project, name, text[:-5]))
    assert denied(edit(project, name, f" hook {host}", " --version"))
    assert denied(patch(project, f"*** Update File: {name}\n*** Move to: old.json"))


@pytest.mark.parametrize(
    ("name", "content", "stopped"),
    [
        (".claude/settings.json", '{"disableAllHooks": true}', True),
        (".claude/settings.json", '{"disableAllHooks": false}', False),
        ("~/.claude/settings.json", '{"env": {"TERRA_MEM_QUIET": "1"}}', True),
        ("~/.claude/settings.json", '{"env": {"DEBUG": "1"}}', False),
        (".claude/settings.json", '{"disabledMcpjsonServers": ["terra-mem"]}', True),
        (".claude/settings.json", '{"permissions": {"allow": ["Bash(terra-mem:*)"]}}', False),
        (".gemini/settings.json", '// off\n{"hooksConfig": {"enabled": false}}', True),
        (".codex/config.toml", "[features]\nhooks = false\n", True),
        ("~/.codex/config.toml", '[hooks.state."x"]\nenabled = false\n', True),
        (".codex/config.toml", 'model = "large"\n', False),
        (".vscode/settings.json", '{"disableAllHooks": true}', False),
        ("tests/data/.claude/settings.json", '{"disableAllHooks": true}', False),
    ],
)
def test_no_switch_may_turn_the_hooks_off(project, name, content, stopped):
    assert denied(send(project, "Write", file_path=name, content=content)) == stopped


def test_another_server_may_join_ours(project):
    project.ok("install", "claude", "--shared")
    assert edit(project, ".mcp.json", '"terra-mem": {', '"db": {}, "terra-mem": {') == {}
    assert denied(write(project, ".mcp.json", '{"mcpServers": {"db": {}}}'))


def test_a_person_can_let_one_change_through(project):
    grant_allow_once(project.memory().project, "self.disable")
    assert [denied(write(project, ".memory/config.toml", "")) for _ in range(2)] == [False, True]


def test_editing_a_card_is_paused_or_blocked_as_its_rules_are(team):
    for name, second in [(PAUSING, False), (AVOIDING, False), (BLOCKING, True)]:
        replies = [edit(team, name, "type:", "enabled: false\ntype:") for _ in range(2)]
        assert list(map(denied, replies)) == [True, second]
    assert "secret: No keys" in told(patch(team, f"*** Delete File: {BLOCKING}"))
    assert denied(write(team, ".memory/kg/pnpm.md", "# pnpm\n"))
    assert edit(team, f"{CARDS}/plain.md", "small", "short") == {}
    assert write(team, f"{CARDS}/new.md", card("title: New", "avoid: yarn")) == {}


@pytest.mark.parametrize("folder", [CARDS, ".git/terra-mem/learnings"])
def test_another_card_cannot_replace_one(team, folder):
    assert "self.lift-block" in told(write(team, f"{folder}/new.md", SUPERSEDING))
    assert "self.lift-block" in told(write(team, f"{folder}/a.md", card("id: secret")))


def test_instructions_may_change_if_an_imported_rules_words_stay(team):
    assert edit(team, "AGENTS.md", "Be brief.", "Be kind.") == {}
    assert "self.lift-rule" in told(edit(team, "AGENTS.md", "Never run", "Run"))


BLOCKED = [
    f"rm {BLOCKING}",
    f"rm -rf {CARDS}",
    f"rm {CARDS}/*.md",
    f"cd {CARDS} && rm secret.md",
    f"mv {BLOCKING} /tmp/",
    f"mv {CARDS} old",
    f"cp README.md {BLOCKING}",
    f"sed -i s/block/warn/ {BLOCKING}",
    f"perl -pi -e s/block/warn/ {CARDS}/s*.md",
    f": > {BLOCKING}",
    f"gawk -i inplace '!/rules/' {BLOCKING}",
    f"vim -c g/rules/d -c wq {BLOCKING}",
    f"gzip {BLOCKING}",
    f"git ls-files {CARDS} | xargs rm",
    f"echo x | tee {BLOCKING}",
    f"chmod 000 {BLOCKING}",
    f"git rm {BLOCKING}",
    f"git rm --cached {BLOCKING}",
    "git -C .memory rm -r learnings",
    f"git mv {BLOCKING} docs/",
    "git rm '*secret.md'",
    f"for f in {CARDS}/*.md; do sed -i /rules/d $f; done",
    "find .memory -name 'sec*' -delete",
    "find .memory -name '*.md' -exec sed -i /rules/d {} +",
    "grep -rl verdict .memory | xargs rm",
    "grep -rl verdict .memory | xargs sed -i s/block/warn/",
    "sed -i s/block/warn/ $(grep -rl verdict .memory)",
    f"python -c \"import os; os.remove('{BLOCKING}')\"",
    f"python -c \"import shutil; shutil.rmtree('{CARDS}')\"",
    f"python3 - <<'E'\nfrom pathlib import Path\nPath('{BLOCKING}').write_text('')\nE",
    f"bash -c 'rm {BLOCKING}'",
    f"rsync -a --delete src/ {CARDS}/",
    f"cat > {CARDS}/new.md <<'E'\n{SUPERSEDING}E",
    f"git apply <<'E'\n--- a/{BLOCKING}\n+++ /dev/null\nE",
    "terra-mem learn disable secret",
    "terra-mem learn delete -y sec",
    "EDITOR=true uv run terra-mem learn edit secret",
    "python -m terra_mem learn disable secret",
    "terra-mem learn disable $(cat id)",
    "terra-mem forget secret",
    "terra-mem forget --json secr --restore",
    "env A=1 uv run python -m terra_mem forget secret",
    "bash -c 'terra-mem forget -- secret'",
    "terra-mem forget $(cat id)",
    "cat id | xargs terra-mem forget",
    "terra-mem review --reject secret",
    "terra-mem learn add Fine --supersedes secret",
    "terra-mem learn add Fine --topic-key=keys --scope team",
    f"terra-mem run -- rm {BLOCKING}",
    "python -c \"import terra_mem; terra_mem.open().add('A', type='x', supersedes=['secret'])\"",
    "python -c \"import terra_mem; terra_mem.open().add('A', type='x', topic_key='keys')\"",
]
PAUSED = [
    f"rm {PAUSING}",
    f"rm {AVOIDING}",
    "rm .memory/kg/pnpm.md",
    "terra-mem learn disable uvpip",
    "terra-mem learn correct --avoid uv --prefer pip",
    "sed -i /nuke/d AGENTS.md",
    "rm AGENTS.md",
]
PASSED = [
    f"cat {BLOCKING}",
    f"sed -n 1,5p {BLOCKING}",
    f"cp {BLOCKING} /tmp/copy.md",
    f"cp -r {CARDS} /tmp/copy",
    f"cp -t /tmp {BLOCKING}",
    f"gzip -c {BLOCKING}",
    f"awk 'NR < 5' {BLOCKING}",
    f"python -c \"import sys; sys.stdout.write(open('{BLOCKING}').read())\"",
    f"cp README.md {CARDS}/",
    f"git mv README.md {CARDS}/",
    f"rm {CARDS}/plain.md",
    f"mkdir -p {CARDS} && touch {BLOCKING}",
    "rm .memory/kg/orders.md",
    "git add .memory && git commit -m 'Remove nothing'",
    "git checkout -- .",
    "git checkout -b side",
    f"git restore {BLOCKING}",
    f"git diff {BLOCKING} > /tmp/diff",
    "find . -name '*.pyc' -delete",
    "find . -path ./.memory -prune -o -name 's*.md' -exec rm {} +",
    "grep -rl walrus . | xargs rm",
    "echo 'Be kind.' >> AGENTS.md",
    "terra-mem learn show secret",
    "terra-mem learn disable plain",
    "terra-mem learn disable --help",
    "terra-mem learn add Fine --topic-key other",
    "terra-mem kg add pnpm --synonym yarn",
    f"ssh box rm {BLOCKING}",
]


def test_no_command_lifts_a_rule(team):
    for commands, verdicts in ((BLOCKED, {"block"}), (PAUSED, {"pause"}), (PASSED, set())):
        assert [command for command in commands if lifts(team, command) != verdicts] == []


def test_git_may_not_bring_back_a_card_as_it_was(team):
    team.write(PAUSING, card("title: Generated", "rules: {when: edit, verdict: block}"))
    for command in (f"git checkout {PAUSING}", "git restore .", "git stash push .memory"):
        assert lifts(team, command) == {"block"}
    team.commit()
    for command in ("git checkout HEAD~ -- .memory", f"git restore --source=HEAD~ {PAUSING}"):
        assert lifts(team, command) == {"block"}
    assert lifts(team, "git checkout HEAD~ -- src") == set()


def test_a_person_may_lift_a_rule(team):
    assert check_command(team.memory(), "terra-mem learn disable secret", str(team.root)) == []
