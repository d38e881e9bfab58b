import time

import pytest

from terra_mem.errors import Refused
from terra_mem.memory.card_writes import save_card, update_card
from terra_mem.store.card_file import parse_card
from terra_mem.store.rule_format import describe_rule, read_rule, rules_of
from terra_mem.store.rule_validation import rule_problems
from terra_mem.text.safe_patterns import OutOfTime, matching_lines


@pytest.mark.parametrize(
    ("rule", "hint"),
    [
        ("never push", "a set of keys"),
        ({"paths": "a"}, "no `when`"),
        ({"when": "save"}, "use one of run, edit"),
        ({"when": "edit", "path": "a"}, "the keys are when, command, paths"),
        ({"when": "edit", "paths": []}, "`paths` is empty"),
        ({"when": "edit", "paths": "*.{js,ts}"}, "no braces"),
        ({"when": "edit", "paths": "!docs/"}, "except_paths"),
        ({"when": "edit", "matches": "a(?!b)"}, "no look-around"),
        ({"when": "edit", "matches": "print("}, "before a bracket"),
        ({"when": "edit", "matches": "\bany\b"}, "single quotes"),
        ({"when": "commit", "command": "git"}, "`when: run`"),
        ({"when": "finish", "unless_ran": "a && b"}, "more than one command"),
        ({"when": "run", "verdict": "deny"}, "warn, pause, block"),
    ],
)
def test_an_invalid_rule_is_refused_with_how_to_write_it(memory, rule, hint):
    fields = {"type": "preference", "title": "A rule", "rules": [{"when": "push"}, rule]}
    with pytest.raises(Refused, match=r"^rule 2: ") as refusal:
        save_card(memory, "team", fields)
    assert hint in str(refusal.value)
    assert memory.index.count() == 0


def test_a_saved_rule_reads_back_the_same(memory):
    rule = {"when": "edit", "new": True, "matches": r"""password\s*=\s*["'] #""", "paths": ["*.py"]}
    fields = {"type": "reference_doc", "title": "No passwords"}
    save_card(memory, "team", fields)
    card = save_card(memory, "team", fields | {"rules": [rule]}).card
    assert [found.as_json() for found in rules_of(card)] == [rule]
    with pytest.raises(Refused):
        update_card(memory, card, {"rules": [{"when": "never"}]})


@pytest.mark.parametrize(
    "header",
    [
        "rules:\n  - {when: edit, paths: [web/], new: true}",
        "Rules:\n- When: Edit\n  paths: web/\n  new: yes",
        "rules: {when: [edit], paths: ' web/ ', new: True, except-paths: []}",
    ],
)
def test_rules_are_read_as_people_write_them(header):
    card = parse_card("a.md", "team", f"---\ntype: preference\n{header}\n---\n")
    assert rule_problems(card.meta["rules"]) == []
    assert rules_of(card) == [read_rule({"when": "edit", "paths": "web/", "new": True})]


def test_a_rule_says_what_it_stops():
    rule = {"when": ["commit", "finish"], "paths": "api/", "unless_ran": "make client"}
    assert describe_rule(read_rule(rule)) == (
        "Pauses a commit or the end of a turn with changes to `api/`, unless `make client` has"
        " passed since the last change."
    )


def test_a_long_text_is_searched_to_its_end_line_by_line():
    text = "a b\n" * 3_000_000 + "ab\nb"
    deadline = time.monotonic() + 600
    assert list(matching_lines(r"^a\s*b$|b\s+a", text.replace(" ", "-"), deadline)) == [
        (3_000_000, "ab")
    ]
    with pytest.raises(OutOfTime):
        list(matching_lines("c", text, 0))
