"""The quick way out of a turn's end: no file has moved since every check had nothing to do.

It costs one `git status`, and loads neither the rule engine nor a hash function.
"""

import os
from contextlib import suppress

from terra_mem.context import Context
from terra_mem.procedures.shapes import ProcedureShape, load_shapes
from terra_mem.rules.held_rules import HeldRule, rules_of_cards
from terra_mem.rules.work_tree import WorkTree
from terra_mem.store import rule_keys
from terra_mem.store.project import checksum
from terra_mem.store.session_state import SessionState

Requirement = tuple[list[HeldRule], ProcedureShape | None]


def requirements(context: Context) -> list[Requirement]:
    """For each required procedure, its rules and its shape. A draft requires nothing."""
    cards = context.memory.index.by_key(rule_keys.KIND, rule_keys.CHECK)
    by_name: dict[str, list[HeldRule]] = {}
    for held in rules_of_cards(card for card in cards if not card.draft):
        if held.rule.procedure:
            by_name.setdefault(held.rule.procedure.casefold(), []).append(held)
    shapes = {shape.name.casefold(): shape for shape in load_shapes(context.memory)}
    return [(by_name[name], shapes.get(name)) for name in sorted(by_name)]


def is_at_rest(context: Context) -> bool:
    session = context.session
    found = [r for r in requirements(context) if any("finish" in held.rule.when for held in r[0])]
    stamp = tree_stamp(WorkTree(session.project.root), session) if found else ""
    return all(session.checks_at_rest.get(_name(one)) == stamp for one in found)


def note_at_rest(session: SessionState, requirement: Requirement, stamp: str) -> None:
    session.checks_at_rest.set(_name(requirement), stamp)


def tree_stamp(tree: WorkTree, session: SessionState) -> str:
    """Changes whenever a file does, and sometimes when none has."""
    written = dict([*session.shell_writes.items(), *session.tool_edits.items()])
    paths = [os.path.join(tree.root, name) for name in sorted({*tree.status, *written})]
    facts: list[object] = [tree.status, written]
    for path in [*paths, tree.git_file("index"), tree.git_file("HEAD")]:
        with suppress(OSError, ValueError):
            status = os.lstat(path)
            facts.append((status.st_ino, status.st_ctime_ns, status.st_size))
    return checksum(ascii(facts))


def _name(requirement: Requirement) -> str:
    rules, shape = requirement
    return checksum(ascii([[held.rule for held in rules], shape and shape.version]))
