"""What the journal keeps of an imported event.

Redaction and the search for causes cost by the character, and most of a history's output is source
code that was only looked at. So that is cut first.
"""

import os
import re
from functools import lru_cache

from terra_mem.commands.errors.hidden_exit_codes import may_hide_exit_code
from terra_mem.store import journal
from terra_mem.store.events import Event
from terra_mem.store.files import Json
from terra_mem.store.project import find_project
from terra_mem.text.redaction import redact

HEAD_CHARS, TAIL_CHARS = 700, 1400  # a little more than the journal keeps
PREVIEW_CHARS = 120
_VIEWERS = (
    "cd,echo,cat,nl,sed,head,tail,grep,rg,ls,find,wc,sort,pwd,git diff,git log,git show,git status"
)
_VIEWING = (" ", *(f"{name} " for name in _VIEWERS.split(",")))


def trim_output(event: Event) -> Event:
    if len(event.output) <= 4 * PREVIEW_CHARS:
        return event
    return event._replace(output=_excerpt(event))


def journal_record(event: Event, root: str) -> Json:
    """Redacted and bounded. A directory that the transcript does not name is the project's."""
    if event.kind == "edited":
        event = event.placed_in(_checkout(root, event.cwd))
    placed = event._replace(
        session=_redact_name(event.session),
        host=_redact_name(event.host),
        agent=_redact_name(event.agent),
        cwd=_redact_directory(root, event.cwd),
    )
    said = {"text": event.text, "output": event.output} if event.output else {"text": event.text}
    return placed.record() | journal.redact_and_truncate(said)


def clip_middle(output: str, head: int = HEAD_CHARS, tail: int = TAIL_CHARS) -> str:
    """Drop whole lines from the middle, unless that could tear what redaction must see whole."""
    start, end = output.find("\n", head), output.rfind("\n", 0, -tail)
    if not 0 <= start < end or "PRIVATE KEY" in output or "<private" in output.lower():
        return output
    return f"{output[:start]}\n[...]{output[end:]}"


def is_view_only(event: Event) -> bool:
    """Whether a command did nothing but show files, and showed enough to have succeeded.

    Parsing would cost what this saves. Splitting inside quotes only errs towards no.
    """
    if event.exit_code != 0 or (
        len(event.output) < PREVIEW_CHARS and may_hide_exit_code(event.text)
    ):
        return False
    parts = re.split(r"(?<!\\)\||[;\n`]|&&|\$\(|<<", event.text)
    return all(f"{part.lstrip()} ".startswith(_VIEWING) for part in parts)


def _excerpt(event: Event) -> str:
    if event.exit_code != 0:
        return clip_middle(event.output)
    if not may_hide_exit_code(event.text) or is_view_only(event):
        return clip_middle(event.output, PREVIEW_CHARS, PREVIEW_CHARS)
    return clip_middle(event.output, HEAD_CHARS // 2, TAIL_CHARS // 2)


@lru_cache(256)
def _checkout(root: str, cwd: str) -> str:
    """The root that a hook would have found, which may be another worktree's."""
    project = find_project(cwd) if os.path.isabs(cwd) and os.path.isdir(cwd) else None
    return project.root if project else root


@lru_cache(256)
def _redact_name(text: str) -> str:
    return redact(text).encode(errors="replace").decode()


@lru_cache(256)
def _redact_directory(root: str, cwd: str) -> str:
    return redact(os.path.normpath(os.path.join(root, cwd)))
