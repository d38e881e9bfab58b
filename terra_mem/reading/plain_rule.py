"""What a reading comes to."""

from collections.abc import Sequence
from typing import Any, NamedTuple

RuleFields = dict[str, Any]  # one item of a card's `rules`

DOCUMENTS = ("*.md", "*.mdx", "*.mdc", "*.rst", "*.txt")


class PlainRule(NamedTuple):
    avoid: tuple[str, ...] = ()  # commands that are banned everywhere
    prefer: str = ""
    rules: tuple[RuleFields, ...] = ()  # all else that is banned or required
    is_surely_run: bool = False  # the words show that `avoid` names commands, not languages

    @property
    def stops_something(self) -> bool:
        return bool(self.avoid or self.rules)


def one_or_list(items: Sequence[str]) -> str | list[str]:
    return items[0] if len(items) == 1 else list(items)
