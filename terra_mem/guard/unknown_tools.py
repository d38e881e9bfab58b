"""A tool that no rule knows still says what it does: `koyeb app delete`, `juju destroy-model`."""

import re
from itertools import pairwise

from terra_mem.commands.invocation import Invocation, is_option
from terra_mem.guard.prefilter import (
    DATA_NOUNS,
    DESTROY_VERBS,
    RESET_VERBS,
    RESOURCE_NOUNS,
    is_known_program,
)
from terra_mem.guard.rulebook import RuleHit

# Their arguments are text, or the names of files, packages and tests.
_TAKE_NO_ORDERS = (
    "echo printf print grep egrep fgrep zgrep rg ag ack man info tldr help which whereis type "
    "apropos whatis say cowsay figlet logger notify-send ls ll tree cat bat less more head tail "
    "wc diff cp ln touch mkdir rmdir cd pushd du stat file open code vi vim nvim nano emacs sed "
    "jq yq tee sort cut tr fd locate test [ [[ : true false alias unset local declare read go "
    "pytest jest vitest mocha rspec ruff black mypy eslint prettier brew apt apt-get gem ng nest "
    "claude codex gemini llm ollama"
)
_ONLY_TALKS = {"help", "new", "add", "create", "generate", "search", "test", "docs", "explain"}


def unknown_tool_hit(call: Invocation) -> RuleHit | None:
    if is_known_program(call.program) or call.program in _TAKE_NO_ORDERS.split():
        return None
    orders = [arg for arg in call.args[:12] if not is_option(arg) and "=" not in arg][:4]
    if not _ONLY_TALKS.isdisjoint(orders[:2]):
        return None
    for phrase in (*orders, *map(" ".join, pairwise(orders))):
        if _is_destructive_phrase(phrase):
            return RuleHit("tool.destroy", phrase)
    return None


def _is_destructive_phrase(phrase: str) -> bool:
    """A verb and its object, in either order, and nothing else."""
    words = {word.removesuffix("s") for word in re.split(r"[ :-]", phrase.lower(), maxsplit=1)}
    if words & DATA_NOUNS:
        return bool(words & (DESTROY_VERBS | RESET_VERBS))
    return bool(words & RESOURCE_NOUNS and words & DESTROY_VERBS)
