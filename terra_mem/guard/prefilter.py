"""Tell from its words alone that a command cannot match a rule, which is true of most.

Saying "may match" costs a few milliseconds; wrongly saying "cannot" is a hole. The words come
from the rules themselves, through `triggers.py`.
"""

import os
import re
from functools import cache
from typing import TYPE_CHECKING

from terra_mem.guard.triggers import load_triggers, program_key

if TYPE_CHECKING:
    from terra_mem.commands.invocation import Invocation

_SEPARATORS_TO_SPACES = bytes(byte if chr(byte).isalnum() else 32 for byte in range(256))
_DISCARDED = ("2>&1", ">&2", ">/dev/null", "> /dev/null")
_EMPTYING = r"(?:^|[;&|(){}\n:]|\b(?:true|do|then|else|echo|printf|-n|-c))[ \t]{0,9}\d?>"

_ADDS_PACKAGES = (
    r"\b(p?npm|yarn|bun|pip3?|pipx|tool|brew|apt|get|cargo|go|gem|bundle|poetry) install\b"
)


def may_match(command: str, programs: frozenset[str] = frozenset()) -> bool:
    """Whether a rule could apply to a command line. The user's own rules name `programs`."""
    text = _CommandText(command)
    return text.redirects() or text.is_dangerous(programs) or text.may_spell_other_words()


def invocation_may_match(call: "Invocation", programs: frozenset[str] = frozenset()) -> bool:
    """Whether a rule could apply to one program of a parsed line, whose words are now known."""
    name = program_key(call.program)
    targets = [f"> {redirect.target}" for redirect in call.redirects if redirect.writes]
    if any(
        redirect.overwrites and _may_exist(redirect.target, call) for redirect in call.redirects
    ):
        return True
    if not programs.isdisjoint(map(program_key, call.wrappers)):
        return True
    if targets or name in _word_set("writers"):
        hidden_folder = call.cwd.partition("/.")[2]
        listers = [source.text for word in call.args if (source := getattr(word, "source", None))]
        if _CommandText(
            " ".join((*call.words, *targets, *listers, hidden_folder))
        ).may_write_protected_path():
            return True
    if any(variable.startswith("TERRA_MEM") for variable, _ in call.assignments):
        return True
    is_launcher = not _word_set("launchers").isdisjoint((name, name.rstrip("0123456789")))
    if is_launcher or name in load_triggers()["programs"] or name in programs:
        attached = [arg[2:] for arg in call.args if arg.startswith("-")]  # the value of `-eCODE`
        text = _CommandText(" ".join((*call.words, *attached, call.stdin or "")))
        return text.is_dangerous(programs, only="" if is_launcher else name)
    return _CommandText(" ".join(call.args[:12])).has_destructive_phrase()


def path_may_match(path: str, own_folders: tuple[str, ...]) -> bool:
    """Whether a file tool's change to a path could concern the guard or a rule's own files."""
    path = path.lower()
    is_own = any(path.startswith(f"{folder.lower()}/") for folder in own_folders)
    is_own |= "plugins" in path and ("/terra-mem/" in path or path.endswith("plugins.json"))
    return is_own or path.endswith(tuple(_word_set("settings"))) or is_instructions(path)


def is_instructions(path: str) -> bool:
    """Whether rules may have been imported from it."""
    return any(part in path.lower() for part in _word_set("instructions"))


def is_known_program(program: str) -> bool:
    """Whether the built-in rules are about this program, or about what it launches."""
    return program_key(program) in _word_set("known")


def has_dangerous_words(command: str) -> bool:
    """Whether a built-in rule could apply to the words as they are written."""
    return _CommandText(command).is_dangerous(frozenset())


def _may_exist(target: str, call: "Invocation") -> bool:
    """A file to write over. After a `cd` that fails, a relative name is one somewhere else."""
    path = call.path(target) or ""
    if "*" in target or os.path.isfile(path):
        return True
    return not (target.startswith("/") or os.path.isdir(call.cwd or "/"))


class _CommandText:
    def __init__(self, command: str) -> None:
        self.text = _normalise(command)
        if " install" in self.text:  # a subcommand, and not the program that copies files
            self.text = re.sub(_ADDS_PACKAGES, r"\1", self.text)
        # On a megabyte this is far quicker than a regex.
        spaced = self.text.encode("ascii", "replace").translate(_SEPARATORS_TO_SPACES).decode()
        self.spaced = f" {spaced} "
        self.words = set(spaced.split())

    def is_dangerous(self, programs: frozenset[str], only: str = "") -> bool:
        """`only` is the program, where it is known that no other word is one."""
        if not self.words.isdisjoint(programs):
            return True
        by_program = load_triggers()["programs"]
        for name in ({only} if only else self.words) & by_program.keys():
            if any(map(self._has_trigger, by_program[name].split(","))):
                return True
        return self.has_destructive_phrase() or self.may_write_protected_path()

    def may_spell_other_words(self) -> bool:
        """Whether expansion, or text that is run as a script, could make a word that it lacks."""
        text = self.text
        if "$" in text or "`" in text or ("{" in text and "," in text):
            return True
        return self._has_any("shells") or "/dev/stdin" in text or "printf" in self.words

    def has_destructive_phrase(self) -> bool:
        if not self._has_any("verbs"):
            return False
        return not _word_set("nouns").isdisjoint(word.removesuffix("s") for word in self.words)

    def redirects(self) -> bool:
        return ">" in self._without_discards()

    def may_write_protected_path(self) -> bool:
        text = self._without_discards()
        if ">" not in text and not self._has_any("writers"):
            return False
        if self._has_any("protected") or "/dev" in text or ".git/" in text:
            return True
        return ">" in text and re.search(_EMPTYING, text) is not None

    def _without_discards(self) -> str:
        text = self.text
        for discarded in _DISCARDED:
            text = text.replace(discarded, "")
        return text

    def _has_trigger(self, trigger: str) -> bool:
        return all(
            any(spelling in self.spaced for spelling in part.split("|"))
            for part in trigger.split("&")
        )

    def _has_any(self, name: str) -> bool:
        return not self.words.isdisjoint(_word_set(name))


@cache
def _word_set(name: str) -> frozenset[str]:
    return frozenset(load_triggers()["words"][name].split())


def _normalise(command: str) -> str:
    """The command in lower case and without quoting, so that `r''m` and `\\rm` are both rm."""
    text = command.replace("\\\r\n", "").replace("\\\n", "").lower()
    unquoted = text.replace("\\", "").replace("'", "").replace('"', "")
    # Inside code or SQL a quote or `\n` parts two words instead of joining them.
    parted = text.replace("\\n", " ").replace("\\t", " ")
    return unquoted if unquoted == text else f"{unquoted}\n{parted}"
