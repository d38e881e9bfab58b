import json

import pytest
from recorded import recorded
from transcript_writers import gemini_call, outcomes, read, said

from terra_mem.hosts import load_host

HEADER = {"sessionId": "g1", "projectHash": "ab12", "startTime": "2026-01-05T10:00:00Z"}


def labelled(command, output, code, signal="(none)"):
    return (
        f"Command: {command}\nDirectory: (root)\nOutput: {output}\nError: (none)\nExit Code: {code}"
        f"\nSignal: {signal}\nBackground PIDs: (none)\nProcess Group PGID: 41"
    )


def answer(name, *calls):
    return {"id": name, "type": "gemini", "content": "", "toolCalls": list(calls)}


def write_log(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.mark.parametrize("indent", [2, None])
def test_the_old_layout(tmp_path, indent):
    calls = answer(
        "m2",
        gemini_call("make", labelled("make", "Exit Code: 7\nprinted", 0)),
        gemini_call("make test", labelled("make test", "(empty)", 2)),
        gemini_call("sleep 9", labelled("sleep 9", "(empty)", "(none)", 15)),
        gemini_call("make slow", "Command was automatically cancelled because it exceeded"),
        gemini_call("make no", "Command rejected", "error"),
        gemini_call("make stop", "[Operation Cancelled] Reason: User did not allow", "cancelled"),
    )
    prompts = [{"id": t, "type": "user", "content": t} for t in ("Go", "System: Please continue.")]
    path = tmp_path / "chat"
    path.write_text(json.dumps(HEADER | {"messages": [*prompts, calls]}, indent=indent))
    assert outcomes(path) == [
        ("make", 0),
        ("make test", 2),
        ("sleep 9", "interrupted"),
        ("make slow", "timeout"),
    ]
    assert [event.output for event in read(path)[0][1:3]] == ["Exit Code: 7\nprinted", ""]
    assert said(path) == ["Go"]


def test_a_document_that_was_cut_short_gives_its_whole_messages(tmp_path):
    messages = [{"id": text, "type": "user", "content": text} for text in ("kept", "lost")]
    path = tmp_path / "chat.json"
    path.write_text(json.dumps(HEADER | {"messages": messages}, indent=2)[:-20])
    assert (said(path), read(path)[1].broken) == (["kept"], 1)


def test_the_log_keeps_a_messages_last_form_and_undoes_a_rewind(tmp_path):
    wrapped = (
        "<untrusted_context>\nOutput: no\nExit Code: 3\nProcess Group PGID: 9\n</untrusted_context>"
    )
    ended = answer("m1", gemini_call("make", wrapped + "\n\n<hook_context>seen</hook_context>"))
    path = write_log(
        tmp_path / "chat.jsonl",
        HEADER,
        answer("m1", gemini_call("make", "", "scheduled")),
        ended,
        {"id": "m2", "type": "user", "content": [{"text": "undone"}]},
        answer("m3", gemini_call("make undone", "Output: x")),
        {"$rewindTo": "m2"},
        {"$set": {"messages": [ended]}},
        answer(
            "m4",
            gemini_call("ls", "Output: Exit Code: 5"),
            gemini_call("up", "Output: ", is_background=True),
        ),
    )
    assert outcomes(path) == [("make", 3), ("ls", 0), ("up", "background")]
    assert said(path) == []


def test_a_subagent_is_named_by_its_folder_and_the_project_by_a_note(tmp_path):
    (tmp_path / ".project_root").write_text("/srv/shop")
    header = HEADER | {"sessionId": "child", "kind": "subagent"}
    calls = answer("m1", gemini_call("make", "Output: ok", dir_path="web"))
    [event], _ = read(write_log(tmp_path / "chats/g1/child.jsonl", header, calls))
    assert (event.session, event.agent, event.cwd) == ("g1", "child", "/srv/shop/web")


def message(kind, second, text, **more):
    at = f"2026-01-05T10:00:0{second}.000Z"
    return {"id": f"m{second}", "timestamp": at, "type": kind, "content": [{"text": text}], **more}


@pytest.mark.parametrize(
    ("hooked_in", "typed_at", "resumed", "is_persons"),
    [
        ("shop/.gemini/settings.json", None, False, False),
        (".gemini/settings.json", 1, False, False),
        (".gemini/extensions/lint/hooks/hooks.json", 1, False, False),
        (".gemini/settings.json", 3, False, True),
        (".gemini/settings.json", None, True, True),
        ("elsewhere.json", None, False, True),
    ],
)
def test_an_end_of_turn_hooks_reason_is_no_prompt(
    tmp_path, hooked_in, typed_at, resumed, is_persons
):
    write_log(tmp_path / hooked_in, {"hooks": {"AfterAgent": [{"hooks": [{"command": "lint"}]}]}})
    folder, root = tmp_path / ".gemini/tmp/shop", tmp_path / "shop"
    records = [HEADER, message("user", 1, "Go"), message("gemini", 2, "Done.")]
    records += [{"$set": {"sessionId": "g1"} if resumed else {"lastUpdated": ""}}]
    chat = write_log(folder / "chats/session.jsonl", *records)
    (folder / ".project_root").write_text(str(root))
    if typed_at:
        write_log(folder / "logs.json", [message("user", typed_at, "")])
    payload = recorded("gemini", "BeforeAgent", root, transcript_path=str(chat))
    assert bool(load_host("gemini").events(payload)) is is_persons
    write_log(chat, *records, message("user", 4, "Use pnpm"))
    assert [event.text for event in read(chat)[0]] == ["Go", *["Use pnpm"] * is_persons]


def test_a_reason_that_is_shown_as_the_last_prompt_does_not_repeat_it(tmp_path):
    reason = message("user", 3, "Run the tests.", displayContent=[{"text": "Go"}])
    records = [HEADER, message("user", 1, "Go"), message("gemini", 2, "Done."), reason]
    assert [e.text for e in read(write_log(tmp_path / "chat.jsonl", *records))[0]] == ["Go"]
