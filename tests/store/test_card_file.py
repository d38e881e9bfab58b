import pytest
from hypothesis import given
from hypothesis import strategies as st

from terra_mem.errors import BadFile
from terra_mem.store.card_file import read_card, write_card
from terra_mem.store.files import redacted

CLEAN = """\
---
type: environment_fact
title: "Ports: 5433 # local"
tags: [db, local]
enabled: false
stale_after: 2030-03-25
---

Postgres listens here.
Second line.
"""


def read(tmp_path, text):
    path = tmp_path / "card.md"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    card = read_card(str(path), "team")
    return (
        card.type,
        card.title,
        card.texts("tags"),
        card.enabled,
        card.text("stale_after"),
        card.body,
    )


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        "\n\n" + CLEAN + "\n\n",
        CLEAN.replace("---\n", "---  \n"),
        CLEAN.replace("type: environment_fact", "Type: Environment-Fact"),
        CLEAN.replace("environment_fact", "ENVIRONMENT FACT"),
        CLEAN.replace("[db, local]", "db, local"),
        CLEAN.replace("false", "No"),
        CLEAN.replace("2030-03-25", "25.03.2030"),
        CLEAN.replace("2030-03-25", "March 25th, 2030"),
        CLEAN.replace("2030-03-25", "2030/3/25 1:00 +01:00"),
    ],
)
def test_a_card_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == (
        "environment_fact",
        "Ports: 5433 # local",
        ["db", "local"],
        False,
        "2030-03-25T00:00:00Z",
        "Postgres listens here.\nSecond line.",
    )


BOMB = "a: &a [x, x]\n" + "".join(f"b{n}: [*a, *a]\n" for n in range(9))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("# Only a heading\n", 1, "no front matter"),
        ("---\ntype: preference\n", 1, "no closing"),
        ("---\ntitle: x\n---\n", 2, "no `type`"),
        ("---\n- a\n---\n", 2, "key: value"),
        (CLEAN.replace("2030-03-25", "01/02/2030"), 6, "day first or month first"),
        (CLEAN.replace("false", "perhaps"), 5, "'perhaps' is not one of"),
        (CLEAN.replace("tags", "type"), 4, "duplicate key"),
        (CLEAN + "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n", 11, "conflict markers"),
        (CLEAN.replace("tags: ", "tags:\xa0"), 5, "no-break spaces"),
        (CLEAN.encode("utf-16"), 1, "UTF-8"),
        (CLEAN.encode() + b"caf\xe9", 11, "UTF-8"),
        ("---\ntype: preference\nformat: 2\n---\n", 3, "newer"),
        ("---\ntype: preference\nx: " + "[" * 40_000 + "\n---\n", 3, "nested deeper"),
        ("---\ntype: preference\nx:\n" + "- " * 40_000 + "y\n---\n", 4, "nested deeper"),
        (f"---\ntype: preference\n{BOMB}---\n", 9, "aliases"),
        (CLEAN + "x" * 1_000_000, 1, "limit"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else None,
)
def test_a_bad_card_names_its_line_and_cause(tmp_path, text, line, cause):
    with pytest.raises(BadFile) as raised:
        read(tmp_path, text)
    assert (raised.value.line, cause in raised.value.cause) == (line, True), raised.value


def test_a_card_needs_only_a_type(tmp_path):
    (tmp_path / "0123.md").write_text("---\ntype: Runbook\n---\nIntro.\n\n## Restart it\n")
    card = read_card(str(tmp_path / "0123.md"), "team")
    assert card[:4] == ("0123", "reference_doc", "Runbook", "Restart it")


def test_a_hash_in_an_unquoted_title_is_not_cut_off(tmp_path):
    assert (
        read(tmp_path, "---\ntype: preference\ntitle: See ticket #12 first\n---\n")[1]
        == "See ticket #12 first"
    )


def test_a_secret_in_an_unknown_key_is_redacted_by_its_name(tmp_path):
    path = tmp_path / "card.md"
    secret = "hunter" + "2hunter2"
    write_card(
        str(path), "team", {"type": "preference", "db": {"password": secret, "port": "5433"}}
    )
    assert secret not in path.read_text()
    assert "5433" in path.read_text()


def test_a_rewrite_redacts_what_was_typed_into_the_header(tmp_path):
    path, secret = tmp_path / "card.md", "ghp_" + "a1B2c3D4e5" * 4
    typed = f"---\ntype: preference  # was {secret}\nnote: {secret}\ntopic_key: auth/token\n---\n"
    card = write_card(str(path), "team", {}, based_on=typed)
    assert (secret in path.read_text(), "# was" in path.read_text()) == (False, True)
    assert card.text("topic_key") == "auth/token"


awkward = st.lists(
    st.sampled_from(["---", "\n", " ", ": ", "#", "no", "1.10", "'", '"', "\t", "- ", "null"])
)


@given(st.text() | awkward.map("".join))
def test_any_text_survives_the_front_matter(tmp_path, text):
    path = str(tmp_path / "card.md")
    write_card(path, "team", {"type": "preference", "note": text, "notes": [text]}, "Body.")
    card = read_card(path, "team")
    assert (card.meta["note"], card.meta["notes"], card.body) == (
        redacted(text),
        [redacted(text)],
        "Body.",
    )


def test_colons_may_stand_unquoted_in_a_flow_collection(tmp_path):
    header = (
        "type: preference\n"
        "generated: {by: human:ann, at: 2030-03-25T10:00:00Z}\n"
        "sources: [https://example.com/adr/7]\n"
    )
    path = tmp_path / "card.md"
    card = write_card(str(path), "team", {"enabled": False}, based_on=f"---\n{header}---\n")
    assert card.meta["generated"] == {"by": "human:ann", "at": "2030-03-25T10:00:00Z"}
    assert card.meta["sources"] == [{"resource": "https://example.com/adr/7"}]
    assert path.read_text() == f"---\n{header}enabled: false\n---\n"


@pytest.mark.parametrize(
    "body",
    [
        "## Tabs in C# ##",
        "Tabs in C#\n===",
        "```sh\n# a comment\n```\n\n# Tabs in C#",
        "~~~~\n~~~\n# a comment\n~~~~\n# Tabs in C#",
    ],
)
def test_the_title_is_the_first_real_heading(tmp_path, body):
    assert read(tmp_path, f"---\ntype: preference\n---\n{body}\n")[1] == "Tabs in C#"


def test_a_byte_that_is_not_text_does_not_lose_the_card(tmp_path):
    fields = {"type": "preference", "title": "caf\udce9"}
    assert write_card(str(tmp_path / "card.md"), "team", fields).title == "caf?"
