"""The guard's one entry: what there is to say about a command. It runs and writes nothing."""

import os
from collections.abc import Mapping

from terra_mem.guard import preferences
from terra_mem.guard.prefilter import concerns, may_match
from terra_mem.guard.settings import Settings, settings_of
from terra_mem.guard.verdict import Finding
from terra_mem.recall.memory import Memory
from terra_mem.store.marks import Marks


def vet(
    memory: Memory | None,
    command: str,
    cwd: str,
    *,
    env: Mapping[str, str] | None = None,
    marks: Marks | None = None,
    by_agent: bool = False,
) -> list[Finding]:
    """Built-in, configured and project rules. `marks` tells when the agent's session began."""
    settings, findings = settings_of(memory), []
    if _worth_judging(command, cwd, env, settings):
        from terra_mem.guard.judge import judge
        from terra_mem.guard.scene import Scene, Session

        began = marks.get("session", "began") if marks else None
        session = Session(marks.session, began) if marks and began else None
        scene = Scene(os.path.realpath(cwd), memory.project if memory else None, session, by_agent)
        findings = judge(command, scene, settings, env)
    return findings + (preferences.findings(memory, command) if memory else [])


def note_session(marks: Marks, at: float, *, anew: bool = False) -> None:
    """Remember when a session began, or was resumed: what is younger was made in it."""
    if anew or not marks.get("session", "began"):
        marks.put("session", "began", at)


def _worth_judging(
    command: str, cwd: str, env: Mapping[str, str] | None, settings: Settings
) -> bool:
    # In a hidden folder, such as .memory, a bare file name can be one of ours.
    if not may_match(f"{command}\n{cwd.partition('/.')[2]}", settings.programs):
        return False
    from terra_mem.shell.parse import parse

    script = parse(command, os.path.realpath(cwd), env)
    return not script.complete or any(concerns(c, settings.programs) for c in script.invocations)
