from hypothesis import given
from hypothesis import strategies as st

from terra_mem.text.keyword_index import KeywordIndex

LETTERS = "ab é😀"


@given(st.lists(st.text(LETTERS, min_size=1, max_size=3), min_size=1), st.text(LETTERS))
def test_a_spotter_answers_alike_before_and_after_it_has_read_much(words, text):
    spotter = KeywordIndex((word, place) for place, word in enumerate(words))
    expected = [place for place, word in enumerate(words) if word in text]
    assert spotter.candidates_for(text) == expected
    assert spotter.candidates_for("z" * 100_000) == []
    assert spotter.candidates_for(text) == expected
