"""A host may run several of our hook lines, and exactly one handles each event."""

import json
import shutil
import subprocess
import time
from itertools import permutations

import pytest
from recorded import before, is_denial, recorded
from support import PROGRAM

from terra_mem.hooks.responder import HookResponder

BLOCKED = "rm -rf src"


@pytest.fixture
def answer(project):
    return HookResponder().answer


@pytest.mark.parametrize("scopes", list(permutations(["", "user", "plugin"])))
def test_a_pause_denies_once_whichever_line_comes_first(answer, project, scopes):
    project.ok("learn", "correct", "--avoid", "npm", "--prefer", "bun")
    payload = before("gemini", project.root, "npm i")  # it has no id, so a second try looks alike
    tries = [[is_denial(answer("gemini", payload, scope)) for scope in scopes] for _ in range(2)]
    assert tries == [[True, False, False], [False, False, False]]


def test_a_line_that_runs_alone_handles_every_event(answer, project):
    payload = before("gemini", project.root, BLOCKED)
    assert [is_denial(answer("gemini", payload, s)) for s in ("", "user")] == [True, False]
    assert [is_denial(answer("gemini", payload, "user")) for _ in range(3)] == [True] * 3


def test_an_old_claim_does_not_silence_a_new_line(answer, project, monkeypatch):
    payload, later = before("gemini", project.root, BLOCKED), time.time() + 400
    assert is_denial(answer("gemini", payload))
    monkeypatch.setattr(time, "time", lambda: later)
    assert is_denial(answer("gemini", payload, "user"))


def test_two_edits_of_one_file_are_both_checked_however_their_hooks_overlap(answer, project):
    project.ok("rules", "add", "No print", "--rule", "{when: edit, matches: print, verdict: block}")
    good, bad = (
        recorded("gemini", "BeforeTool", project.root, tool_name="write_file")
        | {"tool_input": {"file_path": str(project.root / "a.py"), "content": text}}
        for text in ("pass\n", "print(1)\n")
    )
    order = [(good, ""), (bad, "user"), (good, "user"), (bad, "")]
    denials = [is_denial(answer("gemini", payload, scope)) for payload, scope in order]
    assert denials == [False, True, False, False]


def test_lines_that_race_handle_each_event_once(project):
    calls = [before("claude", project.root, BLOCKED) | {"tool_use_id": f"t{n}"} for n in range(150)]
    payloads = project.write("../payloads", "".join(json.dumps(call) + "\n" for call in calls))
    streams = []
    for scope in ("shared", "user", "plugin"):
        with payloads.open() as source:
            argv = [PROGRAM, "hook", "claude", "--stream", f"--scope={scope}"]
            streams.append(subprocess.Popen(argv, stdin=source, stdout=subprocess.PIPE))
    replies = [stream.communicate()[0].splitlines() for stream in streams]
    denials = [sum(is_denial(json.loads(r)) for r in each) for each in zip(*replies, strict=True)]
    assert denials == [1] * len(calls)


def test_where_no_claim_can_be_written_every_line_guards(answer, project):
    shutil.rmtree(project.root / ".git/terra-mem/marks", ignore_errors=True)
    project.write(".git/terra-mem/marks", "a file where a folder is needed")
    payload = before("claude", project.root, BLOCKED)
    assert [is_denial(answer("claude", payload, scope)) for scope in ("", "user")] == [True, True]
