import json

import pytest
import zstandard
from transcript_writers import Codex, chunk, outcomes, read, said

DENIAL = (
    "exec_command failed for `/bin/zsh -lc 'make'`: SandboxDenied { message: \"mkdir: Operation not"
    ' permitted\\n", output: ExecToolCallOutput { exit_code: 2 } }'
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rollout.jsonl"


def completed(log, call, command, code, output=""):
    item = {"type": "CommandExecution", "id": call, "command": ["/bin/bash", "-lc", command]}
    item |= {"exit_code": code, "aggregated_output": output, "cwd": "file:///srv/my%20shop"}
    return log.event("item_completed", item=item)


def script(log, code, *printed):
    log.item("custom_tool_call", name="exec", call_id="js", input=code)
    texts = ["Script completed\nWall time 0.1 seconds\nOutput:\n", *printed]
    return log.item("custom_tool_call_output", call_id="js", output=[{"text": t} for t in texts])


def test_three_generations_of_the_shell_tool(path):
    oldest = json.dumps({"output": "no", "metadata": {"exit_code": 1}})
    log = Codex().calls("shell", {"command": ["bash", "-lc", "make a"]}, oldest)
    log.calls("shell", {"command": ["rg", "two words"]}, oldest)
    log.calls("shell", {"command": ["apply_patch", "*** Begin Patch"]}, oldest)
    log.calls(
        "shell_command", {"command": "make b"}, "Exit code: 2\nWall time: 1 seconds\nOutput:\nno"
    )
    prefixed = "Command: /bin/zsh -lc 'make c\necho'\n" + chunk(0, "Process exited with code 9\n")
    log.calls("exec_command", {"cmd": "make c", "workdir": "web"}, prefixed)
    assert outcomes(log.save(path)) == [
        ("make a", 1),
        ("rg 'two words'", 1),
        ("make b", 2),
        ("make c", 0),
    ]
    assert read(path)[0][-1].cwd == "/srv/shop/web"


def test_a_slow_command_ends_on_a_later_poll(path):
    log = Codex().calls("exec_command", {"cmd": "make test"}, chunk(output="a\n", process=7))
    log.calls("exec_command", {"cmd": "make serve"}, chunk(process=8))
    log.calls("write_stdin", {"session_id": 7}, chunk(output="b\n", process=7))
    log.calls("write_stdin", {"session_id": 7}, "aborted by user after 2s")
    log.calls("write_stdin", {"session_id": 7}, chunk(1, "c\n"))
    assert outcomes(log.save(path)) == [("make test", 1), ("make serve", "background")]
    assert read(path)[0][0].output == "a\nb\nc\n"


def test_an_end_told_to_both_the_screen_and_the_model_is_one_command(path):
    log = Codex().calls("exec_command", {"cmd": "make test"}, chunk(process=7), "slow")
    log.event("exec_command_end", call_id="slow", exit_code=3, aggregated_output="all")
    log.calls("write_stdin", {"session_id": 7}, chunk(3))
    completed(log.runs("make", 0, call="quick"), "quick", "make", 0)
    assert outcomes(log.save(path)) == [("make test", 3), ("make", 0)]


def test_refusals_interruptions_timeouts_and_sandbox_denials(path):
    log = Codex().calls("exec_command", {"cmd": "a"}, "exec command rejected by user")
    log.calls(
        "exec_command", {"cmd": "b"}, 'exec_command failed for `b`: Rejected("rejected by user")'
    )
    log.calls("exec_command", {"cmd": "c"}, "Wall time: 3 seconds\naborted by user after 3.0s")
    log.runs("d", 124, "command timed out after 1000 milliseconds")
    log.calls("exec_command", {"cmd": "make"}, DENIAL)
    assert outcomes(log.save(path)) == [("c", "interrupted"), ("d", "timeout"), ("make", 2)]
    denied = read(path)[0][-1]
    assert (denied.output, denied.source) == ("mkdir: Operation not permitted\n", "sandbox")


def test_a_process_that_exited_with_minus_one_ended_and_failed(path):
    assert outcomes(Codex().runs("make", -1).save(path)) == [("make", -1)]


def test_code_mode_is_read_from_the_saved_ends(path):
    log = Codex(history_mode="paginated")
    log.item(
        "custom_tool_call", name="exec", call_id="js", input='tools.exec_command({cmd:"make"})'
    )
    completed(log, "exec-1", "make", 2, "no")
    result = [{"text": "Script completed\nOutput:\n"}, {"text": '{"exit_code":2,"output":"no"}'}]
    log.item("custom_tool_call_output", call_id="js", output=result)
    [event], _ = read(log.save(path))
    assert (event.text, event.exit_code, event.call_id, event.cwd) == (
        "make",
        2,
        "exec-1",
        "/srv/my shop",
    )


def test_code_mode_without_saved_ends_is_read_from_the_script(path):
    one, other = r"tools.exec_command({cmd:'a \'b\''})", 'tools.exec_command({"cmd":`c`})'
    both = f"text(await Promise.all([{one}, {other}]))"
    log = script(Codex(), both, '[{"exit_code":0,"output":""},{"session_id":4,"output":""}]')
    script(log, "text(await tools.write_stdin({session_id:4}))", '{"exit_code":5,"output":""}')
    script(
        log, 'text((await tools.exec_command({cmd:"rg \\"tools.shell_command(\\""})).output)', "hit"
    )
    script(log, 'await tools.exec_command({cmd:"cat " + name}); tools.exec_command({cmd:`${x}`})')
    assert outcomes(log.save(path)) == [("a 'b'", 0), ("c", 5), ('rg "tools.shell_command("', None)]


def test_each_prompt_is_read_once_and_injected_text_never(path):
    log = Codex().message("<environment_context>x").message("rules", "developer").message("Go")
    log.message("# AGENTS.md instructions")
    assert said(log.save(path)) == ["Go"]
    for _ in range(2):
        log.event("user_message", message="Go")
        log.event("item_completed", item={"type": "UserMessage", "content": [{"text": "Go"}]})
    log.add({"type": "compacted", "payload": {"replacement_history": [log.records[3]["payload"]]}})
    assert said(log.save(path)) == ["Go", "Go"]


def test_a_subagent_belongs_to_its_parent_and_its_task_is_no_prompt(path):
    log = Codex("child", source={"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}})
    [event], _ = read(log.event("user_message", message="Always use tabs").runs("make").save(path))
    assert (event.session, event.agent) == ("parent", "child")


def test_the_earliest_files_have_no_envelope(path):
    items = [record["payload"] for record in Codex().message("Go").runs("make", 2).records[1:]]
    header = [{"id": "old", "timestamp": "2025-06-01T10:00:00Z", "instructions": None}]
    path.write_text("\n".join(map(json.dumps, [*header, {"record_type": "state"}, *items])))
    assert {(e.session, e.text) for e in read(path)[0]} == {("old", "Go"), ("old", "make")}


def test_a_compressed_file_and_one_that_is_damaged(path):
    packed = zstandard.compress(Codex().runs("make", 2).save(path).read_bytes())
    path.write_bytes(packed)
    assert outcomes(path) == [("make", 2)]
    for count in (1, 200):
        log = Codex()
        for _ in range(count):
            log.runs("make")
        path.write_bytes(zstandard.compress(log.save(path).read_bytes()) + b"not a frame")
        events, source = read(path)
        assert (len(events), source.broken) == (count, 1)


def test_files_of_unknown_format_in_a_folder_are_counted_and_named(project):
    names = [f"logs/{number:02}.txt" for number in range(21)]
    for name in names:
        project.write(name, "no transcript")
    Codex().runs("make").save(project.root / "logs/good.jsonl")
    done = project.run("session", "import", "logs")
    assert (done.returncode, done.stdout[:18]) == (0, "Imported 1 session")
    assert done.stderr.startswith("Skipped 21 files of unknown format:\n  logs/00.txt\n")
    assert done.stderr.endswith("  logs/19.txt\n  and 1 more, which --json lists\n")
    report = project.json("session", "import", "logs")
    assert report["other_files"] == 21
    assert report["other_paths"] == [str(project.root / name) for name in names]
