"""What happened in each session: one local, redacted, bounded JSONL file a session."""

import os
from collections.abc import Iterable

from terra_mem.store.files import Json, append_redacted, read_rotated, redacted, remove_file
from terra_mem.store.project import Project, safe_name

MAX_JOURNAL_BYTES = 256_000_000
MAX_PART_BYTES = 16_000_000  # a session keeps its current part and the one before
_MAX_CHARS = {"text": 16_000, "output": 2_000}


def append(project: Project, session: str, records: Iterable[Json]) -> None:
    path = session_path(project, session)
    if append_redacted(path, map(redact_and_truncate, records)) > MAX_PART_BYTES:
        os.replace(path, path + ".1")
        prune(project)


def read(project: Project, session: str) -> list[Json]:
    return read_rotated(session_path(project, session))


def session_path(project: Project, session: str) -> str:
    return project.folder("local", "sessions", safe_name(session) + ".jsonl")


def session_files(project: Project) -> list[str]:
    """Every session's file, the last written first."""
    parts = files_by_age(project.folder("local", "sessions"))
    return list(dict.fromkeys(path.removesuffix(".1") for path, _ in parts))


def prune(project: Project) -> None:
    """Drop the oldest sessions beyond the limit. Cards and their evidence are kept elsewhere."""
    total = 0
    for path, status in files_by_age(project.folder("local", "sessions")):
        total += status.st_size
        if total > MAX_JOURNAL_BYTES:
            remove_file(path)


def files_by_age(folder: str) -> list[tuple[str, os.stat_result]]:
    found = []
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        try:
            found.append((entry.path, entry.stat()))
        except FileNotFoundError:
            continue
    return sorted(found, key=lambda item: -item[1].st_mtime_ns)


def truncate_middle(text: str, limit: int) -> str:
    """The start and the end of a text, which is where errors are. Redact it first."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 3]}\n[...]\n{text[len(text) - limit * 2 // 3 + 7 :]}"


def redact_and_truncate(record: Json) -> Json:
    safe: Json = redacted(record)
    for key, limit in _MAX_CHARS.items():
        if len(safe.get(key, "")) > limit:
            safe |= {key: truncate_middle(safe[key], limit), f"{key}_cut": True}
    return safe
