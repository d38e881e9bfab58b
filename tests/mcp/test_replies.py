import re

from hypothesis import given
from hypothesis import strategies as st

from terra_mem.mcp.replies import fit_reply, format_shown, paginate

lengths = st.lists(st.integers(0, 400), max_size=30)


@given(lengths, st.integers(0, 500), st.integers(1, 3000))
def test_a_reply_never_passes_its_cap(sizes, head, cap):
    items = ["x" * size for size in sizes]
    assert (
        len(fit_reply(["h" * head], items, cap, lambda shown: format_shown(shown, len(items))))
        <= cap
    )


@given(lengths, st.integers(0, 500), st.integers(200, 1500), st.integers(1, 40))
def test_pages_give_every_item_once_whatever_the_bounds(sizes, head, cap, limit):
    items = [f"item {number} " + "x" * size for number, size in enumerate(sizes)]
    seen, tokens = [], [""]
    while tokens:
        page = paginate(["h" * head], items, limit, cap, tokens[0])
        numbers = re.findall(r"item (\d+)", page)
        assert len(page) <= cap
        assert numbers or not items
        seen += map(int, numbers)
        assert format_shown(len(numbers), len(numbers) + len(items) - len(seen)) in page
        tokens = re.findall(r"continuation: (\S+)", page)
    assert seen == list(range(len(items)))
