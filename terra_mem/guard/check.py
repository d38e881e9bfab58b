"""What the guard has to say about a command or an edit. It runs and writes nothing."""

import os
from collections.abc import Mapping

from terra_mem.commands.command import Command
from terra_mem.context import Context
from terra_mem.findings import Finding
from terra_mem.guard.prefilter import invocation_may_match, may_match, path_may_match
from terra_mem.guard.settings import load_guard_settings
from terra_mem.memory.memory import Memory
from terra_mem.rules.enforce import check_rules, record_fired
from terra_mem.store.config import normalise_text
from terra_mem.store.events import Event
from terra_mem.store.project import find_project, user_folder
from terra_mem.store.session_state import SessionState


def check(context: Context) -> list[Finding]:
    """The handler for a command that an agent proposes."""
    findings = _check_guard_rules(context.memory, context.command, context.session, by_agent=True)
    if findings:
        added = {normalise_text(rule["id"]) for rule in load_guard_settings(context.memory).added}
        record_fired(context, (finding.rule for finding in findings if finding.rule in added))
    return findings


def check_edit(context: Context) -> list[Finding]:
    """The handler for a file tool."""
    return check_changes(context.memory, context.event)


def check_changes(memory: Memory | None, event: Event) -> list[Finding]:
    """A file tool can do the guard no harm but through our own files and the hosts' settings."""
    project = memory.project if memory else find_project(event.cwd)
    folders = (user_folder(), *((project.team, project.local) if project else ()))
    folders += tuple(filter(None, [os.environ.get("CLAUDE_PLUGIN_ROOT")]))
    folders += tuple(map(os.path.realpath, folders))
    suspects = [
        change
        for change in event.changes
        if any(path_may_match(p, folders) for p in (change.path, os.path.realpath(change.path)))
    ]
    if not suspects:
        return []
    from terra_mem.guard.file_tools import check_own_files

    return check_own_files(suspects, project, memory)


def check_command(
    memory: Memory | None,
    text: str,
    cwd: str,
    *,
    env: Mapping[str, str] | None = None,
    session: SessionState | None = None,
    by_agent: bool = False,
    is_step: bool = False,
) -> list[Finding]:
    """The guard's rules and the project's, for a command that is no agent's event."""
    command = Command(text, cwd, env)
    findings = _check_guard_rules(memory, command, session, by_agent=by_agent, is_step=is_step)
    return findings + (check_rules(memory, command) if memory else [])


def _check_guard_rules(
    memory: Memory | None,
    command: Command,
    session: SessionState | None,
    *,
    by_agent: bool,
    is_step: bool = False,
) -> list[Finding]:
    settings = load_guard_settings(memory)
    # In a hidden folder, such as .memory, a bare file name can be one of ours.
    if not may_match(f"{command.text}\n{command.cwd.partition('/.')[2]}", settings.programs):
        return []
    if (cwd := os.path.realpath(command.cwd)) != command.cwd:
        command = Command(command.text, cwd, command.env)
    if command.script.complete and not any(
        invocation_may_match(call, settings.programs) for call in command.calls
    ):
        return []
    from terra_mem.guard.apply_rules import apply_rules

    return apply_rules(command, settings, session, by_agent=by_agent, is_step=is_step)
