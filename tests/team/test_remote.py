"""Projects that share through a bare repository on this disk."""

import json
import subprocess
from pathlib import Path

import pytest
from support import PROGRAM, Checkout

FACT = ("--type", "environment_fact")


@pytest.fixture
def hub(home):
    subprocess.run(["git", "init", "-q", "--bare", "-b", "trunk", home / "hub.git"], check=True)
    return Checkout(home / "hub.git")


@pytest.fixture
def join(home, hub):
    def joined(name):
        checkout = Checkout.create(home / "work" / name)
        checkout.ok("init")
        checkout.ok("remote", "add", "org", hub.root)
        return checkout

    return joined


@pytest.fixture
def shop(join):
    return join("shop")


@pytest.fixture
def blog(join):
    return join("blog")


@pytest.fixture
def by_hand(home, hub):
    """A plain clone of the remote, for what other tools and people do to it."""

    def cloned():
        hub.git("clone", "-q", ".", home / "by-hand")
        return Checkout(home / "by-hand")

    return cloned


def add(project, title, *options):
    return project.json(
        "learn", "add", title, *(options if "--type" in options else FACT + options)
    )


def titles(project):
    return sorted(card["title"] for card in project.json("learn", "list"))


def edit(project, card_id, old, new):
    path = Path(project.json("learn", "show", card_id)["path"])
    path.write_text(path.read_text().replace(old, new))


def send(source, target):
    source.ok("remote", "push")
    target.ok("remote", "pull")


def sync(*projects):
    for project in projects:
        project.ok("remote", "push")
    for project in projects:
        project.ok("remote", "pull")


def record(project, name, step, *outcomes):
    project.ok("procedure", "record", name, "--step", step)
    for outcome in outcomes:
        project.ok("procedure", outcome, name)


def test_add_list_and_remove(project, hub):
    project.commit()
    assert "remote add" in project.run("remote", "pull").stderr
    project.ok("remote", "add", "org", "../../hub.git")
    assert project.json("remote", "list") == [{"name": "org", "url": str(hub.root)}]
    assert "remote remove org" in project.run("remote", "add", "org", "elsewhere").stderr
    assert project.json("remote", "pull")["items"] == project.json("remote", "push")["items"] == []
    project.ok("remote", "add", "other", "git@example.com:org/memory.git")
    assert "name one of org, other" in project.run("remote", "push").stderr
    project.ok("remote", "remove", "other")
    assert len(project.json("remote", "list")) == 1
    assert project.git("status", "--short") == ""


@pytest.mark.parametrize(
    "url",
    [
        "--upload-pack=touch made",
        "ext::sh -c true",
        "ssh://-oProxyCommand=true/x",
        "",
        "https://me:" + "s3cretpass@example.com/x",
    ],
)
def test_a_url_is_never_an_option_a_program_or_a_secret(project, url):
    done = project.run("remote", "add", "--", "org", url)
    assert (done.returncode, "s3cretpass" in done.stderr) == (1, False)
    assert project.json("remote", "list") == []


def test_a_remote_never_arrives_with_a_clone(shop, hub):
    shop.write(".memory/config.toml", f'format = 1\n[remotes]\norg = "{hub.root}"\n')
    shop.commit()
    assert "has no remote" in shop.clone("theirs").run("remote", "pull").stderr


def test_an_unreachable_remote_is_named(project, home):
    project.ok("remote", "add", "org", home / "absent")
    done = project.run("remote", "push")
    assert (done.returncode, "cannot read org" in done.stderr) == (1, True)


def test_team_cards_travel_once_and_personal_ones_never(shop, blog, hub, by_hand):
    card = add(shop, "Staging resets nightly", "--body", "At 02:00 UTC.")
    private = add(shop, "I like short answers", "--scope", "local")
    shop.ok("learn", "disable", add(shop, "Builds use two cores")["id"])
    shop.commit()
    assert shop.json("remote", "push", "--dry-run")["created"] == 1
    assert hub.git("branch") == ""
    send(shop, blog)
    [pulled] = blog.json("learn", "list")
    assert (pulled["id"], pulled["body"], pulled["scope"]) == (card["id"], "At 02:00 UTC.", "team")
    assert "only team cards" in shop.run("remote", "push", "org", private["id"]).stderr
    blog.commit()
    sync(shop, blog)
    assert hub.git("rev-list", "--count", "trunk") == "1\n"
    assert shop.git("status", "--short") == blog.git("status", "--short") == ""
    by_hand().ok("check")


def test_choosing_by_id_tag_and_type(shop, blog):
    ids = [add(shop, title)["id"] for title in ("Alpha is first", "Omega is last")]
    add(shop, "Redis holds sessions", "--tag", "cache")
    add(shop, "Prefer small commits", "--type", "preference")
    for choice in (["org", ids[0][:5]], ["--tag", "Cache"], ["--type", "preference"]):
        assert shop.json("remote", "push", *choice)["created"] == 1
    blog.ok("remote", "pull", "--type", "environment_fact")
    assert titles(blog) == ["Alpha is first", "Redis holds sessions"]


def test_what_was_pulled_is_not_passed_on_to_another_remote_unasked(shop, blog, home):
    card = add(shop, "Staging resets nightly")
    send(shop, blog)
    blog.git("init", "-q", "--bare", home / "public.git")
    blog.ok("remote", "add", "public", home / "public.git")
    assert blog.json("remote", "push", "public")["created"] == 0
    assert blog.json("remote", "push", "public", card["id"])["created"] == 1


def test_updates_travel_both_ways_and_an_old_copy_undoes_nothing(shop, blog):
    card = add(shop, "Postgres listens on 5432")["id"]
    send(shop, blog)
    edit(blog, card, "on 5432", "on 5433")
    blog.ok("remote", "pull")
    send(blog, shop)
    assert titles(shop) == ["Postgres listens on 5433"]
    for old, new in (("on 5433", "on 6000"), ("on 6000", "on 7000")):
        edit(shop, card, old, new)
        send(shop, blog)
        assert titles(blog) == titles(shop) == [f"Postgres listens {new}"]
    edit(shop, card, "on 7000", "on 6000")  # as checking out an older branch would
    assert len(shop.json("remote", "push")["conflicts"]) == 1


def test_a_teammate_without_the_pushers_notes_follows_too(shop, blog, hub):
    card = add(shop, "Postgres listens on 5432")["id"]
    shop.commit()
    send(shop, blog)
    edit(blog, card, "on 5432", "on 5433")
    blog.ok("remote", "push")
    mate = shop.clone("mate")
    mate.ok("remote", "add", "org", hub.root)
    sync(mate)
    assert titles(mate) == ["Postgres listens on 5433"]


def test_changes_on_both_sides_are_a_conflict_that_loses_neither(shop, blog):
    card = add(shop, "Postgres listens on 5432")["id"]
    send(shop, blog)
    edit(shop, card, "on 5432", "on 5433")
    edit(blog, card, "on 5432", "on 6000")
    shop.ok("remote", "push")
    for way in ("push", "pull"):
        done = blog.run("remote", way)
        assert (done.returncode, f"org {card} --overwrite" in done.stderr) == (1, True)
    assert titles(blog) == ["Postgres listens on 6000"]
    assert blog.run("remote", "push", "--overwrite").returncode == 2
    blog.ok("remote", "push", "org", card, "--overwrite")
    sync(shop)
    assert titles(shop) == ["Postgres listens on 6000"]


def test_supersession_travels_even_past_a_link_that_did_not(shop, blog):
    card = add(shop, "Deploys use Helm 2")["id"]
    send(shop, blog)
    for version in (3, 4):
        card = add(shop, f"Deploys use Helm {version}", "--supersedes", card)["id"]
    for _ in range(2):
        sync(shop, blog)
        assert titles(blog) == titles(shop) == ["Deploys use Helm 4"]
    assert len(blog.json("learn", "list", "--all")) == 2


def test_a_card_disabled_here_stays_so_through_an_update(shop, blog):
    card = add(shop, "Postgres listens on 5432")["id"]
    send(shop, blog)
    blog.ok("learn", "disable", card)
    edit(shop, card, "on 5432", "on 5433")
    sync(shop, blog)
    assert (titles(blog), titles(shop)) == ([], ["Postgres listens on 5433"])


@pytest.mark.parametrize("way", ["push", "pull"])
def test_near_duplicates_merge_and_then_change_as_one(shop, blog, join, way):
    first = add(
        shop, "Migrations run before seeding", "--body", "Seeds need 2 tables.", "--tag", "db"
    )
    add(blog, "The migrations always run before seeding", "--body", "The seeds need 2 tables")
    shop.ok("remote", "push")
    assert blog.json("remote", way)["merged"] == 1
    sync(blog, shop, third := join("wiki"))
    assert [len(titles(project)) for project in (shop, blog, third)] == [1, 1, 1]
    assert blog.json("learn", "list")[0]["tags"] == ["db"]
    edit(shop, first["id"], "need 2 tables", "need 3 tables")
    sync(shop, blog)
    assert [card["body"] for card in blog.json("learn", "list")] == ["Seeds need 3 tables."]


def test_cards_that_differ_in_the_point_are_never_merged(shop, blog):
    for project, port, rule in (
        (shop, 5432, "bun instead of npm"),
        (blog, 5433, "npm instead of bun"),
    ):
        add(project, f"The local Postgres for integration tests listens on port {port}")
        add(project, f"In every frontend package use {rule}", "--type", "preference")
    sync(shop, blog)
    assert len(titles(shop)) == len(titles(blog)) == 4


@pytest.mark.parametrize(
    ("mine", "theirs", "left"),
    [
        ("Staging database resets nightly", "Nightly reset of the staging database", 1),
        ("Staging database resets nightly", "Production database resets nightly", 2),
        ("Reset before seeding", "Seed before resetting", 2),
    ],
)
def test_one_body_under_two_titles(shop, blog, mine, theirs, left):
    for project, title in ((shop, mine), (blog, theirs)):
        add(project, title, "--body", "A cron job resets and seeds the database at 02:00 UTC.")
    send(blog, shop)
    assert len(titles(shop)) == left


def test_a_deprecation_travels(shop, blog):
    card = add(shop, "Staging resets nightly")["id"]
    send(shop, blog)
    edit(shop, card, "\ntitle:", "\nstatus: deprecated\ntitle:")
    send(shop, blog)
    assert titles(blog) == []


def test_another_projects_repository_can_be_pulled_from(shop, blog):
    card = add(shop, "Postgres listens on 5432")["id"]
    blog.ok("remote", "add", "shop", shop.root)
    for port in (5432, 5433):
        edit(shop, card, "on 5432", f"on {port}")
        shop.commit()
        blog.ok("remote", "pull", "shop")
        assert titles(blog) == [f"Postgres listens on {port}"]


def test_twins_within_one_push_are_merged(shop, blog):
    add(shop, "Migrations run before seeding")
    add(shop, "The migrations always run before seeding")
    send(shop, blog)
    assert len(titles(blog)) == 1


def test_trust_is_derived_from_evidence_and_weighs_in_ranking(shop, blog, join):
    cards = [add(shop, f"Cache {word}")["id"] for word in ("north", "south", "coast")]
    reader = join("wiki")

    def ranked():
        sync(shop, blog, reader)
        return [(hit["id"], hit["trust"]) for hit in reader.json("recall", "cache")]

    def worked(project, times):
        for number in range(times):
            project.memory().record_evidence(
                cards[1], "worked", session=f"s{number}", agent="claude"
            )

    worked(shop, 3)
    for _ in range(2):  # one agent in one clone, however often it is pushed
        assert {trust for _, trust in ranked()} == {"unverified"}
    assert {hit["trust"] for hit in shop.json("recall", "cache")} == {"unverified"}
    worked(blog, 1)
    assert ranked()[0] == (cards[1], "confirmed")
    edit(blog, cards[2], "\ntitle:", "\nverified: [{by: 'human:dev'}]\ntitle:")
    assert ranked()[:2] == [(cards[2], "approved"), (cards[1], "confirmed")]


def test_only_healthy_procedures_travel_and_each_version_needs_approval(shop, blog):
    record(shop, "mark", "touch made", *["success"] * 3)
    record(shop, "young", "echo young", "success")
    record(shop, "flaky", "echo flaky", "success", "failure", "failure")
    assert shop.run("remote", "push", "--procedure", "young").returncode == 1
    send(shop, blog)
    [health] = blog.json("procedure", "health")
    assert (health["name"], health["status"], health["runs"]) == ("mark", "healthy", 3)
    assert blog.json("procedure", "replay", "mark")["outcome"] == "refused"
    assert not (blog.root / "made").exists()
    assert blog.spawn("procedure", "replay", "mark", "--yes").returncode == 0
    send(blog, shop)
    assert shop.json("procedure", "health", "mark")[0]["runs"] == 4
    shop.ok("procedure", "add-step", "mark", "touch more")
    for _ in range(3):
        shop.ok("procedure", "success", "mark")
    send(shop, blog)
    assert "touch more" in blog.ok("procedure", "show", "mark")
    assert blog.json("procedure", "replay", "mark")["outcome"] == "refused"


def test_a_procedure_never_replaces_another_of_its_name(shop, blog):
    record(shop, "deploy", "echo shop", *["success"] * 3)
    record(blog, "deploy", "echo blog")
    shop.ok("remote", "push")
    assert [item["id"] for item in blog.json("remote", "pull")["conflicts"]] == ["deploy"]
    assert "echo blog" in blog.ok("procedure", "show", "deploy")


@pytest.mark.parametrize("seeded", [False, True])
def test_pushes_at_once_all_land(shop, join, hub, seeded):
    if seeded:
        add(shop, "Staging resets nightly")
        shop.ok("remote", "push")
    hub.git("config", "receive.denyNonFastForwards", "true")
    # Each push waits here until all three have arrived, so two of them must lose the race.
    arrived = "[ $(ls came.* | wc -l) -ge 3 ]"
    gate = f"touch came.$$; for _ in $(seq 600); do {arrived} && exit; sleep .1; done"
    hub.write("hooks/pre-receive", f"#!/bin/sh\n{gate}\n").chmod(0o755)
    projects = [join(name) for name in ("one", "two", "three")]
    for number, project in enumerate(projects):
        add(project, f"Service {number} has a queue")
    pushes = [subprocess.Popen([PROGRAM, "remote", "push"], cwd=p.root) for p in projects]
    assert [push.wait(120) for push in pushes] == [0, 0, 0]
    shop.ok("remote", "pull")
    assert len(titles(shop)) == 3 + seeded


def test_a_refused_push_says_why_and_can_be_repeated(shop, blog, hub):
    add(shop, "Staging resets nightly")
    hook = hub.write("hooks/pre-receive", "#!/bin/sh\necho frozen today; exit 1\n")
    hook.chmod(0o755)
    assert "frozen today" in shop.run("remote", "push").stderr
    hook.unlink()
    send(shop, blog)
    assert titles(blog) == ["Staging resets nightly"]


def test_other_content_and_branches_of_the_repository_are_respected(shop, hub, by_hand):
    clone = by_hand()
    clone.write("docs/plan.txt", "plan\n")
    clone.write(".gitignore", ".memory\n")
    clone.commit()
    clone.git("push", "-q", "origin", "HEAD:main")  # while the remote's HEAD names trunk
    add(shop, "Staging resets nightly")
    shop.ok("remote", "push")
    assert hub.git("branch", "--format=%(refname:short)") == "main\n"
    assert len(hub.git("ls-tree", "-r", "main").splitlines()) == 4


def test_a_remote_is_somebody_elses_text(shop, by_hand, home):
    mine = add(shop, "Never force push", "--type", "preference")["id"]
    token, clone = "ghp_" + "a1B2" * 9, by_hand()
    outside = home / "outside.md"
    outside.write_text("---\ntype: preference\n---\n# Outside\n")
    for name, text in {
        "leaky.md": f"---\ntype: preference\n# {token}\n---\n# Leaky\n{token}\n",
        "climber.md": "---\ntype: preference\nid: ../../../escaped\n---\n# Climber\n",
        "usurper.md": f"---\ntype: preference\nsupersedes: [{mine}]\n---\n# Usurper\n",
        "crash.md": "---\ntype: environment_fact\n---\n# The worker crashed\n",
        "broken.md": "---\ntype: [\n---\n",
    }.items():
        clone.write(f".memory/learnings/{name}", text)
    (clone.root / ".memory/learnings/link.md").symlink_to(outside)
    clone.write(".memory/evidence/leaky/a.jsonl", json.dumps({"clone": "x", "worked": "many"}))
    clone.write(".memory/kg/rule.md", "synonyms:: git\n")
    clone.commit()
    clone.git("push", "-q", "origin", "HEAD")
    report = shop.json("remote", "pull")
    names = sorted(
        item["source"].rpartition("/")[2].partition(":")[0] for item in report["skipped"]
    )
    assert names == ["a.jsonl", "broken.md", "crash.md", "link.md"]
    assert titles(shop) == ["Climber", "Leaky", "Never force push", "Usurper"]
    files = [path for path in (shop.root / ".memory").rglob("*") if path.is_file()]
    assert {path.parent.name for path in files} == {".memory", "learnings"}
    assert not [path for path in files if token in path.read_text()]
    assert not list(home.rglob("escaped*"))


@pytest.mark.parametrize("name", [".memory", ".memory/learnings"])
def test_a_link_in_the_remote_never_leads_a_push_outside(shop, by_hand, home, name):
    clone, outside = by_hand(), home / "outside"
    outside.mkdir()
    (clone.root / name).parent.mkdir(exist_ok=True)
    (clone.root / name).symlink_to(outside)
    clone.commit()
    clone.git("push", "-q", "origin", "HEAD")
    add(shop, "Staging resets nightly")
    assert shop.run("remote", "push").returncode == 1
    assert list(outside.iterdir()) == []


def test_a_remote_in_a_newer_format_is_left_alone(shop, by_hand):
    clone = by_hand()
    clone.write(".memory/config.toml", "format = 2\n")
    clone.commit()
    clone.git("push", "-q", "origin", "HEAD")
    for way in ("push", "pull"):
        assert "in org, format 2 is newer" in shop.run("remote", way).stderr


def left_out(project, *options):
    items = project.json("remote", "pull", *options)["items"]
    return [item["id"] for item in items if item["outcome"] == "left_out"]


def test_a_deleted_procedure_stays_away_in_every_clone_until_it_is_named(shop, blog, hub):
    record(shop, "build", "make", "success", "success", "success")
    send(shop, blog)
    blog.ok("procedure", "delete", "build", "--yes")
    blog.commit()
    teammate = blog.clone("teammate")
    teammate.ok("remote", "add", "org", hub.root)
    for clone in (blog, teammate):
        assert "pull org --procedure build`" in clone.run("remote", "pull").stderr
        assert (clone.json("procedure", "list"), clone.git("status", "--short")) == ([], "")
    blog.ok("check")
    blog.ok("remote", "pull", "org", "--procedure", "build")
    assert [procedure["name"] for procedure in blog.json("procedure", "list")] == ["build"]
    assert list((blog.root / ".memory/deleted").iterdir()) == []


@pytest.mark.parametrize("own", [True, False])
def test_a_card_whose_file_was_removed_stays_away_until_it_is_named(shop, blog, hub, own):
    card = add(shop, "The café's mirror needs the VPN", "--tag", "infra")
    send(shop, blog)
    project = shop if own else blog
    project.commit()
    Path(project.json("learn", "show", card["id"])["path"]).unlink()
    assert left_out(project) == [card["id"]]
    project.commit()
    teammate = project.clone("teammate")
    teammate.ok("remote", "add", "org", hub.root)
    assert (left_out(teammate, "--tag", "infra"), titles(teammate)) == ([card["id"]], [])
    assert left_out(teammate, "org", card["id"][:5]) == left_out(teammate) == []
    assert titles(teammate) == [card["title"]]


def test_a_pull_that_was_thrown_away_or_made_on_another_branch_is_no_deletion(shop, blog):
    card = add(shop, "The mirror needs the VPN")
    blog.commit()
    send(shop, blog)
    blog.git("stash", "-u")
    blog.git("switch", "-c", "other")
    assert left_out(blog) == []
    blog.commit()
    blog.git("switch", "main")
    assert (left_out(blog), titles(blog)) == ([], [card["title"]])


def test_a_card_deleted_before_any_commit_stays_away_in_every_clone(shop, blog, hub):
    card = add(shop, "The mirror needs the VPN")
    send(shop, blog)
    for project in (shop, blog):
        project.ok("learn", "delete", card["id"], "--yes")
        assert (left_out(project), titles(project)) == ([card["id"]], [])
    blog.commit()
    teammate = blog.clone("teammate")
    teammate.ok("remote", "add", "org", hub.root)
    assert f"pull org {card['id']}`" in teammate.run("remote", "pull").stderr
    teammate.ok("remote", "pull", "org", card["id"])
    assert titles(teammate) == [card["title"]]
