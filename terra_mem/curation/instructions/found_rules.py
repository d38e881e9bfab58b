"""What becomes a rule without a model: the plain forms, and the manager that a lock file shows."""

import os
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from terra_mem.curation.instructions.files import InstructionFile
from terra_mem.reading.forms import read_plain_rule
from terra_mem.reading.package_managers import LOCK_FILES, rival_rules, rivals_of
from terra_mem.reading.plain_rule import PlainRule, RuleFields
from terra_mem.text.term_lists import program_of


class FoundRule(NamedTuple):
    file: str
    line: int  # 0 for a lock file
    title: str
    rules: list[RuleFields]
    words: list[str]  # the passages of the file that it rests on
    by: str = ""  # the agent that wrote it


def read_plain_forms(file: InstructionFile) -> Iterator[FoundRule]:
    for passage in file.passages:
        plain = read_plain_rule(passage.text, passage.leads)
        rules = [rule for each in as_rules(plain) if (rule := file.confine(each))]
        if not rules:
            continue
        # The fewest leads that give the words this meaning belong to the rule.
        tails = (passage.leads[n:] for n in range(len(passage.leads), -1, -1))
        leads = next(tail for tail in tails if read_plain_rule(passage.text, tail) == plain)
        title = ": ".join([*(lead.strip("*: ") for lead in leads), passage.text])
        title = re.sub(r"(?<![/*`])\*\*|\*\*(?![/*`])", "", title)
        yield FoundRule(file.path, passage.line, title, rules, [*leads, passage.written])


def as_rules(plain: PlainRule) -> list[RuleFields]:
    """With `avoid` as a rule too, since only a rule can be confined to a folder."""
    if not plain.avoid:
        return list(plain.rules)
    allowed = []
    if wrapper := program_of(plain.prefer):  # as in `uv run pytest` and `uv pip install`
        is_same = wrapper in map(program_of, plain.avoid)
        is_narrower = any(plain.prefer.startswith(f"{command} ") for command in plain.avoid)
        if is_narrower or not is_same:
            words = (plain.prefer if is_same else wrapper).split()
            allowed.append(rf"(^|\s){' '.join(map(re.escape, words))}(\s|$)")
    if "git stash" in plain.avoid:
        allowed.append("stash (list|show)")
    if any(command.startswith("git clean") for command in plain.avoid):
        allowed.append(r"clean .*(--dry-run|-[a-zA-Z]*n\b)|clean -[a-zA-Z]*n")
    rule: RuleFields = {"when": "run", "command": list(plain.avoid)}
    return [rule | {"unless_matches": allowed} if allowed else rule, *plain.rules]


def read_lock_files(root: str, files: list[str]) -> Iterator[FoundRule]:
    """A folder with the lock files of two managers shows nothing."""
    locks = {
        file: (posixpath.dirname(file), LOCK_FILES[posixpath.basename(file)])
        for file in files
        if posixpath.basename(file) in LOCK_FILES and os.path.isfile(os.path.join(root, file))
    }
    for file, (folder, manager) in locks.items():
        rivals = [place for place, other in locks.values() if other in rivals_of(manager)]
        same = [place for place, other in locks.values() if other == manager]
        is_covered = not rivals and any(_is_inside(folder, place) for place in same)
        if folder in rivals or is_covered:
            continue
        [rule] = rival_rules(manager)
        if folder:
            rule["paths"] = [f"/{folder}/"]
        if inner := [f"/{place}/" for place in rivals if _is_inside(place, folder)]:
            rule["except_paths"] = inner
        title = f"Install packages with {manager}, which keeps {file}"
        yield FoundRule(file, 0, title, [rule], [])


def _is_inside(folder: str, other: str) -> bool:
    return folder != other and (not other or folder.startswith(f"{other}/"))
