import io

import pytest

from terra_mem.cli import output
from terra_mem.errors import Refused


def test_stdin_past_the_limit_is_refused_and_not_read_to_its_end(monkeypatch):
    monkeypatch.setattr(output, "MAX_STDIN_CHARS", 5)
    monkeypatch.setattr("sys.stdin", io.StringIO("12345"))
    assert output.text_or_stdin("-") == "12345"
    monkeypatch.setattr("sys.stdin", stdin := io.StringIO("x" * 100))
    with pytest.raises(Refused, match="longer than 5 characters"):
        output.text_or_stdin("-")
    assert stdin.read()
