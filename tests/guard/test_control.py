"""`guard`, `allow` and the `[guard]` table."""

import json
import time
import tomllib
from pathlib import Path

import pytest
from support import Checkout, denied, told

from terra_mem.guard.settings import GUARD_APPROVAL, describe_relaxations, find_config_problems
from terra_mem.store.project import user_folder
from terra_mem.store.trust import approve

RELAX = '[[guard.relax]]\nrule = "git.reset-hard"\nto = "{}"\nreason = "a throwaway checkout"\n'
ADDED = """\
[[guard.rules]]
id = "shop.deploy"
match = ["make deploy-prod", "./scripts/ship.sh --env=prod*"]
unless = ["--check"]
reason = "Production is deployed by CI."
"""


def configure(shop, text, *, approved=False):
    shop.write(".memory/config.toml", f"format = 1\n{text}")
    if approved:
        memory = shop.memory()
        approve(memory.project, GUARD_APPROVAL, describe_relaxations(memory.config))


def verdict(shop, command):
    return shop.json("guard", command)["verdict"]


def test_guard_says_which_part_matched_which_rule(shop):
    done = shop.run("guard", "ls && git stash clear")
    assert (done.returncode, done.stdout) == (
        1,
        "block\n  block git.stash-clear: `git stash clear` drops every stash. Safer: look through"
        " them with `git stash list`. If the user really wants this, they can run `terra-mem allow"
        " git.stash-clear` in their own terminal to let it through once.\n",
    )


def test_split_and_long_flags_are_caught_and_prose_is_not(shop):
    caught = ["rm -r -f src", "rm --recursive --force src", "sh -c 'rm -rf src'"]
    assert [shop.run("guard", command).returncode for command in caught] == [1, 1, 1]
    assert shop.ok("guard", "git commit -m 'never rm -r -f src'") == "allow\n"
    assert (shop.root / "src" / "app.py").exists()


def test_guard_reads_standard_input_or_several_words_outside_a_project(home):
    nowhere = Checkout(home)
    assert nowhere.json("guard", stdin="\ufeffls\r\ngit reset --hard\r\n")["verdict"] == "block"
    assert nowhere.json("guard", "git", "push", "-f", "origin", "main")["verdict"] == "block"
    assert list(home.iterdir()) == [home / ".gitconfig"]


def test_guard_shows_project_rules(shop):
    shop.write(".memory/kg/bun.md", "# bun\n\nsynonyms:: npm\n")
    assert verdict(shop, "npm install") == "pause"


def test_a_grant_lets_one_command_through_and_guard_does_not_use_it(shop):
    shop.ok("allow", "Git.Reset-Hard")
    assert verdict(shop, "git reset --hard") == "block"
    assert denied(shop.before("git reset --hard && git clean -fd"))
    assert [denied(shop.before("git reset --hard")) for _ in range(2)] == [False, True]


def test_a_grant_ends_after_ten_minutes(shop):
    shop.ok("allow", "git.reset-hard")
    (grant,) = (shop.root / ".git/terra-mem/trust").glob("allow-*")
    assert json.loads(grant.read_text())["until"] == pytest.approx(time.time() + 600, abs=60)
    grant.write_text(json.dumps({"until": time.time() - 1}) + "\n")
    assert denied(shop.before("git reset --hard"))


def test_allow_refuses_what_it_cannot_grant(shop):
    assert "did you mean git.reset-hard?" in shop.run("allow", "git.reset_hard").stderr
    assert "never blocks" in shop.run("allow", "git.stash-drop").stderr


def test_an_agent_cannot_grant_itself(shop):
    assert "self.approve" in told(shop.before("terra-mem allow git.reset-hard"))


def test_an_added_rule_holds_at_once(shop):
    configure(shop, ADDED)
    assert verdict(shop, "cd infra && sudo make -j2 deploy-prod") == "block"
    assert verdict(shop, "scripts/ship.sh --env production") == "block"
    assert verdict(shop, "make deploy-prod --check; make test; echo make deploy-prod") == "allow"
    assert "Production is deployed by CI." in told(shop.before("make deploy-prod"))


def test_an_untrusted_clones_rules_say_nothing_to_an_agent(shop):
    configure(shop, ADDED)
    shop.commit()
    clone = shop.clone("copy")
    assert told(clone.before("make deploy-prod")) == ""
    assert denied(clone.before("git reset --hard"))


def test_relaxing_needs_approval_again_after_each_change(shop):
    configure(shop, RELAX.format("pause"))
    done = shop.run("guard", "git reset --hard")
    assert done.stdout.startswith("block") and "terra-mem trust" in done.stderr
    configure(shop, RELAX.format("pause"), approved=True)
    assert verdict(shop, "git reset --hard") == "pause"
    configure(shop, RELAX.format("allow"))
    assert verdict(shop, "git reset --hard") == "block"


def test_the_users_own_config_needs_no_approval(shop, home):
    path = Path(user_folder(), "config.toml")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(RELAX.format("Warn"))
    assert verdict(shop, "git reset --hard") == "warn"
    assert verdict(Checkout(home), "git reset --hard") == "warn"


def test_blocks_become_questions_except_catastrophic_ones(shop):
    relax_home = RELAX.format("allow").replace("git.reset-hard", "fs.home")
    configure(shop, f'[guard]\nblocks = "ask"\n{relax_home}', approved=True)
    assert shop.before("git reset --hard")["hookSpecificOutput"]["permissionDecision"] == "ask"
    assert denied(shop.before("rm -rf ~"))
    assert verdict(shop, "git reset --hard") == "block"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("guard = false", "guard must be a table"),
        ("[guard]\nenabled = false", "no setting 'enabled'"),
        ("[guard]\nblocks = 'never'", 'blocks must be "deny" or "ask"'),
        ("[guard.relax]\nrule = 'git.clean'", "under [[guard.relax]]"),
        ("[[guard.relax]]\nrule = 'git.clean'", "needs a reason"),
        ("[[guard.relax]]\nrule = 'git.nope'\nreason = 'r'", "no built-in rule git.nope"),
        ("[[guard.relax]]\nrule = 'fs.root'\nreason = 'r'", "fs.root cannot be relaxed"),
        (ADDED.replace("shop.deploy", "git.clean"), "is a built-in rule"),
        (ADDED.replace("make deploy", "* deploy"), "start with a program's name"),
        (ADDED.replace('"make deploy-prod"', "7"), "take a pattern"),
        (ADDED + "verdict = 'stop'", "verdict must be one of"),
    ],
)
def test_a_faulty_setting_is_named_and_weakens_nothing(shop, text, cause):
    ((_, found),) = find_config_problems(tomllib.loads(text))
    assert cause in found
    configure(shop, text, approved=True)
    assert verdict(shop, "git clean -fd") == "block"
