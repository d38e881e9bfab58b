"""What a file tool is about to do to one file. Nothing is read or compared until it is asked."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import compress

MAX_COMPARED_BYTES = 32_000_000  # of a longer file, the rest counts as not there


class FileChange:
    """A move is two of these: the old name is `removed`, and the new one has `moved_from`."""

    def __init__(
        self, path: str, rewrite: Callable[[str], str] | None = None, moved_from: str = ""
    ) -> None:
        """`rewrite` makes the new text from the old. Without it, the file is removed."""
        self.path = path  # absolute
        self.removed = rewrite is None
        self.moved_from = moved_from
        self._rewrite = rewrite

    @cached_property
    def is_new(self) -> bool:
        return not self.removed and not os.path.lexists(self.path)

    @cached_property
    def before(self) -> str:
        """The text as it is now; empty if there is none to read."""
        path = self.moved_from or self.path
        if not os.path.isfile(path):  # opening a pipe would wait for ever
            return ""
        try:
            with open(path, "rb") as file:
                return plain_text(file.read(MAX_COMPARED_BYTES).decode(errors="replace"))
        except OSError:
            return ""

    @cached_property
    def after(self) -> str:
        return plain_text(self._rewrite(self.before)) if self._rewrite else ""

    @cached_property
    def added(self) -> tuple[Sequence[int], list[str]]:
        """The numbers in `after` of the lines that the file gains, and those lines.

        A moved line is none.
        """
        old, new = _lines(self.before), _lines(self.after)
        start = _shared_length(old, new)
        end = _shared_length(old[start:][::-1], new[start:][::-1])
        lines = new[start : len(new) - end]
        numbers = range(start + 1, start + 1 + len(lines))
        # Counting takes linear time, which a real diff does not.
        spare = Counter(old[start : len(old) - end])
        if not spare:
            return numbers, lines
        is_added = bytearray(b"\1") * len(lines)
        for index, line in enumerate(lines):
            if spare.get(line):
                spare[line] -= 1
                is_added[index] = 0
        return list(compress(numbers, is_added)), list(compress(lines, is_added))


def plain_text(text: str) -> str:
    """Without a byte order mark or Windows line ends, which hosts add and drop by themselves."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _shared_length(old: list[str], new: list[str]) -> int:
    differing = (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))
