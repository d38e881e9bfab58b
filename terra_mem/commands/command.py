"""A command line, read once for all who ask about it."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from terra_mem.text.words import command_words

if TYPE_CHECKING:
    from terra_mem.commands.invocation import Invocation, ParsedScript


class Command:
    """Most commands are settled by their `words`, so the parser is loaded on first use."""

    def __init__(self, text: str, cwd: str = "", env: Mapping[str, str] | None = None) -> None:
        """`env` holds variables whose values are known, such as a procedure's parameters."""
        self.text, self.cwd, self.env = text, cwd, env

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(command_words(self.text))

    @cached_property
    def script(self) -> "ParsedScript":
        from terra_mem.commands.parse import parse

        return parse(self.text, self.cwd, self.env)

    @property
    def calls(self) -> "tuple[Invocation, ...]":
        """The programs that it would run, in order."""
        return self.script.invocations
