"""Helpers for looking through the folders where hosts keep their transcripts."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from glob import escape, glob
from itertools import islice

from terra_mem.errors import Refused
from terra_mem.hosts.payloads import get_object, get_string
from terra_mem.hosts.transcripts.source import MALFORMED_ERRORS, TranscriptFile
from terra_mem.store.project import is_within

_SKIPPED_FOLDERS = (".git", "node_modules", ".venv", "__pycache__", "tool-results")
_LINES_SEARCHED = 100


def files_under(folder: str) -> list[str]:
    found = []
    for directory, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _SKIPPED_FOLDERS]
        found += [os.path.join(directory, name) for name in names]
    return sorted(filter(os.path.isfile, found))


def recorded_cwd(path: str) -> str:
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


def is_under_any(directory: str, roots: Sequence[str]) -> bool:
    if not os.path.isabs(directory) or "\0" in directory:
        return False
    real = os.path.realpath(directory)
    return any(is_within(real, root) for root in roots)


def slug(path: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-")


def list_folder(home: str, name: str) -> list[str]:
    return sorted(glob(os.path.join(escape(home), name, "*")))


def host_home(variable: str, default: str) -> str:
    return os.environ.get(variable) or os.path.join(os.path.expanduser("~"), default)
