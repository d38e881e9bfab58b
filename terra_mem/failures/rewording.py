"""Whether a later command is the failed one with its wrong words put right."""

import re
from difflib import SequenceMatcher
from itertools import pairwise

from terra_mem.commands.arguments import flag_spelling, subcommand_words
from terra_mem.commands.errors.cause import signature_subject
from terra_mem.commands.invocation import Invocation, is_option, matches_flag
from terra_mem.commands.tools import are_synonyms

MAX_ADDED_WORDS = 4
_VERBS = ("list", "ls", "get", "show", "view", "status", "create", "add", "delete")
_KEYWORDS = {"do", "done", "then", "fi", "end"}


def is_corrected_line(signature: str, error: str, failed: str, later: str) -> bool:
    """Of whole lines, as one that the shell refused has no parts to compare."""
    if failed.split() == later.split():
        return False
    if signature_subject(signature) == "no-matches-found":  # or it is just a look for other files
        return _unquoted(failed) == _unquoted(later)
    old, new, blamed = ({*re.findall(r"\w+", text)} - _KEYWORDS for text in (failed, later, error))
    kept, dropped = old & new, old - new
    return dropped <= blamed and len(kept) > len(dropped) and len(new - old) <= MAX_ADDED_WORDS


def is_reworded(subject: str, failed: Invocation, later: Invocation) -> bool:
    if later.program == f"g{failed.program}":  # GNU's version of a BSD tool
        return later.args == failed.args
    if subcommand_words(failed) != subcommand_words(later) or later.args == failed.args:
        return False
    if flag_spelling(later, subject) in ((subject,), flag_spelling(failed, subject) or None):
        return False
    if failed.piped_from and later.piped_from:
        return failed.piped_from.words == later.piped_from.words
    given = failed.args[len(subcommand_words(failed)) - 1 :]
    rest = [a for a in given if subject not in re.split(r"[=,]|\b[-+](?=\d)", a)]
    kept = [arg for arg in rest if arg in later.args]
    old = set(operands(failed))
    if subject.startswith("-") or any(subject in arg for arg in failed.args):
        return len(kept) >= 0.6 * len(rest) or (
            len(rest) - len(kept) == 1 and _drops_value(subject, failed, later)
        )
    completed = "required" in subject and set(failed.args) < set(later.args)
    return completed or bool(old & set(operands(later)))


def is_renamed(subject: str, failed: Invocation, later: Invocation) -> bool:
    if later.program in (subject, f"{failed.program}-{subject}"):
        return later.typed != failed.typed
    if subject not in failed.args:
        return False
    if later.program != failed.program:  # `npm test`, then `npx vitest`
        return are_synonyms(subject, later.program)
    if subject in later.args:  # `npm build`, then `npm run build`
        return (
            subcommand_words(later) != subcommand_words(failed)
            and subcommand_words(later)[-1] == subject
        )
    return any(
        subject.startswith(word + ":")
        or word.startswith(subject + ":")
        or (len(subject) > 3 and word.isalpha() and word.endswith(subject))
        or are_synonyms(subject, word)
        or is_typo(subject, word)
        for word in later.positionals()[:3]
        if word not in failed.args
    )


def changes_subcommand(subject: str, failed: Invocation, later: Invocation) -> bool:
    """The same line, with another word in place of the wrong one."""
    if any(word == subject and verb in _VERBS for word, verb in pairwise(failed.args)):
        return False  # `acme host list` and `acme user list` are about different things
    change = sole_change(failed, later)
    return change is not None and change[1] == subject and not is_option(change[2])


def changes_value(subject: str, failed: Invocation, later: Invocation) -> bool:
    """The same line, with another value for the option or branch that the error is about."""
    before, old, new = sole_change(failed, later) or ("", "", "")
    if subject.startswith("no-branch-"):
        return subject.removeprefix("no-branch-") in old
    if is_option(subject):
        return before == subject or old.partition("=")[0] == new.partition("=")[0] == subject
    blamed = old == subject or before.lstrip("-") in subject.split("-")[:2]
    return blamed and is_option(before) and old not in subcommand_words(failed)


def is_typo(wrong: str, right: str) -> bool:
    return sorted(wrong) == sorted(right) or SequenceMatcher(None, wrong, right).ratio() >= 0.75


def operands(call: Invocation) -> list[str]:
    subcommand = subcommand_words(call)[1:]
    return [word for word in call.positionals() if word not in subcommand]


def sole_change(failed: Invocation, later: Invocation) -> tuple[str, str, str] | None:
    """Where the two differ in one word: the word before it, the old word and the new."""
    if len(failed.words) != len(later.words):
        return None
    triples = zip(("", *failed.words), failed.words, later.words, strict=False)
    changes = [(before, old, new) for before, old, new in triples if old != new]
    return changes[0] if len(changes) == 1 else None


def _unquoted(line: str) -> list[str]:
    return re.sub(r"""['"\\]|^noglob """, "", line).split()


def _drops_value(flag: str, failed: Invocation, later: Invocation) -> bool:
    """Whether the one other word that went was the flag's value, or the flag's own cluster."""
    value = failed.value(flag)
    if value is not None and value not in later.args:
        return set(operands(later)) <= set(failed.args)
    return any(matches_flag(arg, flag) and arg != flag and "=" not in arg for arg in failed.args)
