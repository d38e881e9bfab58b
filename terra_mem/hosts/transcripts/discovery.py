"""Where each host keeps the transcripts of a project."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from glob import escape, glob
from hashlib import sha256
from itertools import islice

from terra_mem.errors import Refused
from terra_mem.hosts.payloads import get_object, get_string
from terra_mem.hosts.transcripts import aider, gemini
from terra_mem.hosts.transcripts.source import MALFORMED_ERRORS, TranscriptFile
from terra_mem.store.files import read_text
from terra_mem.store.git import git
from terra_mem.store.project import Project, is_within

_SKIPPED_FOLDERS = (".git", "node_modules", ".venv", "__pycache__", "tool-results")
_LINES_SEARCHED = 100
_SLUG_CHARS = 150  # Claude Code cuts a long folder name, and ends it with a hash


def find_transcripts(project: Project) -> list[str]:
    """The files of every host for this project, its subfolders and its other worktrees."""
    roots = _checkout_roots(project)
    found = [
        *_claude_transcripts(roots),
        *_codex_transcripts(roots),
        *_gemini_transcripts(roots),
        *_cursor_transcripts(roots),
    ]
    for root in roots:
        found += files_under(os.path.join(root, ".specstory", "history"))
        found += filter(os.path.isfile, [os.path.join(root, aider.FILE_NAME)])
    return list(dict.fromkeys(found))


def files_under(folder: str) -> list[str]:
    found = []
    for directory, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _SKIPPED_FOLDERS]
        found += [os.path.join(directory, name) for name in names]
    return sorted(filter(os.path.isfile, found))


def _checkout_roots(project: Project) -> list[str]:
    below = git(project.root, "rev-parse", "--show-prefix").stdout.strip()
    listed = git(project.root, "worktree", "list", "--porcelain").stdout.splitlines()
    tops = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
    return list(dict.fromkeys([project.root, *(os.path.normpath(f"{t}/{below}") for t in tops)]))


def _claude_transcripts(roots: Sequence[str]) -> Iterator[str]:
    """A folder's name cannot be turned back into a path, so the records have the last word."""
    slugs = tuple(_slug(root)[:_SLUG_CHARS] for root in roots)
    for folder in _list_folder(_host_home("CLAUDE_CONFIG_DIR", ".claude"), "projects"):
        if _slug(os.path.basename(folder)).startswith(slugs):
            files = (path for path in files_under(folder) if path.endswith(".jsonl"))
            yield from (path for path in files if _is_under_any(_recorded_cwd(path), roots))


def _codex_transcripts(roots: Sequence[str]) -> Iterator[str]:
    for name in ("sessions", "archived_sessions"):
        for path in files_under(os.path.join(_host_home("CODEX_HOME", ".codex"), name)):
            if _is_under_any(_recorded_cwd(path), roots):
                yield path


def _gemini_transcripts(roots: Sequence[str]) -> Iterator[str]:
    home = os.path.join(_host_home("GEMINI_CLI_HOME", ""), ".gemini")
    names = {sha256(os.fsencode(root)).hexdigest() for root in roots}
    with suppress(Refused, *MALFORMED_ERRORS):
        listed = json.loads(read_text(os.path.join(home, "projects.json")))["projects"]
        names |= {name for path, name in listed.items() if _is_under_any(path, roots)}
    for folder in _list_folder(home, "tmp"):
        chats = os.path.join(folder, "chats", "")
        if os.path.basename(folder) in names or _is_under_any(gemini.project_root(chats), roots):
            yield from files_under(chats)


def _cursor_transcripts(roots: Sequence[str]) -> Iterator[str]:
    """Its transcripts name no directory, so only a folder named for a checkout itself will do."""
    slugs = {_slug(root) for root in roots}
    for variable in ("CURSOR_DATA_DIR", "CURSOR_CONFIG_DIR"):
        for folder in _list_folder(_host_home(variable, ".cursor"), "projects"):
            if _slug(os.path.basename(folder)) in slugs:
                yield from files_under(os.path.join(folder, "agent-transcripts"))


def _recorded_cwd(path: str) -> str:
    with suppress(Refused):
        for line in islice(TranscriptFile(path).lines(), _LINES_SEARCHED):
            with suppress(*MALFORMED_ERRORS):
                record = json.loads(line)
                if cwd := get_string(record, "cwd") or get_string(
                    get_object(record, "payload"), "cwd"
                ):
                    return cwd
                if named := re.search(r"<cwd>([^<]+)</cwd>", line):  # Codex's earliest files
                    return named[1]
    return ""


def _is_under_any(directory: str, roots: Sequence[str]) -> bool:
    if not os.path.isabs(directory) or "\0" in directory:
        return False
    real = os.path.realpath(directory)
    return any(is_within(real, root) for root in roots)


def _slug(path: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-")


def _list_folder(home: str, name: str) -> list[str]:
    return sorted(glob(os.path.join(escape(home), name, "*")))


def _host_home(variable: str, default: str) -> str:
    return os.environ.get(variable) or os.path.join(os.path.expanduser("~"), default)
