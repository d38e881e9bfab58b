"""Pick the changes that account for a command's passing. A wrong fix is worse than none."""

import os
import re
from difflib import SequenceMatcher, get_close_matches
from typing import NamedTuple

from terra_mem.commands.arguments import DASHES
from terra_mem.commands.errors.cause import TRANSIENT_KINDS, signature_kind, signature_subject
from terra_mem.commands.errors.triggers import references_module
from terra_mem.commands.invocation import Invocation, is_glob, is_option, matches_flag
from terra_mem.commands.layers import innermost_tool, interpreter_name, layers
from terra_mem.commands.purpose import LOOK, TEST, WORK, activity, is_read_only, purpose
from terra_mem.commands.tools import are_alternatives, are_synonyms, find_tool, verb_activities
from terra_mem.failures.lessons.changes import Change, Form, find_changes, is_respelt, tool_words
from terra_mem.failures.lessons.project_tools import TABLE
from terra_mem.failures.lessons.words import unquoted
from terra_mem.tables import load_table

MAX_CHANGES = 2
MAX_ADDED_WORDS = 4
MAX_VALUE_CHARS = 40  # a longer one is a query or code, which no later command shares
_LAUNCH_KINDS = ("add launcher", "drop launcher", "program")
_FLAG_KINDS = ("add flag", "flag", "drop flag", "value", "list item", "drop list item")
_SHELL_KEYWORDS = {"do", "done", "then", "fi", "end"}


class Retry(NamedTuple):
    """A command that passed, set against one that had failed."""

    signature: str
    said: str  # what the failure printed; nothing, if that was not seen
    failed: Invocation
    later: Invocation
    at_once: bool = True  # with no other work between them

    @property
    def kind(self) -> str:
        return signature_kind(self.signature) or "error"

    @property
    def subject(self) -> str:
        return signature_subject(self.signature)

    def mentions(self, word: str) -> bool:
        """Whether the failure's output has this word."""
        name = re.escape(unquoted(word).partition("=")[0].lstrip("-"))
        return bool(name and re.search(rf"(?<![\w./]){name}(?![\w/])", self.said))

    def suggests(self, word: str, instead_of: str = "") -> bool:
        """Whether a sentence of the output offers this word as a replacement."""
        cue = load_table(TABLE)["errors"]["suggesting"]
        lines = (
            self._replace(said=line) for line in self.said.splitlines() if re.search(cue, line)
        )
        named = not instead_of or self.mentions(instead_of)
        return named and any(line.mentions(word) for line in lines)


def explain(retry: Retry) -> list[Change]:
    """The changes that made it pass, without those that merely came along. None, if in doubt."""
    failed, later = retry.failed, retry.later
    if not failed.program or not later.program:
        return []
    changes = find_changes(failed, later)
    if not changes or _evades(retry, changes):
        return []
    if blamed := [change for change in changes if _is_blamed(retry, change)]:
        others = [change for change in changes if change not in blamed]
        if all(_does_the_same(retry, change, others) for change in blamed):
            return blamed
        return _as_rewrite(retry) if _is_same_job_otherwise(retry) else []
    if provider := _provides_what_lacked(retry, changes):
        return [provider]
    changes = [change for change in changes if not _is_incidental(retry, change)]
    if 0 < len(changes) <= MAX_CHANGES and all(_could_fix(retry, change) for change in changes):
        return changes
    return _as_rewrite(retry) if _is_same_job_otherwise(retry) else []


def is_same_command(failed: Invocation, later: Invocation) -> bool:
    def essence(call: Invocation) -> tuple[object, ...]:
        return call.words, [*map(is_glob, call.words)], call.assignments, call.cwd

    return essence(failed) == essence(later)


def is_slip(changes: list[Change]) -> bool:
    """Whether all that was wrong is a mistyped word, which teaches nothing."""
    if len(changes) != 1 or len(changes[0].old) != 1 or len(changes[0].new) != 1:
        return False
    wrong, right = changes[0].old[0], changes[0].new[0]
    if sorted(wrong) == sorted(right) or (changes[0].kind == "subcommand" and _is_misspelt(wrong)):
        return True
    if is_option(wrong):  # `--max-fail` for `--maxfail` is a belief, and will be typed again
        return False
    # At either end, one letter more or less is another name: `tests`, `python3`, `gsed`.
    same_ends = wrong[:1] == right[:1] and not (wrong.startswith(right) or right.startswith(wrong))
    return same_ends and not is_respelt((wrong,), (right,)) and _likeness(wrong, right) >= 0.85


def _is_misspelt(subcommand: str) -> bool:
    """`instal` and `isntall`, but not `installs` or `migration`."""
    word, verbs = re.split(r"[:-]", subcommand)[0], list(verb_activities())
    near = get_close_matches(word, verbs, n=1, cutoff=0.76) if len(word) > 4 else []
    return bool(near) and len(word) <= len(near[0]) and word != near[0] and word[0] == near[0][0]


def is_corrected_line(error: str, failed: str, later: str) -> bool:
    """Whether a line that the shell refused was put right. It has no parts to compare."""
    old, new, blamed = ({*re.findall(r"\w+", t)} - _SHELL_KEYWORDS for t in (failed, later, error))
    kept, dropped = old & new, old - new
    alike = dropped <= blamed and len(kept) > len(dropped) and len(new - old) <= MAX_ADDED_WORDS
    return alike and failed.split() != later.split()


def switches_off_a_safeguard(call: Invocation, added: tuple[str, ...]) -> bool:
    text = f"{' '.join(tool_words(call))}: {' '.join(added)}"
    return any(re.search(row["regex"], text) for row in load_table(TABLE)["safeguards"])


def may_pass_on_retry(said: str) -> bool:
    return re.search(load_table(TABLE)["errors"]["passing"], said) is not None


def _evades(retry: Retry, changes: list[Change]) -> bool:
    """Whether it passes by asking for help, by doing less or by switching a safeguard off."""
    added = tuple(word for change in changes for word in change.new if word not in change.old)
    if switches_off_a_safeguard(retry.later, added):
        return True
    asks = {"--help", "-help", "help", "-?", "--usage", "--version", "-version"} & set(added)
    asks_briefly = added[-1:] == retry.later.args[-1:] == ("-h",)
    return bool(asks or asks_briefly) and not retry.failed.has_flag(
        "--help", "--version", "-v", "-V"
    )


# The error names a word of the command, and the change is to that word.


def _is_blamed(retry: Retry, change: Change) -> bool:
    kind, subject = retry.kind, retry.subject
    old = [unquoted(word) for word in change.old]
    if change.kind == "add launcher":
        return kind == "program" and os.path.basename(change.near) == os.path.basename(subject)
    if change.kind == "drop launcher" and kind == "subcommand":
        return change.near == subject
    if change.kind == "add flag":  # one that has moved
        return kind == "flag" and subject in change.new
    if kind == "flag":
        if change.kind == "subcommand":
            return False
        # BSD tools say only "-" of a long flag.
        dashes = "--" if subject == "-" else DASHES if subject.startswith(DASHES) else ""
        return any(
            subject in (word, *word.split(","))
            or matches_flag(word, subject)
            or (len(subject) == 2 and word[:2] == subject and word[1] != "-")
            or (dashes and word.startswith(dashes))
            for word in old
        )
    is_script = subject in retry.failed.args[:1] and re.search(r"/|\.\w{1,3}$", subject)
    if kind in ("program", "script", "subcommand", "usage") or is_script:
        return any(subject in (word, word.partition("=")[0]) for word in old) or (
            kind == "script" and any(word.endswith(f"/{subject}") for word in old)
        )
    return False


def _does_the_same(retry: Retry, change: Change, others: list[Change]) -> bool:
    failed, later = retry.failed, retry.later
    same_target = not any(other.kind in ("operand", "subcommand", "program") for other in others)
    if change.kind == "add launcher":
        return _is_launcher(retry, change, same_target)
    if change.kind == "drop launcher":
        return tool_words(layers(later)[-1])[0] in map(os.path.basename, failed.words)
    if change.kind == "program":
        return _is_substitute(retry, change, same_target)
    if change.kind in _FLAG_KINDS:
        if failed.piped_from and later.piped_from:
            return failed.piped_from.words == later.piped_from.words
        same_tool = tool_words(failed) == tool_words(later) or failed.args[:1] == change.old[:1]
        rest = [arg for arg in failed.args if arg not in map(unquoted, change.old)]
        kept = [arg for arg in rest if arg in later.args]
        # A word that went with the flag was its value only if the command has another operand.
        lost = [word for word in change.old[1:] if not is_option(word) and word not in change.new]
        gained = [word for word in change.new if not is_option(word)]
        targets = len(lost) > 1 or (lost and gained and not set(kept) - set(tool_words(failed)))
        same_program = innermost_tool(failed).program == innermost_tool(later).program
        targets = targets and change.kind != "value"
        return same_program and same_tool and len(kept) >= 0.6 * len(rest) and not targets
    return failed.program == later.program and _is_renamed(retry, change, same_target)


def _is_launcher(retry: Retry, change: Change, same_target: bool) -> bool:
    """Whether the words before a program run it, unlike `which`, `rm` or `brew install`."""
    failed, later, starter = retry.failed, retry.later, find_tool(change.new[0])
    if any(layer.program == failed.program for layer in layers(later)):
        return starter.wraps != "as is" or retry.kind != "program"
    if not same_target or (is_read_only(later) and not is_read_only(failed)):
        return False
    if starter.code or starter.does == "set":  # `bash ship.sh`
        return "." in failed.typed
    if re.search(load_table(TABLE)["unknown_launchers"]["regex"], " ".join(change.new)):
        return not starter.does and activity(later) != "chore"
    # Any program may be handed a name, but only a launcher is handed a whole command.
    whole = len(failed.args) > 1 or any(map(is_option, failed.args))
    return whole and not starter.does and activity(later) in (WORK, activity(failed))


def _is_substitute(retry: Retry, change: Change, same_target: bool) -> bool:
    """Whether another program does the failed one's job."""
    failed, later = retry.failed, retry.later
    if is_respelt(change.old, change.new) or _starts_it_otherwise(retry, change):
        return is_read_only(failed) or not is_read_only(later)
    if not same_target:
        return False
    if retry.kind == "script" and failed.args == later.args:  # `make lint`, then `just lint`
        return not (find_tool(later.program).does or is_read_only(later))
    if is_slip([change]) or are_alternatives(change.old[0], change.new[0]):
        operands = set(failed.positionals()) - {"run"}
        shared = operands & set(later.words)
        return shared == operands or (is_read_only(failed) and bool(shared - {"."}))
    if interpreter_name(failed.program) and later.wrappers:  # `python a.py`, `uv run a.py`
        return later.typed == "".join(failed.args[:1])
    # Tools share a verb or a file by chance, so their kind, names or several arguments must agree.
    old, new = find_tool(failed.program), find_tool(later.program)
    if old.code or old.ecosystem or "test" in (old.does, new.does) or not retry.at_once:
        return False
    if not all(arg in later.args for arg in failed.positionals()) or not failed.args:
        return False
    by_module = interpreter_name(later.program) and later.has_flag("-m")  # `python -m json.tool`
    alike = failed.program.startswith(later.program) or later.program.endswith(failed.program)
    by_flag = old.does == new.does and is_option(change.new[-1])  # `tail -r` for `tac`
    verb = failed.args[0] in (*verb_activities(), "src") or not failed.args[0].isalpha()
    same_words = failed.args == later.args and (len(failed.args) > 1 or not verb)
    return bool(by_module or alike or by_flag or (same_words and not (new.does or new.code)))


def _starts_it_otherwise(retry: Retry, change: Change) -> bool:
    """`bash ship.sh` for `./ship.sh`, but not `chmod +x ship.sh`."""
    starter = find_tool(change.new[0])
    starts = starter.code or starter.wraps or starter.launches or starter.does == "set"
    return bool(starts or retry.later.wrappers) and is_respelt(change.old[-1:], change.new[-1:])


def _is_renamed(retry: Retry, change: Change, same_target: bool) -> bool:
    """Whether a script, subcommand or path is the wanted one under its right name."""
    old, new = unquoted(change.old[0]), [unquoted(word) for word in change.new]
    if not new:
        return same_target and change.kind == "subcommand" and len(retry.failed.args) > 2
    if old in new or any(_is_akin(old, word) for word in new[:2]):
        return True
    if _is_drastic(new[0]):
        return False
    # `acme host list` and `acme user list` are about different things.
    before_a_verb = (
        "".join(retry.failed.args[retry.failed.args.index(old) + 1 :][:1])
        if (old in retry.failed.args)
        else ""
    )
    sole = len(change.old) == len(new) == 1 and same_target and retry.at_once
    if retry.kind == "script" or before_a_verb in verb_activities():
        return sole and change.kind == "value"
    same_purpose = purpose(retry.failed) == purpose(retry.later)
    return sole and (same_purpose or retry.mentions(new[0]) or len(retry.failed.positionals()) > 1)


def _is_drastic(subcommand: str) -> bool:
    return re.fullmatch(load_table(TABLE)["subcommands"]["drastic"], subcommand) is not None


def _is_akin(old: str, new: str) -> bool:
    parts = [set(re.split(r"[:_-]", word)) for word in (old, new)]
    return (
        os.path.basename(old) == os.path.basename(new)
        or are_synonyms(old, new)
        or parts[0] <= parts[1]
        or parts[1] <= parts[0]
        or (len(old) > 3 and new.isalpha() and new.endswith(old))
        or sorted(old) == sorted(new)
        or _likeness(old, new) >= 0.75
    )


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other).ratio()


# The error names no word of the command, so the whole of the difference must explain the pass.


def _provides_what_lacked(retry: Retry, changes: list[Change]) -> Change | None:
    """A launcher or variable that supplies a missing setting or module, whatever the arguments."""
    failed, later = retry.failed, retry.later
    lacks = retry.kind == "module" or (retry.kind == "setup" and retry.subject.isupper())
    own = [change for change in changes if change.kind not in (*_FLAG_KINDS, "operand")]
    if not lacks or len(own) != 1 or tool_words(failed) != tool_words(later):
        return None
    if failed.stdin or failed.has_flag(*find_tool(failed.program).code):
        return None  # other code may have other needs
    [change] = own
    if change.kind == "variable":
        return change if retry.mentions(change.new[0]) else None
    launches = change.kind == "add launcher" and find_tool(change.new[0]).wraps != "as is"
    return change if launches and _is_launcher(retry, change, same_target=False) else None


def _is_incidental(retry: Retry, change: Change) -> bool:
    words = change.old + change.new
    if change.kind in ("add flag", "flag", "drop flag", "value"):
        flags = [word.partition("=")[0] for word in words if is_option(word)]
        cosmetic = load_table(TABLE)["flags"]["cosmetic"]
        plain = len(words) <= len(flags) or len(words) == 2
        if plain and all(re.fullmatch(cosmetic, flag) for flag in flags):
            return True
    if change.kind == "drop variable":
        return not retry.mentions(change.old[0])
    if change.kind in ("add launcher", "drop launcher"):
        return find_tool(words[0]).wraps == "as is" and "=" not in "".join(words)
    # Code on the command line is seldom sent twice alike.
    inline = interpreter_name(retry.later.program) and innermost_tool(retry.later) is retry.later
    if inline and retry.kind == "module" and change.kind in ("value", "operand"):
        return _imports_it(retry)
    return False


def _imports_it(retry: Retry) -> bool:
    later = retry.later
    caught = "except" in f"{later.args}{later.stdin}"
    return references_module(later, (), retry.subject) and not caught


def _could_fix(retry: Retry, change: Change) -> bool:
    failed, later, added = retry.failed, retry.later, " ".join(change.new)
    allowed = load_table(TABLE)["fixes"].get(retry.kind)
    if allowed is not None and not re.search(allowed.get(change.kind, "(?!)"), added):
        return False
    if failed.stdin != later.stdin and not (retry.kind == "module" and _imports_it(retry)):
        return False
    if retry.kind == "error" and may_pass_on_retry(retry.said):
        return False
    if change.kind in _LAUNCH_KINDS:
        return _changes_the_launch(retry, change)
    if change.kind == "variable":
        name = added.partition("=")[0]
        return retry.at_once or name.endswith("PATH") or retry.mentions(name)
    if change.kind == "folder":
        return retry.at_once or retry.kind == "script"
    return retry.at_once and _changes_the_arguments(retry, change)


def _changes_the_launch(retry: Retry, change: Change) -> bool:
    if change.kind == "add launcher":
        return _is_launcher(retry, change, same_target=True)
    if change.kind == "drop launcher" or is_respelt(change.old, change.new):
        return True
    if not set(retry.failed.positionals()) - {"run"} <= set(retry.later.words):
        return False
    if retry.kind in TRANSIENT_KINDS:  # `./ship.sh`, then `bash ship.sh`
        return _starts_it_otherwise(retry, change)
    named = retry.suggests(change.new[0]) and purpose(retry.failed) == purpose(retry.later)
    return (
        bool(retry.failed.args)
        and (named or _is_substitute(retry, change, True))
        and (named or retry.kind != "error" or are_alternatives(change.old[0], change.new[0]))
    )


def _changes_the_arguments(retry: Retry, change: Change) -> bool:
    failed, later = retry.failed, retry.later
    if purpose(later) == LOOK and purpose(failed) != LOOK:
        return False
    if change.kind == "add flag":
        flags = [word.partition("=")[0] for word in change.new if is_option(word)]
        evading = load_table(TABLE)["flags"]["evading"]
        # A check that passes with more flags has mostly checked less.
        if retry.kind in load_table(TABLE)["fixes"]:
            return True  # the table has said which flags can fix it
        narrowed = purpose(failed) == TEST and (not retry.said or len(change.new) > len(flags) + 1)
        return not narrowed and not any(re.fullmatch(evading, flag) for flag in flags)
    if change.kind == "subcommand":
        if not change.new or len(change.old) > 2 or _is_drastic(change.new[0]):
            return False
        old, new = change.old[0], change.new[0]
        if retry.kind == "flag":  # the flag belongs to a sibling subcommand
            return later.has_flag(retry.subject) and activity(failed) == activity(later)
        return retry.suggests(new, instead_of=old) or are_synonyms(old, new)
    if change.kind == "operand":
        completed = change.new[: len(change.old)] == change.old and purpose(failed) != TEST
        if completed:
            return retry.kind in ("setup", "usage")
        names = [set(re.findall(r"[\w-]+", " ".join(words))) for words in (change.old, change.new)]
        differing = sorted(names[0] ^ names[1])  # `main..`, then `master..`
        renamed = len(change.new) == 1 and len(differing) == 2 and _is_akin(*differing)
        return retry.kind == "setup" and renamed and retry.mentions(change.old[0])
    if change.kind == "value":
        option, value = change.old[0], change.old[-1].rpartition("=")[2]
        spelt_out = len(option.partition("=")[0]) > 2
        named = retry.mentions(value) or (" " in value and len(value) <= MAX_VALUE_CHARS)
        return spelt_out and retry.mentions(option) and named
    return retry.kind == "usage" or retry.mentions(change.old[0])


# The same job in wholly other words.


def _is_same_job_otherwise(retry: Retry) -> bool:
    """`npx vitest` for a missing `npm test`, or `python -m shop.cli` for `python shop/cli.py`."""
    failed, later = innermost_tool(retry.failed), innermost_tool(retry.later)
    if retry.kind in ("script", "subcommand") and retry.subject in retry.failed.args:
        named_for_it = later.program in (retry.subject, f"{failed.program}-{retry.subject}")
        return failed.program != later.program and (
            named_for_it or are_synonyms(retry.subject, later.program)
        )
    module = retry.later.value("-m") if interpreter_name(retry.later.program) else None
    path = f"{(module or '').replace('.', '/')}.py"
    return bool(module) and any(f"/{arg}".endswith(f"/{path}") for arg in retry.failed.args)


def _as_rewrite(retry: Retry) -> list[Change]:
    return [Change("rewrite", Form.of(retry.failed).words, Form.of(retry.later).words)]
