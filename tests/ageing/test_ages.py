import json
import os
import time

import pytest
from support import Checkout

from terra_mem.ageing import ages, history, time_limits

MONEY = "def format_money(cents):\n    return cents / 100\n\n\ndef add_tax(cents):\n    return 2\n"
TRIMMED = "def add_tax(cents):\n    return 2\n"


@pytest.fixture
def shop(project):
    project.write("src/shop/money.py", MONEY)
    project.write("src/shop/orders.py", "def place_order():\n    return DATABASE_URL\n")
    project.write("scripts/seed.sh", "psql $DATABASE_URL\n")
    project.write("package.json", scripts("lint", "db:reset"))
    project.write("Makefile", ".PHONY: seed\nseed:\n\ttrue\nbuild:\n\ttrue\n")
    project.commit("Start")
    return project


def scripts(*names):
    return json.dumps({"scripts": dict.fromkeys(names, "true")}, indent=2)


def add(checkout, title, *options, kind="reference_doc", commit=True):
    card = checkout.json("learn", "add", title, "--type", kind, *options)["id"]
    if commit:
        checkout.commit("Add a card")
    time.sleep(0.02)  # file times tick coarsely
    return card


def change(checkout, path, text, subject="Change it"):
    if text is None:
        checkout.git("rm", "-rq", path)
    else:
        checkout.write(path, text)
        checkout.git("add", path)
    checkout.git("commit", "-qm", subject)
    return checkout.git("rev-parse", "--short", "HEAD").strip()


def age(checkout, card):
    return checkout.json("learn", "show", card)["age"]


def state(checkout, card):
    found = age(checkout, card)
    kinds = [each["kind"] for each in found["changes"]]
    return "silenced" if found["silenced"] else next(iter(kinds), "fresh")


@pytest.fixture
def dated(monkeypatch):
    """Sets when the next commits are made, in days from now."""

    def set_days(days):
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            monkeypatch.setenv(name, f"@{int(time.time() + days * 86400)} +0000")

    return set_days


@pytest.mark.parametrize("scope", ["committed", "team", "local"])
def test_a_change_is_named_with_its_commit(shop, scope):
    change(shop, "src/shop/money.py", MONEY + "# before\n")
    time.sleep(0.02)
    where = ("--scope", scope.replace("committed", "team"))
    card = add(shop, "shop/money.py rounds down", *where, commit=scope == "committed")
    change(shop, "src/shop/orders.py", "")
    assert state(shop, card) == "fresh"
    change(shop, "src/shop/money.py", MONEY + "# one\n", "Round up")
    commit = change(shop, "src/shop/money.py", MONEY + "# two\n", "Round half even")
    assert f'src/shop/money.py changed in {commit} "Round half even"' in shop.ok(
        "learn", "show", card
    )


@pytest.mark.parametrize("scope", ["team", "local"])
def test_the_work_that_a_card_tells_of_is_no_change_since(shop, scope):
    shop.write("src/shop/money.py", TRIMMED)
    (shop.root / "scripts/seed.sh").unlink()
    time.sleep(0.02)
    body = ("--body", "format_money() and scripts/seed.sh were slow.")
    card = add(shop, "money.py only taxes", *body, "--scope", scope)
    assert state(shop, card) == "fresh"


@pytest.mark.parametrize("together", [True, False])
def test_what_followed_a_card_is_news_though_the_card_is_committed_no_sooner(shop, together):
    titles = ("money.py rounds down", "format_money() is slow", "scripts/seed.sh is slow")
    cards = [add(shop, title, commit=False) for title in titles]
    shop.write("src/shop/money.py", TRIMMED)
    (shop.root / "scripts/seed.sh").unlink()
    if not together:
        shop.git("commit", "-qam", "Trim")
    shop.commit()
    assert [state(shop, card) for card in cards] == ["changed", "silenced", "silenced"]


@pytest.mark.parametrize(("pause", "expected"), [(0, "fresh"), (0.2, "silenced")])
def test_an_undated_card_in_the_commit_of_a_change_goes_by_file_times(shop, pause, expected):
    shop.write("src/shop/money.py", TRIMMED)
    text = "---\ntype: reference_doc\nid: a\n---\n# format_money() is slow\n"
    shop.write(".memory/learnings/a.md", text)
    earlier = os.path.getmtime(shop.root / "src/shop/money.py") - pause - 0.01
    os.utime(shop.root / ".memory/learnings/a.md", (earlier, earlier))
    shop.commit()
    assert state(shop, "a") == expected


def test_an_edit_after_the_commit_of_a_card_is_not_laid_to_that_commit(shop):
    shop.write("src/shop/money.py", TRIMMED)
    time.sleep(0.02)
    card = add(shop, "money.py only taxes")
    shop.write("src/shop/money.py", MONEY)
    assert state(shop, card) == state(shop.clone("fresh"), card) == "fresh"


def test_an_earlier_commit_from_a_fast_clock_is_no_news(shop, dated):
    dated(5)
    change(shop, *GONE["function"])
    dated(0)
    assert state(shop, add(shop, "money.py only taxes")) == "fresh"


@pytest.mark.parametrize("scope", ["team", "local"])
def test_paths_that_were_gone_before_the_card_make_it_stale_until_confirmed(shop, scope):
    change(shop, *GONE["file"])
    lost = add(shop, "Seeding is slow", "--path", "scripts/seed.sh", "--scope", scope)
    unborn = add(shop, "Deploying is slow", "--path", "scripts/deploy.sh", "--scope", scope)
    partly = add(shop, "Mind both", "--path", "scripts/", "--path", "src/", "--scope", scope)
    assert [state(shop, card) for card in (lost, unborn, partly)] == ["silenced", "fresh", "fresh"]
    shop.ok("learn", "confirm", lost)
    assert state(shop, lost) == "fresh"


GONE = {
    "file": ("scripts/seed.sh", None),
    "function": ("src/shop/money.py", TRIMMED),
    "module": ("src/shop/money.py", None),
    "script": ("package.json", scripts("lint")),
    "target": ("Makefile", "build:\n\ttrue # no seed\n"),
    "folder": ("src/shop", None),
}


@pytest.mark.parametrize(
    ("gone", "title", "body", "expected"),
    [
        ("file", "Seed with ./scripts/seed.sh", "", "silenced"),
        ("file", "Seeding", "seed.sh needs DATABASE_URL.", "removed"),
        ("file", "seed.sh needs DATABASE_URL", "", "silenced"),
        ("file", "Seeding", "Run scripts/seed.sh once.", "silenced"),
        ("file", "orders.py needs rows", "Get some with scripts/seed.sh.", "removed"),
        ("file", "Never run scripts/seed.sh in production", "", "removed"),
        ("file", "Seeding", "Do not run scripts/seed.sh twice.", "removed"),
        ("file", "scripts/seed.sh was removed; use fixtures", "", "fresh"),
        ("file", "Fixtures", "They replaced the old `scripts/seed.sh`.", "fresh"),
        ("file", "Old rows are deleted by scripts/seed.sh", "", "silenced"),
        ("file", "Deploy with scripts/deploy.sh", "", "fresh"),
        ("function", "format_money() rounds down", "", "silenced"),
        ("function", "format_money in shop/money.py rounds down", "", "silenced"),
        ("function", "Rounding", "Call `format_money` in shop/money.py.", "silenced"),
        ("function", "shop/money.py holds cents", "format_money() is an example.", "removed"),
        ("function", "Amounts are cents", "Divide late, as in format_money().", "removed"),
        ("function", "Rounding", "place_order.format_money rounds down.", "silenced"),
        ("file", "Rows are made up", "No real data is allowed. See scripts/seed.sh.", "removed"),
        ("function", "Cents", "See add_tax(), place_order() and format_money().", "removed"),
        ("function", "select_for_update deadlocks", "", "fresh"),
        ("function", "add_tax() rounds down", "", "fresh"),
        ("module", "add_tax() rounds down", "", "silenced"),
        ("script", "Reset with `npm run db:reset`", "", "silenced"),
        ("script", "pnpm db:reset takes a minute", "", "silenced"),
        ("script", "`npm run lint` takes a minute", "", "fresh"),
        ("script", "`npm run e2e` takes a minute", "", "fresh"),
        ("target", "make seed loads the fixtures", "", "silenced"),
        ("target", "`make build` is slow, so make sure to wait", "", "fresh"),
        ("folder", "Everything in src/shop/ is public", "", "silenced"),
    ],
)
def test_what_a_removal_means_for_a_card(shop, gone, title, body, expected):
    card = add(shop, title, "--body", body)
    change(shop, *GONE[gone])
    assert state(shop, card) == expected


def test_paths_silence_a_card_only_when_all_are_gone(shop):
    card = add(shop, "Mind this", "--path", "src/shop/*.py", "--path", "scripts/")
    change(shop, "src/shop/money.py", None)
    assert state(shop, card) == "changed"
    change(shop, "scripts", None)
    assert state(shop, card) == "removed"
    change(shop, "src/shop", None)
    assert state(shop, card) == "silenced"


@pytest.mark.parametrize("kind", ["preference", "human_correction"])
def test_a_rule_is_only_flagged(shop, kind):
    card = add(shop, "Format with format_money()", kind=kind)
    change(shop, *GONE["function"])
    assert age(shop, card)["stale"]
    assert not age(shop, card)["silenced"]


def test_a_card_written_after_a_removal_holds(shop):
    change(shop, *GONE["module"])
    assert state(shop, add(shop, "format_money() in shop/money.py lost cents")) == "fresh"


def test_a_changelog_or_comment_keeps_nothing_alive(shop):
    card = add(shop, "format_money() rounds down")
    change(shop, "CHANGELOG.md", "Dropped format_money\n")
    commit = change(shop, "src/shop/money.py", "# format_money lived here\nformat_money_v2 = 1\n")
    change(shop, "src/shop/money.py", "# format_money lived here\n")
    assert state(shop, card) == "silenced"
    assert age(shop, card)["changes"][0]["commit"] == commit


def test_a_product_name_is_no_identifier(shop):
    change(shop, "src/db.py", 'NAME = "PostgreSQL"\nclass OrderLedger: ...\n')
    product, own = add(shop, "PostgreSQL listens on 5433"), add(shop, "OrderLedger is append-only")
    change(shop, "src/db.py", "")
    assert (state(shop, product), state(shop, own)) == ("fresh", "silenced")


@pytest.mark.parametrize("new", ["src/shop/cash.py", "src/shop/money/__init__.py"])
def test_a_rename_is_not_gone(shop, new):
    card = add(shop, "Amounts are cents", "--path", "src/shop/money.py")
    shop.git("rm", "-q", "src/shop/money.py")
    change(shop, new, MONEY + "x = 1\n" if "cash" in new else "rewritten = True\n")
    assert [(c["kind"], c["new_name"]) for c in age(shop, card)["changes"]] == [("renamed", new)]
    change(shop, new, None)
    assert state(shop, card) == "silenced"


def test_an_identifier_that_moved_keeps_its_card(shop):
    alone = add(shop, "format_money() rounds down")
    placed = add(shop, "Rounding", "--body", "See format_money().", "--path", "src/shop/money.py")
    change(shop, "src/shop/orders.py", "x = 1\n" * 40 + MONEY)
    change(shop, *GONE["module"])
    assert (state(shop, alone), state(shop, placed)) == ("fresh", "changed")


def test_a_caller_that_is_left_behind_is_no_move(shop):
    card = add(shop, "add_tax() in shop/money.py rounds down")
    change(shop, "src/shop/orders.py", "from shop.money import add_tax\n")
    change(shop, *GONE["module"])
    assert state(shop, card) == "silenced"


@pytest.mark.parametrize("gone", ["file", "function", "script"])
def test_what_is_brought_back_is_not_gone(shop, gone):
    title = {"file": "scripts/seed.sh", "function": "format_money", "script": "yarn db:reset"}[gone]
    card = add(shop, f"{title} is slow")
    change(shop, *GONE[gone])
    assert state(shop, card) == "silenced"
    shop.git("revert", "--no-commit", "HEAD")
    assert not age(shop, card)["stale"]
    shop.commit()
    assert not age(shop, card)["stale"]


def test_absence_is_not_removal(shop):
    change(shop, "local.env", "A=1\n")
    ignored, deleted = add(shop, "local.env sets the port"), add(shop, "scripts/seed.sh is slow")
    shop.write(".gitignore", "local.env\n")
    shop.git("add", ".gitignore")
    change(shop, "local.env", None)
    (shop.root / "scripts/seed.sh").unlink()
    assert (state(shop, ignored), state(shop, deleted)) == ("fresh", "fresh")


def test_a_learned_fix_depends_on_its_own_script_and_not_on_its_occasion(shop):
    def capture(command, error, fix):
        return shop.json("learn", "capture", command, "--error", error, "--fix", fix)["id"]

    general = capture("bash scripts/seed.sh", "psql: command not found", "nix run scripts/seed.sh")
    step = capture("pytest", "No module named 'rows'", "scripts/seed.sh && pytest")
    shop.commit()
    change(shop, *GONE["file"])
    assert (state(shop, general), state(shop, step)) == ("fresh", "silenced")


@pytest.mark.parametrize("scope", ["team", "local"])
def test_a_confirmed_card_ages_from_then(shop, scope):
    card = add(shop, "format_money() and money.py round down", "--scope", scope)
    change(shop, *GONE["function"])
    assert state(shop, card) == "silenced"
    time.sleep(0.02)
    assert shop.json("learn", "confirm", card)["outcome"] == "confirmed"
    assert state(shop, card) == "fresh"
    shop.commit()
    assert state(shop, card) == "fresh"
    time.sleep(0.02)
    change(shop, "src/shop/money.py", "x = 1\n")
    assert state(shop, card) == "changed"


def test_moving_a_card_does_not_renew_it_but_editing_does(shop):
    shop.write(".memory/learnings/a.md", "---\ntype: reference_doc\nid: a\n---\n# See money.py\n")
    shop.commit()
    change(shop, *GONE["function"])
    shop.git("mv", ".memory/learnings/a.md", ".memory/learnings/b.md")
    shop.commit()
    assert state(shop, "a") == "changed"
    time.sleep(0.02)
    shop.write(".memory/learnings/b.md", "---\ntype: reference_doc\nid: a\n---\n# Read money.py\n")
    assert state(shop, "a") == "fresh"


def test_clones_and_worktrees_agree(shop):
    old = add(shop, "scripts/seed.sh is slow")
    change(shop, *GONE["file"])
    change(shop, *GONE["function"])
    new = add(shop, "money.py only taxes")
    shop.git("config", "core.autocrlf", "true")
    shop.git("worktree", "add", "-q", shop.root.parent / "same")
    shop.git("worktree", "add", "-q", shop.root.parent / "earlier", "HEAD~3")
    for checkout in (shop.clone("fresh"), Checkout(shop.root.parent / "same")):
        assert (state(checkout, old), state(checkout, new)) == ("silenced", "fresh")
    assert state(Checkout(shop.root.parent / "earlier"), old) == "fresh"


def test_a_shallow_clone_shows_only_what_it_has(shop):
    card = add(shop, "scripts/seed.sh is slow")
    change(shop, *GONE["file"])
    shop.git("clone", "-q", "--depth=1", f"file://{shop.root}", shop.root.parent / "shallow")
    shallow = Checkout(shop.root.parent / "shallow")
    assert state(shallow, card) == "fresh"
    shallow.git("fetch", "-q", "--unshallow")
    assert state(shallow, card) == "silenced"


def test_an_older_commit_that_is_merged_later_is_news(shop, dated):
    shop.git("switch", "-qc", "side")
    dated(-3)
    change(shop, *GONE["file"])
    shop.git("switch", "-q", "main")
    dated(-1)
    shop.commit()
    local = add(shop, "seed.sh is slow", "--scope", "local", commit=False)
    dated(0.01)
    team = add(shop, "scripts/seed.sh is slow")
    shop.git("merge", "-q", "--no-edit", "side")
    assert (state(shop, team), state(shop, local)) == ("silenced", "silenced")


def test_a_card_that_came_with_a_merge_is_not_held_to_what_went_before(shop):
    shop.git("switch", "-qc", "side")
    change(shop, *GONE["file"])
    shop.git("switch", "-q", "main")
    shop.git("merge", "-q", "--no-ff", "--no-commit", "side")
    time.sleep(0.02)
    assert state(shop, add(shop, "scripts/seed.sh is slow")) == "fresh"


def test_a_partial_clone_is_not_made_to_fetch(shop):
    file, function = add(shop, "scripts/seed.sh is slow"), add(shop, "format_money() is slow")
    change(shop, *GONE["function"])
    change(shop, *GONE["file"])
    shop.git("config", "uploadpack.allowFilter", "true")
    partial = Checkout(shop.root.parent / "partial")
    shop.git("clone", "-q", "--filter=blob:none", f"file://{shop.root}", partial.root)
    assert (state(partial, file), state(partial, function)) == ("silenced", "fresh")
    assert "not compared with the code" in partial.ok("check")


def test_a_rebase_is_no_change_but_what_it_brings_is(shop, dated):
    dated(-2)
    shop.git("switch", "-qc", "side")
    change(shop, *GONE["function"])
    cards = [add(shop, f"money.py is {s}", "--scope", s) for s in ("team", "local")]
    seeding = add(shop, "scripts/seed.sh is slow")
    shop.git("switch", "-q", "main")
    dated(1)
    change(shop, *GONE["file"])
    shop.git("rebase", "-q", "main", "side")
    assert [state(shop, card) for card in (*cards, seeding)] == ["fresh", "fresh", "silenced"]


def test_a_card_that_is_committed_late_goes_by_its_date(shop, dated):
    card = add(shop, "scripts/seed.sh is slow", commit=False)
    dated(2)
    change(shop, *GONE["file"])
    shop.commit()
    assert state(shop.clone("fresh"), card) == "silenced"


def test_a_project_in_a_subfolder_has_its_own_paths(repo):
    for name, text in (
        ("money.py", MONEY),
        ("tax.py", "rate = 1\n" * 9),
        ("old.py", "old_rate = 1"),
    ):
        repo.write(f"apps/shop/{name}", text)
    repo.write("old.py", "")
    shop = Checkout(repo.root / "apps/shop")
    shop.ok("init")
    cards = [add(shop, f"{name} is slow") for name in ("format_money()", "tax.py", "old_rate")]
    repo.git("mv", "apps/shop/tax.py", "tax.py")
    repo.write("lib.py", MONEY + "x = 1\n" * 40)
    repo.write("apps/shop/money.py", "")
    repo.git("rm", "-q", "apps/shop/old.py")
    repo.commit()
    assert [state(shop, card) for card in cards] == ["fresh", "renamed", "silenced"]


def test_without_git_or_a_commit_nothing_ages(repo):
    plain = Checkout(repo.root.parent / "plain")
    plain.write("a.py", "")
    plain.ok("init")
    card = add(plain, "gone.py is slow", commit=False)
    assert state(plain, card) == "fresh"
    plain.git("init", "-q")
    assert plain.run("learn", "show", card).stderr == ""


def test_history_is_read_as_far_as_the_card_and_searched_bit_by_bit(shop, monkeypatch):
    monkeypatch.setattr(history, "FIRST_DEPTH", 2)
    early, late = add(shop, "format_money() is slow"), add(shop, "place_order() is slow")
    change(shop, *GONE["function"])
    for number in range(9):
        change(shop, "notes.txt", str(number))
    assert (state(shop, early), state(shop, late)) == ("silenced", "fresh")
    change(shop, "src/shop/orders.py", "")
    assert (state(shop, early), state(shop, late)) == ("silenced", "silenced")
    shop.git("reset", "-q", "--hard", "HEAD~1")
    assert (state(shop, early), state(shop, late)) == ("silenced", "fresh")


def test_what_a_hook_has_no_time_for_is_done_apart(shop, monkeypatch):
    card = add(shop, "format_money() is slow")
    change(shop, *GONE["function"])
    monkeypatch.setattr(time_limits, "HOOK_SECONDS", 0)

    def in_a_hook():
        memory = shop.memory(for_agent=True, nonblocking=True)
        return ages.age_of(memory, memory.index.get(card))

    assert "too long" in in_a_hook().problem
    for _ in range(600):
        if not os.path.exists(shop.root / ".git/terra-mem/index/main.ageing"):
            break
        time.sleep(0.1)
    assert in_a_hook().silenced
    assert shop.git("status", "--porcelain") == ""
