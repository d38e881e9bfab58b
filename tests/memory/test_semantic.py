"""Meaning search, with the real model."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from hook_server import mcp_server
from mcp_agent import connected
from support import told

from terra_mem.memory import searcher, semantic

for package in ("huggingface_hub", "onnxruntime", "tokenizers"):
    pytest.importorskip(package, reason="the semantic extra is not installed")

QUESTION = "automobile repairs"
PARAPHRASE = "a technician repaired the motor of the automobile"


@pytest.fixture(scope="session")
def fetched(tmp_path_factory):
    """The model's folder, fetched once, as a user would."""
    home = tmp_path_factory.mktemp("fetched")
    env = os.environ | {"HOME": str(home), "TERRA_MEM_HOME": str(home / "terra-mem")}
    argv = [sys.executable, "-m", "terra_mem", "semantic", "on"]
    done = subprocess.run(argv, cwd=home, env=env, capture_output=True, text=True, check=False)
    assert done.stdout == f"Meaning search is on, with {semantic.DEFAULT_MODEL}.\n", done.stderr
    return next((home / "terra-mem" / "models").iterdir())


@pytest.fixture
def model(fetched, home):
    return shutil.copytree(fetched, home / "model", copy_function=os.link)


@pytest.fixture
def car(project, model):
    """The id of a card that shares no word with the question, once meaning search is on."""
    add = ("learn", "add", "--type", "reference_doc")
    project.ok(*add, "Bread needs yeast and an hour to rise")
    card = project.json(*add, "The mechanic fixed the engine of the car")["id"]
    assert project.json("recall", QUESTION) == []
    project.ok("semantic", "on", "--model", model)
    return card


def test_meaning_finds_what_words_cannot_until_it_is_turned_off(project, car):
    assert [(c["id"], c["matched_by"]) for c in project.json("recall", QUESTION)] == [
        (car, "meaning")
    ]
    assert project.json("recall", QUESTION, "--type", "preference") == []
    assert project.json("semantic", "status")["state"] == "supported"
    project.ok("semantic", "off")
    assert project.json("recall", QUESTION) == []
    assert project.git("status", "--porcelain", "--ignored") == "?? .memory/\n"


def test_vectors_that_are_behind_are_said_to_be_and_catch_up(project, car, monkeypatch):
    new = project.json("learn", "add", "The puppy barks at night", "--type", "reference_doc")["id"]
    assert project.json("semantic", "status")["detail"] == "1 card without vectors yet"
    with monkeypatch.context() as nonblocking:
        nonblocking.setattr(searcher, "CATCH_UP_SECONDS", 0)
        done = project.run("recall", "puppy")
    assert new in done.stdout
    assert "degraded: 1 card without vectors yet" in done.stderr
    assert project.json("recall", "noisy dog")[0]["id"] == new


def test_damaged_vectors_degrade_one_search_and_are_made_again(project, car):
    next((project.root / ".git/terra-mem/index").glob("*vectors*")).write_bytes(b"junk" * 999)
    done = project.run("recall", "mechanic")
    assert car in done.stdout
    assert "degraded, so words alone answered: the stored vectors cannot be used" in done.stderr
    assert project.json("recall", QUESTION)[0]["id"] == car


@pytest.mark.parametrize("damage", ["missing", "garbled"])
def test_a_broken_model_leaves_search_by_words(project, car, model, damage):
    path = model / "tokenizer.json"
    size = path.stat().st_size
    path.unlink()
    if damage == "garbled":
        path.write_bytes(b"x" * size)
    done = project.run("recall", "mechanic")
    assert (done.returncode, car in done.stdout, "degraded" in done.stderr) == (0, True, True)
    assert project.json("semantic", "status")["state"] == "degraded"


def test_a_folder_without_a_model_is_refused(project, home):
    done = project.run("semantic", "on", "--model", home)
    assert (done.returncode, "must hold tokenizer.json" in done.stderr) == (1, True)
    assert project.json("semantic", "status")["enabled"] is False


def test_the_server_searches_by_meaning_and_says_when_it_cannot(project, car, model):
    with connected(project.root) as agent:
        assert agent.recalled(QUESTION) == [car]
        puppy = agent.save("The puppy barks at night")
        assert agent.recalled("noisy dog")[0] == puppy
        shutil.rmtree(model)
        reply = agent.call("mem_recall", query="mechanic")
    assert car in reply
    assert "degraded_fallback: meaning search is degraded" in reply


@pytest.mark.parametrize(
    ("event", "module"),
    [("SessionStart", "briefing.compose"), ("UserPromptSubmit", "reminders.prompt_match")],
)
def test_no_spawned_hook_loads_the_model(project, car, event, module):
    payload = json.dumps({"hook_event_name": event, "session_id": "s", "prompt": QUESTION})
    done = project.spawn("hook", "claude", stdin=payload, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert f"terra_mem.{module}" in done.stderr
    assert not any(name in done.stderr for name in ("numpy", "onnxruntime", "tokenizers"))


def streamed(project, *prompts):
    """What a resident hook tells the agent at each prompt."""
    payloads = (
        json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": f"s{n}", "prompt": text})
        for n, text in enumerate(prompts)
    )
    done = project.spawn("hook", "claude", "--stream", stdin="\n".join(payloads))
    return [told(json.loads(line)) for line in done.stdout.splitlines()]


def test_a_resident_hook_tells_a_card_by_its_meaning(project, car):
    assert f"memory {car}]" not in told(project.hook("UserPromptSubmit", prompt=PARAPHRASE))
    related, unrelated = streamed(project, PARAPHRASE, "commit and push")
    assert f"memory {car}]" in related
    assert unrelated == ""


def test_the_server_answers_a_hook_by_meaning(project, car):
    with mcp_server() as server:
        server.listener()
        assert f"memory {car}]" in told(project.hook("UserPromptSubmit", prompt=PARAPHRASE))


def test_a_resident_hook_with_a_broken_model_goes_by_words(project, car, model):
    (model / "tokenizer.json").unlink()
    by_meaning, by_words = streamed(project, PARAPHRASE, "ask the mechanic about the engine")
    assert by_meaning == ""
    assert f"memory {car}]" in by_words
