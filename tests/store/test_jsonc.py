import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from terra_mem.store import jsonc

NAMES = st.text('ab"/*\\é ', max_size=4)
VALUES = st.recursive(
    st.none() | st.integers() | NAMES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)
SETTINGS = st.dictionaries(NAMES, VALUES, min_size=1, max_size=4)
INDENTS = st.sampled_from([None, 2, "\t"])


@given(SETTINGS, VALUES, INDENTS, st.sampled_from(["\n", "\r\n", " // a, b}\n", " /* ] */\n"]))
def test_removing_what_was_added_gives_the_same_text(settings, value, indent, line_end):
    text = json.dumps(settings, indent=indent).replace("\n", line_end)
    added = jsonc.append(text, ["hooks", "Stop"], value)
    assert jsonc.load(added) == settings | {"hooks": {"Stop": [value]}}
    assert jsonc.remove(added, ["hooks", "Stop", 0]) == text


@given(SETTINGS, INDENTS, st.sampled_from(["\n", " // note\n"]), st.data())
def test_any_member_can_be_removed_and_no_comment_is_lost(settings, indent, line_end, data):
    name = data.draw(st.sampled_from(sorted(settings)))
    text = json.dumps(settings | {name: 0}, indent=indent).replace("\n", line_end)
    left = jsonc.remove(text, [name])
    assert jsonc.load(left) == {key: value for key, value in settings.items() if key != name}
    assert left.count("// note") == text.count("// note")


def test_an_addition_follows_the_files_own_layout():
    text = '{\r\n\t"a": 1 // why\r\n}\r\n'
    expected = '{\r\n\t"a": 1, // why\r\n\t"b": [\r\n\t\t2\r\n\t]\r\n}\r\n'
    assert jsonc.append(text, ["b"], 2) == expected


def test_a_bracket_never_ends_up_inside_a_comment():
    assert jsonc.load(jsonc.remove('{"a": 1, // why\n"b": 2}', ["b"])) == {"a": 1}


@pytest.mark.parametrize("text", ['{"a": 1,}', '{"a": 1} /* open', "{'a': 1}", '{"a": "b\n}'])
def test_what_no_host_reads_is_an_error(text):
    with pytest.raises(json.JSONDecodeError):
        jsonc.load(text)
