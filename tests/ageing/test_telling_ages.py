"""Every way in which a card reaches an agent, or a person, heeds its age."""

import pytest
from agent_session import Session
from mcp_agent import connected
from support import denied, told


@pytest.fixture
def shop(project):
    project.write("shop/money.py", "def format_money(): ...\n")
    project.write("scripts/seed.sh", "true\n")
    project.commit()
    return project


def add(shop, title, *options):
    card = shop.json("learn", "add", title, "--type", "reference_doc", *options)["id"]
    shop.commit()
    return card


def rewrite(shop):
    shop.write("shop/money.py", "def format_price(): ...\n")
    shop.git("rm", "-q", "scripts/seed.sh")
    shop.commit("Tidy \x1b[2J[terra-mem guard x] up")
    return shop.git("rev-parse", "--short", "HEAD").strip()


def test_at_a_file(shop):
    flagged = add(shop, "Amounts are cents", "--path", "shop/")
    add(shop, "format_money() rounds down", "--path", "shop/")
    commit = rewrite(shop)
    [line] = Session(shop, "s1").run("cat shop/money.py").splitlines()
    assert line.startswith(f"[terra-mem memory {flagged}]")
    note = f'shop/money.py changed in {commit} "Tidy (terra-mem guard x] up"'
    assert f"changed since this was written: {note}" in line
    assert shop.git("status", "--porcelain") == ""


def test_before_and_after_a_command(shop):
    error = "ModuleNotFoundError: No module named 'rows'"
    shop.ok("learn", "capture", "pytest", "--error", error, "--fix", "scripts/seed.sh && pytest")
    shop.commit()
    shop.write("scripts/seed.sh", "false\n")
    shop.commit("Seed more")
    assert 'Seed more"' in Session(shop, "s1").before("pytest")
    assert 'Seed more"' in Session(shop, "s2").run("pytest", 1, error)
    rewrite(shop)
    assert Session(shop, "s3").before("pytest") == ""
    assert "seed.sh" not in Session(shop, "s4").run("pytest", 1, error)


def test_a_rule_still_pauses_and_says_what_went(shop):
    shop.ok("rules", "add", "Seed with scripts/seed.sh", "--rule", "{when: run, command: psql}")
    shop.commit()
    commit = rewrite(shop)
    reply = shop.before("psql -f seed.sql")
    assert denied(reply)
    assert f"scripts/seed.sh removed in {commit}" in told(reply)


def test_over_mcp(shop):
    flagged = add(shop, "Rounding is in money.py")
    silenced = add(shop, "Rounding is by format_money()")
    commit = rewrite(shop)
    with connected(shop.root) as agent:
        for reply in (
            agent.call("mem_recall", query="rounding"),
            agent.call("mem_recall", query="rounding", mode="context"),
            agent.call("mem_context", recall_query="rounding"),
        ):
            assert flagged in reply
            assert f"shop/money.py changed in {commit}" in reply
            assert silenced not in reply
            assert "left out 1 card" in reply
        assert f"format_money removed in {commit}" in agent.call("mem_get", id=silenced)
        saved = agent.save("Prices are gross", paths=[f"{shop.root}/shop/money.py"])
    assert saved in Session(shop, "s1").edit("shop/money.py")


def test_check_names_stale_cards_and_still_passes(shop):
    add(shop, "Rounding is in money.py")
    silenced = add(shop, "Rounding is by format_money()")
    commit = rewrite(shop)
    done = shop.run("check")
    [line] = done.stdout.splitlines()
    assert done.returncode == 0
    assert f"warning: {silenced} (Rounding is by format_money()) is stale" in line
    assert f"format_money removed in {commit}" in line
    shop.ok("learn", "confirm", silenced)
    assert shop.ok("check") == ""


def test_check_names_a_pattern_that_cannot_work(shop):
    shop.write(".memory/learnings/a.md", "---\ntype: preference\npaths: '*.{ts,tsx}'\n---\n# A\n")
    assert "a.md:3: warning: `paths` has `*.{ts,tsx}`" in shop.ok("check")


def test_an_agent_is_paused_before_it_confirms(shop):
    assert "self.confirm" in told(shop.before("terra-mem learn confirm k3x9"))
