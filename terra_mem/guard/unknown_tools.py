"""A tool that no rule knows still says what it does: `koyeb app delete`, `juju destroy-model`."""

import re
from itertools import pairwise

from terra_mem.commands.invocation import Invocation, is_option
from terra_mem.guard.known_names import KNOWN
from terra_mem.guard.prefilter import is_known_program
from terra_mem.guard.rulebook import RuleHit

_WORDS = {name: frozenset(words) for name, words in KNOWN["unknown_tools"].items()}


def unknown_tool_hit(call: Invocation) -> RuleHit | None:
    if is_known_program(call.program) or call.program in _WORDS["take_no_orders"]:
        return None
    orders = [arg for arg in call.args[:12] if not is_option(arg) and "=" not in arg][:4]
    if not _WORDS["harmless_verbs"].isdisjoint(orders[:2]):
        return None
    for phrase in (*orders, *map(" ".join, pairwise(orders))):
        if _is_destructive_phrase(phrase):
            return RuleHit("tool.destroy", phrase)
    return None


def _is_destructive_phrase(phrase: str) -> bool:
    """A verb and its object, in either order, and nothing else."""
    words = {word.removesuffix("s") for word in re.split(r"[ :-]", phrase.lower(), maxsplit=1)}
    if words & _WORDS["data_nouns"]:
        return bool(words & (_WORDS["destroy_verbs"] | _WORDS["reset_verbs"]))
    return bool(words & _WORDS["resource_nouns"] and words & _WORDS["destroy_verbs"])
