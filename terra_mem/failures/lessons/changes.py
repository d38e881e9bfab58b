"""The kinds of change to a command. Each can detect, apply and describe itself."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from terra_mem.commands.arguments import subcommand_words
from terra_mem.commands.invocation import Invocation, is_assignment, is_option, source_text
from terra_mem.commands.layers import env_wrappers, innermost_tool, run_by_wrapper, with_command
from terra_mem.commands.tools import find_tool
from terra_mem.failures.lessons.words import typed_words, unquoted

Words = tuple[str, ...]
MAX_WORDS = 80


class Form(NamedTuple):
    """One command as typed, which changes turn into its corrected form."""

    call: Invocation
    variables: Words
    words: Words
    first: Words = ()  # commands to run ahead of it

    @classmethod
    def of(cls, call: Invocation) -> "Form":
        words = typed_words(source_text(call))
        if words[:1] == ("env",) and is_assignment("".join(words[1:2])):
            words = words[1:]
        count = next((n for n, word in enumerate(words) if not is_assignment(word)), len(words))
        return cls(call, words[:count], words[count:])

    @property
    def text(self) -> str:
        return " ".join(self.variables + self.words)

    @property
    def program_at(self) -> int:
        """The place of its program, after the wrappers."""
        plain = [unquoted(word) for word in self.words]
        return plain.index(self.call.typed) if self.call.typed in plain else 0

    def replaced(self, start: int, end: int, new: Words) -> "Form":
        return self._replace(words=self.words[:start] + new + self.words[end:])


class Change(NamedTuple):
    kind: str
    old: Words = ()
    new: Words = ()
    near: str = ""  # the word that a launcher goes before, or that an added flag goes after


class Edit(NamedTuple):
    """A run of the failed command's words, and what the later command has in its place."""

    form: Form
    at: int
    old: Words
    new: Words

    @property
    def previous(self) -> str:
        return self.form.words[self.at - 1] if self.at else ""

    @property
    def following(self) -> Words:
        return self.form.words[self.at + len(self.old) :][:1]

    @property
    def is_at_launch(self) -> bool:
        return self.at <= self.form.program_at


class Kind(NamedTuple):
    detect: Callable[[Edit], Change | None]
    apply: Callable[[Change, Form], Form | None]  # None if the command does not need it
    instruction: str  # with {old}, {new} and {tool}


def tool_words(call: Invocation) -> Words:
    """The tool and its subcommand. Of an unknown tool, a first plain word is taken for that."""
    inner = innermost_tool(call)
    tool, first = find_tool(inner.program), "".join(inner.args[:1])
    unknown = not (tool.subcommands or tool.does or tool.code or "." in inner.program)
    if unknown and re.fullmatch(r"[a-z][a-z:-]*", first):
        return inner.program, first
    return subcommand_words(inner)


def find_changes(failed: Invocation, later: Invocation) -> list[Change]:
    """Every difference between two commands."""
    old, new = Form.of(failed), Form.of(later)
    changes = list(_variable_changes(old, new))
    if failed.cwd and later.cwd and failed.cwd != later.cwd:
        changes.append(Change("folder", new=(os.path.relpath(later.cwd, failed.cwd),)))
    for edit in _edits(old, new):
        found = (kind.detect(edit) for kind in KINDS.values())
        changes.append(next(change for change in found if change))
    return sorted(changes, key=lambda change: change.kind == "add flag")  # a flag that has moved


def apply_changes(changes: list[Change], form: Form) -> Form | None:
    """The command with each change that it needs, or None if it needs none."""
    changed = None
    for change in changes:
        changed = KINDS[change.kind].apply(change, changed or form) or changed
    return changed


def describe_change(change: Change, tool: str) -> str:
    old, new = " ".join(change.old), " ".join(change.new)
    if change.kind == "drop launcher" and not any(map(is_option, change.old)):
        old = " ".join(word for word in change.old if not word[0].isdigit())  # `timeout 30`
    elif change.kind == "program" and len(change.old) > 3:
        old = change.old[0]
    elif change.kind == "subcommand":
        before = tool.strip("`").partition(f" {change.old[0]}")[0]
        old, new = f"{before} {old}", f"{before} {new}".strip()
    return KINDS[change.kind].instruction.format(old=f"`{old}`", new=f"`{new}`", tool=tool)


def _edits(old: Form, new: Form) -> Iterator[Edit]:
    start = 0
    if old.words[:1] != new.words[:1] and is_respelt(old.words[:1], new.words[:1]):
        yield Edit(old, 0, old.words[:1], new.words[:1])  # however much else differs
        start = 1
    before, after = (
        [unquoted(word) for word in form.words[start:MAX_WORDS]] for form in (old, new)
    )
    for tag, *ends in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        i, j, k, m = (end + start for end in ends)
        if tag != "equal":
            yield from _flag_by_flag(Edit(old, i, old.words[i:j], new.words[k:m]))


def _flag_by_flag(edit: Edit) -> Iterator[Edit]:
    """Flags that changed side by side did so for reasons of their own."""
    old, new = _flag_groups(edit.old), _flag_groups(edit.new)
    lettered = len(edit.old) == len(edit.new) > 1 and re.fullmatch(r"-[a-zA-Z]{2,3}", edit.old[0])
    if lettered and len(old) == len(new) == 1:  # what follows `-oP` is no value of its own
        old, new = ([words[:1], words[1:]] for words in (edit.old, edit.new))
    if len(old) < 2 or not is_option(edit.old[0]) or edit.is_at_launch:
        yield edit
        return
    paired, at = len(old) == len(new), edit.at
    for number, group in enumerate(old):
        yield Edit(edit.form, at, group, new[number] if paired else ())
        at += len(group)
    if edit.new and not paired:
        yield Edit(edit.form, at, (), edit.new)


def _flag_groups(words: Words) -> list[Words]:
    starts = [at for at, word in enumerate(words) if at == 0 or is_option(word)]
    return [words[start:end] for start, end in pairwise([*starts, len(words)])]


def is_respelt(old: Words, new: Words) -> bool:
    """Whether two are one program: `python` and `.venv/bin/python3`, `sed` and `gsed`."""

    def name(words: Words) -> str:
        return "-".join(map(os.path.basename, words)).rstrip("0123456789.")

    one, other = sorted((name(old), name(new)), key=len)
    return bool(one) and (other in (one, f"g{one}", f"{one}w") or (one, other) == ("sh", "bash"))


# Variables, folders and steps.


def _variable_changes(old: Form, new: Form) -> Iterator[Change]:
    before, after = ({word.partition("=")[0]: word for word in f.variables} for f in (old, new))
    for name in after:
        if unquoted(before.get(name, "")) != unquoted(after[name]):
            yield Change("variable", (before[name],) if name in before else (), (after[name],))
    yield from (Change("drop variable", (before[name],)) for name in before if name not in after)


def _apply_variable(change: Change, form: Form) -> Form | None:
    name = (change.new or change.old)[0].partition("=")[0]
    if not change.old and name in dict(form.call.environment):
        return None
    if change.old and change.old[0] not in form.variables:
        return None
    kept = tuple(word for word in form.variables if word not in change.old)
    return form._replace(variables=change.new + kept)


def _apply_folder(change: Change, form: Form) -> Form | None:
    if f"/{form.call.cwd}".endswith(f"/{change.new[0]}"):
        return None
    return form._replace(first=(*form.first, f"cd {shlex.quote(change.new[0])}"))


def _apply_step(change: Change, form: Form) -> Form | None:
    return form._replace(first=form.first + change.new)


# Launchers and programs.


def _detect_launcher(edit: Edit) -> Change | None:
    if edit.is_at_launch and not edit.old:
        return Change("add launcher", new=edit.new, near="".join(edit.following))
    return None


def _apply_launcher(change: Change, form: Form) -> Form | None:
    if change.new[0] in form.words[: form.program_at + 1]:
        return None
    if change.near in form.words[: form.program_at + 1]:
        at = form.words.index(change.near)
    elif "/" not in form.call.typed:
        at = form.program_at
    else:
        return None
    if any(wrapper.split()[0] in form.words[:at] for wrapper in env_wrappers(form.call)):
        return None
    return form.replaced(at, at, change.new)


def _detect_dropped_launcher(edit: Edit) -> Change | None:
    plain = edit.old and unquoted(edit.old[0]) == edit.old[0]
    if plain and edit.is_at_launch and not edit.new and edit.following:
        return Change("drop launcher", edit.old, near=edit.following[0])
    return None


def _apply_dropped_launcher(change: Change, form: Form) -> Form | None:
    if change.old[0] not in form.words[: form.program_at + 1]:
        return None
    at = form.words.index(change.old[0])
    # A wrapper that we know goes with its own options, whatever they are this time.
    if inner := run_by_wrapper(with_command(Invocation(""), form.words[at:])):
        return form.replaced(at, len(form.words) - len(inner.args) - 1, ())
    return _apply_swap(change, form)


def _detect_program(edit: Edit) -> Change | None:
    return Change("program", edit.old, edit.new) if edit.is_at_launch else None


def _detect_subcommand(edit: Edit) -> Change | None:
    first = (edit.old or edit.following)[:1]
    if not first or first[0] not in tool_words(edit.form.call)[1:]:
        return None
    if any(map(is_option, edit.old[:1] + edit.new[:1])):
        return None
    kept = () if edit.old else first  # `npm build`, then `npm run build`
    return Change("subcommand", edit.old + kept, edit.new + kept)


def _apply_swap(change: Change, form: Form) -> Form | None:
    at = _position(change.old, form.words)
    done = len(change.new) > len(change.old) and _position(change.new, form.words) is not None
    return None if at is None or done else form.replaced(at, at + len(change.old), change.new)


def _position(run: Words, words: Words) -> int | None:
    wanted, given = ([unquoted(word) for word in some] for some in (run, words))
    return next((n for n in range(len(given)) if given[n : n + len(wanted)] == wanted), None)


# Flags.


def _detect_list_item(edit: Edit) -> Change | None:
    """`--json name,state` for `--json name,status`."""
    if len(edit.old) != 1 or len(edit.new) != 1 or not re.fullmatch(r"\w+(?:,\w+)+", edit.old[0]):
        return None
    old, new = edit.old[0].split(","), edit.new[0].split(",")
    gone, added = [item for item in old if item not in new], [i for i in new if i not in old]
    if not gone or len(gone) == len(old):
        return None
    return Change("list item" if added else "drop list item", tuple(gone), tuple(added))


def _apply_list_item(change: Change, form: Form) -> Form | None:
    for at, word in enumerate(form.words[1:], 1):
        items = word.split(",")
        if is_option(form.words[at - 1]) and set(items) & set(change.old):
            swapped = (new for i in items for new in (change.new if i in change.old else (i,)))
            listed = ",".join(dict.fromkeys(swapped))
            return form.replaced(at, at + 1, (listed,)) if listed else None
    return None


def _detect_added_flag(edit: Edit) -> Change | None:
    if edit.old or not is_option(edit.new[0]):
        return None
    if edit.new[-1] in ("--", "-e") and is_option(unquoted("".join(edit.following))):
        return Change("flag", edit.following, edit.new + edit.following)  # it marks that word
    tool = (*edit.form.words[: edit.form.program_at + 1], *tool_words(edit.form.call))
    earlier = [word for word in edit.form.words[: edit.at] if os.path.basename(word) in tool]
    at_the_end = edit.new[0] == "--" or (not edit.following and edit.previous not in earlier)
    return Change("add flag", new=edit.new, near="" if at_the_end else "".join(earlier[-1:]))


def _apply_added_flag(change: Change, form: Form) -> Form | None:
    new = change.new[1:] if change.new[0] == "--" and "--" in form.words else change.new
    name = next((word.partition("=")[0] for word in new if word != "--"), "--")
    if any(word.partition("=")[0] == name for word in form.words):
        return None
    if change.near and change.near not in form.words:  # another subcommand stands in its place
        last = tool_words(form.call)[-1]
        change = change._replace(near=last if last in form.words else "")
    at = form.words.index(change.near) + 1 if change.near else len(form.words)
    return form.replaced(at, at, new)


def _detect_flag(edit: Edit) -> Change | None:
    old, new = edit.old, edit.new
    if not old and is_option(edit.previous) and unquoted(new[0]) == "":  # `sed -i ''`
        return Change("flag", (edit.previous,), (edit.previous, *new))
    if not old or not is_option(old[0]):
        return None
    clusters = len(old) == len(new) == 1 and all(map(_is_cluster, old + new))
    if clusters and not find_tool(edit.form.call.program).long_flags:
        gone, added = (_letters_only_in(a[0], b[0]) for a, b in ((old, new), (new, old)))
        if not gone and added:
            return Change("add flag", new=added, near=edit.form.call.typed)
        old, new = gone or old, added if gone else new
    elif new and new[0].partition("=")[0] == old[0].partition("=")[0]:
        return Change("value", old, new)
    return Change("flag" if new else "drop flag", old, new)


def _apply_flag(change: Change, form: Form) -> Form | None:
    """The flag's value goes along, if it did when the change was learned."""
    if exact := _apply_swap(change, form):
        return exact
    name, joined, value = change.old[0].partition("=")
    if len(change.old) > 2 or name in change.new or (joined and change.old[1:]):
        return None
    value = value or "".join(change.old[1:])
    for at, word in enumerate(form.words):
        given_name, is_joined, given = word.partition("=")
        if given_name == name and (value or is_joined):
            end = at + 1 if is_joined else at + 2
            new = _with_value(change.new, value, given or "".join(form.words[at + 1 : end]))
            return None if new is None else form.replaced(at, end, new)
        if len(name) == 2 and not value and _is_cluster(word) and name[1] in word:
            if len(change.new) == 1 and _is_cluster(change.new[0]):
                return form.replaced(at, at + 1, (word.replace(name[1], change.new[0][1:]),))
            return form.replaced(at, at + 1, (word.replace(name[1], ""), *change.new))
    return None


def _with_value(new: Words, old_value: str, value: str) -> Words | None:
    if not old_value:
        return (f"{new[0]}={value}",) if len(new) == 1 else None
    if new and not any(word.endswith(old_value) for word in new):
        return None
    return tuple(re.sub(rf"{re.escape(old_value)}$", lambda _: value, word) for word in new)


def _is_cluster(word: str) -> bool:
    return re.fullmatch(r"-[A-Za-z]{1,5}", word) is not None


def _letters_only_in(cluster: str, other: str) -> Words:
    letters = "".join(letter for letter in cluster[1:] if letter not in other)
    return (f"-{letters}",) if letters else ()


def _detect_value(edit: Edit) -> Change | None:
    if is_option(edit.previous) and len(edit.old) == len(edit.new) == 1:
        return Change("value", (edit.previous, *edit.old), (edit.previous, *edit.new))
    return None


def _detect_operand(edit: Edit) -> Change:
    kept = () if edit.old else (edit.previous,)
    return Change("operand", kept + edit.old, kept + edit.new)


def _not_in_words(edit: Edit) -> None:
    """For a kind that is found otherwise than by comparing words, or by another kind's test."""


def _on_the_line(change: Change, form: Form) -> None:
    """For a kind that `Lesson.correct` applies to a whole line, which may not parse."""


# The first kind to detect an edit has it.
KINDS = {
    "add launcher": Kind(_detect_launcher, _apply_launcher, "run {tool} through {new}"),
    "drop launcher": Kind(
        _detect_dropped_launcher, _apply_dropped_launcher, "run {tool} without {old}"
    ),
    "program": Kind(_detect_program, _apply_swap, "use {new}, not {old}"),
    "subcommand": Kind(_detect_subcommand, _apply_swap, "use {new}, not {old}"),
    "list item": Kind(_detect_list_item, _apply_list_item, "ask {tool} for {new}, not {old}"),
    "drop list item": Kind(_not_in_words, _apply_list_item, "do not ask {tool} for {old}"),
    "add flag": Kind(_detect_added_flag, _apply_added_flag, "give {tool} {new}"),
    "flag": Kind(_detect_flag, _apply_flag, "give {tool} {new}, not {old}"),
    "drop flag": Kind(_not_in_words, _apply_flag, "run {tool} without {old}"),
    "value": Kind(_detect_value, _apply_swap, "give {tool} {new}, not {old}"),
    "operand": Kind(_detect_operand, _apply_swap, "give {tool} {new}, not {old}"),
    "variable": Kind(_not_in_words, _apply_variable, "set {new} for {tool}"),
    "drop variable": Kind(_not_in_words, _apply_variable, "run {tool} without {old}"),
    "folder": Kind(_not_in_words, _apply_folder, "run {tool} in the folder {new}"),
    "step": Kind(_not_in_words, _apply_step, "run {new} before {tool}"),
    "quote": Kind(_not_in_words, _on_the_line, "quote an argument that holds {old}"),
    "line": Kind(_not_in_words, _on_the_line, "write {new}"),
    "rewrite": Kind(_not_in_words, _apply_swap, "use {new}, not {old}"),
}
