"""Hold changed files and commits against rules. The matching is the engine's own."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from terra_mem.curation.rules.git_changes import ChangedFile
from terra_mem.rules.acts import Act, find_breach, is_broken
from terra_mem.store.project import TEAM_FOLDER
from terra_mem.store.rule_format import Rule, quoted
from terra_mem.text.path_patterns import fitting
from terra_mem.text.redaction import redact
from terra_mem.text.words import one_line

MAX_LINES_A_FILE = 50


class ChangeBreach(NamedTuple):
    what: str  # "is added", "is deleted"
    path: str = ""  # empty for a commit's message
    line: int = 1


def why_not_shown(rule: Rule, moment: str) -> str:
    """Why a diff cannot show whether a rule was kept at a moment; empty if it can."""
    if moment == "run":
        return "the commands that were run"
    if rule.unless_ran:
        return "whether the commands that it asks for were run"
    if rule.procedure:
        return "whether its procedure passes"
    if moment == "branch" or rule.branches:
        return "the branch on which the work was done"
    if moment == "push" and _reads_text(rule):
        return "the command that pushed"
    about_files = rule.paths or rule.except_paths or rule.unless_changed
    if moment in ("edit", "delete") or about_files or (moment == "commit" and _reads_text(rule)):
        return ""
    return "whether a reminder was heeded"


def shown_moments(rule: Rule) -> list[str]:
    return [moment for moment in rule.when if not why_not_shown(rule, moment)]


def needs_lines(rules: Sequence[Rule]) -> bool:
    return any("edit" in shown_moments(rule) and _reads_text(rule) for rule in rules)


def breaches_in_work(rule: Rule, files: Sequence[ChangedFile]) -> Iterator[ChangeBreach]:
    """At every moment but `commit`, as if one session had made all these changes."""
    moments, files = shown_moments(rule), _in_reach(rule, files)
    paths = [file.path for file in files]
    if _has_companion(rule, paths):
        return
    for file in files:
        if ("delete" if file.removed else "edit") in moments:
            yield from _file_breaches(rule, file)
    for moment in ("push", "finish"):
        if moment in moments and paths:
            yield from _set_breaches(rule, Act(moment, paths), files)


def breaches_in_commit(
    rule: Rule, files: Sequence[ChangedFile], message: str | None, others: Sequence[str] = ()
) -> Iterator[ChangeBreach]:
    """`others` are files of the same piece of work, which count for `unless_changed`."""
    files = _in_reach(rule, files)
    if "commit" in shown_moments(rule) and (files or _reads_text(rule)):
        act = Act("commit", [file.path for file in files], message, changed=others)
        yield from _set_breaches(rule, act, files)


def _reads_text(rule: Rule) -> bool:
    return bool(rule.matches or rule.unless_matches)


def _in_reach(rule: Rule, files: Sequence[ChangedFile]) -> list[ChangedFile]:
    """A card quotes what it forbids, so our own files count only for a rule that names them."""
    if any(TEAM_FOLDER in pattern for pattern in (*rule.paths, *rule.unless_changed)):
        return list(files)
    return [file for file in files if not file.path.startswith(f"{TEAM_FOLDER}/")]


def _has_companion(rule: Rule, paths: Sequence[str]) -> bool:
    """Asked once, where asking with each file's act would take quadratic time."""
    return bool(rule.unless_changed) and any(fitting(rule.unless_changed, paths))


def _file_breaches(rule: Rule, file: ChangedFile) -> Iterator[ChangeBreach]:
    if file.removed:
        if is_broken(rule, Act("delete", [file.path])):
            yield ChangeBreach("is deleted or moved away", file.path)
        return
    # A moved file brings its old lines along, so what it lacks is not known from the added ones.
    known = _reads_text(rule) and (rule.matches or not file.moved)
    text = "".join(f"{line}\n" for _, line in file.added) if known else None
    act = Act("edit", [file.path], text, file.new)
    if rule.skip_comments and is_broken(rule._replace(skip_comments=False), act) and file.added:
        whole, numbers = file.read(), [number for number, _ in file.added]
        if whole.count("\n") + 1 >= numbers[-1]:  # a git filter may make the two differ
            act = act._replace(whole_text=whole, line_numbers=numbers)
    breach = find_breach(rule, act, most_lines=MAX_LINES_A_FILE)
    if breach and breach.lines:
        for index in breach.lines:
            number, line = file.added[index]
            yield ChangeBreach(f"adds `{one_line(redact(line), 80)}`", file.path, number)
    elif breach:
        yield _at_first_change(rule, file)


def _set_breaches(rule: Rule, act: Act, files: Sequence[ChangedFile]) -> Iterator[ChangeBreach]:
    """A missing companion is one breach; forbidden files are one each."""
    if not is_broken(rule, act):
        return
    if act.moment == "commit" and _reads_text(rule):
        yield ChangeBreach("its message")
        return
    for file in files:
        if is_broken(rule, Act(act.moment, [file.path])):
            yield _at_first_change(rule, file)
            if rule.unless_changed:
                return


def _at_first_change(rule: Rule, file: ChangedFile) -> ChangeBreach:
    what = "is deleted" if file.removed else "is added" if file.new else "is changed"
    if rule.unless_changed:
        what += f" without {quoted(rule.unless_changed)}"
    return ChangeBreach(what, file.path, file.added[0][0] if file.added else 1)
