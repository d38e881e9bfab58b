import random

from terra_mem.text import parsed_markdown
from terra_mem.text.plain_text import plain_line, plain_passage

PIECES = [
    *("word", "Été", "a_b", "end_", "_", "*", "`", "~~", "[", "](", ")", "<!--", "-->", "&amp;"),
    *("#", "-", "=", "1.", ">", "|", "\\", ".", " ", " ", "    ", "\t", "\n", "\n\n"),
]


def test_prose_that_is_spared_the_parser_reads_as_if_it_were_parsed():
    rng = random.Random(0)
    for _ in range(2000):
        text = "word" + "".join(rng.choices(PIECES, k=rng.randrange(6)))
        assert plain_line(text) == parsed_markdown.inline_words(text)
        # The comment is no part of the words, but only the parser can tell.
        assert plain_passage(text, 0, 80) == plain_passage(f"x<!---->\n\n{text}", 0, 80, title="x")
