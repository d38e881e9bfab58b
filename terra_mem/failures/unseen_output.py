"""What a shell's prompt hook needs, which sees a command's exit code and never its output."""

import os
import shutil

from terra_mem.commands.command import Command
from terra_mem.failures.lessons.lesson import own_commands
from terra_mem.failures.unexplained import MAX_SECONDS_TO_FIX
from terra_mem.store.events import Event
from terra_mem.store.session_state import SessionState


def has_open_failure(session: SessionState, now: float) -> bool:
    """Whether a later success could still be a fix."""
    ages = (now - failure["at"] for failure in session.unexplained_failures.values())
    return bool(session.open_failures) or any(age < MAX_SECONDS_TO_FIX for age in ages)


def infer_shell_error(event: Event) -> str:
    """What the shell printed, if that can be told. For 126 and 127 the disk still shows it."""
    if event.exit_code not in (126, 127):
        return ""
    said = []
    for call in own_commands(Command(event.text, event.cwd)):
        name = call.words[0]
        path = os.path.join(call.cwd or event.cwd, name)
        if event.exit_code == 126:
            if "/" in name and os.path.isfile(path) and not os.access(path, os.X_OK):
                said.append(f"bash: {name}: Permission denied")
        elif "/" not in name and not shutil.which(name):
            said.append("" if _is_typo(name) else f"bash: {name}: command not found")
    return said[0] if len(said) == 1 else ""  # of several, some are aliases or functions


def _is_typo(name: str) -> bool:
    """`gti` and `giit` are nothing to remember."""
    swapped = (name[:n] + name[n + 1] + name[n] + name[n + 2 :] for n in range(len(name) - 1))
    doubled = (name[:n] + name[n + 1 :] for n in range(len(name) - 1) if name[n] == name[n + 1])
    return len(name) > 40 or any(shutil.which(meant) for meant in (*swapped, *doubled))
