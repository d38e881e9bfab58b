import pytest
from transcript_writers import REFUSED, Claude, outcomes, read, said

NOTE = "\n\nNote: The user's next message may contain a correction or preference."


@pytest.fixture
def path(tmp_path):
    return tmp_path / "any-name"


def test_each_way_in_which_a_command_ends(path):
    log = Claude().runs("make", 0, "ok").runs("make test", 2, "1 failed")
    log.calls("grep x a", "", returnCodeInterpretation="No matches found")
    log.calls("make serve", "Command running in background with ID: b1", backgroundTaskId="b1")
    log.calls("sleep 99", "Exit code 137\n[Request interrupted by user for tool use]", error=True)
    log.calls("make slow", "Exit code 143\nCommand timed out after 2m 0s", error=True)
    log.runs("cat notes", 0, "Exit code 4\nis what it prints")
    assert outcomes(log.save(path)) == [
        ("make", 0),
        ("make test", 2),
        ("grep x a", None),
        ("make serve", "background"),
        ("sleep 99", "interrupted"),
        ("make slow", "timeout"),
        ("cat notes", 0),
    ]
    assert read(path)[0][1].output == "1 failed"


@pytest.mark.parametrize(
    "text",
    [
        REFUSED,
        "Permission to use Bash with command make has been denied.",
        "<tool_use_error>Sibling tool call errored</tool_use_error>",
        "<tool_use_error>Cancelled: parallel tool call Bash(ls) errored</tool_use_error>",
        "PreToolUse:Bash hook error: not on this branch",
        "[Request interrupted by user for tool use]",
        "Some denial that no version has printed yet",
    ],
)
def test_a_call_that_never_ran_is_neither_a_command_nor_a_reason(path, text):
    assert read(Claude().calls("make", text, error=True).save(path))[0] == []


@pytest.mark.parametrize("tool", ["Bash", "Edit"])
def test_a_refusal_gives_the_reason_without_the_hosts_note(path, tool):
    text = f"{REFUSED} To tell you how to proceed, the user said:\nuse pnpm{NOTE}"
    [event], _ = read(Claude().calls("npm i", text, error=True, tool=tool).save(path))
    assert (event.kind, event.text) == ("refusal", "use pnpm")


def test_old_versions_name_no_exit_code(path):
    log = Claude(version="1.0.55").calls("make", "make: *** No rule", error=True)
    log.common["version"] = "2.0.5"
    log.calls("tsc", "a.ts: error TS2304", error=True).calls("npm i", "ask me first", error=True)
    assert outcomes(log.save(path)) == [("make", 1), ("tsc", 1)]
    assert said(path, "refusal") == ["ask me first"]


def test_a_long_output_is_taken_out_of_its_wrapper(path):
    wrapped = "<persisted-output>\nOutput too large (40KB).\n\nPreview (first 2KB):\nline one\n"
    [event], _ = read(Claude().runs("make", 0, wrapped + "</persisted-output>").save(path))
    assert event.output == "line one\n"


def test_records_that_the_host_marks_as_its_own_are_not_prompts(path):
    log = Claude().says("typed").says("skill text", isMeta=True).says("task", isSidechain=True)
    log.says("done", origin={"kind": "task-notification"}).says("go", promptSource="system")
    log.says("the plan", planContent="x").says("so far", isCompactSummary=True)
    assert said(log.save(path)) == ["typed"]
    assert said(path, "compacted") == ["so far"]


def test_text_typed_while_the_agent_works_is_read_once(path):
    log = Claude()

    def queue(operation, content):
        log.add(
            {"type": "queue-operation", "operation": operation, "content": content, **log.common}
        )

    for text in ("first", "second", "only queued", "taken back", "attached"):
        queue("enqueue", text)
    queue("popAll", "taken back")
    log.says("first\nsecond")
    attachment = {"type": "queued_command", "prompt": [{"type": "text", "text": "attached"}]}
    log.add({"type": "attachment", "attachment": attachment, **log.common})
    assert said(log.save(path)) == ["first\nsecond", "attached", "only queued"]


def test_a_subagent_mirrored_into_its_parent(path):
    log, inner = Claude(), Claude().says("look into it").runs("make", 2, "boom")
    for record in inner.records:
        data = {"type": "agent_progress", "agentId": "a7", "message": record}
        log.add({"type": "progress", "data": data, **log.common})
    [event], _ = read(log.save(path))
    assert (event.session, event.agent, event.exit_code) == ("s1", "a7", 2)


def test_a_command_that_the_person_ran_has_no_exit_code(path):
    log = Claude().says("<bash-input> make</bash-input>")
    log.says("<bash-stdout>a</bash-stdout><bash-stderr>b</bash-stderr>")
    [event], _ = read(log.save(path))
    assert (event.text, event.output, event.exit_code, event.source) == (
        "make",
        "a\nb",
        None,
        "person",
    )


@pytest.mark.parametrize("end", [b"\r\n", b"\r", b"\n\n"])
def test_any_line_end_and_a_byte_order_mark_change_nothing(path, end):
    clean = read(Claude().says("go on, señor").runs("make", 2, "a\r\nb").save(path))[0]
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", end))
    events, source = read(path)
    assert (events, source.broken) == (clean, 0) and len(clean) == 2


def test_broken_lines_and_unknown_records_are_counted_and_passed(path):
    log = Claude().add({"type": "hologram"}).add({"type": "user", "message": 7}).runs("make")
    path.write_bytes(b'{"torn\n\n[1]\n\xff\xfe\n' + log.save(path).read_bytes() + b'{"type":"us')
    events, source = read(path)
    assert ([event.text for event in events], source.broken, source.unknown) == (["make"], 5, 1)
