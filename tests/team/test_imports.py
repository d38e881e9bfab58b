import gzip
import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from support import DATA

from terra_mem.procedures import library
from terra_mem.store import journal

TERRAPHIM = DATA / "imports" / "terraphim"
THOTH = DATA / "imports" / "thoth-export.json"
TOKEN = "ghp_" + "a1B2" * 9


def stored(project):
    """Every file that an import may write, but for the index."""
    folders = (project.root / ".memory", project.root / ".git" / "terra-mem")
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if path.parent.name != "index"}


def cards(project, *options):
    return {card["title"]: card for card in project.json("learn", "list", *options)}


def reasons(report):
    return {item["source"]: item["reason"] for item in report["skipped"]}


@pytest.fixture
def source(home):
    def write(name, text):
        path = home / "source" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return home / "source"

    return write


def learning(number, command, output, code=1, correction="", more=""):
    return (
        f"---\nid: {number:032x}-1778596269500\ncommand: {command}\nexit_code: {code}\n"
        f"source: Project\ncaptured_at: 2026-05-{number:02}T14:31:09.500318276+00:00\n"
        f"working_dir: /srv/orchard\n{more}"
        + (f"correction: {correction}\n" if correction else "")
        + f"---\n\n## Command\n\n`{command}`\n\n## Error Output\n\n```\n{output}\n```\n\n"
        + (f"## Suggested Correction\n\n`{correction}`\n\n" if correction else "")
    )


def export(*observations, **more):
    common = {"session_id": "s", "project": "p", "created_at": "2026-03-01 23:30:00"}
    rows = [common | {"id": n, "sync_id": f"u{n}"} | row for n, row in enumerate(observations, 1)]
    return json.dumps({"version": 1, "observations": rows, **more})


@pytest.mark.parametrize(("tool", "path"), [("terraphim", TERRAPHIM), ("thoth", THOTH)])
def test_importing_again_changes_nothing_and_the_result_passes_check(project, tool, path):
    first = project.json("import", tool, path)
    files = stored(project)
    again = project.json("import", tool, path)
    assert (again["created"], again["updated"], again["unchanged"]) == (0, 0, first["created"])
    assert stored(project) == files
    project.ok("check")


def test_a_learning_keeps_its_whole_chain_and_its_inner_fences(project):
    project.ok("import", "terraphim", TERRAPHIM)
    [card] = cards(project, "--type", "failure_scenario").values()
    assert card["scope"] == "local"
    assert '\n\n---\nreviewer: nobody yet" && git push origin pears' in card["body"]
    assert "```\npip install pearlint\n```\nenvironment had" in card["body"]
    assert card["fix"] is None  # a rule filled this correction in, and it is no fix
    assert "nobody confirmed it" in card["body"]
    kept = project.memory().index.get(card["id"]).meta["terraphim"]
    assert (kept["hostname"], kept["importance_total"]) == ("shed-laptop", "0.3500")


def test_personal_records_stay_out_of_the_team_folder(project):
    project.ok("import", "terraphim", TERRAPHIM)
    [card] = cards(project, "--type", "human_correction").values()
    assert (card["scope"], card["subtype"]) == ("local", "tool_preference")
    assert (card["avoid"], card["prefer"]) == ("pip install", "uv pip install")
    team = b"".join(data for path, data in stored(project).items() if ".memory" in path.parts)
    assert b"/home/" not in team and b"shed-laptop" not in team and b"user prompt" not in team


def test_repeats_are_one_card_that_warns_and_a_later_fix_updates_it(project, source):
    for number in (1, 2):
        text = learning(number, "pearlint src", f"sh: {number}: pearlint: not found", 127)
        folder = source(f"learning-{number}.md", text)
    project.ok("import", "terraphim", folder)
    fixed = learning(3, "pearlint src", "sh: 1: pearlint: not found", 127, "uvx pearlint src")
    assert project.json("import", "terraphim", source("learning-3.md", fixed))["updated"] == 1
    [card] = cards(project).values()
    assert (card["type"], card["repetition"]) == ("error_resolution", 3)
    assert "Fix: `uvx pearlint tests`" in str(project.before("pearlint tests"))


def test_only_a_learned_rule_pauses_a_command(project, source):
    source(
        "kg/deep/packaging.md",
        "# Packaging\n\n```\nSynonyms:: NPM, x\n```\nsynonyms:: yarn\npriority:: 3\n",
    )
    project.ok(
        "import",
        "terraphim",
        source("kg/rule.md", (TERRAPHIM / "kg/uv-pip-install.md").read_text()),
    )
    concepts = {concept["name"]: concept for concept in project.json("kg", "list")}
    assert (concepts["Packaging"]["related"], concepts["Packaging"]["synonyms"]) == (
        ["npm", "yarn"],
        [],
    )
    assert "priority:: 3" in (project.root / ".memory/kg/packaging.md").read_text()
    assert project.json("guard", "npm test")["verdict"] == "allow"
    assert project.json("guard", "pip install flask")["verdict"] == "pause"


def test_procedures_keep_their_health_and_need_approval(project):
    project.ok("import", "terraphim", TERRAPHIM)
    health = {item["name"]: item for item in project.json("procedure", "health")}
    assert [health["publish-the-harvest-report"][key] for key in ("successes", "runs")] == [2, 3]
    assert health["session-make-seed-db"]["enabled"] is False
    assert project.json("procedure", "replay", "publish-the-harvest-report")["outcome"] == "refused"


def test_conditions_are_prose_and_never_run(project, source):
    step = {
        "ordinal": 1,
        "command": "true",
        "precondition": "touch pre",
        "postcondition": "touch post",
    }
    line = {"id": "a", "title": "Tidy", "steps": [step | {"retries": 2}], "owner": "ops"}
    text = f"{json.dumps(line)}\n{{torn\n{json.dumps(line | {'title': 'Twin'})}\n[]\n"
    report = project.json("import", "terraphim", source("procedures.jsonl", text))
    assert list(reasons(report)) == [f"procedures.jsonl:{number}" for number in (2, 3, 4)]
    assert project.spawn("procedure", "replay", "tidy", "--yes").returncode == 0
    assert not (project.root / "pre").exists() and not (project.root / "post").exists()
    tidy = library.find(project.memory().project, "tidy")
    assert tidy.steps[0].requires == "touch pre"
    assert (tidy.extra["terraphim"], tidy.steps[0].extra["terraphim"]) == (
        {"owner": "ops"},
        {"retries": 2},
    )


def test_a_shared_learning_goes_to_the_team_once(project, source):
    text = (
        "---\nid: learning-ab-1\ntitle: 'Cache: warm it first'\nagent_id: builder\n"
        "captured_at: 2026-05-01T10:00:00Z\ntrust_level: L2\nkeywords: [cache]\n"
        "original_command: make site\ncorrection: make warm\npromoted_at: null\n---\n\nCold.\n"
    )
    source("builder/learning-ab-1.md", text)
    project.ok("import", "terraphim", source("shared/builder-learning-ab-1.md", text))
    [card] = cards(project).values()
    assert (card["scope"], card["fix"], card["tags"]) == ("team", "make warm", ["cache"])


def test_corrections_with_escaped_backticks_and_project_scope(project, source):
    text = (
        "---\nid: c1\ntype: correction\ncorrection_type: code-pattern\nsource: Project\n"
        "captured_at: 2026-05-11T08:02:17+00:00\nworking_dir: /srv/orchard\n---\n\n"
        "## Original\n\n`\\`date\\``\n\n## Corrected\n\n`$(date)`\n"
    )
    project.ok("import", "terraphim", source(".terraphim/learnings/correction-c1.md", text))
    card = cards(project)["Use $(date) instead of `date`"]
    assert (card["scope"], card["subtype"], card["avoid"]) == ("team", "code_pattern", None)


def test_a_preference_that_was_later_reversed_is_left_behind(project, source):
    [sample] = TERRAPHIM.glob("learnings/correction-*")
    source("correction-1.md", sample.read_text())
    later = sample.read_text().replace("2026-05-11", "2026-06-11").replace("id: 7", "id: 8")
    later = later.replace("`uv pip install`", "`pipx install`").replace("`pip ", "`uv pip ")
    report = project.json("import", "terraphim", source("correction-2.md", later))
    assert list(reasons(report)) == ["correction-1.md"]
    assert [card["prefer"] for card in cards(project).values()] == ["pipx install"]


def test_a_compiled_thesaurus_only_tags(project, source):
    data = {"k8s": {"id": 1, "nterm": "clusters"}, "helm": {"id": 1, "nterm": "clusters"}}
    source("thesaurus-ops.json", json.dumps({"name": "ops", "data": data}))
    guards = {"data": {"dropdb": {"id": 1, "nterm": "drop", "url": "It loses data"}}}
    report = project.json("import", "terraphim", source("thesaurus-g.json", json.dumps(guards)))
    assert "guard list" in reasons(report)["thesaurus-g.json"]
    [concept] = [c for c in project.json("kg", "list") if c["origin"] == "team"]
    assert (concept["name"], concept["related"]) == ("clusters", ["k8s", "helm"])


def test_what_is_skipped_is_named_with_its_cause(project, source, home):
    source("learning-empty.md", "")
    source("learning-cut.md", learning(1, "make", "x").partition("## Command")[0])
    source("learning-wide.md", learning(1, "make", "x").encode("utf-16"))
    source("session-success-1.jsonl", "{}\n")
    folder = source("learning-good.md", learning(2, "git merge", "<<<<<<< a\n\0\n>>>>>>> b"))
    (folder / "learning-link.md").symlink_to(home / ".gitconfig")
    found = reasons(project.json("import", "terraphim", folder))
    for name, cause in (
        ("empty", "empty"),
        ("cut", "cut short"),
        ("wide", "UTF-8"),
        ("link", "link"),
    ):
        assert cause in found.pop(f"learning-{name}.md")
    assert list(found) == ["session-success-1.jsonl"]
    assert len(cards(project)) == 1


def test_files_saved_on_windows_are_the_same_records(project, home):
    project.ok("import", "terraphim", TERRAPHIM)
    copy = shutil.copytree(TERRAPHIM, home / "copy")
    for path in (path for path in copy.rglob("*") if path.is_file()):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b" \r\n"))
    report = project.json("import", "terraphim", copy)
    assert (report["created"], report["updated"], report["skipped"]) == (0, 0, [])


def test_secrets_reach_no_file_name_or_report(project, source):
    source(
        "t/learning-1.md", learning(1, f"deploy --token {TOKEN}", TOKEN, more=f"note: {TOKEN}\n")
    )
    source("t/kg/a.md", f"# Deploy\nsynonyms:: ship, {TOKEN}\ncontext:: {TOKEN}\n")
    source(
        "t/procedures.jsonl",
        json.dumps(
            {
                "id": "a",
                "password": "hunter2-x9",
                "title": TOKEN,
                "steps": [{"command": f"x {TOKEN}"}],
            }
        ),
    )
    source("e.json", export({"title": f"key {TOKEN}", "content": TOKEN, "password": "hunter2-x9"}))
    folder = source(
        f"b/{TOKEN}.md", f"---\ntype: Note\ntitle: Key\n# {TOKEN}\nkey: {TOKEN}\n---\n{TOKEN}\n"
    )
    for tool, name in (("terraphim", "t"), ("thoth", "e.json"), ("okf", "b")):
        done = project.run("import", tool, folder / name)
        assert (done.returncode, TOKEN in done.stdout + done.stderr) == (0, False)
    for path, data in stored(project).items():
        assert TOKEN.lower() not in f"{path} {data.decode()}".lower()
        assert b"hunter2" not in data


def test_a_thoth_export(project):
    project.ok("import", "thoth", THOTH)
    found = cards(project)
    assert {title: card["scope"] for title, card in found.items()} == {
        "pool": "team",
        "unclosed": "team",
        "Session summary: p": "local",
    }
    assert (found["pool"]["topic_key"], found["pool"]["updated"]) == ("k", "2026-12-25T11:21:39Z")
    assert found["unclosed"]["body"] == "a"
    assert [record["text"] for record in journal.read(project.memory().project, "s1")] == ["Hello"]


def test_thoth_scopes_types_and_projects(project, source):
    folder = source(
        "e.json",
        export(
            {"title": "Mine", "content": "short answers", "scope": "personal"},
            {"title": "Fixed", "content": "raise the pool", "type": "bugfix", "sync_id": None},
            {"title": "Gone", "content": "x", "deleted_at": "2026-03-02 00:00:00"},
            {"title": "Theirs", "content": "y", "project": "q"},
        ),
    )
    report = project.json("import", "thoth", folder / "e.json", "--project", "p")
    assert list(reasons(report)) == ["observation 3", "observation 4"]
    found = cards(project)
    assert (found["Mine"]["scope"], found["Fixed"]["type"]) == ("local", "error_resolution")
    assert project.json("import", "thoth", folder / "e.json")["created"] == 1


def test_a_change_at_the_source_updates_a_card_unless_it_was_edited_here(project, source):
    def load(content):
        path = source("e.json", export({"title": "Pool", "content": content})) / "e.json"
        return project.run("import", "thoth", path)

    load("20 connections")
    load("30 connections")
    load("20 connections")
    card = cards(project)["Pool"]
    assert card["body"] == "30 connections"
    path = project.root / card["path"]
    path.write_text(path.read_text().replace("30 connections", "30, measured"))
    assert "was edited here" in load("40 connections").stderr
    assert cards(project)["Pool"]["body"] == "30, measured"


def test_two_clones_that_import_the_same_export_merge_cleanly(project):
    project.commit()
    other = project.clone("other")
    for clone, message in ((project, "Mine"), (other, "Theirs")):
        clone.ok("import", "thoth", THOTH)
        clone.commit(message)
    other.git("pull", "--no-rebase", "--no-edit")
    assert len(cards(other, "--scope", "team")) == 2


def test_thoth_sync_chunks_and_database(project, source):
    def chunk(day, *changes):
        mutations = [
            {
                "operation": how,
                "entity_type": "observation",
                "sync_id": key,
                "data": {"sync_id": key, "title": title},
            }
            for how, key, title in changes
        ]
        return gzip.compress(
            json.dumps({"version": 2, "created_at": day, "mutations": mutations}).encode()
        )

    source(
        ".thoth-sync/chunks/b.json.gz",
        chunk("2026-01-01", ("create", "1", "Old"), ("create", "2", "Gone")),
    )
    source(".thoth-sync/chunks/c.json.gz", b"not gzip")
    folder = source(
        ".thoth-sync/chunks/a.json.gz",
        chunk("2026-01-02", ("update", "1", "New"), ("delete", "2", "")),
    )
    assert list(reasons(project.json("import", "thoth", folder))) == ["chunks/c.json.gz"]
    with closing(sqlite3.connect(folder / "thoth.db")) as db:
        db.executescript(
            "CREATE TABLE sessions (id); CREATE TABLE user_prompts (id);"
            "CREATE TABLE observations (sync_id, title);"
            "INSERT INTO observations VALUES ('3', 'Row')"
        )
    project.ok("import", "thoth", folder / "thoth.db")
    assert sorted(cards(project)) == ["New", "Row"]


def test_an_okf_bundle_keeps_keys_comments_and_links(project, source):
    orders = (
        "---\ntype: BigQuery Table\n# reviewed yearly\nowner: {team: data}\nseverity: P1\n"
        "timestamp: 2026-01-02T03:04:05+02:00\n---\n\n# Orders\n\nSee [people](/crm/overview.md).\n"
    )
    source("sales/overview.md", orders)
    source("crm/overview.md", "---\ntype: preference\ntitle: People\n---\n")
    source("index.md", "# Index\n")
    folder = source("README.md", "Just words.\n")
    report = project.json("import", "okf", folder)
    assert sorted(reasons(report)) == ["README.md", "index.md"]
    found = cards(project)
    assert (found["Orders"]["type"], found["Orders"]["subtype"]) == (
        "reference_doc",
        "BigQuery Table",
    )
    assert found["Orders"]["id"] != found["People"]["id"]
    assert found["People"]["path"].endswith(".memory/learnings/crm/overview.md")
    text = (project.root / ".memory/learnings/sales/overview.md").read_text()
    for kept in (
        "# reviewed yearly",
        "{team: data}",
        "okf_severity: P1",
        "05+02:00",
        "(/crm/overview.md)",
    ):
        assert kept in text
    assert project.json("import", "okf", folder)["unchanged"] == 2
    source("sales/overview.md", orders.replace("data", "sales"))
    assert project.json("import", "okf", folder)["updated"] == 1
    project.ok("check")


def test_a_bundle_never_overwrites_a_card_that_is_here(project, source):
    mine = project.write(".memory/learnings/notes.md", "---\ntype: preference\n---\n# Mine\n")
    source("notes.md", "---\ntype: Note\n---\n# Theirs\n")
    report = project.json(
        "import", "okf", source("x.md", "---\ntype: Note\nid: notes\n---\n# Thief\n")
    )
    assert "another card has its id" in reasons(report)["x.md"]
    assert sorted(cards(project)) == ["Mine", "Theirs"]
    assert "Mine" in mine.read_text()


@pytest.mark.parametrize(
    ("tool", "text", "cause"),
    [
        ("thoth", "{", "not valid JSON"),
        ("thoth", "[]", "not a thoth-mem export"),
        ("thoth", '{"version": 2, "observations": []}', "export version 2"),
        ("terraphim", "{}", "nothing in"),
        ("okf", "{}", "nothing in"),
        ("okf", None, "does not exist"),
    ],
)
def test_the_wrong_path_is_refused_with_the_cause(project, source, home, tool, text, cause):
    path = source("in.json", text) / "in.json" if text else home / "absent"
    done = project.run("import", tool, path)
    assert (done.returncode, cause in done.stderr) == (1, True)
