import json

import pytest
from agent_session import Session
from support import told

FACT = ("--type", "reference_doc")


@pytest.fixture
def shop(project):
    for name in ("money.py", "orders.py", "utils.py", "api/routes.py", "api/utils.py"):
        project.write(f"src/shop/{name}", f"# {name}\n")
    project.write("package.json", "{}\n")
    project.commit()
    return project


def add(checkout, title, *options):
    return checkout.json("learn", "add", title, *FACT, *options)["id"]


def read(session, path):
    return session._send("read", text=path)


def test_a_card_comes_once_at_its_file_and_again_after_a_compaction(shop):
    card = add(shop, "Amounts are cents", "--body", "Floats lost a cent.", "--path", "money.py")
    session = Session(shop, "s1")
    assert read(session, "src/shop/orders.py") == ""
    assert read(session, "src/shop/money.py").startswith(
        f"[terra-mem memory {card}] About src/shop/money.py: Amounts are cents. Floats lost a cent."
    )
    assert read(session, "src/shop/money.py") == session.edit("src/shop/money.py") == ""
    assert card in read(Session(shop, "s1", agent="helper"), "src/shop/money.py")
    assert card in Session(shop, "s2").edit("src/shop/money.py")
    session._send("compacted")
    assert card in read(session, "src/shop/money.py")


def test_a_read_is_not_journaled(shop):
    read(Session(shop, "s1"), "src/shop/money.py")
    assert not list((shop.root / ".git/terra-mem").glob("sessions/*"))


@pytest.mark.parametrize(
    ("patterns", "fitting", "other"),
    [
        (["src/shop/api/"], "src/shop/api/routes.py", "src/shop/money.py"),
        (["src/shop/api"], "src/shop/api/routes.py", "lib/src/shop/api/routes.py"),
        (["*.py"], "src/shop/money.py", "src/shop/money.pyc"),
        (["**/api/*.py"], "api/x.py", "api/v1/x.py"),
        (["src/**/routes.py"], "src/routes.py", "routes.py"),
        (["src/**"], "src/a/b", "lib/a"),
        (["test_*"], "tests/test_a.py", "tests/a.py"),
        (["*.[ch]"], "lib/a.h", "lib/a.o"),
        (["*.tar.gz"], "a.tar.gz", "a.gz"),
        (["/Makefile"], "Makefile", "web/Makefile"),
        (["./package.json"], "package.json", "web/package.json"),
        (["src/", "!src/shop/api/"], "src/shop/money.py", "src/shop/api/routes.py"),
        (["Données/é té.md"], "Données/é té.md", "Données/a.md"),
        (["."], "any/file", "/etc/hosts"),
    ],
)
def test_paths_are_patterns_as_in_gitignore(shop, patterns, fitting, other):
    card = add(shop, "Mind this", *(f"--path={pattern}" for pattern in patterns))
    assert read(Session(shop, "s1"), other) == ""
    assert card in read(Session(shop, "s1"), fitting)


@pytest.mark.parametrize(
    "header",
    [
        "paths: money.py",
        "Paths: orders.py, money.py",
        "paths:\n  - ../outside\n  - 'money.py'\n  - {not: text}",
        "paths: |\n  orders.py\n  money.py",
    ],
)
def test_paths_may_be_written_by_hand(shop, header):
    text = f"\ufeff---\ntype: reference_doc\n{header}\n---\n# Amounts are cents\n"
    shop.write(".memory/learnings/cents.md", text.replace("\n", "\r\n"))
    assert "Amounts are cents." in read(Session(shop, "s1"), "src/shop/money.py")


@pytest.mark.parametrize(
    ("text", "named", "other"),
    [
        ("Format with shop/money.py format_money().", "src/shop/money.py", "src/shop/orders.py"),
        ("See `money.py:12`.", "src/shop/money.py", "src/shop/honey_money.py"),
        ("See [the helpers](api/utils.py).", "src/shop/api/utils.py", "src/shop/utils.py"),
        ("Both utils.py and **orders.py** cache.", "src/shop/orders.py", "src/shop/utils.py"),
        ("All of shop/api/ is public.", "src/shop/api/routes.py", "src/shop/money.py"),
        ("It is in src/, in ./package.json.", "package.json", "src/shop/money.py"),
        ("As README.md says of orders.py", "src/shop/orders.py", "README.md"),
        (
            "See https://x.org/shop/money.py and orders.py",
            "src/shop/orders.py",
            "src/shop/money.py",
        ),
        ("app/(shop)/[id]/page.tsx is cached", "app/(shop)/[id]/page.tsx", "app/page.tsx"),
        ("Only a.c is built, e.g. by hand", "a.c", "e.g"),
        ("ROOT/src/shop/money.py rounds", "src/shop/money.py", "lib/money.py"),
    ],
)
def test_a_card_is_about_the_files_that_it_names(shop, text, named, other):
    card = add(shop, "Mind this", "--body", text.replace("ROOT", str(shop.root)))
    assert read(Session(shop, "s1"), other) == ""
    assert card in read(Session(shop, "s1"), named)


def test_an_empty_paths_key_unties_a_card_from_the_files_that_it_names(shop):
    shop.write(".memory/learnings/a.md", "---\ntype: preference\npaths: []\n---\n# See money.py\n")
    assert read(Session(shop, "s1"), "src/shop/money.py") == ""


def test_a_learned_error_is_not_about_the_files_in_it(shop):
    error = 'npm error Missing script: "tests" in package.json'
    shop.ok("learn", "capture", "npm run tests", "--error", error, "--fix", "npm test")
    assert read(Session(shop, "s1"), "package.json") == ""


def test_an_untrusted_clone_tells_nothing(shop):
    add(shop, "Amounts are cents", "--path", "money.py")
    shop.commit()
    assert read(Session(shop.clone("other"), "s1"), "src/shop/money.py") == ""


def test_few_cards_come_at_once_and_the_closest_first(shop):
    broad = [add(shop, f"Style note {number}", "--path", "*.py") for number in range(4)]
    exact = add(shop, "Amounts are cents", "--path", "src/shop/money.py")
    session = Session(shop, "s1")
    first, second = (read(session, "src/shop/money.py").splitlines() for _ in range(2))
    assert exact in first[0]
    assert (len(first), len(second)) == (3, 2)
    assert all(card in "".join(first + second) for card in broad)


@pytest.mark.parametrize(
    ("command", "is_told"),
    [
        ("cat src/shop/money.py", True),
        ("sed -n '1,80p' src/shop/money.py", True),
        ("cd src/shop && nl -ba money.py | head -40", True),
        ("bash -lc 'head -n 5 ./src/shop/money.py'", True),
        ("tail src/shop/mon*.py", True),
        ("rg -n cents src/shop/money.py", True),
        ("echo x >> src/shop/money.py", True),
        ("sed -i s/a/b/ src/shop/money.py", True),
        ("cat > src/shop/money.py <<'EOF'\nx\nEOF", True),
        ("cat src/shop/orders.py", False),
        ("grep -n cents src/shop/*.py", False),
        ("ls src/shop/money.py | head", False),
        ("git add src/shop/money.py", False),
        ("echo src/shop/money.py > list.txt", False),
        ("ssh host cat src/shop/money.py", False),
        ("cat lib/money.py", False),
    ],
)
def test_a_command_that_shows_or_writes_the_file_counts(shop, command, is_told):
    card = add(shop, "Amounts are cents", "--path", "money.py")
    assert (card in Session(shop, "s1").run(command)) == is_told


def test_a_card_follows_its_file_through_renames(shop):
    shop.write("src/shop/money.py", "".join(f"line {n}\n" for n in range(20)))
    card = add(shop, "Amounts are cents", "--path", "src/shop/money.py")
    shop.commit()
    assert read(Session(shop, "s0"), "src/shop/orders.py") == ""
    shop.git("mv", "src/shop/money.py", "src/shop/cash.py")
    shop.commit()
    shop.git("mv", "src/shop/cash.py", "src/amounts.py")
    shop.write("src/amounts.py", "".join(f"line {n}\n" for n in range(22)))
    shop.commit()
    text = read(Session(shop, "s1"), "src/amounts.py")
    assert card in text
    assert "src/shop/money.py renamed to src/amounts.py" in text


def test_a_bare_name_works_without_git(repo, home):
    plain = type(repo)(repo.root.parent / "plain")
    for name in ("a/money.py", "a/utils.py", "b/utils.py"):
        plain.write(name, "")
    plain.ok("init")
    card = add(plain, "Keep money.py and utils.py apart")
    assert read(Session(plain, "s1"), "a/utils.py") == ""
    assert card in read(Session(plain, "s1"), "a/money.py")


def test_paths_and_a_pin_are_saved_and_added_to_a_known_card(shop):
    card = shop.json("learn", "add", "Amounts are cents", *FACT, "--path", "money.py")
    assert (card["paths"], card["pinned"]) == (["money.py"], False)
    again = shop.json("learn", "add", "Amounts are cents", *FACT, "--path", "*.sql", "--pin")
    assert (again["id"], again["paths"]) == (card["id"], ["money.py", "*.sql"])
    assert "pinned: true\n" in (shop.root / card["path"]).read_text()


def test_a_pasted_or_completed_path_is_made_a_pattern(shop):
    shop.write("app/[id]/page.tsx", "")
    below = type(shop)(shop.root / "src/shop")
    given = ["api/routes.py", "../../package.json", f"{shop.root}/app/[id]/page.tsx"]
    done = below.run("learn", "add", "Mind", *FACT, "--json", *(f"--path={p}" for p in given))
    paths = json.loads(done.stdout)["paths"]
    assert paths == ["src/shop/api/routes.py", "/package.json", r"app/\[id\]/page.tsx"]
    assert done.stderr == ""
    assert "Mind" in read(Session(shop, "s1"), "app/[id]/page.tsx")


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("*.{ts,tsx}", "no braces"), ("../x", "outside the project"), ("!a", "only leaves")],
)
def test_a_bad_pattern_is_refused(shop, pattern, cause):
    done = shop.run("learn", "add", "Mind", *FACT, "--path", pattern)
    assert (done.returncode, cause in done.stderr) == (1, True)
    assert shop.json("learn", "list") == []


def test_a_pattern_that_fits_nothing_is_remarked_on(shop):
    done = shop.run("learn", "add", "Mind", *FACT, "--path", "shop/money.py")
    assert "`shop/money.py` fits no file yet" in done.stderr


def test_a_briefed_card_still_comes_with_its_file(project):
    title = "The app prints its name"
    project.ok("learn", "add", title, "--type", "environment_fact", "--path", "src/app.py")
    assert title in told(project.hook("SessionStart", source="startup"))
    call = {"tool_name": "Read", "tool_input": {"file_path": str(project.root / "src/app.py")}}
    assert [title in told(project.hook("PostToolUse", **call)) for _ in range(2)] == [True, False]
