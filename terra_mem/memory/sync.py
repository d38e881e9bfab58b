"""Notice what changed on disk since the cache last looked."""

import _sqlite3 as sqlite3  # as in `cache`
import json
import os
import sys
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from terra_mem.memory.cache import IndexCache
from terra_mem.store.cards import RESERVED_NAMES
from terra_mem.store.evidence import evidence_path
from terra_mem.store.files import read_records
from terra_mem.store.project import Project
from terra_mem.store.stamps import combine_stamps, folders_changed, stamps_in

# Beyond these a hook leaves the work to a detached process.
MAX_INLINE_CHANGES = 150
MAX_INLINE_FILES = 20_000
MAX_INLINE_EVIDENCE_BYTES = 1_000_000
REBUILD_RETRY_SECONDS = 10
# No other process can fill a cache that is in memory, so a session's start reads this many.
MAX_CHANGES_IN_MEMORY = 1_000


def catch_up(
    cache: IndexCache, project: Project, scopes: Collection[str], *, full: bool, nonblocking: bool
) -> bool:
    """Check every file, or only the folders' times. False when there was too much for a hook."""
    *folders, evidence = read_kept(cache.db, [*(f"folders/{s}" for s in scopes), "evidence"])
    done = [
        _sync_cards(cache, project, scope, seen, full=full, nonblocking=nonblocking)
        for scope, seen in zip(scopes, folders, strict=True)
    ]
    return _sync_evidence(cache, project, evidence, nonblocking=nonblocking) and all(done)


def _sync_cards(
    cache: IndexCache, project: Project, scope: str, seen: Any, *, full: bool, nonblocking: bool
) -> bool:
    folder = project.folder(scope, "learnings")
    if seen and not full and not folders_changed(folder, seen["folders"]):
        return True
    if nonblocking and seen and seen["count"] > MAX_INLINE_FILES:
        return False
    files, folders = stamps_in(folder, ".md")
    now = {"folders": folders, "digest": combine_stamps(files, folders), "count": len(files)}
    if now == seen:
        return True
    changed = _changed_files(cache.db, scope, files)
    limit = MAX_CHANGES_IN_MEMORY if full and cache.in_memory else MAX_INLINE_CHANGES
    too_many = nonblocking and len(changed) > limit
    if too_many:
        changed = dict(list(changed.items())[:limit]) if full and cache.in_memory else {}
    if changed:
        from terra_mem.memory.ingest import ingest_files

        ingest_files(cache, scope, folder, changed)
    if not too_many:
        write_derived(cache.db, f"folders/{scope}", now)
    return not too_many


def _sync_evidence(cache: IndexCache, project: Project, seen: Any, *, nonblocking: bool) -> bool:
    path = evidence_path(project)
    try:
        status = os.stat(path)
        inode, size = status.st_ino, status.st_size
    except OSError:
        inode = size = 0
    known_inode, offset = seen or (0, 0)
    if (known_inode, offset) == (inode, size):
        return True
    if nonblocking and size - offset > MAX_INLINE_EVIDENCE_BYTES:
        return False
    with cache.writing() as db:
        known_inode, offset = read_derived(db, "evidence") or (0, 0)  # another process may be ahead
        if known_inode != inode or not size or offset > os.path.getsize(path):
            db.execute("DELETE FROM evidence")
            offset = 0
        records, end = read_records(path, offset)
        db.executemany(
            _UPSERT_EVIDENCE,
            [_EVIDENCE_DEFAULTS | r | {"seq": n} for n, r in enumerate(records, offset + 1)],
        )
        write_derived(db, "evidence", [inode, end])
    return True


def start_rebuild(project: Project) -> None:
    """Leave what a hook could not do to `rebuild`, in a process of its own."""
    asked = project.folder("local", "index", f"{project.worktree}.asked")
    with suppress(OSError):
        if os.path.exists(asked) and time.time() - os.path.getmtime(asked) < REBUILD_RETRY_SECONDS:
            return
        with open(asked, "w"):
            pass
        from terra_mem.commands.detached import start_detached  # loads `subprocess`

        # -P keeps the project's own modules off the import path.
        start_detached(
            [sys.executable, "-P", "-m", "terra_mem.memory.rebuild", project.root, asked]
        )


def read_derived(db: sqlite3.Connection, name: str, stamp: str = "") -> Any:
    query = "SELECT value FROM derived WHERE name = ? AND stamp = ?"
    rows = db.execute(query, (name, stamp)).fetchall()
    return json.loads(rows[0][0]) if rows else None


def read_kept(db: sqlite3.Connection, names: Sequence[str]) -> list[Any]:
    """Values that have no stamp, in one query: each query takes the file's lock."""
    query = """SELECT name, derived.value FROM json_each(?) AS wanted
        CROSS JOIN derived ON name = wanted.value AND stamp = ''"""
    found = dict(db.execute(query, [json.dumps(names)]))
    return [json.loads(found[name]) if name in found else None for name in names]


def write_derived(db: sqlite3.Connection, name: str, value: Any, stamp: str = "") -> None:
    db.execute("INSERT OR REPLACE INTO derived VALUES (?, ?, ?)", (name, stamp, json.dumps(value)))


def _changed_files(
    db: sqlite3.Connection, scope: str, files: dict[str, int]
) -> dict[str, int | None]:
    known = dict(db.execute("SELECT name, stamp FROM files WHERE scope = ?", (scope,)))
    changed: dict[str, int | None] = dict.fromkeys(known.keys() - files.keys())
    for name, stamp in files.items():
        if known.get(name) != stamp and _may_be_card(name):
            changed[name] = stamp
    return changed


def _may_be_card(name: str) -> bool:
    return name.isprintable() and name.rpartition("/")[2] not in RESERVED_NAMES


_EVIDENCE_DEFAULTS = {"subject": "", "kind": "", "session": "", "agent": "", "detail": "", "at": 0}
_UPSERT_EVIDENCE = """
INSERT INTO evidence VALUES (:subject, :kind, :session, :agent, 1, :at, :seq, :detail)
ON CONFLICT DO UPDATE SET
    times = times + 1, last_at = max(last_at, :at), last_seq = :seq, detail = :detail
"""
