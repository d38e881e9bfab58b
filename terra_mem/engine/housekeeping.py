"""Drop what has aged, when a session starts."""

import os

from terra_mem.context import Context
from terra_mem.failures.expiry import expire_drafts
from terra_mem.failures.warning import forget_advice
from terra_mem.findings import Finding
from terra_mem.store import journal
from terra_mem.store.files import remove_file, sweep_temporary_files
from terra_mem.store.project import Project
from terra_mem.store.session_state import prune_session_state


def tidy_up(context: Context) -> list[Finding]:
    memory, event = context.memory, context.event
    if event.source == "compact":
        forget_advice(context.session, event.agent)
    if event.source in ("compact", "clear"):
        forget_reminders(context)
    if not event.agent:
        for name in ("", "learnings", "kg", "procedures"):
            sweep_temporary_files(memory.project.folder("team", name))
        journal.prune(memory.project)
        prune_session_state(memory.project)
        _drop_removed_worktrees(memory.project)
        expire_drafts(memory, event.at)
    return []


def forget_reminders(context: Context) -> list[Finding]:
    """Let an agent be told cards again, now that compaction has emptied its context."""
    event, reminded = context.event, context.session.reminded
    with context.session.batch_writes():
        for key, moment in reminded.items():
            # Some hosts report a compaction only after the briefing that follows it.
            is_new_briefing = event.kind == "compacted" and moment == "started"
            if key.partition(" ")[2] == event.agent and not is_new_briefing:
                reminded.remove(key)
    return []


def _drop_removed_worktrees(project: Project) -> None:
    """Each worktree has an index and last good rules of its own, in files named after it."""
    if not project.in_git:
        return
    listed = os.path.join((project.local + os.sep).rpartition("/terra-mem/")[0], "worktrees")
    names = os.listdir(listed) if os.path.isdir(listed) else []
    live = (f"{project.worktree}.", *(f"worktree-{name}." for name in names))
    for folder in ("index", "trust"):
        for path, _ in journal.files_by_age(project.folder("local", folder)):
            name = os.path.basename(path)
            if name.startswith("worktree-") and not name.startswith(live):
                remove_file(path)
