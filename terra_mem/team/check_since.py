"""`check --since`: hold a branch's commits and changes against the team's rules."""

import os
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from terra_mem.curation.rules import git_changes
from terra_mem.curation.rules.git_changes import ON_DISK, STAGED, ChangedFile, Commit
from terra_mem.curation.rules.in_changes import (
    ChangeBreach,
    breaches_in_commit,
    breaches_in_work,
    shown_moments,
    why_not_shown,
)
from terra_mem.curation.rules.listing import ListedRule, find_rule, list_rules
from terra_mem.errors import BadFile, Refused
from terra_mem.memory.memory import Memory
from terra_mem.store.files import Json
from terra_mem.store.project import Project
from terra_mem.store.rule_format import Rule
from terra_mem.text.redaction import redact
from terra_mem.text.words import one_line

_TRAILER = r"(?im)^Allow-Rule: *(\S+)"


class RuleFinding(NamedTuple):
    level: str  # error, warning or not_checked
    place: BadFile
    rule: str = ""
    commit: str = ""

    def as_json(self, project: Project) -> Json:
        where = {"file": project.relative(self.place.path), "line": self.place.line}
        about = {"rule": self.rule, "commit": self.commit or None} if self.rule else {}
        return {"level": self.level, **where, "cause": redact(self.place.cause), **about}


def check_since(
    memory: Memory, ref: str, *, staged: bool = False, allowed: Collection[str] = ()
) -> list[RuleFinding]:
    """With `staged`, what is not staged is left out. A breach of an `allowed` rule only warns."""
    work = _Work(memory.project.root, ref, staged)
    allowed = {find_rule(memory, given).id for given in allowed}
    intended = {name for commit in work.commits for name in re.findall(_TRAILER, commit.message)}
    found: dict[tuple[str, str, int, str], RuleFinding] = {}
    for listed in list_rules(memory):
        if listed.scope != "team" or listed.idle:
            continue
        # Where two rules of a card meet at one place, the stronger is reported.
        for rule in sorted(listed.rules, key=lambda rule: rule.verdict == "warn"):
            is_lifted = listed.id in allowed or (listed.id in intended and rule.verdict != "block")
            level = "warning" if is_lifted or rule.verdict == "warn" else "error"
            for finding in _findings(work, listed, rule, level):
                is_message = finding.place.path == listed.path
                what = finding.commit or finding.level if is_message else ""
                found.setdefault((listed.id, finding.place.path, finding.place.line, what), finding)
    return sorted(found.values(), key=lambda f: (f.level, f.place.path, f.place.line))


class _Work:
    """What has been done since a commit. Git is asked only for what some rule needs."""

    def __init__(self, root: str, ref: str, staged: bool) -> None:
        self.root, self._staged = root, staged
        self._base = git_changes.branch_point(root, ref)
        self._head = "HEAD" if git_changes.has_commits(root) else self._base
        self.commits = git_changes.commits_since(root, self._base)

    @cached_property
    def files(self) -> list[ChangedFile]:
        """The change as a whole, so that a breach which a later commit mended is none."""
        staged = git_changes.changed_files(self.root, self._base, STAGED, with_lines=True)
        if self._staged and git_changes.is_merging(self.root):  # theirs was checked on their side
            ours = git_changes.changed_files(self.root, "MERGE_HEAD", STAGED, with_lines=False)
            paths = {file.path for file in ours}
            return [file for file in staged if file.path in paths]
        if self._staged:
            return staged
        on_disk = git_changes.changed_files(self.root, self._base, ON_DISK, with_lines=True)
        on_disk += git_changes.untracked_files(self.root)
        # A staged breach would be committed, even if the file has been mended since.
        lines = {file.path: {line for _, line in file.added} for file in on_disk}
        return on_disk + [
            file
            for file in staged
            if file.path in self._waiting
            and (file.path not in lines or any(x not in lines[file.path] for _, x in file.added))
        ]

    @cached_property
    def next_commit(self) -> list[ChangedFile]:
        """To leave a file unstaged is the way to keep a rule against committing it."""
        return [file for file in self.files if file.path in self._waiting]

    @cached_property
    def files_by_commit(self) -> dict[Commit, list[ChangedFile]]:
        return {
            commit: git_changes.files_of_commit(self.root, commit, with_lines=False)
            for commit in self.commits
        }

    @cached_property
    def _waiting(self) -> set[str]:
        """The paths that are staged and not yet committed."""
        files = git_changes.changed_files(self.root, self._head, STAGED, with_lines=False)
        return {file.path for file in files}


def _findings(work: _Work, listed: ListedRule, rule: Rule, level: str) -> Iterator[RuleFinding]:
    def at_rule(cause: str) -> BadFile:
        return BadFile(listed.path, listed.line, cause)

    named = f"the rule {listed.id}: {one_line(listed.title, 300)}"
    if reason := next(filter(None, (why_not_shown(rule, moment) for moment in rule.when)), ""):
        partly = any(map(shown_moments, listed.rules))
        cause = f"{'part of ' * partly}{named} (a diff does not show {reason})"
        yield RuleFinding("not_checked", at_rule(cause), listed.id)
    try:
        for commit, breach in _breaches(work, rule):
            commit_id = commit.id if commit else ""
            if commit and not breach.path:
                place = at_rule(f"the message of {commit.name} breaks {named}")
            else:
                cause = f"{breach.what}{f' in {commit.name}' if commit else ''}, against {named}"
                place = BadFile(os.path.join(work.root, breach.path), breach.line, cause)
            yield RuleFinding(level, place, listed.id, commit_id)
    except Refused as error:  # a bad pattern, or a text too long to search: neither may pass
        yield RuleFinding("error", at_rule(f"cannot check {named} ({error})"), listed.id)


def _breaches(work: _Work, rule: Rule) -> Iterator[tuple[Commit | None, ChangeBreach]]:
    moments = shown_moments(rule)
    if not moments:
        return
    yield from ((None, breach) for breach in breaches_in_work(rule, work.files))
    if "commit" not in moments:
        return
    if rule.unless_changed and not (rule.matches or rule.unless_matches):
        # One companion does for all the commits, so its lack is one breach.
        yield from ((None, breach) for breach in breaches_in_commit(rule, work.files, None))
        return
    paths = [file.path for file in work.files]
    for commit in reversed(work.commits):
        files = work.files_by_commit[commit] if rule.paths or rule.except_paths else []
        for breach in breaches_in_commit(rule, files, commit.message, paths):
            yield commit, breach
    yield from ((None, breach) for breach in breaches_in_commit(rule, work.next_commit, None))
