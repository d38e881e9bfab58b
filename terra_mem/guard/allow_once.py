"""A person's leave for one blocked command to run."""

import os
import time

from terra_mem.findings import BLOCKING_VERDICTS, Finding
from terra_mem.store.files import read_records, write_records
from terra_mem.store.project import Project, safe_name

ALLOW_ONCE_MINUTES = 10


def grant_allow_once(project: Project, rule: str) -> float:
    """Let the next command that this rule blocks through. Returns when the offer ends."""
    until = time.time() + ALLOW_ONCE_MINUTES * 60
    write_records(_grant_path(project, rule), [{"rule": rule, "until": until}])
    return until


def has_allow_once(project: Project, rule: str) -> bool:
    records, _ = read_records(_grant_path(project, rule))
    ends = [record.get("until") for record in records]
    return any(
        isinstance(end, float) and 0 < end - time.time() <= ALLOW_ONCE_MINUTES * 60 for end in ends
    )


def use_allow_once(project: Project, findings: list[Finding]) -> bool:
    """Use up the grants for a command, if each rule that blocks it has one."""
    rules = {finding.rule for finding in findings if finding.verdict in BLOCKING_VERDICTS}
    if not rules or not all(has_allow_once(project, rule) for rule in rules):
        return False
    try:
        for rule in sorted(rules):
            os.unlink(_grant_path(project, rule))  # of two hooks that race, only one succeeds
    except OSError:
        return False
    return True


def _grant_path(project: Project, rule: str) -> str:
    return project.folder("local", "trust", f"allow-{safe_name(rule)}")
