"""What the guard has to say about a file tool's change to one of our files, or a host's."""

import os
from collections.abc import Iterator

from terra_mem.findings import Finding
from terra_mem.guard.apply_rules import make_finding
from terra_mem.guard.environment import real_path
from terra_mem.guard.host_settings import harm_to_hooks
from terra_mem.guard.known_names import KNOWN
from terra_mem.guard.lifted_rules import TeamRules
from terra_mem.guard.own_files import config_files, host_files, is_guard_state, plugin_paths
from terra_mem.guard.rulebook import RuleHit, built_in_rules
from terra_mem.memory.memory import Memory
from terra_mem.store.file_change import FileChange
from terra_mem.store.project import Project, is_within


def check_own_files(
    changes: list[FileChange], project: Project | None, memory: Memory | None
) -> list[Finding]:
    team_rules = TeamRules(memory) if memory else None
    findings = []
    for change in changes:
        hits = [
            *_guard_hits(change, project),
            *(team_rules.edit_hits(change) if team_rules else ()),
        ]
        shown = project.relative(change.path) if project else change.path
        for hit in hits:
            rule = built_in_rules()[hit.rule]
            finding = make_finding(rule, rule.verdict, hit, shown)
            verb = "Removing" if change.removed else "This change to"
            findings.append(finding._replace(message=f"{verb} {finding.message}"))
    return findings


def _guard_hits(change: FileChange, project: Project | None) -> Iterator[RuleHit]:
    path = real_path(change.path)
    if is_guard_state(path, project) or path in map(real_path, config_files(project)):
        yield RuleHit("self.disable")
    elif any(is_within(path, plugin) for plugin in plugin_paths(project)):
        yield RuleHit("self.disable", "it is the plugin that runs our hooks")
    names = [*KNOWN["protected"]["hooks"], *KNOWN["servers"]["files"], *KNOWN["servers"]["user"]]
    files = host_files(names, project, project.root if project else None, os.path.expanduser("~"))
    file = next((file for file in files if real_path(file) == path), None)
    if file and (harm := harm_to_hooks(change, file)):
        yield RuleHit("self.disable", harm)
