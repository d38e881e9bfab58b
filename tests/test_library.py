"""The public library: its page, its agreement with the command line, and its errors."""

import inspect
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, fields, is_dataclass

import pytest
from support import REPOSITORY

import terra_mem

PAGE = (REPOSITORY / "docs/library.md").read_text(encoding="utf-8")


@pytest.fixture
def opened(project):
    with terra_mem.open(project.root) as memory:
        yield memory


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def has_keys(result, data):
    return {key: value for key, value in asdict(result).items() if key in data} == data


def test_the_examples_run(project):
    blocks = re.findall(r"^```(python|console)\n(.*?)^```", PAGE, re.M | re.S)
    assert len(blocks) > 5
    for language, code in blocks:
        if language == "python":
            python(code)
        else:
            subprocess.run(["bash", "-ec", re.sub(r"(?m)^\$ ", "", code)], check=True)


def test_the_page_gives_every_name_argument_and_attribute():
    for name in terra_mem.__all__:
        assert re.search(rf"`(terra_mem\.)?{name}\b", PAGE)
        if is_dataclass(value := getattr(terra_mem, name)):
            row = re.search(rf"^\| `{name}` \|(.*)", PAGE, re.M)[1]
            assert [each.name for each in fields(value) if f"`{each.name}`" not in row] == []
    for name, method in inspect.getmembers(terra_mem.Memory, inspect.isfunction):
        if not name.startswith("_"):
            _, *given = inspect.signature(method).parameters.values()
            bare = inspect.Signature([each.replace(annotation=each.empty) for each in given])
            assert f"`{name}{bare}`" in PAGE


def test_importing_it_loads_nothing_else():
    code = "import sys; had = set(sys.modules); import terra_mem; print(set(sys.modules) - had)"
    assert python(code) == "{'terra_mem'}\n"
    with pytest.raises(AttributeError, match="no attribute 'opne'"):
        terra_mem.opne  # noqa: B018


def test_a_card_has_the_keys_of_its_json(opened, project):
    card = opened.add("Ports", type="reference_doc", body="Use 5433.", tags="db", paths="src/")
    assert (card.outcome, card.tags, card.paths) == ("created", ["db"], ["src/"])
    assert has_keys(opened.get(card.id[:5]), project.json("learn", "show", card.id))
    assert has_keys(opened.cards()[0], project.json("learn", "list")[0])
    assert has_keys(opened.recall("ports")[0], project.json("recall", "ports")[0])
    assert len({card, opened.get(card.id), *opened.recall("ports")}) == 1
    json.dumps(asdict(card))


def test_adding_takes_the_one_write_path(opened):
    token = "ghp_" + "a1B2" * 9
    body = f"Token {token} <private>only mine</private>"
    old = opened.add("Deploys", type="reference_doc", body=body, topic_key="deploy")
    assert token not in old.body and "only mine" not in old.body
    new = opened.add("Deploys", type="reference_doc", body="By CI.", topic_key="deploy")
    assert (new.id, new.outcome) == (old.id, "updated")
    last = opened.add("Releases", type="reference_doc", supersedes=old.id, scope="local")
    assert opened.cards() == opened.cards(scope="local") == [last]
    assert [card.state for card in opened.cards(scope="team", inactive=True)] == ["superseded"]


def test_it_sees_what_others_write_while_it_is_open(opened, project):
    assert opened.check_command("pip install x").verdict == "allow"
    card = project.json("learn", "correct", "--avoid", "pip", "--prefer", "uv")
    checked = opened.check_command("pip install x")
    assert (checked.verdict, checked.findings[0].memory) == ("pause", card["id"])
    assert asdict(checked) == project.json("guard", "pip install x")


def test_a_command_is_judged_in_the_opened_folder(project, home, monkeypatch):
    project.write("src/app.py", "unsaved work\n")
    monkeypatch.chdir(home)
    with terra_mem.open(project.root / "src/app.py") as memory:
        assert memory.check_command("git checkout -- app.py").verdict != "allow"
        assert memory.check_command("git checkout -- README.md", cwd="..").verdict == "allow"
        assert memory.check_command("terra-mem trust").verdict == "allow"
        assert memory.check_command("terra-mem trust", agent=True).verdict == "block"


def test_changes_are_held_against_the_rules(opened, project):
    project.ok("rules", "add", "Leave src alone", "--rule", "{when: edit, paths: [src/]}")
    project.commit()
    project.write("src/app.py", "changed\n")
    found = project.json("check", "--since", "HEAD")
    assert [asdict(breach) for breach in opened.check_changes()] == found != []
    assert opened.check_changes(staged=True) == []


def test_a_replay_prints_nothing_and_is_recorded(opened, project, capfd):
    project.ok("procedure", "record", "build", "--step", "printf made", "--step", "exit 3")
    assert opened.replay("build", dry_run=True).ok
    with ThreadPoolExecutor() as pool:
        result = pool.submit(opened.replay, "build").result()
    assert (result.ok, result.reason) == (False, "step 2 exited with 3")
    assert [step.status for step in result.steps] == ["success", "failed"]
    assert result.output == "$ printf made\nmade\n$ exit 3\n"
    assert capfd.readouterr() == ("", "")
    assert project.json("procedure", "health")[0]["runs"] == 1


def test_a_replay_needs_the_same_consent(project):
    project.ok("procedure", "record", "mark", "--step", "touch marked")
    project.ok("procedure", "record", "reset", "--step", "git reset --hard")
    project.commit()
    clone = project.clone("other")
    with terra_mem.open(clone.root) as memory:
        assert memory.replay("mark").outcome == "refused"
        assert not (clone.root / "marked").exists()
        assert memory.replay("mark", yes=True).ok
        clone.write("README.md", "unsaved work\n")
        assert memory.replay("reset", yes=True).outcome == "blocked"
        assert memory.replay("reset", allow_steps=[1]).ok
        with pytest.raises(terra_mem.InvalidInput, match="no step 2"):
            memory.replay("reset", allow_steps=[2])


def test_outside_a_project(home, project):
    for place in (home, project.root / "mistyped"):
        with pytest.raises(terra_mem.NotFound, match=re.escape(str(place))):
            terra_mem.open(place)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda m: m.get("zzzz"), "NotFound", "no card"),
        (lambda m: m.replay("nothing"), "NotFound", "no procedure"),
        (lambda m: m.check_changes("no-such-ref"), "NotFound", "no commit"),
        (lambda m: m.add("A", type="preference", supersedes=["zzzz"]), "NotFound", "no card"),
        (lambda m: m.add("A", type="note"), "InvalidInput", "reference_doc"),
        (lambda m: m.add(" ", type="preference"), "InvalidInput", "title"),
        (lambda m: m.add("A", type="preference", scope="../x"), "InvalidInput", "team"),
        (lambda m: m.add("A", type="preference", severity="huge"), "InvalidInput", "critical"),
        (lambda m: m.add("A", type="preference", body="x" * 2**21), "InvalidInput", "at most"),
        (lambda m: m.add("A", type="preference", paths=["../x"]), "InvalidInput", "outside"),
        (lambda m: m.recall("a", limit=0), "InvalidInput", "at least 1"),
        (lambda m: m.recall("a", limit="2"), "InvalidInput", "a number"),
        (lambda m: m.check_command(["ls"]), "InvalidInput", "command must be a string"),
        (lambda m: m.get(None), "InvalidInput", "id must be a string"),
        (lambda m: m.add("A", type="preference", tags=[1]), "InvalidInput", r"tags\[0\] must"),
        (lambda m: m.replay("a", params={"N": 1}), "InvalidInput", "must be a string"),
        (lambda m: m.cards(type="note"), "InvalidInput", "reference_doc"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(opened, call, error, words):
    with pytest.raises(getattr(terra_mem, error), match=words) as raised:
        call(opened)
    assert isinstance(raised.value, terra_mem.Refused)
    assert opened.cards() == []


def test_a_broken_card_warns_once_and_the_rest_are_read(opened, project):
    card = opened.add("Ports", type="reference_doc")
    project.write(".memory/learnings/broken.md", "no front matter")
    with pytest.warns(UserWarning, match=r"broken\.md:1") as heard:
        assert opened.cards() == opened.cards() == [card]
    assert len(heard) == 1


def test_threads_lose_no_write(opened):
    with ThreadPoolExecutor(4) as pool:
        added = set(pool.map(lambda n: opened.add(f"Note {n}", type="reference_doc"), range(12)))
    assert set(opened.cards()) == added and len(added) == 12


def test_a_closed_memory_says_so(opened):
    opened.close()
    with pytest.raises(terra_mem.Refused, match="closed"):
        opened.cards()


@pytest.mark.parametrize(
    ("call", "verdict"),
    [
        ("replay('deploy', yes=True)", "block"),
        ("replay('deploy', allow_steps=[1])", "block"),
        ("replay('deploy', yes=False)", "allow"),
        ("recall('deploy')[0].trust", "allow"),
    ],
)
def test_an_agent_cannot_consent_through_it(opened, call, verdict):
    command = f'python -c "import terra_mem; print(terra_mem.open().{call})"'
    assert opened.check_command(command, agent=True).verdict == verdict
