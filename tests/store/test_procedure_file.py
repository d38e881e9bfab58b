import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from terra_mem.errors import BadFile, Refused
from terra_mem.store.procedure_file import (
    MAX_STEPS,
    parse_procedure,
    procedure_text,
    read_procedure,
    read_procedures,
)
from terra_mem.store.procedures import Procedure, Step, name_from_title, validate_name

CLEAN = (
    '{"format": 1, "title": "Ship", "params": {"PORT": "80", "TAG": null}, "tags": ["a", "b"]}\n'
    '{"command": "make", "timeout": 90}\n'
    '{"command": "make install", "privileged": true}\n'
)


def read(home, text):
    path = home / "ship.jsonl"
    path.write_bytes(text.encode())
    return read_procedure(str(path))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        "\n\n" + CLEAN.replace("\n", "  \n\t\n"),
        CLEAN.rstrip(),
        CLEAN.replace('"command"', '"Command"').replace('"title"', '"TITLE "'),
        CLEAN.replace("true", '"Yes"').replace("90", '"1.5m"').replace('"80"', "80"),
        CLEAN.replace('["a", "b"]', '"a, b"').replace("90", '90.0, "pre": null, "cwd": ""'),
        CLEAN.replace('{"PORT": "80", "TAG": null}', '["PORT=80", "TAG"]'),
        CLEAN.replace('"format": 1, ', ""),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(home, text):
    found, clean = read(home, text), read(home, CLEAN)
    assert procedure_text(found) == CLEAN
    assert (found.version, found.content) == (clean.version, clean.content)


def test_a_file_of_steps_alone_needs_no_header(home):
    assert [step.command for step in read(home, '{"command": "a"}\n{"command": "b"}').steps] == [
        "a",
        "b",
    ]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "the file is empty"),
        ('{\n  "title": "x"\n}', 1, "write one object a line"),
        ("{}\n\n[1]", 3, "one JSON object"),
        ('{}\n{"comand": "make"}', 2, 'a step needs a "command"'),
        ('{}\n{"command": ["make"]}', 2, "must be a string"),
        ('{}\n{"command": "ls", "command": "make"}', 2, "given twice"),
        ('{}\n{"command": "ls", "Command": "make"}', 2, "given twice"),
        ('{}\n{"command": "a\\u0000b"}', 2, "NUL"),
        ('{}\n{"command": "ls", "timeout": -1}', 2, "number of seconds"),
        ('{}\n{"command": "ls", "timeout": NaN}', 2, "not a JSON value"),
        ('{}\n{"command": "ls", "privileged": "perhaps"}', 2, "true or false"),
        ('{}\n{"command": "ls", "acknowledged": true}', 2, "reason in words"),
        ('{"params": {"my-port": "1"}}', 1, "cannot name one"),
        ('{"params": ["BASH_ENV"]}', 1, "changes how the shell runs"),
        ('{"format": 2}', 1, "upgrade terra-mem"),
        ("{}\n<<<<<<< HEAD\n=======\n>>>>>>> other\n", 2, "merge conflict"),
        pytest.param(
            '{"x": ' + "[" * 50_000 + "]" * 50_000 + "}", 1, "nested more than", id="deep"
        ),
        pytest.param('{"command": "a"}\n' * 501, MAX_STEPS + 1, "limit of 500", id="long"),
    ],
)
def test_a_fault_is_named_with_its_line(home, text, line, cause):
    with pytest.raises(BadFile) as raised:
        read(home, text)
    assert raised.value.line == line
    assert cause in raised.value.cause


def test_unknown_keys_survive_a_rewrite(home):
    found = read(home, '{"Owner": {"team": "ops"}}\n{"command": "make", "ticket": 7}')
    assert [json.loads(line) for line in procedure_text(found).splitlines()] == [
        {"format": 1, "Owner": {"team": "ops"}},
        {"command": "make", "ticket": 7},
    ]


def test_a_bad_file_is_skipped_and_the_others_are_read(home):
    (home / "bad.jsonl").write_text("{")
    (home / "good.JSONL").write_text(CLEAN)
    (home / "two words.jsonl").write_text(CLEAN)
    found, problems = read_procedures(str(home))
    assert [procedure.name for procedure in found] == ["good"]
    assert [problem.path for problem in problems] == [
        f"{home}/bad.jsonl",
        f"{home}/two words.jsonl",
    ]


@pytest.mark.parametrize(
    "name", ["", "..", "../x", "a/b", "-x", ".x", "a b", "a\n", "$(x)", "x" * 65]
)
def test_a_name_that_is_not_a_plain_file_name_is_refused(name):
    with pytest.raises(Refused, match="cannot name a procedure"):
        validate_name(name)


def test_a_secret_never_becomes_a_file_name():
    token = "ghp" + "_" + "a1" * 18
    with pytest.raises(Refused, match="a secret cannot name"):
        validate_name(token)
    assert name_from_title(f"Deploy with {token}") == "deploy-with-redacted"


@given(st.text())
def test_any_title_gives_a_valid_name(title):
    assert validate_name(name_from_title(title))


TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r")).map(
    lambda text: f"a{text}z"
)


@given(TEXT, TEXT, TEXT)
def test_any_text_survives_the_file(title, command, default):
    made = Procedure(
        "p", (Step(command, post=command, line=2),), title=title, params={"A": default}
    )
    assert parse_procedure(procedure_text(made), "p.jsonl") == made._replace(path="p.jsonl")
