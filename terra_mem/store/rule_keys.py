"""The keys under which the index holds a card with rules, and those that a command looks up.

They let a hook see, without parsing the command, that no rule can apply to it.
"""

from functools import lru_cache

from terra_mem.text.words import command_words

KIND = "rule"
ANY_COMMAND = "run:"
NEEDS_HISTORY = "history"
CHECK = "check"  # a rule replays a procedure
JUDGED_AT_FINISH = "judged at finish"  # a rule at `finish` that is no check
INVALID = "invalid"
# A command needs one of these words to come to a moment. An edit may also be a redirection.
_MOMENT_WORDS = {
    "edit": {"tee", "sed", "gsed", "perl", "touch", "cp", "gcp", "mv"},
    "delete": {"rm", "unlink", "rmdir", "shred", "trash", "mv"},
    "commit": {"commit"},
    "push": {"push"},
    "branch": {"branch", "checkout", "switch", "worktree"},
}


def program_word(command: str) -> str:
    """The word that any line which runs a rule's command has: `rails` for `A=1 bin/rails test`."""
    typed = next((word for word in command.split() if "=" not in word), "")
    return _plain("".join(command_words(typed)[-1:]))


def program_keys(prefix: str, words: frozenset[str]) -> set[str]:
    return {f"{prefix}:{_plain(word)}" for word in words}


def possible_moments(text: str, words: frozenset[str]) -> set[str]:
    """Those other than `run` to which a command may come."""
    moments = {moment for moment, needed in _MOMENT_WORDS.items() if not words.isdisjoint(needed)}
    if "git" not in words:
        moments -= {"commit", "push", "branch"}
    if "sed" in words and "i" not in "".join(word for word in words if word[0] == "-"):
        moments -= {"edit"} if words.isdisjoint(_MOMENT_WORDS["edit"] - {"sed"}) else set()
    if ">" in text and ">" in text.replace("2>&1", "").replace(">/dev/null", ""):
        moments.add("edit")
    return moments


@lru_cache(maxsize=1024)
def _plain(word: str) -> str:
    """Without a version: `pip` for `pip3.12`, and `prisma` for `prisma@5`."""
    return (word[:1] + word[1:].partition("@")[0]).removesuffix(".exe").rstrip("0123456789.")
