"""The guard's one entry: what there is to say about a command. It runs and writes nothing."""

import os
from collections.abc import Mapping

from terra_mem.findings import Finding
from terra_mem.guard.prefilter import invocation_may_match, may_match
from terra_mem.guard.settings import GuardSettings, load_guard_settings
from terra_mem.memory.memory import Memory
from terra_mem.rules import preferences
from terra_mem.store.session_state import SessionState


def check_command(
    memory: Memory | None,
    command: str,
    cwd: str,
    *,
    env: Mapping[str, str] | None = None,
    marks: SessionState | None = None,
    by_agent: bool = False,
) -> list[Finding]:
    """Built-in, configured and project rules. `marks` tells when the agent's session began."""
    settings, findings = load_guard_settings(memory), []
    if _passes_prefilter(command, cwd, env, settings):
        from terra_mem.guard.apply_rules import apply_rules
        from terra_mem.guard.environment import CommandEnvironment, SessionStart

        began = marks.get("session", "began") if marks else None
        session = SessionStart(marks.session, began) if marks and began else None
        command_env = CommandEnvironment(
            os.path.realpath(cwd), memory.project if memory else None, session, by_agent
        )
        findings = apply_rules(command, command_env, settings, env)
    return findings + (preferences.check_preferences(memory, command) if memory else [])


def record_session_start(marks: SessionState, at: float, *, anew: bool = False) -> None:
    """Remember when a session began, or was resumed: what is younger was made in it."""
    if anew or not marks.get("session", "began"):
        marks.put("session", "began", at)


def _passes_prefilter(
    command: str, cwd: str, env: Mapping[str, str] | None, settings: GuardSettings
) -> bool:
    # In a hidden folder, such as .memory, a bare file name can be one of ours.
    if not may_match(f"{command}\n{cwd.partition('/.')[2]}", settings.programs):
        return False
    from terra_mem.commands.parse import parse

    script = parse(command, os.path.realpath(cwd), env)
    return not script.complete or any(
        invocation_may_match(c, settings.programs) for c in script.invocations
    )
